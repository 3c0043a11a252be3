import {CLOSED, unitsHeld} from "./state.js";

/** @import {Card, Notice, Order, Refusal, Sale, SaleState, Screen, ShownOrder} from "./types.d.ts" */

/** The notice for each reason that a purchase takes long. */
const DELAY_NOTICES = {"": "", crowd: "waiting", offline: "offline", outcome_unknown: "checking"};
/** The refusals whose code is also the key of their notice. */
const NAMED_REFUSALS = ["not_enough_stock", "buyer_limit_reached", "denied", "interrupted", "no_bearer"];

/**
 * What a card shows at a moment.
 * @param {Card} card
 * @param {number} now by performance.now()
 * @returns {Screen}
 */
export function screenOf(card, now) {
  const gatewayTime = now + card.clockOffset;
  const sale = card.sale && saleAt(card.sale, gatewayTime);
  const held = unitsHeld(card);
  const allowed = sale ? sale.per_buyer - held : 0;
  // A winner is not shown a button that says "sold out", nor one that a second press of Enter would reach.
  const mayBuy = allowed > 0 && (held === 0 || sale?.state === "open");
  const form = sale && (card.purchase || mayBuy && (held === 0 || card.wantsAnother)) ? formOf(card, sale, allowed) : null;
  const known = card.identity === "known";
  return {
    sale, form,
    orders: known ? card.orders.map((order) => shownOrder(order, sale, gatewayTime)) : [],
    offersAnother: known && mayBuy && !form,
    offersSearch: known && !card.purchase && allowed > 0 && sale?.state !== "upcoming",
    notice: noticeOf(card, sale, form, now),
  };
}

/**
 * Goes by the clock between two looks at the sale, so that the crowd need not all ask at the start.
 * @param {Sale} sale
 * @param {number} time
 */
function saleAt(sale, time) {
  const [start, end] = [Date.parse(sale.starts_at), Date.parse(sale.ends_at)];
  /** @type {SaleState} */
  const state = time >= end ? "ended" : sale.state === "upcoming" && time >= start ? "open" : sale.state;
  return {...sale, state, secondsLeft: Math.max(0, Math.ceil(((state === "upcoming" ? start : end) - time) / 1000))};
}

/**
 * @param {Card} card
 * @param {Sale} sale
 * @param {number} allowed units that the buyer may still take
 * @returns {Screen["form"]}
 */
function formOf(card, sale, allowed) {
  const mostUnits = sale.state === "ended" || sale.state === "sold_out" ? 1 : Math.max(1, allowed);
  if (card.purchase) return {action: "buying", mostUnits};
  if (sale.state !== "ended" && card.identity === "no_cookie") return {action: "own_page", mostUnits};
  if (sale.state !== "ended" && card.identity === "signed_out" && sale.login_url) return {action: "sign_in", mostUnits};
  return {action: sale.state === "open" ? "buy" : "closed", mostUnits};
}

/**
 * @param {Order} order
 * @param {?Sale} sale without it, the gateway's time is not known either
 * @param {number} gatewayTime
 * @returns {ShownOrder}
 */
function shownOrder(order, sale, gatewayTime) {
  const overdue = sale && order.state === "confirmed" && order.pay_by && gatewayTime >= Date.parse(order.pay_by);
  return {
    order,
    headline: overdue ? "order_overdue" : `order_${order.state}`,
    title: sale?.variants.find(({id}) => id === order.variant)?.title || order.variant || sale?.title || "",
    payable: order.state === "confirmed" && !overdue,
  };
}

/**
 * The most pressing thing that is true now.
 * @param {Card} card
 * @param {?Sale} sale
 * @param {Screen["form"]} form
 * @param {number} now
 * @returns {?Notice}
 */
function noticeOf(card, sale, form, now) {
  // A token that this card only inherited may have been replaced by the tab that has the click, with success.
  const carriedOn = card.refusal?.code === "token_expired" && unitsHeld(card) > 0;
  const refusal = card.refusal && sale && !carriedOn && refusalNotice(card.refusal, sale, now);
  const key = [
    card.purchase && DELAY_NOTICES[card.purchase.delay],
    card.reach !== "reached" && card.reach,
    (card.identity === "no_bearer" || card.identity === "no_cookie") && card.identity,
    card.identity === "signed_out" && form?.action !== "sign_in" && sale?.state !== "ended" && "signed_out",
    refusal,
    card.identity === "unanswered" && "unidentified",
    card.search === "failed" && "orders_unread",
    card.search === "none" && "no_order",
    sale?.state === "sold_out" && form && "may_return",
  ].find(Boolean);
  if (!key) return null;
  return key === "limited" && card.refusal ? {key, time: card.refusal.at + card.refusal.retryAfter + card.clockOffset} : {key};
}

/**
 * @param {Refusal} refusal
 * @param {Sale} sale
 * @param {number} now
 * @returns {string} a text's key, or "" where the card already says it
 */
function refusalNotice({code, variant, at, retryAfter}, sale, now) {
  if (code === "unauthenticated" || code === "no_cookie" || sale.state !== "open" && code !== "interrupted") return "";
  const chosenIsGone = sale.variants.some(({id, remaining}) => id === variant && remaining <= 0);
  if (variant && code === "sold_out" || chosenIsGone && code === "not_enough_stock") return "variant_sold_out";
  if (CLOSED.includes(code)) return code === "not_started" ? "try_again" : code;
  if (code === "rate_limited") return now < at + retryAfter ? "limited" : "try_again";
  if (code === "token_expired") return "interrupted";
  return NAMED_REFUSALS.includes(code) ? code : "try_again";
}
