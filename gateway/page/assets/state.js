/** @import {Card, CardEvent, Order, Refusal} from "./types.d.ts" */

/** A gateway's copy of a sale can be a second old, so for this long a refusal is the newer knowledge. */
const SALE_LAG = 1500;

/** A recovery brings an order back well within this time, even if it has to wait for a silent journal. */
const LOST_AFTER = 120_000;

/** The refusals that name the state of the sale or of a variant. */
export const CLOSED = ["not_started", "ended", "paused", "sold_out"];

/** @type {Pick<Card, "orders"|"unlisted"|"place"|"lapsedPlace"|"entering"|"exclusion"|"refusal"|"search"|"wantsAnother">} */
const NEW_BUYER = {
  orders: [], unlisted: {}, place: null, lapsedPlace: null, entering: null, exclusion: null, refusal: null, search: "", wantsAnother: false,
};

/** @type {Card} */
export const NEW_CARD = {sale: null, clockOffset: 0, reach: "loading", identity: "asking", buyer: null, purchase: null, joining: null, ...NEW_BUYER};

/** An order's state only ever moves to a higher rank. */
const RANKS = {queued: 1, confirmed: 2, paid: 3, failed: 4, expired: 4, cancelled: 4};

/**
 * An order that holds units, which is also one that can still change.
 * @param {Order} order
 */
export const isLive = (order) => RANKS[order.state] <= RANKS.paid;

/**
 * An order that the shop has yet to take, or the buyer to pay.
 * @param {Order} order
 */
export const isPending = ({state, payment_url, pay_by}) => state === "queued" || state === "confirmed" && Boolean(payment_url || pay_by);

/** @param {Card} card */
export const unitsHeld = (card) => card.orders.filter(isLive).reduce((sum, order) => sum + order.quantity, 0);

/**
 * The one place in which a card changes.
 * @param {Card} card
 * @param {CardEvent} event
 * @returns {Card}
 */
export function nextCard(card, event) {
  switch (event.type) {
    case "sale_seen": {
      const clockOffset = betterOffset(card.clockOffset, Date.parse(event.sale.now) - event.at);
      const {refusal} = card;
      const outdated = refusal && event.at > refusal.at + SALE_LAG && stockDisproves(event.sale, refusal);
      return {...card, sale: event.sale, clockOffset, reach: "reached", refusal: outdated ? null : refusal};
    }
    case "sale_missed":
      return event.code === "unknown_sale" ? {...card, sale: null, reach: "unknown_sale"} : {...card, reach: "offline"};
    case "identity": {
      const isNobody = event.identity === "signed_out" || event.identity === "no_cookie";
      return {...(isNobody ? handOver(card, null) : card), identity: event.identity};
    }
    case "identified":
      return {...handOver(card, event.buyer), identity: "known"};
    case "orders_listed":
      return event.buyer === card.buyer ? withAllowance(withOrders(withUnlisted(card, event.orders, event.at), event.orders)) : card;
    case "eligibility_seen":
      return event.buyer === card.buyer ? {...card, exclusion: event.exclusion, refusal: card.refusal?.code === "not_eligible" ? null : card.refusal} : card;
    case "search":
      return {...card, search: event.search};
    case "another_wanted":
      return {...card, wantsAnother: true};
    case "join_began":
      return {...card, joining: {buyer: null, delay: ""}, refusal: null, search: ""};
    case "join_went_on": {
      const {joining} = card;
      return {...card, joining: joining && {buyer: event.buyer ?? joining.buyer, delay: event.delay ?? joining.delay}};
    }
    case "join_ended":
      return {...card, joining: null};
    case "place_seen": {
      if (event.buyer !== card.buyer) return card;
      // Whoever has a place needs no challenge, and another tab may have solved it.
      const joining = card.joining?.delay.startsWith("challenge") ? null : card.joining;
      const {mostAhead, wasSentBack, needsConsent} = event;
      return {...card, joining, place: {...event.place, mostAhead, wasSentBack, needsConsent, isStale: false}};
    }
    case "lapsed_place_seen":
      return card.buyer ? card : {...card, lapsedPlace: event.place};
    case "place_missed":
      return {...card, place: card.place && {...card.place, isStale: true}};
    case "place_ended":
      return event.buyer === card.buyer && card.place ? {...card, place: null, wantsAnother: false} : card;
    case "entering_changed":
      return {...card, entering: event.entering};
    case "purchase_began":
      return {...card, purchase: {buyer: null, delay: ""}, refusal: null, search: ""};
    case "purchase_went_on": {
      const {purchase} = card;
      return {...card, purchase: purchase && {buyer: event.buyer === undefined ? purchase.buyer : event.buyer, delay: event.delay ?? purchase.delay}};
    }
    case "purchase_won":
      return event.buyer === card.buyer ? {...withOrders(card, [event.order]), purchase: null, wantsAnother: false} : card;
    case "purchase_refused":
      return {...card, purchase: null, refusal: event.refusal};
  }
}

