import {make, write} from "./dom.js";

/** @import {ShownEntry} from "./raffle_types.d.ts" */
/** @import {Wording} from "./wording.js" */

/** Draws the part of the card that tells of the buyer's entry. */
export class EntryView {
  /**
   * @param {Wording} wording
   * @param {HTMLElement} panel to draw in
   * @param {{change: () => void, withdraw: () => void}} actions
   */
  constructor(wording, panel, actions) {
    this.wording = wording;
    this.headline = make("strong");
    this.wanted = make("bdi");
    this.units = make("span");
    this.wish = make("p", {class: "wish"}, this.wanted, this.units);
    this.number = make("p", {class: "number"});
    this.advice = make("small");
    this.change = make("button", {class: "another change"}, wording.text("entry_change"));
    this.change.onclick = actions.change;
    this.withdraw = make("button", {class: "leave withdraw muted"}, wording.text("entry_withdraw"));
    this.withdraw.onclick = actions.withdraw;
    this.seedHash = make("code");
    this.check = make("details", {class: "check"}, make("summary", {}, wording.text("entry_check")), make("small", {}, wording.text("entry_check_text")), this.seedHash);
    panel.replaceChildren(make("div", {role: "status"}, this.headline, this.wish, this.number), this.advice, this.change, this.withdraw, this.check);
  }

  /** @param {ShownEntry} entry */
  draw({headline, advice, drawAt, number, seedHash, wish, offersChange, offersWithdrawal}) {
    const {wording} = this;
    write(this.headline, wording.text(headline));
    this.wish.hidden = !wish;
    write(this.wanted, wish?.title ?? "");
    write(this.units, ` × ${wish?.quantity ?? 1}`);
    // It is looked up in the raffle's public list, so it has no separators.
    write(this.number, wording.text("entry_number", {number: String(number)}));
    this.advice.hidden = !advice;
    write(this.advice, advice && wording.text(advice, {time: wording.moment(drawAt)}));
    this.check.hidden = !seedHash;
    write(this.seedHash, seedHash);
    this.change.hidden = !offersChange;
    this.withdraw.hidden = !offersWithdrawal;
  }
}
