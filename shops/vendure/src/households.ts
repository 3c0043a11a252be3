import {randomBytes} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {GlobalSettings, GlobalSettingsService, Order, RequestContext, ShippingLine, TransactionalConnection} from "@vendure/core";
import {IsNull} from "typeorm";

import {isSameAddress, marksOf} from "./marks";

/** Vendure has no notion of a pickup. This finds the usual codes, and the owner can tick any other shipping method. */
const PICKUP_CODE = /pick.?up|click.{0,5}collect|abhol|retrait|recogida/i;

/** Reads an order's marks from its addresses and its customer. */
@Injectable()
export class Households {
  constructor(private readonly connection: TransactionalConnection, private readonly settings: GlobalSettingsService) {}

  async marks(ctx: RequestContext, {id, customer, shippingAddress, billingAddress}: Order): Promise<string[]> {
    const lines = await this.connection.getRepository(ctx, ShippingLine).find({where: {order: {id}}, relations: {shippingMethod: true}});
    const pickedUp = lines.length > 0 && lines.every(({shippingMethod: method}) => method?.customFields.flashgatePickup || PICKUP_CODE.test(method?.code ?? ""));
    // A storefront may copy the pickup point's address into the one to bill.
    const own = !pickedUp ? [shippingAddress, billingAddress] : isSameAddress(shippingAddress, billingAddress) ? [] : [billingAddress];
    return marksOf(await this.key(ctx), own, [customer?.emailAddress], [...own.map(({phoneNumber}) => phoneNumber), customer?.phoneNumber]);
  }

  /** Of processes that each make one, the first wins. */
  async key(ctx: RequestContext): Promise<string> {
    const {id, customFields} = await this.settings.getSettings(ctx);
    if (customFields.flashgateHouseholdKey) return customFields.flashgateHouseholdKey;
    const table = this.connection.getRepository(ctx, GlobalSettings);
    await table.update({id, customFields: {flashgateHouseholdKey: IsNull()}}, {customFields: {flashgateHouseholdKey: randomBytes(32).toString("hex")}});
    const key = (await table.findOneByOrFail({id})).customFields.flashgateHouseholdKey;
    if (!key) throw new Error("The key for households' marks is being made by another request.");
    return key;
  }
}
