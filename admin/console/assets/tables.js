import {cancelOrder, retryOrder} from "./actions.js";
import {api} from "./api.js";
import {badge, byId, emptyRow, fill, make, moment, number, words} from "./dom.js";

/** @import {Order} from "./api.js" */

const PAGE = 10;

/** One sale's orders, a page at a time. */
export class Orders {
  /** @param {string} saleId */
  constructor(saleId) {
    this.path = `sales/${saleId}/orders`;
    this.shown = true;
    /** The cursors of the pages up to the present one. */
    this.trail = [""];
    this.asked = 0;
    byId("order-id").value = "";
    fill("orders", []);
    const turn = (change) => () => {
      change();
      this.refresh();
    };
    byId("order-id").oninput = byId("order-state").onchange = turn(() => this.trail = [""]);
    byId("next-orders").onclick = turn(() => this.trail.at(-1) === this.next || this.trail.push(this.next));
    byId("previous-orders").onclick = turn(() => this.trail.length > 1 && this.trail.pop());
    byId("show-parked").onclick = turn(() => {
      this.trail = [""];
      byId("order-id").value = "";
      byId("order-state").value = "parked";
      byId("order-state").focus();
    });
  }

  async refresh() {
    const asked = ++this.asked;
    const {orders = [], next, message = "There are no such orders."} = await this.read().catch((error) => error);
    if (!this.shown || asked !== this.asked) return;
    this.next = next;
    byId("next-orders").disabled = !next;
    byId("previous-orders").disabled = this.trail.length === 1;
    fill("orders", orders.length ? orders.map(orderRow) : [emptyRow(message)]);
  }

  /** @returns {Promise<{orders: Order[], next?: string}>} */
  async read() {
    const id = byId("order-id").value.trim().toLowerCase();
    if (!id) return api(`${this.path}?${new URLSearchParams({limit: PAGE, state: byId("order-state").value, after: this.trail.at(-1)})}`);
    if (!/^[0-9a-f]{32}$/.test(id)) throw new Error("An order id has 32 characters: digits, and letters from a to f.");
    return {orders: [await api(`${this.path}/${id}`)]};
  }
}

/** @param {Order} order */
function orderRow(order) {
  const live = ["queued", "confirmed", "paid"].includes(order.state);
  const problem = order.failure || order.last_error;
  return make("tr", {},
    make("td", {className: "order-id", title: order.id}, make("code", {}, order.id)),
    make("td", {className: "buyer", title: order.buyer_id}, order.buyer_id),
    make("td", {}, order.variant ? `${order.quantity} × ${order.variant}` : `${order.quantity} ${order.quantity === 1 ? "unit" : "units"}`),
    make("td", {className: "number"}, `${order.total} ${order.currency}`),
    make("td", {}, moment(order.created_at)),
    make("td", {}, badge(order.state), order.parked ? badge("parked") : "", problem ? make("p", {}, problem) : ""),
    make("td", {className: "number"},
      order.parked ? make("button", {className: "small retry", onclick: () => retryOrder(order)}, "Retry") : "",
      live ? make("button", {className: "small cancel", onclick: () => cancelOrder(order)}, "Cancel") : ""));
}

/**
 * @param {{name: string, action: string, limit?: string, concurrency?: number, shadow: boolean, passed: number,
 *   refused: number, shadowed: number}[]} rules
 */
export function drawRules(rules) {
  const count = (value) => make("td", {className: value ? "number" : "number muted"}, number(value));
  fill("rules", rules.length === 0 ? [emptyRow("The config file has no rules.")] : rules.map((rule) => {
    const limits = [rule.limit, rule.concurrency && `${number(rule.concurrency)} at once`].filter(Boolean).join(", ");
    return make("tr", {},
      make("td", {}, rule.name),
      make("td", {className: "does"}, make("span", {className: "muted"}, `${words(rule.action)} ${limits}`), rule.shadow ? badge("shadow") : ""),
      count(rule.passed), count(rule.refused), count(rule.shadowed));
  }));
}
