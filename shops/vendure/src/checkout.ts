import {Injectable} from "@nestjs/common";
import {
  CustomerService, idsAreEqual, Logger, Order, Product, ProductVariant, RequestContext, TransactionalConnection,
} from "@vendure/core";

import {Refusal} from "./api";
import {CheckoutApi} from "./checkout-api";
import {Claims, FlashgateClaim, newClaim} from "./claims";
import {dropSku, guardedVariants, itemsOf, skuOf, skusOf} from "./guard";
import {Households} from "./households";
import {Links} from "./links";
import {wording} from "./messages";
import {Settings} from "./options";
import {Orders, phaseOf} from "./orders";
import {PublicIds} from "./public-ids";

/** Decides whether an item may go into a cart, and whether an order may go to payment. */
@Injectable()
export class Checkout {
  constructor(
    private readonly api: CheckoutApi,
    private readonly claims: Claims,
    private readonly orders: Orders,
    private readonly households: Households,
    private readonly links: Links,
    private readonly ids: PublicIds,
    private readonly settings: Settings,
    private readonly customers: CustomerService,
    private readonly connection: TransactionalConnection,
  ) {}

  /** Returns why not, for a customer who has not won a drop's product. */
  async objectionToAdding(ctx: RequestContext, order: Order, variant: ProductVariant, quantity: number): Promise<string | undefined> {
    if (ctx.apiType === "admin") return undefined; // staff may fill a draft before they name its customer
    const product = await this.connection.getEntityOrThrow(ctx, Product, variant.productId);
    if (!product.customFields.flashgateDrop) return undefined;
    const customer = ctx.activeUserId && await this.customers.findOneByUserId(ctx, ctx.activeUserId, false);
    try {
      await this.api.claim(ctx, order.code, customer ? this.ids.encode(customer.id) : undefined, [{sku: dropSku(variant.id), quantity}], {dry_run: true});
      return undefined;
    } catch (error) {
      // A winner may add units one by one, and may fill the cart while flashgate is away.
      if (!(error instanceof Refusal) || error.reason === "wrong_quantity" || await this.replaceable(ctx, error, order)) return undefined;
      return this.explain(ctx, order, product, error);
    }
  }

  /** Returns why not, for the customer, unless reservations cover each guarded product. Any other order costs no call. */
  async objection(ctx: RequestContext, code: string): Promise<string | undefined> {
    const order = await this.orders.find(ctx, code);
    if (!order) throw new Error(`Order ${code} is not stored.`);
    const guarded = guardedVariants(order);
    const claim = await this.open(ctx, order);
    if (!claim || guarded.length === 0) return undefined;
    try {
      const old = await this.claim(ctx, order, claim);
      if (old) await this.retire(ctx, old, order);
      return undefined;
    } catch (error) {
      const cause = guarded.find((variant) => error instanceof Refusal && skuOf(variant, claim.skus) === error.problem.sku) ?? guarded[0];
      const objection = await this.explain(ctx, order, cause.product, error);
      // Some providers' callbacks make this transition after they have charged. A refusal would leave no record of the
      // payment, so the order goes on, and the reporter holds it.
      return ctx.apiType === "admin" && !ctx.activeUserId ? undefined : objection;
    }
  }

  /**
   * The record is made before the call and outlasts a refusal, so that a claim whose reply is lost is still ended.
   * Each try goes by the present guards. The reporter releases a claim that is left with no items.
   */
  private async open(ctx: RequestContext, order: Order): Promise<FlashgateClaim | undefined> {
    const claim = await this.claims.of(ctx, order.code) ?? (guardedVariants(order).length > 0 ? newClaim(order.code) : undefined);
    if (!claim) return undefined;
    if (!claim.dueAt) claim.since = new Date();
    claim.dueAt = new Date();
    claim.skus = skusOf(order, []);
    claim.sales = null;
    await this.claims.put(ctx, claim);
    return claim;
  }

  /** Returns the order that this one has taken the reservations from, if any. */
  private async claim(ctx: RequestContext, order: Order, claim: FlashgateClaim): Promise<Order | undefined> {
    // A shop may let guests check out under a registered customer's address, which must not use up that customer's reservation.
    const impostor = ctx.apiType === "shop" && !idsAreEqual(ctx.activeUserId, order.customer?.user?.id);
    const [buyer, items] = [impostor ? undefined : this.orders.buyerOf(order), itemsOf(order, claim)];
    const marks = claim.marks = await this.households.marks(ctx, order);
    let old: Order | undefined;
    const reservations = await this.api.claim(ctx, order.code, buyer, items, {marks}).catch(async (error: Error) => {
      const holder = old = await this.replaceable(ctx, error, order);
      if (!holder) throw error;
      // This is committed first, since the old order stays open if the reply is lost.
      await this.orders.inChannelOf(holder, (tx) => this.claims.doubt(tx, holder.code));
      return this.api.claim(ctx, order.code, buyer, items, {marks, replaces: holder.code});
    });
    claim.since = new Date(Math.min(...reservations.map((each) => Date.parse(each.claimed_at))));
    await this.claims.recordPassed(ctx, claim, reservations);
    // Such an order is about to be cancelled, so a payment would only have to be refunded.
    if (Date.now() >= claim.since.getTime() + this.settings.msToPay) throw new Refusal("overdue");
    return old;
  }

  /** A customer can have a second open order, as in another channel. The newer takes over the unpaid one. */
  private async replaceable(ctx: RequestContext, error: Error, order: Order): Promise<Order | undefined> {
    const reference = error instanceof Refusal && error.reason === "already_claimed" ? error.problem.reference : undefined;
    const holder = reference && reference !== order.code ? await this.orders.find(ctx, reference) : null;
    return holder && ["cart", "unpaid"].includes(phaseOf(holder)) && idsAreEqual(holder.customerId, order.customerId) ? holder : undefined;
  }

  /** What else the old order holds goes back to the customer, where cancelling would take it away. */
  private async retire(ctx: RequestContext, old: Order, order: Order): Promise<void> {
    // The old order has lost its reservation, so it is cancelled whatever becomes of this call.
    await this.api.release(ctx, old.code).catch((error: Error) => {
      if (!(error instanceof Refusal)) Logger.warn(`Order ${old.code} could not be released: ${String(error)}`, "flashgate");
    });
    await this.orders.cancelUnpaid(old, `flashgate: order ${order.code} has taken over the reservation.`);
  }

  /** Vendure would show the customer any error's own text, which may name the admin address. */
  private async explain(ctx: RequestContext, order: Order, product: Product, error: unknown): Promise<string> {
    const {message, expected} = wording(error instanceof Refusal ? error.reason : "");
    if (!expected) Logger.error(`Order ${order.code}: ${String(error)}`, "flashgate");
    return ctx.translate(message) + await this.links.sale(ctx, product);
  }
}
