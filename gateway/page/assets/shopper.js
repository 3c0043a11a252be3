import {Eligibility} from "./eligibility.js";
import {BASE, Gateway} from "./gateway.js";
import {Kept} from "./kept.js";
import {Line} from "./line.js";
import {NO_COOKIE, Purchase} from "./purchase.js";
import {loadRafflePart, rafflePart} from "./raffle_loader.js";
import {LOST} from "./replies.js";
import {SignInWatch} from "./sign_in_watch.js";
import {isLive, isPending, NEW_CARD, nextCard} from "./state.js";
import {backOff, pause, Poller} from "./waiting.js";

/** @import {Entrant} from "./raffle_entrant.js" */
/** @import {Bearer, CardEvent, Click, Failure, KeptPlace, Order, Reply, Sale, Wish} from "./types.d.ts" */

/** Milliseconds between two looks at a sale. The gateway answers them from memory. */
const SALE_PERIODS = {upcoming: 10_000, open: 2000, paused: 2000, sold_out: 2000, ended: 30_000};
/** The longest times between two looks at a buyer's orders, each of which reaches Redis. */
const PENDING_ORDER_PERIOD = 4000;
const SETTLED_ORDER_PERIOD = 15_000;

/** The page's cards ask who the visitor is in turn. Two that asked at once would be made two guests. */
let lastQuestion = Promise.resolve();
/**
 * The sales whose click from before the page loaded has gone to a card.
 * @type {Set<string>}
 */
const clicksTaken = new Set();

/** One card's dealings with the gateway. It turns what happens into events, and holds the card that they make. */
export class Shopper {
  card = NEW_CARD;
  /** @type {?Purchase} */
  purchase = null;
  /** @type {Entrant|undefined} */
  entrant;
  /** Settles when the latest question about the buyer has had its first answer. */
  identifying = Promise.resolve();

