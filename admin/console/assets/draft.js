import {phaseOf} from "./dialog.js";

/** @import {Draft, DraftEvent, Leaf, Mistake, RepeatingSale, Sale, Values} from "./types.d.ts" */

// A draft holds a sale's keys by the names that the API gives its mistakes, such as variants[1].stock. So a key that the
// form has no field for is kept as it is.

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const VARIANT_FIELD = /^variants\[(\d+)\]\.(.+)$/;
/** What a sale that has opened can no longer change by an edit. */
const FIXED = /^(currency|sku|stock|per_buyer|per_household|starts_at|ends_at|max_queued|pay_within|has_room|has_raffle|raffle\.opens_at|variants|variants\[\d+\]\.(id|sku|stock))$/;

/**
 * What ticking a switch unticks. A raffle takes the place of a room.
 * @type {Partial<Record<string, Values>>}
 */
const EXCLUDED = {has_room: {has_raffle: false}, has_raffle: {has_room: false}};

/**
 * @param {unknown} value
 * @param {string} field
 * @returns {[string, Leaf][]}
 */
function leavesOf(value, field) {
  if (field === "variants" && Array.isArray(value)) return value.flatMap((variant, i) => leavesOf(variant, `variants[${i}]`));
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [[field, /** @type {Leaf} */ (value)]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, field ? `${field}.${key}` : key));
}

/**
 * @param {Draft["job"]} job
 * @param {RepeatingSale & Partial<Sale>} [from] the sale or series that is edited or copied
 * @param {string} [currency] for a new one
 * @returns {Draft}
 */
export function newDraft(job, from, currency = "") {
  const {repeat, room, raffle, tiers, variants = []} = from?.terms ?? {};
  /** @type {Values} */
  const values = {
    currency, listed: true, ...from && Object.fromEntries(leavesOf(from.terms, "")),
    "id": job === "edit" ? from?.id ?? "" : "", "repeats": Boolean(repeat), "has_room": Boolean(room), "has_raffle": Boolean(raffle),
    "has_tiers": Boolean(tiers), "repeat.every": Array.isArray(repeat?.every) ? repeat.every : WEEKDAYS, "repeat.at": repeat?.at.join(", ") ?? "",
  };
  // A copy is another sale, so it must not start by accident at the time of the first.
  if (job === "copy") Object.assign(values, {"starts_at": "", "ends_at": "", "raffle.opens_at": "", "rehearsal": ""});
  return {
    job, values, variants: variants.length, tag: from?.tag ?? "", of: from?.id ?? "",
    hasOpened: job === "edit" && !repeat && phaseOf(/** @type {Sale} */ (from)) !== "not yet open",
    touched: [], isDirty: false, wasSent: false, mistakes: [], sending: false, error: "",
  };
}

/**
 * @param {Draft} draft
 * @param {DraftEvent} event
 * @returns {?Draft}
 */
export function nextDraft(draft, event) {
  switch (event.type) {
    case "draft_typed":
      return {...draft, isDirty: true, error: "", values: {...draft.values, ...event.value === true && EXCLUDED[event.field], [event.field]: event.value}};
    case "draft_field_left":
      return draft.touched.includes(event.field) || !draft.values[event.field] ? draft : {...draft, touched: [...draft.touched, event.field]};
    case "draft_variant_added": {
      const stock = draft.variants === 0 ? draft.values.stock ?? "" : "";
      return {...draft, isDirty: true, variants: draft.variants + 1, values: {...draft.values, [`variants[${draft.variants}].stock`]: stock}};
    }
    case "draft_variant_removed":
      return withoutVariant(draft, event.index);
    case "draft_checked":
      return event.request === JSON.stringify(requestOf(draft)) ? {...draft, mistakes: event.mistakes} : draft;
    case "draft_sent":
      return {...draft, sending: true, wasSent: true, error: ""};
    case "draft_refused":
      return {...draft, sending: false, mistakes: event.mistakes, error: event.error};
    case "draft_dropped":
      return draft.sending ? draft : null;
  }
}

/**
 * @param {Draft} draft
 * @param {number} index
 * @returns {Draft}
 */
function withoutVariant(draft, index) {
  const values = Object.entries(draft.values).flatMap(([field, value]) => {
    const [, at, key] = VARIANT_FIELD.exec(field) ?? [];
    if (!key || Number(at) < index) return [[field, value]];
    return Number(at) === index ? [] : [[`variants[${Number(at) - 1}].${key}`, value]];
  });
  /** @param {string} field */
  const isElsewhere = (field) => !VARIANT_FIELD.test(field);
  return {
    ...draft, isDirty: true, variants: draft.variants - 1, values: Object.fromEntries(values),
    touched: draft.touched.filter(isElsewhere), mistakes: draft.mistakes.filter(({field = ""}) => isElsewhere(field)),
  };
}

/**
 * Whether a field belongs to the kind of sale that the form's switches describe. The others keep their values, and are not sent.
 * @param {Draft} draft
 * @param {string} field
 */
