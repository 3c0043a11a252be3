import assert from "node:assert/strict";
import {test} from "node:test";

import {isAuditDue} from "./assets/figures.js";
import {localInput, ruleEffect} from "./assets/format.js";
import {screenOf} from "./assets/screen.js";
import {auditBasis, auditFigures, newState, nextState, pathOf} from "./assets/state.js";

const NOW = Date.parse("2026-11-11T10:00:00Z");
const iso = (milliseconds) => new Date(NOW + milliseconds).toISOString();

const sale = (fields = {}) => ({
  id: "a", source: "operator", state: "open", now: iso(0), epoch: 1, total: 10, remaining: 4, variants: [{id: "", total: 10, remaining: 4}], backlog: 0,
  parked: 0, waiting_events: 0, orders: {queued: 0, confirmed: 6, paid: 0},
  terms: {title: "A", starts_at: iso(-3_600_000), ends_at: iso(3_600_000), rate_per_ip: "5/1s", rate_per_product: "9/1s"}, ...fields,
});

const room = (fields = {}) => ({
  id: "shop", title: "", of_sale: false, state: "open", waiting: 7, inside: 3, capacity: 3, admitted: 5, abandoned: 1, wait_seconds: 300, ...fields,
});

/** A console that has read an open sale, and a second one in the list. */
class Console {
  state = newState(NOW);
  now = NOW;

  constructor(worker = true, role = "admin") {
    this.send({type: "signed_in"}).read("process", {worker, role, reload: {}, journals_in_memory: []}).read("rules", {rules: []}).read("rooms", {rooms: []});
    if (!worker) return;
    this.read("list", {sales: [sale(), sale({id: "b"})]}).read("sale", sale());
    this.read("tally", {outcomes: {token_issued: 6, rate_limited: 6}, rates: {rate_per_ip: 3, rate_per_product: 2}});
  }

  send(event) {
    this.state = nextState(this.state, event, this.now);
    return this;
  }

  read(source, value, error, more = {}) {
    return this.send({type: "read", source, path: pathOf(this.state, source), value, error, ...more});
  }

  audit(ok) {
    const audited = this.state.readings.sale.value;
    const result = {ok, mismatches: [], notes: [], variants: []};
    return this.send({type: "audit_ended", saleId: "a", basis: auditBasis(audited), figures: auditFigures(audited), result});
  }

  rooms(...rooms) {
    return this.read("rooms", {rooms});
  }

  ask(kind, input = {}, more = {}) {
    return this.send({type: "dialog_opened", subject: {kind, ...more}}).send({type: "dialog_typed", input}).screen.dialog.question;
  }

  get screen() {
    return screenOf(this.state, this.now);
  }
}

test("what has had no answer for some seconds is unknown", () => {
  const c = new Console().audit(true);
  assert.deepEqual([c.screen.sale.state, c.screen.sale.audit.headline.tone, c.screen.trouble], ["open", "good", ""]);
  c.now += 5000;
  const {sale: shown, sales, trouble, rules} = c.screen;
  assert.deepEqual([shown.state, shown.figures.texts.remaining, shown.audit.headline, rules.counted], ["unknown", "–", null, false]);
  assert.deepEqual(sales.map(({state}) => state), ["unknown", "unknown"]);
  assert.match(trouble, /has not answered for 5 s/);
});

test("without Redis a sale is not open, and nothing is counted as zero", () => {
  const {sale: shown} = new Console().read("sale", sale({redis_error: "refused", backlog: null})).read("tally", undefined, "No Redis.").screen;
  assert.equal(shown.state, "unknown");
  assert.deepEqual(shown.figures.funnel.slice(0, 5).map(({text}) => text), Array(5).fill("–"));
  assert.equal(shown.figures.refusals, undefined);
});

