// Two habits of payment providers that the dummy handler lacks.
import {setTimeout} from "node:timers/promises";

import {Controller, Param, Post, Query} from "@nestjs/common";
import {
  LanguageCode, Order, OrderService, PaymentMethodHandler, PluginCommonModule, RequestContextService, TransactionalConnection, VendurePlugin,
} from "@vendure/core";

let database: TransactionalConnection;

/** Takes the money only once the order has been cancelled. */
export const slowHandler = new PaymentMethodHandler({
  code: "slow",
  description: [{languageCode: LanguageCode.en, value: "Slow"}],
  args: {},
  init(injector) {
    database = injector.get(TransactionalConnection);
  },
  async createPayment(_ctx, {id}, amount) {
    while (!await database.rawConnection.getRepository(Order).existsBy({id, state: "Cancelled"})) await setTimeout(100);
    return {amount, state: "Settled"};
  },
  settlePayment: () => ({success: true}),
});

/** Has charged for a cart by the time that it tells the shop. */
@Controller("payments")
class Callback {
  constructor(private readonly contexts: RequestContextService, private readonly orders: OrderService, private readonly connection: TransactionalConnection) {}

  @Post(":code")
  async charged(@Param("code") code: string, @Query("method") method = "card"): Promise<void> {
    await this.connection.withTransaction(await this.contexts.create({apiType: "admin"}), async (ctx) => {
      const {id} = await this.connection.getRepository(ctx, Order).findOneByOrFail({code});
      await this.orders.transitionToState(ctx, id, "ArrangingPayment");
      await this.orders.addPaymentToOrder(ctx, id, {method, metadata: {}});
    });
  }
}

@VendurePlugin({imports: [PluginCommonModule], controllers: [Callback], compatibility: "^3.8.0"})
export class ProviderPlugin {}
