<?php

declare(strict_types=1);

namespace Flashgate;

/** The Drop tab's fields as they were typed. Times are in the shop's timezone. */
final class PlanForm
{
    public const MAX_NUMBER = 1_000_000;
    public const MAX_PER_MINUTE = 6000;
    /** An owner who picks the present minute needs a moment to save. */
    private const LATE_SECONDS = 300;

    /** @param array<int, string> $units */
    public function __construct(
        public readonly string $start = '',
        public readonly string $end = '',
        public readonly array $units = [],
        public readonly string $perBuyer = '1',
        public readonly string $perMinute = '60',
    ) {
    }

    public static function of(Plan $plan, \DateTimeZone $zone): self
    {
        $units = array_map('strval', $plan->units);
        [$start, $end] = [self::local($plan->startsAt, $zone), self::local($plan->endsAt, $zone)];
        return new self($start, $end, $units, "$plan->perBuyer", "$plan->perMinute");
    }

    public function isBlank(): bool
    {
        return $this->start === '' && $this->end === '';
    }

    /**
     * @param ?Plan $old The plan that is being edited. Once it has started, its start and its limit for a buyer stay.
     * @param list<Offer> $offers
     * @throws Mistake
     */
    public function read(?Plan $old, array $offers, \DateTimeZone $zone, int $now): Plan
    {
        $started = $old !== null && $now >= $old->startsAt;
        $start = $started ? $old->startsAt : self::time($this->start, $old?->startsAt, $zone) ?? throw new Mistake(Mistake::START);
        $end = self::time($this->end, $old?->endsAt, $zone) ?? throw new Mistake(Mistake::END);
        if (!$started && $start < $now - self::LATE_SECONDS) {
            throw new Mistake(Mistake::START);
        }
        if ($end <= max($start, $now)) {
            throw new Mistake(Mistake::END);
        }
        $units = [];
        foreach ($offers as $offer) {
            $typed = $this->units[$offer->id] ?? null; // a variation that is newer than the form has no field
            if ($typed !== null && ($typed !== '' || $offer->stock === null)) {
                $units[$offer->id] = self::number($typed, 0, self::MAX_NUMBER) ?? throw new Mistake(Mistake::UNITS);
            }
        }
        return new Plan(
            $start,
            $end,
            $units,
            $started ? $old->perBuyer : self::number($this->perBuyer, 1, self::MAX_NUMBER) ?? throw new Mistake(Mistake::PER_BUYER),
            self::number($this->perMinute, 1, self::MAX_PER_MINUTE) ?? throw new Mistake(Mistake::PER_MINUTE),
        );
    }

    private static function local(int $time, \DateTimeZone $zone): string
    {
        return preg_replace('/:00$/', '', (new \DateTimeImmutable("@$time"))->setTimezone($zone)->format('Y-m-d\TH:i:s'));
    }

    /** Null also for a time that the clocks skip. One that they repeat keeps the meaning that it had. */
    private static function time(string $typed, ?int $old, \DateTimeZone $zone): ?int
    {
        if (preg_match('/^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?$/D', $typed, $part) !== 1) {
            return null;
        }
        $text = "$part[1]T$part[2]" . (($part[3] ?? ':00') === ':00' ? '' : $part[3]);
        $read = date_create_immutable($text, $zone);
        $fits = static fn (?int $time): bool => $time !== null && self::local($time, $zone) === $text;
        return array_values(array_filter([$old, $read ? $read->getTimestamp() : null], $fits))[0] ?? null;
    }

    private static function number(string $typed, int $least, int $most): ?int
    {
        return ctype_digit($typed) && $typed >= $least && $typed <= $most ? (int) $typed : null;
    }
}
