<?php

declare(strict_types=1);

namespace Flashgate;

/** Who has what chance in a drop. By default all have the same. */
final class Tiers
{
    /**
     * @param bool $newLast Whether accounts that were made after the drop was scheduled come behind all others.
     * @param ?int $regularOrders The paid orders that make a customer a regular, who has $regularChances.
     * @param list<string> $roles Any of them makes a customer a member.
     * @param string $message For those whom a members' presale leaves out. If it is empty, flashgate has words of its own.
     */
    public function __construct(
        public readonly bool $newLast = false,
        public readonly ?int $regularOrders = null,
        public readonly int $regularChances = 3,
        public readonly Members $members = Members::LikeOthers,
        public readonly array $roles = [],
        public readonly string $message = '',
    ) {
    }

    /**
     * A sale's `tiers`, of which the first that fits applies. So a new account is last even if it is a member's.
     *
     * @return list<array{name: string, chances: int|string}>
     */
    public function terms(int $scheduledAt): array
    {
        $member = ['claim:roles' => $this->roles];
        $eligible = $this->members === Members::Only ? $member : [];
        $tiers = [];
        if ($this->newLast) {
            $isNew = ['claim:created_at' => ['after' => gmdate('Y-m-d\TH:i:s\Z', $scheduledAt)]];
            $tiers[] = ['name' => 'new', 'where' => $eligible + $isNew, 'chances' => 'last'];
        }
        if ($this->members === Members::First) {
            $tiers[] = ['name' => 'members', 'where' => $member, 'chances' => 'first'];
        }
        if ($this->regularOrders !== null) {
            $isRegular = ['claim:orders' => ['at_least' => $this->regularOrders]];
            $tiers[] = ['name' => 'regulars', 'where' => $eligible + $isRegular, 'chances' => $this->regularChances];
        }
        if ($this->members === Members::Only) {
            $tiers[] = ['name' => 'members', 'where' => $member, 'chances' => 1];
            $tiers[] = ['name' => 'others', 'chances' => 'none'] + ($this->message === '' ? [] : ['message' => $this->message]);
        }
        return $tiers;
    }
}
