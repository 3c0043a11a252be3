<?php

declare(strict_types=1);

namespace Flashgate;

/** What one can put into the cart: a variation, or a product that has none. */
final class Offer
{
    /**
     * @param ?string $price As the shop displays it. Null if it has none.
     * @param ?int $stock Null if the shop does not count it.
     * @param int $pool The id of the product that has the stock, which variations may share.
     * @param bool $buyable Whether the checkout would take it.
     */
    public function __construct(
        public readonly int $id,
        public readonly string $title,
        public readonly ?string $price,
        public readonly string $payLink,
        public readonly ?int $stock,
        public readonly int $pool,
        public readonly bool $buyable,
    ) {
    }
}
