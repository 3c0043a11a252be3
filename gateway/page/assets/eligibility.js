import {backOff, Poller} from "./waiting.js";

/** @import {Shopper} from "./shopper.js" */

const REFUSED_PERIOD = 15_000; // between two questions of a buyer who is refused, since the shop may widen its tiers

/** Asks whether the buyer may take part in a sale whose tiers refuse some, so that nobody waits to be refused. */
export class Eligibility {
  poller = new Poller((tries, isCurrent) => this.#ask(tries, isCurrent));
  /** @type {?string} */
  #askedFor = null;

  /** @param {Shopper} shopper */
  constructor(shopper) {
    this.shopper = shopper;
  }

  /** Asks whenever the buyer is known anew, which is also on each return to the page. */
  follow() {
    const {buyer, card: {sale}} = this.shopper;
    const askFor = sale?.restricted && sale.state !== "ended" ? buyer : null;
    if (askFor === this.#askedFor) return;
    this.#askedFor = askFor;
    if (askFor) this.poller.restart();
    else this.poller.stop();
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #ask(tries, isCurrent) {
    const {body, failure} = await this.shopper.gateway.eligibility();
    if (!isCurrent()) return undefined;
    if (!body) return failure.again ? backOff(tries, failure, REFUSED_PERIOD) : undefined;
    this.shopper.dispatch({type: "eligibility_seen", buyer: body.buyer_id, exclusion: body.eligible ? null : {message: body.message}});
    return body.eligible ? undefined : REFUSED_PERIOD;
  }
}
