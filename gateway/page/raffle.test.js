import assert from "node:assert/strict";
import {test} from "node:test";

import {raffleScreenOf} from "./assets/raffle_screen.js";
import {nextEntering, NOT_ENTERING, untilNextSaleLook} from "./assets/raffle_state.js";
import {screenOf} from "./assets/screen.js";
import {NEW_CARD, nextCard} from "./assets/state.js";

/** The page's clock starts at this moment of the gateway's. Entries open an hour later, and the draw is an hour after that. */
const START = Date.parse("2026-11-11T10:00:00Z");
const [OPENS, DRAW, END] = [3_600_000, 7_200_000, 10_800_000];
const iso = (milliseconds) => new Date(START + milliseconds).toISOString();

const sale = (state, at, fields = {}) => ({
  title: "Sneaker", price: "9.00", currency: "EUR", per_buyer: 2, starts_at: iso(DRAW), ends_at: iso(END), now: iso(at), login_url: "/login",
  state: at < DRAW ? "upcoming" : "open", remaining: 5, variants: [], raffle: {opens_at: iso(OPENS), state}, ...fields,
});
const seen = (state, at, fields) => ({type: "sale_seen", at, sale: sale(state, at, fields)});
const is = (buyer) => ({type: "identified", buyer});
const entry = (state, fields = {}) => ({number: 1234, variant: "", quantity: 1, state, ...fields});
const has = (state, fields) => ({ofEntry: {type: "seen", entry: state ? entry(state, fields) : null}});
const step = (type, fields = {}) => ({ofEntry: {type, ...fields}});
const refused = (code, wish = {variant: "", quantity: 1}, retryAfter = 0) => step("refused", {refusal: {failure: {code, retryAfter}, wish, at: OPENS}});
const sizes = (...lists) => ({entrants_only: true, variants: lists.map((isListed, i) => ({id: `v${i}`, remaining: 2, entrants_only: isListed}))});

function after(events, now) {
  const card = events.flat(Infinity).reduce((last, event) =>
    nextCard(last, event.ofEntry ? {type: "entering_changed", entering: nextEntering(last.entering ?? NOT_ENTERING, event.ofEntry)} : event), NEW_CARD);
  return raffleScreenOf(screenOf(card, now), card, now);
}

const brief = ({sale: {label, state}, form, entry: shown, notice}) => [label ?? state, form?.action, form?.text, shown?.headline, notice?.key].filter(Boolean).join(" ");
const open = [seen("open", OPENS), is("ann")];

test("the card goes by the clock up to the draw, and by the gateway after it", () => {
  const waiting = [seen("upcoming", 0), is("ann"), has(null)];
  assert.deepEqual([0, OPENS, DRAW, END].map((now) => brief(after(waiting, now))), [
    "raffle closed entry_not_open entry_opens", "raffle_open enter entry_enter entry_draw", "entry_being_drawn closed entry_being_drawn", "ended closed ended",
  ]);
  assert.deepEqual([1000, OPENS + 2000].map((now) => after(waiting, now).sale.secondsLeft), [3599, 3598]);
});

test("an entry goes from entered to each result", () => {
  const drawn = [open, has("entered"), seen("drawn", DRAW, {entrants_only: true})];
  assert.equal(brief(after([open, has("entered")], OPENS)), "raffle_open entry_entered");
  assert.equal(brief(after([open, has("entered")], DRAW)), "entry_being_drawn entry_drawing");
  assert.equal(brief(after(drawn, DRAW)), "entrants_only entry_drawing");
  assert.equal(brief(after([drawn, has("waitlisted")], DRAW)), "entrants_only entry_waitlisted");
  assert.equal(brief(after([drawn, has("lost")], END)), "ended entry_lost");
  const won = after([drawn, has("won"), {type: "orders_listed", buyer: "ann", at: DRAW, orders: [{id: "o", state: "confirmed", variant: "", quantity: 1}]}], DRAW);
  assert.deepEqual([brief(won), won.orders.length, won.offersAnother], ["entrants_only entry_won", 1, false]);
});

test("an entry can be changed and withdrawn only until the draw", () => {
  const entered = [open, has("entered", {quantity: 2})];
  const offers = (events, now) => [after(events, now).entry.offersChange, after(events, now).entry.offersWithdrawal];
  assert.deepEqual([offers(entered, OPENS), offers(entered, DRAW), offers([entered, seen("open", OPENS, {per_buyer: 1})], OPENS)], [[true, true], [false, false], [false, true]]);
  const changing = [entered, step("change_wanted")];
  assert.deepEqual([after(changing, OPENS).form.preset.quantity, after(changing, DRAW).form], [2, null]);
  assert.equal(brief(after([entered, step("began"), step("sent", {entry: null})], OPENS)), "raffle_open enter entry_enter entry_withdrawn");
});

