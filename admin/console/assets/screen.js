import {auditPanel, cachePanel, figuresOf, ratesOf} from "./figures.js";
import {moment, number, span, variantTitle} from "./format.js";
import {questionOf, roomQuestionOf} from "./questions.js";
import {roomList, roomNotices, roomPanel} from "./rooms.js";
import {byUrgency, fresh, FRESH_FOR, pathOf, shownRoom} from "./state.js";

/** @import {ListedSale, Sale, Source, State} from "./types.d.ts" */

const TOAST_LASTS = 6000;

/** @typedef {ReturnType<typeof screenOf>} Screen */

/**
 * What the console shows at a moment. Whatever is old or could not be read is shown as unknown.
 * @param {State} state
 * @param {number} now
 */
export function screenOf(state, now) {
  const {readings, toast} = state;
  const process = readings.process.value;
  const list = readings.list.value;
  const sale = readings.sale.value;
  const room = shownRoom(state);
  return {
    signedIn: state.signedIn,
    signInError: state.signInError,
    trouble: troubleOf(state, now),
    reload: process ? reloadNotice(process.reload) : "",
    journals: process ? journalNotice(process.journals_in_memory) : "",
    noSales: room?.of_sale === false ? "" : whyNoSales(state, now),
    sales: byUrgency(list?.sales ?? []).map((listed) => {
      const selected = listed.id === state.saleId;
      const current = selected && fresh(readings.sale, now) || (fresh(readings.list, now) ? listed : undefined);
      return {id: listed.id, title: listed.terms.title, selected, state: stateOf(current), parked: current?.parked ?? 0};
    }),
    moreSales: Boolean(list?.next),
    sale: sale && saleScreen(state, sale, now),
    rooms: roomList(state, now),
    roomNotices: roomNotices(state),
    room: room && roomPanel(state, room, now),
    rules: readings.rules.value && {rows: readings.rules.value.rules, counted: Boolean(fresh(readings.rules, now))},
    cache: cachePanel(readings.rules.value?.rules ?? [], Boolean(fresh(readings.rules, now))),
    orders: ordersPanel(state, now),
    dialog: dialogOf(state, now),
    toast: now - toast.at < TOAST_LASTS ? toast.text : "",
  };
}

/**
 * @param {State} state
 * @param {number} now
 */
function whyNoSales({readings}, now) {
  if (readings.process.value?.worker === false) return "no_worker";
  return fresh(readings.list, now)?.sales.length === 0 ? "none_yet" : "";
}

/**
 * @param {State} state
 * @param {number} now
 */
function dialogOf({dialog, readings}, now) {
  if (dialog && "roomId" in dialog) {
    const room = readings.rooms.value?.rooms.find(({id}) => id === dialog.roomId);
    return room ? {...dialog, variants: [], question: roomQuestionOf(dialog, room)} : null;
  }
  const sale = readings.sale.value;
  if (!dialog || !sale) return null;
  const variants = sale.variants.map(({id}) => ({id, title: variantTitle(sale, id)}));
  return {...dialog, variants, question: questionOf(dialog, sale, now - readings.sale.at)};
}

/**
 * Without Redis nobody can buy, whatever the database says.
 * @param {ListedSale} [sale]
 */
const stateOf = (sale) => !sale || sale.redis_error && !sale.stopped_reason ? "unknown" : sale.state;

/**
 * @param {State} state
 * @param {number} now
 */
function troubleOf(state, now) {
  /** @type {Source[]} */
  const sources = ["process", "sale", "list", "tally", "rules", "rooms"];
  const readings = sources.filter((source) => pathOf(state, source)).map((source) => state.readings[source]);
  const silence = Math.max(0, ...readings.map(({at}) => now - at));
  return readings.find(({error}) => error)?.error ?? (silence > FRESH_FOR ? `The admin listener has not answered for ${span(silence / 1000)}.` : "");
}

/** @param {import("./types.d.ts").Documents["process"]["reload"]} reload */
function reloadNotice({at = "", refused, needs_restart: frozen}) {
  if (refused) return `The file was not reloaded at ${moment(at)}, so the old settings are in force: ${refused}`;
  return frozen ? `The file has changes that take effect only after a restart: ${frozen.join(", ")}.` : "";
}

/** @param {string[]} nodes */
function journalNotice(nodes) {
  return nodes.length === 0 ? "" : `The journal of ${nodes.join(", ")} is kept in memory, so orders can be lost if that node and Redis `
    + "fail together. Set data_dir to a folder that it can write to.";
}

/** @param {Sale} sale */
function recoveryNotice({recovery}) {
  if (!recovery) return "";
  const took = (Date.parse(recovery.ended_at) - Date.parse(recovery.stopped_at)) / 1000;
  const silent = recovery.silent ? ` The journal of ${recovery.silent.join(", ")} did not answer.` : "";
  return `The sale was recovered at ${moment(recovery.ended_at)}, after ${span(took)}, because ${recovery.reason}. `
    + `Orders brought back: ${number(recovery.salvaged)}.${silent}`;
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
  const prices = [...new Set(terms.variants?.map((variant) => variant.price ?? terms.price) ?? [terms.price])].sort((a, b) => Number(a) - Number(b));
  return {
    title: terms.title,
    state: stateOf(current),
    terms: [
      sale.id, `${prices.length > 1 ? `${prices[0]} to ${prices.at(-1)}` : prices[0]} ${terms.currency}`, `${number(terms.per_buyer)} per buyer`,
      Date.parse(sale.now) < Date.parse(terms.starts_at) ? `starts ${moment(terms.starts_at)}` : `${over ? "ended" : "ends"} ${moment(terms.ends_at)}`,
    ].join(" · "),
    buttons: {
      "crowd": Boolean(state.readings.process.value?.crowd),
      "pause": !over && sale.state !== "paused" && sale.state !== "stopped",
      "resume": sale.state === "paused",
      "recover": sale.state === "stopped" || audit.failed && sale.state !== "archived" && sale.state !== "recovering",
      "restock": sale.state !== "archived",
      "extend": sale.state !== "archived",
      "retry-parked": sale.parked > 0,
      "cancel-parked": sale.parked > 0,
    },
    switching: now < state.switchingUntil,
    trouble: [
      sale.stopped_reason && `The sale is ${sale.state === "recovering" ? "being recovered" : "stopped"}: ${sale.stopped_reason}.`,
      sale.redis_error && `Nobody can buy, and the stock is the database's, which may be behind, because Redis failed: ${sale.redis_error}.`,
      sale.unreadable && `${number(sale.unreadable)} stream entries could not be read and were set aside.`,
      sale.overbooked && `Orders that buyers were told of, and that turned up when their units were gone: ${number(sale.overbooked)}. `
        + "Find their buyers under the state “failed”.",
      sale.old_claims && `Orders that the shop claimed over an hour ago, and has neither paid nor cancelled: ${number(sale.old_claims)}. `
        + "They hold their units. Find them under the state “claimed”.",
    ].filter(Boolean).join(" "),
    recovery: recoveryNotice(sale),
    figures: figuresOf(current, fresh(state.readings.tally, now), state.samples),
    chart: {
      subject: "Requests a second and units left", times: state.samples.map(([time]) => time),
      left: {name: "requests", values: ratesOf(state.samples), reach: 10},
      right: {name: "stock", values: state.samples.map(([, , remaining]) => remaining), reach: sale.total},
    },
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
