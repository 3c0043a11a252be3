import {MiddlewareConsumer, NestModule, OnApplicationBootstrap} from "@nestjs/common";
import {APP_INTERCEPTOR} from "@nestjs/core";
import {ConfigService, I18nService, Logger, PluginCommonModule, RequestContextService, Type, VendurePlugin} from "@vendure/core";

import {Accounts} from "./accounts";
import {Api} from "./api";
import {Checkout} from "./checkout";
import {CheckoutApi} from "./checkout-api";
import {Claims, FlashgateClaim} from "./claims";
import {Connection} from "./connection";
import {ConnectionCheck} from "./connection-check";
import {DropForm} from "./drop-form";
import {DropSync} from "./drop-sync";
import {Drops, FlashgateDrop} from "./drops";
import {customerFields, orderFields, productFields, settingsFields, shippingMethodFields, variantFields} from "./fields";
import {Holdings} from "./holdings";
import {Households} from "./households";
import {Identity, IdentityResolver, identitySchema, Renewal} from "./identity";
import {Links} from "./links";
import {addMessages} from "./messages";
import {Offers} from "./offer";
import {FlashgateOptions, Settings} from "./options";
import {Orders} from "./orders";
import {PaymentGate} from "./payment-gate";
import {PlainRefusals} from "./plain-refusals";
import {checkBeforeAdding, checkBeforeShipping, claimBeforePayment, notePayments} from "./processes";
import {PublicIds} from "./public-ids";
import {Publisher} from "./publisher";
import {RaffleReader} from "./raffle-reader";
import {FlashgateRaffle, FlashgateRaffleNotice, Raffles} from "./raffles";
import {Release} from "./release";
import {Reporter} from "./reporter";
import {Routes} from "./routes";
import {SaleApi} from "./sale-api";
import {tasks} from "./tasks";

let settings = new Settings({});

/** Runs a product's drop in flashgate, and sells the product only to customers who hold a reservation. */
@VendurePlugin({
  compatibility: "^3.8.0",
  imports: [PluginCommonModule],
  entities: [FlashgateClaim, FlashgateDrop, FlashgateRaffle, FlashgateRaffleNotice],
  providers: [
    {provide: Settings, useFactory: () => settings}, Connection, ConnectionCheck, Api, PublicIds, Links, Accounts, Identity,
    SaleApi, Drops, DropForm, Holdings, Release, Offers, Publisher, DropSync, Raffles, RaffleReader,
    CheckoutApi, Claims, Orders, Households, Checkout, Reporter,
    {provide: APP_INTERCEPTOR, useClass: Renewal}, {provide: APP_INTERCEPTOR, useClass: PaymentGate}, {provide: APP_INTERCEPTOR, useClass: PlainRefusals},
  ],
  controllers: [Routes],
  shopApiExtensions: {schema: identitySchema, resolvers: [IdentityResolver]},
  configuration: (config) => {
    config.customFields.GlobalSettings.push(...settingsFields);
    config.customFields.Product.push(...productFields);
    config.customFields.ProductVariant.push(...variantFields);
    config.customFields.Order.push(...orderFields);
    config.customFields.Customer.push(...customerFields);
    config.customFields.ShippingMethod.push(...shippingMethodFields);
    config.orderOptions.orderInterceptors = [...config.orderOptions.orderInterceptors, checkBeforeAdding()];
    // Last, so that an order which fails another check takes no claim.
    config.orderOptions.process = [...config.orderOptions.process, claimBeforePayment()];
    config.paymentOptions.process = [...config.paymentOptions.process ?? [], notePayments()];
    config.shippingOptions.process = [checkBeforeShipping(), ...config.shippingOptions.process];
    config.schedulerOptions.tasks = [...config.schedulerOptions.tasks, ...tasks];
    return config;
  },
})
export class FlashgatePlugin implements NestModule, OnApplicationBootstrap {
  static init(options: FlashgateOptions = {}): Type<FlashgatePlugin> {
    settings = new Settings(options);
    return FlashgatePlugin;
  }

  constructor(
    private readonly config: ConfigService,
    private readonly i18n: I18nService,
    private readonly contexts: RequestContextService,
    private readonly identity: Identity,
    private readonly form: DropForm,
    private readonly reporter: Reporter,
    private readonly check: ConnectionCheck,
  ) {}

  /** By itself, Vendure translates messages only in its GraphQL APIs. */
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(this.i18n.handle()).forRoutes(Routes);
  }

  onApplicationBootstrap(): void {
    if (!this.config.schedulerOptions.schedulerStrategy) {
      throw new Error("FlashgatePlugin works from scheduled tasks. Add DefaultSchedulerPlugin.init() to the plugins.");
    }
    addMessages(this.i18n);
    for (const listener of [this.identity, this.form, this.reporter, this.check]) listener.attach();
    // The shop starts in any case, since flashgate may come up later.
    this.contexts.create({apiType: "admin"}).then((ctx) => this.check.refresh(ctx, true))
      .catch((error: Error) => Logger.warn(`The connection could not be checked: ${error.message}`, "flashgate"));
  }
}
