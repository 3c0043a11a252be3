import {Controller, Get, Query, Req, Res} from "@nestjs/common";
import {
  ActiveOrderService, Ctx, I18nRequest, idsAreEqual, isGraphQlErrorResult, Order, OrderService, ProductVariant, RequestContext, SessionService,
  TransactionalConnection, TranslatorService,
} from "@vendure/core";
import type {Request, Response} from "express";
import {IsNull} from "typeorm";

import {saleOf} from "./guard";
import {cookieOf, Identity} from "./identity";
import {Links} from "./links";
import {messageKey} from "./messages";
import {Settings} from "./options";
import {PublicIds} from "./public-ids";

type QueryValues = Record<string, string | string[] | undefined>;

const PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"};

/** Rolls the transaction back, so that the order stays as it was. Its message is for the customer. */
class CartRefusal extends Error {}

/** The links that Vendure lacks: one that signs in, one that renews flashgate's cookie, and one that fills the cart. */
@Controller("flashgate")
export class Routes {
  constructor(
    private readonly connection: TransactionalConnection,
    private readonly activeOrders: ActiveOrderService,
    private readonly orderService: OrderService,
    private readonly sessions: SessionService,
    private readonly translator: TranslatorService,
    private readonly identity: Identity,
    private readonly links: Links,
    private readonly ids: PublicIds,
    private readonly settings: Settings,
  ) {}

  /** Gives a signed-in customer flashgate's cookie, and sends any other visitor through the storefront's sign-in. */
  @Get("sign-in")
  async signIn(@Ctx() ctx: RequestContext, @Req() request: Request, @Query() query: QueryValues, @Res() response: Response): Promise<void> {
    response.set(PRIVATE);
    const back = await this.links.wayBack(ctx, typeof query.to === "string" ? query.to : "/");
    const signedIn = await this.withStorefrontSession(ctx, request);
    if (await this.identity.issue(ctx, signedIn.activeUserId, signedIn === ctx)) return response.redirect(303, back);
    this.identity.forget(ctx);
    response.redirect(303, await this.links.signIn(ctx, request, back));
  }

  /** For a storefront whose browsers never call the API, and so never have their cookie renewed by it. */
  @Get("renew")
  async renew(@Ctx() ctx: RequestContext, @Req() request: Request, @Res() response: Response): Promise<void> {
    const signedIn = await this.withStorefrontSession(ctx, request);
    if (!await this.identity.issue(ctx, signedIn.activeUserId, signedIn === ctx)) this.identity.forget(ctx);
    response.set(PRIVATE).status(204).end();
  }

  @Get("checkout")
  async payNow(@Ctx() anyone: RequestContext, @Req() request: Request, @Query() query: QueryValues, @Res() response: Response): Promise<void> {
    const ctx = await this.withStorefrontSession(anyone, request);
    const refuse = (status: number, text: string) => void response.status(status).type("text").send(text);
    response.set(PRIVATE);
    // A raffle's winner may open the link on any device.
    if (!ctx.activeUserId) return response.redirect(303, await this.links.signIn(ctx, request, await this.links.wayBack(ctx, request.originalUrl)));
    const variant = await this.linkedVariant(ctx, query);
    if (!variant || !/^[1-9]\d{0,6}$/.test(String(query.quantity))) return refuse(400, ctx.translate(messageKey("bad_link")));
    // Any site can send a customer here, and a winner may come after the product is back on ordinary sale.
    if (!saleOf(variant.product)) return response.redirect(303, await this.links.product(ctx, this.translator.translate(variant.product, ctx).slug));
    const cart = await this.activeOrders.getActiveOrder(ctx, undefined, true);
    try {
      await this.connection.withTransaction(ctx, (tx) => this.setQuantity(tx, cart, variant, Number(query.quantity)));
    } catch (error) {
      if (error instanceof CartRefusal) return refuse(409, error.message);
      throw error;
    }
    response.redirect(303, await this.links.checkout(ctx));
  }

  /** A storefront that signs in from its server, as the Next.js starter does, keeps the session's token in a cookie of its own. */
  private async withStorefrontSession(ctx: RequestContext, req: Request): Promise<RequestContext> {
    const token = cookieOf(req, this.settings.sessionCookie);
    const session = token ? await this.sessions.getSessionFromToken(token) : undefined;
    if (!session?.user) return ctx;
    const {apiType, channel, languageCode, currencyCode} = ctx;
    return new RequestContext({
      req, session, apiType, channel, languageCode, currencyCode, isAuthorized: true, authorizedAsOwnerOnly: false, translationFn: (req as I18nRequest).t,
    });
  }

  /** A drop's link names the variant's id, and that of a sale in flashgate's file names its SKU. */
  private async linkedVariant(ctx: RequestContext, {variant, sku}: QueryValues): Promise<ProductVariant | undefined> {
    const id = typeof variant === "string" ? this.ids.decode(variant) : undefined;
    const named = id !== undefined ? {id} : typeof sku === "string" && {sku};
    if (!named) return undefined;
    const variants = await this.connection.getRepository(ctx, ProductVariant).find({
      where: {...named, enabled: true, deletedAt: IsNull(), channels: {id: ctx.channelId}},
      relations: {product: {translations: true}},
    });
    return variants.find(({product}) => product.enabled && (id !== undefined || saleOf(product)));
  }

  /** Opening the link twice gives the same cart. */
  private async setQuantity(ctx: RequestContext, {id, state}: Order, variant: ProductVariant, quantity: number): Promise<void> {
    const line = (await this.orderService.findOne(ctx, id, ["lines"]))?.lines.find((each) => idsAreEqual(each.productVariantId, variant.id));
    if (line?.quantity === quantity) return;
    if (state === "ArrangingPayment") await this.orderService.transitionToState(ctx, id, "AddingItems");
    const result = line
      ? await this.orderService.adjustOrderLine(ctx, id, line.id, quantity)
      : await this.orderService.addItemToOrder(ctx, id, variant.id, quantity);
    if (!isGraphQlErrorResult(result)) return;
    throw new CartRefusal("interceptorError" in result ? result.interceptorError : ctx.translate(`errorResult.${result.message}`, result));
  }
}
