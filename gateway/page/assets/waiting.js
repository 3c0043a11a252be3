/**
 * Waits at least that long, and up to half as long again, so that a crowd spreads out.
 * @param {number} milliseconds
 */
export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds * (1 + Math.random() / 2)));

/**
 * The time before the next try, in milliseconds.
 * @param {number} tries so far
 * @param {{retryAfter: number}} [failure]
 * @param {number} [longest] unless the gateway asks for more
 */
export const backOff = (tries, failure, longest = 8000) => Math.max(failure?.retryAfter ?? 0, Math.min(400 * 2 ** tries, longest));

/**
 * The time until a place's poll is tried again: 5 s at most, whatever the refusal asks for. After a restart, the line
 * does not wait long for its places.
 * @param {number} tries so far
 */
export const untilPollAgain = (tries) => backOff(tries, undefined, 3300) * (1 + Math.random() / 2);

/**
 * The seconds for which the gateway may hold a poll, which it does near the front. A page in view has sound timers and
 * figures to keep fresh, so it asks for a short hold, and only in place of a still shorter pause.
 * @param {number|undefined} told the last poll's poll_seconds. Without one, the page has something to find out at once.
 * @param {boolean} isHidden
 */
export const secondsToHold = (told, isHidden) => told === undefined ? 0 : isHidden ? 20 : told < 2 ? 2 : 0;

/** Repeats a step for as long as it asks to be, but not while the page is hidden. */
export class Poller {
  #timer = 0;
  #run = 0;

  /**
   * @param {(tries: number, isCurrent: () => boolean) => Promise<number|undefined>} step gives the time until the
   *   next one. isCurrent turns false once the poller has been restarted or stopped, and the step's answer is stale.
   * @param {{steady?: boolean}} [options] A steady poller keeps exactly to its times, also while the page is hidden.
   */
  constructor(step, {steady = false} = {}) {
    this.step = step;
    this.steady = steady;
  }

  /**
   * Takes a step at once, and settles when that one is done.
   * @param {number} [tries]
   */
  async restart(tries = 0) {
    this.stop();
    const run = this.#run;
    const wait = await this.step(tries, () => run === this.#run);
    if (wait !== undefined && run === this.#run) this.restartIn(wait, tries + 1);
  }

  /**
   * A hidden page takes no step. Its owner restarts the poller when the page is shown.
   * @param {number} milliseconds
   * @param {number} [tries]
   */
  restartIn(milliseconds, tries = 0) {
    // A hidden page's timers are slowed, also one of no length.
    if (this.steady && milliseconds === 0) return void this.restart(tries);
    this.stop();
    const spread = this.steady ? 1 : 1 + Math.random() / 2;
    this.#timer = setTimeout(() => document.hidden && !this.steady || this.restart(tries), milliseconds * spread);
  }

  stop() {
    this.#run++;
    clearTimeout(this.#timer);
  }
}

const TURN_IN_SIGHT = 300; // seconds

/**
 * Whether a place's turn may come within minutes. Only then is its sign-in watched, since each look can cost the shop a lookup.
 * @param {import("./types.d.ts").Place} place
 */
export function isTurnInSight({state, now, draw_at = now, wait_seconds = 0, sold_out}) {
  const seconds = state === "before_draw" ? (Date.parse(draw_at) - Date.parse(now)) / 1000 : wait_seconds;
  return !sold_out && seconds <= TURN_IN_SIGHT;
}
