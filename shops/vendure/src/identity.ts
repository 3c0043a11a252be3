import {createHmac} from "node:crypto";

import {CallHandler, ExecutionContext, Injectable, NestInterceptor} from "@nestjs/common";
import {Query, Resolver} from "@nestjs/graphql";
import {Ctx, EventBus, ID, internal_getRequestContext, LoginEvent, LogoutEvent, parseContext, RequestContext} from "@vendure/core";
import type {Request} from "express";
import {parse} from "graphql";
import type {Observable} from "rxjs";

import {Accounts} from "./accounts";
import {Connection} from "./connection";

const COOKIE = "flashgate_buyer";
const TOKEN_SECONDS = 30 * 24 * 3600;

export function cookieOf(req: Request | undefined, name: string): string | undefined {
  return req?.get("Cookie")?.split(/;\s*/).find((cookie) => cookie.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Gives each customer a JWT, so that flashgate knows a crowd's customers without asking the shop. */
@Injectable()
export class Identity {
  constructor(
    private readonly events: EventBus,
    private readonly accounts: Accounts,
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
    const expires = latestExpiry();
    const token = await this.sign(ctx, user, expires);
    if (token) setCookie(ctx, token, lasting ? expires : undefined);
    return token;
  }

  /** Replaces the request's cookie if the account is no longer as that says. */
  async renew(ctx: RequestContext): Promise<void> {
    const old = cookieOf(ctx.req, COOKIE);
    if (!old) return;
    const expires = expiryOf(old);
    const token = await this.sign(ctx, ctx.activeUserId, expires);
    if (token && token !== old) setCookie(ctx, token, expires);
  }

  private async sign(ctx: RequestContext, user: ID | undefined, exp: number): Promise<string | undefined> {
    const account = user === undefined ? undefined : await this.accounts.visit(ctx, user);
    const credentials = account && await this.connection.credentials(ctx);
    if (!credentials) return undefined;
    const signed = [{alg: "HS256", typ: "JWT"}, {...account, exp}].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${createHmac("sha256", credentials.buyerSecret).update(signed).digest("base64url")}`;
  }
}

function latestExpiry(): number {
  return Math.floor(Date.now() / 1000) + TOKEN_SECONDS;
}

/** The token is not verified, so it gets no longer than a new one would. */
function expiryOf(token: string): number {
  const claimed = Number(/"exp":(\d+)/.exec(Buffer.from(token.split(".")[1] ?? "", "base64url").toString())?.[1]);
  return claimed * 1000 > Date.now() ? Math.min(claimed, latestExpiry()) : latestExpiry();
}

function setCookie({req}: RequestContext, token: string, keptUntil: number | undefined): void {
  req?.res?.cookie(COOKIE, token, {httpOnly: true, sameSite: "lax", secure: req.secure, maxAge: keptUntil && keptUntil * 1000 - Date.now()});
}

/** Renews the cookie once in each request to the Shop API. It comes first, so that a sign-in or a sign-out has the last word. */
@Injectable()
export class Renewal implements NestInterceptor {
  private readonly seen = new WeakSet<Request>();

  constructor(private readonly identity: Identity) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const {req, isGraphQL} = parseContext(context);
    if (isGraphQL && cookieOf(req, COOKIE) && !this.seen.has(req)) {
      this.seen.add(req);
      const ctx = internal_getRequestContext(req, context);
      if (ctx.apiType === "shop") await this.identity.renew(ctx);
    }
    return next.handle();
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
