import {make, setAddress, write} from "./dom.js";
import {standingOf} from "./overview_screen.js";
import {productImage} from "./product_view.js";
import {webLink} from "./wording.js";

/** @import {OverviewLinks, Row} from "./overview_types.d.ts" */
/** @import {Wording} from "./wording.js" */

/** Draws one sale of the overview. Its height depends on its title and its image alone, so no figure moves another row. */
export class RowView {
  /** Whether the row is in the window or close to it. */
  isNear = false;
  #drawnTerms = "";
  #drawnStanding = "";

  /**
   * @param {Wording} wording
   * @param {string} saleId
   */
  constructor(wording, saleId) {
    this.wording = wording;
    this.link = make("a", {dir: "auto"});
    this.image = productImage();
    this.image.loading = "lazy";
    this.price = make("span", {class: "amount"});
    this.stock = make("span", {class: "muted stock"});
    this.state = make("span", {class: "state"});
    this.clockLabel = make("span");
    this.clock = make("b");
    this.item = make("li", {class: "sale", part: "sale", "data-sale": saleId},
      make("div", {class: "product"}, make("div", {class: "name"}, this.link, this.price), this.image),
      make("div", {class: "standing"}, this.state, this.stock),
      make("div", {class: "clock muted", role: "timer"}, this.clockLabel, this.clock));
  }

  /**
   * @param {Row} row
   * @param {OverviewLinks} links
   */
  drawTerms({sale}, links) {
    const {wording} = this;
    const terms = JSON.stringify([sale.title, sale.price, sale.from, sale.currency, sale.image, links.base]);
    if (terms === this.#drawnTerms) return;
    this.#drawnTerms = terms;
    const price = wording.money(sale.price, sale.currency);
    const picture = webLink(sale.image, links.base);
    write(this.link, sale.title);
    write(this.price, sale.from ? wording.text("price_from", {price}) : price);
    setAddress(this.link, "href", links.toSale(sale.id));
    setAddress(this.image, "src", picture);
    this.image.hidden = !picture;
  }

  /**
   * @param {Row} row
   * @param {number} time by the gateway's clock
   */
  drawStanding(row, time) {
    const {wording} = this;
    const {state, label, clockLabel, secondsLeft} = standingOf(row, time);
    // A thousand countdowns would keep a phone busy, so those that nobody sees go by the minute.
    const standing = `${label} ${clockLabel} ${row.sale.remaining} ${this.isNear ? secondsLeft : `${Math.floor(secondsLeft / 60)} min`}`;
    if (standing === this.#drawnStanding) return;
    this.#drawnStanding = standing;
    const isOver = state === "ended";
    if (this.state.dataset.state !== state) this.state.dataset.state = state;
    write(this.state, wording.text(label));
    write(this.stock, row.sale.remaining && !isOver ? wording.text("remaining", {count: row.sale.remaining}) : "");
    write(this.clockLabel, isOver ? "" : wording.text(clockLabel));
    write(this.clock, isOver ? "" : wording.countdown(secondsLeft));
  }
}
