import {nextEntering, NOT_ENTERING, phaseOf} from "./raffle_state.js";
import {backOff, pause, Poller} from "./waiting.js";

/** @import {EntryEvent} from "./raffle_types.d.ts" */
/** @import {Shopper} from "./shopper.js" */
/** @import {Failure, Sale, Wish} from "./types.d.ts" */

/** The longest time between two looks at an entry that waits for a unit, in milliseconds. Each look reaches Redis. */
const WAITING_PERIOD = 60_000;
/** Past this many milliseconds, the buyer is told when to come back. */
const LONGEST_WAIT = 60_000;
/** How often an entry is sent again to a gateway that has yet to open the raffle. */
const EARLY_TRIES = 4;

/**
 * One card's dealings with a raffle. The browser keeps nothing of an entry: the card asks for it whenever it has asked who the
 * buyer is. So a closed tab and another device need no care.
 */
export class Entrant {
  #poller = new Poller((tries, isCurrent) => this.#look(tries, isCurrent));
  /** Counts the changes, so that one which was given up can tell. */
  #changes = 0;
  /**
   * What the sale last showed of the draw and the lists.
   * @type {string|undefined}
   */
  #progress;

  /** @param {Shopper} shopper */
  constructor(shopper) {
    this.shopper = shopper;
  }

  get #entering() {
    return this.shopper.card.entering ?? NOT_ENTERING;
  }

  get #phase() {
    const {sale, clockOffset} = this.shopper.card;
    return sale ? phaseOf(sale, performance.now() + clockOffset) : "";
  }

  /** Whether the form makes an entry now, and not a purchase. */
  get takesEntries() {
    return this.#phase === "open" || this.#phase === "drawing";
  }

  resume() {
    this.#poller.restart();
  }

  stop() {
    this.#changes++;
    this.#poller.stop();
  }

  /**
   * The sale comes from the gateway's memory, and tells when an entry can have changed.
   * @param {Sale} sale
   */
  sawSale({raffle, state, entrants_only, variants}) {
    const before = this.#progress;
    this.#progress = JSON.stringify([raffle?.state, state === "ended", entrants_only, variants.map((variant) => variant.entrants_only)]);
    if (before === undefined) this.resume();
    else if (before !== this.#progress && raffle?.state !== "open") this.#poller.restartIn(backOff(1));
  }

  wantChange() {
    if (!this.#entering.sending) this.#dispatch({type: "change_wanted"});
  }

  /**
   * Makes the entry as wished, or withdraws it for null. Either can be repeated, so it is sent until the gateway answers.
   * @param {?Wish} wish
   */
  async change(wish) {
    const {shopper} = this;
    const {buyer} = shopper;
    if (!buyer || this.#entering.sending) return;
    const change = ++this.#changes;
    const isCurrent = () => change === this.#changes && shopper.card.buyer === buyer && Boolean(this.#entering.sending);
    this.#poller.stop();
    this.#dispatch({type: "began"});
    for (let tries = 0; ; tries++) {
      await shopper.identifying;
      if (!isCurrent()) return;
      const {body, failure} = shopper.buyer ? await shopper.gateway.entry(wish ? "PUT" : "DELETE", wish ?? undefined) : {};
      if (!isCurrent()) return;
      if (body || !wish && failure?.code === "no_entry") return this.#dispatch({type: "sent", entry: wish && body || null});
      if (failure && !isWorthRepeating(failure, tries)) return this.#refuse(wish, failure);
      this.#dispatch({type: "delayed"});
      await pause(backOff(tries, failure));
      // Somebody else may have signed in meanwhile, whose entry this must not become.
      if (isCurrent()) shopper.identify();
    }
  }

  /**
   * @param {?Wish} wish
   * @param {Failure} failure
   */
  #refuse(wish, failure) {
    const {shopper} = this;
    this.#dispatch({type: "refused", refusal: {failure, wish, at: performance.now()}});
    shopper.salePoller.restart();
    // That also looks at the entry, which an earlier try may have changed.
    shopper.identify();
  }

  /** @param {EntryEvent} event */
  #dispatch(event) {
    this.shopper.dispatch({type: "entering_changed", entering: nextEntering(this.#entering, event)});
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #look(tries, isCurrent) {
    const {shopper} = this;
    const {buyer} = shopper;
    if (!buyer || !this.#phase || this.#entering.sending) return undefined;
    const {body: entry = null, failure} = this.#phase === "upcoming" ? {} : await shopper.gateway.entry("GET");
    if (!isCurrent() || shopper.buyer !== buyer) return undefined;
    if (failure && failure.code !== "no_entry") {
      this.#dispatch({type: "missed"});
      if (failure.code === "unauthenticated") shopper.signInWatch.check(0);
      return backOff(tries, failure, WAITING_PERIOD);
    }
    this.#dispatch({type: "seen", entry});
    if (entry?.state === "won") {
      // The list of orders names its buyer, and an entry does not. So the order comes from there, and reaches nobody else.
      if (!shopper.kept.mayHaveOrders(buyer)) shopper.kept.noteOrders(buyer);
      shopper.orderPoller.restart();
    }
    // A winner's time to pay runs from the order, also while others are still being served.
    const isWaiting = entry?.state === "waitlisted" || entry?.state === "entered" && this.#phase !== "open";
    return isWaiting ? backOff(tries + 3, undefined, WAITING_PERIOD) : undefined;
  }
}

/**
 * @param {Failure} failure
 * @param {number} tries before this one
 */
const isWorthRepeating = ({code, again, retryAfter}, tries) => again ? retryAfter <= LONGEST_WAIT : code === "entries_not_open" && tries < EARLY_TRIES;