test("an audit's verdict ends with a stop, a recovery or its age", () => {
  const stopped = new Console().audit(true).read("sale", sale({state: "stopped", stopped_reason: "Redis forgot"}));
  assert.equal(stopped.screen.sale.audit.headline, null);
  assert.ok(isAuditDue(stopped.state.audit, stopped.state.readings.sale.value, stopped.now));
  assert.notEqual(stopped.audit(true).screen.sale.audit.headline.tone, "good");

  const failed = new Console().audit(false);
  assert.deepEqual([failed.screen.sale.audit.headline.tone, failed.screen.sale.buttons.recover], ["bad", true]);
  failed.read("sale", sale({epoch: 2}));
  assert.deepEqual([failed.screen.sale.audit.headline, failed.screen.sale.buttons.recover], [null, false]);

  const away = new Console().audit(true).read("sale", sale({redis_error: "refused"})).read("sale", sale());
  assert.equal(away.screen.sale.audit.headline, null);

  const old = new Console().audit(true);
  old.now += 100_000;
  assert.equal(old.read("sale", sale()).screen.sale.audit.headline.tone, "muted");
});

test("a recovery needs no button, and leaves a note of why it ran", () => {
  const during = new Console().read("sale", sale({state: "recovering", stopped_reason: "Redis forgot", redis_error: "no sale"})).screen.sale;
  assert.deepEqual([during.state, during.buttons.recover], ["recovering", false]);
  assert.match(during.trouble, /^The sale is being recovered: Redis forgot\./);

  const recovery = {reason: "Redis forgot", stopped_at: iso(-5000), ended_at: iso(-2000), salvaged: 6, silent: ["web-2"]};
  const after = new Console().read("sale", sale({recovery, overbooked: 2})).screen.sale;
  assert.match(after.recovery, /because Redis forgot\. Orders brought back: 6\. The journal of web-2 did not answer\.$/);
  assert.match(after.trouble, /units were gone: 2\./);
});

test("a journal in memory is named", () => {
  assert.equal(new Console().screen.journals, "");
  assert.match(new Console().read("process", {worker: true, reload: {}, journals_in_memory: ["web-1"]}).screen.journals, /web-1 is kept in memory/);
});

test("the list puts stopped sales and parked orders first", () => {
  const {sales} = new Console().read("list", {sales: [sale(), sale({id: "b", state: "ended", parked: 3}), sale({id: "c", state: "stopped"})]}).screen;
  assert.deepEqual(sales.map(({id, state, parked}) => `${id} ${state} ${parked}`), ["c stopped 0", "b ended 3", "a open 0"]);
});

test("nothing of one sale reaches the next", () => {
  const c = new Console().send({type: "filtered", filter: {state: "parked", buyer: "ann"}});
  const late = {type: "read", source: "sale", path: pathOf(c.state, "sale"), value: sale()};
  c.send({type: "selected", saleId: "b"}).send(late).send({type: "audit_ended", saleId: "a", result: {ok: true}});
  assert.deepEqual([c.screen.sale, c.state.filter, c.state.samples, c.state.audit.result], [undefined, newState(0).filter, [], undefined]);
});

test("a dialog stays until it is answered, and shows a refusal itself", () => {
  const c = new Console();
  c.ask("pause");
  c.send({type: "dialog_sent"}).send({type: "dialog_closed"}).read("sale", undefined, "No such sale.", {isGone: true}).ask("extend");
  assert.deepEqual([c.screen.dialog.kind, c.screen.dialog.sending], ["pause", true]);
  const {dialog, toast} = c.send({type: "dialog_answered", text: "No.", refused: true}).screen;
  assert.deepEqual([dialog.error, dialog.sending, toast.text], ["No.", false, ""]);
  assert.equal(c.send({type: "dialog_closed"}).screen.dialog, null);
});

test("a failure stays until it is dismissed, and a success goes by itself", () => {
  for (const refused of [true, false]) {
    const c = new Console().send({type: "told", text: "Said", refused});
    c.now += 60_000;
    assert.equal(c.screen.toast.text, refused ? "Said" : "");
  }
});

