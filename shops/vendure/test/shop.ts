// A Vendure shop for the tests in e2e/, with the plugin as its package installs it.
import {dirname, join} from "node:path";

import {AdminUiPlugin} from "@vendure/admin-ui-plugin";
import {
  bootstrap, DefaultGuestCheckoutStrategy, DefaultSchedulerPlugin, DefaultSearchPlugin, dummyPaymentHandler, JobQueueService, LanguageCode,
  PaymentMethod, Populator, TransactionalConnection,
} from "@vendure/core";
import {EmailPlugin, FileBasedTemplateLoader} from "@vendure/email-plugin";
import {FlashgatePlugin} from "flashgate-vendure-plugin";
import {withRaffleEmails} from "flashgate-vendure-plugin/email";

import {assetOptions, serveAssets} from "./assets";
import {IntentsPlugin} from "./intents";
import {ProviderPlugin, slowHandler} from "./provider";

const port = Number(process.env.PORT);

/** A shop whose sale is in flashgate's file, and that connects by options. */
const withOptions = () => [
  FlashgatePlugin.init({
    adminUrl: process.env.FLASHGATE_ADMIN_URL,
    paymentToken: process.env.FLASHGATE_PAYMENT_TOKEN,
    buyerSecret: process.env.FLASHGATE_BUYER_SECRET,
    checkoutUrl: "https://www.shop.example/checkout",
    minutesToPay: process.env.MINUTES_TO_PAY ? Number(process.env.MINUTES_TO_PAY) : undefined,
  }),
];

const withAdmin = () => [
  FlashgatePlugin.init(),
  AdminUiPlugin.init({route: "admin", port, adminUiConfig: {apiHost: "auto", apiPort: "auto", loginImageUrl: "/assets/none.png"}}),
  DefaultSearchPlugin.init({}),
  EmailPlugin.init(withRaffleEmails({
    handlers: [],
    templateLoader: new FileBasedTemplateLoader(join(dirname(require.resolve("@vendure/email-plugin/package.json")), "templates")),
    globalTemplateVars: {fromAddress: "shop@shop.example"},
    transport: {type: "file", outputPath: process.env.MAIL_FOLDER ?? ""},
  })),
];

const plugins = [...process.env.FLASHGATE_ADMIN_URL ? withOptions() : withAdmin(), DefaultSchedulerPlugin.init(), ProviderPlugin, IntentsPlugin];

function paymentMethod(name: string, settles: boolean) {
  return {name, handler: {code: dummyPaymentHandler.code, arguments: [{name: "automaticSettle", value: String(settles)}]}};
}

async function main(): Promise<void> {
  const app = await bootstrap({
    apiOptions: {hostname: "127.0.0.1", port, middleware: [{route: "assets", handler: serveAssets}]},
    assetOptions,
    authOptions: {
      tokenMethod: ["cookie", "bearer"],
      requireVerification: false,
      // bcrypt would take half a second for each of the tests' many customers.
      passwordHashingStrategy: {hash: (plain) => Promise.resolve(plain), check: (plain, stored) => Promise.resolve(plain === stored)},
      cookieOptions: {secret: "a-cookie-secret-for-tests"},
      superadminCredentials: {identifier: "admin", password: "a-password-for-tests"},
    },
    dbConnectionOptions: {type: "postgres", url: process.env.DATABASE_URL, synchronize: true},
    // The laxest setting, under which a guest can name a winner's address.
    orderOptions: {guestCheckoutStrategy: new DefaultGuestCheckoutStrategy({allowGuestCheckoutForRegisteredCustomers: true})},
    paymentOptions: {paymentMethodHandlers: [dummyPaymentHandler, slowHandler]},
    jobQueueOptions: {activeQueues: ["send-email"]},
    schedulerOptions: {runTasksInWorkerOnly: false},
    plugins,
  });
  if (await app.get(TransactionalConnection).rawConnection.getRepository(PaymentMethod).count() === 0) {
    await app.get(Populator).populateInitialData({
      defaultLanguage: LanguageCode.en,
      defaultZone: "Europe",
      countries: [{code: "DE", name: "Germany", zone: "Europe"}],
      taxRates: [{name: "Standard", percentage: 19}],
      shippingMethods: [{name: "Parcel", price: 500}],
      paymentMethods: [paymentMethod("card", true), paymentMethod("transfer", false), {name: "slow", handler: {code: slowHandler.code, arguments: []}}],
      collections: [],
    });
  }
  await app.get(JobQueueService).start();
  console.log("The shop is open.");
}

void main();
