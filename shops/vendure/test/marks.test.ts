import assert from "node:assert/strict";
import {readFileSync} from "node:fs";
import {join} from "node:path";
import {test} from "node:test";

import {marksOf} from "../src/marks";

const cases = JSON.parse(readFileSync(join(__dirname, "../../../testdata/households.json"), "utf8")) as {
  households: Record<string, string[][]>;
  nobody: Record<string, string[]>;
};

function marks(kind: string, typed: string, key = "a key"): string[] {
  const [streetLine1, postalCode, city, countryCode] = typed.split("|");
  return marksOf(key, kind === "address" ? [{streetLine1, postalCode, city, countryCode}] : [], kind === "email" ? [typed] : [], kind === "phone" ? [typed] : []);
}

void test("each spelling of a household has its mark, and no other's", () => {
  for (const [kind, households] of Object.entries(cases.households)) {
    for (const spellings of households) {
      const own = marks(kind, spellings[0]);
      assert.deepEqual(households.flat().filter((other) => marks(kind, other).some((mark) => own.includes(mark))), spellings);
    }
  }
});

void test("what is empty, a filler or a pickup point makes no mark", () => {
  for (const [kind, texts] of Object.entries(cases.nobody)) {
    for (const typed of texts) assert.deepEqual(marks(kind, typed), [], typed);
  }
  assert.deepEqual(marksOf("a key", [{}], [undefined], [null]), []);
});

void test("an order has up to eight marks, each a hash under the shop's key", () => {
  const many = marksOf("a key", [{streetLine1: "A 1"}, {streetLine1: "B 1"}], ["ann@shop.example"], ["+49 30 9018201", "+49 30 9018202", "+49 30 9018203"]);
  assert.match(many.join(), /^([\da-f]{32},?){8}$/);
  assert.notDeepEqual(marks("email", "ann@shop.example"), marks("email", "ann@shop.example", "another key"));
});
