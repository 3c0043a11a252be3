/** @import {Sale, Variant} from "./types.d.ts" */

/**
 * During an upgrade, a gateway of the last release sends no price for a variant.
 * @param {Sale} sale
 * @param {Variant} variant
 */
export const priceOf = (sale, variant) => variant.price ?? sale.price;

/** @param {Sale} sale */
export const hasSeveralPrices = (sale) => new Set(sale.variants.map((variant) => Number(priceOf(sale, variant)))).size > 1;

/** @param {Sale} sale with variants */
export const longestPrice = (sale) => sale.variants.map((variant) => priceOf(sale, variant)).sort((a, b) => b.length - a.length)[0];

/**
 * The price of the chosen variant. Before a choice it is the lowest of those that can still be had.
 * @param {Sale} sale
 * @param {string} chosen a variant's id, or ""
 */
export function leadingPrice(sale, chosen) {
  const variant = sale.variants.find(({id}) => id === chosen);
  if (variant || sale.variants.length === 0) return {amount: variant ? priceOf(sale, variant) : sale.price, isLowest: false};
  const left = sale.variants.filter(({remaining}) => remaining > 0);
  const [amount] = (left.length > 0 ? left : sale.variants).map((each) => priceOf(sale, each)).sort((a, b) => Number(a) - Number(b));
  return {amount, isLowest: hasSeveralPrices(sale)};
}

/**
 * Whether a link leads to the page that is open. The page may have more in its query, such as a campaign's tags.
 * @param {string} link a whole address
 * @param {string} page a whole address
 */
export function leadsTo(link, page) {
  const [to, here] = [new URL(link), new URL(page)];
  /** @param {URL} address */
  const place = ({host, pathname}) => host.replace(/^www\./, "") + pathname.replace(/\/$/, "").replace(/%../g, (code) => code.toUpperCase());
  return place(to) === place(here) && [...to.searchParams].every(([name, value]) => here.searchParams.has(name, value));
}
