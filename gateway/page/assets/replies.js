/** @import {Challenge, Failure, Reply} from "./types.d.ts" */

/** The codes that say nothing about the outcome. */
const PASSING = ["rate_limited", "shared_network", "busy", "unavailable", "request_timeout", "internal"];

/** @type {Failure} */
export const LOST = {code: "lost", again: true, retryAfter: 0};

/**
 * Tells a success from a refusal. A rule can refuse with any status and any body, so the status alone does not.
 * @template Body
 * @param {{status: number, retryAfter: ?string, refusal: ?string, text: string}} response
 * @param {keyof Body & string} field that only the expected document has
 * @returns {Reply<Body>}
 */
export function readReply({status, retryAfter, refusal, text}, field) {
  const document = parseObject(text);
  if (!refusal && status < 300 && field in document) return {body: /** @type {Body} */ (document)};
  const wait = 1000 * Number(retryAfter) || 0;
  const code = refusal ?? ("detail" in document && (document.shared_network ? "shared_network" : document.code));
  const challenge = document.challenge ? {challenge: /** @type {Challenge} */ (document.challenge)} : {};
  const cause = document.forgotten ? {forgotten: true} : document.missed ? {missed: true} : {};
  if (typeof code === "string") return {failure: {code, again: PASSING.includes(code), retryAfter: wait, ...challenge, ...cause}};
  if (status >= 500 || status === 408) return {failure: {...LOST, retryAfter: wait}};
  const limited = status === 429 || wait > 0;
  return {failure: {code: limited ? "rate_limited" : "denied", again: limited, retryAfter: wait}};
}

/**
 * @param {string} text
 * @returns {Record<string, unknown>}
 */
function parseObject(text) {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}
