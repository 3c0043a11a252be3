import {byId, control, make, warn, write} from "./dom.js";
import {applies, isFixed, WEEKDAYS} from "./draft.js";
import {localInput, tierList, words} from "./format.js";

/** @import {Screen} from "./screen.js" */
/** @import {Draft, Leaf, Mistake, Tier} from "./types.d.ts" */

const VARIANT_COLUMNS = {id: "Id", title: "Title", sku: "SKU", price: "Own price", stock: "Units"};

/** The draft whose values the fields hold. A draft can have a thousand variants, so it is drawn only when it is new. */
let drawn = /** @type {?Draft} */ (null);

const fields = () => /** @type {HTMLInputElement[]} */ ([...byId("draft").querySelectorAll("input[name], fieldset[name]")]);

/**
 * What a field holds, as the draft keeps it.
 * @param {HTMLInputElement} input
 * @returns {Leaf}
 */
export function valueOf(input) {
  if (input.name === "repeat.every") return WEEKDAYS.filter((day) => control(`every-${day}`).checked);
  if (input.type === "checkbox") return input.checked;
  return input.type === "datetime-local" && input.value ? new Date(input.value).toISOString() : input.value;
}

/** @param {NonNullable<Screen["editor"]>} editor */
export function drawEditor({draft, heading, note, verb, zones, mistakes, card}) {
  write("draft-heading", heading);
  warn("draft-note", note);
  write("draft-save", verb);
  write("draft-once-zone", zones.once);
  write("draft-repeat-zone", zones.repeat);
  Object.assign(byId("preview"), {sale: card});
  if (draft === drawn) return;
  drawn = draft;
  const style = `console/card.css?${new URLSearchParams({accent: String(draft.values["page.accent"] ?? "").trim()})}`;
  if (byId("card-style").getAttribute("href") !== style) byId("card-style").setAttribute("href", style);
  drawVariantRows(draft.variants);
  byId("draft-once").hidden = !applies(draft, "starts_at");
  byId("draft-repeat").hidden = !applies(draft, "repeat.at");
  byId("draft-room").hidden = !applies(draft, "room.rate");
  byId("draft-raffle").hidden = !applies(draft, "raffle.rate");
  write("draft-tiers", `Keep the tiers: ${tierList(/** @type {Tier[]|undefined} */ (draft.values.tiers) ?? [])}`);
  for (const field of fields()) drawField(field, draft);
  for (const button of byId("draft-variants").querySelectorAll("button")) button.hidden = isFixed(draft, "variants");
  control("draft-fields").disabled = control("draft-drop").disabled = control("draft-save").disabled = draft.sending;
  warn("draft-error", [draft.error, ...placeMistakes(mistakes)].filter(Boolean).join("\n"));
}

/** @type {(title: string, name: string) => HTMLElement} */
const textField = (title, name) => {
  const label = make("label", {}, title);
  label.append(Object.assign(document.createElement("input"), {name}));
  return make("div", {}, label);
};

/** @param {number} count */
function drawVariantRows(count) {
  const rows = byId("variant-rows");
  while (rows.children.length > count) rows.lastElementChild?.remove();
  for (let i = rows.children.length; i < count; i++) {
    const cells = Object.entries(VARIANT_COLUMNS).map(([key, title]) => textField(title, `variants[${i}].${key}`));
    rows.append(make("div", {className: "variant", role: "group", ariaLabel: `Variant ${i + 1}`}, ...cells,
      make("button", {type: "button", className: "small", name: "remove", value: String(i), ariaLabel: `Remove variant ${i + 1}`}, "Remove")));
  }
}

/**
 * @param {HTMLInputElement} field
 * @param {Draft} draft
 */
function drawField(field, draft) {
  const value = draft.values[field.name] ?? "";
  if (field.localName !== "input") return;
  field.disabled = isFixed(draft, field.name);
  if (field.name === "stock") boxOf(field).hidden = !applies(draft, "stock");
  if (field.name === "has_tiers") boxOf(field).hidden = !draft.values.tiers;
  if (field.name === "room.challenge.secret") boxOf(field).hidden = !draft.values["room.challenge.provider"];
  if (field.type === "checkbox") {
    field.checked = Array.isArray(value) ? value.some((day) => day === field.value) : Boolean(value);
  } else if (field.type === "datetime-local" && value) {
    // A time that daylight saving skips is shown as the one that it stands for, once the field is left.
    if (field !== document.activeElement) field.value = localInput(String(value));
  } else if (valueOf(field) !== value) { // which leaves the caret, and a time that is half typed, alone
    field.value = String(value);
  }
}

/** @param {Element} field */
const boxOf = (field) => /** @type {HTMLElement} */ (field.closest("div, fieldset"));

/**
 * Writes each mistake under its field, or else under the group that has the field.
 * @param {Mistake[]} mistakes
 * @returns {string[]} those that have no place
 */
function placeMistakes(mistakes) {
  for (const old of byId("draft").querySelectorAll(".mistake")) old.remove();
  const byName = new Map(fields().toReversed().map((field) => [field.name, field]));
  for (const field of fields()) for (const name of ["aria-invalid", "aria-describedby"]) field.removeAttribute(name);
  return mistakes.flatMap(({field: name = "", message}, i) => {
    if (name === "raffle") name = "has_raffle";
    while (name && (!byName.has(name) || byName.get(name)?.closest("[hidden]"))) name = name.replace(/[.[]?[^.[]*$/, "");
    const field = byName.get(name);
    if (!field) return words(message);
    field.closest("details")?.setAttribute("open", "");
    (field.closest(".variant") ?? boxOf(field)).append(make("p", {id: `mistake-${i}`, className: "mistake bad"}, message));
    field.setAttribute("aria-describedby", `${field.getAttribute("aria-describedby") ?? ""} mistake-${i}`.trim());
    if (field.localName === "input") field.setAttribute("aria-invalid", "true");
    return [];
  });
}

/** Takes the keyboard to the first mistake. */
export function focusMistake() {
  const field = byId("draft").querySelector("input[aria-invalid]:enabled") ?? byId("draft").querySelector("[aria-describedby] input:enabled");
  /** @type {HTMLElement} */ (field ?? byId("draft-error")).focus();
}
