import {createHash} from "node:crypto";

import {Injectable} from "@nestjs/common";
import {Product, RequestContext} from "@vendure/core";

import {Api, Denial, Refusal} from "./api";
import {Drops, FlashgateDrop} from "./drops";
import {Offer, Offers} from "./offer";
import {tell} from "./owner-messages";
import {figuresOf, hasEnded, hasOpened, isFixed, isSettled, Sale, SaleApi, Terms} from "./sale-api";

/** Makes flashgate's sale match a drop. It goes by how both are now, so a run that is lost or repeated does no harm. */
@Injectable()
export class Publisher {
  constructor(private readonly gateway: Api, private readonly api: SaleApi, private readonly offers: Offers, private readonly drops: Drops) {}

  /** Returns the sale as it is afterwards, if there is one, and what the owner should know. */
  async publish(ctx: RequestContext, drop: FlashgateDrop, product: Product): Promise<{sale?: Sale; notes: string[]}> {
    let sale = await this.api.find(ctx, drop.sale);
    if (sale?.state === "archived") return {sale, notes: []};
    if (drop.endsAt <= new Date()) sale = await this.close(ctx, sale);
    if (!sale && drop.endsAt <= new Date()) return {notes: []};

    const earlier = await Promise.all((await this.drops.before(ctx, drop)).map(async (each) => await this.withdraw(ctx, each) ?? []));
    const offer = await this.offers.of(ctx, drop, product, sale, earlier.flat());
    if (!sale || !isFixed(sale)) {
      if (offer.variants.length === 0) throw new Error(tell(drop.languageCode, "no_variants"));
      return {sale: await this.declare(ctx, drop, wholeTerms(offer), sale), notes: offer.notes};
    }
    // A sale that has ended stays so, also if it was an operator who ended it.
    if (!hasEnded(sale)) {
      sale = await this.restock(ctx, drop, sale, offer);
      if (Date.parse(sale.terms.ends_at) !== drop.endsAt.getTime()) sale = await this.api.endAt(ctx, sale.id, drop.endsAt);
    }
    return {sale: await this.declare(ctx, drop, openTerms(sale.terms, offer), sale), notes: offer.notes};
  }

  /** Ends the sale of a drop that its product no longer has. Returns the sale while its winners can still pay. */
  async withdraw(ctx: RequestContext, drop: FlashgateDrop): Promise<Sale | undefined> {
    const sale = await this.close(ctx, await this.api.find(ctx, drop.sale).catch(async (error: Error) => {
      // The shop has connected under another name since, so it cannot claim that sale's reservations either.
      if (error instanceof Denial && await this.gateway.ping(ctx) === "shop") return undefined;
      throw error;
    }));
    return sale && !isSettled(sale) ? sale : undefined;
  }

  private async close(ctx: RequestContext, sale: Sale | undefined): Promise<Sale | undefined> {
    if (!sale || hasEnded(sale)) return sale;
    if (sale.raffle_status?.waiting && !hasOpened(sale)) {
      // flashgate deletes no raffle that has entries. One that is drawn while it is paused has no winners, and its end tells all.
      const {terms, now} = await this.api.pause(ctx, sale.id);
      sale = await this.api.declare(ctx, sale.id, {...terms, starts_at: new Date(Math.floor(Date.parse(now) / 1000) * 1000).toISOString()});
    }
    if (hasOpened(sale)) return this.api.endAt(ctx, sale.id, "now");
    await this.api.remove(ctx, sale.id);
    return undefined;
  }

  private async declare(ctx: RequestContext, drop: FlashgateDrop, terms: Terms, known: Sale | undefined): Promise<Sale> {
    const digest = createHash("sha256").update(JSON.stringify(terms)).digest("hex");
    if (known && digest === drop.declared) return known;
    await this.drops.recordDeclared(ctx, drop, null); // the call may have its effect and still fail
    const sale = await this.api.declare(ctx, drop.sale, terms);
    await this.drops.recordDeclared(ctx, drop, digest);
    return sale;
  }

  /** A variant that has left the shop has no units. No total can go below what winners hold already. */
  private async restock(ctx: RequestContext, drop: FlashgateDrop, sale: Sale, {variants, notes}: Offer): Promise<Sale> {
    const declared = figuresOf(sale);
    for (const {id, sku, title, total} of declared) {
      const wanted = variants.find((variant) => variant.sku === sku)?.stock ?? 0;
      if (wanted === total) continue;
      sale = await this.api.restock(ctx, sale.id, id, wanted).catch((error: Error) => {
        const least = error instanceof Refusal ? error.problem.least : undefined;
        if (least === undefined) throw error;
        notes.push(tell(drop.languageCode, "overdrawn", {name: title, count: least - wanted}));
        return least < total ? this.api.restock(ctx, drop.sale, id, least) : sale;
      });
    }
    const late = variants.filter((variant) => !declared.some(({sku}) => sku === variant.sku));
    notes.push(...late.map(({title}) => tell(drop.languageCode, "late_variant", {name: title})));
    return sale;
  }
}

/** The card of a product with one variant offers no choice. */
function wholeTerms({terms, variants}: Offer): Terms {
  const {sku, price, stock, checkout_url} = variants[0];
  return variants.length > 1 ? {...terms, variants} : {...terms, sku, price, stock, checkout_url};
}

/** An open sale's terms, with all that may still follow the product. */
function openTerms(stored: Terms, {terms: {title, image, url, room, raffle}, variants}: Offer): Terms {
  const pace = room ?? raffle;
  const terms = {
    ...stored, title, image, url,
    room: stored.room && {...stored.room, rate: pace?.rate ?? stored.room.rate},
    raffle: stored.raffle && {...stored.raffle, rate: pace?.rate ?? stored.raffle.rate},
  };
  const offered = (sku: string | undefined) => variants.find((variant) => variant.sku === sku);
  if (stored.variants) return {...terms, variants: stored.variants.map((old) => ({...old, ...offered(old.sku), stock: old.stock}))};
  const {price, checkout_url} = offered(stored.sku) ?? stored;
  return {...terms, price, checkout_url};
}