test("no run of taps confirms a dialog", () => {
  const c = new Console().send({type: "dialog_opened", subject: {kind: "pause"}});
  for (let taps = 0; taps < 10; taps++) {
    c.now += 300;
    assert.equal(c.screen.dialog.isReady, false);
    c.send({type: "dialog_tapped"});
  }
  c.now += 1000;
  assert.equal(c.send({type: "dialog_tapped"}).screen.dialog.isReady, true);
});

test("each dialog expects what it has shown, and tells of somebody else's change", () => {
  const order = {id: "1", sale_id: "a", state: "confirmed", reference: ""};
  const terms = {...sale().terms, ends_at: iso(7_200_000)};
  for (const [subject, change, expected, renewed] of [
    [{kind: "cancel", order}, (c) => c.read("order", {...order, state: "paid"}), {state: "confirmed", reference: ""}, {state: "paid", reference: ""}],
    [{kind: "cancel", order}, (c) => c.read("order", {...order, reference: "7"}), {state: "confirmed", reference: ""}, {state: "confirmed", reference: "7"}],
    [{kind: "restock"}, (c) => c.read("sale", sale({variants: [{id: "", total: 20, remaining: 14}]})), {total: 10}, {total: 20}],
    [{kind: "extend"}, (c) => c.read("sale", sale({terms})), {ends_at: iso(3_600_000)}, {ends_at: iso(7_200_000)}],
    [{kind: "room_capacity", roomId: "shop"}, (c) => c.rooms(room({capacity: 9})), {capacity: 3}, {capacity: 9}],
    [{kind: "room_message", roomId: "shop"}, (c) => c.rooms(room({message: "Hi"})), {text: ""}, {text: "Hi"}],
  ]) {
    const c = new Console().rooms(room()).send({type: "dialog_opened", subject});
    c.now += 1000;
    assert.deepEqual([c.screen.dialog.isReady, c.screen.dialog.news], [true, ""]);
    const {isReady, news, question} = change(c).screen.dialog;
    assert.deepEqual([isReady, Boolean(news), question.body.expect], [false, true, expected]);
    c.send({type: "dialog_renewed"}).now += 1000;
    assert.deepEqual([c.screen.dialog.isReady, c.screen.dialog.question.body.expect], [true, renewed]);
  }
});

test("what was typed stays when another variant is chosen", () => {
  const c = new Console().read("sale", sale({variants: [{id: "s", total: 10, remaining: 10}, {id: "m", total: 20, remaining: 20}]}));
  assert.equal(c.ask("restock", {variant: "m"}).fields.total, "20");
  c.send({type: "dialog_typed", input: {total: "77"}}).send({type: "dialog_typed", input: {variant: "s"}});
  assert.deepEqual(c.screen.dialog.question.body, {total: 77, variant: "s", expect: {total: 10}});
});

test("a list that is in use keeps its rows, and shows what has become of them", () => {
  const [first, second] = [{id: "1", state: "queued"}, {id: "2", state: "queued"}];
  const c = new Console().read("orders", {orders: [first]}).read("orders", {orders: [second, {...first, state: "paid"}]}, "", {isInUse: true});
  assert.deepEqual([c.screen.orders.rows, c.screen.orders.isBehind], [[{id: "1", state: "paid"}], true]);
  assert.equal(c.read("orders", {orders: [second, first]}).screen.orders.rows.length, 2);

  const sales = [sale(), sale({id: "b", state: "stopped"})];
  assert.deepEqual(c.read("list", {sales}, "", {isInUse: true}).screen.sales.map(({id, state}) => `${id} ${state}`), ["a open", "b stopped"]);
  const strays = [sale({id: "b", state: "deleted"})];
  assert.deepEqual(c.read("list", {sales: [sale()]}, "", {isInUse: true, strays}).screen.sales.map(({state}) => state), ["open", "deleted"]);
  assert.deepEqual(c.read("list", {sales}).screen.sales.map(({id}) => id), ["b", "a"]);
});

