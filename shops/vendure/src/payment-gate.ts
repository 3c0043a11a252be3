import {CallHandler, ExecutionContext, Injectable, NestInterceptor} from "@nestjs/common";
import {
  ActiveOrderService, IllegalOperationError, internal_getRequestContext, Order, OrderService, parseContext, RequestContext,
} from "@vendure/core";
import type {Observable} from "rxjs";

import {Checkout} from "./checkout";
import {Claims} from "./claims";
import {guardedVariants, skusOf} from "./guard";
import {Orders, phaseOf} from "./orders";

const STRIPE = "createStripePaymentIntent";
const MOLLIE = "createMolliePaymentIntent";
const ANY_HANDLER = "addPaymentToOrder";

type ActiveOrderInput = Parameters<ActiveOrderService["getActiveOrder"]>[1];

/** Stands before the Shop API's mutations that can take money without the transition to `ArrangingPayment`. */
@Injectable()
export class PaymentGate implements NestInterceptor {
  constructor(
    private readonly activeOrders: ActiveOrderService,
    private readonly orderService: OrderService,
    private readonly orders: Orders,
    private readonly claims: Claims,
    private readonly checkout: Checkout,
  ) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const {req, info} = parseContext(context);
    if (info?.parentType.name === "Mutation" && [STRIPE, MOLLIE, ANY_HANDLER].includes(info.fieldName)) {
      const ctx = internal_getRequestContext(req, context);
      const {activeOrderInput} = context.getArgByIndex<{activeOrderInput?: ActiveOrderInput}>(1);
      const objection = ctx.apiType === "shop" && await this.objection(ctx, info.fieldName, activeOrderInput);
      if (objection) throw new IllegalOperationError(objection);
    }
    return next.handle();
  }

  private async objection(ctx: RequestContext, mutation: string, input: ActiveOrderInput): Promise<string | undefined> {
    const active = await this.activeOrders.getActiveOrder(ctx, input);
    const order = active && await this.orders.find(ctx, active.code);
    if (!order || guardedVariants(order).length === 0) return undefined;
    const atPaymentStep = phaseOf(order) === "unpaid";
    // Stripe makes an intent in any state, and the browser then pays it without asking the shop.
    const mustClaim = mutation === STRIPE || mutation === ANY_HANDLER && atPaymentStep && !await this.hasPassedClaim(ctx, order);
    const objection = mustClaim ? await this.checkout.objection(ctx, order.code) : undefined;
    // A refused order must pass the transition again. Mollie takes an authorized payment only for a cart, and
    // tries a cart's transition beforehand, which claims.
    if (atPaymentStep && (objection || mutation === MOLLIE)) await this.orderService.transitionToState(ctx, order.id, "AddingItems");
    return objection;
  }

  /** An order may have reached the payment step before its product was guarded. */
  private async hasPassedClaim(ctx: RequestContext, order: Order): Promise<boolean> {
    const claimed = (await this.claims.of(ctx, order.code))?.skus ?? [];
    return skusOf(order, claimed).every((sku) => claimed.includes(sku));
  }
}
