/** @import {Challenge, ChallengeAPI} from "./types.d.ts" */

const API_NAMES = {turnstile: "turnstile", hcaptcha: "hcaptcha", recaptcha: "grecaptcha"};
const ACTION = "flashgate_room"; // the gateway refuses a solution that names another
const WIDGET_WIDTH = 304; // pixels; a narrower container gets the compact widget

/** @type {Map<string, Promise<ChallengeAPI>>} */
const providers = new Map();

/**
 * Loads a provider's script once, unless the shop's page has it already.
 * @param {Challenge} challenge
 * @returns {Promise<ChallengeAPI>}
 */
function loadProvider({provider, script_url}) {
  const name = API_NAMES[provider];
  const loading = providers.get(name) ?? new Promise((loaded, failed) => {
    const ready = () => loaded(Reflect.get(window, name));
    if (Reflect.get(window, name)?.render) return ready();
    const [script, address, callback] = [document.createElement("script"), new URL(script_url), `flashgate_${name}`];
    Reflect.set(window, callback, ready);
    address.searchParams.set("render", "explicit");
    address.searchParams.set("onload", callback);
    script.src = address.href;
    script.onerror = () => {
      providers.delete(name);
      script.remove();
      failed(new Error("The challenge could not be loaded."));
    };
    document.head.append(script);
  });
  providers.set(name, loading);
  return loading;
}

/**
 * Makes a function that shows a challenge in a container, and gives its token once it is solved, or "" if it cannot be
 * shown. Only the latest call is answered. A token is good once, so a call after an answer resets the widget.
 * @param {HTMLElement} container outside any shadow root, where the providers' scripts would not find it
 * @returns {(challenge: Challenge, shown: () => void) => Promise<string>}
 */
export function challengeIn(container) {
  /** @type {{key: string, id: string|number}|undefined} */
  let widget;
  let spent = false;
  /** @type {(token: string) => void} */
  let answer;
  /** @param {string} token */
  const callback = (token) => {
    spent = true;
    answer(token);
  };
  return (challenge, shown) => new Promise((resolve) => {
    answer = resolve;
    loadProvider(challenge).then((api) => {
      shown();
      const [key, wasSpent] = [challenge.site_key, spent];
      spent = false;
      if (widget?.key !== key) {
        const box = document.createElement("div");
        const size = container.offsetWidth < WIDGET_WIDTH ? "compact" : "normal";
        container.replaceChildren(box);
        widget = {key, id: api.render(box, {sitekey: key, size, callback, ...challenge.provider === "turnstile" && {action: ACTION}})};
      } else if (wasSpent) {
        api.reset(widget.id);
      }
    }).catch(() => resolve(""));
  });
}
