import {Injectable} from "@nestjs/common";
import {RequestContext} from "@vendure/core";

import {Connection} from "./connection";

const TIMEOUT_MS = 5000;

/** Any other failure, such as a wrong token or a proxy's 404, says nothing about the reservation or the sale. */
const VERDICTS = new Set([
  "not_reserved", "wrong_quantity", "already_claimed", "household_limit_reached", "order_closed", "unknown_checkout", "unknown_sale",
  "conflict", "bad_request",
]);

/** flashgate gave no verdict. The call may have had its effect, and can be repeated. */
export class Outage extends Error {}

/** flashgate knows the token, but does not let it make this call. */
export class Denial extends Outage {}

interface Problem {
  code?: string;
  detail?: string;
  /** The item that is the cause. */
  sku?: string;
  /** The checkout that has the reservations. */
  reference?: string;
  /** The lowest total that a variant can be given. */
  least?: number;
}

/** A verdict that a repeat would not change. */
export class Refusal extends Error {
  /** @param reason flashgate's code, or `guest` or `overdue`, which the shop finds by itself */
  constructor(readonly reason: string, readonly problem: Problem = {}) {
    super(`${reason} ${problem.detail ?? ""}`.trim());
  }
}

/** Talks to flashgate's admin listener. Each call throws a Refusal or an Outage unless it succeeds. */
@Injectable()
export class Api {
  constructor(private readonly connection: Connection) {}

  /** Returns the token's role. */
  async ping(ctx: RequestContext): Promise<"admin" | "payment" | "shop"> {
    const role = (await this.call<{role: string}>(ctx, "GET", "/api/ping"))?.role;
    return role === "admin" || role === "payment" || role === "shop" ? role : notFlashgate();
  }

  /** Returns the reply's document, or nothing for a 204. */
  async call<Reply>(ctx: RequestContext, method: string, path: string, body?: object): Promise<Partial<Reply> | undefined> {
    const credentials = await this.connection.credentials(ctx);
    if (!credentials) throw new Outage("The global settings have no connection code.");
    const response = await fetch(credentials.adminUrl + path, {
      method, body: body && JSON.stringify(body), redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS),
      headers: {"Authorization": `Bearer ${credentials.token}`, "Content-Type": "application/json"},
    }).catch((error: Error) => {
      throw new Outage(error.cause instanceof Error && error.cause.message || error.message);
    });
    if (response.status === 204) return undefined;
    const reply = (await response.json().catch(() => null) ?? {}) as Partial<Reply> & Problem;
    if (response.ok) return reply;
    if (response.status < 500 && reply.code && VERDICTS.has(reply.code)) throw new Refusal(reply.code, reply);
    const cause = `HTTP ${response.status}. ${reply.detail ?? ""}`.trim();
    throw response.status === 403 && reply.code === "denied" ? new Denial(cause) : new Outage(cause);
  }
}

/** For a call whose refusal means that flashgate has nothing left that it could change. */
export function ignoreRefusal(error: Error): undefined {
  if (!(error instanceof Refusal)) throw error;
}

/** A wrong address may answer 200 to anything, which must not open the checkout. */
export function notFlashgate(): never {
  throw new Outage("The reply is not flashgate's.");
}
