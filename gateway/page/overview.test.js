import assert from "node:assert/strict";
import {test} from "node:test";

import {arrange, byDayAndTime, standingOf, withFigures} from "./assets/overview_screen.js";
import {Wording} from "./assets/wording.js";

process.env.TZ = "Europe/Berlin";

const HOUR = 3_600_000;
const FREE = {pointedAt: "", focused: ""};
const sale = (id, hour, more = {}) => ({id, title: id, start: Math.round(hour * HOUR), end: (hour + 1) * HOUR, remaining: 5, paused: false, ...more});
const summary = (rows) => rows.map(({sale, slot, isGone}) => `${sale.title}@${slot / HOUR}${isGone ? " gone" : ""}`).join();

test("a sale opens and ends by the clock, and an unknown stock is not sold out", () => {
  for (const [more, hour, want] of [
    [{}, 0.5, "upcoming 1800"], [{}, 1, "open 3600"], [{}, 2, "ended 0"], [{remaining: 0}, 1.5, "sold_out 1800"],
    [{remaining: null}, 1.5, "open 1800"], [{paused: true}, 0.75, "paused 900"],
  ]) {
    const {state, secondsLeft} = standingOf({sale: sale("a", 1, more), isGone: false}, hour * HOUR);
    assert.equal(`${state} ${secondsLeft}`, want);
  }
});

test("a raffle counts down to its entries and its draw, and is then for entrants until its list is empty", () => {
  for (const [more, hour, want] of [
    [{}, 0.25, "raffle raffle_opens_in 900"], [{}, 0.5, "raffle_open raffle_draw_in 1800"], [{paused: true}, 0.5, "paused starts_in 1800"],
    [{isForEntrants: true}, 1, "entrants_only ends_in 3600"], [{}, 1, "open ends_in 3600"], [{isForEntrants: true}, 2, "ended ends_in 0"],
  ]) {
    const {label, clockLabel, secondsLeft} = standingOf({sale: sale("a", 1, {entries_open_at: new Date(HOUR / 2).toISOString(), ...more}), isGone: false}, hour * HOUR);
    assert.equal(`${label} ${clockLabel} ${secondsLeft}`, want);
  }
});

test("the figures of another list are given to no sale", () => {
  const list = {version: "1", sales: [{id: "a"}, {id: "b"}]};
  const remaining = (version) => withFigures(list, {version, remaining: [1, 2], paused: []}, [{id: "b", remaining: 9}]).map((each) => each.remaining);
  assert.deepEqual([remaining("1"), remaining("2")], [[1, 2], [null, 9]]);
});

test("nothing moves above the pointer, and the focused row stays", () => {
  const shown = arrange([], [sale("a", 1), sale("b", 2), sale("c", 3)], FREE);
  const latest = [sale("early", 0), sale("c", 0.5), sale("b", 2, {title: "B", remaining: 1}), sale("late", 4)];
  const pointed = arrange(shown, latest, {...FREE, pointedAt: "b"});
  assert.equal(summary(pointed), "a@1 gone,b@2,c@3,late@4");
  assert.equal(pointed[1].sale.remaining, 1);
  assert.equal(summary(arrange(pointed, latest, {...FREE, focused: "a"})), "early@0,c@0.5,a@1 gone,B@2,late@4");
  assert.equal(summary(arrange(pointed, latest, FREE)), "early@0,c@0.5,B@2,late@4");
});

test("days are the visitor's own, also when the clocks change", () => {
  const starts = ["2036-10-25T21:59:00Z", "2036-10-25T22:00:00Z", "2036-10-26T00:30:00Z", "2036-10-26T01:30:20Z", "2036-10-26T01:30:40Z", "2036-10-26T23:00:00Z"];
  const days = byDayAndTime(arrange([], starts.map((start) => sale(start, Date.parse(start) / HOUR)), FREE));
  const wording = new Wording({locale: "de", texts: {}});
  const written = [...days].map(([day, slots]) => [wording.day(day, Date.parse(starts[0])), ...[...slots].map(([slot, rows]) => `${wording.timeOfDay(slot)} ×${rows.length}`)]);
  assert.deepEqual(written, [
    ["Heute · Samstag, 25. Oktober", "23:59 ×1"], ["Morgen · Sonntag, 26. Oktober", "0:00 ×1", "2:30 ×1", "2:30 ×2"], ["Montag, 27. Oktober", "0:00 ×1"],
  ]);
});
