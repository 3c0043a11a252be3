import {randomBytes} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {
  ConfigService, CustomerGroup, EventBus, Product, ProductEvent, ProductVariantEvent, RequestContext, TransactionalConnection, UserInputError,
} from "@vendure/core";
import {In} from "typeorm";

import {Choices, choicesOf, mistakeIn} from "./choices";
import {Drops, FlashgateDrop} from "./drops";
import {saleOf} from "./guard";
import {Settings} from "./options";
import {OwnerMessage, tell} from "./owner-messages";
import {PublicIds} from "./public-ids";
import {Raffles} from "./raffles";
import {Release} from "./release";

const NO_DROP = {
  flashgateDrop: null, flashgateStartsAt: null, flashgateEndsAt: null, flashgateEntriesOpenAt: null, flashgateStatus: null, flashgateAction: null,
};

/** Acts on a product's Drop tab, in the transaction that saves it. So guarding a product never depends on flashgate. */
@Injectable()
export class DropForm {
  constructor(
    private readonly events: EventBus,
    private readonly connection: TransactionalConnection,
    private readonly config: ConfigService,
    private readonly drops: Drops,
    private readonly release: Release,
    private readonly raffles: Raffles,
    private readonly ids: PublicIds,
    private readonly settings: Settings,
  ) {}

  attach(): void {
    this.events.registerBlockingEventHandler({
      id: "flashgate-product",
      event: ProductEvent,
      handler: (event) => event.type === "deleted" ? this.drops.wake(event.ctx, event.entity.id) : this.saved(event),
    });
    this.events.registerBlockingEventHandler({
      id: "flashgate-variants",
      event: ProductVariantEvent,
      handler: async ({ctx, entity: variants}) => {
        for (const product of new Set(variants.map(({productId}) => productId))) {
          if (product) await this.drops.wake(ctx, product);
        }
      },
    });
  }

  private async saved({ctx, entity: {id}, type, input}: ProductEvent): Promise<void> {
    const products = this.connection.getRepository(ctx, Product);
    const product = await products.findOneOrFail({where: {id}, relations: {featuredAsset: true, customFields: {flashgateMemberGroups: true}}});
    const form = product.customFields;
    // The event has no earlier values. A product that was never guarded has no claims to wait for.
    const unmarked = !saleOf(product) && typeof input === "object" && "flashgateSale" in (input.customFields ?? {});
    const schedules = form.flashgateStartsAt && !form.flashgateAction;
    if (unmarked && !schedules && await this.release.awaitsOrders(ctx, product)) throw new UserInputError(tell(ctx.languageCode, "winners_can_pay"));
    // An admin's form for a new product ignores a field's default, and sends each box unticked.
    if (type === "created" && !form.flashgateNewLast) {
      form.flashgateNewLast = true;
      await products.update({id}, {customFields: {flashgateNewLast: true}});
    }
    if (!(form.flashgateDrop || form.flashgateStartsAt || form.flashgateEndsAt || form.flashgateEntriesOpenAt || form.flashgateAction)) return;
    // Only a copy of another product is born with a drop's id.
    const drop = type === "created" && form.flashgateDrop ? null : await this.revise(ctx, product);
    await this.drops.wake(ctx, id);
    if (!drop) return void await products.update({id}, {customFields: NO_DROP});
    drop.image = this.imageOf(ctx, product, drop);
    await this.drops.put(ctx, drop);
    await this.raffles.follow(ctx, drop);
    await products.update({id}, {customFields: {
      flashgateDrop: drop.sale, flashgateStartsAt: drop.startsAt, flashgateEndsAt: drop.endsAt, flashgatePerBuyer: drop.perBuyer,
      flashgateAction: null, flashgateStatus: tell(drop.languageCode, "saved"),
      // A sale in the file does not count what a drop sells, so it must not take over again afterwards.
      flashgateSale: drop.sale === form.flashgateDrop ? form.flashgateSale : null,
    }});
  }

