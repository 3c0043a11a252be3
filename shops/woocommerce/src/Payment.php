<?php

declare(strict_types=1);

namespace Flashgate;

/** What flashgate has made of an order's payment. The values are stored. */
enum Payment: string
{
    case Unreported = '';
    case Reported = 'reported';
    /** It came without a claim while flashgate could not be asked, so the order is held until it can. */
    case Unverified = 'unverified';
    /** No reservation covers it, so the order is held for a refund. */
    case Refused = 'refused';
    /** Staff have let a held order through. */
    case Overruled = 'overruled';

    public function holdsOrder(): bool
    {
        return $this === self::Unverified || $this === self::Refused;
    }
}
