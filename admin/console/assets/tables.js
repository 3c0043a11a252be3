import {badge, byId, control, emptyRow, fill, make, setValue} from "./dom.js";
import {moment, number, ruleEffect} from "./format.js";

/** @import {Screen} from "./screen.js" */
/** @import {Order, Rule} from "./types.d.ts" */

/**
 * The rows that each table shows. A table can have a thousand, so it is drawn only when they are new.
 * @type {Map<string, unknown>}
 */
const drawn = new Map();

/**
 * @template Row
 * @param {string} id
 * @param {Row[]|string} rows or what to say in their place
 * @param {(row: Row) => Element} render
 */
function drawRows(id, rows, render) {
  if (drawn.get(id) === rows) return;
  drawn.set(id, rows);
  fill(id, typeof rows === "string" ? [emptyRow(rows)] : rows.map(render));
}

/** @param {Screen["orders"]} panel */
export function drawOrders({filter, rows, message, hasNext, hasPrevious, exporting}) {
  for (const [name, value] of Object.entries(filter)) setValue(`order-${name}`, value);
  control("order-sort").disabled = Boolean(filter.id);
  control("next-orders").disabled = !hasNext;
  control("previous-orders").disabled = !hasPrevious;
  control("export").disabled = exporting;
  drawRows("orders", rows.length > 0 ? rows : message, orderRow);
}

/** @param {Order} order */
function orderRow(order) {
  const live = ["queued", "confirmed", "paid"].includes(order.state);
  const problem = order.failure || order.last_error;
  const claim = order.claimed_at ? make("p", {className: "claim"}, `Claimed as ${order.reference}, ${moment(order.claimed_at)}`) : "";
  return make("tr", {},
    make("td", {className: "order-id", title: order.id}, make("code", {}, order.id)),
    make("td", {className: "buyer", title: order.buyer_id}, order.buyer_id),
    make("td", {}, order.variant ? `${order.quantity} × ${order.variant}` : `${order.quantity} ${order.quantity === 1 ? "unit" : "units"}`,
      order.refunded ? `, ${order.refunded} refunded` : ""),
    make("td", {className: "number"}, `${order.total} ${order.currency}`),
    make("td", {}, moment(order.created_at)),
    make("td", {}, badge(order.state), order.parked ? badge("parked") : "", claim, problem ? make("p", {}, problem) : ""),
    make("td", {className: "number"},
      order.parked ? make("button", {className: "small retry", name: "retry", value: order.id}, "Retry") : "",
      live ? make("button", {className: "small cancel", name: "cancel", value: order.id}, "Cancel") : ""));
}

/** @param {Screen["rules"]} rules */
export function drawRules(rules) {
  byId("rules-table").className = rules?.rows.some(({room}) => room) ? "" : "without-rooms";
  if (!rules) drawRows("rules", "Not known.", ruleRow);
  else if (rules.rows.length === 0) drawRows("rules", "The config file has no rules.", ruleRow);
  else drawRows("rules", rules.counted ? rules.rows : "The counts are not known just now.", ruleRow);
}

/** @param {Rule} rule */
function ruleRow(rule) {
  /** @type {(value: number, kind?: string) => Element} */
  const count = (value, kind = "") => make("td", {className: `number ${kind} ${value ? "" : "muted"}`}, number(value));
  return make("tr", {},
    make("td", {}, rule.name),
    make("td", {className: "does muted"}, rule.match.join(" · ") || "Every request"),
    make("td", {className: "does"}, make("span", {className: "muted"}, ruleEffect(rule)), " ", rule.shadow ? badge("shadow") : ""),
    count(rule.passed), count(rule.in_line, "in-line"), count(rule.refused), count(rule.shadowed));
}
