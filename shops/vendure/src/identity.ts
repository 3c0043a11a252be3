import {createHmac} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {Query, Resolver} from "@nestjs/graphql";
import {Ctx, CustomerService, EventBus, ID, LoginEvent, LogoutEvent, RequestContext} from "@vendure/core";
import {parse} from "graphql";

import {Connection} from "./connection";
import {PublicIds} from "./public-ids";

const COOKIE = "flashgate_buyer";
const TOKEN_SECONDS = 30 * 24 * 3600;

/** Gives each customer a JWT, so that flashgate knows a crowd's customers without asking the shop. */
@Injectable()
export class Identity {
  constructor(
    private readonly events: EventBus,
    private readonly customers: CustomerService,
    private readonly ids: PublicIds,
    private readonly connection: Connection,
  ) {}

  attach(): void {
    this.events.registerBlockingEventHandler({
      id: "flashgate-sign-in",
      event: LoginEvent,
      handler: async ({ctx, user}) => {
        if (ctx.apiType === "shop") await this.issue(ctx, user.id);
      },
    });
    this.events.registerBlockingEventHandler({
      id: "flashgate-sign-out",
      event: LogoutEvent,
      handler: ({ctx}) => this.forget(ctx),
    });
  }

  forget(ctx: RequestContext): void {
    ctx.req?.res?.clearCookie(COOKIE);
  }

  /** Returns the user's JWT, and sets it as a cookie too. One that is not `lasting` goes when the browser closes. */
  async issue(ctx: RequestContext, user: ID | undefined, lasting = true): Promise<string | undefined> {
    const customer = user === undefined ? undefined : await this.customers.findOneByUserId(ctx, user, false);
    const credentials = await this.connection.credentials(ctx);
    if (!customer || !credentials) return undefined;
    const claims = {sub: this.ids.encode(customer.id), exp: Math.floor(Date.now() / 1000) + TOKEN_SECONDS};
    const signed = [{alg: "HS256", typ: "JWT"}, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const token = `${signed}.${createHmac("sha256", credentials.buyerSecret).update(signed).digest("base64url")}`;
    ctx.req?.res?.cookie(COOKIE, token, {httpOnly: true, sameSite: "lax", secure: ctx.req.secure, maxAge: lasting ? TOKEN_SECONDS * 1000 : undefined});
    return token;
  }
}

export const identitySchema = parse(`
  extend type Query {
    "The signed-in customer's JWT for flashgate, which the reply also sets as a cookie."
    flashgateToken: String
  }
`);

@Resolver()
export class IdentityResolver {
  constructor(private readonly identity: Identity) {}

  @Query()
  flashgateToken(@Ctx() ctx: RequestContext): Promise<string | undefined> {
    return this.identity.issue(ctx, ctx.activeUserId);
  }
}
