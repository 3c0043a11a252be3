const TOKEN = "flashgate.token";

/** The time that the API allows an audit, a recovery or an export. */
export const LONG = 30 * 60_000;

/** The admin token lives in the tab's own storage. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN) ?? "",
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

/**
 * @template Value
 * @typedef {{value: Value, error?: undefined, status?: undefined}|{value?: undefined, error: string, status: number}} Answer
 */

/** A header holds bytes, and fetch refuses a character that is not one. The listener reads the token as UTF-8. */
const authorization = () => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token.get().replace(/\p{Cc}/gu, " ")))}`;

/**
 * Calls the admin API. An error is fit to show.
 * @template Value
 * @param {string} path under /api/
 * @param {{body?: object, timeout?: number, read?: (response: Response) => Promise<Value>}} [request] With a body it
 *   is a POST. The timeout is in milliseconds.
 * @returns {Promise<Answer<Value>>}
 */
export async function api(path, {body, timeout = 35_000, read = (response) => response.json()} = {}) {
  try {
    const response = await fetch(`api/${path}`, {
      method: body ? "POST" : "GET", body: JSON.stringify(body), signal: AbortSignal.timeout(timeout), cache: "no-store",
      headers: {"Authorization": authorization(), "Content-Type": "application/json"},
    });
    return response.ok ? {value: await read(response)} : {error: String((await response.json()).detail), status: response.status};
  } catch {
    return {error: `The admin listener does not answer${body ? ", so the change may or may not be made" : ""}.`, status: 0};
  }
}
