import {nextDialog, withTrial} from "./dialog.js";
import {newDraft, nextDraft} from "./draft.js";
import {rightsOf} from "./roles.js";

/** @import {ConsoleEvent, Counts, Documents, Read, Reading, Room, Sale, Source, State} from "./types.d.ts" */

/** A document that has had no answer for this many milliseconds is no longer shown as the truth. */
export const FRESH_FOR = 4000;
const LONGEST_HISTORY = 15 * 60_000;
/** Beside the room that is shown, this many are charted, so that their past is there when they are selected. */
const CHARTED_ROOMS = 10;
const SALES_PER_PAGE = 200;
const CHANGES_PER_PAGE = 20;
const NO_IMPORT = {name: "", isBusy: false, error: "", mistakes: []};
const URGENCY = ["stopped", "recovering", "open", "paused", "sold_out", "upcoming", "ended", "archived"];

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * A forwarded request is also counted under its final outcome.
 * @param {Counts} outcomes
 */
export const arrivals = (outcomes) => sum(Object.values(outcomes)) - (outcomes.forwarded ?? 0);

/**
 * The document, unless it is old or its last reading failed.
 * @template Document
 * @param {Reading<Document>} reading
 * @param {number} now
 */
export const fresh = (reading, now) => !reading.error && now - reading.at <= FRESH_FOR ? reading.value : undefined;

/**
 * @param {Documents["list"]["sales"]} sales
 * @returns those that need an operator first, and of those to come the next
 */
const byUrgency = (sales) => sales.toSorted((a, b) =>
  Number(b.state === "stopped") - Number(a.state === "stopped") || Math.sign(b.parked) - Math.sign(a.parked)
  || URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state)
  || (Date.parse(a.terms.starts_at) - Date.parse(b.terms.starts_at)) * (a.state === "upcoming" ? 1 : -1));

/**
 * The rows that are shown, in their order, each as it now is.
 * @template {{id: string}} Row
 * @param {Row[]} shown
 * @param {Row[]} read
 */
function holdStill(shown, read) {
  const byId = new Map(read.map((row) => [row.id, row]));
  return shown.map((row) => byId.get(row.id) ?? row);
}

/**
 * A token that may only view is shown an order when it searches for one.
 * @param {State} state
 */
export const mayReadOrders = (state) => rightsOf(state).operate || Boolean(state.filter.id || state.filter.buyer || state.filter.reference);

/**
 * Whether the sales have been read, or cannot be.
 * @param {State} state
 */
export const salesAreSettled = ({readings: {process, list}}) => process.value?.worker === false || Boolean(list.value ?? list.error);

/**
 * The selected room, or the selected sale's. Where there is no sale to select, it is the first room.
 * @param {State} state
 */
export function shownRoom(state) {
  const rooms = state.readings.rooms.value?.rooms ?? [];
  const selected = state.roomId || state.saleId;
  if (selected) return rooms.find(({id}) => id === selected);
  return salesAreSettled(state) ? rooms.at(0) : undefined;
}

/**
 * An audit says nothing of a sale once one of these has changed.
 * @param {Sale} sale
 */
export const auditBasis = (sale) => JSON.stringify([sale.epoch, sale.stopped_reason, Boolean(sale.redis_error)]);

/** @param {Sale} sale */
export const auditFigures = (sale) => JSON.stringify([sale.orders, sale.variants]);

/**
 * @param {number} now
 * @returns {State}
 */
export function newState(now) {
  const none = {error: "", at: now};
  return {
    signedIn: false, signInError: "", page: "", listPages: 1, listFilter: {id: "", archived: false}, roomSamples: [], roomId: "", saleId: "", samples: [],
    readings: {process: none, rules: none, rooms: none, list: none, sale: none, tally: none, orders: none, order: none, changes: none},
    audit: {running: false, basis: "", figures: "", at: -Infinity, error: ""},
    filter: {id: "", buyer: "", reference: "", state: "", sort: "newest", limit: "25"}, trails: {orders: [""], changes: [""]}, exporting: false,
    switchingUntil: 0, dialog: null, draft: null, importing: NO_IMPORT, toast: {text: "", refused: false, at: 0},
  };
}

/**
 * Where a document is read under /api/, or "" if the console has no use for it now.
 * @param {State} state
 * @param {Source} source
 */
