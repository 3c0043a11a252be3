/**
 * @typedef {{id: string, total: number, remaining: number}} VariantStock
 * @typedef {{title: string, price: string, currency: string, per_buyer: number, starts_at: string, ends_at: string,
 *   variants?: {id: string, title?: string}[]}} Terms
 * @typedef {{id: string, state: string, stopped_reason?: string, redis_error?: string, terms: Terms, now: string,
 *   total: number, remaining: number, variants: VariantStock[], backlog: ?number, unreadable: number, parked: number,
 *   waiting_events: number, oldest_event_at: ?string, orders: Record<string, number>}} Sale
 * @typedef {{id: string, sale_id: string, buyer_id: string, variant: string, quantity: number, total: string,
 *   currency: string, state: string, created_at: string, parked: boolean, last_error?: string, failure?: string}} Order
 * @typedef {Record<string, number>} Outcomes
 */

const TOKEN = "flashgate.token";

/** The admin token lives in the tab's own storage. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

export class Refusal extends Error {
  /** @param {{status: number, detail: string}} problem */
  constructor({status, detail}) {
    super(detail);
    this.status = status;
  }
}

/**
 * Calls the admin API, and throws an error that is fit to show.
 * @param {string} path under /api/
 * @param {{body?: object, timeout?: number}} [request] with a body, a POST; the timeout is in milliseconds
 */
export async function api(path, {body, timeout = 35_000} = {}) {
  let response, document;
  try {
    response = await fetch(`api/${path}`, {
      method: body ? "POST" : "GET", body: JSON.stringify(body), signal: AbortSignal.timeout(timeout),
      headers: {"Authorization": `Bearer ${token.get()}`, "Content-Type": "application/json"},
    });
    document = await response.json();
  } catch {
    throw new Error("The admin listener does not answer.");
  }
  if (!response.ok) throw new Refusal(document);
  return document;
}

/** The time that the API allows an audit or a recovery. */
export const LONG = 30 * 60_000;
