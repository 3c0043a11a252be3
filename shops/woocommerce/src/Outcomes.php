<?php

declare(strict_types=1);

namespace Flashgate;

/** One page of a raffle's events. */
final class Outcomes
{
    /**
     * @param list<Outcome> $list
     * @param string $after The cursor for the next page.
     * @param bool $more Whether that page has events already.
     * @param bool $done Whether no event will follow.
     */
    private function __construct(
        public readonly array $list,
        public readonly string $after,
        public readonly bool $more,
        public readonly bool $done,
    ) {
    }

    /** @throws Outage */
    public static function read(?object $reply): self
    {
        if (!isset($reply->events, $reply->after, $reply->more, $reply->done)) {
            throw new Outage(Api::FOREIGN_REPLY);
        }
        $list = array_values(array_filter(array_map(Outcome::read(...), $reply->events)));
        return new self($list, $reply->after, $reply->more, $reply->done && !$reply->more);
    }
}
