import {token} from "./api.js";
import {DIALOG_FIELDS} from "./dialog_view.js";
import {byId, control, dialogBox, make} from "./dom.js";
import {focusMistake, valueOf} from "./draft_view.js";
import {Editor} from "./editor.js";
import {Importer} from "./importer.js";
import {Operator} from "./operator.js";
import {screenOf} from "./screen.js";
import {shownRoom} from "./state.js";
import {isInUse, isInView, steadily} from "./steady.js";
import {draw} from "./view.js";

/** @import {State} from "./types.d.ts" */

const TICK = 250; // milliseconds; with time alone, what was read grows old

const operator = new Operator(() => steadily(() => draw(screenOf(operator.state, Date.now()))), {isInUse, isInView});
const [editor, importer] = [new Editor(operator), new Importer(operator)];

/** @param {Event} event */
const clickedButton = (event) => /** @type {Element} */ (event.target).closest("button");

/** Takes the keyboard to the top of a page that has just been opened. */
function focusPage() {
  scrollTo(0, 0);
  byId("page").focus({preventScroll: true});
}

/** @param {State["page"]} page */
function openPage(page) {
  operator.dispatch({type: "page_opened", page});
  focusPage();
}

// Unlike disabled, aria-disabled leaves a button its focus. It must then keep the clicks from it.
addEventListener("click", (event) => clickedButton(event)?.ariaDisabled === "true" && event.stopPropagation(), {capture: true});

/** The demo prints a link with the token in its fragment, which should not stay in the address bar. */
function takeTokenFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  token.set(given);
  history.replaceState(null, "", location.pathname);
  operator.signIn();
}

byId("sign-in-form").onsubmit = (event) => {
  event.preventDefault();
  token.set(control("token").value.trim());
  control("token").value = "";
  operator.signIn();
};
byId("sign-out").onclick = () => operator.signOut("");
byId("more-sales").onclick = () => operator.dispatch({type: "more_sales"});
byId("sale-search").oninput = () => operator.dispatch({type: "list_filtered", filter: {id: control("sale-search").value}});
byId("sale-archived").oninput = () => operator.dispatch({type: "list_filtered", filter: {archived: control("sale-archived").checked}});
byId("skip").onclick = focusPage;
byId("toast-dismiss").onclick = () => operator.dispatch({type: "told", text: "", refused: false});
byId("open-changes").onclick = () => openPage("changes");
byId("open-import").onclick = () => openPage("import");
byId("open-draft").onclick = () => openPage("editor");
byId("sales").onclick = (event) => {
  const saleId = clickedButton(event)?.value;
  if (saleId) operator.dispatch({type: "selected", saleId});
};
byId("rooms").onclick = (event) => {
  const roomId = clickedButton(event)?.value;
  if (roomId) operator.dispatch({type: "room_selected", roomId});
};

byId("crowd").onclick = () => operator.sendCrowd();
byId("purge").onclick = () => operator.purge();
byId("resume").onclick = () => operator.resume();
byId("run-audit").onclick = () => operator.audit();
for (const kind of /** @type {const} */ (["pause", "recover", "restock", "extend", "retry_parked", "cancel_parked", "withdraw", "withdraw_series", "erase"])) {
  byId(kind.replace("_", "-")).onclick = () => operator.dispatch({type: "dialog_opened", subject: {kind}});
}
byId("room-resume").onclick = () => operator.resumeRoom();
for (const kind of /** @type {const} */ (["room_pause", "room_capacity", "room_message"])) {
  byId(kind.replace("_", "-")).onclick = () => operator.dispatch({type: "dialog_opened", subject: {kind, roomId: shownRoom(operator.state)?.id ?? ""}});
}

for (const [id, name] of Object.entries(DIALOG_FIELDS)) {
  byId(id).oninput = () => operator.dispatch({type: "dialog_typed", input: {[name]: control(id).value}});
}
byId("dialog-back").onclick = dialogBox().oncancel = (event) => {
  event.preventDefault();
  operator.dispatch({type: "dialog_closed"});
};
byId("dialog-renew").onclick = () => operator.dispatch({type: "dialog_renewed"});
dialogBox().onpointerdown = () => operator.dispatch({type: "dialog_tapped"});
// The key that opened the dialog may still be down.
dialogBox().onkeydown = (event) => {
  if (event.repeat && (event.key === "Enter" || event.key === " " && clickedButton(event))) event.preventDefault();
};
byId("dialog-form").onsubmit = (event) => {
  event.preventDefault();
  operator.confirm();
};