/**
 * Forgets all of the last buyer's when another one, or nobody, has the browser.
 * @param {Card} card
 * @param {?string} buyer
 * @returns {Card}
 */
function handOver(card, buyer) {
  if (buyer === card.buyer) return card.refusal?.code === "no_bearer" ? {...card, refusal: null} : card;
  /** @param {?{buyer: ?string}} request */
  const goesOn = (request) => request?.buyer === null || request?.buyer === buyer;
  const [purchase, joining] = [goesOn(card.purchase) ? card.purchase : null, goesOn(card.joining) ? card.joining : null];
  return {...card, ...NEW_BUYER, buyer, purchase, joining};
}

/**
 * Replies can overtake each other, so an older copy of an order never replaces a later one.
 * @param {Card} card
 * @param {Order[]} seen oldest first; the card has them newest first
 * @returns {Card}
 */
function withOrders(card, seen) {
  const added = seen.filter((order) => !card.orders.some(({id}) => id === order.id));
  const updated = card.orders.map((order) => seen.find(({id, state}) => id === order.id && RANKS[state] >= RANKS[order.state]) ?? order);
  const orders = [...added.reverse(), ...updated];
  const wasAnswered = added.some(isLive) && card.refusal?.code !== "buyer_limit_reached";
  return {...card, orders, search: orders.length > 0 ? "" : card.search, refusal: wasAnswered ? null : card.refusal};
}

/**
 * A queued order that the gateway does not list is one that Redis has forgotten. It stays reserved while a recovery may
 * still bring it back. After that it is shown as failed, until a list has it again.
 * @param {Card} card
 * @param {Order[]} listed
 * @param {number} at
 * @returns {Card}
 */
function withUnlisted(card, listed, at) {
  /** @type {Card["unlisted"]} */
  const unlisted = {};
  const orders = card.orders.map((order) => {
    if (order.state !== "queued" && !(order.id in card.unlisted)) return order;
    const found = listed.find(({id}) => id === order.id);
    if (found) return order.state === "failed" ? found : order;
    unlisted[order.id] = card.unlisted[order.id] ?? at;
    return at - unlisted[order.id] >= LOST_AFTER ? {...order, state: /** @type {const} */ ("failed")} : order;
  });
  return {...card, orders, unlisted};
}

/**
 * Drops a refusal for the limit once the allowance has come back.
 * @param {Card} card with all of the buyer's orders
 */
function withAllowance(card) {
  const {refusal, sale} = card;
  const fits = refusal?.code === "buyer_limit_reached" && sale && unitsHeld(card) + refusal.quantity <= sale.per_buyer;
  return fits ? {...card, refusal: null} : card;
}

/**
 * @param {NonNullable<Card["sale"]>} sale
 * @param {Refusal} refusal
 */
function stockDisproves(sale, refusal) {
  const {state, remaining, entrants_only: isForEntrants} = sale.variants.find(({id}) => id === refusal.variant) ?? sale;
  if (refusal.code === "entrants_only") return !isForEntrants;
  if (refusal.code === "not_eligible") return !sale.restricted;
  if (refusal.code === "not_enough_stock") return remaining >= refusal.quantity;
  return CLOSED.includes(refusal.code) && state === "open";
}

/**
 * A reply can only be late, so among close readings of the gateway's clock the highest is the best.
 * @param {number} known
 * @param {number} reading
 */
export const betterOffset = (known, reading) => reading > known || reading < known - 2000 ? reading : known;
