// What the gateway sends, as docs/openapi.yaml describes it, and the card's own state.

import type {Entering, Raffle, ShownEntry} from "./raffle_types.d.ts";

export type SaleState = "upcoming" | "open" | "paused" | "sold_out" | "ended";
export type OrderState = "queued" | "confirmed" | "paid" | "failed" | "expired" | "cancelled";

export interface Variant {
  id: string;
  title: string;
  price?: string;
  remaining: number;
  state: SaleState;
  /** A raffle's list for it is not empty, so nobody else can buy it. */
  entrants_only?: boolean;
}

export interface Sale {
  id: string;
  /** Only a date of a repeating sale has it. */
  series?: string;
  title: string;
  image?: string;
  url?: string;
  price: string;
  currency: string;
  /** Its orders are reservations, which are paid in the shop's own checkout. */
  reserves?: boolean;
  per_buyer: number;
  starts_at: string;
  ends_at: string;
  now: string;
  state: SaleState;
  remaining: number;
  variants: Variant[];
  login_url?: string;
  /** Only a sale with a room has it. */
  place_url?: string;
  /** Its tiers refuse some buyers. */
  restricted?: boolean;
  /** Its tiers give some buyers better chances than others. */
  tiered?: boolean;
  raffle?: Raffle;
  entrants_only?: boolean;
}

export interface Order {
  id: string;
  variant: string;
  quantity: number;
  total: string;
  currency: string;
  state: OrderState;
  payment_url: string | null;
  pay_by: string | null;
}

export interface Place {
  state: "before_draw" | "waiting" | "admitted" | "over";
  ticket?: string;
  poll_seconds: number;
  now: string;
  draw_at?: string;
  /** When a pass ends at the latest. */
  until?: string;
  ahead?: number;
  wait_seconds?: number;
  remaining?: number;
  sold_out: boolean;
  paused?: boolean;
  held_up?: boolean;
  message?: string;
  variant?: string;
  quantity?: number;
}

export interface Challenge {
  provider: "turnstile" | "hcaptcha" | "recaptcha";
  site_key: string;
  script_url: string;
}

/** The part of their browser API that the three providers share. */
export interface ChallengeAPI {
  render(container: HTMLElement, options: {sitekey: string; size: "normal" | "compact"; action?: string; callback: (token: string) => void}): string | number;
  reset(widget: string | number): void;
}

export type Bearer = string | null | undefined | (() => string | null | undefined | Promise<string | null | undefined>);

/** A request that did not succeed. */
export interface Failure {
  /** The gateway's code; or "lost" when no answer came, "no_bearer" when the shop's function failed, or
   * "shared_network" when the visitor's address has taken too many places. */
  code: string;
  /** The reply says nothing about the outcome, so the request may be repeated. */
  again: boolean;
  /** In milliseconds. */
  retryAfter: number;
  /** What must be solved to take a place. */
  challenge?: Challenge;
  /** With "no_place": Redis has forgotten the place, so it did not run out and was not given up. */
  forgotten?: boolean;
  /** With "no_place": the place missed its third turn, and is to be taken again at the back. */
  missed?: boolean;
}

export type Reply<Body> = {body: Body; failure?: undefined} | {body?: undefined; failure: Failure};

/** What a buyer asks for. */
export interface Wish {
  variant: string;
  quantity: number;
}

/** A click on Buy that has no answer yet. */
export interface Click extends Wish {
  /** Null if the card did not know who clicked. */
  buyer: string | null;
  /** By the browser's calendar clock, since it must outlast the page. */
  at: number;
  token?: string;
}

/** What outlives the page of a buyer's place. */
export interface KeptPlace extends Wish {
  buyer: string;
  ticket: string;
  /** How many orders the card knew of when the place was taken. One more means that it has been served. */
  orders: number;
  /** Where the progress bar starts. */
  mostAhead: number;
  hadTurn: boolean;
  /** The sale was unavailable during the turn. */
  isExcused?: boolean;
  /** It replaces a place that missed its turns. */
  wasSentBack?: boolean;
  /** The buyer chose something else too late, so what the pass holds is bought only on a click. */
  needsConsent?: boolean;
}

/** What the card knows of a place, and the gateway does not. */
export type PlaceNotes = Pick<KeptPlace, "mostAhead" | "wasSentBack" | "needsConsent">;

/** A request for a place, or for a change to one, that has no answer yet. */
export interface Joining {
  /** Null until it is clear who clicked. */
  buyer: string | null;
  delay: "" | "retrying" | "shared_network" | "challenge" | "challenge_down";
}

