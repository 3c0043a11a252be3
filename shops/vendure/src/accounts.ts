import {Injectable} from "@nestjs/common";
import {Customer, ID, LanguageCode, Order, RequestContext, TransactionalConnection} from "@vendure/core";
import {In, IsNull, MoreThan} from "typeorm";

import {Links} from "./links";
import {PAID_STATES} from "./orders";
import {PublicIds} from "./public-ids";

/** Keeps the cookie below the 4 KiB that browsers store, also where an id is a UUID. */
const MOST_GROUPS = 50;
const LONGEST_ORIGIN = 255;

/** The JWT's claims, by which flashgate finds a customer's tier. */
export interface Account {
  sub: string;
  created_at: number;
  orders: number;
  groups: string[];
}

@Injectable()
export class Accounts {
  constructor(private readonly connection: TransactionalConnection, private readonly ids: PublicIds, private readonly links: Links) {}

  /** Reads the account of a user who is making a request. Returns nothing unless that is a customer. */
  async visit(ctx: RequestContext, user: ID): Promise<Account | undefined> {
    const customer = await this.connection.getRepository(ctx, Customer).findOne({
      where: {user: {id: user}, deletedAt: IsNull()}, relations: {user: true, groups: true},
    });
    if (!customer?.user) return undefined;
    await this.remember(ctx, customer);
    return {
      sub: this.ids.encode(customer.id),
      // A guest's order makes a customer long before there is an account.
      created_at: Math.floor(customer.user.createdAt.getTime() / 1000),
      // An order that cost nothing does not count, since anybody can make those. A seller's order is a part of another.
      orders: await this.connection.getRepository(ctx, Order).countBy({
        customerId: customer.id, state: In(PAID_STATES), aggregateOrderId: IsNull(), subTotalWithTax: MoreThan(0),
      }),
      groups: customer.groups.map(({id}) => this.ids.encode(id)).sort().slice(0, MOST_GROUPS),
    };
  }

  /** A raffle's email is written when the customer is away, and Vendure keeps neither of these. */
  private async remember(ctx: RequestContext, {id, customFields: known}: Customer): Promise<void> {
    const origin = await this.links.browsersOrigin(ctx);
    const now = {
      flashgateLanguage: Object.values(LanguageCode).find((code) => String(code) === ctx.req?.query.languageCode) ?? known.flashgateLanguage,
      flashgateOrigin: origin && origin.length <= LONGEST_ORIGIN ? origin : known.flashgateOrigin,
    };
    if (now.flashgateLanguage === known.flashgateLanguage && now.flashgateOrigin === known.flashgateOrigin) return;
    await this.connection.getRepository(ctx, Customer).update({id}, {customFields: now});
  }
}
