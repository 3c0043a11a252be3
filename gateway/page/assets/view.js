import {make, write} from "./dom.js";
import {LineView} from "./line_view.js";
import {hasSeveralPrices, leadingPrice, longestPrice, priceOf} from "./product.js";
import {ProductView} from "./product_view.js";
import {rafflePart} from "./raffle_loader.js";
import {webLink, withReturn} from "./wording.js";

/** @import {EntryView} from "./raffle_view.js" */
/** @import {Screen, ShownOrder, Wish} from "./types.d.ts" */
/** @import {Wording} from "./wording.js" */

/** @typedef {{base: string, ownPage: string}} Links what paths are resolved against, and the sale's own page */

/** The text of the form's button for each action that it can take. */
const BUTTON_TEXTS = {buy: "buy", join: "join", join_draw: "join_draw", join_sold_out: "join_sold_out", enter: "entry_enter"};

/** For this many milliseconds after the controls have moved, they take no tap: it was aimed at what was there before. */
const SETTLE_FOR = 1000;

/** Draws a Screen. Controls are made once and then changed in place, so that focus and input survive. */
export class View {
  /** @type {{id: string, input: HTMLInputElement, title: HTMLElement, price: HTMLElement, left: HTMLElement}[]} */
  #choices = [];
  #drawnOrders = "";
  /** The terms that take up space, as last drawn. */
  #drawnTerms = "";
  /** Whether a choice goes to the buyer's place at once. */
  #isBesidePlace = false;
  /** @type {EntryView|undefined} */
  #entryView;
  #layout = "none";
  #drawnDate = "";
  #settledAt = 0;

