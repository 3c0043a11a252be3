import {moment, number, UNKNOWN} from "./format.js";

/** @import {Sale} from "./types.d.ts" */

/**
 * The figures of a sale's raffle.
 * @param {Sale} sale the last that was read, however old
 * @param {Sale} [current] the same, if it is fresh
 */
export function rafflePanel({terms: {raffle, starts_at: drawAt}}, current) {
  if (!raffle) return null;
  const status = current?.raffle_status;
  // Before the draw, nobody has won or lost, and nobody is on a waiting list.
  const results = status?.state === "drawing" || status?.state === "drawn" ? status : undefined;
  return {
    state: status?.state ?? "unknown",
    texts: {
      "raffle-terms": [`Entries from ${moment(raffle.opens_at)}`, `draw ${moment(drawAt)}`, ...raffle.rate ? [`orders for winners at ${raffle.rate}`] : []].join(" · "),
      "raffle-entries": number(status?.entries),
      "raffle-won": number(results?.won),
      "raffle-waiting": number(results?.waiting),
      "raffle-lost": number(results?.lost),
      "raffle-seed-hash": status ? status.seed_hash ?? "not yet made" : UNKNOWN,
      "raffle-seed": status ? status.seed ?? "secret until the draw" : UNKNOWN,
    },
  };
}
