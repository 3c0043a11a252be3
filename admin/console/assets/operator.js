import {api, LONG, token} from "./api.js";
import {isAuditDue} from "./figures.js";
import {screenOf} from "./screen.js";
import {auditBasis, auditFigures, fresh, newState, nextState, pathOf, shownRoom} from "./state.js";

/** @import {Answer, Request} from "./api.js" */
/** @import {Audit, ConsoleEvent, Counts, Documents, History, ListedSale, Order, Read, Source} from "./types.d.ts" */

/** @type {Record<Source, number>} milliseconds from one answer to the next question */
const PERIODS = {process: 1000, rules: 1000, rooms: 1000, list: 2000, sale: 1000, tally: 1000, orders: 1000, order: 1000, changes: 2000};
/** What a hidden tab goes on reading, for its title and its charts. */
const READ_WHILE_HIDDEN = ["process", "rules", "rooms", "sale", "tally"];
const SOURCES = /** @type {Source[]} */ (Object.keys(PERIODS));
/** How many rows that a list's page no longer has are read one by one, each time. A tall window shows about as many. */
const MAX_STRAY_ROWS = 50;
/** Longer than the two clicks of a double click are apart. */
const SWITCH_REST = 1000;
const HISTORY = "flashgate.history";
/** @type {(keyof History)[]} */
const KEPT = ["saleId", "samples", "roomId", "roomSamples", "draft"];

/** The console's dealings with the admin API. It turns what happens into events, and holds the state that they make. */
export class Operator {
  state = newState(Date.now());
  /**
   * The latest question for each document. The answer to any other is dropped.
   * @type {Map<Source, {path: string, nextAt: number}>}
   */
  #questions = new Map();

  /**
   * @param {() => void} changed
   * @param {{isInUse: (id: string) => boolean, isInView: (id: string, row: number) => boolean}} lists as the page has them
   */
  constructor(changed, lists) {
    this.changed = changed;
    this.lists = lists;
  }

  /** @param {ConsoleEvent} event */
  dispatch(event) {
    const before = this.state;
    this.state = nextState(before, event, Date.now());
    if (this.state.signedIn && KEPT.some((name) => this.state[name] !== before[name])) {
      const history = Object.fromEntries(KEPT.map((name) => [name, this.state[name]]));
      // A challenge's secret is not kept, and after a reload no answer can come to a form that was being sent.
      sessionStorage.setItem(HISTORY, JSON.stringify(history, (key, value) => key.endsWith("secret") || key === "sending" ? undefined : value));
    }
    this.tick();
  }

  /** Asks for whatever is due. Each document has its own pace, so one that hangs holds up no other. */
  tick() {
    const now = Date.now();
    for (const source of SOURCES) {
      const path = pathOf(this.state, source);
      const last = this.#questions.get(source);
      const isDue = path !== last?.path || now >= last.nextAt && (!document.hidden || READ_WHILE_HIDDEN.includes(source));
      if (!path) this.#questions.delete(source);
      else if (isDue) this.#read(source, path);
    }
    const sale = fresh(this.state.readings.sale, now);
    if (sale && !document.hidden && isAuditDue(this.state.audit, sale, now)) this.audit();
    this.changed();
  }

  /** Signs in, and goes back to the selection, the charts and the unsaved form that this tab had before a reload. */
  signIn() {
    this.#questions.clear();
    /** @type {?History} */
    const history = JSON.parse(sessionStorage.getItem(HISTORY) ?? "null");
    this.dispatch({type: "signed_in"});
    if (history) this.dispatch({type: "restored", history});
  }

  /** @param {string} why */
  signOut(why) {
    sessionStorage.clear();
    this.dispatch({type: "signed_out", why});
  }

  async audit() {
    const sale = this.state.readings.sale.value;
    if (!sale || this.state.audit.running) return;
    this.dispatch({type: "audit_began"});
    /** @type {Answer<Audit>} */
    const {value: result, error} = await api(`sales/${sale.id}/audit`, {timeout: LONG});
    this.dispatch({type: "audit_ended", saleId: sale.id, basis: auditBasis(sale), figures: auditFigures(sale), result, error});
  }

  async confirm() {
    const {dialog} = screenOf(this.state, Date.now());
    if (!dialog?.isReady) return;
    const {path, method, body, isLong, isTrial, done} = dialog.question;
    this.dispatch({type: "dialog_sent"});
    /** @type {Answer<Counts>} */
    const {value, error} = await this.send(path, {method, body, isTrial, timeout: isLong ? LONG : undefined});
    if (value && isTrial) this.dispatch({type: "dialog_tried", trial: value});
    else this.dispatch({type: "dialog_answered", text: error ?? done(value), refused: !value});
  }

  resume() {
    return this.#resume(`sales/${this.state.saleId}/resume`, "The sale is resumed.");
  }

