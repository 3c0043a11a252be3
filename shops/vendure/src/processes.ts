import {
  FulfillmentProcess, FulfillmentState, idsAreEqual, Injector, Order, OrderInterceptor, OrderProcess, OrderState, PaymentProcess, PaymentState,
  ProductVariant,
} from "@vendure/core";

import {Checkout} from "./checkout";
import {Claims} from "./claims";
import {Reporter} from "./reporter";

/** Tells a non-winner at once. It is a courtesy: the claim is what guards the product. */
export function checkBeforeAdding(): OrderInterceptor {
  let checkout: Checkout;
  const unitsOf = ({lines}: Order, {id}: ProductVariant) =>
    lines.reduce((sum, line) => sum + (idsAreEqual(line.productVariantId, id) ? line.quantity : 0), 0);
  return {
    init(injector: Injector) {
      checkout = injector.get(Checkout);
    },
    willAddItemToOrder: (ctx, order, {productVariant, quantity}) =>
      checkout.objectionToAdding(ctx, order, productVariant, unitsOf(order, productVariant) + quantity),
    willAdjustOrderLine: (ctx, order, {orderLine: {productVariant, quantity: before}, quantity}) =>
      quantity > before ? checkout.objectionToAdding(ctx, order, productVariant, unitsOf(order, productVariant) + quantity - before) : undefined,
  };
}

/** Every way to payment passes this transition, and passes it again after any change to the cart. */
export function claimBeforePayment(): OrderProcess<OrderState> {
  let checkout: Checkout;
  let reporter: Reporter;
  return {
    init(injector: Injector) {
      checkout = injector.get(Checkout);
      reporter = injector.get(Reporter);
    },
    async onTransitionStart(_from, to, {ctx, order}) {
      // A seller's order is a copy of lines that its customer's order has claimed.
      return to === "ArrangingPayment" && !order.aggregateOrderId ? checkout.objection(ctx, order.code) : undefined;
    },
    async onTransitionEnd(from, to, {ctx, order}) {
      if (from !== "Created" && !order.aggregateOrderId) await reporter.noteTransition(ctx, order.code, from, to);
    },
  };
}

/** A payment can change while its order does not: one that comes too late, or a part payment that is cancelled. */
export function notePayments(): PaymentProcess<PaymentState> {
  let claims: Claims;
  return {
    init(injector: Injector) {
      claims = injector.get(Claims);
    },
    onTransitionEnd: (_from, _to, {ctx, order}) => claims.wake(ctx, order.code),
  };
}

export function checkBeforeShipping(): FulfillmentProcess<FulfillmentState> {
  let reporter: Reporter;
  return {
    init(injector: Injector) {
      reporter = injector.get(Reporter);
    },
    async onTransitionStart(_from, to, {ctx, orders}) {
      for (const {code} of to === "Cancelled" ? [] : orders) {
        const objection = await reporter.objectionToShipping(ctx, code);
        if (objection) return objection;
      }
      return undefined;
    },
  };
}
