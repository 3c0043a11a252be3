import {saleActions} from "./actions.js";
import {api, token} from "./api.js";
import {Audit} from "./audit.js";
import {drawChart, History} from "./chart.js";
import {badge, byId, fill, make, warn, write} from "./dom.js";
import {arrivals, drawSale} from "./sale.js";
import {drawRules, Orders} from "./tables.js";

/** @import {Outcomes, Sale} from "./api.js" */

const PERIOD = 1000;
/** Listing counts the orders of every sale, so it is done more rarely. */
const LIST_PERIOD = 15_000;
const SELECTED = "flashgate.sale";
const URGENCY = ["stopped", "open", "paused", "sold_out", "upcoming", "ended", "archived"];

/** @type {{sales: Sale[], pages: number, at: number}} */
const list = {sales: [], pages: 1, at: -Infinity};
/** @type {{id: string, sale?: Sale, outcomes: Outcomes, history: History, audit: Audit, orders: Orders}|undefined} */
let current;

/** @param {string} id */
function select(id) {
  if (current) current.audit.shown = current.orders.shown = false;
  current = {id, outcomes: {}, history: new History(id), audit: new Audit(id), orders: new Orders(id)};
  sessionStorage.setItem(SELECTED, id);
  byId("sale").hidden = byId("orders-panel").hidden = true;
}

async function refreshList() {
  if (performance.now() < list.at + LIST_PERIOD && list.sales.length > 0) return;
  const sales = [];
  let after = "";
  for (let pages = 0; pages < list.pages && after !== undefined; pages++) {
    const page = await api(`sales?${new URLSearchParams({limit: 200, after})}`);
    sales.push(...page.sales);
    after = page.next;
  }
  Object.assign(list, {sales: sales.sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state)), at: performance.now()});
  byId("more-sales").hidden = !after;
  byId("no-sales").hidden = sales.length > 0;
  const wanted = sales.find(({id}) => id === sessionStorage.getItem(SELECTED)) ?? sales[0];
  if (wanted && wanted.id !== current?.id) select(wanted.id);
  if (!wanted) {
    current = undefined;
    byId("sale").hidden = byId("orders-panel").hidden = true;
  }
}

function drawList() {
  fill("sales", list.sales.map((listed) => {
    const chosen = listed.id === current?.id;
    const {terms, state} = Object.assign(listed, chosen && current.sale);
    const onclick = () => {
      select(listed.id);
      refresh();
    };
    return make("button", {value: listed.id, ariaCurrent: String(chosen), onclick}, terms.title, badge(state));
  }));
}

async function refreshSale() {
  await refreshList();
  const shown = current;
  if (shown) {
    const [sale, tally] = await Promise.allSettled([api(`sales/${shown.id}`), api(`sales/${shown.id}/tally`)]);
    if (sale.reason?.status === 404) list.at = -Infinity; // a rehearsal has cleaned up
    if (sale.reason) throw sale.reason;
    if (shown !== current) return;
    shown.sale = sale.value;
    shown.outcomes = tally.value?.outcomes ?? shown.outcomes;
    if (tally.value) shown.history.add([Date.parse(shown.sale.now), arrivals(shown.outcomes), shown.sale.remaining]);
    byId("sale").hidden = byId("orders-panel").hidden = false;
    drawSale(shown.sale, shown.outcomes, shown.history);
    if (!document.hidden) shown.audit.runIfDue(shown.sale);
  }
  drawList();
  if (!document.hidden) await shown?.orders.refresh();
}

async function refresh() {
  const results = await Promise.allSettled([refreshSale(), api("rules").then(({rules}) => drawRules(rules))]);
  const errors = results.flatMap((result) => result.reason ?? []);
  if (errors.some(({status}) => status === 401 || status === 403)) return signOut("That is not the admin token.");
  if (!token.get()) return;
  byId("sign-in").hidden = true;
  byId("console").hidden = false;
  warn("trouble", errors.length ? `${errors[0].message} What is shown may be out of date.` : "");
}

/** @param {string} why */
function signOut(why) {
  sessionStorage.clear();
  byId("dialog").close();
  byId("console").hidden = true;
  byId("sign-in").hidden = false;
  write("sign-in-error", why);
  byId("token").focus();
}

/** The demo prints a link with the token in its fragment, which should not stay in the address bar. */
function takeTokenFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  token.set(given);
  history.replaceState(null, "", location.pathname);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  refresh();
};
byId("sign-out").onclick = () => {
  sessionStorage.clear();
  location.reload();
};
byId("more-sales").onclick = () => {
  Object.assign(list, {pages: list.pages + 1, at: -Infinity});
  refresh();
};
byId("run-audit").onclick = () => current.audit.run();
for (const [id, action] of Object.entries(saleActions)) byId(id).onclick = () => action(current.sale);
addEventListener("changed", refresh);
addEventListener("resize", () => current?.sale && drawChart(current.history, current.sale.total));
addEventListener("hashchange", takeTokenFromLink);

takeTokenFromLink();
byId("console").hidden = !token.get();
if (!token.get()) signOut("");
fetch("console/features").then((response) => response.json()).then(({crowd}) => byId("crowd").hidden = !crowd);
for (;;) {
  const rest = new Promise((done) => setTimeout(done, PERIOD));
  if (token.get()) await refresh();
  await rest;
}
