// What the admin API sends, as docs/operating.md describes it, and the console's own state.

export interface VariantStock {
  id: string;
  total: number;
  remaining: number;
}

export interface Terms {
  title: string;
  price: string;
  currency: string;
  per_buyer: number;
  starts_at: string;
  ends_at: string;
  rate_per_ip: string;
  rate_per_product: string;
  variants?: {id: string; title?: string; price?: string}[];
}

export interface ListedSale {
  id: string;
  state: string;
  stopped_reason?: string;
  redis_error?: string;
  terms: Terms;
  now: string;
  epoch: number;
  total: number;
  remaining: number;
  variants: VariantStock[];
  backlog: number | null;
  unreadable: number;
  parked: number;
  old_claims: number;
  overbooked: number;
  recovery?: {reason: string; stopped_at: string; ended_at: string; salvaged: number; silent?: string[]};
  waiting_events: number;
  oldest_event_at: string | null;
}

export interface Sale extends ListedSale {
  orders: Record<string, number>;
}

export interface Order {
  id: string;
  sale_id: string;
  buyer_id: string;
  variant: string;
  quantity: number;
  refunded: number;
  total: string;
  currency: string;
  state: string;
  created_at: string;
  reference: string;
  claimed_at: string | null;
  parked: boolean;
  last_error?: string;
  failure?: string;
}

export interface Room {
  id: string;
  title: string;
  of_sale: boolean;
  state: "off" | "before_draw" | "open" | "paused";
  waiting: number;
  inside: number;
  capacity: number | null;
  admitted: number;
  abandoned: number;
  refused: number;
  put_back: number;
  wait_seconds: number | null;
  draw_at?: string;
  message?: string;
  notice?: string;
}

export interface Rule {
  name: string;
  action: string;
  match: string[];
  key: string[];
  limit?: string;
  concurrency?: number;
  room?: string;
  shadow: boolean;
  passed: number;
  in_line: number;
  refused: number;
  shadowed: number;
  cache?: {for: string; results: Counts; fetches: number; spared: number};
}

export interface Audit {
  ok: boolean;
  mismatches: string[];
  notes: string[];
  in_flight: number;
  variants: {database: {live: number}}[];
}

export type Counts = Record<string, number>;

/** What the console reads again and again, by name. */
export interface Documents {
  process: {worker: boolean; crowd: boolean; journals_in_memory: string[]; reload: {at?: string; refused?: string; needs_restart?: string[]}};
  rules: {rules: Rule[]};
  rooms: {rooms: Room[]};
  list: {sales: ListedSale[]; next?: string};
  sale: Sale;
  tally: {outcomes: Counts; rates: Counts};
  orders: {orders: Order[]; next?: string};
}

export type Source = keyof Documents;

/** The last attempt to read a document. Times are by Date.now(), which also runs while the machine sleeps. */
export interface Reading<Document> {
  /** The last that was read, however old. */
  value?: Document;
  error: string;
  /** When the last answer came, or when the first was asked for. */
  at: number;
}

export type Sample = [time: number, arrived: number, remaining: number];

export type RoomSample = [time: number, waiting: number, inside: number, admitted: number, abandoned: number];

export interface Filter {
  id: string;
  buyer: string;
  reference: string;
  state: string;
  sort: string;
  limit: string;
}

export type Dialog = {
  /** Tells this dialog from an earlier one whose answer is still to come. */
  serial: number;
  saleId: string;
  input: {variant: string; total: string; endsAt: string; capacity: string; message: string};
  sending: boolean;
  error: string;
} & Subject;

export type Subject = SaleSubject | RoomSubject;

export type SaleSubject = {kind: "pause" | "recover" | "restock" | "extend" | "retry_parked" | "cancel_parked"} | {kind: "cancel"; order: Order};

export interface RoomSubject {
  kind: "room_pause" | "room_capacity" | "room_message";
  roomId: string;
}

/** All that the console knows. */
export interface State {
  signedIn: boolean;
  signInError: string;
  readings: {[Name in Source]: Reading<Documents[Name]>};
  listPages: number;
  roomSamples: {id: string; samples: RoomSample[]}[];
  /** The room that was selected in place of a sale. */
  roomId: string;
  /** The selected sale, to which all from here to the dialog belongs. */
  saleId: string;
  samples: Sample[];
  audit: {running: boolean; basis: string; figures: string; at: number; result?: Audit; error: string};
  filter: Filter;
  /** The cursors of the pages of orders up to the present one. */
  trail: string[];
  exporting: boolean;
  /** Until then Pause and Resume take no click, because the one has just replaced the other. */
  switchingUntil: number;
  dialog: Dialog | null;
  dialogs: number;
  toast: {text: string; at: number};
}

/** What a tab keeps over a reload. One that an earlier release served has kept nothing of rooms. */
export type History = Pick<State, "saleId" | "samples"> & Partial<Pick<State, "roomId" | "roomSamples">>;

export type Read = {[Name in Source]: {type: "read"; source: Name; path: string; value?: Documents[Name]; error?: string}}[Source];

export type ConsoleEvent =
  | Read
  | {type: "signed_in"}
  | {type: "signed_out"; why: string}
  | {type: "selected"; saleId: string}
  | {type: "room_selected"; roomId: string}
  | ({type: "restored"} & History)
  | {type: "more_sales"}
  | {type: "filtered"; filter: Partial<Filter>}
  | {type: "paged"; forward: boolean}
  | {type: "exporting"; exporting: boolean}
  | {type: "audit_began"}
  | {type: "audit_ended"; saleId: string; basis: string; figures: string; result?: Audit; error?: string}
  | {type: "switching"; until: number}
  | {type: "dialog_opened"; subject: Subject}
  | {type: "dialog_typed"; input: Partial<Dialog["input"]>}
  | {type: "dialog_sent"}
  | {type: "dialog_closed"}
  | {type: "answered"; serial?: number; text: string; refused: boolean};

export interface Bar {
  label: string;
  value: number;
  whole: number;
  text: string;
  /** Sets the colour. */
  kind: "" | "refused" | "order" | "stock";
}

/** Two series over the same times, each with an axis of its own. */
export interface Chart {
  subject: string;
  times: number[];
  left: Series;
  right: Series;
}

export interface Series {
  /** Sets the colour. */
  name: string;
  values: number[];
  /** The axis goes at least this high. */
  reach: number;
}

export interface Line {
  text: string;
  tone: "" | "good" | "bad" | "muted";
}

/** What a dialog says, and the request that confirming it makes. */
export interface Question {
  title: string;
  text: string;
  verb: string;
  danger: boolean;
  /** What the typed values would do. */
  effect: string;
  /** Why they cannot be sent. */
  problem: string;
  path: string;
  body: object;
  /** The message for a success, from the reply's counts. */
  done: (counts: Counts) => string;
}
