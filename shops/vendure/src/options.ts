export interface FlashgateOptions {
  /** What `flashgate init` printed, for a shop that keeps it in its environment. A code in the global settings wins. */
  connectionCode?: string;
  /** The storefront's origin. The default is the one that `flashgate init` was given. */
  storefrontUrl?: string;
  /** The storefront's checkout, where "Pay now" ends. The default is `/checkout`. */
  checkoutUrl?: string;
  /** A product's page in the storefront. The default is `/product/{slug}`. */
  productUrl?: string;
  /** The storefront's sign-in. The default is `/sign-in?redirectTo={return}`. */
  signInUrl?: string;
  /** A page of the storefront that fills the cart from `{variant}` and `{quantity}`, in place of the plugin's own link. */
  cartUrl?: string;
  /** The cookie in which the storefront's server keeps Vendure's session token. The default is `vendure-auth-token`. */
  sessionCookie?: string;
  /** An order is cancelled if it is unpaid this long after the reservation's first claim. The default is 30. */
  minutesToPay?: number;
  /** Where refusals link to: the gateway's origin and `path_prefix`. The default is `/_flash` where the customer is. */
  gatewayUrl?: string;
  /** Says that the shop tells a raffle's entrants by itself, on each `FlashgateRaffleEvent`, and not through `withRaffleEmails`. */
  ownRaffleEmails?: boolean;
  /** In place of a code: flashgate's `admin.listen` as this server reaches it, such as `http://127.0.0.1:9090`. */
  adminUrl?: string;
  /** In place of a code: a shop's token, or `admin.payment_token`, which cannot schedule drops. */
  paymentToken?: string;
  /** In place of a code: flashgate's `buyer.jwt.secret`, of 32 or more characters. */
  buyerSecret?: string;
}

/** What a connection code holds. */
export interface Credentials {
  adminUrl: string;
  token: string;
  buyerSecret: string;
  storefront?: string;
}

let hasRaffleHandlers = false;

/** A config may set up its email plugin before or after this one. */
export function noteRaffleHandlers(): void {
  hasRaffleHandlers = true;
}

/** The options, checked. */
export class Settings {
  readonly credentials: Credentials | undefined;
  readonly storefront: string | undefined;
  readonly checkoutUrl: string;
  readonly productUrl: string;
  readonly signInUrl: string;
  readonly cartUrl: string | undefined;
  readonly sessionCookie: string;
  readonly msToPay: number;
  readonly gatewayUrl: string | undefined;
  private readonly ownRaffleEmails: boolean;

  constructor(options: FlashgateOptions) {
    this.credentials = credentialsOf(options);
    this.checkoutUrl = link("checkoutUrl", options.checkoutUrl ?? "/checkout");
    this.productUrl = link("productUrl", options.productUrl ?? "/product/{slug}");
    this.signInUrl = link("signInUrl", options.signInUrl ?? "/sign-in?redirectTo={return}");
    this.cartUrl = options.cartUrl && link("cartUrl", options.cartUrl);
    const storefront = options.storefrontUrl ? webAddress("storefrontUrl", options.storefrontUrl) : this.checkoutUrl;
    this.storefront = isWebAddress(storefront) ? new URL(storefront).origin : undefined;
    this.sessionCookie = options.sessionCookie ?? "vendure-auth-token";
    const minutes = options.minutesToPay ?? 30;
    demand(minutes > 0 && minutes <= 10_080, "minutesToPay must be above 0, and a week at most");
    this.msToPay = minutes * 60_000;
    this.gatewayUrl = options.gatewayUrl && webAddress("gatewayUrl", options.gatewayUrl).replace(/\/+$/, "");
    this.ownRaffleEmails = options.ownRaffleEmails ?? false;
  }

  get sendsRaffleEmails(): boolean {
    return this.ownRaffleEmails || hasRaffleHandlers;
  }
}

/** Returns nothing unless the text is a whole code. Terminals and mail add line breaks and quotes. */
export function readCode(pasted: string): Credentials | undefined {
  const encoded = /^["'`“”‘’]*fg1\.([\w-]{1,8192})["'`“”‘’]*$/.exec(pasted.replace(/\s/g, ""))?.[1] ?? "";
  try {
    const {admin_url: adminUrl, token, buyer_secret: buyerSecret, storefront} =
      JSON.parse(Buffer.from(encoded, "base64url").toString()) as Record<string, unknown>;
    if (!isWebAddress(adminUrl) || !isToken(token) || !isSecret(buyerSecret)) return undefined;
    return {adminUrl: adminUrl.replace(/\/+$/, ""), token, buyerSecret, storefront: isWebAddress(storefront) ? new URL(storefront).origin : undefined};
  } catch {
    return undefined;
  }
}

function credentialsOf(options: FlashgateOptions): Credentials | undefined {
  if (options.connectionCode) {
    const credentials = readCode(options.connectionCode);
    demand(credentials !== undefined, "connectionCode must be the whole line that flashgate init printed, from fg1. on");
    return credentials;
  }
  if (!["adminUrl", "paymentToken", "buyerSecret"].some((name) => name in options)) return undefined;
  const [adminUrl, token] = [webAddress("adminUrl", options.adminUrl).replace(/\/+$/, ""), options.paymentToken?.trim()];
  demand(isToken(token), "paymentToken must be a shop's token or flashgate's admin.payment_token");
  demand(isSecret(options.buyerSecret), "buyerSecret must have 32 or more characters, and be flashgate's buyer.jwt.secret");
  return {adminUrl, token, buyerSecret: options.buyerSecret};
}

function isToken(text: unknown): text is string {
  return typeof text === "string" && /^[!-~]+$/.test(text);
}

function isSecret(text: unknown): text is string {
  return typeof text === "string" && text.length >= 32;
}

/** fetch would refuse a password, and put it into its error. */
function isWebAddress(text: unknown): text is string {
  return typeof text === "string" && /^https?:\/\/[^/@]+(\/|$)/i.test(text) && URL.canParse(text);
}

function webAddress(name: string, typed: string | undefined): string {
  const address = typed?.trim();
  demand(isWebAddress(address), `${name} must be an http or https address, with no password`);
  return address;
}

function link(name: string, typed: string): string {
  const address = typed.trim();
  demand(/^\/(?![/\\])/.test(address) || isWebAddress(address), `${name} must be a path, or an http or https address with no password`);
  return address;
}

function demand(holds: boolean, otherwise: string): asserts holds {
  if (!holds) throw new Error(`FlashgatePlugin.init: ${otherwise}.`);
}
