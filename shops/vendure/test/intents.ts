// Stand-ins for Vendure's Stripe and Mollie plugins. They make the same calls to Vendure in the same order, and none to a provider.
// A customer can be charged as soon as a mutation here has returned an intent.
import {Controller, Param, Post} from "@nestjs/common";
import {Args, Mutation, Resolver} from "@nestjs/graphql";
import {
  ActiveOrderService, Allow, assertFound, Ctx, isGraphQlErrorResult, Order, OrderService, OrderStateMachine, Permission, PluginCommonModule,
  RequestContext, RequestContextService, TransactionalConnection, UserInputError, VendurePlugin,
} from "@vendure/core";
import {parse} from "graphql";

const MOLLIE = "input MollieInput { orderId: String } extend type Mutation { createMolliePaymentIntent(input: MollieInput): String! }";

async function cartOf(ctx: RequestContext, activeOrders: ActiveOrderService): Promise<Order> {
  const order = await activeOrders.getActiveOrder(ctx, undefined);
  if (!order) throw new UserInputError("There is no cart.");
  return order;
}

@Resolver()
class StripeIntents {
  constructor(private readonly activeOrders: ActiveOrderService) {}

  /** Asks nothing about the order's state. */
  @Mutation()
  @Allow(Permission.Owner)
  async createStripePaymentIntent(@Ctx() ctx: RequestContext): Promise<string> {
    return `intent of ${(await cartOf(ctx, this.activeOrders)).code}`;
  }
}

@Resolver()
class MollieIntents {
  constructor(private readonly activeOrders: ActiveOrderService, private readonly orders: OrderService, private readonly states: OrderStateMachine) {}

  /** Takes any order's id from anybody, in both APIs. Tries a cart's transition on a copy, and saves nothing. */
  @Mutation()
  @Allow(Permission.Owner)
  async createMolliePaymentIntent(@Ctx() ctx: RequestContext, @Args("input") input?: {orderId?: string}): Promise<string> {
    const {id, code, state} = input?.orderId ? await assertFound(this.orders.findOne(ctx, input.orderId)) : await cartOf(ctx, this.activeOrders);
    await this.orders.getEligiblePaymentMethods(ctx, id);
    try {
      if (state !== "ArrangingPayment") await this.states.transition(ctx, await assertFound(this.orders.findOne(ctx, id)), "ArrangingPayment");
    } catch (error) {
      return (error as Error).message;
    }
    return `intent of ${code}`;
  }
}

@Controller("payments")
class Webhooks {
  constructor(private readonly contexts: RequestContextService, private readonly orders: OrderService, private readonly connection: TransactionalConnection) {}

  @Post("stripe/:code")
  async stripe(@Param("code") code: string): Promise<void> {
    await this.connection.withTransaction(await this.contexts.create({apiType: "admin"}), async (ctx) => {
      await this.addPayment(ctx, await assertFound(this.orders.findOneByCode(ctx, code)), "card");
    });
  }

  @Post("mollie/:code/:status")
  async mollie(@Param("code") code: string, @Param("status") status: "authorized" | "paid"): Promise<void> {
    const ctx = await this.contexts.create({apiType: "admin"});
    const order = await assertFound(this.orders.findOneByCode(ctx, code, ["payments"]));
    if (status === "authorized" && order.state !== "AddingItems") throw new Error(`An authorized payment has come for an order in ${order.state}.`);
    if (order.state === "PaymentAuthorized") await this.orders.settlePayment(ctx, order.payments[0].id);
    else await this.connection.withTransaction(ctx, (tx) => this.addPayment(tx, order, status === "paid" ? "card" : "transfer"));
  }

  private async addPayment(ctx: RequestContext, {id, state}: Order, method: string): Promise<void> {
    const moved = state === "ArrangingPayment" ? undefined : await this.orders.transitionToState(ctx, id, "ArrangingPayment");
    const result = moved && isGraphQlErrorResult(moved) ? moved : await this.orders.addPaymentToOrder(ctx, id, {method, metadata: {}});
    if (isGraphQlErrorResult(result)) throw new Error(`The payment has no record: ${result.message}`);
  }
}

@VendurePlugin({
  compatibility: "^3.8.0",
  imports: [PluginCommonModule],
  controllers: [Webhooks],
  shopApiExtensions: {
    schema: parse(`${MOLLIE} extend type Mutation { createStripePaymentIntent: String! }`),
    resolvers: [MollieIntents, StripeIntents],
  },
  adminApiExtensions: {schema: parse(MOLLIE), resolvers: [MollieIntents]},
})
export class IntentsPlugin {}
