/** @import {Rule, Sale} from "./types.d.ts" */

/** What stands in for a figure that is not known. */
export const UNKNOWN = "–";

/**
 * Whether an order in this state holds units, and so can be cancelled.
 * @param {string} state
 */
export const isLive = (state) => ["queued", "confirmed", "paid"].includes(state);

/** @param {string} name such as sold_out */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {?number} [value] */
export const number = (value) => value === undefined || value === null ? UNKNOWN : Math.round(value).toLocaleString("en");

/** @param {string|number} time */
export const moment = (time) => new Date(time).toLocaleString("en-GB", {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "short",
});

/** @param {string} time */
export const dayAndHour = (time) => new Date(time).toLocaleString("en-GB", {weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit"});

export const browserZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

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

/**
 * What a rule does, in the order in which it does it.
 * @param {Rule} rule
 */
export function ruleEffect({action, room, limit, concurrency, key, cache}) {
  if (action === "allow" || action === "deny") return words(action);
  const limits = [limit, concurrency && `${number(concurrency)} at once`].filter(Boolean).join(", ");
  const steps = [
    room && `room ${room}`,
    limits && `limit ${limits} by ${key.join(", ")}`,
    cache && `cache for ${cache.for} · spared ${number(Math.max(0, cache.spared))}`,
  ].filter(Boolean).join(" · ");
  return steps[0].toUpperCase() + steps.slice(1);
}

const CHANCES = new Map(/** @type {[number|string, string][]} */ ([[1, "1 chance"], ["first", "first"], ["last", "last"], ["none", "not eligible"]]));

/** @param {import("./types.d.ts").Tier[]} tiers */
export const tierList = (tiers) => tiers.map(({name, chances}) => `${name} (${CHANCES.get(chances) ?? `${chances} chances`})`).join(", ");
