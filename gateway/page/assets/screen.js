import {changeFormOf, lapseOf, lineOf, titleOf, withFreeUnits} from "./line_screen.js";
import {CLOSED, isLive, unitsHeld} from "./state.js";

/** @import {Card, Notice, Order, Refusal, Sale, SaleState, Screen, ShownOrder} from "./types.d.ts" */

/** The notice for each reason that a purchase takes long. */
const DELAY_NOTICES = {"": "", crowd: "waiting", offline: "offline", outcome_unknown: "checking"};
/** The refusals whose code is also the key of their notice. */
const NAMED_REFUSALS = ["not_enough_stock", "buyer_limit_reached", "denied", "not_eligible", "interrupted", "no_bearer", "turn_over", "place_over"];
/** The refusals of a turn's purchase that say nothing to a buyer in line: the place tells what happens next. */
const TURN_REFUSALS = ["token_expired", "no_place", "in_line", "interrupted", "sold_out", "paused", "not_started"];
/** The notices that say when to try again. */
const TIMED_NOTICES = ["limited", "shared_network"];
/** What the form of a sale with a room offers in each of the sale's states. */
const JOIN_ACTIONS = /** @type {const} */ ({upcoming: "join_draw", open: "join", paused: "join", sold_out: "join_sold_out", ended: "closed"});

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
  const mayBuy = !isExcluded(card) && allowed > 0 && (held === 0 || sale?.state === "open");
  const known = card.identity === "known";
  const line = sale && sale.state !== "ended" && known ? lineOf(card, sale, gatewayTime) : null;
  const wantsForm = card.purchase || mayBuy && (held === 0 || card.wantsAnother);
  const form = !sale ? null : line ? changeFormOf(card, sale, allowed) : wantsForm ? formOf(card, sale, allowed) : null;
  return {
    sale: sale && line && card.place ? withFreeUnits(sale, card.place) : sale,
    heldVariant: known ? heldVariantOf(card) : "",
    form, line,
    lapse: sale && sale.state !== "ended" ? lapseOf(card, gatewayTime) : null,
    orders: known ? card.orders.map((order) => shownOrder(order, sale, gatewayTime)) : [],
    offersAnother: known && mayBuy && !form && !line,
    offersSearch: known && !card.purchase && !line && allowed > 0 && sale?.state !== "upcoming",
    notice: noticeOf(card, sale, form, now),
  };
}

/**
 * Whether the sale's tiers refuse the buyer. A place that was taken before they did still counts.
 * @param {Card} card
 */
export const isExcluded = ({exclusion, sale, place, purchase}) => Boolean(exclusion && sale?.restricted && sale.state !== "ended" && !place && !purchase);

/**
 * The variant that the buyer waits for, or else the one that all their live orders have.
 * @param {Card} card
 */
function heldVariantOf({place, orders}) {
  const [first = "", second] = new Set(orders.filter(isLive).map(({variant}) => variant));
  return place?.variant ?? (second === undefined ? first : "");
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
  const mostUnits = sale.state === "ended" || sale.state === "sold_out" && !sale.place_url ? 1 : Math.max(1, allowed);
  if (card.purchase) return {action: "buying", mostUnits};
  if (sale.state !== "ended" && card.identity === "no_cookie") return {action: "own_page", mostUnits};
  if (sale.state !== "ended" && card.identity === "signed_out" && sale.login_url) return {action: "sign_in", mostUnits};
  if (!sale.place_url) return {action: sale.state === "open" ? "buy" : "closed", mostUnits};
  // Here a place is one that is not shown, since it is in doubt who has the browser.
  return {action: sale.state !== "ended" && (card.joining || card.place) ? "joining" : JOIN_ACTIONS[sale.state], mostUnits};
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
    title: titleOf(order.variant, sale),
    payable: order.state === "confirmed" && !overdue,
    // What a reservation costs is settled in the shop's checkout, at the price of that moment.
    total: sale && !sale.reserves ? order.total : "",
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
  const isOfTurn = sale?.place_url && TURN_REFUSALS.includes(card.refusal?.code ?? "");
  const refusal = card.refusal && sale && !carriedOn && !isOfTurn && refusalNotice(card.refusal, sale, now);
  const key = [
    card.purchase && DELAY_NOTICES[card.purchase.delay],
    card.reach !== "reached" && card.reach,
    (card.identity === "no_bearer" || card.identity === "no_cookie") && card.identity,
    card.identity === "signed_out" && form?.action !== "sign_in" && sale?.state !== "ended" && !card.lapsedPlace && "signed_out",
    refusal,
    card.identity === "unanswered" && "unidentified",
    card.search === "failed" && "orders_unread",
    card.search === "none" && !isExcluded(card) && "no_order",
    isExcluded(card) && unitsHeld(card) === 0 && "not_eligible",
    sale?.state === "sold_out" && form && !card.place && "may_return",
  ].find(Boolean);
  if (!key) return null;
  if (key === "not_eligible") return {key, words: card.exclusion?.message};
  return TIMED_NOTICES.includes(key) && card.refusal ? {key, time: card.refusal.at + card.refusal.retryAfter + card.clockOffset} : {key};
}

/**
 * @param {Refusal} refusal
 * @param {Sale} sale
 * @param {number} now
 * @returns {string} a text's key, or "" where the card already says it
 */
function refusalNotice({code, variant, at, retryAfter}, sale, now) {
  const takesClicks = sale.place_url ? sale.state !== "ended" : sale.state === "open";
  if (code === "unauthenticated" || code === "no_cookie" || !takesClicks && code !== "interrupted") return "";
  const chosenIsGone = sale.variants.some(({id, remaining}) => id === variant && remaining <= 0);
  if (variant && code === "sold_out" || chosenIsGone && code === "not_enough_stock") return "variant_sold_out";
  if (CLOSED.includes(code)) return code === "not_started" ? "try_again" : code;
  if (code === "rate_limited") return now < at + retryAfter ? "limited" : "try_again";
  if (code === "shared_network") return now < at + retryAfter ? code : "try_again";
  if (code === "token_expired") return "interrupted";
  return NAMED_REFUSALS.includes(code) ? code : "try_again";
}
