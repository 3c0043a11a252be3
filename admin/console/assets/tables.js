import {badge, byId, control, drawRows, make, setValue, write} from "./dom.js";
import {isLive, moment, number, ruleEffect} from "./format.js";

/** @import {Screen} from "./screen.js" */
/** @import {Order, Rule} from "./types.d.ts" */

/** @param {Screen["orders"]} panel */
export function drawOrders({filter, rows, message, hasNext, hasPrevious, exporting, mayOperate, isBehind}) {
  for (const [name, value] of Object.entries(filter)) setValue(`order-${name}`, value);
  control("order-sort").disabled = Boolean(filter.id);
  control("next-orders").disabled = !hasNext;
  control("previous-orders").disabled = !hasPrevious;
  control("export").disabled = exporting;
  byId("export").hidden = !mayOperate;
  byId("orders").className = mayOperate ? "" : "only-viewed";
  write("orders-behind", isBehind ? "There are newer rows. The list holds still while you point at it." : "");
  drawRows("orders", rows.length > 0 ? rows : message, orderRow);
}

/** @param {Order} order */
function orderRow(order) {
  const problem = order.failure || order.last_error;
  const claim = order.claimed_at ? make("p", {className: "claim"}, `Claimed as ${order.reference}, ${moment(order.claimed_at)}`) : "";
  return make("tr", {id: `order-${order.id}`, tabIndex: -1},
    make("td", {className: "order-id", title: order.id}, make("code", {}, order.id)),
    make("td", {className: "buyer", title: order.buyer_id}, order.buyer_id),
    make("td", {}, order.variant ? `${order.quantity} × ${order.variant}` : `${order.quantity} ${order.quantity === 1 ? "unit" : "units"}`,
      order.refunded ? `, ${order.refunded} refunded` : ""),
    make("td", {className: "number"}, `${order.total} ${order.currency}`),
    make("td", {}, moment(order.created_at)),
    make("td", {}, badge(order.state), order.parked ? badge("parked") : "", claim, problem ? make("p", {}, problem) : ""),
    make("td", {className: "number"},
      order.parked ? make("button", {className: "small retry", name: "retry", value: order.id}, "Retry") : "",
      // It keeps its space when it is gone, or Retry would move under the pointer.
      make("button", {className: isLive(order.state) ? "small cancel" : "small gone", name: "cancel", value: order.id}, "Cancel")));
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
