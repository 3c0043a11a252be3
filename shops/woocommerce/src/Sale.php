<?php

declare(strict_types=1);

namespace Flashgate;

/** What flashgate says of a drop's sale. */
final class Sale
{
    /**
     * @param array<string, mixed> $terms As flashgate has stored them.
     * @param array<int, Figures> $figures By the id of the variation. A product without variations is under 0.
     * @param ?int $entrants Those in a raffle who have neither won nor lost.
     */
    private function __construct(
        public readonly string $state,
        public readonly array $terms,
        private readonly array $figures,
        public readonly int $startsAt,
        public readonly int $endsAt,
        public readonly int $now,
        public readonly ?int $entrants,
    ) {
    }

    /** @throws Outage */
    public static function read(?object $reply): self
    {
        if (!isset($reply->state, $reply->now, $reply->terms->starts_at, $reply->terms->ends_at, $reply->variants[0])) {
            throw new Outage(Api::FOREIGN_REPLY);
        }
        $figures = [];
        foreach ($reply->variants as $it) {
            $figures[(int) $it->id] = new Figures($it->total, $it->remaining, $it->paid ?? 0);
        }
        $terms = json_decode(json_encode($reply->terms, JSON_THROW_ON_ERROR), true);
        $times = array_map('strtotime', [$terms['starts_at'], $terms['ends_at'], $reply->now]);
        return new self($reply->state, $terms, $figures, ...$times, entrants: $reply->raffle_status->waiting ?? null);
    }

    /** @return array<int, Figures> By the id of the offer. */
    public function figures(int $product): array
    {
        return isset($this->figures[0]) ? [$product => $this->figures[0]] : $this->figures;
    }

    /**
     * The units that winners have, or may still get. Nothing is owed in an archived sale, whose orders are all finished.
     *
     * @return array<int, int> By the id of the offer.
     */
    public function promised(int $product): array
    {
        return array_map(fn (Figures $it): int => match (true) {
            $this->state === 'archived' => 0,
            $this->hasEnded() => $it->won(),
            default => $it->total,
        }, $this->figures($product));
    }

    public function hasOpened(): bool
    {
        return $this->hasEnded() || $this->now >= $this->startsAt;
    }

    /** A raffle's variants must stay from its first entry on, as any sale's do from its opening. */
    public function isFixed(): bool
    {
        return $this->hasOpened() || (isset($this->terms['raffle']) && $this->now >= strtotime($this->terms['raffle']['opens_at']));
    }

    public function hasEnded(): bool
    {
        return $this->state === 'archived' || $this->now >= $this->endsAt;
    }
}
