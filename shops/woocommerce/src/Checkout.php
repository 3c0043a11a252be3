<?php

declare(strict_types=1);

namespace Flashgate;

/** Decides whether a cart may be bought, and whether an order may be paid. What has no guarded product costs no call. */
final class Checkout
{
    public function __construct(
        private readonly CheckoutApi $api,
        private readonly Claims $claims,
        private readonly Shop $shop,
        private readonly int $secondsToPay,
    ) {
    }

    /**
     * Returns only if the customer could claim these items now.
     *
     * @param array<array-key, int|float> $items Quantities by SKU.
     * @throws Refusal
     * @throws Outage
     */
    public function preview(?string $buyer, array $items): void
    {
        try {
            if ($items !== []) {
                $this->api->dryRun($buyer, $items);
            }
        } catch (Refusal $refusal) {
            $this->api->dryRun($buyer, $items, $this->replaceable($refusal, $buyer) ?? throw $refusal);
        }
    }

    /** What the cart should hold after "Pay now". The link may be followed twice, or be that of a second reservation. */
    public function quantityToPay(string $buyer, string $sku, int|float $inCart, int $reserved): int|float
    {
        foreach ($inCart > 0 ? [$inCart + $reserved, $inCart] : [] as $quantity) {
            try {
                $this->preview($buyer, [$sku => $quantity]);
                return max($quantity, $reserved);
            } catch (Refusal) {
                continue;
            } catch (Outage) {
                return max($inCart, $reserved);
            }
        }
        return $reserved;
    }

    /**
     * Comes before each attempt to pay, and returns only if reservations cover each guarded product of the order.
     *
     * @throws Refusal
     * @throws Outage
     */
    public function claim(Order $order, int $now): void
    {
        $claim = $this->claims->of($order->id);
        $items = Line::items($order->lines); // each attempt goes by the present guards
        if ($items !== []) {
            $claim = $this->take($claim, $order, $items, $now);
            if ($claim->payment === Payment::Unreported && $now >= $claim->since + $this->secondsToPay) {
                // The order is about to be cancelled, so a payment would only have to be refunded.
                throw new Refusal(Refusal::OVERDUE);
            }
        } elseif ($claim !== null) {
            $this->claims->put(new Claim($order->id, $claim->since, $now)); // with no SKUs, it is released
        }
    }

    /** Comes when money has arrived, by whatever way. Returns why the order must be held, or null if it may go on. */
    public function admit(Order $order, int $now): ?Payment
    {
        $claim = $this->claims->of($order->id);
        $items = Line::items($order->lines, $claim);
        if ($items === [] || in_array($claim?->payment, [Payment::Reported, Payment::Overruled], true)) {
            return null;
        }
        $stands = $claim?->dueAt !== null && $claim->payment === Payment::Unreported && $claim->granted == $items;
        try {
            $this->take($claim, $order, $items, $now);
            $payment = Payment::Unreported;
        } catch (Refusal) {
            $payment = Payment::Refused;
        } catch (Outage) {
            $payment = $stands ? Payment::Unreported : Payment::Unverified;
        }
        // Another request may have reported the payment meanwhile.
        $claim = $this->claims->of($order->id);
        if ($claim->payment !== Payment::Reported) {
            $this->claims->record($claim, $payment);
        }
        return $payment->holdsOrder() ? $payment : null;
    }

    /** @param non-empty-array<array-key, int|float> $items */
    private function take(?Claim $claim, Order $order, array $items, int $now): Claim
    {
        // The record comes before the call, so that a claim whose reply is lost is still ended one day.
        $claim = $claim?->dueAt === null ? new Claim($order->id, $now, null, payment: $claim->payment ?? Payment::Unreported) : $claim;
        $claim->dueAt = $now + Reporter::RETRY_SECONDS;
        $claim->skus = array_map('strval', array_keys($items));
        $this->claims->put($claim);
        $replaced = null;
        try {
            $reservations = $this->api->claim($order, $items);
        } catch (Refusal $refusal) {
            $replaced = $this->replaceable($refusal, $order->buyer, $order->id) ?? throw $refusal;
            $reservations = $this->api->claim($order, $items, $replaced);
        }
        $claim->since = min(array_map('strtotime', array_column($reservations, 'claimed_at')));
        $claim->sales = array_values(array_unique(array_column($reservations, 'sale_id')));
        $claim->granted = $items;
        $this->claims->put($claim);
        if ($replaced !== null) {
            $this->retire($replaced, $order->id, $now);
        }
        return $claim;
    }

    /** A changed cart and a second device each make a new order, which takes over the customer's unpaid one. */
    private function replaceable(Refusal $refusal, ?string $buyer, ?int $order = null): ?int
    {
        if ($refusal->reason !== 'already_claimed' || !ctype_digit($refusal->holder ?? '')) {
            return null;
        }
        $holder = $this->shop->order((int) $refusal->holder);
        $unpaid = in_array($holder->phase, [Phase::Draft, Phase::Unpaid], true) && !$this->claims->of($holder->id)?->awaitsStaff($holder);
        return $unpaid && $holder->buyer === $buyer && $holder->id !== $order ? $holder->id : null;
    }

    /** The old order's payment plugin may keep it open. A payment for it is then checked anew. */
    private function retire(int $old, int $new, int $now): void
    {
        $claim = $this->claims->of($old);
        if ($claim !== null) {
            $this->claims->put(new Claim($old, $claim->since, $now, $claim->skus));
        }
        $this->shop->cancelUnpaid($old, $new);
    }
}
