import {Gateway} from "./gateway.js";
import {rafflePart} from "./raffle_loader.js";
import {screenOf} from "./screen.js";
import {holdsCard, ordersToShow, seriesScreenOf} from "./series_screen.js";
import {isPending} from "./state.js";
import {backOff, Poller} from "./waiting.js";

/** @import {Shopper} from "./shopper.js" */
/** @import {CardEvent, Failure, Order, Sale, Screen} from "./types.d.ts" */

/** The longest time between two questions for the series' date, in milliseconds. The gateway answers them from memory. */
const DATE_PERIOD = 15_000;
/** How many dates of earlier visits a new page asks about. */
const MAX_EARLIER_DATES = 10;

/**
 * The shoppers of one card. A shopper deals with one sale for all its life, so no purchase can stray to another date. An
 * ordinary sale has one shopper. A series has one for its present date, and one for each date in which the buyer has something.
 */
export class Shoppers {
  /** @type {Shopper[]} */
  all;
  /** The one whose sale is on the screen, and who takes the clicks. */
  shown;

  /** The one for the date that the gateway has named last. */
  #present;
  #datePoller = new Poller((tries, isCurrent) => this.#askForDate(tries, isCurrent));
  #searchPoller = new Poller((tries, isCurrent) => this.#searchDates(tries, isCurrent));
  /**
   * The dates that "Find my order" has yet to ask. Null until the gateway has listed them.
   * @type {?string[]}
   */
  #unsearched = null;
  #isSearching = false;
  #isSeries = false;
  /**
   * The orders that have been on the screen, and so stay there.
   * @type {Set<string>}
   */
  #seenOrders = new Set();

  /**
   * @param {string} id of a sale or a series
   * @param {(saleId: string, changed: (event: CardEvent) => void) => Shopper} newShopper
   * @param {(event: CardEvent) => void} changed
   */
  constructor(id, newShopper, changed) {
    this.id = id;
    this.gateway = new Gateway(id, () => undefined);
    this.newShopper = newShopper;
    this.changed = changed;
    this.shown = this.#present = this.#shopperFor(id);
    this.all = [this.shown];
  }