  /** Returns the product's drop as the form wants it. Empty times mean no change, so that an old page lifts no guard. */
  private async revise(ctx: RequestContext, product: Product): Promise<FlashgateDrop | null> {
    const {id, customFields: form} = product;
    const refuse = (why: OwnerMessage) => new UserInputError(tell(ctx.languageCode, why));
    const now = wholeSeconds(new Date());
    const drop = form.flashgateDrop ? await this.drops.find(ctx, form.flashgateDrop) : null;
    const over = drop !== null && drop.endsAt <= now;
    if (form.flashgateAction) {
      // The admin may keep the choice after a save, and it would swallow the next drop's times.
      const newStart = form.flashgateStartsAt && wholeSeconds(form.flashgateStartsAt).getTime() !== drop?.startsAt.getTime();
      if ((!drop || over) && newStart) throw refuse("times_or_action");
      if (form.flashgateAction === "ordinary") {
        if (drop && await this.release.awaitsWinners(ctx, product)) throw refuse("winners_can_pay");
        return null;
      }
      if (drop && !over) drop.endsAt = now;
      return drop;
    }
    const startsAt = form.flashgateStartsAt ? wholeSeconds(form.flashgateStartsAt) : drop?.startsAt;
    const endsAt = form.flashgateEndsAt ? wholeSeconds(form.flashgateEndsAt) : drop?.endsAt;
    if (!startsAt || !endsAt) throw refuse("needs_times");
    const [sameStart, sameEnd] = [startsAt.getTime() === drop?.startsAt.getTime(), endsAt.getTime() === drop?.endsAt.getTime()];
    const started = drop !== null && new Date(drop.choices?.entriesOpenAt ?? drop.startsAt) <= now;
    const perBuyer = form.flashgatePerBuyer ?? (started && !over ? drop.perBuyer : 1);

    if (started && over && sameStart && !sameEnd) throw refuse("needs_new_start");
    if (started && !over && (!sameStart || perBuyer !== drop.perBuyer)) throw refuse("fixed_once_open");
    if (!(sameStart && sameEnd)) {
      if (endsAt <= startsAt) throw refuse("end_before_start");
      if (endsAt <= now) throw refuse("end_in_past");
    }
    const choices = choicesOf(form, form.flashgateMemberGroups?.map((group) => this.ids.encode(group.id)) ?? []);
    const edited = drop && (!over || sameStart) ? drop : null;
    if (edited && (started || !edited.choices || endsAt <= now)) {
      if (!over && await this.differ(ctx, edited.choices, choices)) throw refuse(edited.choices ? "fixed_once_open" : "older_drop");
      return Object.assign(edited, {startsAt, endsAt, perBuyer});
    }
    const mistake = mistakeIn(choices, perBuyer, startsAt);
    if (mistake) throw refuse(mistake);
    if (choices.entriesOpenAt && !this.settings.sendsRaffleEmails) throw refuse("no_raffle_emails");
    if (edited) return Object.assign(edited, {startsAt, endsAt, perBuyer, choices});
    // A time that is left over would open the entries at once, and so fix the drop.
    if (started && choices.entriesOpenAt && choices.entriesOpenAt === drop.choices?.entriesOpenAt) throw refuse("needs_new_entries");
    return new FlashgateDrop({
      sale: `drop-${randomBytes(6).toString("hex")}`, productId: id, channelId: ctx.channelId, languageCode: ctx.languageCode,
      startsAt, endsAt, perBuyer, choices, image: null, declared: null,
    });
  }

  /** Two differences are not the owner's doing: a group that has been deleted, and the tick that an older drop's product got by default. */
  private async differ(ctx: RequestContext, stored: Choices | null, typed: Choices): Promise<boolean> {
    const ids = (stored?.groups ?? []).flatMap((group) => this.ids.decode(group) ?? []);
    const left = ids.length > 0 ? await this.connection.getRepository(ctx, CustomerGroup).findBy({id: In(ids)}) : [];
    const groups = left.length > 0 ? left.map(({id}) => this.ids.encode(id)).sort() : undefined;
    const kept: Choices = stored ? {...stored, groups} : {newLast: typed.newLast};
    return Object.entries(typed).some(([name, value]) => JSON.stringify(value) !== JSON.stringify(kept[name as keyof Choices]));
  }

  private imageOf({req}: RequestContext, {featuredAsset}: Product, drop: FlashgateDrop): string | null {
    const storage = this.config.assetOptions.assetStorageStrategy;
    if (!featuredAsset) return null;
    if (!storage.toAbsoluteUrl) return featuredAsset.preview;
    return req ? storage.toAbsoluteUrl(req, featuredAsset.preview) : drop.image;
  }
}

/** Some databases keep no more. */
function wholeSeconds(time: Date): Date {
  return new Date(Math.floor(time.getTime() / 1000) * 1000);
}
