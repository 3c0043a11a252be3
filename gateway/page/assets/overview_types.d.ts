// What the gateway sends for the overview, as docs/openapi.yaml describes it, and the overview's own state.

export interface ListedSale {
  id: string;
  title: string;
  image?: string;
  /** The lowest that can still be had. */
  price: string;
  /** The variants have different prices. */
  from?: boolean;
  currency: string;
  starts_at: string;
  ends_at: string;
  /** Only a raffle has it. */
  entries_open_at?: string;
}

export interface SaleList {
  version: string;
  sales: ListedSale[];
}

export interface Figures {
  /** Of the list that they belong to. */
  version: string;
  /** In the list's order. Null where the gateway does not know at present. */
  remaining: (number | null)[];
  paused: string[];
  /** The raffles that have begun, and in which only entrants can get anything. */
  entrants_only?: string[];
  now: string;
}

/** A sale with its figures, and its times in milliseconds. */
export interface Listed extends ListedSale {
  start: number;
  end: number;
  remaining: number | null;
  paused: boolean;
  isForEntrants: boolean;
}

export interface Row {
  sale: Listed;
  /** The minute under which it is shown. */
  slot: number;
  /** The gateway no longer lists it. */
  isGone: boolean;
}

/** The ids of the sales that have the pointer and the focus, or "". */
export interface Hold {
  pointedAt: string;
  focused: string;
}

export interface OverviewLinks {
  /** What paths are resolved against. */
  base: string;
  toSale: (id: string) => string;
}