  salePoller = new Poller((_, isCurrent) => this.#lookAtSale(isCurrent));
  orderPoller = new Poller((tries, isCurrent) => this.#lookAtOrders(tries, isCurrent));
  #buyerPoller = new Poller((tries, isCurrent) => this.#askWhoBuys(tries, isCurrent));
  #failedLooks = 0;
  #stopped = false;
  /** @type {?Click} */
  #earlierClick;

  /**
   * @param {string} saleId
   * @param {() => Bearer} bearer
   * @param {(event: CardEvent) => void} changed
   * @param {Line["solve"]} solve shows a room's challenge
   */
  constructor(saleId, bearer, changed, solve) {
    this.saleId = saleId;
    this.gateway = new Gateway(saleId, bearer);
    this.kept = new Kept(`flashgate:${BASE}:${saleId}`);
    this.changed = changed;
    this.line = new Line(this, solve);
    this.signInWatch = new SignInWatch(this);
    this.eligibility = new Eligibility(this);
    this.#earlierClick = clicksTaken.has(saleId) ? null : this.kept.click;
    clicksTaken.add(saleId);
  }

  /** The buyer, if the gateway has named one and nothing has cast doubt on it since. */
  get buyer() {
    return this.card.identity === "known" ? this.card.buyer : null;
  }

  /** @param {CardEvent} event */
  dispatch(event) {
    if (this.#stopped) return;
    this.card = nextCard(this.card, event);
    this.eligibility.follow();
    this.changed(event);
  }

  /** Asks for everything again, and shows no order until it is clear who has the browser. */
  refresh() {
    this.dispatch({type: "identity", identity: "asking"});
    this.salePoller.restart();
    this.identify();
  }

  identify() {
    this.orderPoller.stop(); // an answer on its way may be for the last buyer
    this.identifying = this.#buyerPoller.restart();
  }

  stop() {
    this.#stopped = true;
    this.purchase = null;
    this.eligibility.poller.stop();
    for (const poller of [this.salePoller, this.orderPoller, this.#buyerPoller, this.line, this.signInWatch.poller, this.entrant]) poller?.stop();
  }

  /** @param {Wish} wish */
  buy(wish) {
    this.#earlierClick = null;
    if (this.entrant?.takesEntries) this.entrant.change(wish);
    else if (this.card.sale?.place_url) this.line.join(wish);
    else this.#begin({...wish, buyer: null, at: Date.now()}, "new");
  }

  /** @param {KeptPlace} pass */
  useTurn({buyer, variant, quantity, ticket}) {
    return this.#begin({buyer, variant, quantity, at: Date.now()}, "turn", ticket);
  }

  /**
   * Tells why a wish was not met, and asks for what that casts doubt on.
   * @param {Wish} wish
   * @param {Failure} failure
   */
  refuse({variant, quantity}, {code, retryAfter}) {
    this.dispatch({type: "purchase_refused", refusal: {code, variant, quantity, retryAfter, at: performance.now()}});
    if (code === "unauthenticated" || code === "no_cookie") this.#unidentified({code});
    this.salePoller.restart();
    if (code === "buyer_limit_reached") this.orderPoller.restart();
    if (code === "not_eligible") this.eligibility.poller.restart();
  }

  /** The search lasts until some look at the orders has an answer, since a later look can replace this one. */
  search() {
    if (this.#searching()) return;
    this.dispatch({type: "search", search: "asking"});
    this.orderPoller.restart();
  }

  /**
   * Takes the gateway's word, from any reply, for who the buyer is.
   * @param {string} buyer
   */
  identified(buyer) {
    this.#buyerPoller.stop();
    const isNews = buyer !== this.buyer;
    this.dispatch({type: "identified", buyer});
    if (isNews) this.#resumeWaiting();
    // The question that was just stopped would have gone back to the orders, also for the same buyer.
    if (this.#expectsOrders(buyer)) this.orderPoller.restartIn(0);
  }

  /**
   * @param {string} buyer
   * @param {Order} order
   */
  won(buyer, order) {
    this.dispatch({type: "purchase_won", buyer, order});
    if (this.kept.placeOf(buyer)) this.line.forget(buyer);
    if (buyer === this.buyer) this.orderPoller.restartIn(backOff(0));
  }

  /** Another tab has bought, or has given up a token. */
  storageChanged() {
    if (this.buyer && this.#expectsOrders(this.buyer)) this.orderPoller.restart();
  }

  #resumeWaiting() {
    this.line.resume();
    this.entrant?.resume();
  }

  #searching() {
    return this.card.search === "asking";
  }

  /**
   * Each question about the buyer stops the look at the orders, and any click on a window without focus asks one. So
   * this must name every reason for which the card looks, or that look is never finished.
   * @param {string} buyer
   */
  #expectsOrders(buyer) {
    const {orders, search, refusal} = this.card;
    const awaitsList = search === "asking" || search === "failed" || refusal?.code === "buyer_limit_reached";
    return orders.length > 0 || awaitsList || this.kept.mayHaveOrders(buyer);
  }

  /**
   * @param {Click} click
   * @param {Purchase["origin"]} origin
   * @param {string} [ticket]
   */
  #begin(click, origin, ticket) {
    if (this.card.purchase || this.#stopped) return undefined;
    this.purchase = new Purchase(this, click, origin, ticket);
    return this.purchase.run();
  }

  /**
   * Finishes what this buyer began in an earlier page. Only a reload carries the click itself on: after any other
   * way of coming back, a purchase would be a surprise.
   * @param {string} buyer
   */
  #resume(buyer) {
    const click = this.#earlierClick;
    if (click && !this.card.purchase) this.kept.click = null;
    this.#earlierClick = null;
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const unanswered = this.kept.tokenOf(buyer);
    if (click?.buyer === buyer && navigation?.type === "reload") this.#begin(click, "reloaded");
    else if (unanswered) this.#begin(unanswered, "inherited");
    else if (click && !click.token && (click.buyer ?? buyer) === buyer) this.#begin({...click, buyer}, "inherited");
  }

  /** @param {() => boolean} isCurrent */
  async #lookAtSale(isCurrent) {
    const {body: sale, failure} = await this.#fetchSale();
    if (!isCurrent()) return undefined;
    if (!sale) {
      // A limit on this address is no outage, unless it lasts.
      const isBrief = failure.code === "rate_limited" && this.card.sale && this.#failedLooks < 2 && failure.retryAfter <= 2000;
      if (!isBrief) this.dispatch({type: "sale_missed", code: failure.code});
      return backOff(++this.#failedLooks, failure, 15_000);
    }
    // The sale may be back as sold out, which a winner must not be left looking at without the order.
    if (this.#failedLooks > 0 && this.buyer && this.card.search === "failed") this.orderPoller.restart();
    this.#failedLooks = 0;
    this.dispatch({type: "sale_seen", sale, at: performance.now()});
    if (sale.raffle && rafflePart) this.entrant ??= new rafflePart.Entrant(this);
    this.entrant?.sawSale(sale);
    const untilStart = sale.state === "upcoming" ? Date.parse(sale.starts_at) - Date.parse(sale.now) : Infinity;
    // A reservation outlasts the sale, and is paid at the price of the moment.
    const awaitsPayment = sale.reserves && this.card.orders.some(({state}) => state === "confirmed");
    return rafflePart?.untilNextSaleLook(sale) ?? Math.min(SALE_PERIODS[awaitsPayment ? "open" : sale.state], Math.max(untilStart, 2000));
  }

  /**
   * A raffle counts as out of reach until the card can show it as one.
   * @returns {Promise<Reply<Sale>>}
   */
  async #fetchSale() {
    const reply = await this.gateway.sale();
    return !reply.body?.raffle || await loadRafflePart(BASE) ? reply : {failure: LOST};
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #askWhoBuys(tries, isCurrent) {
    const question = lastQuestion.then(() => isCurrent() ? this.#me() : undefined);
    lastQuestion = question.then(() => undefined);
    const reply = await question;
    if (!reply || !isCurrent()) return undefined;
    if (reply.failure) return this.#unidentified(reply.failure) ? backOff(tries, reply.failure, 15_000) : undefined;
    const buyer = reply.body.buyer_id;
    this.dispatch({type: "identified", buyer});
    this.#resume(buyer);
    this.#resumeWaiting();
    if (this.#expectsOrders(buyer)) this.orderPoller.restart();
    return undefined;
  }

  async #me() {
    const reply = await this.gateway.me();
    return !reply.body || await this.keepsCookieOf(reply.body.buyer_id) ? reply : {failure: NO_COOKIE};
  }

  /**
   * A guest is a cookie, which a browser may refuse to another site. It has, if another question finds another guest.
   * @param {string} buyer
   */
  async keepsCookieOf(buyer) {
    const isSafe = !buyer.startsWith("guest-") || buyer === this.card.buyer || BASE.origin === location.origin && navigator.cookieEnabled;
    for (let tries = 0; !isSafe && !this.#stopped; tries++) {
      const {body, failure} = await this.gateway.me();
      if (!failure?.again) return !body || body.buyer_id === buyer;
      await pause(backOff(tries, failure));
    }
    return true;
  }

  /**
   * @param {Pick<Failure, "code">} failure
   * @returns {boolean} whether asking again may help
   */
  #unidentified({code}) {
    const identity = code === "unauthenticated" ? "signed_out" : code === "no_bearer" || code === "no_cookie" ? code : "unanswered";
    this.dispatch({type: "identity", identity});
    if (identity === "signed_out" && !this.#stopped) this.signInWatch.poller.restart();
    return identity === "unanswered" || identity === "no_bearer";
  }

  /**
   * The gateway lists the orders of whoever is signed in, so no order can reach the wrong buyer.
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #lookAtOrders(tries, isCurrent) {
    const {body, failure} = await this.gateway.orders();
    if (!isCurrent()) return undefined;
    const searching = this.#searching();
    if (!body) {
      if (failure.code === "unauthenticated") this.#unidentified(failure);
      else this.dispatch({type: "search", search: "failed"});
      return failure.code === "unauthenticated" ? undefined : backOff(tries, failure, SETTLED_ORDER_PERIOD);
    }
    const {buyer_id: buyer, orders} = body;
    this.dispatch({type: "identified", buyer});
    this.dispatch({type: "orders_listed", buyer, orders, at: performance.now()});
    if (orders.length > 0 && !this.kept.mayHaveOrders(buyer)) this.kept.noteOrders(buyer);
    if (orders.length === 0 && (searching || this.card.search === "failed")) this.dispatch({type: "search", search: "none"});
    return this.#untilNextLook(tries);
  }

  /** @param {number} tries */
  #untilNextLook(tries) {
    const live = this.card.orders.filter(isLive);
    if (live.length === 0) return undefined;
    const pending = live.filter(isPending);
    const now = performance.now() + this.card.clockOffset;
    // The poller waits up to half as long again, so half the distance to a deadline never passes it.
    const nearDeadlines = pending.flatMap(({pay_by}) => pay_by ? Math.max(1000, Math.abs(Date.parse(pay_by) - now) / 2) : []);
    return Math.min(backOff(tries, undefined, pending.length > 0 ? PENDING_ORDER_PERIOD : SETTLED_ORDER_PERIOD), ...nearDeadlines);
  }
}
