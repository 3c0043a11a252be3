import {backOff, isTurnInSight, pause, Poller, secondsToHold, untilPollAgain} from "./waiting.js";

/** @import {Shopper} from "./shopper.js" */
/** @import {Challenge, Failure, KeptPlace, Place, Wish} from "./types.d.ts" */

const LONGEST_JOIN_WAIT = 60_000; // past it, the buyer is told when to come back
const FAILED_CHALLENGE_PAUSE = 2000; // some widgets solve themselves, and would fail again at once

/** After these refusals of a turn's purchase, the next poll shows whether there is still a pass to try with. */
const PASS_MAY_LAST = ["token_expired", "no_place", "in_line", "interrupted", "not_started", "paused", "sold_out", "unauthenticated", "no_bearer"];

/**
 * @param {Partial<Wish>} one
 * @param {Wish} other
 */
const isSameWish = ({variant = "", quantity = 1}, other) => variant === other.variant && quantity === other.quantity;

/**
 * A buyer's place in the line of a sale's room. The ticket is kept for its buyer, and is sent as a header: the cookie
 * may be refused, or be the last buyer's.
 */
export class Line {
  poller = new Poller((tries, isCurrent) => this.#poll(tries, isCurrent), {steady: true});
  /** Counts the joins, so that one which was given up can tell. */
  #joins = 0;
  /** A new place is taken only after the last one has been given up. */
  #leaving = Promise.resolve();
  /**
   * The buyer's latest choice, which can change while a request for an earlier one is on its way.
   * @type {Wish}
   */
  #wish = {variant: "", quantity: 1};

  /**
   * @param {Shopper} shopper
   * @param {(challenge: Challenge, shown: () => void) => Promise<string>} solve
   */
  constructor(shopper, solve) {
    this.shopper = shopper;
    this.solve = solve;
  }

  /** Follows the buyer's kept place, which another tab may have taken or ended. */
  resume() {
    const {card, kept} = this.shopper;
    if (card.buyer && (card.place || kept.placeOf(card.buyer))) this.poller.restart();
  }

  /** A renewed ticket is no news, or two tabs would wake each other without end. */
  storageChanged() {
    const {card, kept} = this.shopper;
    const held = card.buyer ? kept.placeOf(card.buyer) : undefined;
    const isNews = card.place && held ? !isSameWish(card.place, held) : card.place || held;
    if (isNews) this.poller.restart();
  }

  stop() {
    this.#joins++;
    this.poller.stop();
  }

  /**
   * Takes a place, or changes what the present one wants.
   * @param {Wish} wish
   * @param {{wasSentBack?: boolean}} [notes] on a new place
   */
  async join(wish, notes = {}) {
    const {shopper} = this;
    this.#wish = wish;
    if (shopper.card.joining) return;
    const join = ++this.#joins;
    const isCurrent = () => join === this.#joins && Boolean(shopper.card.joining);
    shopper.dispatch({type: "join_began"});
    if (!shopper.buyer) shopper.identify();
    await this.#leaving;
    await shopper.identifying;
    while (isCurrent() && shopper.card.identity === "asking") await pause(100);
    const {buyer} = shopper;
    if (!isCurrent()) return;
    // The card already says why it has no buyer.
    if (!buyer) return shopper.dispatch({type: "join_ended"});
    shopper.dispatch({type: "join_went_on", buyer});
    const failure = await this.#takePlace(buyer, notes, isCurrent);
    if (!isCurrent()) return;
    shopper.dispatch({type: "join_ended"});
    if (failure) this.#refused(buyer, failure);
  }

  /**
   * @param {string} buyer
   * @param {Failure} failure
   */
  #refused(buyer, failure) {
    const {shopper} = this;
    const held = shopper.kept.placeOf(buyer);
    // The turn came before the change did, and holds what the buyer no longer has selected.
    const isTooLate = held && (held.hadTurn || failure.code === "not_enough_stock");
    if (isTooLate) shopper.kept.keepPlace(buyer, {...held, needsConsent: true});
    if (failure.code !== "not_enough_stock" || !held) shopper.refuse(this.#wish, failure);
    if (held) this.poller.restart();
  }

  /** Gives up the place, or the attempt to take one. */
  leave() {
    const {buyer} = this.shopper.card;
    const ticket = buyer && this.shopper.kept.placeOf(buyer)?.ticket;
    this.#joins++;
    this.shopper.dispatch({type: "join_ended"});
    if (buyer) this.forget(buyer);
    if (ticket) this.#giveUp(ticket);
  }

  /**
   * Notes that the sale was unavailable during the buyer's turn. If the pass then runs out, the buyer has not missed it.
   * @param {string} buyer
   */
  excuseTurn(buyer) {
    const held = this.shopper.kept.placeOf(buyer);
    if (held?.hadTurn) this.shopper.kept.keepPlace(buyer, {...held, isExcused: true});
  }

  /**
   * For a place that has ended. The next poll finds none, and is the last.
   * @param {string} buyer
   * @returns {undefined}
   */
  forget(buyer) {
    this.shopper.kept.keepPlace(buyer, null);
    this.shopper.dispatch({type: "place_ended", buyer});
  }

  /**
   * @param {string} buyer
   * @param {{wasSentBack?: boolean}} notes
   * @param {() => boolean} isCurrent
   * @returns {Promise<Failure|undefined>}
   */
  async #takePlace(buyer, notes, isCurrent) {
    const {shopper} = this;
    const isChange = Boolean(shopper.card.place);
    let token = "";
    for (let tries = 0; isCurrent(); tries++) {
      const held = shopper.kept.placeOf(buyer);
      // A change must not turn into a new place because the turn came meanwhile, or another tab left the line.
      if (shopper.card.purchase || isChange && !held) return undefined;
      const wish = this.#wish;
      const {body: place, failure} = await shopper.gateway.takePlace(wish, held?.ticket, token);
      if (place) this.#taken(buyer, place, {held, notes, isWanted: isCurrent()});
      if (!isCurrent()) break;
      if (!isSameWish(wish, this.#wish)) continue;
      if (place) break;
      if (failure.challenge) {
        token = await this.#passChallenge(failure.challenge, Boolean(token), isCurrent);
      } else if (failure.again && failure.retryAfter <= LONGEST_JOIN_WAIT) {
        shopper.dispatch({type: "join_went_on", delay: failure.code === "shared_network" ? "shared_network" : "retrying"});
        await pause(backOff(tries, failure));
      } else {
        return failure;
      }
      // Nothing is sent while it is in doubt whether the one who clicked still has the browser.
      while (isCurrent() && shopper.buyer !== buyer) await pause(100);
    }
    return undefined;
  }

  /**
   * @param {string} buyer
   * @param {Place} place
   * @param {{held?: KeptPlace, notes: {wasSentBack?: boolean}, isWanted: boolean}} request the place that it was to
   *   change, the notes on a new one, and whether it still counts
   */
  #taken(buyer, place, {held, notes, isWanted}) {
    const {shopper} = this;
    const {ticket} = place;
    if (!ticket) return void shopper.salePoller.restart(); // the sale is over
    // A later join gets this same place, and a buyer who has gone has not asked to leave.
    if (!isWanted && (shopper.card.joining || buyer !== shopper.card.buyer)) return;
    const hasEndedMeanwhile = held && !shopper.kept.placeOf(buyer);
    if (!isWanted || hasEndedMeanwhile) return this.#giveUp(ticket);
    const fresh = {buyer, ticket, variant: "", quantity: 1, orders: shopper.card.orders.length, mostAhead: 0, ...notes};
    this.#seen(buyer, place, {...fresh, ...held, hadTurn: false, needsConsent: false});
    this.poller.restartIn(place.state === "admitted" ? 0 : 1000 * place.poll_seconds);
  }

  /**
   * @param {Challenge} challenge
   * @param {boolean} hasFailed
   * @param {() => boolean} isCurrent
   * @returns {Promise<string>} its token, or "" if it could not be shown
   */
  async #passChallenge(challenge, hasFailed, isCurrent) {
    /** @param {"challenge"|"challenge_down"} delay */
    const say = (delay) => isCurrent() && this.shopper.dispatch({type: "join_went_on", delay});
    if (this.shopper.card.joining?.delay !== "challenge_down") say("challenge");
    if (hasFailed) await pause(FAILED_CHALLENGE_PAUSE);
    const token = isCurrent() ? await this.solve(challenge, () => say("challenge")) : "";
    if (token) return token;
    say("challenge_down");
    await pause(FAILED_CHALLENGE_PAUSE);
    return "";
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #poll(tries, isCurrent) {
    const {shopper} = this;
    const {buyer} = shopper.card;
    const sent = buyer ? shopper.kept.placeOf(buyer) : undefined;
    if (!buyer || !sent) return buyer ? this.forget(buyer) : undefined;
    const last = tries > 0 && !shopper.card.place?.isStale ? shopper.card.place : null;
    const {body: place, failure} = await shopper.gateway.place(sent.ticket, secondsToHold(last?.poll_seconds, document.hidden));
    if (!isCurrent() || buyer !== shopper.card.buyer) return undefined;
    const held = shopper.kept.placeOf(buyer);
    // Another tab has changed or ended the place, so this answer is of the past.
    if (!held || !isSameWish(held, sent) || failure && held.ticket !== sent.ticket) return 0;
    if (failure?.code === "no_place") return this.#lost(held, failure, isCurrent);
    if (failure?.code === "unknown_room" || place?.state === "over") return this.forget(buyer);
    if (!place) {
      shopper.dispatch({type: "place_missed"});
      return untilPollAgain(tries);
    }
    this.#seen(buyer, place, held);
    if (place.state === "admitted") this.#useTurn(buyer);
    else if (isTurnInSight(place)) shopper.signInWatch.check();
    return 1000 * place.poll_seconds;
  }

