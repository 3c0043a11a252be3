import {make, write} from "./dom.js";
import {RowView} from "./overview_row.js";
import {arrange, byDayAndTime} from "./overview_screen.js";

/** @import {Listed, OverviewLinks, Row} from "./overview_types.d.ts" */
/** @import {Wording} from "./wording.js" */

/** @typedef {{section: HTMLElement, heading: HTMLElement, body: HTMLElement}} Group a day, or a time of day */

const HEADINGS = /** @type {const} */ (["h1", "h2", "h3", "h4"]);

/** Draws the overview. A sale keeps its elements for as long as it is shown, so that the focus survives. */
export class OverviewView {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Map<string, RowView>} */
  #rowViews = new Map();
  /** @type {Map<number, Group>} */
  #days = new Map();
  /** @type {Map<number, Group>} */
  #slots = new Map();
  /** The sale that the pointer was last on, until it leaves the list. */
  #pointedAt = "";
  /** The gateway's time at the last drawing. */
  #time = 0;
  #nearness = new IntersectionObserver((changes) => {
    for (const {target, isIntersecting} of changes) {
      const view = this.#rowViews.get(saleAround(target));
      if (view?.item === target) view.isNear = isIntersecting;
    }
    this.drawTime(this.#time);
  }, {rootMargin: "100% 0px"});

  /**
   * @param {Wording} wording
   * @param {boolean} isWholePage
   */
  constructor(wording, isWholePage) {
    this.wording = wording;
    this.headings = HEADINGS.slice(isWholePage ? 0 : 1);
    this.list = make("div", {class: "days"});
    this.notice = make("p", {class: "notice", role: "status"});
    this.card = make("section", {class: "card overview", part: "card", lang: wording.language.locale, dir: wording.language.direction},
      make(this.headings[0], {class: "title", part: "title"}, wording.text("overview_title")), this.list, this.notice);
    this.list.onpointerover = ({target}) => this.#pointedAt = saleAround(/** @type {Element} */ (target)) || this.#pointedAt;
    this.list.onpointerleave = () => this.#pointedAt = "";
  }

  /**
   * @param {{sales: ?Listed[], isOffline: boolean}} feed
   * @param {OverviewLinks} links
   */
  drawSales({sales, isOffline}, links) {
    const focused = saleAround(/** @type {ShadowRoot} */ (this.list.getRootNode()).activeElement);
    this.#rows = arrange(this.#rows, sales ?? [], {pointedAt: this.#pointedAt, focused});
    const [rowViews, days, slots] = [this.#rowViews, this.#days, this.#slots];
    [this.#rowViews, this.#days, this.#slots] = [new Map(), new Map(), new Map()];

    /** @param {Row} row */
    const drawRow = (row) => {
      const view = rowViews.get(row.sale.id) ?? new RowView(this.wording, row.sale.id);
      if (!rowViews.delete(row.sale.id)) this.#nearness.observe(view.item);
      this.#rowViews.set(row.sale.id, view);
      view.drawTerms(row, links);
      return view.item;
    };
    /** @param {[number, Row[]]} entry */
    const drawSlot = ([slot, rows]) => {
      const group = slots.get(slot) ?? newGroup("slot", this.headings[2], "ul", this.wording.timeOfDay(slot));
      this.#slots.set(slot, group);
      setChildren(group.body, rows.map(drawRow));
      return group.section;
    };
    setChildren(this.list, [...byDayAndTime(this.#rows)].map(([day, times]) => {
      const group = days.get(day) ?? newGroup("day", this.headings[1], "div", "");
      this.#days.set(day, group);
      setChildren(group.body, [...times].map(drawSlot));
      return group.section;
    }));
    for (const {item} of rowViews.values()) this.#nearness.unobserve(item); // those that have left

    const notice = isOffline ? "overview_offline" : !sales ? "loading" : this.#rows.length === 0 ? "overview_empty" : "";
    write(this.notice, notice && this.wording.text(notice));
  }

  /** @param {number} time by the gateway's clock */
  drawTime(time) {
    this.#time = time;
    for (const [day, {heading}] of this.#days) write(heading, this.wording.day(day, time));
    for (const row of this.#rows) this.#rowViews.get(row.sale.id)?.drawStanding(row, time);
  }
}

/** @param {?Element} element */
const saleAround = (element) => element?.closest("[data-sale]")?.getAttribute("data-sale") ?? "";

/**
 * @param {string} kind
 * @param {typeof HEADINGS[number]} headingTag
 * @param {"ul"|"div"} bodyTag
 * @param {string} title
 * @returns {Group}
 */
function newGroup(kind, headingTag, bodyTag, title) {
  const [heading, body] = [make(headingTag, {}, title), make(bodyTag)];
  return {section: make("div", {class: kind}, heading, body), heading, body};
}

/**
 * Never takes out a child that stays, since it would lose the focus. Those that stay must be in their old order.
 * @param {Element} parent
 * @param {Element[]} children
 */
function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
