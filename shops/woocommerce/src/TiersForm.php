<?php

declare(strict_types=1);

namespace Flashgate;

/** The Drop tab's fields for who has what chance, as they were typed. The defaults are those of a new drop. */
final class TiersForm
{
    public const MAX_CHANCES = 100;
    public const MAX_MESSAGE = 255;

    /** @param list<string> $roles */
    public function __construct(
        public readonly bool $newLast = true,
        public readonly string $regularOrders = '',
        public readonly string $regularChances = '3',
        public readonly string $members = '',
        public readonly array $roles = [],
        public readonly string $message = '',
    ) {
    }

    public static function of(Tiers $it): self
    {
        return new self($it->newLast, "$it->regularOrders", "$it->regularChances", $it->members->value, $it->roles, $it->message);
    }

    /** @throws Mistake */
    public function read(): Tiers
    {
        $members = Members::tryFrom($this->members);
        // Roles that are ticked to no effect would look like a presale, and be open to all.
        if ($members === null || ($members === Members::LikeOthers) !== ($this->roles === []) || count($this->roles) > Account::MAX_ROLES) {
            throw new Mistake(Mistake::MEMBERS);
        }
        $message = preg_replace('/[\s\p{Cc}\p{Z}]+/u', ' ', $this->message);
        if ($message === null || preg_match('/^.{0,' . self::MAX_MESSAGE . '}$/uD', trim($message)) !== 1) {
            throw new Mistake(Mistake::MESSAGE);
        }
        if ($this->regularOrders === '') {
            return new Tiers($this->newLast, members: $members, roles: $this->roles, message: trim($message));
        }
        return new Tiers(
            $this->newLast,
            PlanForm::number($this->regularOrders, 1, PlanForm::MAX_NUMBER) ?? throw new Mistake(Mistake::REGULARS),
            PlanForm::number($this->regularChances, 2, self::MAX_CHANCES) ?? throw new Mistake(Mistake::REGULARS),
            $members,
            $this->roles,
            trim($message),
        );
    }
}
