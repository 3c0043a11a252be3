import assert from "node:assert/strict";
import {test} from "node:test";

import {Choices, choicesOf, mistakeIn, termsOf} from "../src/choices";
import "../src/fields";

const scheduledAt = new Date("2030-01-01T00:00:00.900Z");
const tiers = (choices: Choices) => termsOf(choices, scheduledAt).tiers?.map(({name, where = {}, chances}) => `${name} ${Object.keys(where).join("+")} ${chances}`);

void test("a new drop puts later accounts last, unless that is unticked", () => {
  assert.deepEqual(termsOf(choicesOf({}, []), scheduledAt).tiers, [{name: "new", where: {"claim:created_at": {after: "2030-01-01T00:00:00Z"}}, chances: "last"}]);
  assert.equal(JSON.stringify(termsOf(choicesOf({flashgateNewLast: false}, []), scheduledAt)), `{"pay_within":"10m","room":{"rate":"2/2000ms"}}`);
});

void test("in a presale, neither a new account nor a regular gets in without the group", () => {
  assert.deepEqual(tiers(choicesOf({flashgateMembers: "only", flashgateRegularOrders: 2}, ["1"])), [
    "new claim:groups+claim:created_at last", "regulars claim:groups+claim:orders 3", "members claim:groups 1", "others  none",
  ]);
});

void test("members come first, unless their account is new", () => {
  assert.deepEqual(tiers(choicesOf({flashgateMembers: "first", flashgateRegularOrders: 2, flashgateRegularChances: 5}, ["1"])), [
    "new claim:created_at last", "members claim:groups first", "regulars claim:orders 5",
  ]);
});

void test("choices that do not fit together are mistakes", () => {
  const start = new Date("2999-01-01T00:00:00Z");
  assert.deepEqual([
    mistakeIn({members: "only"}, 1, start), mistakeIn({groups: ["1"]}, 1, start), mistakeIn({perHousehold: 1}, 2, start),
    mistakeIn({entriesOpenAt: start.toISOString()}, 1, start), mistakeIn({entriesOpenAt: "2020-01-01T00:00:00Z"}, 1, new Date("2021-01-01")),
    mistakeIn({entriesOpenAt: "2020-01-01T00:00:00Z"}, 101, start), mistakeIn({entriesOpenAt: "2020-01-01T00:00:00Z", perHousehold: 100}, 100, start),
  ], ["members_and_groups", "members_and_groups", "household_below_buyer", "entries_before_start", "entries_before_start", "raffle_per_buyer", undefined]);
});
