<?php

declare(strict_types=1);

namespace Flashgate;

/** What the shop says of a customer, by which flashgate finds the customer's tier. */
final class Account
{
    /** Keeps the cookie well below the 4 KiB that browsers store. */
    public const MAX_ROLES = 30;

    /** @param list<string> $roles */
    public function __construct(
        public readonly string $id,
        public readonly int $createdAt,
        public readonly int $paidOrders,
        public readonly array $roles,
    ) {
    }
}
