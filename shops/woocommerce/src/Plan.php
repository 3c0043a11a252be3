<?php

declare(strict_types=1);

namespace Flashgate;

/** What the owner decides about a drop. All else comes from the product. */
final class Plan
{
    /** @param array<int, int> $units By the id of the offer. One that is missing sells the shop's stock. */
    public function __construct(
        public readonly int $startsAt,
        public readonly int $endsAt,
        public readonly array $units,
        public readonly int $perBuyer,
        public readonly int $perMinute,
    ) {
    }
}
