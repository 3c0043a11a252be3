import {Injectable} from "@nestjs/common";
import {ConfigService, Product, ProductVariant, ProductVariantService, RequestContext, TransactionalConnection, TranslatorService} from "@vendure/core";
import {IsNull} from "typeorm";

import {termsOf} from "./choices";
import {FlashgateDrop} from "./drops";
import {MOST_UNITS} from "./fields";
import {dropSku} from "./guard";
import {Holdings} from "./holdings";
import {Links} from "./links";
import {tell} from "./owner-messages";
import {figuresOf, Sale, Terms, VariantTerms} from "./sale-api";

const LONGEST_LINK = 2048;

/** What the shop can offer in a drop now. */
export interface Offer {
  terms: Omit<Terms, "variants">;
  variants: VariantTerms[];
  /** What the owner should know. */
  notes: string[];
}

/** Reads a drop's terms from its product, as a customer of the drop's channel is shown it. */
@Injectable()
export class Offers {
  constructor(
    private readonly connection: TransactionalConnection,
    private readonly variantService: ProductVariantService,
    private readonly translator: TranslatorService,
    private readonly config: ConfigService,
    private readonly links: Links,
    private readonly holdings: Holdings,
  ) {}

  /** @param earlier the sales of the product's earlier drops, whose winners can still pay */
  async of(ctx: RequestContext, drop: FlashgateDrop, product: Product, sale: Sale | undefined, earlier: Sale[]): Promise<Offer> {
    const stored = await this.connection.getRepository(ctx, ProductVariant).find({
      where: {productId: product.id, enabled: true, deletedAt: IsNull(), channels: {id: ctx.channelId}},
      relations: {taxCategory: true},
      order: {id: "ASC"},
    });
    const {name, slug} = this.translator.translate(product, ctx);
    const notes = product.enabled ? [] : [tell(drop.languageCode, "disabled")];
    if (!drop.choices) notes.push(tell(drop.languageCode, "older_drop"));
    const counted = new Map((sale ? figuresOf(sale) : []).map(({sku, paid, claimed}) => [sku, paid + claimed]));
    // An order may be placed or cancelled while the stock is read. The lower count errs on the safe side.
    const owed = await this.holdings.owed(ctx, product, earlier);
    const takenBefore = await this.holdings.taken(ctx, product, drop.sale);
    const stocks = await Promise.all(stored.map((variant) => this.variantService.getSaleableStockLevel(ctx, variant)));
    const takenAfter = await this.holdings.taken(ctx, product, drop.sale);

    const variants: VariantTerms[] = [];
    for (const [i, variant] of stored.entries()) {
      const [sku, title] = [dropSku(variant.id), oneLine(this.translator.translate(variant, ctx).name || name)];
      const untracked = stocks[i] === Number.MAX_SAFE_INTEGER;
      const wanted = variant.customFields.flashgateUnits ?? (untracked ? 0 : MOST_UNITS);
      if (untracked && typeof variant.customFields.flashgateUnits !== "number") notes.push(tell(drop.languageCode, "untracked", {name: title}));
      const taken = Math.min(takenBefore.get(sku) ?? 0, takenAfter.get(sku) ?? 0);
      // flashgate would sell again what the shop has sold and it does not count, as after the loss of its data.
      const uncounted = Math.max(0, taken - (counted.get(sku) ?? 0));
      const kept = untracked ? 0 : owed.get(sku) ?? 0;
      if (kept > 0) notes.push(tell(drop.languageCode, "kept", {name: title, count: kept}));
      const stock = product.enabled ? Math.max(0, Math.min(wanted, stocks[i] + taken - kept) - uncounted) : 0;
      await this.variantService.applyChannelPriceAndTax(variant, ctx, undefined, true);
      variants.push({id: sku, sku, title, stock, price: this.decimal(variant.priceWithTax), checkout_url: await this.links.cart(ctx, variant.id)});
    }
    const terms = {
      title: oneLine(name), currency: stored[0]?.currencyCode ?? ctx.currencyCode,
      image: usable(drop.image), url: usable(await this.links.product(ctx, slug)),
      per_buyer: drop.perBuyer, starts_at: drop.startsAt.toISOString(), ends_at: drop.endsAt.toISOString(),
      // The database stamps a drop as it does an account, so the two compare even if its timezone is not the server's.
      ...termsOf(drop.choices ?? {}, drop.createdAt, product.customFields.flashgateWinnersPerMinute),
    };
    return {terms, variants, notes};
  }

  private decimal(amount: number): string {
    const places = this.config.entityOptions.moneyStrategy.precision ?? 2;
    return (amount / 10 ** places).toFixed(places);
  }
}

function oneLine(text: string): string {
  return [...text.replace(/[\p{Cc}\s]+/gu, " ").trim()].slice(0, 255).join("");
}

/** A link that flashgate would refuse is left out, so that it cannot hold up the drop. */
function usable(link: string | null): string | undefined {
  const escaped = link?.replace(/[^!-~]+/g, encodeURIComponent).replaceAll("\\", "/");
  return escaped && escaped.length <= LONGEST_LINK && /^(https?:\/\/|\/(?!\/))/.test(escaped) ? escaped : undefined;
}