  resumeRoom() {
    return this.#resume(`rooms/${shownRoom(this.state)?.id}/resume`, "Admissions are resumed.");
  }

  purge() {
    return this.#change("cache/purge", {}, "The cache is emptied.");
  }

  sendCrowd() {
    return this.#change("crowd", {sale_id: this.state.saleId}, "A crowd is on its way.");
  }

  /** @param {Order} order */
  retry(order) {
    return this.#change(`sales/${order.sale_id}/orders/${order.id}/retry`, {}, "The order is sent to the shop again.");
  }

  /** @returns {Promise<?File>} all orders that the filter chooses */
  async export() {
    const {saleId, filter: {id, buyer, reference, state, sort}} = this.state;
    this.dispatch({type: "exporting", exporting: true});
    const query = new URLSearchParams({id, buyer, reference, state, sort});
    const {value, error} = await api(`sales/${saleId}/export?${query}`, {timeout: LONG, read: (response) => response.blob()});
    const backlog = this.state.readings.sale.value?.backlog;
    const warning = backlog === 0 ? "" : " Orders in the backlog may be missing.";
    this.dispatch({type: "exporting", exporting: false});
    this.dispatch({type: "told", text: error ?? `The orders are exported.${warning}`, refused: Boolean(error)});
    return value ? new File([value], `${saleId}-orders.csv`, {type: "text/csv"}) : null;
  }

  /**
   * @param {string} path
   * @param {string} done
   */
  async #resume(path, done) {
    this.dispatch({type: "switching", until: Infinity});
    await this.#change(path, {}, done);
    this.dispatch({type: "switching", until: Date.now() + SWITCH_REST});
  }

  /**
   * @param {string} path
   * @param {object} body
   * @param {string} done
   */
  async #change(path, body, done) {
    const {error} = await this.send(path, {body});
    this.dispatch({type: "told", text: error ?? done, refused: Boolean(error)});
  }

  /**
   * Sends a change, and has all documents read again, since what was asked before it may not show it.
   * @template {object} Value
   * @param {string} path
   * @param {Request<Value>} request
   */
  async send(path, request) {
    const answer = await api(path, request);
    this.#questions.clear();
    // A list that holds still may have a row that its filter no longer finds.
    if (answer.value && "sale_id" in answer.value) this.dispatch({type: "order_changed", order: /** @type {Order} */ (/** @type {object} */ (answer.value))});
    return answer;
  }

  /**
   * @param {Source} source
   * @param {string} path
   */
  async #read(source, path) {
    const question = {path, nextAt: Infinity};
    const asker = token.get();
    this.#questions.set(source, question);
    const {value, error, status} = source === "list" ? await this.#readList(path) : await api(path);
    const listId = source === "list" ? "sales" : source;
    const isHeld = this.lists.isInUse(listId) || Boolean(this.state.dialog);
    const strays = value && isHeld && (source === "list" || source === "orders") ? await this.#readStrays(listId, value) : [];
    if (this.#questions.get(source) !== question || asker !== token.get()) return;
    question.nextAt = Date.now() + PERIODS[source];
    if (status === 401 || status === 403 && source === "process") {
      this.signOut("That token does not open the console.");
      return;
    }
    this.dispatch(/** @type {Read} */ ({type: "read", source, path, value, error, strays, isGone: status === 404, isInUse: this.lists.isInUse(listId)}));
  }

  /**
   * A list that holds still can show rows that its page no longer has. Those in view are read one by one, so that they stay true.
   * @param {string} listId
   * @param {Partial<Documents["list"] & Documents["orders"]>} page
   */
  async #readStrays(listId, page) {
    const {saleId, readings: {list, orders}} = this.state;
    /** @type {(ListedSale|Order)[]} */
    const shown = (page.sales ? list.value?.sales : orders.value?.orders) ?? [];
    const onPage = new Set((page.sales ?? page.orders)?.map(({id}) => id));
    const strays = shown.filter(({id}, i) => !onPage.has(id) && this.lists.isInView(listId, i)).slice(0, MAX_STRAY_ROWS);
    return Promise.all(strays.map(async (row) => {
      const {value, status} = await api(page.sales ? `sales/${row.id}` : `sales/${saleId}/orders/${row.id}`);
      return value ?? {...row, parked: 0, state: status === 404 ? "deleted" : "unknown"};
    }));
  }

  /**
   * @param {string} path
   * @returns {Promise<Answer<Documents["list"]>>}
   */
  async #readList(path) {
    /** @type {Documents["list"]} */
    const list = {sales: [], next: ""};
    for (let pages = 0; pages < this.state.listPages && list.next !== undefined; pages++) {
      /** @type {Answer<Documents["list"]>} */
      const page = await api(`${path}&after=${encodeURIComponent(list.next)}`);
      if (!page.value) return page;
      list.sales.push(...page.value.sales);
      list.next = page.value.next;
    }
    return {value: list};
  }
}