test("the rate is unknown once its samples have stopped", () => {
  const c = new Console();
  const second = (arrived, error) => {
    c.now += 1000;
    return c.read("sale", error ? undefined : sale(), error).read("tally", {outcomes: {sold_out: arrived}, rates: {}}).screen.sale.figures.texts.rate;
  };
  assert.equal(second(112), "100");
  for (let i = 0; i < 20; i++) assert.equal(second(112, "No database."), "–");
  assert.deepEqual([second(112), second(112)], ["–", "0"]);
});

test("a raffle has no results before its draw, and no figures once they are old", () => {
  const c = new Console();
  assert.equal(c.screen.sale.raffle, null);
  const figures = () => ["entries", "won", "waiting", "lost", "seed"].map((name) => c.screen.sale.raffle.texts[`raffle-${name}`]).join();
  const terms = {...sale().terms, starts_at: iso(1000), raffle: {opens_at: iso(-1000)}};
  c.read("sale", sale({terms, raffle_status: {state: "open", seed: null, entries: 1200, won: 0, waiting: 1200, lost: 0}}));
  assert.equal(figures(), "1,200,–,–,–,secret until the draw");
  assert.match(c.ask("withdraw").problem, /has entries/);
  c.read("sale", sale({terms, raffle_status: {state: "drawn", seed: "5eed", entries: 12, won: 10, waiting: 2, lost: 0}}));
  assert.equal(figures(), "12,10,2,0,5eed");
  c.now += 5000;
  assert.deepEqual([figures(), c.screen.sale.raffle.state], ["–,–,–,–,–", "unknown"]);
});

test("a dialog says what it does to a raffle's entries, and a paused raffle can be deleted", () => {
  const ask = (kind, state, start) => new Console().read("sale", sale({
    state, terms: {...sale().terms, starts_at: iso(start), raffle: {opens_at: iso(-9000)}}, raffle_status: {entries: 12, waiting: 2},
  })).ask(kind);
  assert.match(ask("pause", "upcoming", 1000).warning, /still takes entries/);
  assert.match(ask("withdraw", "open", -1000).warning, /still waiting: 2\./);
  const {problem, warning} = ask("withdraw", "paused", 1000);
  assert.deepEqual([problem, warning], ["", "Entries in its raffle: 12. They are deleted too, and nobody is told."]);
});

test("each role is shown only what it may do", () => {
  const shown = (role) => {
    const {buttons, sale: page, room: its} = new Console(true, role).read("sale", sale({parked: 1})).rooms(room({id: "a"})).screen;
    return Object.entries({...buttons, ...page.buttons, ...its.buttons}).filter(([, isShown]) => isShown).map(([id]) => id).sort().join(" ");
  };
  assert.equal(shown("view"), "list-filter open-changes");
  assert.equal(shown("operate"), "cancel-parked extend list-filter open-changes pause purge restock retry-parked room-capacity room-message room-pause show-parked");
  assert.match(shown("admin"), /copy edit erase .* new-sale .* open-import .* withdraw$/);
  assert.equal(pathOf(new Console(true, "view").state, "orders"), "");
});

test("a sale of the file or of a shop says so, and can only be copied", () => {
  for (const [source, words] of [["file", /config file owns it/], ["shop", /plugin \(store\) owns it/]]) {
    const {owner, buttons} = new Console().read("sale", sale({source, owner: "store"})).screen.sale;
    assert.match(owner, words);
    assert.deepEqual([buttons.edit, buttons.withdraw, buttons.copy], [false, false, true]);
  }
});

