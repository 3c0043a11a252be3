import {Poller, secondsToHold, untilPollAgain} from "./waiting.js";

/** @import {Shopper} from "./shopper.js" */

const SIGN_IN_PERIOD = 30_000; // between two questions about the sign-in of a buyer who waits
const LAPSED_TURN_PERIOD = 2000; // the same during a turn, which a sign-in in another tab can still save

/**
 * Notices that a sign-in has run out in line, which a poll does not show. It then keeps the place present until somebody
 * signs in, so that the buyer can be warned and the turn is not missed.
 */
export class SignInWatch {
  /** Runs in place of the line's own, while the card has no buyer. */
  poller = new Poller((tries, isCurrent) => this.#poll(tries, isCurrent), {steady: true});
  #askedAt = performance.now();
  /** @type {number|undefined} */
  #told;

  /** @param {Shopper} shopper */
  constructor(shopper) {
    this.shopper = shopper;
  }

  /**
   * Asks who is signed in, if that is due. A question that fails changes nothing, so the place stays in view.
   * @param {number} [period]
   */
  async check(period = SIGN_IN_PERIOD) {
    const {shopper} = this;
    if (performance.now() < this.#askedAt + period) return;
    this.#askedAt = performance.now();
    const {body, failure} = await shopper.gateway.me();
    const hasChanged = body ? body.buyer_id !== shopper.buyer : failure.code === "unauthenticated" && shopper.buyer;
    if (hasChanged) shopper.identify();
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #poll(tries, isCurrent) {
    const {shopper} = this;
    const sent = shopper.kept.latestPlace;
    if (shopper.card.buyer || !sent) return this.#end();
    const {body: place, failure} = await shopper.gateway.place(sent.ticket, secondsToHold(tries > 0 ? this.#told : undefined, document.hidden));
    if (!isCurrent()) return undefined;
    this.#told = place?.poll_seconds;
    const held = shopper.kept.placeOf(sent.buyer);
    // A place that has ended stays kept, so that its buyer is told on signing in.
    if (!held || place?.state === "over" || failure?.code === "no_place" || failure?.code === "unknown_room") return this.#end();
    if (!place) return untilPollAgain(tries);
    const isTurn = place.state === "admitted";
    if (held.ticket === sent.ticket) shopper.kept.keepPlace(held.buyer, {...held, ticket: place.ticket ?? held.ticket, hadTurn: held.hadTurn || isTurn});
    shopper.dispatch({type: "lapsed_place_seen", place: {state: place.state, until: place.until}});
    this.check(isTurn ? LAPSED_TURN_PERIOD : SIGN_IN_PERIOD);
    return Math.min(1000 * place.poll_seconds, isTurn ? LAPSED_TURN_PERIOD : Infinity);
  }

  /** @returns {undefined} */
  #end() {
    this.shopper.dispatch({type: "lapsed_place_seen", place: null});
  }
}
