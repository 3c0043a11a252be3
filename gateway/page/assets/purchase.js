import {backOff, pause} from "./waiting.js";

/** @import {Shopper} from "./shopper.js" */
/** @import {Click, Failure} from "./types.d.ts" */

const MAX_TRIES = 12; // for a token, while the sale runs; an order whose outcome is unknown is asked about without end
const MAX_TOKENS = 4; // for one click
const CLICK_LASTS = 10 * 60_000; // after this, no new token is taken for it
const LONGEST_WAIT = 60_000; // past it, the buyer is told when to come back

/** @type {Failure} */
const INTERRUPTED = {code: "interrupted", again: false, retryAfter: 0};

/** @type {Failure} */
export const NO_COOKIE = {code: "no_cookie", again: false, retryAfter: 0};

/** @param {Failure} failure */
const isCrowd = ({code}) => code === "rate_limited" || code === "busy";

/**
 * The sale stands still, as it does during a recovery. Nobody else buys meanwhile, so the click waits.
 * @param {Failure} failure
 */
const isOutage = ({code}) => code === "unavailable";

/** Carries one click to its order or its refusal. It ends without a word if another buyer takes over the card. */
export class Purchase {
  /**
   * @param {Shopper} shopper
   * @param {Click} click
   * @param {"new"|"reloaded"|"inherited"|"turn"} origin An inherited click may be another tab's, so it gets no new token.
   *   A turn in a room is not kept as a click, since its place is.
   * @param {string} [ticket] of the turn's pass
   */
  constructor(shopper, click, origin, ticket) {
    this.ticket = ticket;
    this.shopper = shopper;
    this.click = click;
    this.origin = origin;
    /** Whether a try may have made an order without saying so. */
    this.inDoubt = Boolean(click.token);
    this.wish = {variant: click.variant, quantity: click.quantity};
  }

  get #isInherited() {
    return this.origin === "inherited";
  }

  get #abandoned() {
    return this.shopper.purchase !== this || !this.shopper.card.purchase;
  }

  /** For a page that was left and is back: the token that it has is still sent, but no new one is taken. */
  disown() {
    if (this.#abandoned) return;
    this.origin = "inherited";
    this.shopper.kept.click = null;
  }

  /** @returns {Promise<Failure|undefined>} why there is no order, unless the purchase was abandoned */
  async run() {
    const {shopper} = this;
    shopper.dispatch({type: "purchase_began"});
    if (this.origin === "new") {
      this.#remember({buyer: shopper.buyer});
      await shopper.identifying;
    }
    this.#remember(this.origin === "new" ? {buyer: shopper.buyer} : {});
    // A token that never had its answer goes first, or this click and that one could both buy.
    const unanswered = (this.origin === "new" || this.ticket) && shopper.buyer && shopper.kept.tokenOf(shopper.buyer);
    if (unanswered) this.#remember({...unanswered, at: this.click.at});
    this.inDoubt ||= Boolean(unanswered);
    shopper.dispatch({type: "purchase_went_on", buyer: this.click.buyer});
    const failure = await this.#tryTokens();
    if (!this.#isInherited && (shopper.purchase === this || !shopper.purchase)) shopper.kept.click = null;
    if (!failure || this.#abandoned) return undefined;
    this.#refuse(failure);
    return failure;
  }

  /** @returns {Promise<Failure|undefined>} */
  async #tryTokens() {
    for (let tokens = 0; ; tokens++) {
      const failure = await this.#takeToken(tokens) ?? await this.#send();
      if (failure?.code !== "token_expired" || tokens === MAX_TOKENS || this.#isInherited) return failure;
      this.#remember({...this.wish, token: undefined});
      // A gateway that has yet to hear of a recovery gives out tokens that have already expired.
      if (tokens > 0) await pause(backOff(tokens));
    }
  }

  /**
   * @param {number} earlier tokens of this click, in this page
   * @returns {Promise<Failure|undefined>}
   */
  async #takeToken(earlier) {
    const {shopper} = this;
    if (this.click.token) return undefined;
    for (let tries = 0, counted = 0; !this.#isInherited && Date.now() - this.click.at < CLICK_LASTS && !this.#abandoned; tries++) {
      const {body, failure} = await shopper.gateway.token(this.click.variant, this.ticket);
      if (this.#abandoned || this.#isInherited) break;
      if (body && !await shopper.keepsCookieOf(body.buyer_id)) return NO_COOKIE;
      if (body) {
        // Whoever is signed in at a click is the one who clicked. Later, it can be somebody else.
        const isFirstAnswer = this.origin === "new" && earlier === 0 && (tries === 0 || !this.click.buyer);
        if (isFirstAnswer) shopper.dispatch({type: "purchase_went_on", buyer: body.buyer_id, delay: ""});
        shopper.identified(body.buyer_id);
        if (this.#abandoned) {
          if (this.origin === "new" && shopper.purchase === this) this.#refuse(INTERRUPTED); // it may have been the new buyer's click
          break;
        }
        this.#remember({buyer: body.buyer_id, token: body.token});
        shopper.kept.keepToken(this.click); // before it is sent, or a closed tab could lose an order
        return undefined;
      }
      const justEarly = failure.code === "not_started" && tries < 3;
      if (!isOutage(failure)) counted++;
      if (!(failure.again || justEarly) || counted > MAX_TRIES || failure.retryAfter > LONGEST_WAIT) return failure;
      shopper.dispatch({type: "purchase_went_on", delay: justEarly ? "" : isCrowd(failure) ? "crowd" : "offline"});
      await this.#waitToRetry(tries, failure);
    }
    return INTERRUPTED;
  }

  /**
   * Nothing is sent again while it is in doubt whether the one who clicked still has the browser.
   * @param {number} tries
   * @param {Failure} failure
   */
  async #waitToRetry(tries, failure) {
    if (isOutage(failure) && this.click.buyer) this.shopper.line.excuseTurn(this.click.buyer);
    await pause(backOff(tries, failure));
    while (this.click.buyer && this.shopper.buyer !== this.click.buyer && !this.#abandoned) await pause(100);
  }

  /**
   * Sends one token until the gateway says what became of it.
   * @returns {Promise<Failure|undefined>}
   */
  async #send() {
    const {shopper} = this;
    const {token, buyer, quantity} = this.click;
    for (let tries = 0; token && buyer && !this.#abandoned; tries++) {
      const {body: order, failure} = await shopper.gateway.purchase(token, quantity);
      if (failure?.again && (this.inDoubt || failure.retryAfter <= LONGEST_WAIT)) {
        this.inDoubt ||= !isCrowd(failure);
        if (!this.#abandoned) shopper.dispatch({type: "purchase_went_on", delay: isCrowd(failure) ? "crowd" : "outcome_unknown"});
        await this.#waitToRetry(tries, failure);
        continue;
      }
      // A rule refuses before the token is looked at, so it says nothing of an earlier try.
      if (order || failure.code === "denied" && this.inDoubt) shopper.kept.noteOrders(buyer);
      shopper.kept.dropToken(token);
      if (order) shopper.won(buyer, order);
      return failure;
    }
    return INTERRUPTED;
  }

  /** @param {Failure} failure */
  #refuse(failure) {
    this.shopper.refuse(this.click, failure);
    if (failure.code === "denied" && this.inDoubt) this.shopper.orderPoller.restart();
  }

  /** @param {Partial<Click>} change */
  #remember(change) {
    this.click = {...this.click, ...change};
    if (!this.#isInherited && !this.ticket) this.shopper.kept.click = this.click;
  }
}
