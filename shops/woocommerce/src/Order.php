<?php

declare(strict_types=1);

namespace Flashgate;

/** A shop's order. Its id is the reference under which it claims. */
final class Order
{
    /**
     * @param ?string $buyer Null for a guest.
     * @param list<Line> $lines
     * @param array<int, list<Line>> $restocked The lines of each refund that restocked its items, by the refund's id.
     * @param list<string> $marks Those of its household.
     */
    public function __construct(
        public readonly int $id,
        public readonly ?string $buyer,
        public readonly Phase $phase,
        public readonly array $lines,
        public readonly array $restocked = [],
        public readonly bool $onHold = false,
        public readonly array $marks = [],
    ) {
    }
}