  /**
   * @param {Wording} wording
   * @param {"h1"|"h2"} heading the title's tag
   * @param {{buy: (wish: Wish) => void} & Record<"redraw"|"another"|"search"|"leave"|"change"|"withdraw", () => void>} actions
   */
  constructor(wording, heading, actions) {
    this.wording = wording;
    this.state = make("span", {class: "state", role: "status"});
    this.clockLabel = make("span");
    this.clock = make("b");
    this.timer = make("span", {class: "clock muted", role: "timer"}, this.clockLabel, this.clock);
    this.product = new ProductView(heading);
    this.price = make("span", {class: "price"});
    this.priceBox = make("span", {class: "price-box"}, this.price);
    this.stock = make("span", {class: "muted stock"});
    this.choices = make("div", {class: "choices"});
    this.variants = make("fieldset", {}, make("legend", {class: "muted"}, wording.text("variant")), this.choices);
    this.quantity = make("input", {type: "number", name: "quantity", min: "1", value: "1", inputmode: "numeric", required: ""});
    this.quantityRow = make("label", {class: "row"}, make("span", {class: "muted"}, wording.text("quantity")), this.quantity);
    this.buy = make("button", {class: "action buy"});
    this.signIn = make("a", {class: "action sign-in"});
    this.ownPage = make("a", {class: "action own-page"});
    this.changeHint = make("small", {class: "muted"}, wording.text("change_choice"));
    this.form = make("form", {novalidate: ""}, this.variants, this.quantityRow, this.changeHint, this.buy, this.signIn, this.ownPage);
    this.orders = make("div", {class: "orders", "aria-live": "polite", tabindex: "-1"});
    this.line = new LineView(wording, actions.leave);
    this.entry = make("div", {class: "line entry", tabindex: "-1"});
    this.entryActions = {withdraw: actions.withdraw, change: () => this.#openForm(actions.change)};
    this.another = make("button", {class: "another"}, wording.text("buy_another"));
    this.notice = make("p", {class: "notice muted", role: "status"});
    this.find = make("button", {class: "find muted"}, wording.text("find_order"));
    this.stateRow = make("div", {class: "row"}, this.state, this.timer);
    this.priceRow = make("div", {class: "row"}, this.priceBox, this.stock);
    this.card = make("section", {class: "card", part: "card", lang: wording.language.locale, dir: wording.language.direction},
      this.stateRow, this.product.row, this.priceRow, this.entry, this.orders, this.line.panel, this.line.lapse, this.form, this.another, this.notice, this.find);

    this.form.onsubmit = (event) => {
      event.preventDefault();
      const isOffered = !this.form.hidden && !this.buy.hidden && this.buy.getAttribute("aria-disabled") !== "true";
      if (isOffered && performance.now() >= this.#settledAt && this.form.reportValidity()) actions.buy(this.#chosen());
    };
    this.form.oninput = () => {
      if (this.#isBesidePlace && this.form.checkValidity()) actions.buy(this.#chosen());
      actions.redraw();
    };
    this.another.onclick = () => this.#openForm(actions.another);
    this.find.onclick = actions.search;
  }

  /** @param {() => void} ask for the form */
  #openForm(ask) {
    ask();
    this.form.tabIndex = -1;
    this.form.focus();
  }

  /** @returns {Wish} */
  #chosen() {
    const variant = this.#choices.find(({input}) => input.checked)?.id ?? "";
    return {variant, quantity: this.quantityRow.hidden ? 1 : this.quantity.valueAsNumber};
  }

  /**
   * @param {Screen} screen
   * @param {Links} links
   */
  draw({sale, heldVariant, form, line, lapse, entry, orders, offersAnother, offersSearch, notice}, links) {
    const {wording} = this;
    const hadFocus = this.form.matches(":focus-within");
    const lineHadFocus = this.line.panel.matches(":focus-within");
    const entryFocus = this.entry.matches(":focus-within") && (this.entry.querySelector(":focus") ?? this.entry);
    const wasFormHidden = this.form.hidden;
    const heightBefore = this.#heightIfTermsChanged(sale);
    this.stateRow.hidden = this.priceRow.hidden = !sale;
    this.product.draw(sale ?? {title: wording.text("page_title")}, links.base);
    this.form.hidden = !form;
    this.#isBesidePlace = Boolean(form?.wish);
    if (sale) this.#drawSale(sale);
    if (sale && form) this.#drawForm(sale, form, links);
    if (form?.preset && wasFormHidden) this.#drawWish(form.preset);
    if (sale) this.#drawPrice(sale, form && !lapse ? this.#chosen().variant : heldVariant);
    // The place keeps what it wants while nobody is signed in, so a choice would mislead.
    if (lapse) this.variants.hidden = this.quantityRow.hidden = true;
    this.#drawOrders(orders, links);
    this.line.draw(line);
    this.line.drawLapse(lapse);
    this.#drawEntry(entry);
    const isNextDate = Boolean(sale && this.#drawnDate && sale.id !== this.#drawnDate);
    this.#drawnDate = sale?.id ?? this.#drawnDate;
    const layout = line ? line.wish ? line.headline : "joining" : entry ? `entry ${Boolean(form)}` : "none";
    this.#settle(layout, isNextDate || heightBefore > 0 && heightBefore !== this.card.offsetHeight);
    if (hadFocus && !form) (line ? this.line.panel : entry ? this.entry : this.orders).focus({preventScroll: true});
    if (lineHadFocus && !line) (form ? this.buy : this.orders).focus({preventScroll: true});
    if (entryFocus && entryFocus.closest("[hidden]")) (entry ? this.entry : form ? this.buy : this.orders).focus({preventScroll: true});
    this.another.hidden = !offersAnother;
    this.find.hidden = !offersSearch;
    write(this.notice, notice ? notice.words ?? wording.text(notice.key, notice.time ? {time: wording.moment(notice.time + 59_999)} : {}) : "");
  }

  /** @param {Screen["entry"]} entry */
  #drawEntry(entry) {
    this.entry.hidden = !entry;
    if (entry && rafflePart) (this.#entryView ??= new rafflePart.EntryView(this.wording, this.entry, this.entryActions)).draw(entry);
  }

  /**
   * Measuring costs a layout, so it is done only when the shop has changed something that can move the controls.
   * @param {Screen["sale"]} sale
   * @returns {number} or 0
   */
  #heightIfTermsChanged(sale) {
    const before = this.#drawnTerms;
    this.#drawnTerms = sale ? JSON.stringify([sale.title, sale.image, sale.url, sale.price, sale.variants.map(({title, price}) => [title, price])]) : "";
    return before && before !== this.#drawnTerms ? this.card.offsetHeight : 0;
  }

  /**
   * Keeps the second half of a double tap from undoing the first, and a tap from meeting what has moved under it.
   * @param {string} layout names the controls that are there
   * @param {boolean} haveControlsChanged they have moved with the terms, or now belong to another date
   */
  #settle(layout, haveControlsChanged) {
    if (layout !== this.#layout || haveControlsChanged) this.#settledAt = performance.now() + SETTLE_FOR;
    this.#layout = layout;
    this.card.classList.toggle("settling", performance.now() < this.#settledAt);
  }

  /** Brings the newest order into view, and keeps it there while it grows by a deadline and a link. */
  revealOrder() {
    this.orders.firstElementChild?.scrollIntoView({block: "nearest"});
  }

  /** @param {NonNullable<Screen["sale"]>} sale */
  #drawSale(sale) {
    const {wording} = this;
    this.state.dataset.state = sale.state;
    write(this.state, wording.text(sale.label ?? sale.state));
    write(this.stock, `${wording.text("remaining", {count: sale.remaining})} · ${wording.text("per_buyer", {count: sale.per_buyer})}`);
    this.timer.hidden = sale.state === "ended";
    write(this.clockLabel, wording.text(sale.clockLabel ?? (sale.state === "upcoming" ? "starts_in" : "ends_in")));
    write(this.clock, wording.countdown(sale.secondsLeft));
  }

  /**
   * @param {NonNullable<Screen["sale"]>} sale
   * @param {string} chosen a variant's id, or ""
   */
  #drawPrice(sale, chosen) {
    const {amount, isLowest} = leadingPrice(sale, chosen);
    const price = this.wording.money(amount, sale.currency);
    write(this.price, isLowest ? this.wording.text("price_from", {price}) : price);
    // The box keeps room for the longest price, or a choice could change the row's lines and move under the finger.
    const longest = hasSeveralPrices(sale) ? this.wording.text("price_from", {price: this.wording.money(longestPrice(sale), sale.currency)}) : "";
    if (this.priceBox.dataset.longest !== longest) this.priceBox.dataset.longest = longest;
  }

