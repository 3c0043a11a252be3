// A buyer's entry in a raffle, as docs/openapi.yaml describes it, and what the card keeps and shows of it.

import type {Failure, Wish} from "./types.d.ts";

export interface Raffle {
  opens_at: string;
  state: "upcoming" | "open" | "drawing" | "drawn";
  seed_hash?: string | null;
}

export interface Entry extends Wish {
  number: number;
  state: "entered" | "won" | "waitlisted" | "lost";
}

/** All that the card knows of one buyer's entry. */
export interface Entering {
  entry: Entry | null;
  /** How the last look at the entry went. */
  look: "asking" | "answered" | "failed";
  /** A change that has no answer yet. It is "retrying" once a try has had none. */
  sending: "" | "sent" | "retrying";
  /** The buyer has asked for the form, to change the entry. */
  wantsChange: boolean;
  /** The last change was a withdrawal, and went through. */
  wasWithdrawn: boolean;
  /** Why the last change did not go through. A wish of null is a withdrawal. The time is on the clock of performance.now(). */
  refusal: {failure: Failure; wish: Wish | null; at: number} | null;
}

export type EntryEvent =
  | {type: "seen" | "sent"; entry: Entry | null}
  | {type: "missed" | "began" | "delayed" | "change_wanted"}
  | {type: "refused"; refusal: NonNullable<Entering["refusal"]>};

export interface ShownEntry {
  /** The keys of texts. */
  headline: string;
  advice: string;
  /** When the draw is. */
  drawAt: string;
  number: number;
  seedHash: string;
  /** A winner's order shows it instead. */
  wish: {title: string; quantity: number} | null;
  offersChange: boolean;
  offersWithdrawal: boolean;
}
