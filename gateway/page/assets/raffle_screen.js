import {titleOf} from "./line_screen.js";
import {isForEntrants, NOT_ENTERING, phaseOf} from "./raffle_state.js";
import {isExcluded} from "./screen.js";

/** @import {Entering, ShownEntry} from "./raffle_types.d.ts" */
/** @import {Card, Form, Notice, Screen} from "./types.d.ts" */

/** @typedef {ReturnType<typeof phaseOf>} Phase */
/** @typedef {NonNullable<Screen["sale"]>} ShownSale */

/** What the card calls each phase, while nothing is on sale to all. */
const LABELS = {"": "", upcoming: "raffle", open: "raffle_open", drawing: "entry_being_drawn", drawn: "entrants_only", ended: "ended"};

/**
 * The notice for each refusal of an entry that has its own.
 * @type {Partial<Record<string, string>>}
 */
const REFUSAL_NOTICES = {
  entries_closed: "entry_closed", raffle_full: "entry_full", buyer_limit_reached: "buyer_limit_reached", denied: "denied", no_bearer: "no_bearer", paused: "paused",
  not_eligible: "not_eligible",
};

/**
 * Turns the screen of an ordinary sale into that of a raffle.
 * @param {Screen} screen
 * @param {Card} card
 * @param {number} now by performance.now()
 * @returns {Screen}
 */
export function raffleScreenOf(screen, card, now) {
  const time = now + card.clockOffset;
  const phase = screen.sale ? phaseOf(screen.sale, time) : "";
  if (!screen.sale || !phase) return screen;
  const entering = card.identity === "known" && card.entering || NOT_ENTERING;
  const sale = raffleSaleOf(screen.sale, phase, time);
  const sellsToAll = phase === "drawn" && !isForEntrants(sale);
  const form = sellsToAll || card.purchase || isExcluded(card) ? screen.form : formOf(card, entering, sale, phase);
  return {
    ...screen, sale, form,
    entry: entryOf(entering, sale, phase, screen.orders.length > 0, !isExcluded(card)),
    heldVariant: screen.heldVariant || (entering.entry?.variant ?? ""),
    offersAnother: screen.offersAnother && sellsToAll,
    // The card finds a winner's order by itself. Any other was bought after the draw.
    offersSearch: screen.offersSearch && (sellsToAll || phase === "ended") && !entering.entry,
    notice: noticeOf(screen, card, entering, phase, now),
  };
}

/**
 * @param {ShownSale} sale
 * @param {Phase} phase
 * @param {number} time by the gateway's clock
 * @returns {ShownSale}
 */
function raffleSaleOf(sale, phase, time) {
  if (phase === "ended" || phase === "drawn" && !isForEntrants(sale)) return sale;
  const label = sale.state === "paused" ? "paused" : LABELS[phase];
  const state = sale.state === "paused" ? sale.state : phase === "open" ? "open" : "upcoming";
  if (phase === "drawing" || phase === "drawn") return {...sale, state, label, clockLabel: "ends_in"};
  const next = phase === "open" ? sale.starts_at : sale.raffle?.opens_at ?? "";
  return {
    ...sale, state, label, clockLabel: phase === "open" ? "raffle_draw_in" : "raffle_opens_in", secondsLeft: Math.ceil((Date.parse(next) - time) / 1000),
    variants: sale.variants.map((variant) => ({...variant, entrants_only: false})), // whoever chooses one now becomes an entrant
  };
}

/**
 * The form while nothing can be bought.
 * @param {Card} card
 * @param {Entering} entering
 * @param {ShownSale} sale
 * @param {Phase} phase
 * @returns {?Form}
 */
function formOf({identity}, {entry, look, sending, wantsChange}, sale, phase) {
  const takesEntries = phase === "upcoming" || phase === "open";
  const mostUnits = takesEntries ? sale.per_buyer : 1;
  if (identity === "no_cookie") return {action: "own_page", mostUnits, text: "entry_own_page"};
  if (identity === "signed_out" && sale.login_url) return {action: "sign_in", mostUnits, text: takesEntries ? "entry_sign_in" : "entry_sign_in_result"};
  if (entry && !(wantsChange && phase === "open")) return null;
  if (phase !== "open") return {action: "closed", mostUnits, text: phase === "upcoming" ? "entry_not_open" : LABELS[phase]};
  const isReady = identity === "known" && look !== "asking" && !sending;
  return {action: isReady ? "enter" : "closed", mostUnits, text: sending ? "entry_sending" : entry ? "entry_save" : "entry_enter", preset: entry ?? undefined};
}

/**
 * @param {Entering} entering
 * @param {ShownSale} sale
 * @param {Phase} phase
 * @param {boolean} showsOrder
 * @param {boolean} isEligible
 * @returns {?ShownEntry}
 */
function entryOf({entry, wantsChange}, sale, phase, showsOrder, isEligible) {
  if (!entry) return null;
  const isOpen = entry.state === "entered" && (phase === "open" || phase === "upcoming");
  return {
    headline: entry.state === "entered" && !isOpen ? "entry_drawing" : `entry_${entry.state}`,
    advice: isOpen ? "entry_entered_text" : entry.state === "waitlisted" && phase !== "ended" ? "entry_waitlisted_text" : "",
    drawAt: sale.starts_at, number: entry.number, seedHash: sale.raffle?.seed_hash ?? "",
    wish: entry.state === "won" && showsOrder ? null : {title: titleOf(entry.variant, sale), quantity: entry.quantity},
    offersChange: isOpen && isEligible && !wantsChange && (sale.variants.length > 1 || sale.per_buyer > 1),
    offersWithdrawal: isOpen,
  };
}

/**
 * The most pressing thing that is true now.
 * @param {Screen} screen of the ordinary sale
 * @param {Card} card
 * @param {Entering} entering
 * @param {Phase} phase
 * @param {number} now
 * @returns {?Notice}
 */
function noticeOf({sale, notice}, card, {entry, look, sending, wasWithdrawn, refusal}, phase, now) {
  if (sending === "retrying") return {key: "entry_retrying"};
  const isClosedToOthers = phase === "drawn" && sale && isForEntrants(sale);
  if (notice?.key === "try_again" && card.refusal?.code === "entrants_only") return {key: "entry_only_text"};
  // An entry that was made before the tiers refused its buyer still counts.
  if (notice && !(isClosedToOthers && notice.key === "may_return") && !(entry && notice.key === "not_eligible")) return notice;
  if (refusal && (phase === "open" || refusal.failure.code === "entries_closed" && phase !== "ended")) {
    const {code, retryAfter} = refusal.failure;
    const until = refusal.at + retryAfter;
    return code === "rate_limited" && now < until ? {key: "limited", time: until + card.clockOffset} : {key: REFUSAL_NOTICES[code] ?? "try_again"};
  }
  if (look === "failed") return {key: "entry_unread"};
  if (entry || !sale?.raffle) return null;
  if (phase === "upcoming") return {key: "entry_opens", time: Date.parse(sale.raffle.opens_at)};
  if (phase === "open") return wasWithdrawn ? {key: "entry_withdrawn"} : {key: "entry_draw", time: Date.parse(sale.starts_at)};
  return isClosedToOthers ? {key: "entry_only_text"} : null;
}
