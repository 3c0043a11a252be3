import {Injectable} from "@nestjs/common";
import {
  Channel, Customer, EventBus, LanguageCode, Logger, ProductVariant, RequestContext, RequestContextService, TransactionalConnection,
  TranslatorService,
} from "@vendure/core";
import {IsNull} from "typeorm";

import {Refusal} from "./api";
import {dropSku} from "./guard";
import {Links} from "./links";
import {PublicIds} from "./public-ids";
import {FlashgateRaffleEvent} from "./raffle-event";
import {FlashgateRaffle, Raffles} from "./raffles";
import {Outcome, SaleApi} from "./sale-api";

const AGAIN_MS = 3000;
const RETRY_MS = 30_000;
/** A raffle is over this long after its end, whether flashgate has answered or not. */
const GIVE_UP_MS = 7 * 24 * 3600_000;
/** With one page of each, and a time-out for each call, a run stays below the scheduler's time limit. */
const RAFFLES_IN_A_RUN = 5;

/** Reads what each raffle has brought its entrants, and publishes that. The email plugin puts each email into Vendure's job queue. */
@Injectable()
export class RaffleReader {
  constructor(
    private readonly connection: TransactionalConnection,
    private readonly contexts: RequestContextService,
    private readonly events: EventBus,
    private readonly translator: TranslatorService,
    private readonly raffles: Raffles,
    private readonly api: SaleApi,
    private readonly links: Links,
    private readonly ids: PublicIds,
  ) {}

  async readDue(ctx: RequestContext): Promise<void> {
    for (const raffle of await this.raffles.due(ctx, RAFFLES_IN_A_RUN)) {
      await this.raffles.note(ctx, raffle, raffle.readTo, new Date(Date.now() + RETRY_MS));
      try {
        await this.readPage(ctx, raffle);
      } catch (error) {
        // The sale is yet to be declared, or was called off with no entries.
        const noSale = error instanceof Refusal && error.reason === "unknown_sale";
        if (!noSale) Logger.error(`Raffle ${raffle.sale}: ${String(error)}`, "flashgate");
        if (Date.now() > raffle.endsAt.getTime() + (noSale ? 0 : GIVE_UP_MS)) await this.raffles.finish(ctx, raffle, raffle.readTo);
        else if (noSale) await this.raffles.note(ctx, raffle, raffle.readTo, new Date(Date.now() + AGAIN_MS));
      }
    }
  }

  /** The cursor moves on last, so a run that is cut short loses no event. */
  private async readPage(ctx: RequestContext, raffle: FlashgateRaffle): Promise<void> {
    const {events, after, more, done} = await this.api.outcomes(ctx, raffle.sale, raffle.readTo);
    const told = await this.raffles.told(ctx, raffle, events.map(({id}) => id));
    const news = events.filter(({id}) => !told.has(id));
    if (news.length > 0) {
      const channel = await this.connection.getEntityOrThrow(ctx, Channel, raffle.channelId);
      const variants = await this.connection.getRepository(ctx, ProductVariant).findBy({productId: raffle.productId});
      for (const outcome of news) {
        const variant = variants.find(({id}) => dropSku(id) === outcome.sku);
        const event = variant && await this.eventFor(ctx, raffle, channel, variant, outcome);
        if (event) await this.events.publish(event);
        await this.raffles.recordTold(ctx, raffle, outcome.id);
      }
    }
    if (done && !more) await this.raffles.finish(ctx, raffle, after);
    else await this.raffles.note(ctx, raffle, after, new Date(Date.now() + (more ? 0 : AGAIN_MS)));
  }

  /** Returns nothing if there is nothing to tell: the customer is gone, or the order is claimed, paid or over already. */
  private async eventFor(
    ctx: RequestContext, raffle: FlashgateRaffle, channel: Channel, variant: ProductVariant, {type, buyer_id: buyer, quantity, order}: Outcome,
  ): Promise<FlashgateRaffleEvent | undefined> {
    const id = this.ids.decode(buyer);
    const customer = id !== undefined && await this.connection.getRepository(ctx, Customer).findOneBy({id, deletedAt: IsNull()});
    if (!customer) return undefined;
    const {flashgateLanguage: language, flashgateOrigin: origin} = customer.customFields;
    const languageCode = Object.values(LanguageCode).find((code) => String(code) === language) ?? channel.defaultLanguageCode;
    const theirs = await this.contexts.create({apiType: "shop", channelOrToken: channel.token, languageCode});
    const {name} = this.translator.translate(variant, theirs);
    if (type === "raffle.lost") return new FlashgateRaffleEvent(theirs, customer, name, quantity);
    if (type !== "raffle.won" || !order?.payment_url || !order.pay_by || !["queued", "confirmed"].includes(order.state)) return undefined;
    const payUrl = await this.links.inEmail(theirs, order.payment_url, origin, raffle.origin);
    return new FlashgateRaffleEvent(theirs, customer, name, quantity, {payUrl, payBy: new Date(order.pay_by)});
  }
}
