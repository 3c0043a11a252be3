/** @import {Entering, Entry, EntryEvent} from "./raffle_types.d.ts" */
/** @import {Sale, Wish} from "./types.d.ts" */

/** @type {Entering} */
export const NOT_ENTERING = {entry: null, look: "asking", sending: "", wantsChange: false, wasWithdrawn: false, refusal: null};

/**
 * The one place in which the card's knowledge of an entry changes.
 * @param {Entering} entering
 * @param {EntryEvent} event
 * @returns {Entering}
 */
export function nextEntering(entering, event) {
  switch (event.type) {
    case "seen": {
      const {entry} = event;
      // An earlier try, whose reply was lost, may have done what the last one was refused.
      const refusal = entering.refusal && isAsWished(entry, entering.refusal.wish) ? null : entering.refusal;
      return {...entering, entry, refusal, look: "answered", wantsChange: entering.wantsChange && Boolean(entry), wasWithdrawn: entering.wasWithdrawn && !entry};
    }
    case "missed":
      return {...entering, look: "failed"};
    case "change_wanted":
      return {...entering, wantsChange: true, refusal: null};
    case "began":
      return {...entering, sending: "sent", wasWithdrawn: false, refusal: null};
    case "delayed":
      return {...entering, sending: "retrying"};
    case "sent":
      return {...NOT_ENTERING, entry: event.entry, look: "answered", wasWithdrawn: !event.entry};
    case "refused":
      return {...entering, sending: "", refusal: event.refusal};
  }
}

/**
 * @param {?Entry} entry
 * @param {?Wish} wish
 */
const isAsWished = (entry, wish) => entry && wish ? entry.variant === wish.variant && entry.quantity === wish.quantity : entry === wish;

/**
 * Goes by the clock until the draw, so that a page need seldom ask. Only the gateway can say that the draw is done.
 * @param {Sale} sale
 * @param {number} time by the gateway's clock
 * @returns {""|"upcoming"|"open"|"drawing"|"drawn"|"ended"} "" for a sale without a raffle
 */
export function phaseOf(sale, time) {
  const {raffle, state, starts_at, ends_at} = sale;
  if (!raffle) return "";
  if (state === "ended" || time >= Date.parse(ends_at)) return "ended";
  // One variant's list can be empty while the winners of another are still getting their orders.
  if (raffle.state === "drawn" || raffle.state === "drawing") return isForEntrants(sale) ? raffle.state : "drawn";
  return time >= Date.parse(starts_at) ? "drawing" : time >= Date.parse(raffle.opens_at) ? "open" : "upcoming";
}

/**
 * Whether only entrants can get anything now. A variant whose list is empty is on sale to all.
 * @param {Sale} sale
 */
export function isForEntrants({variants, entrants_only: isListed}) {
  if (variants.length === 0) return Boolean(isListed);
  return variants.some((variant) => variant.entrants_only) && variants.every((variant) => variant.entrants_only || variant.remaining <= 0);
}

/** Milliseconds between two looks at a raffle's sale. It lasts for days, and changes only at a few known moments. */
const SALE_PERIODS = {entries: 60_000, drawing: 3000, forEntrants: 15_000};

/**
 * The time until the next look at the sale. A poller waits up to half as long again, so two thirds of the time to the draw never pass it.
 * @param {Sale} sale
 * @returns {number|undefined} nothing once it is an ordinary sale
 */
export function untilNextSaleLook(sale) {
  const now = Date.parse(sale.now);
  const phase = phaseOf(sale, now);
  if (phase === "upcoming" || phase === "open") return Math.min(SALE_PERIODS.entries, Math.max(SALE_PERIODS.drawing, (Date.parse(sale.starts_at) - now) * 2 / 3));
  // At a low rate, serving the winners takes hours.
  if (phase === "drawing") return Math.min(SALE_PERIODS.forEntrants, Math.max(SALE_PERIODS.drawing, (now - Date.parse(sale.starts_at)) / 4));
  return phase === "drawn" && isForEntrants(sale) ? SALE_PERIODS.forEntrants : undefined;
}