test("a form with something typed into it outlasts another sale and another form", () => {
  const c = new Console().send({type: "draft_opened", job: "create"}).send({type: "draft_typed", field: "title", value: "Mine"});
  assert.equal(c.send({type: "selected", saleId: "b"}).screen.buttons["open-draft"], true);
  assert.equal(c.send({type: "draft_opened", job: "copy", from: sale()}).screen.editor.draft.values.title, "Mine");
});

test("a dialog says what will happen", () => {
  assert.match(new Console().ask("restock", {total: "8"}).effect, /6 sold, that leaves 2/);
  for (const total of ["5", "", "7.5", "-1", "100000001"]) {
    const {problem, effect} = new Console().ask("restock", {total});
    assert.ok(problem && !effect, total);
  }
  assert.ok(new Console().read("sale", sale({stopped_reason: "x"})).ask("restock", {total: "8"}).problem);
  const past = new Console().ask("extend", {endsAt: localInput(iso(-60_000))});
  assert.deepEqual([past.verb, past.danger], ["End the sale now", true]);
  assert.match(past.effect, /2026, \d\d:\d\d:00 \S+ has passed/);
  assert.match(new Console().ask("extend", {endsAt: localInput(iso(-7_200_000))}).problem, /after the start/);
});

test("the sale's rates are named among the refusals", () => {
  assert.deepEqual(new Console().screen.sale.figures.refusals.map(({label, value}) => `${label}: ${value}`),
    ["Over rate_per_ip 5/1s: 3", "Over rate_per_product 9/1s: 2", "Over a rule's limit: 1"]);
});

test("a process without the worker asks for no sale, and is in no trouble", () => {
  const {state, screen} = new Console(false);
  assert.deepEqual([pathOf(state, "list"), screen.trouble, screen.noSales], ["", "", "no_worker"]);
});

test("a process with no sales shows its first room", () => {
  for (const c of [new Console(false), new Console().read("list", {sales: []}).read("sale", undefined, "No such sale.", {isGone: true})]) {
    const {room: shown, rooms, noSales, sale: none} = c.rooms(room(), room({id: "second"})).screen;
    assert.deepEqual([shown.title, shown.texts["room-waiting"], shown.texts["room-wait"], noSales, none], ["shop", "7", "5 min", "", undefined]);
    assert.deepEqual(rooms.map(({selected}) => selected), [true, false]);
  }
});

test("a sale's room comes with its sale, or by itself where sales cannot be listed", () => {
  const both = [room(), room({id: "a", title: "A", of_sale: true, capacity: null})];
  const c = new Console().rooms(...both);
  assert.deepEqual([c.screen.room.title, c.screen.room.texts["room-limit"]], ["Waiting room", "as the stock allows"]);
  assert.deepEqual(c.screen.rooms.map(({id}) => id), ["shop"]);
  assert.equal(c.send({type: "selected", saleId: "b"}).screen.room, undefined);

  const {rooms, room: shown, noSales} = new Console(false).rooms(...both).send({type: "room_selected", roomId: "a"}).screen;
  assert.deepEqual([rooms.map(({id}) => id), shown.title, noSales], [["shop", "a"], "A", "no_worker"]);
});

test("a selected room stays selected until it is gone, and its dialog goes with it", () => {
  const c = new Console().rooms(room()).send({type: "room_selected", roomId: "shop"}).read("list", {sales: [sale()]});
  assert.deepEqual([c.screen.room.title, c.screen.sale], ["shop", undefined]);
  c.ask("room_pause", {}, {roomId: "shop"});
  c.rooms(room({id: "other"}));
  assert.equal(c.state.dialog, null);
  assert.equal(c.read("list", {sales: [sale()]}).state.saleId, "a");
});

test("a room that cannot be read is unknown, and not empty", () => {
  const failed = new Console(false).rooms(room()).read("rooms", undefined, "No Redis.");
  const old = new Console(false).rooms(room());
  old.now += 5000;
  for (const {screen} of [failed, old]) {
    assert.deepEqual([screen.room.state, screen.rooms[0].state], ["unknown", "unknown"]);
    assert.deepEqual(Object.values(screen.room.texts), ["–", "–", "–", "of –", "–", "–", "–", "–"]);
  }
  assert.equal(failed.screen.trouble, "No Redis.");
});

