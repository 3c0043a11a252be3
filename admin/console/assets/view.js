import {drawChart} from "./chart.js";
import {badge, byId, control, dialogBox, fill, make, setValue, warn, write} from "./dom.js";
import {number, variantTitle, words} from "./format.js";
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
  byId("no-sales").hidden = screen.noSales !== "none_yet";
  byId("no-worker").hidden = screen.noSales !== "no_worker";
  byId("more-sales").hidden = !screen.moreSales;
  fill("sales", screen.sales.map(({id, title, selected, state, parked}) => make("button", {value: id, ariaCurrent: String(selected)},
    make("span", {className: "title", title}, title),
    make("span", {className: "marks"}, badge(state), parked ? badge("parked", `${number(parked)} parked`) : ""))));
  byId("sale").hidden = byId("orders-panel").hidden = !screen.sale;
  byId("plain-heading").hidden = Boolean(screen.sale);
  document.title = screen.sale ? `${words(screen.sale.state)} · ${screen.sale.title} · flashgate` : "flashgate console";
  if (screen.sale) drawSale(screen.sale);
  byId("cache-panel").hidden = !screen.cache;
  write("spared", screen.cache?.summary ?? "");
  drawBars("cache", screen.cache?.bars);
  drawRules(screen.rules);
  drawOrders(screen.orders);
  drawDialog(screen.dialog);
  write("toast", screen.toast);
  if (wasSignedIn && !screen.signedIn) byId("token").focus();
}

/** @param {NonNullable<Screen["sale"]>} sale */
function drawSale({title, state, terms, buttons, switching, trouble, figures, chart, audit}) {
  write("title", title);
  write("state", words(state));
  byId("state").dataset.state = state;
  write("terms", terms);
  for (const [id, shown] of Object.entries(buttons)) byId(id).hidden = !shown;
  control("pause").disabled = control("resume").disabled = switching;
  warn("sale-trouble", trouble);
  for (const [id, text] of Object.entries(figures.texts)) write(id, text);
  for (const [id, alarm] of Object.entries(figures.alarms)) byId(id).className = alarm ? "bad" : "";
  drawBars("funnel", figures.funnel);
  drawBars("refusals", figures.refusals, "No request has been refused.");
  drawBars("variant-stocks", figures.stocks);
  drawChart(chart.samples, chart.total);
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
  const {question, input, sale} = dialog;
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
  fill("dialog-variant", sale.variants.map(({id}) => make("option", {value: id}, variantTitle(sale, id))));
  setValue("dialog-variant", input.variant);
  setValue("dialog-total", input.total);
  setValue("dialog-end", input.endsAt);
  if (!dialogBox().open) dialogBox().showModal();
}
