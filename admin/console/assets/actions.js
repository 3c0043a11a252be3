import {api, LONG} from "./api.js";
import {byId, make, number, toast, write} from "./dom.js";
import {variantTitle} from "./sale.js";

/** @import {Order, Sale} from "./api.js" */

/**
 * Tells the rest of the console to look again.
 * @param {string} message
 */
function changed(message) {
  toast(message);
  dispatchEvent(new Event("changed"));
}

/**
 * Makes a change that needs no confirmation.
 * @param {string} path
 * @param {string} done
 * @param {object} [body]
 */
const perform = (path, done, body = {}) => api(path, {body}).then(() => changed(done), (error) => toast(error.message));

/**
 * Asks before a change. A refusal is shown in the dialog, which keeps what was typed.
 * @param {{title: string, text: string, verb: string, done: string, path: string, body?: () => object,
 *   fields?: Element[], danger?: boolean}} change
 */
function confirmThen({title, text, verb, done, path, body = () => ({}), fields = [], danger = false}) {
  const button = byId("dialog-confirm");
  write("dialog-title", title);
  write("dialog-text", text);
  write("dialog-error", "");
  Object.assign(button, {textContent: verb, className: danger ? "danger" : "primary", disabled: false});
  byId("dialog-fields").replaceChildren(...fields);
  byId("dialog-back").onclick = () => byId("dialog").close();
  byId("dialog-form").onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await api(path, {body: body(), timeout: LONG});
      byId("dialog").close();
      changed(done);
    } catch (error) {
      write("dialog-error", error.message);
    }
    button.disabled = false;
  };
  byId("dialog").showModal();
}

/** @type {Record<string, (sale: Sale) => void>} by the id of the button */
export const saleActions = {
  crowd: (sale) => perform("crowd", "A crowd is on its way.", {sale_id: sale.id}),
  resume: (sale) => perform(`sales/${sale.id}/resume`, "The sale is resumed."),

  pause: (sale) => confirmThen({
    title: `Pause ${sale.terms.title}?`, text: "Nobody can buy until you resume. Orders already made carry on.",
    verb: "Pause the sale", done: "The sale is paused.", path: `sales/${sale.id}/pause`, danger: true,
  }),

  recover: (sale) => confirmThen({
    title: `Recover ${sale.terms.title}?`, text: "Redis is rebuilt from the database, and buyers who have no order need a new token.",
    verb: "Recover the sale", done: "The sale is recovered.", path: `sales/${sale.id}/recover`, danger: true,
  }),

  restock(sale) {
    const variant = make("select", {name: "variant"}, ...sale.variants.map(({id}) => make("option", {value: id}, variantTitle(sale, id))));
    const total = make("input", {name: "total", type: "number", required: true, min: 0});
    const effect = make("p", {role: "status"});
    const variantStock = () => sale.variants[variant.selectedIndex];
    total.oninput = () => {
      const sold = variantStock().total - variantStock().remaining;
      effect.textContent = `With ${number(sold)} sold, that leaves ${number(Math.max(0, Number(total.value) - sold))} on sale.`;
    };
    variant.onchange = () => {
      total.value = variantStock().total;
      total.oninput();
    };
    variant.onchange();
    confirmThen({
      title: `Restock ${sale.terms.title}`, text: "Set the total number of units, those already sold included.",
      fields: [make("label", {hidden: !variantStock().id}, "Variant", variant), make("label", {}, "New total", total), effect],
      verb: "Set the total", done: "The total is set.", path: `sales/${sale.id}/restock`,
      body: () => ({total: total.valueAsNumber, variant: variant.value}),
    });
  },

  extend(sale) {
    const end = new Date(sale.terms.ends_at);
    const local = new Date(end - end.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
    const input = make("input", {name: "ends_at", type: "datetime-local", required: true, value: local});
    confirmThen({
      title: `Extend ${sale.terms.title}`, text: `The time is in this browser's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`,
      fields: [make("label", {}, "New end", input)], verb: "Move the end", done: "The end is moved.",
      path: `sales/${sale.id}/extend`, body: () => ({ends_at: new Date(input.value).toISOString()}),
    });
  },
};

/** @param {Order} order */
export const retryOrder = (order) => perform(`sales/${order.sale_id}/orders/${order.id}/retry`, "The order is sent to the shop again.");

/** @param {Order} order */
export const cancelOrder = (order) => confirmThen({
  title: "Cancel this order?",
  text: `The units of order ${order.id}, by ${order.buyer_id}, go back on sale. This cannot be undone.`
    + (order.state === "paid" ? " It is paid, so the shop has to refund it." : ""),
  verb: "Cancel the order", done: "The order is cancelled.", path: `sales/${order.sale_id}/orders/${order.id}/cancel`, danger: true,
});
