<?php

declare(strict_types=1);

namespace Flashgate\Tests;

use Flashgate\Claim;
use Flashgate\Claims;
use Flashgate\Payment;

final class MemoryClaims implements Claims
{
    /** @var array<int, Claim> */
    private array $rows = [];

    public function of(int $order): ?Claim
    {
        return isset($this->rows[$order]) ? clone $this->rows[$order] : null;
    }

    public function put(Claim $claim): void
    {
        $old = $this->rows[$claim->order] ?? $claim;
        $new = $this->rows[$claim->order] = clone $claim;
        [$new->payment, $new->revision] = [$old->payment, $old->revision + 1];
    }

    public function wake(int $order, int $now): bool
    {
        if (isset($this->rows[$order])) {
            $this->rows[$order]->dueAt = $now;
            $this->rows[$order]->revision++;
        }
        return isset($this->rows[$order]);
    }

    public function schedule(Claim $claim, ?int $dueAt): void
    {
        $row = $this->rows[$claim->order];
        $row->dueAt = $row->revision === $claim->revision ? $dueAt : $row->dueAt;
    }

    public function record(Claim $claim, Payment $payment): void
    {
        $this->rows[$claim->order]->payment = $payment;
    }
}
