<?php

declare(strict_types=1);

namespace Flashgate;

interface Shop
{
    /** The order as it is stored now. */
    public function order(int $id): Order;

    /** Cancels an order, unless it has been paid meanwhile, or its payment plugin objects. */
    public function cancelUnpaid(int $id, ?int $replacedBy = null): void;

    /** Stops a paid order from being shipped, and tells staff to refund it. */
    public function hold(int $id): void;

    /** Lets an order go on that was held until flashgate could be asked. */
    public function resume(int $id): void;
}
