import {styledRoot} from "./dom.js";
import {BASE} from "./gateway.js";
import {OverviewFeed} from "./overview_feed.js";
import {OverviewView} from "./overview_view.js";
import {baseOf, webLink, wordingOf} from "./wording.js";

/** <flash-sales>, which lists the sales by day and hour. */
class FlashSales extends HTMLElement {
  static observedAttributes = ["lang", "base", "sale-url"];

  #root = styledRoot(this);
  #feed = new OverviewFeed(() => this.#draw());
  /** @type {OverviewView|undefined} */
  #view;
  /** @type {AbortController|undefined} */
  #life;
  #timer = 0;

  attributeChangedCallback() {
    this.#view = undefined;
    if (this.#life) this.#draw();
  }

  connectedCallback() {
    const {signal} = this.#life = new AbortController();
    const refresh = () => document.hidden || this.#feed.poller.restart();
    document.addEventListener("visibilitychange", refresh, {signal});
    addEventListener("online", refresh, {signal});
    this.#draw();
    this.#feed.poller.restart();
  }

  disconnectedCallback() {
    this.#life?.abort();
    this.#life = undefined;
    this.#feed.poller.stop();
    clearTimeout(this.#timer);
  }

  #draw() {
    if (!this.#view) {
      this.#view = new OverviewView(wordingOf(this), this.hasAttribute("whole-page"));
      this.#root.replaceChildren(this.#view.card);
    }
    const base = baseOf(this);
    const pattern = this.getAttribute("sale-url") || `${BASE}sales/{id}/page`;
    this.#view.drawSales(this.#feed, {base, toSale: (id) => webLink(pattern.replaceAll("{id}", encodeURIComponent(id)), base)});
    this.#tick();
  }

  /** The countdowns are drawn once a second, just after the gateway's clock has turned. A hidden page draws none. */
  #tick() {
    clearTimeout(this.#timer);
    const time = performance.now() + this.#feed.clockOffset;
    this.#view?.drawTime(time);
    this.#timer = setTimeout(() => document.hidden || this.#tick(), 1010 - time % 1000);
  }
}

if (!customElements.get("flash-sales")) customElements.define("flash-sales", FlashSales);