  /**
   * @param {string} buyer
   * @param {Place} place
   * @param {KeptPlace} held
   */
  #seen(buyer, place, held) {
    const mostAhead = Math.max(held.mostAhead, place.ahead ?? 0);
    this.shopper.kept.keepPlace(buyer, {
      ...held, mostAhead, ticket: place.ticket ?? held.ticket, variant: place.variant ?? held.variant,
      quantity: place.quantity ?? held.quantity, hadTurn: held.hadTurn || place.state === "admitted",
    });
    this.shopper.dispatch({type: "place_seen", buyer, place, mostAhead, wasSentBack: held.wasSentBack, needsConsent: held.needsConsent});
  }

  /**
   * Buys what the pass has set aside. A refusal that will not change gives the units to the next in line.
   * @param {string} buyer
   */
  async #useTurn(buyer) {
    const {shopper} = this;
    if (shopper.card.purchase || shopper.card.joining) return;
    if (!shopper.buyer && shopper.card.identity !== "asking") shopper.identify();
    await shopper.identifying;
    const pass = shopper.kept.placeOf(buyer);
    if (shopper.buyer !== buyer || !pass || pass.needsConsent || shopper.card.joining) return;
    const failure = await shopper.useTurn(pass);
    // A pass is told to ask seldom, and this one has ended.
    if (failure?.code === "no_place") this.poller.restartIn(500);
    if (failure && !failure.again && !PASS_MAY_LAST.includes(failure.code) && buyer === shopper.card.buyer) this.leave();
  }

  /**
   * The gateway no longer knows the place. It is taken again only if the gateway says so, or an outage cut its turn short.
   * Any other place may have been left on another device. A second order needs a second click in every case.
   * @param {KeptPlace} held
   * @param {Failure} refusal of the poll
   * @param {() => boolean} isCurrent
   */
  async #lost(held, {forgotten, missed}, isCurrent) {
    const {shopper} = this;
    if (shopper.card.purchase || shopper.card.joining) return 1000;
    const {body, failure} = await shopper.gateway.orders();
    if (!isCurrent()) return undefined;
    if (failure?.code === "unauthenticated") shopper.identify();
    if (!body) return backOff(2, failure);
    shopper.dispatch({type: "identified", buyer: body.buyer_id});
    if (body.buyer_id !== held.buyer) return 0;
    const wasEnded = !shopper.kept.placeOf(held.buyer);
    shopper.dispatch({type: "orders_listed", buyer: held.buyer, orders: body.orders, at: performance.now()});
    this.forget(held.buyer);
    if (wasEnded || body.orders.length > held.orders) shopper.orderPoller.restart();
    else if (forgotten || missed || held.isExcused) this.join({variant: held.variant, quantity: held.quantity}, {wasSentBack: missed});
    else shopper.refuse(held, {code: held.hadTurn ? "turn_over" : "place_over", again: false, retryAfter: 0});
    return undefined;
  }

  /**
   * Tries until the gateway has heard, or the buyer joins again: another device would go on waiting, and buy.
   * @param {string} ticket
   */
  #giveUp(ticket) {
    this.#leaving = this.#leaving.then(async () => {
      const {shopper} = this;
      for (let tries = 0; (await shopper.gateway.leave(ticket)).failure?.again && !shopper.card.joining; tries++) await pause(untilPollAgain(tries));
    });
  }
}
