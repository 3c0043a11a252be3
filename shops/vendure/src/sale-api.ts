import {Injectable} from "@nestjs/common";
import {RequestContext} from "@vendure/core";

import {Api, notFlashgate, Refusal} from "./api";

export interface VariantTerms {
  id: string;
  sku: string;
  title: string;
  price: string;
  stock: number;
  checkout_url: string;
}

export interface Tier {
  name: string;
  where?: Record<string, string[] | {after: string} | {at_least: number}>;
  chances: number | "first" | "last" | "none";
  message?: string;
}

/** The keys that the plugin sets. A sale of one variant has `sku`, `price`, `stock` and `checkout_url` in place of `variants`. */
export interface Terms extends Partial<Omit<VariantTerms, "id" | "title">> {
  title: string;
  currency: string;
  image?: string;
  url?: string;
  variants?: VariantTerms[];
  per_buyer: number;
  starts_at: string;
  ends_at: string;
  pay_within: string;
  /** A sale has this or `raffle`. */
  room?: {rate: string};
  raffle?: {opens_at: string; rate: string};
  per_household?: number;
  tiers?: Tier[];
}

export interface VariantFigures {
  /** Empty in a sale of one variant. */
  id: string;
  total: number;
  remaining: number;
  paid: number;
  claimed: number;
}

export interface Sale {
  id: string;
  state: string;
  now: string;
  terms: Terms;
  variants: VariantFigures[];
  /** `waiting` counts the entrants who have neither won nor lost. */
  raffle_status?: {waiting: number};
}

/** What a raffle has brought one entrant. */
export interface Outcome {
  /** The same whenever flashgate tells of this outcome. */
  id: string;
  type: string;
  buyer_id: string;
  sku: string;
  quantity: number;
  order: {state: string; payment_url: string | null; pay_by: string | null} | null;
}

export interface Outcomes {
  events: Outcome[];
  /** The cursor for the next page. */
  after: string;
  more: boolean;
  /** Whether no event will follow. */
  done: boolean;
}

/** A sale's figures, each with the SKU of its variant. */
export function figuresOf({terms, variants}: Sale): (VariantFigures & {sku: string; title: string})[] {
  return variants.map((figures) => {
    const {sku = "", title} = terms.variants?.find(({id}) => id === figures.id) ?? terms;
    return {...figures, sku, title};
  });
}

export function hasOpened({now, terms}: Sale): boolean {
  return Date.parse(now) >= Date.parse(terms.starts_at);
}

/** A raffle's variants must stay from its first entry on, as any sale's do from its opening. */
export function isFixed({now, terms}: Sale): boolean {
  return Date.parse(now) >= Date.parse(terms.raffle?.opens_at ?? terms.starts_at);
}

export function hasEnded({now, terms}: Sale): boolean {
  return Date.parse(now) >= Date.parse(terms.ends_at);
}

/** Whether nobody can pay for a unit of the sale any more. */
export function isSettled(sale: Sale): boolean {
  return sale.state === "archived" || hasEnded(sale) && sale.variants.every(({total, remaining, paid}) => remaining + paid >= total);
}

/** flashgate's calls for the sales that this shop declares. */
@Injectable()
export class SaleApi {
  constructor(private readonly api: Api) {}

  find(ctx: RequestContext, id: string): Promise<Sale | undefined> {
    return this.send(ctx, "GET", id).catch((error: Error) => {
      if (error instanceof Refusal && error.reason === "unknown_sale") return undefined;
      throw error;
    });
  }

  declare(ctx: RequestContext, id: string, terms: Terms): Promise<Sale> {
    return this.send(ctx, "PUT", id, terms);
  }

  restock(ctx: RequestContext, id: string, variant: string, total: number): Promise<Sale> {
    return this.send(ctx, "POST", `${id}/restock`, {variant, total});
  }

  endAt(ctx: RequestContext, id: string, end: Date | "now"): Promise<Sale> {
    return this.send(ctx, "POST", `${id}/extend`, {ends_at: end});
  }

  pause(ctx: RequestContext, id: string): Promise<Sale> {
    return this.send(ctx, "POST", `${id}/pause`);
  }

  async remove(ctx: RequestContext, id: string): Promise<void> {
    if (await this.api.call(ctx, "DELETE", `/api/sales/${id}`)) notFlashgate();
  }

  async outcomes(ctx: RequestContext, id: string, after: string): Promise<Outcomes> {
    const reply = await this.api.call<Outcomes>(ctx, "GET", `/api/sales/${id}/raffle/events?after=${encodeURIComponent(after)}`);
    return reply?.events && reply.after ? reply as Outcomes : notFlashgate();
  }

  /** Returns how many are in the draw or the line, unless the room cannot be read. */
  async waiting(ctx: RequestContext, id: string): Promise<number | undefined> {
    return (await this.api.call<{waiting: number}>(ctx, "GET", `/api/rooms/${id}`).catch(() => undefined))?.waiting;
  }

  private async send(ctx: RequestContext, method: string, path: string, body?: object): Promise<Sale> {
    const reply = await this.api.call<Sale>(ctx, method, `/api/sales/${path}`, body);
    return reply?.terms ? reply as Sale : notFlashgate();
  }
}
