<?php

declare(strict_types=1);

namespace Flashgate;

/** Writes a drop as the terms of a sale. */
final class Terms
{
    private const TIME_TO_REACH_CHECKOUT = '10m';
    /** A raffle's winners are away, and must first read their email. */
    private const TIME_TO_ANSWER_EMAIL = '24h';

    /**
     * Everything, for a sale that has not opened. Null if the product has no price.
     *
     * @param array<int, int> $totals By the id of the offer.
     * @return ?array<string, mixed>
     */
    public static function whole(Drop $drop, Listing $listing, array $totals): ?array
    {
        $variants = [];
        foreach ($listing->offers as $id => $offer) {
            if ($offer->price !== null) {
                $variants[$id] = ['sku' => Line::dropSku($id), 'stock' => $totals[$id]] + self::ofOffer($offer);
            }
        }
        $named = static fn (int $id): array => ['id' => "$id", 'title' => self::label($listing->offers[$id]->title)] + $variants[$id];
        return $variants === [] ? null : self::ofListing($listing) + [
            'currency' => $listing->currency,
            'starts_at' => gmdate(DATE_RFC3339, $drop->plan->startsAt),
            'ends_at' => gmdate(DATE_RFC3339, $drop->plan->endsAt),
            'per_buyer' => $listing->soldIndividually ? 1 : $drop->plan->perBuyer,
        ] + self::ofPlan($drop->plan) + ($variants[$drop->product] ?? ['variants' => array_map($named, array_keys($variants))]);
    }

    /**
     * The stored terms, with what may still change after the opening.
     *
     * @return array<string, mixed>
     */
    public static function amended(Drop $drop, Listing $listing, Sale $sale): array
    {
        $terms = array_replace($sale->terms, self::ofListing($listing));
        $terms[isset($terms['raffle']) ? 'raffle' : 'room']['rate'] = self::rate($drop->plan->perMinute);
        foreach ($terms['variants'] ?? [] as $index => $variant) {
            $offer = $listing->offers[$variant['id']] ?? null;
            if ($offer?->price !== null) {
                $terms['variants'][$index] = array_replace($variant, self::ofOffer($offer), ['title' => self::label($offer->title)]);
            }
        }
        if (isset($terms['variants'])) {
            unset($terms['price']); // flashgate made it from the variants' prices as they were
            return $terms;
        }
        $only = $listing->offers[$drop->product] ?? null;
        return $only?->price === null ? $terms : array_replace($terms, self::ofOffer($only));
    }

    /** A room lets the whole count of its rate in at once, so an even pace needs a small count in a short period. */
    public static function rate(int $perMinute): string
    {
        $count = $perMinute < 10 ? 1 : max(2, (int) ceil($perMinute / 30));
        return sprintf('%d/%dms', $count, round($count * 60000 / $perMinute));
    }

    /** @return array<string, mixed> How the winners are chosen. */
    private static function ofPlan(Plan $plan): array
    {
        $pace = ['rate' => self::rate($plan->perMinute)];
        $terms = $plan->entriesOpenAt === null
            ? ['pay_within' => self::TIME_TO_REACH_CHECKOUT, 'room' => $pace]
            : ['pay_within' => self::TIME_TO_ANSWER_EMAIL, 'raffle' => ['opens_at' => gmdate(DATE_RFC3339, $plan->entriesOpenAt)] + $pace];
        return $terms + array_filter(['per_household' => $plan->perHousehold, 'tiers' => $plan->tiers->terms($plan->scheduledAt)]);
    }

    /** @return array{title: string, url: string, image: ?string} */
    private static function ofListing(Listing $listing): array
    {
        return ['title' => self::label($listing->title), 'url' => $listing->url, 'image' => $listing->image];
    }

    /** @return array{price: ?string, checkout_url: string} */
    private static function ofOffer(Offer $offer): array
    {
        return ['price' => $offer->price, 'checkout_url' => $offer->payLink];
    }

    /** flashgate takes one line of 1 to 255 characters. */
    private static function label(string $text): string
    {
        preg_match('/^.{0,255}/u', trim((string) preg_replace('/[\s\p{Cc}\p{Z}]+/u', ' ', $text)), $line);
        return $line[0] === '' ? '-' : rtrim($line[0]);
    }
}
