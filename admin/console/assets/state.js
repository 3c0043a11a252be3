import {localInput} from "./format.js";

/** @import {ConsoleEvent, Counts, Dialog, Documents, Read, Reading, Room, Sale, Source, State, Subject} from "./types.d.ts" */

/** A document that has had no answer for this many milliseconds is no longer shown as the truth. */
export const FRESH_FOR = 4000;
const LONGEST_HISTORY = 15 * 60_000;
/** Beside the room that is shown, this many are charted, so that their past is there when they are selected. */
const CHARTED_ROOMS = 10;
const SALES_PER_PAGE = 200;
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
 * @returns those that need an operator first
 */
export const byUrgency = (sales) => sales.toSorted((a, b) =>
  Number(b.state === "stopped") - Number(a.state === "stopped") || Math.sign(b.parked) - Math.sign(a.parked)
  || URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));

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
  const unread = {error: "", at: now};
  return {
    signedIn: false, signInError: "", listPages: 1, roomSamples: [], roomId: "", saleId: "", samples: [],
    readings: {process: unread, rules: unread, rooms: unread, list: unread, sale: unread, tally: unread, orders: unread},
    audit: {running: false, basis: "", figures: "", at: -Infinity, error: ""},
    filter: {id: "", buyer: "", reference: "", state: "", sort: "newest", limit: "25"}, trail: [""], exporting: false,
    switchingUntil: 0, dialog: null, dialogs: 0, toast: {text: "", at: 0},
  };
}

/**
 * Where a document is read under /api/, or "" if the console has no use for it now.
 * @param {State} state
 * @param {Source} source
 */
export function pathOf({signedIn, readings, saleId, filter, trail}, source) {
  const paths = {
    process: "process",
    rules: "rules",
    rooms: "rooms",
    list: readings.process.value?.worker && `sales?counts=false&limit=${SALES_PER_PAGE}`,
    sale: saleId && `sales/${saleId}`,
    tally: saleId && `sales/${saleId}/tally`,
    orders: saleId && `sales/${saleId}/orders?${new URLSearchParams({...filter, after: trail[trail.length - 1]})}`,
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
      return withSale(state, event.saleId, now);
    case "room_selected":
      return {...withSale(state, "", now), roomId: event.roomId};
    case "restored":
      return {...withSale(state, event.saleId, now), samples: event.samples, roomId: event.roomId ?? "", roomSamples: event.roomSamples ?? []};
    case "more_sales":
      return {...state, listPages: state.listPages + 1};
    case "filtered":
      return withOrdersUnread({...state, filter: {...state.filter, ...event.filter}, trail: [""]}, now);
    case "paged": {
      const next = state.readings.orders.value?.next;
      const trail = event.forward ? state.trail.concat(next ?? []) : state.trail.slice(0, Math.max(1, state.trail.length - 1));
      return trail.length === state.trail.length ? state : withOrdersUnread({...state, trail}, now);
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
    case "dialog_opened":
      return {...state, dialog: newDialog(state, event.subject), dialogs: state.dialogs + 1};
    case "dialog_typed":
      return {...state, dialog: state.dialog && withInput(state.dialog, event.input, state.readings.sale.value)};
    case "dialog_sent":
      return {...state, dialog: state.dialog && {...state.dialog, sending: true, error: ""}};
    case "dialog_closed":
      return {...state, dialog: null};
    case "answered": {
      const asker = state.dialog?.serial === event.serial ? state.dialog : null;
      if (asker && event.refused) return {...state, dialog: {...asker, sending: false, error: event.text}};
      return {...state, dialog: asker ? null : state.dialog, toast: {text: event.text, at: now}};
    }
  }
}

/**
 * @param {State} state
 * @param {Read} read
 * @param {number} now
 * @returns {State}
 */
function withReading(state, read, now) {
  const reading = {value: read.value ?? state.readings[read.source].value, error: read.error ?? "", at: now};
  const next = {...state, readings: {...state.readings, [read.source]: reading}};
  if (read.source === "rooms" && read.value) return withRooms(next, read.value.rooms, now);
  if (read.source === "list" && read.value && !state.roomId && !read.value.sales.some(({id}) => id === state.saleId)) {
    const saleId = byUrgency(read.value.sales)[0]?.id ?? "";
    return saleId === state.saleId ? next : withSale(next, saleId, now);
  }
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
  return {...state, roomSamples, roomId: isGone(roomId) ? "" : roomId, dialog: dialog && "roomId" in dialog && isGone(dialog.roomId) ? null : dialog};
}

/**
 * Keeps nothing of the sale or room that was selected before, but for the rooms' samples.
 * @param {State} state
 * @param {string} saleId
 * @param {number} now
 * @returns {State}
 */
function withSale({signedIn, readings: {process, rules, rooms, list}, listPages, roomSamples, dialogs, toast}, saleId, now) {
  const blank = newState(now);
  return {...blank, signedIn, saleId, listPages, roomSamples, dialogs, toast, readings: {...blank.readings, process, rules, rooms, list}};
}

/**
 * @param {State} state
 * @param {number} now
 * @returns {State}
 */
const withOrdersUnread = (state, now) => ({...state, readings: {...state.readings, orders: {error: "", at: now}}});

/**
 * @param {State} state
 * @param {Subject} subject
 * @returns {?Dialog}
 */
function newDialog({saleId, dialogs, readings: {sale: {value: sale}, rooms}}, subject) {
  const dialog = {...subject, serial: dialogs + 1, saleId, sending: false, error: ""};
  const blank = {variant: "", total: "", endsAt: "", capacity: "", message: ""};
  if ("roomId" in subject) {
    const room = rooms.value?.rooms.find(({id}) => id === subject.roomId);
    return room ? {...dialog, input: {...blank, capacity: String(room.capacity ?? ""), message: room.message ?? ""}} : null;
  }
  if (!sale) return null;
  const [{id, total}] = sale.variants;
  return {...dialog, input: {...blank, variant: id, total: String(total), endsAt: localInput(sale.terms.ends_at)}};
}

/**
 * Choosing another variant offers that one's total.
 * @param {Dialog} dialog
 * @param {Partial<Dialog["input"]>} typed
 * @param {Sale} [sale]
 * @returns {Dialog}
 */
function withInput(dialog, typed, sale) {
  const chosen = sale?.variants.find(({id}) => id === typed.variant);
  return {...dialog, error: "", input: {...dialog.input, ...typed, ...chosen && {total: String(chosen.total)}}};
}