  refresh() {
    for (const shopper of this.all) shopper.refresh();
    if (this.#isSeries) this.#datePoller.restart();
    if (this.#isSearching) this.#searchPoller.restart();
  }

  /** Looks for the buyer's orders, in a series in each date that has opened. */
  search() {
    if (!this.#isSeries) return this.shown.search();
    if (this.#isSearching) return;
    this.#isSearching = true;
    this.#unsearched = null;
    this.#searchPoller.restart();
  }

  identify() {
    for (const shopper of this.all) shopper.identify();
  }

  stop() {
    for (const shopper of this.all) shopper.stop();
    this.#datePoller.stop();
    this.#searchPoller.stop();
  }

  /**
   * Chooses the date to show, and adds the orders of the others.
   * @param {number} now by performance.now()
   * @returns {Screen}
   */
  screen(now) {
    this.shown = [this.shown, ...this.all].find(({card}) => holdsCard(card, now)) ?? this.#present;
    const screen = screenOf(this.shown.card, now);
    if (!this.#isSeries) return rafflePart?.raffleScreenOf(screen, this.shown.card, now) ?? screen;
    const others = this.all.filter((shopper) => shopper !== this.shown);
    const orders = [...screen.orders, ...ordersToShow(others.map(({card}) => screenOf(card, now)), this.#seenOrders)];
    for (const {order} of orders) this.#seenOrders.add(order.id);
    return seriesScreenOf(screen, this.shown.card, orders);
  }

  /**
   * Asks one date at a time, the latest first. A date with orders gets a shopper, which asks again for whoever is signed in by then.
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #searchDates(tries, isCurrent) {
    /** @param {Failure} failure */
    const later = (failure) => {
      this.shown.dispatch({type: "search", search: "failed"});
      return backOff(tries, failure, DATE_PERIOD);
    };
    if (!this.#unsearched) {
      const {body, failure} = await this.gateway.dates();
      if (!isCurrent()) return undefined;
      if (!body) return later(failure);
      this.#unsearched = body.dates.filter((id) => id !== this.shown.saleId);
    }
    for (const id of [...this.#unsearched]) {
      const {body, failure} = await new Gateway(id, this.shown.gateway.bearer).orders();
      if (!isCurrent()) return undefined;
      if (failure?.again) return later(failure);
      if (failure && failure.code !== "unknown_sale") break; // the shown date meets the same refusal, and tells of it
      this.#unsearched.shift();
      if (body?.orders.length) await this.#follow(id, body);
    }
    this.#isSearching = false;
    this.shown.search();
    return undefined;
  }

  /**
   * @param {string} saleId
   * @param {{buyer_id: string, orders: Order[]}} found
   */
  async #follow(saleId, {buyer_id: buyer, orders}) {
    const shopper = this.all.find((known) => known.saleId === saleId) ?? this.#shopperFor(saleId);
    if (!this.all.includes(shopper)) this.all.push(shopper);
    for (const {id} of orders) this.#seenOrders.add(id);
    shopper.kept.noteOrders(buyer);
    shopper.refresh();
    await shopper.identifying;
  }

  /** @param {string} saleId */
  #shopperFor(saleId) {
    const shopper = this.newShopper(saleId, (event) => {
      if (event.type === "sale_seen" && saleId === event.sale.series) this.#beginSeries(event.sale);
      const isGone = event.type === "sale_seen" && event.sale.state === "ended" || event.type === "sale_missed" && event.code !== "rate_limited";
      if (this.#isSeries && shopper === this.#present && isGone) this.#datePoller.restartIn(backOff(0));
      this.changed(event);
    });
    return shopper;
  }

  /**
   * The id has turned out to be a series', for which nothing can be bought.
   * @param {Sale} date
   */
  #beginSeries(date) {
    this.shown.stop();
    this.#isSeries = true;
    const earlier = this.shown.kept.datesWithEntries().map((suffix) => this.id + suffix).filter((id) => id !== date.id).slice(-MAX_EARLIER_DATES);
    this.all = [date.id, ...earlier].map((id) => this.#shopperFor(id));
    this.shown = this.#present = this.all[0];
    this.#present.dispatch({type: "sale_seen", sale: date, at: performance.now()});
    for (const shopper of this.all) shopper.refresh();
    this.#datePoller.restartIn(untilNextQuestion(date));
  }

  /**
   * @param {number} tries
   * @param {() => boolean} isCurrent
   */
  async #askForDate(tries, isCurrent) {
    const {body: date, failure} = await this.gateway.sale();
    if (!isCurrent()) return undefined;
    // The present date's own shopper tells of an outage.
    if (!date) return backOff(tries, failure, DATE_PERIOD);
    const known = this.all.find(({saleId}) => saleId === date.id);
    this.#present = known ?? this.#shopperFor(date.id);
    if (!known) {
      this.all.push(this.#present);
      this.#present.dispatch({type: "sale_seen", sale: date, at: performance.now()});
      this.#present.refresh();
    }
    this.#dismissIdle();
    return untilNextQuestion(date);
  }

  /** Stops the shoppers that have nothing to show and nothing to wait for, so that an open page does not gather them. */
  #dismissIdle() {
    const idle = this.all.filter((shopper) => {
      const {card: {orders, reach, search}, kept} = shopper;
      if (shopper === this.#present || shopper === this.shown || orders.some((order) => isPending(order) || this.#seenOrders.has(order.id))) return false;
      return reach === "unknown_sale" || orders.length > 0 && !kept.latestPlace || kept.isEmpty && search !== "asking";
    });
    for (const shopper of idle) {
      if (shopper.card.reach === "unknown_sale" && shopper.saleId < this.#present.saleId) shopper.kept.clear();
      shopper.stop();
    }
    this.all = this.all.filter((shopper) => !idle.includes(shopper));
  }
}

/**
 * A poller waits up to half as long again, so two thirds of the time to the end never pass it.
 * @param {Sale} date
 */
function untilNextQuestion({state, ends_at, now}) {
  return state === "ended" ? DATE_PERIOD : Math.min(DATE_PERIOD, Math.max(1000, (Date.parse(ends_at) - Date.parse(now)) * 2 / 3));
}
