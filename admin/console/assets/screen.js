import {latest, newsOf, phaseOf} from "./dialog.js";
import {cardOf, shownMistakes} from "./draft.js";
import {auditPanel, cachePanel, figuresOf, ratesOf} from "./figures.js";
import {browserZone, dayAndHour, moment, number, span, tierList, variantTitle} from "./format.js";
import {erasureQuestionOf, questionOf, roomQuestionOf} from "./questions.js";
import {rafflePanel} from "./raffle.js";
import {rightsOf} from "./roles.js";
import {roomList, roomNotices, roomPanel} from "./rooms.js";
import {fresh, FRESH_FOR, mayReadOrders, pathOf, shownRoom, sum} from "./state.js";

/** @import {Dialog, Draft, ListedSale, Sale, Source, State} from "./types.d.ts" */

const TOAST_LASTS = 6000;

/** @typedef {ReturnType<typeof screenOf>} Screen */

/**
 * What the console shows at a moment. Whatever is old or could not be read is shown as unknown.
 * @param {State} state
 * @param {number} now
 */
export function screenOf(state, now) {
  const {readings, toast, page, draft} = state;
  const {operate, admin} = rightsOf(state);
  const process = readings.process.value;
  const list = readings.list.value;
  const sale = page ? undefined : readings.sale.value;
  const room = page ? undefined : shownRoom(state);
  const hasWorker = Boolean(process?.worker);
  return {
    signedIn: state.signedIn,
    signInError: state.signInError,
    page,
    who: process ? `${process.token} · ${process.role}` : "",
    buttons: {
      "new-sale": hasWorker && admin, "open-import": hasWorker && admin, "erase": hasWorker && admin, "open-changes": hasWorker,
      "open-draft": Boolean(draft?.isDirty) && page !== "editor", "list-filter": hasWorker, "more-sales": Boolean(list?.next), "purge": operate,
    },
    listFilter: state.listFilter,
    trouble: troubleOf(state, now),
    reload: process ? reloadNotice(process.reload) : "",
    journals: process ? journalNotice(process.journals_in_memory) : "",
    noSales: page || sale || room?.of_sale === false ? "" : whyNoSales(state, now),
    sales: (list?.sales ?? []).map((listed) => {
      const selected = listed.id === state.saleId;
      const current = selected && fresh(readings.sale, now) || (fresh(readings.list, now) ? listed : undefined);
      const {title, starts_at: start} = listed.terms;
      return {id: listed.id, title, when: dayAndHour(start), selected: selected && !page, state: stateOf(current), parked: current?.parked ?? 0};
    }),
    sale: sale && saleScreen(state, sale, now),
    rooms: roomList(state, now),
    roomNotices: roomNotices(state),
    room: room && roomPanel(state, room, now),
    rules: readings.rules.value && {rows: readings.rules.value.rules, counted: Boolean(fresh(readings.rules, now))},
    cache: cachePanel(readings.rules.value?.rules ?? [], Boolean(fresh(readings.rules, now))),
    orders: ordersPanel(state, now),
    changes: changesPanel(state, now),
    editor: draft && page === "editor" ? editorOf(draft, process?.timezone, now) : null,
    importing: page === "import" ? state.importing : null,
    dialog: state.dialog && dialogOf(state, state.dialog, now),
    // A failure stays until it is dismissed, or the next message comes.
    toast: {text: toast.refused || now - toast.at < TOAST_LASTS ? toast.text : "", refused: toast.refused},
  };
}

/**
 * @param {State} state
 * @param {number} now
 */
function whyNoSales({readings, listFilter}, now) {
  if (readings.process.value?.worker === false) return "no_worker";
  return fresh(readings.list, now)?.sales.length === 0 && !listFilter.id ? "none_yet" : "";
}

/**
 * @param {State} state
 * @param {Dialog} dialog
 * @param {number} now
 */
function dialogOf(state, dialog, now) {
  // While its change is on its way, a dialog must not take that for somebody else's.
  const current = dialog.sending ? dialog.seen : latest(state, dialog);
  const {sale, order, room} = current;
  const question = dialog.kind === "erase" ? erasureQuestionOf(dialog)
    : "roomId" in dialog ? room && roomQuestionOf(dialog, room)
      : sale && questionOf(dialog, {sale, order}, now - state.readings.sale.at);
  if (!question) return null;
  const news = newsOf(dialog, current);
  return {
    kind: dialog.kind, sending: dialog.sending, error: dialog.error, question, news,
    variants: sale?.variants.map(({id}) => ({id, title: variantTitle(sale, id)})) ?? [],
    isReady: now >= dialog.readyAt && !dialog.sending && !news && !question.problem && !question.isIncomplete,
  };
}

