<?php

declare(strict_types=1);

namespace Flashgate;

/** What of a postal address tells one household from another. A name does not. */
final class Address
{
    /** @param string $street Both of its lines, so that it does not matter where the first ends. */
    public function __construct(
        public readonly string $street,
        public readonly string $postcode,
        public readonly string $city,
        public readonly string $country,
    ) {
    }
}
