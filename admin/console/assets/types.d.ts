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
  per_household?: number;
  starts_at: string;
  ends_at: string;
  rate_per_ip: string;
  rate_per_product: string;
  variants?: {id: string; title?: string; price?: string}[];
  room?: object;
  tiers?: Tier[];
  raffle?: {opens_at: string; rate?: string};
  repeat?: {every: "day" | string[]; at: string[]};
}

export interface Tier {
  name: string;
  chances: number | "first" | "last" | "none";
}

export interface RepeatingSale {
  id: string;
  tag: string;
  terms: Terms;
}

/** One thing that is wrong with a form, which has fields, or with an imported file, which has rows and columns. */
export interface Mistake {
  field?: string;
  row?: number;
  column?: string;
  message: string;
}

export interface Difference {
  field: string;
  from: string;
  to: string;
}

export interface Change {
  id: string;
  at: string;
  by: string;
  action: string;
  subject?: string;
  order_id?: string;
  differences: Difference[];
  more?: number;
}

/** What an import would do, or has done. */
export interface Plan {
  digest: string;
  applied: boolean;
  created: number;
  edited: number;
  unchanged: number;
  notes?: Mistake[];
  sales: {id: string; action: string; title: string; changes: Difference[]}[];
}

export interface ListedSale {
  id: string;
  source: "file" | "shop" | "operator";
  owner?: string;
  series?: string;
  tag: string;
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
  raffle_status?: RaffleStatus;
}