for (const name of Object.keys(operator.state.filter)) {
  byId(`order-${name}`).oninput = () => operator.dispatch({type: "filtered", filter: {[name]: control(`order-${name}`).value}});
}
byId("next-orders").onclick = () => operator.dispatch({type: "paged", list: "orders", forward: true});
byId("previous-orders").onclick = () => operator.dispatch({type: "paged", list: "orders", forward: false});
byId("older-changes").onclick = () => operator.dispatch({type: "paged", list: "changes", forward: true});
byId("newer-changes").onclick = () => operator.dispatch({type: "paged", list: "changes", forward: false});
byId("show-parked").onclick = () => {
  operator.dispatch({type: "filtered", filter: {id: "", buyer: "", reference: "", state: "parked"}});
  byId("order-state").focus();
};
byId("orders").onclick = (event) => {
  const button = clickedButton(event);
  const order = operator.state.readings.orders.value?.orders.find(({id}) => id === button?.value);
  if (order && button?.name === "retry") operator.retry(order);
  else if (order) operator.dispatch({type: "dialog_opened", subject: {kind: "cancel", order}});
};
byId("export").onclick = async () => {
  const file = await operator.export();
  if (!file) return;
  const href = URL.createObjectURL(file);
  make("a", {href, download: file.name}).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
};

for (const [id, job] of /** @type {const} */ ([["new-sale", "create"], ["edit", "edit"], ["edit-series", "edit"], ["copy", "copy"]])) {
  byId(id).onclick = async () => {
    const sale = operator.state.readings.sale.value;
    if (job !== "create" && sale?.series) await editor.openSeries(job);
    else operator.dispatch({type: "draft_opened", job, from: job === "create" ? undefined : sale});
    focusPage();
  };
}
byId("draft").oninput = ({target}) => {
  const input = /** @type {HTMLInputElement} */ (target);
  operator.dispatch({type: "draft_typed", field: input.name, value: valueOf(input)});
  editor.checkSoon();
};
byId("draft").addEventListener("focusout", ({target}) => {
  // A mistake that appears moves what is below it, so it waits until the click that took the focus away is over.
  if (target instanceof HTMLInputElement) setTimeout(() => operator.dispatch({type: "draft_field_left", field: target.name}), TICK);
});
byId("draft-variants").onclick = (event) => {
  const button = clickedButton(event);
  if (!button) return;
  const isAdded = button.id === "add-variant";
  operator.dispatch(isAdded ? {type: "draft_variant_added"} : {type: "draft_variant_removed", index: Number(button.value)});
  (isAdded ? byId("variant-rows").lastElementChild?.querySelector("input") : byId("add-variant"))?.focus();
  editor.checkSoon();
};
byId("draft-drop").onclick = () => {
  operator.dispatch({type: "draft_dropped"});
  focusPage();
};
byId("draft").onsubmit = async (event) => {
  event.preventDefault();
  if (await editor.save()) focusPage();
  else focusMistake();
};

const importOptions = () => ({dates: control("import-dates").value, decimal: control("import-decimal").value});
byId("import-file").onchange = async () => {
  const [file] = control("import-file").files ?? [];
  if (file) await importer.choose(file, importOptions());
  control("import-file").value = ""; // or choosing the same file again, once it is mended, would do nothing
};
byId("import-dates").onchange = byId("import-decimal").onchange = () => importer.readAgain(importOptions());
byId("import-apply").onclick = () => importer.apply();

addEventListener("resize", () => operator.tick());
addEventListener("hashchange", takeTokenFromLink);
document.addEventListener("visibilitychange", () => operator.tick());
takeTokenFromLink();
if (token.get() && !operator.state.signedIn) operator.signIn();
operator.tick();
setInterval(() => operator.tick(), TICK);