export function pathOf(state, source) {
  const {signedIn, readings, page, saleId, roomId, listFilter, filter, trails, dialog} = state;
  /** @param {Record<string, string|number|boolean|undefined>} values */
  const query = (values) => new URLSearchParams(Object.entries(values).map(([name, value]) => [name, String(value)]));
  const hasWorker = readings.process.value?.worker;
  const changesOf = page === "changes" ? "" : !page && (saleId || roomId || shownRoom(state)?.id) || undefined;
  const paths = {
    process: "process",
    rules: "rules",
    rooms: "rooms",
    list: hasWorker && `sales?${query({counts: false, limit: SALES_PER_PAGE, ...listFilter})}`,
    sale: saleId && `sales/${saleId}`,
    tally: saleId && `sales/${saleId}/tally`,
    orders: saleId && !page && mayReadOrders(state) && `sales/${saleId}/orders?${query({...filter, after: trails.orders.at(-1)})}`,
    order: dialog?.kind === "cancel" && `sales/${saleId}/orders/${dialog.order.id}`,
    changes: hasWorker && changesOf !== undefined && `changes?${query({of: changesOf, limit: CHANGES_PER_PAGE, after: trails.changes.at(-1)})}`,
  };
  return signedIn && paths[source] || "";
}

/**
 * The one place in which the console changes.
 * @param {State} state
 * @param {ConsoleEvent} event
 * @param {number} now
 * @returns {State}
 */
export function nextState(state, event, now) {
  switch (event.type) {
    case "signed_in":
      return {...newState(now), signedIn: true};
    case "signed_out":
      return {...newState(now), signInError: event.why};
    case "read":
      return event.path === pathOf(state, event.source) ? withReading(state, event, now) : state;
    case "selected":
      return event.saleId === state.saleId ? nextState(state, {type: "page_opened", page: ""}, now) : {...withSale(state, event.saleId, now), page: ""};
    case "room_selected":
      return {...withSale(state, "", now), roomId: event.roomId, page: ""};
    case "restored":
      return {...withSale(state, event.history.saleId, now), ...event.history};
    case "page_opened":
      return unread({...state, page: event.page, trails: {...state.trails, changes: [""]}}, now, "orders", "changes");
    case "list_filtered":
      return {...state, listPages: 1, listFilter: {...state.listFilter, ...event.filter}};
    case "more_sales":
      return {...state, listPages: state.listPages + 1};
    case "filtered":
      return unread({...state, filter: {...state.filter, ...event.filter}, trails: {...state.trails, orders: [""]}}, now, "orders");
    case "paged": {
      const [before, next] = [state.trails[event.list], state.readings[event.list].value?.next];
      const trail = event.forward ? before.concat(next ?? []) : before.slice(0, Math.max(1, before.length - 1));
      return trail.length === before.length ? state : unread({...state, trails: {...state.trails, [event.list]: trail}}, now, event.list);
    }
    case "order_changed": {
      const {orders} = state.readings;
      const value = orders.value && {...orders.value, orders: holdStill(orders.value.orders, [event.order])};
      return {...state, readings: {...state.readings, orders: {...orders, value}}};
    }
    case "exporting":
      return {...state, exporting: event.exporting};
    case "audit_began":
      return {...state, audit: {...state.audit, running: true}};
    case "audit_ended": {
      const {saleId, basis, figures, result, error = ""} = event;
      return saleId === state.saleId ? {...state, audit: {running: false, at: now, basis, figures, result, error}} : state;
    }
    case "switching":
      return {...state, switchingUntil: event.until};
    case "dialog_opened": {
      const blank = unread(state, now, "order");
      return {...blank, dialog: nextDialog(blank, event, now)};
    }
    case "dialog_typed": case "dialog_tapped": case "dialog_renewed": case "dialog_sent": case "dialog_closed":
      return {...state, dialog: nextDialog(state, event, now)};
    case "dialog_tried":
      return {...state, dialog: state.dialog && withTrial(state.dialog, event.trial, now)};
    case "dialog_answered":
      if (event.refused && state.dialog) return {...state, dialog: {...state.dialog, sending: false, error: event.text}};
      return {...state, dialog: null, toast: {text: event.text, refused: event.refused, at: now}};
    case "told":
      return {...state, toast: {text: event.text, refused: event.refused, at: now}};
    case "draft_opened":
      return withDraft(state, event, now);
    case "draft_saved":
      return {...withSale(state, event.saleId, now), page: "", draft: null, toast: {text: event.text, refused: false, at: now}};
    case "import_changed":
      return {...state, importing: {...NO_IMPORT, ...event.importing}};
    default: {
      const draft = state.draft && nextDraft(state.draft, event);
      return {...state, draft, page: !draft && state.page === "editor" ? "" : state.page};
    }
  }
}

/**
 * A form with something typed into it is never replaced.
 * @param {State} state
 * @param {ConsoleEvent & {type: "draft_opened"}} event
 * @param {number} now
 * @returns {State}
 */