export interface RaffleStatus {
  state: "upcoming" | "open" | "drawing" | "drawn";
  seed_hash: string | null;
  seed: string | null;
  entries: number;
  won: number;
  waiting: number;
  lost: number;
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
  process: {
    token: string; role: string; timezone?: string; worker: boolean; crowd: boolean; journals_in_memory: string[];
    reload: {at?: string; refused?: string; needs_restart?: string[]};
  };
  rules: {rules: Rule[]};
  rooms: {rooms: Room[]};
  list: {sales: ListedSale[]; next?: string};
  sale: Sale;
  tally: {outcomes: Counts; rates: Counts};
  /** isBehind is the console's own note, that it holds these rows still although there are others. */
  orders: {orders: Order[]; next?: string; isBehind?: boolean};
  order: Order;
  changes: {changes: Change[]; next?: string};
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

export interface Seen {
  sale?: Sale;
  order?: Order;
  room?: Room;
}

export type DialogInput = Partial<Record<"variant" | "total" | "endsAt" | "capacity" | "message" | "buyer", string>>;

export type Dialog = {
  /** Its subject as the operator was shown it. The change is made only if that still holds. */
  seen: Seen;
  /** Only what has been typed or chosen. */
  input: DialogInput;
  /** When it can first be confirmed. */
  readyAt: number;
  /** What a dry run of the typed values has found. */
  trial?: Counts;
  sending: boolean;
  error: string;
} & Subject;

export type Subject = SaleSubject | RoomSubject | {kind: "erase"};

export type SaleSubject =
  | {kind: "pause" | "recover" | "restock" | "extend" | "retry_parked" | "cancel_parked" | "withdraw" | "withdraw_series"}
  | {kind: "cancel"; order: Order};

export type Leaf = string | number | boolean | string[] | Tier[];

export type Values = Record<string, Leaf>;

/** A sale or a series in the form. */
export interface Draft {
  job: "create" | "copy" | "edit";
  /** The id and the tag of what is edited or copied. */
  of: string;
  tag: string;
  hasOpened: boolean;
  /** The terms, and the form's switches `repeats`, `has_room` and `has_raffle`. */
  values: Values;
  variants: number;
  /** The fields that were filled in and left. */
  touched: string[];
  isDirty: boolean;
  wasSent: boolean;
  sending: boolean;
  mistakes: Mistake[];
  error: string;
}

export interface Importing {
  /** Of the file. */
  name: string;
  isBusy: boolean;
  plan?: Plan;
  mistakes: Mistake[];
  error: string;
}

export interface RoomSubject {
  kind: "room_pause" | "room_capacity" | "room_message";
  roomId: string;
}

/** All that the console knows. */
export interface State {
  signedIn: boolean;
  signInError: string;
  readings: {[Name in Source]: Reading<Documents[Name]>};
  /** What is shown in place of the selected sale or room. */
  page: "" | "editor" | "import" | "changes";
  listPages: number;
  listFilter: {id: string; archived: boolean};
  roomSamples: {id: string; samples: RoomSample[]}[];
  /** The room that was selected in place of a sale. */
  roomId: string;
  /** The selected sale, to which all from here to the dialog belongs. */
  saleId: string;
  samples: Sample[];
  audit: {running: boolean; basis: string; figures: string; at: number; result?: Audit; error: string};
  filter: Filter;
  /** The cursors of a list's pages up to the present one. */
  trails: {orders: string[]; changes: string[]};
  exporting: boolean;
  /** Until then Pause and Resume take no click, because the one has just replaced the other. */
  switchingUntil: number;
  dialog: Dialog | null;
  draft: Draft | null;
  importing: Importing;
  toast: {text: string; refused: boolean; at: number};
}

/** What a tab keeps over a reload. */
export type History = Pick<State, "saleId" | "samples" | "roomId" | "roomSamples" | "draft">;

export type Read = {
  [Name in Source]: {
    type: "read"; source: Name; path: string; value?: Documents[Name]; error?: string; isGone?: boolean; isInUse?: boolean;
    /** The rows that are held still, and that the page lacks. */
    strays?: (Name extends "list" ? ListedSale : Order)[];
  };
}[Source];

export type DialogEvent =
  | {type: "dialog_opened"; subject: Subject}
  | {type: "dialog_typed"; input: DialogInput}
  | {type: "dialog_tapped" | "dialog_renewed" | "dialog_sent" | "dialog_closed"};

export type DraftEvent =
  | {type: "draft_typed"; field: string; value: Leaf}
  | {type: "draft_field_left"; field: string}
  | {type: "draft_variant_added" | "draft_sent" | "draft_dropped"}
  | {type: "draft_variant_removed"; index: number}
  | {type: "draft_checked"; request: string; mistakes: Mistake[]}
  | {type: "draft_refused"; mistakes: Mistake[]; error: string};

export type ConsoleEvent =
  | Read
  | {type: "signed_in"}
  | {type: "signed_out"; why: string}
  | {type: "selected"; saleId: string}
  | {type: "room_selected"; roomId: string}
  | {type: "restored"; history: History}
  | {type: "page_opened"; page: State["page"]}
  | {type: "list_filtered"; filter: Partial<State["listFilter"]>}
  | {type: "more_sales"}
  | {type: "filtered"; filter: Partial<Filter>}
  | {type: "paged"; list: keyof State["trails"]; forward: boolean}
  | {type: "order_changed"; order: Order}
  | {type: "exporting"; exporting: boolean}
  | {type: "audit_began"}
  | {type: "audit_ended"; saleId: string; basis: string; figures: string; result?: Audit; error?: string}
  | {type: "switching"; until: number}
  | DialogEvent
  | {type: "dialog_tried"; trial: Counts}
  | {type: "dialog_answered" | "told"; text: string; refused: boolean}
  | DraftEvent
  | {type: "draft_opened"; job: Draft["job"]; from?: Sale | RepeatingSale}
  | {type: "draft_saved"; saleId: string; text: string}
  | {type: "import_changed"; importing: Partial<Importing>};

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
  /** What the operator must know before confirming. */
  warning: string;
  /** The inputs that it has, with their values. */
  fields: DialogInput;
  /** What the typed values would do. */
  effect: string;
  /** Why they cannot be sent. */
  problem: string;
  isIncomplete?: boolean;
  path: string;
  method?: string;
  body?: object;
  /** The API gives it far more time than other calls. */
  isLong?: boolean;
  /** It is a dry run, after which the dialog goes on. */
  isTrial?: boolean;
  /** The message for a success, from the reply's counts. */
  done: (counts: Counts) => string;
}
