/** @import {Challenge, Place} from "./types.d.ts" */

/** @typedef {Partial<Place> & Refusal} Answer a place, or a refusal */
/** @typedef {{code?: string, challenge?: Challenge, forgotten?: boolean, missed?: boolean, shared_network?: boolean}} Refusal */

/**
 * The waiting page's script. It polls the place, also while the page is hidden, keeps the facts that waiting.go wrote up
 * to date, and moves on. Every byte of it goes to every visitor.
 * @param {typeof import("./room_challenge.js").roomChallenge} [newCheck] on a page that has a challenge
 */
export function waitInLine(newCheck) {
  // A shop's template can have the same ids, and another language.
  const ownPart = /** @type {HTMLElement} */ (document.currentScript?.parentNode);
  const {lang} = /** @type {HTMLElement} */ (ownPart.closest("[lang]"));
  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (ownPart.querySelector("#" + id));
  const {place: url = "", form} = byId("room").dataset;
  const check = newCheck?.(byId, () => ask());
  let timer = 0;
  let run = 0;
  /** The draw by pageTime. */
  let drawAt = NaN;
  /** The most that were ahead, where the progress bar starts. */
  let most = 0;
  /** A place was taken, and no poll has found it yet. */
  let fresh = false;
  /** A poll has found the place, so the browser keeps the cookie. */
  let found = false;
  let leaving = false;

  /** The device's calendar does not move it. */
  const pageTime = () => performance.now();

  /**
   * Leaves an unchanged text alone, which a screen reader would otherwise read out again.
   * @param {string} id
   * @param {string|number|boolean} [value] that the fact shows; it is hidden for false or none
   */
  const show = (id, value = false) => {
    byId(id).hidden = value === false;
    for (const part of /** @type {HTMLCollectionOf<HTMLElement>} */ (byId(id).children)) {
      // Words that depend on the number are written with it, and bring their plural forms along.
      const words = part.dataset[new Intl.PluralRules(lang).select(+value)] ?? part.dataset.other ?? "{count}";
      const text = words.split("{count}").join(value.toLocaleString(lang));
      if (part.textContent !== text) part.textContent = text;
    }
  };

  const tick = () => {
    const seconds = Math.max(0, Math.ceil((drawAt - pageTime()) / 1e3));
    show("draw", seconds >= 0 && (seconds / 3600 | 0) + new Date(seconds * 1e3).toJSON().slice(13, 19));
  };

  /** @param {Answer} place */
  const draw = ({state, now = "", draw_at = "", ahead, wait_seconds = NaN, remaining, sold_out, paused, held_up, message}) => {
    const early = state === "before_draw";
    drawAt = early ? pageTime() + Date.parse(draw_at) - Date.parse(now) : NaN;
    tick();
    show("early", early);
    show("line", !early && !!state);
    // A gateway that is held up does not know who is ahead.
    show("ahead", !held_up && ahead);
    show("wait", !paused && !held_up && wait_seconds >= 0 && Math.ceil(wait_seconds / 60 || 1));
    show("left", remaining || false);
    show("gone", sold_out);
    show("paused", paused);
    show("held", held_up);
    show("message", message);
    show("bar", !held_up && ahead);
    most = Math.max(most, ahead ?? 0);
    try {
      sessionStorage[url] = most = state === "waiting" ? Math.max(most, sessionStorage[url] | 0) : 0;
    } catch {
      // Without storage, the bar starts again after a reload.
    }
    /** @type {HTMLProgressElement} */ (byId("bar")).value = 1 - (ahead ?? 0) / (most + 1);
  };

  /**
   * Loads the address again, or after a form the page that has the form: a reload would send it again. No page leaves in
   * its first two seconds, so gateways that disagree cannot make it spin.
   */
  const leave = () => {
    setTimeout(() => form ? location.replace(form) : location.reload(), 2e3 - pageTime());
    leaving = true;
  };

  /**
   * @param {boolean} [take] a place, rather than ask for the one that the cookie names
   * @param {number} [told] the last poll's poll_seconds. With it, the gateway may hold this poll, as secondsToHold says.
   * @returns {Promise<void>}
   */
  const ask = async (take, told = -1) => {
    if (leaving) return;
    const own = ++run;
    /** @type {Answer} */
    let answer = {};
    // After a restart the line does not wait long for its places, so a poll is tried again within 5 s, whatever it is told.
    let wait = 3 + 2 * Math.random();
    const hold = told < 0 ? 0 : document.hidden ? 20 : told < 2 ? 2 : 0;
    clearTimeout(timer);
    try {
      const reply = await fetch(hold ? url + "?wait=" + hold : url, {
        signal: AbortSignal.timeout(1e4 + 1e3 * hold),
        // The browser's cache would make this poll queue behind one that another tab has held.
        cache: "no-store",
        ...take && {method: "POST", body: JSON.stringify({challenge: check?.token})}
      });
      if (take) wait += +(/** @type {string} */ (reply.headers.get("Retry-After"))) || 0;
      answer = await reply.json();
    } catch {
      // An empty answer is tried again.
    }
    if (own !== run) return;
    const {state, code = "", challenge, missed, poll_seconds: next = wait} = answer;
    const none = code === "no_place";
    if (missed) show("missed", true);
    if (missed || answer.forgotten) found = fresh = false;
    if (none && !found && !fresh && navigator.cookieEnabled) return ask(true);
    // A place that is gone as soon as it was taken shows that the browser drops the cookie. Any other was left, or used.
    show("cookie", none && !found);
    show("ended", none && found);
    const answered = state || none || challenge;
    show("retry", !answered);
    if (answered) draw(answer);
    if (state) [fresh, found] = [!!take, !take];
    // A new pass counts only once a poll has shown that its cookie comes back.
    const passes = state === "over" || state === "admitted" && !(take && answer.ticket);
    // The same address also gives the page that signs a visitor in, the one that says why a buyer is not eligible, the
    // one that names a shared network, and the one that has the challenge's code.
    if (passes || /unknown_room|unauthenticated|not_eligible/.test(code) || answer.shared_network || challenge && !check) return leave();
    if (state || challenge) check?.judged(challenge);
    // A hidden page's timers are slowed, also one of no length.
    if (next) timer = setTimeout(ask, 1e3 * next, false, found && state ? next : -1);
    else ask(false, 0);
  };

  // The first poll does not wait for the first pageshow, which a template's slow image would hold up.
  ask();
  for (const name of ["visibilitychange", "online", "pageshow"]) {
    addEventListener(name, (event) => /** @type {PageTransitionEvent} */ (event).persisted === false || document.hidden || ask());
  }
  setInterval(() => drawAt && tick(), 250);
}
