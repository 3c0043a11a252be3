/** @import {Failure, Reply} from "./types.d.ts" */

/** The codes that say nothing about the outcome. */
const PASSING = ["rate_limited", "busy", "unavailable", "request_timeout", "internal"];

/** @type {Failure} */
export const LOST = {code: "lost", again: true, retryAfter: 0};

/**
 * Tells a success from a refusal. A rule can refuse with any status and any body, so the status alone does not.
 * @template Body
 * @param {{status: number, retryAfter: ?string, text: string}} response
 * @param {keyof Body & string} field that only the expected document has
 * @returns {Reply<Body>}
 */
export function readReply({status, retryAfter, text}, field) {
  const document = parseObject(text);
  if (status < 300 && field in document) return {body: /** @type {Body} */ (document)};
  const wait = 1000 * Number(retryAfter) || 0;
  if (typeof document.code === "string" && "detail" in document) {
    return {failure: {code: document.code, again: PASSING.includes(document.code), retryAfter: wait}};
  }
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
