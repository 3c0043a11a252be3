<?php

declare(strict_types=1);

namespace Flashgate;

/** The Drop tab's fields as they were typed. Times are in the shop's timezone. */
final class PlanForm
{
    public const MAX_NUMBER = 1_000_000;
    public const MAX_PER_MINUTE = 6000;
    public const MAX_PER_HOUSEHOLD = 1000;
    public const MAX_PER_ENTRANT = 100;
    /** An owner who picks the present minute needs a moment to save. */
    private const LATE_SECONDS = 300;

    /** @param array<int, string> $units */
    public function __construct(
        public readonly string $start = '',
        public readonly string $end = '',
        public readonly array $units = [],
        public readonly string $perBuyer = '1',
        public readonly string $perMinute = '60',
        public readonly string $perHousehold = '',
        public readonly string $entriesOpen = '',
        public readonly TiersForm $tiers = new TiersForm(),
    ) {
    }

    public static function of(Plan $plan, \DateTimeZone $zone): self
    {
        return new self(
            self::local($plan->startsAt, $zone),
            self::local($plan->endsAt, $zone),
            array_map('strval', $plan->units),
            "$plan->perBuyer",
            "$plan->perMinute",
            "$plan->perHousehold",
            $plan->entriesOpenAt === null ? '' : self::local($plan->entriesOpenAt, $zone),
            TiersForm::of($plan->tiers),
        );
    }

    public function isBlank(): bool
    {
        return $this->start === '' && $this->end === '' && $this->entriesOpen === '';
    }

    /**
     * @param ?Plan $old The plan that is being edited. Once it is fixed, only its end, its units and its pace change.
     * @param list<Offer> $offers
     * @throws Mistake
     */
    public function read(?Plan $old, array $offers, \DateTimeZone $zone, int $now): Plan
    {
        $fixed = $old?->isFixed($now) ?? false;
        $start = $fixed ? $old->startsAt : self::time($this->start, $old?->startsAt, $zone) ?? throw new Mistake(Mistake::START);
        $end = self::time($this->end, $old?->endsAt, $zone) ?? throw new Mistake(Mistake::END);
        if (!$fixed && $start < $now - self::LATE_SECONDS) {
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
        $perMinute = self::number($this->perMinute, 1, self::MAX_PER_MINUTE) ?? throw new Mistake(Mistake::PER_MINUTE);
        if ($fixed) {
            return new Plan(...['endsAt' => $end, 'units' => $units, 'perMinute' => $perMinute] + get_object_vars($old));
        }
        $perBuyer = self::number($this->perBuyer, 1, self::MAX_NUMBER) ?? throw new Mistake(Mistake::PER_BUYER);
        // A reservation is claimed whole, so one above the household's limit could never be paid.
        $perHousehold = $this->perHousehold === '' ? null
            : self::number($this->perHousehold, $perBuyer, self::MAX_PER_HOUSEHOLD) ?? throw new Mistake(Mistake::PER_HOUSEHOLD);
        $opens = $this->entriesOpen === '' ? null
            : self::time($this->entriesOpen, $old?->entriesOpenAt, $zone) ?? throw new Mistake(Mistake::ENTRIES_OPEN);
        if ($opens !== null && $start <= max($opens, $now)) {
            throw new Mistake(Mistake::ENTRIES_OPEN);
        }
        if ($opens !== null && $perBuyer > self::MAX_PER_ENTRANT) {
            throw new Mistake(Mistake::PER_ENTRANT);
        }
        $scheduledAt = $old?->scheduledAt ?: $now;
        return new Plan($start, $end, $units, $perBuyer, $perMinute, $perHousehold, $opens, $this->tiers->read(), $scheduledAt);
    }

    public static function number(string $typed, int $least, int $most): ?int
    {
        return ctype_digit($typed) && $typed >= $least && $typed <= $most ? (int) $typed : null;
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
}
