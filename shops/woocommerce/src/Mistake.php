<?php

declare(strict_types=1);

namespace Flashgate;

/** A field of the Drop tab that cannot be used. The message is one of the constants. */
final class Mistake extends \DomainException
{
    public const START = 'start';
    public const END = 'end';
    public const UNITS = 'units';
    public const PER_BUYER = 'per_buyer';
    public const PER_MINUTE = 'per_minute';
    public const PER_HOUSEHOLD = 'per_household';
    public const ENTRIES_OPEN = 'entries_open';
    public const PER_ENTRANT = 'per_entrant';
    public const REGULARS = 'regulars';
    public const MEMBERS = 'members';
    public const MESSAGE = 'message';
}