export function applies({values, variants}, field) {
  if (field === "starts_at" || field === "ends_at") return !values.repeats;
  if (field === "stock") return variants === 0;
  if (field === "tiers") return Boolean(values.has_tiers);
  if (field.startsWith("repeat.")) return Boolean(values.repeats);
  if (field.startsWith("raffle.")) return Boolean(values.has_raffle);
  return !field.startsWith("room.") || Boolean(values.has_room);
}

/**
 * @param {Draft} draft
 * @param {string} field
 */
export const isFixed = ({job, hasOpened}, field) => job === "edit" && (field === "id" || field === "repeats") || hasOpened && FIXED.test(field);

/**
 * The PUT that saves a draft. It never overwrites: a new id must be free, and an edited sale as it was shown.
 * @param {Draft} draft
 */
export function requestOf(draft) {
  const {id, repeats, has_room: hasRoom, has_raffle: hasRaffle, ...values} = draft.values;
  delete values.has_tiers;
  const days = /** @type {string[]} */ (values["repeat.every"]);
  values["repeat.every"] = days.length === WEEKDAYS.length ? "day" : days;
  values["repeat.at"] = String(values["repeat.at"]).split(/\s*[,;]\s*|\s+(?=\d)/).filter(Boolean);
  /** @typedef {{[key: string]: Leaf|Branch|Branch[]}} Branch */
  /** @type {Branch} */
  const body = {...repeats && {repeat: {}}, ...hasRoom && {room: {}}, ...hasRaffle && {raffle: {}}};
  if (draft.variants > 0) body.variants = Array.from({length: draft.variants}, () => ({}));
  for (const [field, typed] of Object.entries(values)) {
    const value = typeof typed === "string" ? typed.trim() : typed;
    if (value === "" || !applies(draft, field)) continue;
    const keys = field.split(/\]?\.|\[/);
    keys.slice(0, -1).reduce((branch, key) => /** @type {Branch} */ (branch[key] ??= {}), body)[keys[keys.length - 1]] = value;
  }
  /** @type {Record<string, string>} */
  const headers = draft.job === "edit" ? {"If-Match": `"${draft.tag}"`} : {"If-None-Match": "*"};
  // An address can end in neither nothing nor dots, and the API should still name the other mistakes.
  const saleId = String(id).trim();
  return {saleId, path: `sales/${/[^.]/.test(saleId) ? encodeURIComponent(saleId) : `%20${saleId}`}`, method: "PUT", headers, body};
}

/**
 * The mistakes to show. Before a try to save, those are only the ones in fields that were filled in and left.
 * @param {Draft} draft
 * @returns {Mistake[]}
 */
export function shownMistakes({mistakes, touched, wasSent, values}) {
  const worded = mistakes.map((mistake) => mistake.field === "id" && !String(values.id).trim() ? {field: "id", message: "id is missing; add it, as in sneaker-drop"} : mistake);
  return wasSent ? worded : worded.filter(({field = ""}) => touched.some((name) => field === name || field.startsWith(`${name}[`)));
}

/**
 * The draft as a card would get it from a gateway. What is missing or wrong has a stand-in.
 * @param {Draft} draft
 * @param {number} now
 */
export function cardOf(draft, now) {
  /** @type {(field: string, pattern?: RegExp) => string} */
  const text = (field, pattern = /./) => [String(draft.values[field] ?? "").trim()].find((value) => applies(draft, field) && pattern.test(value)) ?? "";
  const [whole, decimal] = [/^\d{1,9}$/, /^\d{1,14}(\.\d{1,8})?$/];
  const price = text("price", decimal) || text("variants[0].price", decimal) || "0";
  const opens = Date.parse(text("raffle.opens_at")) || now;
  const start = Date.parse(text("starts_at")) || (draft.values.has_raffle ? Math.max(opens, now) + 86_400_000 : now);
  const variants = Array.from({length: draft.variants}, (_, i) => {
    const id = text(`variants[${i}].id`) || String(i + 1);
    return {id, title: text(`variants[${i}].title`) || id, price: text(`variants[${i}].price`, decimal) || price, remaining: Number(text(`variants[${i}].stock`, whole) || 1)};
  });
  /** @param {number} units */
  const stateOf = (units) => start > now ? "upcoming" : units > 0 ? "open" : "sold_out";
  const remaining = variants.length > 0 ? variants.reduce((sum, variant) => sum + variant.remaining, 0) : Number(text("stock", whole) || 1);
  return {
    title: text("title") || "Title", image: text("image", /^https?:\/\//), price, currency: text("currency", /^[a-z]{3}$/i).toUpperCase() || "XXX",
    per_buyer: Number(text("per_buyer", whole)) || 1, remaining, state: stateOf(remaining), now: new Date(now).toISOString(),
    variants: variants.map((variant) => ({...variant, state: stateOf(variant.remaining)})), place_url: draft.values.has_room ? "place" : undefined,
    raffle: draft.values.has_raffle ? {opens_at: new Date(opens).toISOString(), state: start > now ? "open" : "drawn"} : undefined,
    starts_at: new Date(start).toISOString(), ends_at: new Date(Date.parse(text("ends_at")) || Math.max(start, now) + 3_600_000).toISOString(),
  };
}
