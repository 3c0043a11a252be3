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
     * @param list<string> $earlier The sales of the product's previous drops.
     */
    public function run(Drop $drop, array $earlier, int $now): Standing
    {
        $sale = null;
        try {
            $sale = $this->api->find($drop->sale);
            $earlierSales = $drop->ended ? [] : $this->findAll($earlier);
            // An order may be paid or cancelled while the stock is read. With the smaller credit, no unit counts twice.
            $credit = $this->credit($drop, $earlierSales);
            $listing = $this->catalog->listing($drop->product);
            $drop->ended = $drop->ended || $listing === null || ($sale?->hasEnded() ?? $drop->isOver($now));
            if ($drop->ended) {
                return new Standing($this->end($drop, $listing, $sale));
            }
            if ($sale === null && $drop->declared !== '' && $drop->plan->isFixed($now)) {
                return new Standing(null, Trouble::Lost); // declared anew, it would sell its units a second time
            }
            return $this->follow($drop, $listing, $sale, self::smaller($credit, $this->credit($drop, $earlierSales)));
        } catch (Refusal $refusal) {
            return new Standing($sale, Trouble::Refused, $refusal->getMessage());
        } catch (Outage $outage) {
            return new Standing($sale, Trouble::Unreachable, $outage->getMessage());
        }
    }

    /**
     * Whether winners can still pay for units that the shop's stock does not keep for them: any who have an order, and
     * all winners of these sales.
     *
     * @param list<string> $sales
     * @throws Outage
     */
    public function owesUnits(int $product, array $sales): bool
    {
        $ordered = array_filter($this->catalog->unpaid($product), static fn (UnpaidLine $it): bool => $it->isOfWinner());
        return $ordered !== [] || array_sum($this->owed($product, $this->findAll($sales))) > 0;
    }

    private function end(Drop $drop, ?Listing $listing, ?Sale $sale): ?Sale
    {
        if ($sale?->entrants > 0 && !$sale->hasOpened()) {
            // flashgate deletes no raffle that has entries. One that is drawn while it is paused has no winners, and its end tells all.
            $sale = $this->api->pause($drop->sale);
            $sale = $this->declare($drop, ['starts_at' => gmdate(DATE_RFC3339, $sale->now)] + $sale->terms, $sale);
        }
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
        $opened = $sale?->isFixed() ?? false;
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
     * @param list<string> $ids
     * @return array<string, Sale> Those that flashgate shows to this shop, by id.
     */
    private function findAll(array $ids): array
    {
        $sales = [];
        foreach ($ids as $id) {
            try {
                $sales[$id] = $this->api->find($id);
            } catch (Refusal) {
                // It was declared with another token.
            }
        }
        return array_filter($sales);
    }

    /**
     * What a drop has taken from the shop's stock, less what the winners of earlier sales have yet to take.
     *
     * @param array<string, Sale> $earlier
     * @return array<int, int>
     */
    private function credit(Drop $drop, array $earlier): array
    {
        $credit = $this->catalog->taken($drop->sale);
        foreach ($this->owed($drop->product, $earlier) as $id => $units) {
            $credit[$id] = ($credit[$id] ?? 0) - $units;
        }
        // The shop may not read a sale in flashgate's file, whose winners can now pay only for what they have claimed.
        foreach ($this->catalog->unpaid($drop->product) as $it) {
            if ($it->isClaimed() && !$it->isCountedBy([$drop->sale, ...array_keys($earlier)])) {
                $credit[$it->line->product] = ($credit[$it->line->product] ?? 0) - (int) ceil($it->line->quantity);
            }
        }
        return $credit;
    }

    /**
     * @param array<string, Sale> $sales
     * @return array<int, int> The units that winners can still pay for, and that the shop's stock still counts.
     */
    private function owed(int $product, array $sales): array
    {
        $owed = [];
        foreach ($sales as $saleId => $sale) {
            [$taken, $figures] = [$this->catalog->taken($saleId), $sale->figures($product)];
            foreach ($sale->promised($product) as $id => $units) {
                $owed[$id] = ($owed[$id] ?? 0) + max(0, $units - max($figures[$id]->paid, $taken[$id] ?? 0));
            }
        }
        return $owed;
    }

    /**
     * @param array<int, int> $before
     * @param array<int, int> $after
     * @return array<int, int>
     */
    private static function smaller(array $before, array $after): array
    {
        $smaller = [];
        foreach (array_keys($before + $after) as $id) {
            $smaller[$id] = min($before[$id] ?? 0, $after[$id] ?? 0);
        }
        return $smaller;
    }
}