  /**
   * @param {NonNullable<Screen["sale"]>} sale
   * @param {NonNullable<Screen["form"]>} form
   * @param {Links} links
   */
  #drawForm(sale, {action, mostUnits, wish, text: ownText}, links) {
    this.#drawVariants(sale);
    if (wish && action !== "changing") this.#drawWish(wish);
    this.quantityRow.hidden = this.quantity.disabled = mostUnits < 2;
    this.quantity.max = String(mostUnits);
    this.signIn.hidden = action !== "sign_in";
    this.signIn.href = webLink(withReturn(sale.login_url, location.href), links.base);
    this.ownPage.hidden = action !== "own_page" || links.ownPage === location.href;
    this.ownPage.href = links.ownPage;
    write(this.signIn, this.wording.text(ownText ?? "sign_in"));
    write(this.ownPage, this.wording.text(ownText ?? "own_page"));
    this.changeHint.hidden = action !== "change" && action !== "changing";
    this.buy.hidden = action === "sign_in" || action === "own_page" || !this.changeHint.hidden;
    const text = /** @type {Partial<Record<string, string>>} */ (BUTTON_TEXTS)[action];
    this.buy.setAttribute("aria-disabled", String(!text)); // a disabled button would drop the focus
    write(this.buy, this.wording.text(ownText ?? text ?? (action === "closed" ? sale.state : action === "buying" || action === "joining" ? action : "buy")));
  }

  /**
   * Sets the form to what a place wants, which is what will be bought. It may have been chosen in another page, or a
   * change may have been refused. Only a quantity that is still being typed is left alone.
   * @param {Wish} wish
   */
  #drawWish(wish) {
    for (const {id, input} of this.#choices) input.checked = id === wish.variant;
    const isBeingTyped = this.quantity.matches(":focus:invalid");
    if (!isBeingTyped && this.quantity.valueAsNumber !== wish.quantity) this.quantity.valueAsNumber = wish.quantity;
  }

  /** @param {NonNullable<Screen["sale"]>} sale */
  #drawVariants(sale) {
    const {variants} = sale;
    const hasLine = Boolean(sale.place_url); // in which one can wait for what is sold out
    const showsPrices = hasSeveralPrices(sale);
    this.variants.hidden = variants.length === 0;
    if (variants.map(({id}) => id).join() !== this.#choices.map(({id}) => id).join()) {
      this.#choices = variants.map(({id}) => ({
        id, input: make("input", {type: "radio", name: "variant", value: id, required: ""}),
        title: make("bdi"), price: make("span", {class: "choice-price"}), left: make("small"),
      }));
      this.choices.replaceChildren(...this.#choices.map(({input, title, price, left}) => make("label", {class: "choice"}, input, title, price, left)));
    }
    variants.forEach((variant, i) => {
      const {input, title, price, left} = this.#choices[i];
      input.disabled = variant.remaining <= 0 && !hasLine || Boolean(variant.entrants_only);
      input.checked = !input.disabled && (input.checked || variants.length === 1);
      write(title, variant.title || variant.id);
      price.hidden = !showsPrices;
      write(price, showsPrices ? this.wording.money(priceOf(sale, variant), sale.currency) : "");
      write(left, this.wording.text(variant.entrants_only ? "entrants_only" : variant.remaining <= 0 ? "sold_out" : "remaining", {count: variant.remaining}));
    });
  }

  /**
   * @param {ShownOrder[]} orders
   * @param {Links} links
   */
  #drawOrders(orders, links) {
    const drawn = JSON.stringify([orders, links]);
    if (drawn === this.#drawnOrders) return;
    this.#drawnOrders = drawn;
    const {wording} = this;
    this.orders.replaceChildren(...orders.map(({order, date, headline, title, payable, total}) => {
      const payment = payable && webLink(order.payment_url, links.base);
      return make("div", {class: "order", "data-state": headline.replace("order_", "")},
        make("strong", {}, wording.text(headline)),
        make("p", {}, make("bdi", {}, title), ` × ${order.quantity}`, total ? ` · ${wording.money(total, order.currency)}` : ""),
        date ? make("p", {class: "muted date"}, wording.moment(date)) : "",
        payable && order.pay_by ? make("p", {class: "muted deadline"}, wording.text("pay_by", {time: wording.moment(order.pay_by)})) : "",
        payment ? make("a", {class: "action pay", href: payment}, wording.text("pay")) : "",
        make("small", {}, wording.text("order_number", {id: order.id})));
    }));
  }
}
