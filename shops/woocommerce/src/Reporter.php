<?php

declare(strict_types=1);

namespace Flashgate;

/**
 * Tells flashgate what became of an order. It goes by the order as it is, not by the event that woke it,
 * so a run that is lost or repeated does no harm.
 */
final class Reporter
{
    public const RETRY_SECONDS = 60;
    /** A waiting order is woken by its next status. This covers a crash between the two writes, and a changed setting. */
    private const RECHECK_SECONDS = 3600;

    public function __construct(
        private readonly CheckoutApi $api,
        private readonly Checkout $checkout,
        private readonly Claims $claims,
        private readonly Shop $shop,
        private readonly int $secondsToPay,
        private readonly int $secondsToPayOffline,
    ) {
    }

    /** An order that is first stored with a paid status has no id under which it could claim beforehand. */
    public function addMissingClaim(Order $order, int $now): void
    {
        if (Line::items($order->lines) !== [] && $this->claims->of($order->id) === null) {
            $this->claims->put(new Claim($order->id, $now, $now));
        }
    }

    /** Lets an order through that is held. */
    public function overrule(int $id): void
    {
        $claim = $this->claims->of($id);
        if ($claim?->payment->holdsOrder()) {
            // No sale has granted these units, so none may count them as its own when it looks at the shop's stock.
            $this->claims->put(new Claim($id, $claim->since, $claim->since, $claim->skus));
            $this->claims->record($claim, Payment::Overruled);
        }
    }

    /** @throws Outage The order's claim stays in the queue. */
    public function report(int $id, int $now): void
    {
        // The claim is read before the order, so that a change which this run misses has raised its revision.
        $claim = $this->claims->of($id);
        if ($claim?->dueAt !== null) {
            $this->claims->schedule($claim, $now + self::RETRY_SECONDS);
            $this->claims->schedule($claim, $this->advance($claim, $this->shop->order($id), $now));
        }
    }

    /** Returns when to look again. */
    private function advance(Claim $claim, Order $order, int $now): ?int
    {
        $deadline = $claim->since + ($order->phase === Phase::Offline ? $this->secondsToPayOffline : $this->secondsToPay);
        if ($order->phase === Phase::Closed && !self::staysSold($claim, $order)) {
            $this->end($claim, $this->api->cancel(...), Payment::Unreported);
        } elseif ($claim->payment === Payment::Reported) {
            $this->giveBack($claim, $order);
        } elseif (Line::items($order->lines, $claim) === []) {
            $this->end($claim, $this->api->release(...), Payment::Unreported);
        } elseif ($order->phase === Phase::Paid) {
            $this->confirm($claim, $order);
        } elseif ($claim->payment === Payment::Unverified) {
            $this->verify($order, $now);
            return $now + self::RETRY_SECONDS;
        } elseif ($claim->payment === Payment::Refused) {
            return null;
        } elseif ($order->phase === Phase::Waiting || $claim->awaitsStaff($order)) {
            return $now + self::RECHECK_SECONDS;
        } elseif ($now < $deadline) {
            return min($deadline, $now + self::RECHECK_SECONDS);
        } elseif ($order->phase === Phase::Draft) {
            $this->end($claim, $this->api->release(...), Payment::Unreported);
        } else {
            // The new status wakes the claim. That run tells flashgate, unless a payment came first.
            $this->shop->cancelUnpaid($order->id);
            return $now + self::RETRY_SECONDS;
        }
        return null;
    }

    /** A refund need not restock. A drop must not draw a winner for a unit that the shop has not got back. */
    private static function staysSold(Claim $claim, Order $order): bool
    {
        $kept = static fn (Line $line): bool => $line->keepsStock && $line->sku($claim) === Line::dropSku($line->product);
        return $claim->payment === Payment::Reported && array_filter($order->lines, $kept) !== [];
    }

    private function confirm(Claim $claim, Order $order): void
    {
        if ($claim->payment === Payment::Overruled) {
            $this->end($claim, $this->api->paid(...), Payment::Reported);
            return;
        }
        try {
            // The same claim again changes nothing. It fails if the order has changed since, or has lost its claim.
            $this->api->claim($order, Line::items($order->lines, $claim));
            $this->api->paid($order->id);
        } catch (Refusal) {
            $this->claims->record($claim, Payment::Refused);
            $this->shop->hold($order->id);
            return;
        }
        $this->claims->record($claim, Payment::Reported);
        $this->giveBack($claim, $order);
    }

    private function verify(Order $order, int $now): void
    {
        match ($this->checkout->admit($order, $now)) {
            null => $this->shop->resume($order->id),
            Payment::Refused => $this->shop->hold($order->id),
            default => throw new Outage('The payment could not be checked.'),
        };
    }

    /** flashgate counts each refund once, so all of an order's can be sent each time. */
    private function giveBack(Claim $claim, Order $order): void
    {
        foreach ($order->restocked as $refund => $lines) {
            $items = Line::items($lines, $claim);
            try {
                if ($items !== []) {
                    $this->api->refund($order->id, $refund, $items);
                }
            } catch (Refusal) {
                // The order has no such units to give back, as when staff have added them.
            }
        }
    }

    /** @param callable(int): void $call */
    private function end(Claim $claim, callable $call, Payment $payment): void
    {
        try {
            $call($claim->order);
        } catch (Refusal) {
            // flashgate has nothing under this reference that the call could change.
        }
        $this->claims->record($claim, $payment);
    }
}
