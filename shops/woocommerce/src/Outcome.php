<?php

declare(strict_types=1);

namespace Flashgate;

/** What a raffle has brought one entrant. */
final class Outcome
{
    /**
     * @param string $event The same whenever flashgate tells of this outcome.
     * @param int $product The id of the variation, or of a product that has none.
     * @param ?int $payBy Null for a loss.
     */
    public function __construct(
        public readonly string $event,
        public readonly int $customer,
        public readonly int $product,
        public readonly int $quantity,
        public readonly ?int $payBy,
    ) {
    }

    /** Null if there is nothing to tell: the buyer has been erased, or the order is paid or over already. */
    public static function read(object $event): ?self
    {
        $isWin = $event->type === 'raffle.won';
        $isNews = $isWin ? in_array($event->order?->state, ['queued', 'confirmed'], true) : $event->type === 'raffle.lost';
        // An order that the shop has claimed has no deadline, and its winner knows.
        $payBy = $isWin ? strtotime($event->order->pay_by ?? '') : null;
        return $isNews && $payBy !== false && ctype_digit($event->buyer_id) && preg_match('/^product-(\d+)$/D', $event->sku, $sku) === 1
            ? new self($event->id, (int) $event->buyer_id, (int) $sku[1], $event->quantity, $payBy)
            : null;
    }
}
