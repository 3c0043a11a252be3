/** @import {Figures, Hold, Listed, Row, SaleList} from "./overview_types.d.ts" */
/** @import {SaleState} from "./types.d.ts" */

const MINUTE = 60_000;

/**
 * Joins the list's sales with their figures. Those of another version of the list cannot be told apart, so the
 * last known ones stay.
 * @param {SaleList} list
 * @param {Figures} figures
 * @param {Listed[]} before
 * @returns {Listed[]}
 */
export function withFigures({version, sales}, figures, before) {
  const [paused, forEntrants] = [new Set(figures.paused), new Set(figures.entrants_only)];
  const lastKnown = new Map(before.map(({id, remaining}) => [id, remaining]));
  return sales.map((sale, i) => ({
    ...sale, start: Date.parse(sale.starts_at), end: Date.parse(sale.ends_at), paused: paused.has(sale.id), isForEntrants: forEntrants.has(sale.id),
    remaining: version === figures.version ? figures.remaining[i] : lastKnown.get(sale.id) ?? null,
  }));
}

/**
 * Goes by the clock between two polls, and ranks the states as the gateway does.
 * @param {Row} row
 * @param {number} time by the gateway's clock
 * @returns {{state: SaleState, label: string, clockLabel: string, secondsLeft: number}} the labels are keys of texts
 */
export function standingOf({sale, isGone}, time) {
  const {start, end, paused, remaining} = sale;
  const state = isGone || time >= end ? "ended" : paused ? "paused" : time < start ? "upcoming" : remaining === 0 ? "sold_out" : "open";
  const usual = {state, label: state, clockLabel: time < start ? "starts_in" : "ends_in", until: time < start ? start : end};
  const {until, ...standing} = {...usual, ...state !== "ended" && state !== "paused" && raffleStandingOf(sale, time)};
  return {...standing, state: /** @type {SaleState} */ (standing.state), secondsLeft: Math.max(0, Math.ceil((until - time) / 1000))};
}

/**
 * What is different in a raffle, until it is an ordinary sale.
 * @param {Listed} sale
 * @param {number} time
 */
function raffleStandingOf({entries_open_at: opensAt, start, isForEntrants}, time) {
  if (!opensAt) return {};
  if (time >= start) return isForEntrants ? {state: "upcoming", label: "entrants_only"} : {};
  const opens = Date.parse(opensAt);
  return time < opens ? {label: "raffle", clockLabel: "raffle_opens_in", until: opens} : {state: "open", label: "raffle_open", clockLabel: "raffle_draw_in"};
}

/**
 * @param {Row} a
 * @param {Row} b
 */
const inOrder = (a, b) => a.slot - b.slot || (a.sale.id < b.sale.id ? -1 : 1);

/**
 * The rows to show next. While the pointer is on a row, none leaves, moves or changes its size, and new ones come only
 * below it. The row that has the focus stays too.
 * @param {Row[]} shown
 * @param {Listed[]} latest
 * @param {Hold} hold
 * @returns {Row[]}
 */
export function arrange(shown, latest, {pointedAt, focused}) {
  const pointed = shown.find(({sale}) => sale.id === pointedAt);
  const waiting = new Map(latest.map((sale) => [sale.id, sale]));
  const held = shown.filter(({sale}) => pointed || sale.id === focused).map((row) => {
    const sale = waiting.get(row.sale.id);
    waiting.delete(row.sale.id);
    if (!sale) return {...row, isGone: true};
    return {slot: row.slot, sale: pointed ? {...sale, title: row.sale.title, image: row.sale.image} : sale, isGone: false};
  });
  const others = [...waiting.values()].map((sale) => ({slot: sale.start - sale.start % MINUTE, sale, isGone: false}));
  return [...held, ...others.filter((row) => !pointed || inOrder(row, pointed) > 0)].sort(inOrder);
}

/**
 * Groups rows by the visitor's own days, and then by their time of day. A day is named by the time at which it begins.
 * @param {Row[]} rows in order
 */
export function byDayAndTime(rows) {
  /** @type {Map<number, Map<number, Row[]>>} */
  const days = new Map();
  for (const row of rows) {
    const day = new Date(row.slot).setHours(0, 0, 0, 0);
    const slots = days.get(day) ?? new Map();
    if (!slots.has(row.slot)) slots.set(row.slot, []);
    slots.get(row.slot).push(row);
    days.set(day, slots);
  }
  return days;
}
