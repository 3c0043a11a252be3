import {auditPanel, cachePanel, figuresOf} from "./figures.js";
import {moment, number, span} from "./format.js";
import {questionOf} from "./questions.js";
import {byUrgency, fresh, FRESH_FOR, pathOf} from "./state.js";

/** @import {ListedSale, Sale, Source, State} from "./types.d.ts" */

const TOAST_LASTS = 6000;

/** @typedef {ReturnType<typeof screenOf>} Screen */

/**
 * What the console shows at a moment. Whatever is old or could not be read is shown as unknown.
 * @param {State} state
 * @param {number} now
 */
export function screenOf(state, now) {
  const {readings, dialog, toast} = state;
  const process = readings.process.value;
  const list = readings.list.value;
  const sale = readings.sale.value;
  return {
    signedIn: state.signedIn,
    signInError: state.signInError,
    trouble: troubleOf(state, now),
    reload: process ? reloadNotice(process.reload) : "",
    noSales: process?.worker === false ? "no_worker" : fresh(readings.list, now)?.sales.length === 0 ? "none_yet" : "",
    sales: byUrgency(list?.sales ?? []).map((listed) => {
      const selected = listed.id === state.saleId;
      const current = selected && fresh(readings.sale, now) || (fresh(readings.list, now) ? listed : undefined);
      return {id: listed.id, title: listed.terms.title, selected, state: stateOf(current), parked: current?.parked ?? 0};
    }),
    moreSales: Boolean(list?.next),
    sale: sale && saleScreen(state, sale, now),
    rules: readings.rules.value && {rows: readings.rules.value.rules, counted: Boolean(fresh(readings.rules, now))},
    cache: cachePanel(readings.rules.value?.rules ?? [], Boolean(fresh(readings.rules, now))),
    orders: ordersPanel(state, now),
    dialog: dialog && sale ? {...dialog, sale, question: questionOf(dialog, sale, now - readings.sale.at)} : null,
    toast: now - toast.at < TOAST_LASTS ? toast.text : "",
  };
}

/**
 * Without Redis nobody can buy, whatever the database says.
 * @param {ListedSale} [sale]
 */
const stateOf = (sale) => !sale || sale.redis_error && sale.state !== "stopped" ? "unknown" : sale.state;

/**
 * @param {State} state
 * @param {number} now
 */
function troubleOf(state, now) {
  /** @type {Source[]} */
  const sources = ["process", "sale", "list", "tally", "rules"];
  const readings = sources.filter((source) => pathOf(state, source)).map((source) => state.readings[source]);
  const silence = Math.max(0, ...readings.map(({at}) => now - at));
  return readings.find(({error}) => error)?.error ?? (silence > FRESH_FOR ? `The admin listener has not answered for ${span(silence / 1000)}.` : "");
}

/** @param {import("./types.d.ts").Documents["process"]["reload"]} reload */
function reloadNotice({at = "", refused, needs_restart: frozen}) {
  if (refused) return `The file was not reloaded at ${moment(at)}, so the old settings are in force: ${refused}`;
  return frozen ? `The file has changes that take effect only after a restart: ${frozen.join(", ")}.` : "";
}

/**
 * @param {State} state
 * @param {Sale} sale the last that was read, however old
 * @param {number} now
 */
function saleScreen(state, sale, now) {
  const current = fresh(state.readings.sale, now);
  const {terms} = sale;
  const over = sale.state === "ended" || sale.state === "archived";
  const audit = auditPanel(state.audit, current, now);
  return {
    title: terms.title,
    state: stateOf(current),
    terms: [
      sale.id, `${terms.price} ${terms.currency}`, `${number(terms.per_buyer)} per buyer`,
      Date.parse(sale.now) < Date.parse(terms.starts_at) ? `starts ${moment(terms.starts_at)}` : `${over ? "ended" : "ends"} ${moment(terms.ends_at)}`,
    ].join(" · "),
    buttons: {
      "crowd": Boolean(state.readings.process.value?.crowd),
      "pause": !over && sale.state !== "paused" && sale.state !== "stopped",
      "resume": sale.state === "paused",
      "recover": sale.state === "stopped" || audit.failed && sale.state !== "archived",
      "restock": sale.state !== "archived",
      "extend": sale.state !== "archived",
      "retry-parked": sale.parked > 0,
      "cancel-parked": sale.parked > 0,
    },
    switching: now < state.switchingUntil,
    trouble: [
      sale.stopped_reason && `The sale is stopped: ${sale.stopped_reason}.`,
      sale.redis_error && `Nobody can buy, and the stock is the database's, which may be behind, because Redis failed: ${sale.redis_error}.`,
      sale.unreadable && `${number(sale.unreadable)} stream entries could not be read and were set aside.`,
    ].filter(Boolean).join(" "),
    figures: figuresOf(current, fresh(state.readings.tally, now), state.samples),
    chart: {samples: state.samples, total: sale.total},
    audit,
  };
}

/**
 * @param {State} state
 * @param {number} now
 */
function ordersPanel({readings: {orders: reading}, filter, trail, exporting}, now) {
  const page = fresh(reading, now);
  return {
    filter, exporting,
    rows: page?.orders ?? [],
    message: reading.error || (page ? "There are no such orders." : "Reading the orders…"),
    hasNext: Boolean(page?.next),
    hasPrevious: trail.length > 1,
  };
}