test("a room shows the places that its address rules refused or put back", () => {
  const {texts} = new Console(false).rooms(room({refused: 270, put_back: 1200})).screen.room;
  assert.deepEqual([texts["room-refused"], texts["room-put-back"]], ["270", "1,200"]);
});

test("a notice shows whichever room it is of", () => {
  assert.equal(new Console().rooms(room({notice: "Redis forgot it."}), room({id: "calm"})).screen.roomNotices, "Room shop: Redis forgot it.");
  const c = new Console().rooms(...[..."vwxyz"].map((id) => room({id, notice: "Lost."}))).send({type: "room_selected", roomId: "z"});
  assert.equal(c.screen.roomNotices, "Room z: Lost.\nRoom v: Lost.\nRoom w: Lost.\nFurther rooms with a notice: 2.");
});

test("rooms are charted before they are selected, within bounds", () => {
  const c = new Console();
  const many = (waiting) => Array.from({length: 100}, (_, i) => room({id: `r${i}`, waiting}));
  for (let second = 0; second < 1000; second++, c.now += 1000) c.rooms(...many(second));
  const {left, right} = c.send({type: "room_selected", roomId: "r1"}).screen.room.charts["room-present-chart"];
  assert.deepEqual([left.values.length, left.values.at(-1), right.values.at(-1)], [900, 999, 3]);
  c.send({type: "room_selected", roomId: "r99"}).rooms(...many(0));
  assert.deepEqual([c.screen.room.charts["room-totals-chart"].left.values, c.state.roomSamples.length], [[5], 11]);
});

test("a room's dialogs say what will happen", () => {
  const ask = (kind, input) => new Console(false).rooms(room({message: "Soon"})).ask(kind, input, {roomId: "shop"});
  assert.deepEqual([ask("room_capacity").body, ask("room_message").body, ask("room_pause").path], [{capacity: 3, expect: {capacity: 3}}, {text: "Soon", expect: {text: "Soon"}}, "rooms/shop/pause"]);
  assert.match(ask("room_capacity", {capacity: "10"}).effect, /space for 7/);
  assert.match(ask("room_capacity", {capacity: "2"}).effect, /3 inside keep their passes/);
  for (const capacity of ["", "0", "1.5", "100001"]) assert.ok(ask("room_capacity", {capacity}).problem, capacity);
  assert.deepEqual([ask("room_message", {message: " "}).body, ask("room_message", {message: " "}).verb], [{text: "", expect: {text: "Soon"}}, "Show no message"]);
  assert.deepEqual([500, 501].map((length) => Boolean(ask("room_message", {message: "👟".repeat(length)}).problem)), [false, true]);
});

test("being told to wait is no refusal", () => {
  const c = new Console().read("tally", {outcomes: {in_line: 40, token_issued: 6, sold_out: 2}, rates: {rate_per_ip: 0, rate_per_product: 0}});
  const {funnel, refusals} = c.screen.sale.figures;
  assert.deepEqual(funnel.slice(0, 3).map(({label, value}) => `${label}: ${value}`), ["Arrived: 48", "Refused: 2", "Told to wait in line: 40"]);
  assert.deepEqual(refusals.map(({label}) => label), ["Sold out"]);
});

test("a rule is described in the order of its stages", () => {
  assert.equal(ruleEffect({action: "room", room: "big_drop", key: []}), "Room big_drop");
  assert.equal(ruleEffect({action: "limit", room: "drop", limit: "5/1s", key: ["pass"], cache: {for: "2s", spared: 9}}),
    "Room drop · limit 5/1s by pass · cache for 2s · spared 9");
});
