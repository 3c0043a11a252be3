import {phaseOf} from "./dialog.js";
import {browserZone, isLive, localInput, moment, number} from "./format.js";

/** @import {Dialog, Order, Question, Room, RoomSubject, Sale, SaleSubject} from "./types.d.ts" */

const PLAIN = {danger: false, warning: "", effect: "", problem: "", fields: {}, body: {}};

// As the API has them.
const MAX_STOCK = 100_000_000;
const MAX_CAPACITY = 100_000;
const MAX_MESSAGE = 500;

/**
 * What a dialog asks, given the sale as it is now.
 * @param {Dialog & SaleSubject} dialog
 * @param {{sale: Sale, order?: Order}} current
 * @param {number} age of that copy of the sale, in milliseconds
 * @returns {Question}
 */
export function questionOf(dialog, {sale, order}, age) {
  const {title} = sale.terms;
  const path = `sales/${sale.id}`;
  const plain = {...PLAIN, danger: true};
  const seen = dialog.seen.sale ?? sale;
  switch (dialog.kind) {
    case "pause":
      return {
        ...plain, title: `Pause ${title}?`, text: "Nobody can buy until you resume. Orders already made carry on.",
        warning: sale.terms.raffle ? "Its raffle still takes entries and is drawn, but no winner gets an order until you resume." : "",
        verb: "Pause the sale", path: `${path}/pause`, done: () => "The sale is paused.",
      };
    case "recover":
      return {
        ...plain, title: `Recover ${title}?`, text: "Redis is rebuilt from the database and the journals, and buyers who have no order need a new token.",
        verb: "Recover the sale", path: `${path}/recover`, isLong: true, done: () => "The sale is recovered.",
      };
    case "restock":
      return {
        ...plain, title: `Restock ${title}`, text: "Set the total number of units, those already sold included.", danger: false,
        verb: "Set the total", path: `${path}/restock`, done: () => "The total is set.", ...restocking(dialog.input, sale, seen),
      };
    case "extend":
      return {
        ...plain, title: `Extend ${title}`, text: `The time is in this browser's zone, ${browserZone()}.`,
        danger: false, verb: "Move the end", path: `${path}/extend`, done: () => "The end is moved.",
        fields: {endsAt: dialog.input.endsAt ?? localInput(seen.terms.ends_at)},
        ...extending(dialog.input.endsAt ?? seen.terms.ends_at, {...sale, terms: seen.terms}, Date.parse(sale.now) + age),
      };
    case "retry_parked":
      return {
        ...plain, title: "Retry all parked orders?", text: `Parked orders: ${number(sale.parked)}. Each is sent to the shop again.`, danger: false,
        verb: "Retry them all", path: `${path}/retry`, isLong: true, done: ({retried}) => `Parked orders being sent again: ${number(retried)}.`,
      };
    case "cancel_parked":
      return {
        ...plain, title: "Cancel all parked orders?", verb: "Cancel them all", path: `${path}/cancel-parked`, isLong: true,
        text: `Parked orders: ${number(sale.parked)}. Those that the shop never took are cancelled, and their units go back on sale. This cannot be undone.`,
        done: ({cancelled, left}) => `Parked orders cancelled: ${number(cancelled)}. Left alone, since they are paid or closed: ${number(left)}.`,
      };
    case "cancel":
      return {...plain, ...cancelling(order ?? dialog.order, dialog.seen.order ?? dialog.order)};
    case "withdraw":
      return {...plain, title: `Withdraw ${title}?`, ...withdrawing(sale)};
    case "withdraw_series":
      return {
        ...plain, title: `Withdraw the series ${sale.series}?`, verb: "Withdraw the series", path: `sales/${sale.series}`, method: "DELETE", body: undefined,
        text: "Its dates that have not opened are deleted, and no more are made. A date that is open runs to its end.", done: () => "The series is withdrawn.",
      };
  }
}

