import assert from "node:assert/strict";
import {test} from "node:test";

import {cardOf, isFixed, newDraft, nextDraft, requestOf, shownMistakes} from "./assets/draft.js";

const terms = {
  title: "Sneaker", price: "9.90", currency: "EUR", per_buyer: 2, listed: false, starts_at: "2036-11-11T10:00:07.250Z", ends_at: "2036-11-11T12:00:00Z",
  variants: [{id: "41", stock: 1}, {id: "42", stock: 0, checkout_url: "/cart/42"}, {id: "43", stock: 3, price: "12"}],
  room: {grace: "1m", challenge: {provider: "turnstile", site_key: "k"}}, of_a_later_release: {deep: ["x"]},
};
const sale = {id: "drop", tag: "t1", state: "upcoming", now: "2036-11-01T00:00:00Z", terms};
const typed = (draft, values) => Object.entries(values).reduce((last, [field, value]) => nextDraft(last, {type: "draft_typed", field, value}), draft);

test("an edit sends back all that it was given, also what the form has no field for", () => {
  const {path, headers, body} = requestOf(newDraft("edit", sale));
  assert.deepEqual([path, headers, body], ["sales/drop", {"If-Match": '"t1"'}, terms]);
});

test("a copy has neither the id nor the times of the first, and never overwrites", () => {
  const {path, headers, body} = requestOf(typed(newDraft("copy", sale), {id: " a/b "}));
  assert.deepEqual([path, headers, body.starts_at, body.ends_at, body.variants], ["sales/a%2Fb", {"If-None-Match": "*"}, undefined, undefined, terms.variants]);
});

test("a variant that is removed takes only its own values along", () => {
  const draft = nextDraft(newDraft("edit", sale), {type: "draft_variant_removed", index: 0});
  assert.deepEqual(requestOf(draft).body.variants, terms.variants.slice(1));
});

test("what a switch hides is not sent, and comes back with the switch", () => {
  const repeating = typed(newDraft("edit", sale), {"repeats": true, "has_room": false, "repeat.at": "10:00; 8 pm 22:00,", "repeat.for": "2h"});
  const {repeat, room, starts_at: start} = requestOf(repeating).body;
  assert.deepEqual([repeat, room, start], [{every: "day", at: ["10:00", "8 pm", "22:00"], for: "2h"}, undefined, undefined]);
  assert.deepEqual(requestOf(typed(repeating, {repeats: false, has_room: true})).body, terms);
});

test("a raffle takes the place of a room, and its copy needs a new opening", () => {
  const raffle = {opens_at: "2036-11-09T10:00:00.000Z", rate: "10/1s"};
  const draft = typed(newDraft("edit", sale), {"has_raffle": true, "raffle.opens_at": raffle.opens_at, "raffle.rate": raffle.rate});
  const {body} = requestOf(draft);
  assert.deepEqual([body.raffle, body.room, cardOf(draft, 0).raffle.opens_at, cardOf(draft, 0).place_url], [raffle, undefined, raffle.opens_at, undefined]);
  assert.deepEqual(requestOf(typed(draft, {has_room: true})).body, terms);
  assert.deepEqual(requestOf(newDraft("copy", {...sale, terms: body})).body.raffle, {rate: "10/1s"});
});

test("an edit and a copy keep the tiers and the limit of a household, until they are taken away", () => {
  const guards = {per_household: 2, tiers: [{name: "new", where: {"claim:user.created_at": {newer_than: "7d"}}, chances: "last"}]};
  for (const job of ["edit", "copy"]) {
    const draft = newDraft(job, {...sale, terms: {...terms, ...guards}});
    const {per_household, tiers} = requestOf(typed(draft, {title: "Other"})).body;
    assert.deepEqual({per_household, tiers}, guards);
    assert.deepEqual(requestOf(typed(draft, {has_tiers: false, per_household: ""})).body, requestOf(newDraft(job, sale)).body);
  }
});

test("a sale that has opened keeps its fixed terms", () => {
  const draft = newDraft("edit", {...sale, state: "open", now: "2036-11-11T11:00:00Z"});
  assert.deepEqual(["title", "variants[2].price", "variants[2].stock", "ends_at", "id"].map((field) => isFixed(draft, field)), [false, false, true, true, true]);
});

test("a mistake waits until its field is left, and an outdated check shows none", () => {
  const mistakes = [{field: "price", message: "wrong"}, {field: "title", message: "missing"}];
  const draft = typed(newDraft("create"), {price: "1,5"});
  const checked = nextDraft(draft, {type: "draft_checked", request: JSON.stringify(requestOf(draft)), mistakes});
  assert.deepEqual(shownMistakes(checked), []);
  assert.deepEqual(shownMistakes(nextDraft(checked, {type: "draft_field_left", field: "price"})), mistakes.slice(0, 1));
  assert.deepEqual(shownMistakes(nextDraft(checked, {type: "draft_sent"})), mistakes);
  assert.deepEqual(nextDraft(typed(draft, {price: "1.5"}), {type: "draft_checked", request: JSON.stringify(requestOf(draft)), mistakes}).mistakes, []);
});

test("the preview gets a whole sale, whatever has been typed", () => {
  const card = cardOf(typed(newDraft("create"), {price: "abc", currency: "€", stock: "-1", image: "javascript:x"}), 0);
  assert.deepEqual([card.price, card.currency, card.remaining, card.image, card.state], ["0", "XXX", 1, "", "open"]);
  const {variants, remaining, state} = cardOf(newDraft("edit", sale), 0);
  assert.deepEqual([variants.map(({price}) => price), remaining, state], [["9.90", "9.90", "12"], 4, "upcoming"]);
});
