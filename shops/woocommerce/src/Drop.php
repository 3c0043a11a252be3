<?php

declare(strict_types=1);

namespace Flashgate;

/** One drop of a product, and what is known of its sale in flashgate. */
final class Drop
{
    /**
     * @param string $sale The id of its sale.
     * @param bool $ended Whether the owner or flashgate has ended it. It never opens again.
     * @param string $declared A digest of the terms that flashgate last took. Empty while it has no such sale.
     */
    public function __construct(
        public readonly string $sale,
        public readonly int $product,
        public Plan $plan,
        public bool $ended = false,
        public string $declared = '',
    ) {
    }

    /** Sales' ids are never used twice, also not by a copy of the site or after its backup is restored. */
    public static function newId(int $product): string
    {
        return "wc-$product-" . bin2hex(random_bytes(6));
    }

    /** Tells a product's own drop from one that was copied along with another product's fields. */
    public static function isOf(string $sale, int $product): bool
    {
        return str_starts_with($sale, "wc-$product-");
    }

    public function isOver(int $now): bool
    {
        return $this->ended || $now >= $this->plan->endsAt;
    }
}
