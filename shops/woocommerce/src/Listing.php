<?php

declare(strict_types=1);

namespace Flashgate;

/** A product as the shop shows it to a new visitor. */
final class Listing
{
    /** @param array<int, Offer> $offers By id. A product without variations has one, under its own id. */
    public function __construct(
        public readonly string $title,
        public readonly string $url,
        public readonly ?string $image,
        public readonly string $currency,
        public readonly bool $soldIndividually,
        public readonly array $offers,
    ) {
    }
}
