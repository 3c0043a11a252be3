<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Drop;
use Flashgate\Guard;
use Flashgate\Line;

/** The fields that guard a product, whatever flashgate knows. Those of a variable product cover all its variations. */
final class Marks
{
    private const DROP = '_flashgate_drop';
    private const SALE_IN_FILE = '_flashgate_sale';
    private const ORDINARY_UNTIL = '_flashgate_ordinary_until';

    public static function attach(): void
    {
        $leaveOut = static fn (array $keys): array => [...$keys, self::DROP, self::SALE_IN_FILE, self::ORDINARY_UNTIL];
        add_filter('woocommerce_duplicate_product_exclude_meta', $leaveOut);
    }

    /** The id of the sale whose card the product's page shows. */
    public static function sale(\WC_Product $product): ?string
    {
        return self::drop(self::idOf($product)) ?? self::saleInFile(self::idOf($product));
    }

    public static function drop(int $product): ?string
    {
        $sale = (string) get_post_meta($product, self::DROP, true);
        return Drop::isOf($sale, $product) ? $sale : null;
    }

    public static function saleInFile(int $product): ?string
    {
        $sale = trim((string) get_post_meta($product, self::SALE_IN_FILE, true));
        return $sale === '' ? null : $sale;
    }

    /** Whether a time lies before a drop took the product off ordinary sale. */
    public static function wasOrdinaryAt(\WC_Product $product, int $time): bool
    {
        return $time <= (int) get_post_meta(self::idOf($product), self::ORDINARY_UNTIL, true);
    }

    public static function guardForDrop(int $product, string $sale): void
    {
        if ((self::drop($product) ?? self::saleInFile($product)) === null) {
            update_post_meta($product, self::ORDINARY_UNTIL, time());
        }
        update_post_meta($product, self::DROP, $sale);
        delete_post_meta($product, self::SALE_IN_FILE);
    }

    public static function guardForSaleInFile(int $product, string $sale): void
    {
        update_post_meta($product, self::SALE_IN_FILE, wp_slash($sale));
    }

    public static function clear(int $product): void
    {
        delete_post_meta($product, self::DROP);
        delete_post_meta($product, self::ORDINARY_UNTIL);
        delete_post_meta($product, self::SALE_IN_FILE);
    }

    public static function line(\WC_Product $product, int|float $quantity, bool $keepsStock = false, bool $exempt = false): Line
    {
        $guard = match (true) {
            $exempt => null,
            self::drop(self::idOf($product)) !== null => Guard::Drop,
            self::saleInFile(self::idOf($product)) !== null => Guard::SaleInFile,
            default => null,
        };
        // A product without an SKU of its own goes by its id. A variation must not inherit one, which its siblings share.
        $sku = (string) $product->get_sku('edit');
        return new Line($product->get_id(), $sku === '' ? (string) $product->get_id() : $sku, $quantity, $guard, $keepsStock);
    }

    /** @return list<Line> */
    public static function linesInCart(): array
    {
        $line = static fn (array $item): Line => self::line($item['data'], wc_stock_amount($item['quantity']));
        $items = array_filter(WC()->cart?->get_cart_contents() ?? [], static fn (array $item): bool => isset($item['data']));
        return array_map($line, array_values($items));
    }

    public static function idOf(\WC_Product $product): int
    {
        return $product instanceof \WC_Product_Variation ? $product->get_parent_id() : $product->get_id();
    }
}
