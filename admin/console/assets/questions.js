import {moment, number} from "./format.js";

/** @import {Dialog, Question, Room, RoomSubject, Sale, SaleSubject} from "./types.d.ts" */

// As the API has them.
const MAX_STOCK = 100_000_000;
const MAX_CAPACITY = 100_000;
const MAX_MESSAGE = 500;

/**
 * What a dialog asks, given the sale as it is now.
 * @param {Dialog & SaleSubject} dialog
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
        ...plain, title: `Recover ${title}?`, text: "Redis is rebuilt from the database and the journals, and buyers who have no order need a new token.",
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

/**
 * What a dialog asks, given the room as it is now.
 * @param {Dialog & RoomSubject} dialog
 * @param {Room} room
 * @returns {Question}
 */
export function roomQuestionOf({kind, input}, room) {
  const title = room.title || room.id;
  const path = `rooms/${room.id}`;
  const plain = {danger: false, effect: "", problem: "", body: {}};
  switch (kind) {
    case "room_pause":
      return {
        ...plain, title: `Pause admissions to ${title}?`, text: "Nobody is let in until you resume. Passes go on working, and the line is kept.",
        danger: true, verb: "Pause admissions", path: `${path}/pause`, done: () => "Admissions are paused.",
      };
    case "room_capacity":
      return {
        ...plain, title: `Capacity of ${title}`, text: "How many may be inside at once, over all gateways. It holds until the file's capacity changes.",
        verb: "Set the capacity", path: `${path}/capacity`, done: () => "The capacity is set.", ...resizing(input.capacity, room),
      };
    case "room_message":
      return {
        ...plain, title: `Message for ${title}`, text: "Everybody who waits sees it, as plain text. An empty one shows nothing.",
        verb: "Show the message", path: `${path}/message`, done: () => "The message is shown.", ...announcing(input.message.trim()),
      };
  }
}

/**
 * @param {string} typed
 * @param {Room} room
 * @returns {Partial<Question>}
 */
function resizing(typed, {inside}) {
  const capacity = Number(typed || NaN);
  if (!Number.isInteger(capacity) || capacity < 1 || capacity > MAX_CAPACITY) {
    return {problem: `The capacity is a whole number from 1 to ${number(MAX_CAPACITY)}.`};
  }
  const effect = capacity >= inside ? `With ${number(inside)} inside, that leaves space for ${number(capacity - inside)}.`
    : `The ${number(inside)} inside keep their passes. Nobody is let in until fewer than ${number(capacity)} are inside.`;
  return {effect, body: {capacity}};
}

/**
 * @param {string} text
 * @returns {Partial<Question>}
 */
function announcing(text) {
  const length = [...text].length;
  if (length > MAX_MESSAGE) return {problem: `The message has ${number(length)} characters, and may have ${MAX_MESSAGE}.`};
  return text ? {body: {text}} : {body: {text}, verb: "Show no message", done: () => "No message is shown."};
}