function withDraft(state, {job, from}, now) {
  if (state.draft?.isDirty) return {...state, page: "editor", toast: {text: "Save or discard this form first.", refused: false, at: now}};
  return {...state, page: "editor", draft: newDraft(job, from, state.readings.sale.value?.terms.currency)};
}

/**
 * @param {State} state
 * @param {Read} read
 * @param {number} now
 * @returns {State}
 */
function withReading(state, read, now) {
  const reading = {value: arranged(state, read) ?? state.readings[read.source].value, error: read.error ?? "", at: now};
  const next = {...state, readings: {...state.readings, [read.source]: reading}};
  if (read.source === "rooms" && read.value) return withRooms(next, read.value.rooms, now);
  if (read.source === "sale" && read.isGone && !state.dialog?.sending) return withSale(state, "", now);
  if (read.source === "list" && read.value?.sales.length && !state.roomId && !state.saleId) return withSale(next, byUrgency(read.value.sales)[0].id, now);
  if (read.source === "sale" && read.value && state.audit.basis && state.audit.basis !== auditBasis(read.value)) {
    return {...next, audit: {...state.audit, basis: "outdated"}}; // for good, even if the sale is later as it was
  }
  const sale = fresh(state.readings.sale, now);
  if (read.source !== "tally" || !read.value || !sale || sale.redis_error) return next;
  const arrived = arrivals(read.value.outcomes);
  // Counts fall only when they started afresh.
  const kept = state.samples.filter(([then, before]) => then < now && then > now - LONGEST_HISTORY && before <= arrived);
  return {...next, samples: [...kept, [now, arrived, sale.remaining]]};
}

/**
 * What was read, with a list in the order in which it is shown. One that is in use keeps its rows.
 * @param {State} state
 * @param {Read} read
 */
function arranged({readings: {list, orders, changes}, dialog}, read) {
  const isHeld = read.isInUse || Boolean(dialog);
  if (read.source === "list" && read.value) {
    const sales = holdStill(list.value?.sales ?? [], [...read.value.sales, ...read.strays ?? []]);
    return {...read.value, sales: isHeld && sales.length > 0 ? sales : byUrgency(read.value.sales)};
  }
  if (read.source === "orders" && read.value && isHeld && orders.value?.orders.length) {
    const isBehind = read.value.orders.some(({id}, i) => id !== orders.value?.orders[i]?.id);
    return {orders: holdStill(orders.value.orders, [...read.value.orders, ...read.strays ?? []]), next: orders.value.next, isBehind};
  }
  return read.source === "changes" && read.value && read.isInUse && changes.value?.changes.length ? changes.value : read.value;
}

/**
 * Samples the rooms, and lets go of one that is gone.
 * @param {State} state
 * @param {Room[]} rooms
 * @param {number} now
 * @returns {State}
 */
function withRooms(state, rooms, now) {
  const charted = new Set(rooms.filter((room) => room.state !== "off").slice(0, CHARTED_ROOMS).concat(shownRoom(state) ?? []));
  /** @type {State["roomSamples"]} */
  const roomSamples = [...charted].map(({id, waiting, inside, admitted, abandoned}) => {
    const kept = state.roomSamples.find((room) => room.id === id)?.samples.filter(([then]) => then < now && then > now - LONGEST_HISTORY);
    return {id, samples: [...kept ?? [], [now, waiting, inside, admitted, abandoned]]};
  });
  /** @param {string} roomId */
  const isGone = (roomId) => !rooms.some(({id}) => id === roomId);
  const {roomId, dialog} = state;
  const isMoot = dialog && !dialog.sending && "roomId" in dialog && isGone(dialog.roomId);
  return {...state, roomSamples, roomId: isGone(roomId) ? "" : roomId, dialog: isMoot ? null : dialog};
}

/**
 * Keeps nothing of the sale or room that was selected before, but for the rooms' samples.
 * @param {State} state
 * @param {string} saleId
 * @param {number} now
 * @returns {State}
 */
function withSale(state, saleId, now) {
  const {roomId, samples, audit, filter, trails, exporting, switchingUntil} = newState(now);
  const dialog = state.dialog?.kind === "erase" ? state.dialog : null;
  return unread({...state, saleId, roomId, samples, audit, filter, trails, exporting, switchingUntil, dialog}, now, "sale", "tally", "orders", "order", "changes");
}

/**
 * @param {State} state
 * @param {number} now
 * @param {Source[]} sources
 * @returns {State}
 */
const unread = (state, now, ...sources) =>
  ({...state, readings: {...state.readings, ...Object.fromEntries(sources.map((source) => [source, {error: "", at: now}]))}});
