/** @import {Sale} from "./types.d.ts" */

/** What stands in for a figure that is not known. */
export const UNKNOWN = "–";

/** @param {string} name such as sold_out */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {?number} [value] */
export const number = (value) => value === undefined || value === null ? UNKNOWN : Math.round(value).toLocaleString("en");

/** @param {string|number} time */
export const moment = (time) => new Date(time).toLocaleString("en-GB", {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short",
});

/** @param {number} time */
export const clockTime = (time) => new Date(time).toLocaleTimeString("en-GB");

/** @param {number} seconds */
export const span = (seconds) => seconds < 120 ? `${number(seconds)} s` : `${number(seconds / 60)} min`;

/**
 * A time as a datetime-local field holds it.
 * @param {string} time
 */
export function localInput(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/**
 * @param {Sale} sale
 * @param {string} id
 */
export const variantTitle = (sale, id) => sale.terms.variants?.find((variant) => variant.id === id)?.title || id || "All units";
