<?php

declare(strict_types=1);

namespace Flashgate;

/** The shop's record that an order has, or may have, reservations. */
final class Claim
{
    /**
     * @param int $since The Unix time from which the time to pay counts.
     * @param ?int $dueAt When the order is next looked at. Null while flashgate is owed nothing.
     * @param list<string> $skus What was last asked for.
     * @param array<array-key, int|float> $granted What flashgate last granted, as quantities by SKU.
     * @param list<string> $sales The sales from which it granted that.
     * @param int $revision Rises whenever the order may have changed.
     * @param bool $ofFirstVersion Whether the plugin's first version made it.
     */
    public function __construct(
        public readonly int $order,
        public int $since,
        public ?int $dueAt,
        public array $skus = [],
        public array $granted = [],
        public array $sales = [],
        public Payment $payment = Payment::Unreported,
        public int $revision = 0,
        public readonly bool $ofFirstVersion = false,
    ) {
    }

    /** The first version promised to keep an order on hold until staff mark it paid or cancel it. */
    public function awaitsStaff(Order $order): bool
    {
        return $this->ofFirstVersion && $order->onHold;
    }

    /**
     * The plugin's first version kept a claim for each sale of an order. This makes one of them, which is due at once.
     *
     * @param non-empty-list<Claim> $parts
     */
    public static function merge(array $parts, int $now): self
    {
        // A part that has no SKUs left was released, and says nothing about the payment.
        $live = array_filter($parts, static fn (self $part): bool => $part->skus !== [] || $part->payment !== Payment::Unreported);
        $payments = array_column($live ?: $parts, 'payment');
        $byUrgency = [Payment::Refused, Payment::Overruled, Payment::Unreported, Payment::Reported];
        return new self(
            $parts[0]->order,
            min(array_column($live ?: $parts, 'since')),
            $now,
            array_values(array_unique(array_merge(...array_column($parts, 'skus')))),
            payment: current(array_filter($byUrgency, static fn (Payment $it): bool => in_array($it, $payments, true))),
            ofFirstVersion: true,
        );
    }
}
