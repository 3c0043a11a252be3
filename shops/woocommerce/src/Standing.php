<?php

declare(strict_types=1);

namespace Flashgate;

/** How a drop stands after a look at flashgate. */
final class Standing
{
    /** @param string $detail The trouble's cause or size. */
    public function __construct(
        public readonly ?Sale $sale,
        public readonly ?Trouble $trouble = null,
        public readonly string $detail = '',
    ) {
    }
}
