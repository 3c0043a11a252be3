<?php

declare(strict_types=1);

namespace Flashgate;

/**
 * Brings a drop's sale in line with its plan and its product. It goes by both sides as they are, so a run that is lost,
 * cut short or repeated does no harm.
 */
final class DropSync
{
    public function __construct(private readonly SalesApi $api, private readonly Catalog $catalog)
    {
    }

    /**
     * Updates the drop's `ended` and `declared`, which the caller stores.
     *
     * @param ?string $earlier The sale of the product's previous drop.
     */
    public function run(Drop $drop, ?string $earlier, int $now): Standing
    {
        $sale = null;
        try {
            $sale = $this->api->find($drop->sale);
            // A payment lowers the stock before it counts as taken. Read in this order, no unit counts twice.
            $taken = $this->catalog->taken($drop->sale);
            $listing = $this->catalog->listing($drop->product);
            $drop->ended = $drop->ended || $listing === null || ($sale?->hasEnded() ?? $drop->isOver($now));
            if ($drop->ended) {
                return new Standing($this->end($drop, $listing, $sale));
            }
            if ($sale === null && $drop->declared !== '' && $now >= $drop->plan->startsAt) {
                return new Standing(null, Trouble::Lost); // declared anew, it would sell its units a second time
            }
            return $this->follow($drop, $listing, $sale, $this->credit($drop, $taken, $earlier));
        } catch (Refusal $refusal) {
            return new Standing($sale, Trouble::Refused, $refusal->getMessage());
        } catch (Outage $outage) {
            return new Standing($sale, Trouble::Unreachable, $outage->getMessage());
        }
    }

    private function end(Drop $drop, ?Listing $listing, ?Sale $sale): ?Sale
    {
        if ($sale?->hasOpened()) {
            $sale = $sale->hasEnded() ? $sale : $this->api->moveEnd($drop->sale, null);
            // The last winners still have a card with the price and the link to pay.
            $amend = $listing !== null && $sale->state !== 'archived';
            return $amend ? $this->declare($drop, Terms::amended($drop, $listing, $sale), $sale) : $sale;
        }
        if ($sale !== null) {
            $this->api->delete($drop->sale);
        }
        $drop->declared = '';
        return null;
    }

    /** @param array<int, int> $credit */
    private function follow(Drop $drop, Listing $listing, ?Sale $sale, array $credit): Standing
    {
        $opened = $sale?->hasOpened() ?? false;
        $won = $opened ? array_map(static fn (Figures $it): int => $it->won(), $sale->figures($drop->product)) : [];
        $offers = $opened
            ? array_intersect_key($listing->offers, $won)
            : array_filter($listing->offers, static fn (Offer $offer): bool => $offer->price !== null);
        $allot = static fn (array $least): Allotment => new Allotment($offers, $drop->plan->units, $credit, $least);
        $allotment = $allot($won);
        $terms = $opened ? Terms::amended($drop, $listing, $sale) : Terms::whole($drop, $listing, $allotment->totals);
        if ($terms === null) {
            return new Standing($this->end($drop, null, $sale), Trouble::NoPrice);
        }
        $sale = $this->restock($drop, $this->declare($drop, $terms, $sale), $allot, $won);
        if ($sale->endsAt !== $drop->plan->endsAt) {
            $sale = $this->api->moveEnd($drop->sale, $drop->plan->endsAt);
        }
        $fixed = $sale->terms['currency'] !== $listing->currency || $sale->startsAt !== $drop->plan->startsAt
            || $sale->terms['per_buyer'] !== ($listing->soldIndividually ? 1 : $drop->plan->perBuyer);
        return match (true) {
            $allotment->shortfall > 0 => new Standing($sale, Trouble::Short, "$allotment->shortfall"),
            $fixed => new Standing($sale, Trouble::Fixed),
            default => new Standing($sale),
        };
    }

    /** @param array<string, mixed> $terms */
    private function declare(Drop $drop, array $terms, ?Sale $sale): Sale
    {
        $digest = md5(serialize($terms));
        if ($sale === null || $digest !== $drop->declared) {
            $sale = $this->api->declare($drop->sale, $terms);
            $drop->declared = $digest;
        }
        return $sale;
    }

    /**
     * Lowers before it raises, so that variations which share a stock never have more than all of it.
     *
     * @param \Closure(array<int, int>): Allotment $allot
     * @param array<int, int> $least
     */
    private function restock(Drop $drop, Sale $sale, \Closure $allot, array $least): Sale
    {
        $totals = $allot($least)->totals;
        $changes = [];
        foreach ($sale->figures($drop->product) as $id => $figures) {
            $changes[$id] = ($totals[$id] ?? 0) - $figures->total;
        }
        asort($changes);
        foreach (array_keys(array_filter($changes)) as $id) {
            try {
                $sale = $this->api->restock($drop->sale, $id === $drop->product ? '' : "$id", $totals[$id] ?? 0);
            } catch (Refusal $refusal) {
                // More has been won, or is set aside for those whose turn it is. This number only rises, up to the total.
                $higher = ($refusal->least ?? 0) > ($totals[$id] ?? 0) ? [$id => $refusal->least] : throw $refusal;
                return $this->restock($drop, $sale, $allot, $higher + $least);
            }
        }
        return $sale;
    }

    /**
     * @param array<int, int> $taken
     * @return array<int, int>
     */
    private function credit(Drop $drop, array $taken, ?string $earlier): array
    {
        try {
            $sale = $earlier === null ? null : $this->api->find($earlier);
        } catch (Refusal) {
            $sale = null; // it was declared with another token
        }
        $takenEarlier = $sale === null ? [] : $this->catalog->taken($earlier);
        foreach ($sale === null ? [] : $sale->figures($drop->product) as $id => $figures) {
            $taken[$id] = ($taken[$id] ?? 0) - max(0, $figures->won() - max($figures->paid, $takenEarlier[$id] ?? 0));
        }
        return $taken;
    }
}
