<?php

declare(strict_types=1);

namespace Flashgate;

/** What the owner decides about a drop. All else comes from the product. */
final class Plan
{
    /**
     * @param array<int, int> $units By the id of the offer. One that is missing sells the shop's stock.
     * @param ?int $entriesOpenAt Makes the drop a raffle.
     * @param int $scheduledAt When the drop was first saved. It is 0 in a plan from before there were tiers.
     */
    public function __construct(
        public readonly int $startsAt,
        public readonly int $endsAt,
        public readonly array $units,
        public readonly int $perBuyer,
        public readonly int $perMinute,
        public readonly ?int $perHousehold = null,
        public readonly ?int $entriesOpenAt = null,
        public readonly Tiers $tiers = new Tiers(),
        public readonly int $scheduledAt = 0,
    ) {
    }

    /** From then on, the start, the limits and the tiers are what customers have relied on. */
    public function isFixed(int $now): bool
    {
        return $now >= ($this->entriesOpenAt ?? $this->startsAt);
    }

    /** A key that an earlier version did not write means that the drop goes without it. */
    public static function fromJson(string $json): self
    {
        $it = json_decode($json, true, flags: JSON_THROW_ON_ERROR);
        $tiers = $it['tiers'] ?? null;
        return new self(
            $it['starts_at'],
            $it['ends_at'],
            $it['units'],
            $it['per_buyer'],
            $it['per_minute'],
            $it['per_household'] ?? null,
            $it['entries_open_at'] ?? null,
            $tiers === null ? new Tiers() : new Tiers(
                $tiers['new_last'],
                $tiers['regular_orders'],
                $tiers['regular_chances'],
                Members::from($tiers['members']),
                $tiers['roles'],
                $tiers['message'],
            ),
            $it['scheduled_at'] ?? 0,
        );
    }

    public function toJson(): string
    {
        $tiers = $this->tiers;
        return json_encode([
            'starts_at' => $this->startsAt, 'ends_at' => $this->endsAt, 'units' => (object) $this->units,
            'per_buyer' => $this->perBuyer, 'per_minute' => $this->perMinute, 'per_household' => $this->perHousehold,
            'entries_open_at' => $this->entriesOpenAt, 'scheduled_at' => $this->scheduledAt,
            'tiers' => [
                'new_last' => $tiers->newLast, 'regular_orders' => $tiers->regularOrders, 'regular_chances' => $tiers->regularChances,
                'members' => $tiers->members->value, 'roles' => $tiers->roles, 'message' => $tiers->message,
            ],
        ], JSON_THROW_ON_ERROR);
    }
}
