import {drawChart} from "./chart.js";
import {byId, fill, make, moment, number, warn, words, write} from "./dom.js";

/** @import {Outcomes, Sale} from "./api.js" */
/** @import {History} from "./chart.js" */

const NOT_REFUSALS = ["forwarded", "token_issued", "accepted", "repeated", "passed"];

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * A forwarded request is also counted under its final outcome.
 * @param {Outcomes} outcomes
 */
export const arrivals = (outcomes) => sum(Object.values(outcomes)) - (outcomes.forwarded ?? 0);

/**
 * @param {Sale} sale
 * @param {string} id
 */
export const variantTitle = (sale, id) => sale.terms.variants?.find((variant) => variant.id === id)?.title || id || "All units";

/**
 * @param {string} label
 * @param {number} value
 * @param {number} whole
 * @param {string} [kind] sets the colour
 * @param {string} [text]
 */
function bar(label, value, whole, kind = "", text = number(value)) {
  const filled = make("i");
  filled.style.width = value > 0 ? `max(3px, ${Math.min(100, 100 * value / whole).toFixed(1)}%)` : "0";
  return make("div", {className: `bar ${kind}`}, make("span", {}, label), make("b", {}, text), make("div", {}, filled));
}

/** As in the example alert. */
const EVENT_OVERDUE_SECONDS = 60;

/** @param {Sale} sale */
function drawWaitingEvents(sale) {
  const seconds = sale.oldest_event_at ? Math.max(0, Date.parse(sale.now) - Date.parse(sale.oldest_event_at)) / 1000 : 0;
  const age = seconds < 120 ? `${number(seconds)} s` : `${number(seconds / 60)} min`;
  write("waiting-events", number(sale.waiting_events));
  write("oldest-event", sale.oldest_event_at ? `events wait, the oldest for ${age}` : "events wait");
  byId("waiting-events").className = seconds > EVENT_OVERDUE_SECONDS ? "bad" : "";
}

/**
 * @param {Sale} sale
 * @param {Outcomes} outcomes
 * @param {History} history
 */
export function drawSale(sale, outcomes, history) {
  drawHeader(sale);
  const refusals = Object.entries(outcomes).filter(([name]) => !NOT_REFUSALS.includes(name)).sort((a, b) => b[1] - a[1]);
  const refused = sum(refusals.map(([, count]) => count));
  const {forwarded = 0, accepted = 0, repeated = 0} = outcomes;
  const refusedByBackend = Math.min(refused, Math.max(0, forwarded - accepted - repeated));
  const rates = history.rates();
  write("remaining", number(sale.remaining));
  write("total", `of ${number(sale.total)}`);
  write("rate", number(rates.at(-1) ?? 0));
  write("peak", `peak ${number(Math.max(0, ...rates))}`);
  write("shielded", refused ? `${Math.floor(1000 * (1 - refusedByBackend / refused)) / 10}%` : "–");
  write("backlog", sale.backlog === null ? "–" : number(sale.backlog));
  drawWaitingEvents(sale);
  write("parked", number(sale.parked));
  byId("parked").className = sale.parked ? "bad" : "";

  const {orders} = sale;
  const made = sum(Object.values(orders)) + (sale.backlog ?? 0);
  const whole = Math.max(arrivals(outcomes), made);
  fill("funnel", [
    bar("Arrived", arrivals(outcomes), whole), bar("Refused", refused, whole, "refused"),
    bar("Got a token", outcomes.token_issued ?? 0, whole), bar("Reached the backend", forwarded, whole),
    bar("Queued now", orders.queued + (sale.backlog ?? 0), whole, "order"),
    bar("Confirmed, not yet paid", orders.confirmed, whole, "order"), bar("Paid", orders.paid, whole, "order"),
  ]);
  fill("refusals", refused
    ? refusals.map(([code, count]) => bar(words(code), count, refused, "refused"))
    : [make("p", {className: "muted"}, "No request has been refused.")]);
  fill("variant-stocks", sale.variants.map(({id, remaining, total}) =>
    bar(variantTitle(sale, id), remaining, total, "stock", `${number(remaining)} of ${number(total)} left`)));
  const closed = ["expired", "cancelled", "failed"].map((state) => `${number(orders[state])} ${state}`);
  write("returned", `Closed orders: ${closed.join(", ")}.`);
  drawChart(history, sale.total);
}

/** @param {Sale} sale */
function drawHeader(sale) {
  const {terms, state} = sale;
  const early = Date.parse(sale.now) < Date.parse(terms.starts_at);
  const over = state === "ended" || state === "archived";
  document.title = `${words(state)} · ${terms.title} · flashgate`;
  write("title", terms.title);
  write("state", words(state));
  byId("state").dataset.state = state;
  write("terms", [
    sale.id, `${terms.price} ${terms.currency}`, `${number(terms.per_buyer)} per buyer`,
    early ? `starts ${moment(terms.starts_at)}` : `${over ? "ended" : "ends"} ${moment(terms.ends_at)}`,
  ].join(" · "));
  byId("pause").hidden = over || state === "paused" || state === "stopped";
  byId("resume").hidden = state !== "paused";
  byId("recover").hidden = state !== "stopped";
  byId("restock").hidden = byId("extend").hidden = state === "archived";
  warn("sale-trouble", [
    sale.stopped_reason && `The sale is stopped: ${sale.stopped_reason}.`,
    sale.redis_error && `These figures come from the database and may be behind, because Redis failed: ${sale.redis_error}.`,
    sale.unreadable && `${number(sale.unreadable)} stream entries could not be read and were set aside.`,
  ].filter(Boolean).join(" "));
}
