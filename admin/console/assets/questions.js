import {moment, number} from "./format.js";

/** @import {Dialog, Question, Sale} from "./types.d.ts" */

/** As the API has it. */
const MAX_STOCK = 100_000_000;

/**
 * What a dialog asks, given the sale as it is now.
 * @param {Dialog} dialog
 * @param {Sale} sale
 * @param {number} age of that copy of the sale, in milliseconds
 * @returns {Question}
 */
export function questionOf(dialog, sale, age) {
  const {title} = sale.terms;
  const path = `sales/${dialog.saleId}`;
  const plain = {danger: true, effect: "", problem: "", body: {}};
  switch (dialog.kind) {
    case "pause":
      return {
        ...plain, title: `Pause ${title}?`, text: "Nobody can buy until you resume. Orders already made carry on.",
        verb: "Pause the sale", path: `${path}/pause`, done: () => "The sale is paused.",
      };
    case "recover":
      return {
        ...plain, title: `Recover ${title}?`, text: "Redis is rebuilt from the database, and buyers who have no order need a new token.",
        verb: "Recover the sale", path: `${path}/recover`, done: () => "The sale is recovered.",
      };
    case "restock":
      return {
        ...plain, title: `Restock ${title}`, text: "Set the total number of units, those already sold included.", danger: false,
        verb: "Set the total", path: `${path}/restock`, done: () => "The total is set.", ...restocking(dialog.input, sale),
      };
    case "extend":
      return {
        ...plain, title: `Extend ${title}`, text: `The time is in this browser's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`,
        danger: false, verb: "Move the end", path: `${path}/extend`, done: () => "The end is moved.",
        ...extending(dialog.input.endsAt, sale, Date.parse(sale.now) + age),
      };
    case "retry_parked":
      return {
        ...plain, title: "Retry all parked orders?", text: `Parked orders: ${number(sale.parked)}. Each is sent to the shop again.`, danger: false,
        verb: "Retry them all", path: `${path}/retry`, done: ({retried}) => `Parked orders being sent again: ${number(retried)}.`,
      };
    case "cancel_parked":
      return {
        ...plain, title: "Cancel all parked orders?", verb: "Cancel them all", path: `${path}/cancel-parked`,
        text: `Parked orders: ${number(sale.parked)}. Those that the shop never took are cancelled, and their units go back on sale. This cannot be undone.`,
        done: ({cancelled, left}) => `Parked orders cancelled: ${number(cancelled)}. Left alone, since they are paid or closed: ${number(left)}.`,
      };
    case "cancel": {
      const {id, buyer_id: buyer, state} = dialog.order;
      const refund = state === "paid" ? " It is paid, so the shop has to refund it." : "";
      return {
        ...plain, title: "Cancel this order?", text: `The units of order ${id}, by ${buyer}, go back on sale. This cannot be undone.${refund}`,
        verb: "Cancel the order", path: `${path}/orders/${id}/cancel`, done: () => "The order is cancelled.",
      };
    }
  }
}

/**
 * Promises only what the API will do.
 * @param {Dialog["input"]} input
 * @param {Sale} sale
 * @returns {Partial<Question>}
 */
function restocking(input, sale) {
  const stock = sale.variants.find(({id}) => id === input.variant) ?? sale.variants[0];
  const total = Number(input.total || NaN);
  const sold = stock.total - stock.remaining;
  if (!Number.isInteger(total) || total < 0 || total > MAX_STOCK) return {problem: `The total is a whole number from 0 to ${number(MAX_STOCK)}.`};
  if (total < sold) return {problem: `The total cannot be under the ${number(sold)} already sold.`};
  if (total < stock.total && (sale.stopped_reason || sale.redis_error)) {
    return {problem: "A total can be lowered only while Redis has the sale, and the sale is not stopped."};
  }
  return {effect: `With ${number(sold)} sold, that leaves ${number(total - sold)}.`, body: {total, variant: stock.id}};
}

/**
 * @param {string} typed
 * @param {Sale} sale
 * @param {number} now by the gateway's clock
 * @returns {Partial<Question>}
 */
function extending(typed, sale, now) {
  const end = new Date(typed).getTime();
  if (Number.isNaN(end)) return {problem: "Give a day and a time."};
  if (end <= Date.parse(sale.terms.starts_at)) return {problem: `The end must be after the start, ${moment(sale.terms.starts_at)}.`};
  const body = {ends_at: new Date(end).toISOString()};
  if (end > now) return {body, effect: `The sale ${sale.state === "ended" ? "reopens, and " : ""}ends ${moment(end)}.`};
  if (sale.state === "ended") return {body, effect: `${moment(end)} has passed, so the sale stays ended.`};
  return {body, effect: `${moment(end)} has passed, so the sale ends at once.`, verb: "End the sale now", danger: true, done: () => "The sale has ended."};
}