/** All that the card knows. Times are on the clock of performance.now(). */
export interface Card {
  sale: Sale | null;
  /** The gateway's time, less this page's. */
  clockOffset: number;
  /** How the last request for the sale went. */
  reach: "loading" | "reached" | "offline" | "unknown_sale";
  /** What the last question about the buyer gave. Orders are shown only while it is "known". */
  identity: "asking" | "known" | "signed_out" | "unanswered" | "no_bearer" | "no_cookie";
  /** The last buyer that the gateway named. The fields below belong to that buyer. */
  buyer: string | null;
  orders: Order[];
  purchase: Purchase | null;
  joining: Joining | null;
  /** As last seen. It is stale if the last poll had no answer. */
  place: (Place & PlaceNotes & {isStale: boolean}) | null;
  /** The place that this browser keeps while nobody is signed in. Of that, only the turn is shown. */
  lapsedPlace: Pick<Place, "state" | "until"> | null;
  /** The queued orders that the last list lacked, by id, each with the time of the first list that did. */
  unlisted: Record<string, number>;
  /** The raffle's part keeps it. */
  entering: Entering | null;
  /** The sale's tiers refuse the buyer, with the shop's own words if it has any. */
  exclusion: {message?: string} | null;
  refusal: Refusal | null;
  /** How "Find my order" went. Any look at the orders can make it "failed". */
  search: "" | "asking" | "none" | "failed";
  /** A buyer who holds units has asked for the form again. */
  wantsAnother: boolean;
}

export interface Purchase {
  /** Null until the gateway has said whose it is. */
  buyer: string | null;
  /** Why it takes more than one try. */
  delay: "" | "crowd" | "offline" | "outcome_unknown";
}

/** Why the last click made no order. */
export interface Refusal extends Wish {
  code: string;
  at: number;
  retryAfter: number;
}

export type CardEvent =
  | {type: "sale_seen"; sale: Sale; at: number}
  | {type: "sale_missed"; code: string}
  | {type: "identity"; identity: Exclude<Card["identity"], "known">}
  | {type: "identified"; buyer: string}
  | {type: "orders_listed"; buyer: string; orders: Order[]; at: number}
  | {type: "eligibility_seen"; buyer: string; exclusion: Card["exclusion"]}
  | {type: "search"; search: Card["search"]}
  | {type: "another_wanted"}
  | {type: "join_began"}
  | ({type: "join_went_on"} & Partial<Joining>)
  | {type: "join_ended"}
  | ({type: "place_seen"; buyer: string; place: Place} & PlaceNotes)
  | {type: "lapsed_place_seen"; place: Card["lapsedPlace"]}
  | {type: "place_missed"}
  | {type: "place_ended"; buyer: string}
  | {type: "entering_changed"; entering: Entering}
  | {type: "purchase_began"}
  | ({type: "purchase_went_on"} & Partial<Purchase>)
  | {type: "purchase_won"; buyer: string; order: Order}
  | {type: "purchase_refused"; refusal: Refusal};

/** A text by its key, with the moment that fills its {time}. */
export interface Notice {
  key: string;
  time?: number;
  /** The shop's own, in place of the text. */
  words?: string;
}

export interface ShownOrder {
  order: Order;
  /** When its sale started, if that is another date than the one on the screen. */
  date?: string;
  /** The key of its headline. */
  headline: string;
  /** The variant's title, or the sale's. */
  title: string;
  payable: boolean;
  /** Empty unless it is sure to be what the buyer pays. */
  total: string;
}

/** A place, or the taking of one. What is not known is left out. */
export interface ShownLine {
  /** The keys of texts. */
  headline: string;
  warnings: string[];
  wish?: {title: string; quantity: number};
  secondsToDraw?: number;
  ahead?: number;
  /** From 0 to 1. */
  progress?: number;
  minutes?: number;
  remaining?: number;
  message?: string;
}

/** The warning for a buyer whose sign-in ran out in line. */
export interface ShownLapse {
  /** The key of its text. */
  warning: string;
  /** During the turn, how long the units are still set aside. */
  secondsHeld?: number;
}

export interface Form {
  action: "buy" | "buying" | "closed" | "sign_in" | "own_page" | "join" | "join_draw" | "join_sold_out" | "joining" | "change" | "changing" | "enter";
  /** The key of the text on its button or its link, where that is not the action's usual one. */
  text?: string;
  /** What it is set to when it appears. */
  preset?: Wish;
  mostUnits: number;
  /** What the buyer's place wants now. */
  wish?: Wish;
}

/** What the card shows. */
export interface Screen {
  /** The labels are keys of texts, which replace those of the state and its countdown. */
  sale: (Sale & {secondsLeft: number; label?: string; clockLabel?: string}) | null;
  /** The variant whose price is shown while there is no form to choose one in, or "". */
  heldVariant: string;
  orders: ShownOrder[];
  form: Form | null;
  line: ShownLine | null;
  lapse: ShownLapse | null;
  entry?: ShownEntry | null;
  offersAnother: boolean;
  offersSearch: boolean;
  notice: Notice | null;
}

/** The texts of one language. */
export interface Language {
  /** As the config spells it, in lower case. */
  tag: string;
  /** A tag that Intl takes. */
  locale: string;
  direction: "ltr" | "rtl";
  /** By key. A plural form but for `other` has its own, such as `remaining.one`. */
  texts: Record<string, string>;
}

declare global {
  /** The gateway writes them in front of the bundle. English is the first. */
  const LANGUAGES: Language[];
  /** widget.css, which the bundler puts here. */
  const STYLE: string;
}
