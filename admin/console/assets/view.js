import {drawChart} from "./chart.js";
import {badge, byId, control, dialogBox, fill, make, setValue, warn, write} from "./dom.js";
import {number, words} from "./format.js";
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
  byId("more-sales").hidden = !screen.moreSales;
  fill("sales", screen.sales.map((sale) => listEntry(sale, sale.parked ? badge("parked", `${number(sale.parked)} parked`) : "")));
  fill("rooms", screen.rooms.map((room) => listEntry(room, badge("room"))));
  byId("rooms").hidden = screen.rooms.length === 0;
  byId("sale").hidden = byId("sale-details").hidden = byId("orders-panel").hidden = !screen.sale;
  byId("room").hidden = !screen.room;
  byId("room").className = screen.sale ? "of-sale" : "";
  const shown = screen.sale ?? screen.room;
  byId("plain-heading").hidden = Boolean(shown);
  document.title = shown ? `${words(shown.state)} · ${shown.title} · flashgate` : "flashgate console";
  if (screen.sale) drawSale(screen.sale);
  if (screen.room) drawRoom(screen.room);
  byId("cache-panel").hidden = !screen.cache;
  write("spared", screen.cache?.summary ?? "");
  drawBars("cache", screen.cache?.bars);
  drawRules(screen.rules);
  drawOrders(screen.orders);
  drawDialog(screen.dialog);
  write("toast", screen.toast);
  if (wasSignedIn && !screen.signedIn) byId("token").focus();
}

/**
 * @param {{id: string, title: string, selected: boolean, state: string}} listed a sale or a room
 * @param {Element|string} mark beside its state
 */
const listEntry = ({id, title, selected, state}, mark) => make("button", {value: id, ariaCurrent: String(selected)},
  make("span", {className: "title", title}, title), make("span", {className: "marks"}, badge(state), mark));

/** @param {NonNullable<Screen["room"]>} room */
function drawRoom({title, state, terms, message, buttons, switching, texts, charts}) {
  write("room-title", title);
  write("room-state", words(state));
  byId("room-state").dataset.state = state;
  write("room-terms", terms);
  warn("room-told", message);
  for (const [id, shown] of Object.entries(buttons)) byId(id).hidden = !shown;
  control("room-pause").disabled = control("room-resume").disabled = switching;
  for (const [id, text] of Object.entries(texts)) write(id, text);
  for (const [id, chart] of Object.entries(charts)) drawChart(id, chart);
}

/** @param {NonNullable<Screen["sale"]>} sale */
function drawSale({title, state, terms, buttons, switching, trouble, recovery, figures, chart, audit}) {
  write("title", title);
  write("state", words(state));
  byId("state").dataset.state = state;
  write("terms", terms);
  for (const [id, shown] of Object.entries(buttons)) byId(id).hidden = !shown;
  control("pause").disabled = control("resume").disabled = switching;
  warn("sale-trouble", trouble);
  warn("recovery", recovery);
  for (const [id, text] of Object.entries(figures.texts)) write(id, text);
  for (const [id, alarm] of Object.entries(figures.alarms)) byId(id).className = alarm ? "bad" : "";
  drawBars("funnel", figures.funnel);
  drawBars("refusals", figures.refusals, "No request has been refused.");
  drawBars("variant-stocks", figures.stocks);
  drawChart("chart", chart);
  control("run-audit").disabled = audit.running;
  fill("audit", [
    ...audit.headline ? [make("b", {className: audit.headline.tone}, audit.headline.text)] : [],
    ...audit.lines.map(({text, tone}) => make("p", {className: tone}, text)),
  ]);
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

/** @param {Screen["dialog"]} dialog */
function drawDialog(dialog) {
  if (!dialog) {
    dialogBox().close();
    return;
  }
  const {question, input, variants} = dialog;
  write("dialog-title", question.title);
  write("dialog-text", question.text);
  write("dialog-effect", question.effect);
  write("dialog-error", question.problem || dialog.error);
  write("dialog-confirm", question.verb);
  byId("dialog-confirm").className = question.danger ? "danger" : "primary";
  control("dialog-confirm").disabled = dialog.sending || Boolean(question.problem);
  byId("variant-row").hidden = dialog.kind !== "restock" || !input.variant;
  byId("total-row").hidden = dialog.kind !== "restock";
  byId("end-row").hidden = dialog.kind !== "extend";
  byId("capacity-row").hidden = dialog.kind !== "room_capacity";
  byId("message-row").hidden = dialog.kind !== "room_message";
  fill("dialog-variant", variants.map(({id, title}) => make("option", {value: id}, title)));
  setValue("dialog-variant", input.variant);
  setValue("dialog-total", input.total);
  setValue("dialog-end", input.endsAt);
  setValue("dialog-capacity", input.capacity);
  setValue("dialog-message", input.message);
  if (!dialogBox().open) dialogBox().showModal();
}
