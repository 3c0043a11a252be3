import {Injectable} from "@nestjs/common";
import {isGraphQlErrorResult, Order, OrderService, RequestContext, RequestContextService, TransactionalConnection} from "@vendure/core";

import {PublicIds} from "./public-ids";

/** `cart` can still be changed by its customer. `waiting` is for a payment such as a bank transfer, or for staff. */
export type Phase = "cart" | "unpaid" | "waiting" | "paid" | "closed";

const PHASES: Record<string, Phase | undefined> = {
  Created: "cart", Draft: "cart", AddingItems: "cart",
  ArrangingPayment: "unpaid",
  PaymentSettled: "paid", PartiallyShipped: "paid", Shipped: "paid", PartiallyDelivered: "paid", Delivered: "paid",
  Cancelled: "closed",
};

export const PAID_STATES = Object.keys(PHASES).filter((state) => PHASES[state] === "paid");

export function phaseOfState(state: string): Phase {
  return PHASES[state] ?? "waiting";
}

export function hasMoney(order: Order): boolean {
  return order.payments.some(({state}) => state === "Authorized" || state === "Settled");
}

export function phaseOf(order: Order): Phase {
  const phase = phaseOfState(order.state);
  return phase === "unpaid" && hasMoney(order) ? "waiting" : phase;
}

/** Reads and changes orders, in whichever channel. */
@Injectable()
export class Orders {
  constructor(
    private readonly connection: TransactionalConnection,
    private readonly orderService: OrderService,
    private readonly contexts: RequestContextService,
    private readonly ids: PublicIds,
  ) {}

  /** With all that the functions above and those of guard.ts need. */
  find(ctx: RequestContext, code: string): Promise<Order | null> {
    return this.connection.getRepository(ctx, Order).findOne({
      where: {code},
      relations: {customer: {user: true}, payments: true, channels: true, lines: {productVariant: {product: true}}},
    });
  }

  buyerOf({customer}: Order): string | undefined {
    return customer?.user && this.ids.encode(customer.id);
  }

  /** Cancels an order at the payment step, unless it has been paid meanwhile. */
  cancelUnpaid(order: Order, note: string): Promise<void> {
    return this.inChannelOf(order, async (ctx) => {
      // An update locks the row in each database that Vendure runs on.
      await this.connection.getRepository(ctx, Order).update({id: order.id}, {code: order.code});
      const locked = await this.find(ctx, order.code);
      if (!locked || phaseOf(locked) !== "unpaid") return;
      const result = await this.orderService.cancelOrder(ctx, {orderId: order.id, reason: note});
      if (isGraphQlErrorResult(result)) throw new Error(`It cannot be cancelled: ${result.message}`);
      await this.orderService.addNoteToOrder(ctx, {id: order.id, note, isPublic: false});
    });
  }

  async hold(ctx: RequestContext, {id}: Order): Promise<void> {
    await this.connection.getRepository(ctx, Order).update({id}, {customFields: {flashgateRefundDue: true}});
    await this.orderService.addNoteToOrder(ctx, {
      id, isPublic: false,
      note: "flashgate: refund and cancel this order. It was paid, but no reservation covers it, or its household is over the limit. " +
        "To ship it all the same, beyond the sale's stock, clear its field \"flashgate: refund due\".",
    });
  }

  /** Runs work that no request has caused in one transaction, in the order's own channel. */
  async inChannelOf(order: Order, work: (ctx: RequestContext) => Promise<void>): Promise<void> {
    const channel = order.channels.find(({code}) => code !== "__default_channel__") ?? order.channels[0];
    await this.connection.withTransaction(await this.contexts.create({apiType: "admin", channelOrToken: channel.token}), work);
  }
}
