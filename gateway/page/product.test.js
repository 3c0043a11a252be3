import assert from "node:assert/strict";
import {test} from "node:test";

import {leadingPrice, leadsTo} from "./assets/product.js";
import {screenOf} from "./assets/screen.js";
import {NEW_CARD} from "./assets/state.js";

const saleOf = (...variants) => ({price: "70.00", variants: variants.map(([id, price, remaining = 1]) => ({id, price, remaining}))});

test("the leading price is the chosen variant's, or the lowest that can be had", () => {
  for (const [sale, chosen, amount, isLowest] of [
    [saleOf(), "", "70.00", false],
    [saleOf(["s", "80.00"], ["m", "80"]), "", "80.00", false],
    [saleOf(["s", "100.00"], ["m", "95.00"]), "", "95.00", true],
    [saleOf(["s", "100.00"], ["m", "95.00"]), "s", "100.00", false],
    [saleOf(["s", "80.00", 0], ["m", "95.00"]), "", "95.00", true],
    [saleOf(["s", "80.00", 0], ["m", "95.00", 0]), "", "80.00", true],
    [saleOf(["s"], ["m"]), "m", "70.00", false],
  ]) {
    assert.deepEqual(leadingPrice(sale, chosen), {amount, isLowest}, JSON.stringify([sale, chosen]));
  }
});

test("a link leads to the open page however that is spelt, and to no other", () => {
  for (const [link, page, want] of [
    ["https://shop.example/p/shoe/", "http://www.shop.example/p/shoe?utm_source=x#top", true],
    ["https://shop.example/gr%c3%b6/", "https://shop.example/grö", true],
    ["https://shop.example/?p=12", "https://shop.example/?size=m&p=12", true],
    ["https://shop.example/?p=12", "https://shop.example/?p=13", false],
    ["https://shop.example/p/shoe", "https://shop.example/p/shoe-2", false],
    ["https://shop.example/p/shoe", "https://blog.example/p/shoe", false],
  ]) {
    assert.equal(leadsTo(link, page), want, `${link} on ${page}`);
  }
});

test("an order shows its total only once it is known to be no reservation", () => {
  const sale = {...saleOf(["s", "95.00"], ["m", "99.00"]), per_buyer: 2, starts_at: "2026-01-01", ends_at: "2026-01-02", state: "open"};
  const order = (variant, state = "confirmed") => ({id: variant, variant, state, quantity: 1, total: "80.00"});
  const screen = (fields) => screenOf({...NEW_CARD, identity: "known", buyer: "ann", sale, orders: [order("s")], ...fields}, 0);
  assert.equal(screen().orders[0].total, "80.00");
  assert.equal(screen({sale: {...sale, reserves: true}}).orders[0].total, "");
  assert.equal(screen({sale: null}).orders[0].total, "");

  assert.equal(screen({orders: [order("m", "expired"), order("s")]}).heldVariant, "s");
  assert.equal(screen({orders: [order("m"), order("s")]}).heldVariant, "");
  assert.equal(screen({identity: "asking"}).heldVariant, "");
});
