<?php

declare(strict_types=1);

namespace Flashgate;

/** The units of one variant of a sale. */
final class Figures
{
    public function __construct(public readonly int $total, public readonly int $remaining, public readonly int $paid)
    {
    }

    /** The units that winners have, paid or not. */
    public function won(): int
    {
        return $this->total - $this->remaining;
    }
}