/**
 * @param {Draft} draft
 * @param {string|undefined} timezone the file's
 * @param {number} now
 */
function editorOf(draft, timezone, now) {
  const what = draft.values.repeats ? "series" : "sale";
  const notes = {
    sale: draft.hasOpened ? "This sale has opened, so some terms are fixed. Restock and Extend change its units and its end." : "",
    series: draft.job === "edit" ? "An edit changes the dates that have not opened." : "",
  };
  return {
    draft, note: notes[what], mistakes: shownMistakes(draft), card: cardOf(draft, now),
    heading: {create: "New sale", copy: `Copy of ${draft.of}`, edit: `Edit the ${what} ${draft.of}`}[draft.job],
    verb: `${draft.job === "edit" ? "Save" : "Create"} the ${what}`,
    zones: {
      once: `In this browser's zone, ${browserZone()}.`,
      repeat: timezone ? `In the shop's zone, ${timezone}.` : "This needs a timezone in the config file.",
    },
  };
}

/** @param {Sale} sale */
function ownerNotice({source, owner, series}) {
  const date = series ? `This is one date of the series ${series}. ` : "";
  if (source === "file") return `${date}The config file owns it, so edit it there.`;
  return source === "shop" ? `${date}The shop's plugin (${owner}) owns it, so edit it on the product's page there.` : date.trim();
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
  const {operate, admin} = rightsOf(state);
  const isOwn = admin && sale.source === "operator";
  const prices = [...new Set(terms.variants?.map((variant) => variant.price ?? terms.price) ?? [terms.price])].sort((a, b) => Number(a) - Number(b));
  return {
    title: terms.title,
    state: stateOf(current),
    terms: [
      sale.id, `${prices.length > 1 ? `${prices[0]} to ${prices.at(-1)}` : prices[0]} ${terms.currency}`, `${number(terms.per_buyer)} per buyer`,
      ...terms.per_household ? [`${number(terms.per_household)} per household`] : [],
      ...terms.tiers ? [`tiers: ${tierList(terms.tiers)}`] : [],
      Date.parse(sale.now) < Date.parse(terms.starts_at) ? `starts ${moment(terms.starts_at)}` : `${over ? "ended" : "ends"} ${moment(terms.ends_at)}`,
    ].join(" · "),
    owner: ownerNotice(sale),
    report: `report#${sale.id}`,
    buttons: {
      "crowd": operate && Boolean(state.readings.process.value?.crowd),
      "pause": operate && !over && sale.state !== "paused" && sale.state !== "stopped",
      "resume": operate && sale.state === "paused",
      "recover": admin && (sale.state === "stopped" || audit.failed && sale.state !== "archived" && sale.state !== "recovering"),
      "restock": operate && sale.state !== "archived",
      "extend": operate && sale.state !== "archived",
      "edit": isOwn && !sale.series && sale.state !== "archived",
      "edit-series": isOwn && Boolean(sale.series),
      "copy": admin,
      "withdraw": isOwn && (phaseOf(sale) !== "over" || sum(Object.values(sale.orders)) === 0),
      "withdraw-series": isOwn && Boolean(sale.series),
      "retry-parked": operate && sale.parked > 0,
      "cancel-parked": operate && sale.parked > 0,
      "show-parked": operate,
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
    raffle: rafflePanel(sale, current),
    figures: figuresOf(current, fresh(state.readings.tally, now), state.samples, now),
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
function ordersPanel(state, now) {
  const {readings: {orders: reading}, filter, trails, exporting} = state;
  const page = fresh(reading, now);
  const whyNone = reading.error || (page ? "There are no such orders." : "Reading the orders…");
  return {
    filter, exporting, mayOperate: rightsOf(state).operate,
    rows: page?.orders ?? [],
    message: mayReadOrders(state) ? whyNone : "Search for an order by its id, its buyer or the shop's order number.",
    isBehind: Boolean(page?.isBehind),
    hasNext: Boolean(page?.next),
    hasPrevious: trails.orders.length > 1,
  };
}

/**
 * @param {State} state
 * @param {number} now
 */
function changesPanel(state, now) {
  if (!pathOf(state, "changes")) return null;
  const page = fresh(state.readings.changes, now);
  return {
    rows: page?.changes ?? [], isOfOne: state.page !== "changes",
    message: state.readings.changes.error || (page ? "Nobody has changed anything." : "Reading the changes…"),
    hasNext: Boolean(page?.next), hasPrevious: state.trails.changes.length > 1,
  };
}
