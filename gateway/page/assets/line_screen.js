/** @import {Card, Place, Sale, Screen, ShownLapse, ShownLine} from "./types.d.ts" */

/**
 * The warning for each reason that a place takes long to get.
 * @type {Partial<Record<string, string>>}
 */
const JOIN_WARNINGS = {retrying: "room_retrying", shared_network: "shared_network_retrying"};

/**
 * The variant's title, or the sale's.
 * @param {string} variant
 * @param {?Sale} sale
 */
export const titleOf = (variant, sale) => sale?.variants.find(({id}) => id === variant)?.title || variant || sale?.title || "";

/**
 * @param {string} moment
 * @param {number} gatewayTime
 */
const secondsUntil = (moment, gatewayTime) => Math.max(0, Math.ceil((Date.parse(moment) - gatewayTime) / 1000));

/**
 * Every unit that is not sold belongs to some pass, which may yet end without an order.
 * @param {Place} place
 */
const isAllSetAside = ({remaining, sold_out}) => remaining === 0 && !sold_out;

/**
 * A sale counts the units that are set aside for passes as left, and a place does not. The card shows the place's figure,
 * unless that would call a sale sold out which is not.
 * @param {NonNullable<Screen["sale"]>} sale
 * @param {Place} place
 */
export function withFreeUnits(sale, place) {
  if (isAllSetAside(place)) return sale;
  const wanted = sale.variants.find(({id}) => id === place.variant);
  const setAside = Math.max(0, (wanted ?? sale).remaining - (place.remaining ?? Infinity));
  const variants = sale.variants.map((each) => each === wanted ? {...each, remaining: each.remaining - setAside} : each);
  return {...sale, variants, remaining: sale.remaining - setAside};
}

/**
 * The form beside a place, for as long as there is something else to choose.
 * @param {Card} card
 * @param {Sale} sale
 * @param {number} allowed
 * @returns {Screen["form"]}
 */
export function changeFormOf({place, joining, purchase}, sale, allowed) {
  if (!place || purchase) return null;
  const isTurn = place.state === "admitted";
  if (isTurn ? !place.needsConsent : sale.variants.length < 2 && allowed < 2) return null;
  const wish = {variant: place.variant ?? "", quantity: place.quantity ?? 1};
  return {action: joining ? "changing" : isTurn ? "buy" : "change", mostUnits: Math.max(allowed, wish.quantity), wish};
}

/**
 * @param {Card} card
 * @param {Sale} sale
 * @param {number} gatewayTime
 * @returns {?ShownLine}
 */
export function lineOf({place, joining}, sale, gatewayTime) {
  if (joining?.delay === "challenge") return {headline: "room_challenge", warnings: []};
  if (joining?.delay === "challenge_down") return {headline: "joining", warnings: ["room_challenge_down"]};
  const trouble = JOIN_WARNINGS[joining?.delay ?? ""] ?? (place?.isStale && "room_retrying");
  /** @param {(string|false|undefined)[]} keys */
  const warnings = (...keys) => [...keys, trouble].flatMap((key) => key || []);
  if (!place) return joining && {headline: "joining", warnings: warnings()};
  const {state, wait_seconds: wait, message, sold_out: isSoldOut, held_up: isHeldUp} = place;
  const wish = {title: titleOf(place.variant ?? "", sale), quantity: place.quantity ?? 1};
  const paused = (place.paused || sale.state === "paused") && "room_paused";
  if (state === "admitted") return {headline: place.needsConsent ? "turn_choice" : "your_turn", warnings: warnings(paused), wish, message};
  const stock = isSoldOut ? "room_sold_out" : state === "waiting" && isAllSetAside(place) && "line_set_aside";
  const line = {
    warnings: warnings(place.wasSentBack && "room_missed", stock, paused, isHeldUp && "room_held_up"),
    wish, message, remaining: !isSoldOut && place.remaining || undefined,
  };
  const inDraw = sale.tiered ? "room_before_tiered_draw" : "room_before_draw";
  if (state === "before_draw") return {...line, headline: inDraw, secondsToDraw: secondsUntil(place.draw_at ?? sale.starts_at, gatewayTime)};
  // A gateway that is held up does not know who is ahead.
  const ahead = isHeldUp ? undefined : place.ahead;
  const minutes = wait === undefined || paused || isSoldOut || isHeldUp ? undefined : Math.max(1, Math.ceil(wait / 60));
  return {...line, headline: "room_waiting", ahead, minutes, progress: 1 - (ahead ?? 0) / (place.mostAhead + 1)};
}

/**
 * @param {Card} card
 * @param {number} gatewayTime
 * @returns {?ShownLapse}
 */
export function lapseOf({lapsedPlace}, gatewayTime) {
  if (!lapsedPlace) return null;
  if (lapsedPlace.state !== "admitted") return {warning: "line_signed_out"};
  const secondsHeld = lapsedPlace.until ? secondsUntil(lapsedPlace.until, gatewayTime) : undefined;
  return secondsHeld === 0 ? null : {warning: "turn_signed_out", secondsHeld};
}
