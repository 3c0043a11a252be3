import {isPending} from "./state.js";

/** @import {Card, Screen, ShownOrder} from "./types.d.ts" */

/**
 * Whether a series' card stays with this date, whichever is the present one. It does while a purchase awaits its answer, and
 * while the buyer has a place that can still have its turn.
 * @param {Card} card
 * @param {number} now by performance.now()
 */
export function holdsCard({sale, clockOffset, purchase, joining, place, lapsedPlace}, now) {
  if (!sale) return false;
  const isOver = sale.state === "ended" || now + clockOffset >= Date.parse(sale.ends_at);
  return Boolean(purchase || !isOver && (joining || place || lapsedPlace));
}

/**
 * The orders of the dates that are not on the screen, the latest date first. Of older dates, those that were settled before
 * this page saw them are left out, or a regular buyer would have to scroll to the form.
 * @param {Screen[]} screens
 * @param {Set<string>} seen the ids of the orders that have been shown
 * @returns {ShownOrder[]}
 */
export function ordersToShow(screens, seen) {
  return screens
    .flatMap(({sale, orders}) => sale && orders.length > 0 ? [{date: sale.starts_at, orders}] : [])
    .sort((one, other) => Date.parse(other.date) - Date.parse(one.date))
    .flatMap(({date, orders}, age) => orders
      .filter(({order}) => age === 0 || isPending(order) || seen.has(order.id))
      .map((shown) => ({...shown, date})));
}

/**
 * A series' card offers the search also before its date opens, since an earlier date may have the order.
 * @param {Screen} screen of the date that is shown
 * @param {Card} card
 * @param {ShownOrder[]} orders of all dates
 * @returns {Screen}
 */
export function seriesScreenOf(screen, {identity}, orders) {
  const offersSearch = screen.offersSearch || screen.sale?.state === "upcoming" && identity === "known" && !screen.line;
  return {...screen, orders, offersSearch, notice: orders.length > 0 && screen.notice?.key === "no_order" ? null : screen.notice};
}
