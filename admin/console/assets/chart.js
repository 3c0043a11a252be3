import {byId, number} from "./dom.js";

/** @typedef {[time: number, arrived: number, remaining: number]} Sample */

const LONGEST = 15 * 60_000;
const SHORTEST = 30_000;
/** Gateways report once a second, each at its own moment, so a rate over less than this would flicker. */
const SMOOTHING = 1900;
const STORAGE = "flashgate.history";

/** What this tab has seen of the sale that it shows. It outlives a reload. */
export class History {
  /** @param {string} saleId */
  constructor(saleId) {
    const kept = JSON.parse(sessionStorage.getItem(STORAGE));
    this.saleId = saleId;
    /** @type {Sample[]} */
    this.samples = kept?.saleId === saleId ? kept.samples : [];
  }

  /** @param {Sample} sample */
  add(sample) {
    const [time, arrived] = sample;
    // Counts fall only when they started afresh.
    this.samples = this.samples.filter(([then, before]) => then < time && then > time - LONGEST && before <= arrived);
    this.samples.push(sample);
    sessionStorage.setItem(STORAGE, JSON.stringify(this));
  }

  /** Requests a second, at each sample. */
  rates() {
    let from = 0;
    return this.samples.map(([time, arrived], i) => {
      while (from + 1 < i && this.samples[from + 1][0] <= time - SMOOTHING) from++;
      const [then, before] = this.samples[from];
      return i === 0 ? 0 : 1000 * (arrived - before) / (time - then);
    });
  }
}

/**
 * @param {string} tag
 * @param {Record<string, string|number>} attributes
 * @param {string} [text]
 */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

/**
 * The top of an axis whose four steps are round numbers.
 * @param {number} highest
 */
function ceiling(highest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(highest / 4, 1)));
  return 4 * power * [1, 2, 2.5, 5, 10].find((step) => Number.isInteger(step * power) && 4 * step * power >= highest);
}

/**
 * @param {History} history
 * @param {number} total units
 */
export function drawChart(history, total) {
  const chart = byId("chart");
  const {samples} = history;
  const rates = history.rates();
  const stock = samples.map(([, , remaining]) => remaining);
  const box = {left: 42, right: chart.clientWidth - 42, top: 8, bottom: chart.clientHeight - 22};
  const end = samples.at(-1)?.[0] ?? Date.now();
  const span = Math.max(SHORTEST, end - (samples[0]?.[0] ?? end));
  const tops = {requests: ceiling(Math.max(10, ...rates)), stock: ceiling(Math.max(total, ...stock))};
  const x = (time) => box.right - (box.right - box.left) * (end - time) / span;
  const y = (share) => box.bottom - (box.bottom - box.top) * share;
  const line = (values, top) => values.map((value, i) => `${i ? "L" : "M"}${x(samples[i][0])} ${y(value / top)}`).join("");
  const brief = (value) => value.toLocaleString("en", {notation: "compact"});

  const parts = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    shape("line", {x1: box.left, x2: box.right, y1: y(share), y2: y(share)}),
    shape("text", {class: "requests", x: box.left - 8, y: y(share) + 4, "text-anchor": "end"}, brief(share * tops.requests)),
    shape("text", {class: "stock", x: box.right + 8, y: y(share) + 4}, brief(share * tops.stock)),
  ]);
  for (const [time, anchor] of [[end - span, "start"], [end - span / 2, "middle"], [end, "end"]]) {
    parts.push(shape("text", {x: x(time), y: box.bottom + 18, "text-anchor": anchor}, new Date(time).toLocaleTimeString("en-GB")));
  }
  if (samples.length > 0) {
    const requests = line(rates, tops.requests);
    parts.push(
      shape("path", {class: "area", d: `${requests}V${box.bottom}H${x(samples[0][0])}Z`}),
      shape("path", {class: "requests", d: requests}),
      shape("path", {class: "stock", d: line(stock, tops.stock)}));
  }
  chart.setAttribute("aria-label", `Requests a second and units left over the last ${number(span / 1000)} seconds`);
  chart.replaceChildren(...parts);
}
