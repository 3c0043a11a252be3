import {Injectable} from "@nestjs/common";
import {RequestContext} from "@vendure/core";

import {Api, notFlashgate, Refusal} from "./api";

export interface Item {
  sku: string;
  quantity: number;
}

/** An order of flashgate's. */
export interface Reservation extends Item {
  sale_id: string;
  state: string;
  refunded?: number;
  claimed_at: string;
}

/** flashgate's calls for a whole cart. The reference is the order's code. */
@Injectable()
export class CheckoutApi {
  constructor(private readonly api: Api) {}

  /** Takes reservations for all of the items or for none. A dry run answers the same, and takes nothing. */
  async claim(
    ctx: RequestContext, reference: string, buyer: string | undefined, items: Item[], how: {marks?: string[]; replaces?: string; dry_run?: boolean},
  ): Promise<Reservation[]> {
    if (buyer === undefined) throw new Refusal("guest");
    return this.send(ctx, "PUT", pathOf(reference), {buyer_id: buyer, items: items.map((item) => ({...item, guarded: true})), ...how});
  }

  paid(ctx: RequestContext, reference: string): Promise<Reservation[]> {
    return this.send(ctx, "POST", `${pathOf(reference)}/paid`);
  }

  refund(ctx: RequestContext, reference: string, id: string, items: Item[]): Promise<Reservation[]> {
    return this.send(ctx, "POST", `${pathOf(reference)}/refund`, {id, items});
  }

  cancel(ctx: RequestContext, reference: string): Promise<Reservation[]> {
    return this.send(ctx, "POST", `${pathOf(reference)}/cancel`);
  }

  async release(ctx: RequestContext, reference: string): Promise<void> {
    if (await this.api.call(ctx, "DELETE", pathOf(reference))) notFlashgate();
  }

  private async send(ctx: RequestContext, method: string, path: string, body?: object): Promise<Reservation[]> {
    const reply = await this.api.call<{orders: Reservation[]}>(ctx, method, path, body);
    return reply?.orders?.[0]?.sale_id ? reply.orders : notFlashgate();
  }
}

function pathOf(reference: string): string {
  return `/api/checkouts/${encodeURIComponent(reference)}`;
}
