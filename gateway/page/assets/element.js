import {challengeIn} from "./challenge.js";
import {styledRoot} from "./dom.js";
import {Shoppers} from "./series.js";
import {Shopper} from "./shopper.js";
import {View} from "./view.js";
import {baseOf, wordingOf} from "./wording.js";

/** @import {Bearer, CardEvent} from "./types.d.ts" */

const TICK = 200; // milliseconds between two drawings of the countdown
const REVEAL_FOR = 3000; // a new order is kept in view this long, since it grows when the shop has taken it

/** <flash-sale sale="ID">. It sends a bubbling "flash-order" event whenever an order appears or changes state. */
class FlashSale extends HTMLElement {
  static observedAttributes = ["sale", "lang"];

  #root = styledRoot(this);
  /** @type {Bearer} */
  #bearer;
  /** @type {{shoppers: Shoppers, view: View, life: AbortController}|undefined} */
  #running;
  /**
   * The state in which the page was last told of each order.
   * @type {Map<string, string>}
   */
  #announced = new Map();
  #wonAt = -Infinity;
  /** Holds a room's challenge. It is the element's own child, which the card shows through a slot. */
  #challengeBox = Object.assign(document.createElement("div"), {slot: "challenge"});
  #solve = challengeIn(this.#challengeBox);

  constructor() {
    super();
    this.#bearer = this.bearer; // the shop may have set it before this script ran
    Reflect.deleteProperty(this, "bearer");
  }

  get bearer() {
    return this.#bearer;
  }

  /** @param {Bearer} bearer */
  set bearer(bearer) {
    if (bearer === this.#bearer) return;
    this.#bearer = bearer;
    if (bearer) this.#running?.shoppers.identify();
    else this.#running?.shoppers.refresh();
  }

  /** @param {string} name */
  attributeChangedCallback(name) {
    if (name === "lang" && this.#running) this.#running.view = this.#newView(this.#running.shoppers);
    this.#sync();
  }

  connectedCallback() {
    this.#sync();
  }

  /** An element that is only being moved is connected again by then, and keeps its purchase. */
  disconnectedCallback() {
    queueMicrotask(() => this.#sync());
  }

  /** Runs shoppers for the sale that the element names, and none while it names none or is out of the page. */
  #sync() {
    const saleId = this.isConnected ? this.getAttribute("sale")?.trim() : "";
    if (this.#running && this.#running.shoppers.id !== saleId) {
      this.#running.shoppers.stop();
      this.#running.life.abort();
      this.#running = undefined;
      this.#root.replaceChildren();
    }
    if (saleId && !this.#running) this.#start(saleId);
    this.#draw();
  }

  /** @param {string} saleId */
  #start(saleId) {
    const shoppers = new Shoppers(saleId, (id, changed) => new Shopper(id, () => this.#bearer, changed, (challenge, shown) => {
      if (this.#challengeBox.parentNode !== this) this.append(this.#challengeBox);
      return this.#solve(challenge, shown);
    }), (event) => this.#draw(event));
    const life = new AbortController();
    const {signal} = life;
    this.#running = {shoppers, life, view: this.#newView(shoppers)};
    document.addEventListener("visibilitychange", () => document.hidden || shoppers.refresh(), {signal});
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      for (const {purchase} of shoppers.all) purchase?.disown();
      shoppers.refresh();
    }, {signal});
    addEventListener("online", () => shoppers.refresh(), {signal});
    // The page was in view all along. Hiding its order now could take a link from under the pointer.
    addEventListener("focus", () => shoppers.identify(), {signal});
    addEventListener("storage", ({key}) => {
      for (const shopper of shoppers.all) {
        if (key === shopper.kept.key) shopper.storageChanged();
        if (key === shopper.kept.placesKey) shopper.line.storageChanged();
      }
    }, {signal});
    const timer = setInterval(() => document.hidden || this.#draw(), TICK);
    signal.onabort = () => clearInterval(timer);
    shoppers.refresh();
  }

  /** @param {Shoppers} shoppers */
  #newView(shoppers) {
    const view = new View(wordingOf(this), this.hasAttribute("whole-page") ? "h1" : "h2", {
      buy: (wish) => shoppers.shown.buy(wish),
      redraw: () => this.#draw(),
      another: () => shoppers.shown.dispatch({type: "another_wanted"}),
      search: () => shoppers.search(),
      change: () => shoppers.shown.entrant?.wantChange(),
      withdraw: () => shoppers.shown.entrant?.change(null),
      leave: () => shoppers.shown.line.leave(),
    });
    this.#root.replaceChildren(view.card);
    return view;
  }

  /** @param {CardEvent} [event] that changed the card */
  #draw(event) {
    if (!this.#running) return;
    const {shoppers, view} = this.#running;
    const now = performance.now();
    const screen = shoppers.screen(now);
    view.draw(screen, {base: baseOf(this), ownPage: shoppers.gateway.ownPage});
    if (screen.sale && this.hasAttribute("whole-page")) document.title = screen.sale.title;
    if (event?.type === "purchase_won") this.#wonAt = now;
    for (const {order} of screen.orders) {
      if (this.#announced.get(order.id) === order.state) continue;
      this.#announced.set(order.id, order.state);
      if (now < this.#wonAt + REVEAL_FOR) view.revealOrder();
      this.dispatchEvent(new CustomEvent("flash-order", {detail: structuredClone(order), bubbles: true}));
    }
  }
}

if (!customElements.get("flash-sale")) customElements.define("flash-sale", FlashSale);
