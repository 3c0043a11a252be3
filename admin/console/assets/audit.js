import {api, LONG} from "./api.js";
import {byId, fill, make, number} from "./dom.js";
import {sum} from "./sale.js";

/** @import {Sale} from "./api.js" */

/** An audit reads every order, so it runs by itself only on a small sale, and not often. */
const SMALL_SALE = 5000;
const REST = 10_000;

/** The audit of one sale. */
export class Audit {
  /** @param {string} saleId */
  constructor(saleId) {
    this.saleId = saleId;
    this.shown = true;
    this.finished = -REST;
    this.draw(make("p", {className: "muted"}, "An audit checks Redis and the database against each other, order by order."));
  }

  /** @param {Sale} sale */
  runIfDue(sale) {
    const standing = JSON.stringify([sale.orders, sale.variants, sale.stopped_reason]);
    if (this.running || standing === this.standing || performance.now() < this.finished + REST) return;
    if (sum(Object.values(sale.orders)) > SMALL_SALE) return;
    this.standing = standing;
    this.run();
  }

  async run() {
    this.running = byId("run-audit").disabled = true;
    try {
      const audit = await api(`sales/${this.saleId}/audit`, {timeout: LONG});
      const live = sum(audit.variants.map((variant) => variant.database.live));
      this.draw(
        make("b", {className: audit.ok ? "good" : "bad"}, audit.ok ? "✓ Everything adds up" : "✗ The stores disagree"),
        ...[...audit.mismatches, ...audit.notes].map((text) => make("p", {}, text)),
        make("p", {className: "muted"}, `Units sold: ${number(live)}. Orders not yet stored: ${number(audit.in_flight)}.`),
        make("p", {className: "muted"}, `Checked at ${new Date().toLocaleTimeString("en-GB")}`));
    } catch (error) {
      this.standing = "";
      this.draw(make("p", {className: "bad"}, error.message));
    }
    this.running = false;
    this.finished = performance.now();
  }

  /** @param {...Element} parts */
  draw(...parts) {
    if (!this.shown) return;
    byId("run-audit").disabled = false;
    fill("audit", parts);
  }
}