/**
 * @param {Order} order as it is now
 * @param {Order} seen
 */
function cancelling({id, sale_id: saleId, buyer_id: buyer, state, reference}, seen) {
  const claimed = `The shop has claimed it as ${reference}, and the buyer may be paying right now. That payment would be refused, and would have to be refunded.`;
  return {
    title: "Cancel this order?", text: `The units of order ${id}, by ${buyer}, go back on sale. This cannot be undone.`,
    warning: state === "paid" ? "It is paid, so the shop has to refund it." : reference && isLive(state) ? claimed : "",
    problem: isLive(state) ? "" : `The order is already ${state}.`,
    verb: "Cancel the order", path: `sales/${saleId}/orders/${id}/cancel`, done: () => "The order is cancelled.",
    body: {expect: {state: seen.state, reference: seen.reference}},
  };
}

/** @param {Sale} sale */
function withdrawing(sale) {
  const {entries = 0, waiting = 0} = sale.raffle_status ?? {};
  if (phaseOf(sale) === "under way") {
    return {
      text: "It has opened, so it ends now. Orders already made carry on.", verb: "End the sale now", done: () => "The sale has ended.",
      warning: waiting ? `Entries still waiting: ${number(waiting)}. They are told that they have lost, and extending the sale does not bring them back.` : "",
      path: `sales/${sale.id}/extend`, body: {ends_at: "now"},
    };
  }
  const isProtected = entries > 0 && phaseOf(sale) === "not yet open" && sale.state !== "paused";
  return {
    text: `It is deleted, and shoppers no longer see it.${sale.series ? " The other dates of its series stay." : ""} This cannot be undone.`,
    warning: isProtected || !entries ? "" : `Entries in its raffle: ${number(entries)}. They are deleted too, and nobody is told.`,
    problem: isProtected ? "Its raffle has entries, so it cannot be deleted. To call it off, pause it." : "",
    verb: "Delete the sale", path: `sales/${sale.id}`, method: "DELETE", body: undefined, done: () => "The sale is deleted.",
  };
}

/**
 * Offers the chosen variant's total until something is typed.
 * @param {Dialog["input"]} input
 * @param {Sale} sale
 * @param {Sale} seen
 * @returns {Partial<Question>}
 */
function restocking({variant, total: typed}, sale, seen) {
  const [stock, shown] = [sale, seen].map(({variants}) => variants.find(({id}) => id === variant) ?? variants[0]);
  const fields = {variant: variant || undefined, total: typed ?? String(shown.total)};
  return {fields, ...settingTotal(fields.total, stock, shown.total, sale)};
}

/**
 * Promises only what the API will do.
 * @param {string} typed
 * @param {Sale["variants"][0]} stock
 * @param {number} seen the total that the dialog has shown
 * @param {Sale} sale
 * @returns {Partial<Question>}
 */
