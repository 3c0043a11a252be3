<?php

declare(strict_types=1);

namespace Flashgate;

/** A line of a cart, an order or a refund. */
final class Line
{
    /**
     * @param int $product The id of the variation, or of a product that has none.
     * @param string $ownSku What a sale in flashgate's file calls the product.
     * @param int|float $quantity Some shops sell fractions. Rounding one here would let half a unit go unclaimed.
     * @param bool $keepsStock Whether the line has taken units from the shop's stock, and not put them back.
     */
    public function __construct(
        public readonly int $product,
        public readonly string $ownSku,
        public readonly int|float $quantity,
        public readonly ?Guard $guard,
        public readonly bool $keepsStock = false,
    ) {
    }

    /** A sale's SKUs are fixed once it is open, so a drop uses one that no edit of the product can change. */
    public static function dropSku(int $product): string
    {
        return "product-$product";
    }

    /**
     * The quantities of the lines that need a reservation, by SKU.
     *
     * @param list<Line> $lines
     * @return array<array-key, int|float>
     */
    public static function items(array $lines, ?Claim $claim = null): array
    {
        $items = [];
        foreach ($lines as $line) {
            $sku = $line->sku($claim);
            if ($sku !== null) {
                $items[$sku] = ($items[$sku] ?? 0) + $line->quantity;
            }
        }
        return $items;
    }

    /** Null if the line needs no reservation. A line that was claimed keeps its SKU when the product's guard changes. */
    public function sku(?Claim $claim = null): ?string
    {
        // A product's own SKU may look like the key of another product's drop. The first version had no such keys.
        $ownSkus = preg_match('/^product-\d+$/D', $this->ownSku) === 1 && !$claim?->ofFirstVersion ? [] : [$this->ownSku];
        $claimed = array_intersect([self::dropSku($this->product), ...$ownSkus], $claim->skus ?? []);
        return array_shift($claimed) ?? match ($this->guard) {
            Guard::Drop => self::dropSku($this->product),
            Guard::SaleInFile => $this->ownSku,
            null => null,
        };
    }
}
