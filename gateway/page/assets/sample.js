import {raffleScreenOf} from "./raffle_screen.js";
import {NOT_ENTERING} from "./raffle_state.js";
import {screenOf} from "./screen.js";
import {NEW_CARD} from "./state.js";
import {View} from "./view.js";
import {Wording} from "./wording.js";

/** @import {Card, Sale} from "./types.d.ts" */

/** <flash-sample> is the card of a sale that does not exist yet, as a signed-in buyer would see it. It makes no request. */
class FlashSample extends HTMLElement {
  #view = new View(new Wording(LANGUAGES[0]), "h2", {buy() {}, redraw() {}, another() {}, search() {}, leave() {}, change() {}, withdraw() {}});

  constructor() {
    super();
    const [root, sheet] = [this.attachShadow({mode: "open"}), new CSSStyleSheet()];
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    root.append(this.#view.card);
  }

  /** @param {Sale} sale */
  set sale(sale) {
    const now = performance.now();
    /** @type {Card} */
    const card = {
      ...NEW_CARD, sale, clockOffset: Date.parse(sale.now) - now, reach: "reached", identity: "known", buyer: "sample",
      entering: {...NOT_ENTERING, look: "answered"},
    };
    const screen = raffleScreenOf(screenOf(card, now), card, now);
    this.#view.draw({...screen, offersSearch: false}, {base: document.baseURI, ownPage: ""});
  }
}

customElements.define("flash-sample", FlashSample);
