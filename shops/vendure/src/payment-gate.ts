import {CallHandler, ExecutionContext, Injectable, NestInterceptor} from "@nestjs/common";
import {
  ActiveOrderService, ForbiddenError, idsAreEqual, IllegalOperationError, internal_getRequestContext, Order, OrderService, parseContext,
  Permission, RequestContext,
} from "@vendure/core";
import type {Observable} from "rxjs";

import {Checkout} from "./checkout";
import {Claims} from "./claims";
import {guardedVariants, skusOf} from "./guard";
import {Households} from "./households";
import {Orders, phaseOf} from "./orders";

const STRIPE = "createStripePaymentIntent";
const MOLLIE = "createMolliePaymentIntent";
const ANY_HANDLER = "addPaymentToOrder";

interface Arguments {
  activeOrderInput?: Parameters<ActiveOrderService["getActiveOrder"]>[1];
  /** Mollie takes the database's own id, as a string. */
  input?: {orderId?: string | null};
}

/** Stands before the mutations that can take money without the transition to `ArrangingPayment`. */
@Injectable()
export class PaymentGate implements NestInterceptor {
  constructor(
    private readonly activeOrders: ActiveOrderService,
    private readonly orderService: OrderService,
    private readonly orders: Orders,
    private readonly claims: Claims,
    private readonly checkout: Checkout,
    private readonly households: Households,
  ) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const {req, info} = parseContext(context);
    if (info?.parentType.name === "Mutation" && [STRIPE, MOLLIE, ANY_HANDLER].includes(info.fieldName)) {
      const ctx = internal_getRequestContext(req, context);
      const order = await this.guardedOrder(ctx, info.fieldName, context.getArgByIndex<Arguments>(1));
      const objection = order && await this.objection(ctx, info.fieldName, order);
      if (objection) throw new IllegalOperationError(objection);
    }
    return next.handle();
  }

  /** Returns the order that the mutation would charge for, if it needs a claim. */
  private async guardedOrder(ctx: RequestContext, mutation: string, {activeOrderInput, input}: Arguments): Promise<Order | undefined> {
    const named = mutation === MOLLIE ? input?.orderId : undefined;
    const found = named ? await this.orderService.findOne(ctx, named, []) : await this.activeOrders.getActiveOrder(ctx, activeOrderInput);
    // Mollie lets anybody name any order. Another's guarded order gets the same answer as one that does not exist.
    if (named && !found) throw new ForbiddenError();
    const order = found && await this.orders.find(ctx, found.code);
    if (!order || guardedVariants(order).length === 0 || order.orderPlacedAt && order.state !== "ArrangingPayment") return undefined;
    const allowed = ctx.apiType === "shop" ? !named || isOwn(ctx, order) : ctx.userHasPermissions([Permission.UpdateOrder]);
    if (!allowed) throw new ForbiddenError();
    return order;
  }

  private async objection(ctx: RequestContext, mutation: string, order: Order): Promise<string | undefined> {
    // Stripe makes an intent in any state, and the browser then pays it without asking the shop.
    const mustClaim = mutation === STRIPE || order.state === "ArrangingPayment" && !await this.hasPassedClaim(ctx, order);
    const objection = mustClaim ? await this.checkout.objection(ctx, order.code) : undefined;
    // A refused order must pass the transition again. Mollie takes an authorized payment only for a cart, and
    // tries a cart's transition beforehand, which claims.
    if (phaseOf(order) === "unpaid" && (objection || mutation === MOLLIE)) await this.orderService.transitionToState(ctx, order.id, "AddingItems");
    return objection;
  }

  /**
   * An order may have reached the payment step before its product was guarded, and its claim may still be under way.
   * Vendure also lets a customer change the address at that step.
   */
  private async hasPassedClaim(ctx: RequestContext, order: Order): Promise<boolean> {
    const claim = await this.claims.of(ctx, order.code);
    if (!claim?.sales || !skusOf(order, claim.skus).every((sku) => claim.skus.includes(sku))) return false;
    return !claim.marks || claim.marks.join() === (await this.households.marks(ctx, order)).join();
  }
}

function isOwn({activeUserId, session}: RequestContext, {id, customer}: Order): boolean {
  return idsAreEqual(session?.activeOrderId, id) || idsAreEqual(activeUserId, customer?.user?.id);
}
