<?php

declare(strict_types=1);

namespace Flashgate;

/** The stored claims, which are also the queue of what flashgate must be told. */
interface Claims
{
    public function of(int $order): ?Claim;

    /** Stores a claim under a new revision. It leaves the payment of a stored one as it is. */
    public function put(Claim $claim): void;

    /** Makes an order's claim due under a new revision, and tells whether it has one. */
    public function wake(int $order, int $now): bool;

    /** Does nothing if the claim has a newer revision, so that a change of the order is never slept through. */
    public function schedule(Claim $claim, ?int $dueAt): void;

    public function record(Claim $claim, Payment $payment): void;
}
