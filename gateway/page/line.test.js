import assert from "node:assert/strict";
import {test} from "node:test";

import {readReply} from "./assets/replies.js";
import {screenOf} from "./assets/screen.js";
import {NEW_CARD, nextCard} from "./assets/state.js";
import {isTurnInSight, Poller, secondsToHold, untilPollAgain} from "./assets/waiting.js";

const START = Date.parse("2026-11-11T10:00:00Z");
const iso = (milliseconds) => new Date(START + milliseconds).toISOString();

const ann = {type: "identified", buyer: "ann"};
const sale = {type: "sale_seen", at: 0, sale: {
  title: "Sneaker", per_buyer: 1, starts_at: iso(-1000), ends_at: iso(3_600_000), now: iso(0), state: "open", remaining: 5,
  variants: [{id: "m", remaining: 2}, {id: "l", remaining: 3}], place_url: "/place", login_url: "/login",
}};
const placed = (fields, notes) =>
  ({type: "place_seen", buyer: "ann", mostAhead: 0, ...notes, place: {state: "waiting", sold_out: false, variant: "m", quantity: 1, ...fields}});
const refused = (code, retryAfter = 0) => ({type: "purchase_refused", refusal: {code, variant: "m", quantity: 1, at: 0, retryAfter}});
const after = (events, now = 0) => screenOf([sale, ann, ...events].reduce(nextCard, NEW_CARD), now);

test("a line that is held up says so, and shows no figure that it cannot know", () => {
  const {line} = after([placed({held_up: true, ahead: 0, wait_seconds: 5})]);
  assert.deepEqual([line.warnings, line.ahead, line.minutes], [["room_held_up"], undefined, undefined]);
});

test("units that are only set aside are not called sold out", () => {
  const {line, sale: shown} = after([placed({remaining: 0})]);
  assert.deepEqual([line.warnings, line.remaining, shown.remaining, shown.variants[0].remaining], [["line_set_aside"], undefined, 5, 2]);
  assert.deepEqual(after([placed({remaining: 0, sold_out: true})]).line.warnings, ["room_sold_out"]);
});

test("a place that was sent back, or has ended, says so", () => {
  assert.deepEqual(after([placed({}, {wasSentBack: true})]).line.warnings, ["room_missed"]);
  assert.deepEqual(after([refused("place_over")]).notice, {key: "place_over"});
});

test("a turn that came before a change is offered, and not bought", () => {
  const {line, form} = after([placed({state: "admitted"}, {needsConsent: true})]);
  assert.deepEqual([line.headline, form.action, form.wish], ["turn_choice", "buy", {variant: "m", quantity: 1}]);
});

test("a sign-in that ran out in line is warned of, and the turn tells how long it lasts", () => {
  const lapsed = (place) => [placed(), {type: "identity", identity: "signed_out"}, {type: "lapsed_place_seen", place}];
  const waiting = after(lapsed({state: "waiting"}));
  assert.deepEqual([waiting.lapse, waiting.line, waiting.form.action], [{warning: "line_signed_out"}, null, "sign_in"]);
  const turn = lapsed({state: "admitted", until: iso(120_000)});
  assert.deepEqual(after(turn, 15_000).lapse, {warning: "turn_signed_out", secondsHeld: 105});
  assert.equal(after(turn, 120_000).lapse, null);
  assert.equal(after([...turn, {type: "identified", buyer: "bob"}, turn.at(-1)]).lapse, null);
});

test("a place that an address's rate refuses names the shared network", () => {
  const text = JSON.stringify({code: "rate_limited", detail: "…", shared_network: true});
  const {failure} = readReply({status: 429, retryAfter: "90", text}, "poll_seconds");
  const events = [refused(failure.code, failure.retryAfter)];
  assert.deepEqual(after(events).notice, {key: "shared_network", time: START + 90_000});
  assert.deepEqual(after(events, 90_000).notice, {key: "try_again"});
  assert.deepEqual(after([{type: "join_began"}, {type: "join_went_on", delay: "shared_network"}]).line.warnings, ["shared_network_retrying"]);
});

test("a failed poll is tried again within 5 s", () => {
  for (let tries = 0; tries < 2000; tries++) assert.ok(untilPollAgain(tries) <= 5000);
});

test("a hold never makes a page in view ask more often than it was told to", () => {
  assert.deepEqual([undefined, 0, 0.5, 9].map((told) => secondsToHold(told, false)), [0, 2, 2, 0]);
  assert.deepEqual([undefined, 0, 0.5, 9].map((told) => secondsToHold(told, true)), [0, 20, 20, 20]);
});

test("a poll that is due at once needs no timer", async (t) => {
  t.mock.timers.enable({apis: ["setTimeout"]});
  let steps = 0;
  await new Poller(async () => ++steps < 2 ? 0 : undefined, {steady: true}).restart();
  assert.equal(steps, 2);
});

test("a sign-in is watched only when the turn may come within minutes", () => {
  const inSight = (fields) => isTurnInSight({state: "waiting", now: iso(0), sold_out: false, ...fields});
  const early = (milliseconds) => ({state: "before_draw", draw_at: iso(milliseconds)});
  assert.deepEqual([{}, {wait_seconds: 300}, early(60_000)].map(inSight), [true, true, true]);
  assert.deepEqual([{sold_out: true}, {wait_seconds: 301}, early(3_600_000)].map(inSight), [false, false, false]);
});
