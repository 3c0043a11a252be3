<?php

declare(strict_types=1);

namespace Flashgate;

/** Decides how many units of each offer a drop sells. */
final class Allotment
{
    private const MAX_TOTAL = 100_000_000;

    /** @var array<int, int> By the id of the offer. */
    public readonly array $totals;
    /** How many more units winners have than the shop can deliver. */
    public readonly int $shortfall;

    /**
     * Each array is by the id of the offer.
     *
     * @param array<int, Offer> $offers
     * @param array<int, int> $wanted The owner's numbers. An offer that has none gets what is in stock.
     * @param array<int, int> $credit What is added to the shop's stock: the units that this drop took from it, less those
     *     that winners of an earlier drop have yet to take.
     * @param array<int, int> $won Units that cannot be taken back from their winners.
     */
    public function __construct(array $offers, array $wanted, array $credit, array $won)
    {
        $totals = $won + array_fill_keys(array_keys($offers), 0);
        $pools = [];
        foreach ($offers as $id => $offer) {
            if ($offer->stock !== null) {
                $pools[$offer->pool][$id] = $offer;
            } elseif ($offer->buyable) {
                $totals[$id] = max($totals[$id], $wanted[$id] ?? 0);
            }
        }
        $shortfall = 0;
        foreach ($pools as $pool) {
            $sum = static fn (array $units): int => array_sum(array_intersect_key($units, $pool));
            $available = max(0, current($pool)->stock + $sum($credit));
            $shortfall += max(0, $sum($won) - $available);
            $buyable = array_filter($pool, static fn (Offer $offer): bool => $offer->buyable);
            $totals = self::raise($totals, array_intersect_key($wanted, $buyable), $available - $sum($totals));
            $open = array_fill_keys(array_keys(array_diff_key($buyable, $wanted)), self::MAX_TOTAL);
            $totals = self::raise($totals, $open, $available - $sum($totals));
        }
        [$this->totals, $this->shortfall] = [$totals, $shortfall];
    }

    /**
     * Hands out spare units, always to the lowest totals that are below their limits. So a sale does not shift the shares.
     *
     * @param array<int, int> $totals
     * @param array<int, int> $limits
     * @return array<int, int>
     */
    private static function raise(array $totals, array $limits, int $spare): array
    {
        while ($spare > 0) {
            $below = array_filter(
                array_replace($limits, array_intersect_key($totals, $limits)),
                static fn (int $total, int $id): bool => $total < $limits[$id],
                ARRAY_FILTER_USE_BOTH,
            );
            if ($below === []) {
                break;
            }
            $level = min($below);
            $lowest = array_keys($below, $level, true);
            $next = min([...array_diff($below, [$level]), ...array_intersect_key($limits, $below)]);
            $step = max(1, min($next - $level, intdiv($spare, count($lowest))));
            foreach (array_slice($lowest, 0, $spare) as $id) {
                $totals[$id] += $step;
                $spare -= $step;
            }
        }
        return $totals;
    }
}
