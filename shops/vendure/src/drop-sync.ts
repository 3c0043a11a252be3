import {Injectable} from "@nestjs/common";
import {Channel, Logger, Product, RequestContext, RequestContextService, TransactionalConnection} from "@vendure/core";
import {IsNull} from "typeorm";

import {Drops, FlashgateDrop} from "./drops";
import {Links} from "./links";
import {tell} from "./owner-messages";
import {Publisher} from "./publisher";
import {figuresOf, hasEnded, hasOpened, isSettled, Sale, SaleApi} from "./sale-api";

/** Between looks at a drop that is about to open, is open, or has winners who may still pay; and between retries. */
const BUSY_MS = 3000;
const QUIET_MS = 60_000;
/** Below the scheduler's time limit for a task. */
const RUN_MS = 20_000;

/** Keeps each drop's sale up to date, and shows its state on the product. Looking again also catches what has no event, such as a new tax rate. */
@Injectable()
export class DropSync {
  constructor(
    private readonly connection: TransactionalConnection,
    private readonly contexts: RequestContextService,
    private readonly drops: Drops,
    private readonly publisher: Publisher,
    private readonly api: SaleApi,
    private readonly links: Links,
  ) {}

  async syncDue(ctx: RequestContext): Promise<void> {
    for (const end = Date.now() + RUN_MS; Date.now() < end;) {
      const drop = await this.drops.nextDue(ctx);
      if (!drop) return;
      await this.drops.amend(ctx, drop, {dueAt: new Date(Date.now() + BUSY_MS)});
      const product = await this.connection.getRepository(ctx, Product).findOneBy({id: drop.productId, deletedAt: IsNull()});
      try {
        if (product?.customFields.flashgateDrop === drop.sale) {
          await this.sync(await this.contextOf(ctx, drop), drop, product);
        } else if (await this.publisher.withdraw(ctx, drop)) {
          await this.drops.amend(ctx, drop, {dueAt: new Date(Date.now() + QUIET_MS)});
        } else {
          await this.drops.remove(ctx, drop);
        }
      } catch (error) {
        const status = tell(drop.languageCode, "failed", {cause: (error as Error).message});
        if (product?.customFields.flashgateStatus !== status) Logger.error(`Drop ${drop.sale}: ${String(error)}`, "flashgate");
        if (product) await this.show(ctx, drop, product, {flashgateStatus: status});
      }
    }
  }

  private async sync(ctx: RequestContext, drop: FlashgateDrop, product: Product): Promise<void> {
    const {sale, notes} = await this.publisher.publish(ctx, drop, product);
    if (sale) await this.adoptThePast(ctx, drop, product, sale);
    const lines = sale ? await this.describe(ctx, drop, sale, notes) : [tell(drop.languageCode, "ended")];
    await this.show(ctx, drop, product, {flashgateStatus: lines.join("\n")});
    await this.drops.amend(ctx, drop, {dueAt: sale ? nextLook(sale) : null});
  }

  /** A change may reach flashgate too late, and an operator may end a sale. The product then shows what has happened. */
  private async adoptThePast(ctx: RequestContext, drop: FlashgateDrop, product: Product, sale: Sale): Promise<void> {
    if (!hasOpened(sale)) return;
    const [startsAt, saleEnd] = [new Date(sale.terms.starts_at), new Date(Math.floor(Date.parse(sale.terms.ends_at) / 1000) * 1000)];
    const [endsAt, perBuyer] = hasEnded(sale) ? [saleEnd < drop.endsAt ? saleEnd : drop.endsAt, drop.perBuyer] : [drop.endsAt, sale.terms.per_buyer];
    if (startsAt.getTime() === drop.startsAt.getTime() && endsAt === drop.endsAt && perBuyer === drop.perBuyer) return;
    if (await this.drops.amend(ctx, drop, {startsAt, endsAt, perBuyer})) {
      await this.show(ctx, drop, product, {flashgateStartsAt: startsAt, flashgateEndsAt: endsAt, flashgatePerBuyer: perBuyer});
    }
  }

  private async describe(ctx: RequestContext, {languageCode: language}: FlashgateDrop, sale: Sale, notes: string[]): Promise<string[]> {
    const state = hasEnded(sale) ? "ended" : (["upcoming", "open", "paused", "sold_out"] as const).find((known) => known === sale.state) ?? "halted";
    const waiting = hasEnded(sale) ? undefined : sale.raffle_status?.waiting ?? await this.api.waiting(ctx, sale.id);
    return [
      tell(language, state),
      ...notes,
      ...figuresOf(sale).map(({title: name, total, remaining, claimed, paid}) =>
        tell(language, "figures", {name, total, remaining, claimed, paid, reserved: Math.max(0, total - remaining - claimed - paid)})),
      ...waiting === undefined ? [] : [tell(language, "waiting", {count: waiting})],
      tell(language, "page", {link: this.links.salePage(sale.id)}),
    ];
  }

  /** Writes only while the product still has this drop. New figures are no edit, so its `updatedAt` stays. */
  private async show(ctx: RequestContext, drop: FlashgateDrop, product: Product, customFields: Product["customFields"]): Promise<void> {
    if (customFields.flashgateStatus === product.customFields.flashgateStatus) return;
    await this.connection.getRepository(ctx, Product).update(
      {id: product.id, customFields: {flashgateDrop: drop.sale}},
      {customFields, updatedAt: () => this.connection.rawConnection.driver.escape("updatedAt")},
    );
  }

  private async contextOf(ctx: RequestContext, {channelId, languageCode}: FlashgateDrop): Promise<RequestContext> {
    const {token} = await this.connection.getEntityOrThrow(ctx, Channel, channelId);
    return this.contexts.create({apiType: "shop", channelOrToken: token, languageCode});
  }
}

function nextLook(sale: Sale): Date | null {
  if (sale.state === "archived") return null;
  const distant = Date.parse(sale.terms.starts_at) - Date.now() > 2 * QUIET_MS;
  return new Date(Date.now() + (isSettled(sale) || distant ? QUIET_MS : BUSY_MS));
}
