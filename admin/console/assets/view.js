import {drawChanges} from "./changes.js";
import {drawChart} from "./chart.js";
import {drawDialog} from "./dialog_view.js";
import {badge, byId, control, fill, make, setValue, warn, write} from "./dom.js";
import {drawEditor} from "./draft_view.js";
import {number, words} from "./format.js";
import {drawImport} from "./import_view.js";
import {drawOrders, drawRules} from "./tables.js";

/** @import {Screen} from "./screen.js" */
/** @import {Bar} from "./types.d.ts" */

/** @param {Screen} screen */
export function draw(screen) {
  const wasSignedIn = byId("sign-in").hidden;
  byId("console").hidden = !screen.signedIn;
  byId("sign-in").hidden = screen.signedIn;
  write("sign-in-error", screen.signInError);
  warn("trouble", screen.trouble);
  warn("reload", screen.reload);
  warn("journals", screen.journals);
  warn("room-notices", screen.roomNotices);
  byId("no-sales").hidden = screen.noSales !== "none_yet";
  byId("no-worker").hidden = screen.noSales !== "no_worker";
  write("who", screen.who);
  showButtons(screen.buttons);
  setValue("sale-search", screen.listFilter.id);
  control("sale-archived").checked = screen.listFilter.archived;
  fill("sales", screen.sales.map((sale) => listEntry(sale, sale.parked ? badge("parked", `${number(sale.parked)} parked`) : "")));
  fill("rooms", screen.rooms.map((room) => listEntry(room, badge("room"))));
  byId("rooms").hidden = screen.rooms.length === 0;
  byId("sale").hidden = byId("sale-details").hidden = byId("orders-panel").hidden = !screen.sale;
  byId("room").hidden = !screen.room;
  byId("room").className = screen.sale ? "of-sale" : "";
  const shown = screen.sale ?? screen.room;
  byId("plain-heading").hidden = Boolean(shown ?? screen.editor ?? screen.importing);
  write("plain-heading", screen.page === "changes" ? "All changes" : "Console");
  document.title = shown ? `${words(shown.state)} · ${shown.title} · flashgate` : "flashgate console";
  if (screen.sale) drawSale(screen.sale);
  if (screen.room) drawRoom(screen.room);
  byId("cache-panel").hidden = !screen.cache || Boolean(screen.page);
  byId("rules-panel").hidden = Boolean(screen.page);
  write("spared", screen.cache?.summary ?? "");
  drawBars("cache", screen.cache?.bars);
  drawRules(screen.rules);
  drawOrders(screen.orders);
  drawChanges(screen.changes);
  byId("editor").hidden = !screen.editor;
  if (screen.editor) drawEditor(screen.editor);
  drawImport(screen.importing);
  drawDialog(screen.dialog);
  write("toast", screen.toast.text);
  byId("toast-box").className = screen.toast.text && (screen.toast.refused ? "alert" : "said");
  byId("toast-dismiss").hidden = !screen.toast.text || !screen.toast.refused;
  if (wasSignedIn && !screen.signedIn) byId("token").focus();
}

/** @param {Record<string, boolean>} buttons whether each is shown, by its id */
function showButtons(buttons) {
  for (const [id, shown] of Object.entries(buttons)) byId(id).hidden = !shown;
}

/**
 * @param {{id: string, title: string, when?: string, selected: boolean, state: string}} listed a sale or a room
 * @param {Element|string} mark beside its state
 */
const listEntry = ({id, title, when, selected, state}, mark) => make("button", {value: id, ariaCurrent: String(selected)},
  make("span", {className: "title", title}, title), when ? make("small", {className: "muted"}, when) : "",
  make("span", {className: "marks"}, badge(state), mark));

/** @param {NonNullable<Screen["room"]>} room */
function drawRoom({title, state, terms, message, buttons, switching, texts, charts}) {
  write("room-title", title);
  write("room-state", words(state));
  byId("room-state").dataset.state = state;
  write("room-terms", terms);
  warn("room-told", message);
  showButtons(buttons);
  byId("room-pause").ariaDisabled = byId("room-resume").ariaDisabled = String(switching);
  for (const [id, text] of Object.entries(texts)) write(id, text);
  for (const [id, chart] of Object.entries(charts)) drawChart(id, chart);
}

/** @param {NonNullable<Screen["sale"]>} sale */
function drawSale({title, state, terms, owner, report, buttons, switching, trouble, recovery, raffle, figures, chart, audit}) {
  write("title", title);
  write("state", words(state));
  byId("state").dataset.state = state;
  write("terms", terms);
  warn("owner", owner);
  byId("report").setAttribute("href", report);
  showButtons(buttons);
  byId("pause").ariaDisabled = byId("resume").ariaDisabled = String(switching);
  warn("sale-trouble", trouble);
  warn("recovery", recovery);
  byId("raffle").hidden = !raffle;
  if (raffle) drawRaffle(raffle);
  for (const [id, text] of Object.entries(figures.texts)) write(id, text);
  for (const [id, alarm] of Object.entries(figures.alarms)) byId(id).className = alarm ? "bad" : "";
  drawBars("funnel", figures.funnel);
  drawBars("refusals", figures.refusals, "No request has been refused.");
  drawBars("variant-stocks", figures.stocks);
  drawChart("chart", chart);
  byId("run-audit").ariaDisabled = String(audit.running);
  fill("audit", [
    ...audit.headline ? [make("b", {className: audit.headline.tone}, audit.headline.text)] : [],
    ...audit.lines.map(({text, tone}) => make("p", {className: tone}, text)),
  ]);
}

/** @param {NonNullable<NonNullable<Screen["sale"]>["raffle"]>} raffle */
function drawRaffle({state, texts}) {
  write("raffle-state", words(state));
  byId("raffle-state").dataset.state = state;
  for (const [id, text] of Object.entries(texts)) write(id, text);
}

/**
 * @param {string} id
 * @param {Bar[]|undefined} bars
 * @param {string} [whenNone]
 */
function drawBars(id, bars, whenNone = "") {
  fill(id, !bars?.length ? [make("p", {className: "muted"}, bars ? whenNone : "Not known.")] : bars.map(({label, value, whole, text, kind}) => {
    const filled = make("i", {});
    filled.style.width = value > 0 ? `max(3px, ${Math.min(100, 100 * value / whole).toFixed(1)}%)` : "0";
    return make("div", {className: `bar ${kind}`}, make("span", {}, label), make("b", {}, text), make("div", {}, filled));
  }));
}
