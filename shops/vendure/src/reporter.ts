import {createHash} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {EventBus, Logger, Order, OrderLineEvent, RequestContext} from "@vendure/core";

import {ignoreRefusal, Outage, Refusal} from "./api";
import {CheckoutApi, Reservation} from "./checkout-api";
import {Claims, FlashgateClaim, newClaim} from "./claims";
import {itemsOf, skusOf, unitsKept} from "./guard";
import {Households} from "./households";
import {messageKey} from "./messages";
import {Settings} from "./options";
import {hasMoney, Orders, phaseOf, phaseOfState} from "./orders";

const RETRY_MS = 10_000;
/** Below the scheduler's time limit for a task. */
const RUN_MS = 20_000;

/**
 * Tells flashgate what became of an order. It goes by the order as it is, not by the event that woke it,
 * so a run that is lost or repeated does no harm.
 */
@Injectable()
export class Reporter {
  constructor(
    private readonly api: CheckoutApi,
    private readonly claims: Claims,
    private readonly orders: Orders,
    private readonly households: Households,
    private readonly settings: Settings,
    private readonly events: EventBus,
  ) {}

  /** A line that is cancelled, as by a refund that restocks it, leaves the order's state as it is. */
  attach(): void {
    this.events.registerBlockingEventHandler({
      id: "flashgate-cancelled-line",
      event: OrderLineEvent,
      handler: async ({ctx, order, type}) => {
        if (type === "cancelled") await this.claims.wake(ctx, order.code);
      },
    });
  }

  /** Queues an order's claim, in the transaction that changes its state. */
  async noteTransition(ctx: RequestContext, code: string, from: string, to: string): Promise<void> {
    if (from === "ArrangingPayment" && ["waiting", "paid"].includes(phaseOfState(to))) await this.fixSkus(ctx, code);
    await this.claims.wake(ctx, code);
  }

  /** Records what an order is placed with. If it was at the payment step before a product was guarded, that has passed no claim. */
  private async fixSkus(ctx: RequestContext, code: string): Promise<void> {
    const [order, claim] = [await this.orders.find(ctx, code), await this.claims.of(ctx, code) ?? newClaim(code)];
    claim.skus = order ? skusOf(order, claim.skus) : [];
    if (claim.id || claim.skus.length > 0) await this.claims.put(ctx, claim);
  }

  async reportDue(ctx: RequestContext): Promise<void> {
    for (const end = Date.now() + RUN_MS; Date.now() < end;) {
      const claim = await this.claims.nextDue(ctx);
      if (!claim) return;
      await this.claims.schedule(ctx, claim, new Date(Date.now() + RETRY_MS));
      try {
        // The order is read after the claim, so that a change which this run misses has given the claim a new revision.
        await this.claims.schedule(ctx, claim, await this.advance(ctx, claim, await this.orders.find(ctx, claim.reference)));
      } catch (error) {
        Logger.error(`Order ${claim.reference}: ${String(error)}`, "flashgate");
        if (error instanceof Outage) return; // each further order would wait out the same time-out
      }
    }
  }

  /** Returns when to look again. */
  private async advance(ctx: RequestContext, claim: FlashgateClaim, order: Order | null): Promise<Date | null> {
    const phase = order && phaseOf(order);
    const deadline = new Date(claim.since.getTime() + this.settings.msToPay);
    if (phase === "closed") {
      await this.api.cancel(ctx, claim.reference).catch(ignoreRefusal);
      await this.claims.record(ctx, claim, "unreported");
      // Vendure keeps a payment that was under way when its order was cancelled, and says nothing.
      if (order && !order.orderPlacedAt && hasMoney(order)) await this.hold(claim, order, "It was cancelled first.");
    } else if (claim.payment === "refused") {
      return null;
    } else if (claim.payment === "reported") {
      // Reporting the payment again changes nothing, and tells what flashgate still counts as sold.
      if (order) await this.giveBack(ctx, order, await this.api.paid(ctx, claim.reference).catch(ignoreRefusal) ?? []);
    } else if (!order || itemsOf(order, claim).length === 0) {
      await this.api.release(ctx, claim.reference).catch(ignoreRefusal);
    } else if (phase === "paid" || phase === "waiting") {
      await this.confirm(ctx, claim, order);
    } else if (new Date() < deadline) {
      return deadline;
    } else if (phase === "cart") {
      await this.api.release(ctx, claim.reference).catch(ignoreRefusal); // the customer keeps the rest of the cart
    } else {
      // The new state wakes the claim. That run tells flashgate, unless a payment came first.
      await this.orders.cancelUnpaid(order, "flashgate: the time to pay has run out.");
    }
    return null;
  }

  private async confirm(ctx: RequestContext, claim: FlashgateClaim, order: Order): Promise<void> {
    let sold: Reservation[];
    try {
      await this.verify(ctx, claim, order);
      if (phaseOf(order) !== "paid") return;
      sold = await this.api.paid(ctx, claim.reference);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return this.hold(claim, order, error.message);
    }
    await this.claims.record(ctx, claim, "reported");
    await this.giveBack(ctx, order, sold);
  }

  /** The same claim again changes nothing. It fails if the order has changed since, or has lost its claim. */
  private async verify(ctx: RequestContext, claim: FlashgateClaim, order: Order): Promise<void> {
    const marks = await this.households.marks(ctx, order);
    await this.claims.recordSales(ctx, claim, await this.api.claim(ctx, claim.reference, this.orders.buyerOf(order), itemsOf(order, claim), {marks}));
  }

  /** Refunds the units that flashgate counts as sold and the order no longer has. */
  private async giveBack(ctx: RequestContext, order: Order, reservations: Reservation[]): Promise<void> {
    const sold = new Map<string, number>();
    for (const {sku, state, quantity, refunded = 0} of reservations) {
      if (state === "paid") sold.set(sku, (sold.get(sku) ?? 0) + quantity - refunded);
    }
    for (const [sku, units] of sold) {
      const quantity = units - (unitsKept(order, sku) ?? units);
      // The id names the count that the refund starts from, so a call that arrives late cannot give a unit back twice.
      if (quantity > 0) await this.api.refund(ctx, order.code, `${units} of ${createHash("sha256").update(sku).digest("hex")}`, [{sku, quantity}]);
    }
  }

  private async hold(claim: FlashgateClaim, order: Order, cause: string): Promise<void> {
    Logger.error(`Order ${order.code} was paid without a reservation, and needs a refund: ${cause}`, "flashgate");
    await this.orders.inChannelOf(order, async (tx) => {
      if (!order.customFields.flashgateRefundDue) await this.orders.hold(tx, order);
      await this.claims.record(tx, claim, "refused");
    });
  }

  /** Returns why an order may not be shipped yet. Its report may still be in the queue. */
  async objectionToShipping(ctx: RequestContext, code: string): Promise<string | undefined> {
    const claim = await this.claims.of(ctx, code);
    const order = claim && await this.orders.find(ctx, code);
    if (!order) return undefined;
    if (order.customFields.flashgateRefundDue) return messageKey("held");
    try {
      if (claim.payment === "unreported" && itemsOf(order, claim).length > 0) await this.verify(ctx, claim, order);
      return undefined;
    } catch (error) {
      return messageKey(error instanceof Refusal ? "held" : "unchecked");
    }
  }
}
