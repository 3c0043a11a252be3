import {Injectable} from "@nestjs/common";
import {ID, Product, RequestContext} from "@vendure/core";
import type {Request} from "express";

import {Connection} from "./connection";
import {saleOf} from "./guard";
import {Settings} from "./options";
import {PublicIds} from "./public-ids";

/** The addresses that customers are sent to. They are paths if the storefront shares the API's origin. */
@Injectable()
export class Links {
  constructor(private readonly connection: Connection, private readonly settings: Settings, private readonly ids: PublicIds) {}

  checkout(ctx: RequestContext): Promise<string> {
    return this.inStorefront(ctx, this.settings.checkoutUrl);
  }

  product(ctx: RequestContext, slug: string): Promise<string> {
    return this.inStorefront(ctx, this.settings.productUrl.replaceAll("{slug}", encodeURIComponent(slug)));
  }

  /** flashgate fills in `{quantity}`. */
  async cart(ctx: RequestContext, variant: ID): Promise<string> {
    const id = encodeURIComponent(this.ids.encode(variant));
    if (this.settings.cartUrl) return this.inStorefront(ctx, this.settings.cartUrl.replaceAll("{variant}", id));
    const channel = ctx.channel.code === "__default_channel__" ? "" : `&vendure-token=${encodeURIComponent(ctx.channel.token)}`;
    return `/flashgate/checkout?variant=${id}&quantity={quantity}${channel}`;
  }

  /** The draw's page, on the origin that has the customer's session. */
  async sale(ctx: RequestContext, product: Product): Promise<string> {
    const {req} = ctx;
    const storefront = await this.storefront(ctx);
    // A browser names its origin in each POST, and a storefront's server does not.
    const fromStorefront = req && (req.method === "POST" ? !req.get("Origin") : isForwarded(req, storefront));
    const origin = product.customFields.flashgateDrop && fromStorefront && storefront || (req ? originOf(req) : "");
    return this.salePage(saleOf(product) ?? "", origin);
  }

  /** The origin that a customer's browser has asked. Nothing if the request is that of a storefront's server. */
  async browsersOrigin(ctx: RequestContext): Promise<string | undefined> {
    const [{req}, storefront] = [ctx, await this.storefront(ctx)];
    if (!req || (req.method === "POST" ? !req.get("Origin") : !req.path.startsWith("/flashgate/"))) return undefined;
    return isForwarded(req, storefront) ? storefront : originOf(req);
  }

  /**
   * Makes a whole address of a link to pay.
   *
   * @param customers the origin at which the customer has flashgate's cookie, if that is known
   * @param api the origin at which staff reach the API
   */
  async inEmail(ctx: RequestContext, link: string, customers: string | null | undefined, api: string): Promise<string> {
    if (!link.startsWith("/")) return link;
    return (this.settings.gatewayUrl ? new URL(this.settings.gatewayUrl).origin : customers ?? await this.storefront(ctx) ?? api) + link;
  }

  salePage(sale: string, origin = ""): string {
    return `${this.settings.gatewayUrl ?? `${origin}/_flash`}/sales/${encodeURIComponent(sale)}/page`;
  }

  /** Makes of any address one in the storefront or a path, so that no link leads a customer to a stranger's site. */
  async wayBack(ctx: RequestContext, address: string): Promise<string> {
    const base = "http://path.invalid";
    const url = new URL(URL.canParse(address, base) ? address : "/", base);
    const path = url.pathname.replace(/^[/\\]*/, "/") + url.search;
    return url.origin === await this.storefront(ctx) ? url.origin + path : path;
  }

  /** The storefront's sign-in, which afterwards leads to `back`, a result of `wayBack`. */
  async signIn(ctx: RequestContext, req: Request, back: string): Promise<string> {
    const storefront = await this.storefront(ctx);
    const path = storefront && back.startsWith(storefront) ? back.slice(storefront.length) : undefined;
    // A storefront that forwards this route signs in from its server, so the browser comes back here for its cookie.
    const target = !storefront || isForwarded(req, storefront)
      ? `/flashgate/sign-in?to=${encodeURIComponent(path ?? back)}`
      : path ?? originOf(req) + back;
    return this.inStorefront(ctx, this.settings.signInUrl.replaceAll("{return}", encodeURIComponent(target)));
  }

  private async inStorefront(ctx: RequestContext, link: string): Promise<string> {
    return link.startsWith("/") ? (await this.storefront(ctx) ?? "") + link : link;
  }

  private async storefront(ctx: RequestContext): Promise<string | undefined> {
    return this.settings.storefront ?? (await this.connection.credentials(ctx))?.storefront;
  }
}

export function originOf(req: Request): string {
  return `${req.protocol}://${req.host}`;
}

/** Whether the browser has asked the storefront's origin. A wrong header misleads only its sender. */
function isForwarded(req: Request, storefront: string | undefined): boolean {
  const hosts = [req.get("Host") ?? "", ...req.get("X-Forwarded-Host")?.split(",") ?? []];
  return storefront !== undefined && hosts.some((host) => host.trim() === new URL(storefront).host);
}
