import {moment, number} from "./format.js";

/** @import {Report} from "./report_types.d.ts" */

/** @param {?number} value */
export const known = (value) => value === null ? "unknown" : number(value);

/** @type {[string, number][]} */
const TIME_UNITS = [["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];

/**
 * A length of time in its two largest units.
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds < 60) return `${seconds.toLocaleString("en", {maximumSignificantDigits: 3})} s`;
  const largest = TIME_UNITS.findIndex(([, length]) => seconds >= length);
  const [[name, length], [nextName, nextLength]] = TIME_UNITS.slice(largest);
  const rest = Math.floor(seconds % length / nextLength);
  return `${Math.floor(seconds / length)} ${name}${rest ? ` ${rest} ${nextName}` : ""}`;
}

/**
 * A step's start, as exact as its length calls for.
 * @param {string|number} time
 * @param {number} stepSeconds
 */
export const stepTime = (time, stepSeconds) => new Date(time).toLocaleString("en-GB", stepSeconds < 60 ?
  {hour: "2-digit", minute: "2-digit", second: "2-digit"} : {day: "numeric", month: "short", hour: "2-digit", minute: "2-digit"});

/**
 * What a reader must know before trusting the figures.
 * @param {Report} report
 */
export const notesOn = ({coverage, counted_from, sampled_one_in, unidentified_requests, now, ends_at}) => [
  Date.parse(now) < Date.parse(ends_at) && `The sale has not ended. These are its figures as of ${moment(now)}.`,
  coverage === "none" && "The sale ran under an earlier release, which counted nothing. Only what its orders tell is known.",
  counted_from && `The sale opened under an earlier release. Buyers, requests and the line are counted only from ${moment(counted_from)}.`,
  sampled_one_in > 1 && `Buyers, arrivals and unmet demand are estimates, from a sample of one buyer in ${number(sampled_one_in)}.`,
  unidentified_requests && `Unmet demand leaves out the requests for a sold-out variant that showed no buyer: ${number(unidentified_requests)}.`,
].filter((note) => typeof note === "string");

/** @type {Record<string, string|undefined>} */
export const CAUSES = {
  sold_out: "No units were left",
  not_enough_stock: "Fewer units were left than the buyer wanted",
  not_started: "The sale had not started",
  ended: "The sale had ended",
  paused: "The sale was paused",
  buyer_limit_reached: "The buyer had reached the limit for one buyer",
  unauthenticated: "The visitor was not signed in",
  not_eligible: "The buyer's tier had no chances",
  entrants_only: "The units were kept for the raffle's entrants",
  in_line: "The visitor had to wait in line",
  no_place: "The visitor had no place in the line",
  challenge_required: "The visitor had yet to solve the challenge",
  challenge_failed: "The visitor failed the challenge",
  rate_per_ip: "One address sent more than the sale's rate allows",
  rate_per_product: "All visitors together sent more than the sale's rate allows",
  rate_limited: "A rule's limit or the room's was reached",
  denied: "A rule denied it",
  invalid_token: "The token was missing or forged",
  token_expired: "The token was too old",
  bad_request: "The request was malformed",
  busy: "Too much was waiting at once",
  unavailable: "The sale could not be reached",
};
