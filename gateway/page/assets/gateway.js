import {LOST, readReply} from "./replies.js";

/** @import {Entry} from "./raffle_types.d.ts" */
/** @import {Bearer, Order, Place, Reply, Sale, Wish} from "./types.d.ts" */

const REPLY_TIMEOUT = 10_000;

/** A module has no currentScript, and a classic script may not name import.meta. A stack trace has the address in both. */
const SCRIPT = /** @type {?HTMLScriptElement} */ (document.currentScript)?.src ?? String(new Error().stack?.match(/https?:\/\/\S*?\/widget\.js/));
export const BASE = new URL(".", SCRIPT);

/** The sale API, for one sale. No method throws. */
export class Gateway {
  /**
   * @param {string} saleId
   * @param {() => Bearer} bearer
   */
  constructor(saleId, bearer) {
    const segment = encodeURIComponent(saleId).replace("%40", "@"); // a path may have a date's @ as it is
    this.path = `sales/${segment}`;
    this.placePath = `rooms/${segment}/place`;
    this.bearer = bearer;
    this.ownPage = new URL(`${this.path}/page`, BASE).href;
  }

  /** @returns {Promise<Reply<Sale>>} */
  sale = () => request(this.path, "starts_at");

  /** @returns {Promise<Reply<{dates: string[]}>>} those of a series that have opened, the latest first */
  dates = () => request(`${this.path}/dates`, "dates");

  /** @returns {Promise<Reply<{buyer_id: string}>>} */
  me = () => this.#asBuyer("me", "buyer_id");

  /** @returns {Promise<Reply<{buyer_id: string, eligible: boolean, message?: string}>>} */
  eligibility = () => this.#asBuyer(`${this.path}/eligibility`, "eligible");

  /** @returns {Promise<Reply<{buyer_id: string, orders: Order[]}>>} */
  orders = () => this.#asBuyer(`${this.path}/orders`, "orders");

  /**
   * @param {string} variant
   * @param {string} [ticket] of a pass. If that has ended, no new place is taken: another tab may have bought with it.
   * @returns {Promise<Reply<{buyer_id: string, token: string}>>}
   */
  token = (variant, ticket) =>
    this.#asBuyer(`${this.path}/tokens`, "token", {variant: variant || undefined, join: ticket ? false : undefined}, ticket);

  /**
   * @param {Wish} wish
   * @param {string|undefined} ticket of the place to change
   * @param {string} challenge its token, or ""
   * @returns {Promise<Reply<Place>>}
   */
  takePlace = ({variant, quantity}, ticket, challenge) =>
    this.#asBuyer(this.placePath, "poll_seconds", {variant: variant || undefined, quantity, challenge: challenge || undefined}, ticket);

  /**
   * @param {string} ticket
   * @param {number} wait the seconds for which the gateway may hold the poll
   * @returns {Promise<Reply<Place>>}
   */
  place = (ticket, wait) => request(this.placePath + (wait ? `?wait=${wait}` : ""), "poll_seconds", {headers: {"Flash-Ticket": ticket}, wait});

  /**
   * Its success has no document.
   * @param {string} ticket
   * @returns {Promise<Reply<Place>>}
   */
  leave = (ticket) => request(this.placePath, "state", {headers: {"Flash-Ticket": ticket}, method: "DELETE"});

  /**
   * @param {"GET"|"PUT"|"DELETE"} method
   * @param {Wish} [wish]
   * @returns {Promise<Reply<Entry>>}
   */
  entry = (method, wish) => this.#asBuyer(`${this.path}/entry`, "number", wish && {...wish, variant: wish.variant || undefined}, undefined, method);

  /**
   * @param {string} token
   * @param {number} quantity
   * @returns {Promise<Reply<Order>>}
   */
  purchase = (token, quantity) => request(`${this.path}/orders`, "quantity", {headers: {"Flash-Token": token}, json: {quantity}});

  /**
   * @template Body
   * @param {string} path
   * @param {keyof Body & string} field
   * @param {object} [json]
   * @param {string} [ticket]
   * @param {string} [method]
   * @returns {Promise<Reply<Body>>}
   */
  async #asBuyer(path, field, json, ticket, method) {
    const headers = new Headers(ticket ? {"Flash-Ticket": ticket} : {});
    try {
      const bearer = this.bearer();
      const late = new Promise((_, fail) => setTimeout(fail, REPLY_TIMEOUT));
      const jwt = await Promise.race([late, Promise.resolve().then(() => typeof bearer === "function" ? bearer() : bearer)]);
      if (jwt) headers.set("Authorization", `Bearer ${jwt}`);
    } catch {
      return {failure: {code: "no_bearer", again: false, retryAfter: 0}};
    }
    return request(path, field, {headers, json, method});
  }
}

/**
 * @template Body
 * @param {string} path
 * @param {keyof Body & string} field that the expected document has
 * @param {{headers?: HeadersInit, json?: object, method?: string, wait?: number}} [options] wait is in seconds
 * @returns {Promise<Reply<Body>>}
 */
export async function request(path, field, {headers: given, json, method = json ? "POST" : "GET", wait = 0} = {}) {
  try {
    const headers = new Headers(given);
    if (json) headers.set("Content-Type", "application/json");
    const response = await fetch(new URL(path, BASE), {
      method, body: JSON.stringify(json), headers,
      credentials: "include", signal: AbortSignal.timeout(REPLY_TIMEOUT + 1000 * wait),
      // A browser's cache would make this poll queue behind one that another tab has held.
      cache: wait ? "no-store" : "default",
      // Somebody who leaves the line may close the tab at once.
      keepalive: method === "DELETE",
    });
    const [retryAfter, refusal] = [response.headers.get("Retry-After"), response.headers.get("Flash-Refusal")];
    if (method === "DELETE" && response.status === 204 && !refusal) return {body: /** @type {Body} */ ({})};
    return readReply({status: response.status, retryAfter, refusal, text: await response.text()}, field);
  } catch {
    return {failure: LOST};
  }
}