function settingTotal(typed, stock, seen, sale) {
  const total = Number(typed || NaN);
  const sold = stock.total - stock.remaining;
  if (!Number.isInteger(total) || total < 0 || total > MAX_STOCK) return {problem: `The total is a whole number from 0 to ${number(MAX_STOCK)}.`};
  if (total < sold) return {problem: `The total cannot be under the ${number(sold)} already sold.`};
  if (total < stock.total && (sale.stopped_reason || sale.redis_error)) {
    return {problem: "A total can be lowered only while Redis has the sale, and the sale is not stopped."};
  }
  const effect = `It is ${number(stock.total)} now. With ${number(sold)} sold, that leaves ${number(total - sold)}.`;
  return {effect, body: {total, variant: stock.id, expect: {total: seen}}};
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
  const body = {ends_at: new Date(end).toISOString(), expect: {ends_at: sale.terms.ends_at}};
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
export function roomQuestionOf({kind, input, seen: {room: seen}}, room) {
  const title = room.title || room.id;
  const path = `rooms/${room.id}`;
  const {capacity = String(seen?.capacity ?? ""), message = seen?.message ?? ""} = input;
  switch (kind) {
    case "room_pause":
      return {
        ...PLAIN, title: `Pause admissions to ${title}?`, text: "Nobody is let in until you resume. Passes go on working, and the line is kept.",
        danger: true, verb: "Pause admissions", path: `${path}/pause`, done: () => "Admissions are paused.",
      };
    case "room_capacity":
      return {
        ...PLAIN, title: `Capacity of ${title}`, text: "How many may be inside at once, over all gateways. It holds until the file's capacity changes.",
        verb: "Set the capacity", path: `${path}/capacity`, done: () => "The capacity is set.", fields: {capacity},
        ...resizing(capacity, room, seen?.capacity ?? 0),
      };
    case "room_message":
      return {
        ...PLAIN, title: `Message for ${title}`, text: "Everybody who waits sees it, as plain text. An empty one shows nothing.",
        verb: "Show the message", path: `${path}/message`, done: () => "The message is shown.", fields: {message},
        ...announcing(message.trim(), seen?.message ?? ""),
      };
  }
}

/**
 * @param {string} typed
 * @param {Room} room
 * @param {number} seen the capacity that the dialog has shown
 * @returns {Partial<Question>}
 */
function resizing(typed, {inside}, seen) {
  const capacity = Number(typed || NaN);
  if (!Number.isInteger(capacity) || capacity < 1 || capacity > MAX_CAPACITY) {
    return {problem: `The capacity is a whole number from 1 to ${number(MAX_CAPACITY)}.`};
  }
  const effect = capacity >= inside ? `With ${number(inside)} inside, that leaves space for ${number(capacity - inside)}.`
    : `The ${number(inside)} inside keep their passes. Nobody is let in until fewer than ${number(capacity)} are inside.`;
  return {effect, body: {capacity, expect: {capacity: seen}}};
}

/**
 * @param {string} text
 * @param {string} seen the message that the dialog has shown
 * @returns {Partial<Question>}
 */
function announcing(text, seen) {
  const length = [...text].length;
  if (length > MAX_MESSAGE) return {problem: `The message has ${number(length)} characters, and may have ${MAX_MESSAGE}.`};
  const body = {text, expect: {text: seen}};
  return text ? {body} : {body, verb: "Show no message", done: () => "No message is shown."};
}

/**
 * Looks the buyer up first, since an erasure cannot be undone, and a mistyped id would erase nobody.
 * @param {Dialog} dialog
 * @returns {Question}
 */
export function erasureQuestionOf({input: {buyer = ""}, trial}) {
  const question = {
    ...PLAIN, title: "Erase a buyer", path: "buyers/erase", fields: {buyer}, isLong: true,
    text: "The buyer's id is replaced by a hash in all that flashgate stores. The orders stay, and still count against the buyer's allowance.",
    /** @param {{orders?: number, pending_nodes?: string[]}} erased */
    done: ({orders, pending_nodes: pending = []}) => `The buyer is erased. Orders: ${number(orders)}.`
      + (pending.length > 0 ? ` These nodes clear their files when they are back: ${pending.join(", ")}.` : ""),
  };
  if (!trial) return {...question, verb: "Look the buyer up", isTrial: true, isIncomplete: !buyer.trim(), body: {buyer_id: buyer.trim(), dry_run: true}};
  const entries = trial.entries ? `Entries of this buyer in raffles: ${number(trial.entries)}.` : "";
  return {
    ...question, verb: "Erase the buyer", danger: true, body: {buyer_id: buyer.trim()}, warning: "This cannot be undone.",
    effect: trial.orders ? `Orders of this buyer: ${number(trial.orders)}. Sales that they are in: ${number(trial.sales)}. ${entries}`.trim()
      : entries || (trial.erased_before ? "This buyer has been erased already." : "No order has this id. Check how it is spelt: the case counts."),
  };
}
