import {ID, Order, Product, ProductVariant} from "@vendure/core";

import type {Item} from "./checkout-api";
import type {FlashgateClaim} from "./claims";

/** The sale whose winners alone may buy a product: its drop, or else the sale in flashgate's file that it is marked for. */
export function saleOf({customFields}: Product): string | undefined {
  return customFields.flashgateDrop || customFields.flashgateSale?.trim() || undefined;
}

/** A drop knows a variant by its id, since the shop's SKU may be empty, shared or edited. */
export function dropSku(variant: ID): string {
  return `variant-${variant}`;
}

/** A line keeps the SKU that it was claimed by, also if its product's guard has changed since. */
export function skuOf(variant: ProductVariant, claimed: string[]): string | undefined {
  const [inDrop, inFile] = [dropSku(variant.id), variant.sku];
  if (claimed.includes(inDrop)) return inDrop;
  if (claimed.includes(inFile)) return inFile;
  return variant.product.customFields.flashgateDrop ? inDrop : saleOf(variant.product) && inFile;
}

export function guardedVariants(order: Order): ProductVariant[] {
  return order.lines.filter((line) => line.quantity > 0 && saleOf(line.productVariant.product)).map((line) => line.productVariant);
}

export function skusOf(order: Order, claimed: string[]): string[] {
  return [...new Set(order.lines.flatMap(({quantity, productVariant}) => quantity > 0 ? skuOf(productVariant, claimed) ?? [] : []))];
}

/**
 * What an order's claim must cover. A reservation is claimed whole, so a line that staff have cut
 * counts as it was placed, and the difference is refunded after the payment.
 */
export function itemsOf(order: Order, {skus, sale}: FlashgateClaim): Item[] {
  // The plugin's first version stored only the sale for an order that was placed without a claim.
  const marked = order.lines.map((line) => line.productVariant).filter(({product}) => sale && product.customFields.flashgateSale?.trim() === sale);
  const claimed = skus.length > 0 ? skus : marked.map(({sku}) => sku);
  // A product that is guarded after the order was placed does not concern it.
  const fixed = order.orderPlacedAt && claimed.every((sku) => unitsKept(order, sku) !== undefined);
  const units = new Map<string, number>();
  for (const {productVariant, quantity, orderPlacedQuantity} of order.lines) {
    const sku = skuOf(productVariant, claimed);
    if (sku === undefined || quantity === 0 || fixed && !claimed.includes(sku)) continue;
    units.set(sku, (units.get(sku) ?? 0) + Math.max(quantity, orderPlacedQuantity));
  }
  return [...units].map(([sku, quantity]) => ({sku, quantity}));
}

/** Returns the units that an order still has of an SKU, or nothing if no line is known by it, as after an edit of the SKU. */
export function unitsKept(order: Order, sku: string): number | undefined {
  const lines = order.lines.filter(({productVariant}) => skuOf(productVariant, [sku]) === sku);
  return lines.length > 0 ? lines.reduce((sum, {quantity}) => sum + quantity, 0) : undefined;
}