test("nothing is shown as entered before the gateway has said so", () => {
  assert.equal(brief(after(open, OPENS)), "raffle_open closed entry_enter entry_draw");
  assert.equal(brief(after([open, step("missed")], OPENS)), "raffle_open enter entry_enter entry_unread");
  assert.equal(brief(after([open, has(null), step("began"), step("delayed")], OPENS)), "raffle_open closed entry_sending entry_retrying");
});

test("a refusal is told, unless an earlier try has gone through", () => {
  const notice = (events, now = OPENS) => after([open, has(null), step("began"), events], now).notice?.key;
  assert.deepEqual(["raffle_full", "buyer_limit_reached", "strange"].map((code) => notice(refused(code))), ["entry_full", "buyer_limit_reached", "try_again"]);
  assert.deepEqual([OPENS, OPENS + 90_000].map((now) => notice(refused("rate_limited", undefined, 90_000), now)), ["limited", "try_again"]);
  assert.equal(notice([refused("entries_closed"), has(null)], DRAW), "entry_closed");
  assert.equal(notice([refused("entries_closed"), has("entered")], DRAW), undefined);
  assert.equal(notice([refused("entries_closed", null), has("entered")], DRAW), "entry_closed");
});

test("an entry is shown only while its buyer is known to have the browser", () => {
  const entered = [open, has("entered")];
  for (const event of [is("bob"), ...["asking", "unanswered", "signed_out"].map((identity) => ({type: "identity", identity}))]) {
    assert.equal(after([entered, event], OPENS).entry, null, JSON.stringify(event));
  }
  assert.equal(after([entered, is("bob"), is("ann")], OPENS).entry, null);
  const out = [entered, {type: "identity", identity: "signed_out"}];
  assert.deepEqual([OPENS, END].map((now) => after(out, now).form.text), ["entry_sign_in", "entry_sign_in_result"]);
});

test("others can buy a variant once its list is empty", () => {
  const drawn = (fields) => after([seen("drawn", DRAW, fields), is("bob"), has(null)], DRAW);
  assert.equal(brief(drawn({entrants_only: true, state: "sold_out", remaining: 0})), "entrants_only closed entrants_only entry_only_text");
  assert.equal(brief(drawn(sizes(true, true))), "entrants_only closed entrants_only entry_only_text");
  assert.deepEqual([brief(drawn(sizes(true, false))), drawn(sizes(true, false)).sale.variants[0].entrants_only], ["open buy", true]);
  assert.equal(brief(drawn({})), "open buy");
  assert.equal(brief(after([seen("drawing", DRAW, sizes(true, false)), is("bob"), has(null)], DRAW)), "open buy");
  assert.equal(after([seen("open", OPENS, sizes(true, true)), is("bob")], OPENS).sale.variants[0].entrants_only, false);
});

test("the sale is asked for seldom, but not past the draw", () => {
  const looks = [sale("upcoming", 0), sale("open", DRAW - 30_000), ...[DRAW, DRAW + 600_000].map((at) => sale("drawing", at, {entrants_only: true})),
    sale("drawn", DRAW, {entrants_only: true}), sale("drawn", DRAW)];
  assert.deepEqual(looks.map(untilNextSaleLook), [60_000, 20_000, 3000, 15_000, 15_000, undefined]);
});

test("a buyer whom the tiers refuse cannot enter or change, and keeps an earlier entry", () => {
  const refusedBuyer = [seen("open", OPENS, {restricted: true}), is("ann"), {type: "eligibility_seen", buyer: "ann", exclusion: {message: "Members only."}}];
  const {form, notice} = after([refusedBuyer, has(null)], OPENS);
  assert.deepEqual([form, notice], [null, {key: "not_eligible", words: "Members only."}]);
  const entered = after([refusedBuyer, has("entered")], OPENS);
  assert.deepEqual([brief(entered), entered.entry.offersChange, entered.entry.offersWithdrawal], ["raffle_open entry_entered", false, true]);
  assert.equal(after([refusedBuyer, is("bob"), has(null)], OPENS).form.action, "enter");
});
