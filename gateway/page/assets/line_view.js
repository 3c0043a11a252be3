import {make, write} from "./dom.js";

/** @import {ShownLapse, ShownLine} from "./types.d.ts" */
/** @import {Wording} from "./wording.js" */

/** Draws the part of the card that tells of the buyer's place. */
export class LineView {
  /**
   * @param {Wording} wording
   * @param {() => void} leave
   */
  constructor(wording, leave) {
    this.wording = wording;
    this.headline = make("strong");
    this.wait = make("p", {class: "wait"});
    this.warning = make("p", {class: "warning"});
    this.message = make("p", {class: "message", dir: "auto"});
    this.wanted = make("bdi");
    this.units = make("span");
    this.wish = make("p", {class: "wish"}, this.wanted, this.units);
    this.drawIn = make("p", {class: "figure draw", role: "timer"});
    this.ahead = make("p", {class: "figure ahead", id: "ahead"});
    this.progress = make("progress", {"aria-labelledby": "ahead"});
    this.left = make("p", {class: "left"});
    this.challenge = make("slot", {name: "challenge"});
    this.leave = make("button", {class: "leave muted"}, wording.text("leave_line"));
    this.leave.onclick = leave;
    this.stay = make("small", {}, wording.text("line_stay"));
    this.panel = make("div", {class: "line", tabindex: "-1"},
      make("div", {role: "status"}, this.headline, this.wait, this.warning, this.message),
      this.challenge, this.drawIn, this.ahead, this.progress, this.wish, this.left, this.stay, this.leave);
    this.lapseWarning = make("p", {role: "alert"});
    this.heldFor = make("p", {class: "figure held", role: "timer"});
    this.lapse = make("div", {class: "warning lapse"}, this.lapseWarning, this.heldFor);
  }

  /** @param {?ShownLapse} lapse */
  drawLapse(lapse) {
    const {wording} = this;
    this.lapse.hidden = !lapse;
    write(this.lapseWarning, lapse ? wording.text(lapse.warning) : "");
    write(this.heldFor, lapse?.secondsHeld ? wording.text("turn_held", {time: wording.countdown(lapse.secondsHeld)}) : "");
  }

  /** @param {?ShownLine} line */
  draw(line) {
    this.panel.hidden = !line;
    if (!line) return;
    const {wording} = this;
    /**
     * @param {HTMLElement} element
     * @param {string} text
     */
    const show = (element, text) => {
      element.hidden = !text;
      write(element, text);
    };
    /**
     * @param {string} key
     * @param {number} [count]
     */
    const counted = (key, count) => count === undefined ? "" : wording.text(key, {count});
    write(this.headline, wording.text(line.headline));
    show(this.wait, counted("room_wait", line.minutes));
    show(this.warning, line.warnings.map((key) => wording.text(key)).join(" "));
    show(this.message, line.message ?? "");
    show(this.drawIn, line.secondsToDraw === undefined ? "" : wording.text("room_draw_in", {time: wording.countdown(line.secondsToDraw)}));
    show(this.ahead, counted("room_ahead", line.ahead));
    show(this.left, counted("remaining", line.remaining));
    this.progress.hidden = line.ahead === undefined;
    this.progress.value = line.progress ?? 0;
    this.wish.hidden = this.stay.hidden = !line.wish;
    write(this.wanted, line.wish?.title ?? "");
    write(this.units, ` × ${line.wish?.quantity ?? 1}`);
    this.challenge.hidden = line.headline !== "room_challenge";
    this.leave.hidden = line.headline === "your_turn";
  }
}
