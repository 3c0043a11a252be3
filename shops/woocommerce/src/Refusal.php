<?php

declare(strict_types=1);

namespace Flashgate;

/** A verdict that a repeat would not change. */
final class Refusal extends \RuntimeException
{
    /** The two reasons that the shop finds by itself. */
    public const GUEST = 'guest';
    public const OVERDUE = 'overdue';

    /**
     * @param string $reason flashgate's code, or one of this class's.
     * @param ?string $sku The item that is the cause, if one is.
     * @param ?string $holder The reference that has the reservations.
     * @param ?int $least The lowest total that a restock would be granted.
     */
    public function __construct(
        public readonly string $reason,
        public readonly ?string $sku = null,
        public readonly ?string $holder = null,
        string $detail = '',
        public readonly ?int $least = null,
    ) {
        parent::__construct($detail === '' ? $reason : $detail);
    }
}
