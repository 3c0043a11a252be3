import {LOST, readReply} from "./replies.js";

/** @import {Bearer, Order, Reply, Sale} from "./types.d.ts" */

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
    this.path = `sales/${encodeURIComponent(saleId)}`;
    this.bearer = bearer;
    this.ownPage = new URL(`${this.path}/page`, BASE).href;
  }

  /** @returns {Promise<Reply<Sale>>} */
  sale = () => request(this.path, "starts_at");

  /** @returns {Promise<Reply<{buyer_id: string}>>} */
  me = () => this.#asBuyer("me", "buyer_id");

  /** @returns {Promise<Reply<{buyer_id: string, orders: Order[]}>>} */
  orders = async () => this.#withBuyer(await this.#asBuyer(`${this.path}/orders`, "orders"));

  /**
   * @param {string} variant
   * @returns {Promise<Reply<{buyer_id: string, token: string}>>}
   */
  token = async (variant) => this.#withBuyer(await this.#asBuyer(`${this.path}/tokens`, "token", variant ? {variant} : {}));

  /**
   * @param {string} token
   * @param {number} quantity
   * @returns {Promise<Reply<Order>>}
   */
  purchase = (token, quantity) => request(`${this.path}/orders`, "quantity", {"Flash-Token": token}, {quantity});

  /**
   * During a rolling deploy, a reply can come from a gateway that does not name the buyer yet.
   * @template {{buyer_id: string}} Body
   * @param {Reply<Body>} reply
   * @returns {Promise<Reply<Body>>}
   */
  async #withBuyer(reply) {
    if (!reply.body || reply.body.buyer_id) return reply;
    const me = await this.me();
    return me.body ? {body: {...reply.body, ...me.body}} : me;
  }

  /**
   * @template Body
   * @param {string} path
   * @param {keyof Body & string} field
   * @param {object} [json]
   * @returns {Promise<Reply<Body>>}
   */
  async #asBuyer(path, field, json) {
    const headers = new Headers();
    try {
      const bearer = this.bearer();
      const late = new Promise((_, fail) => setTimeout(fail, REPLY_TIMEOUT));
      const jwt = await Promise.race([late, Promise.resolve().then(() => typeof bearer === "function" ? bearer() : bearer)]);
      if (jwt) headers.set("Authorization", `Bearer ${jwt}`);
    } catch {
      return {failure: {code: "no_bearer", again: false, retryAfter: 0}};
    }
    return request(path, field, headers, json);
  }
}

/**
 * @template Body
 * @param {string} path
 * @param {keyof Body & string} field that the expected document has
 * @param {HeadersInit} [given]
 * @param {object} [json] makes it a POST
 * @returns {Promise<Reply<Body>>}
 */
async function request(path, field, given, json) {
  try {
    const headers = new Headers(given);
    if (json) headers.set("Content-Type", "application/json");
    const response = await fetch(new URL(path, BASE), {
      method: json ? "POST" : "GET", body: JSON.stringify(json), headers,
      credentials: "include", signal: AbortSignal.timeout(REPLY_TIMEOUT),
    });
    const [retryAfter, refusal] = [response.headers.get("Retry-After"), response.headers.get("Flash-Refusal")];
    return readReply({status: response.status, retryAfter, refusal, text: await response.text()}, field);
  } catch {
    return {failure: LOST};
  }
}
