<?php

declare(strict_types=1);

namespace Flashgate;

/** flashgate's calls for the sales that the shop owns. */
final class SalesApi
{
    private const VERDICTS = ['unknown_sale', 'conflict', 'bad_request', 'denied'];

    public function __construct(private readonly Api $api)
    {
    }

    public function find(string $id): ?Sale
    {
        try {
            return Sale::read($this->call('GET', $id));
        } catch (Refusal $refusal) {
            return $refusal->reason === 'unknown_sale' ? null : throw $refusal;
        }
    }

    /** @param array<string, mixed> $terms */
    public function declare(string $id, array $terms): Sale
    {
        return Sale::read($this->call('PUT', $id, $terms));
    }

    public function restock(string $id, string $variant, int $total): Sale
    {
        return Sale::read($this->call('POST', "$id/restock", ['variant' => $variant, 'total' => $total]));
    }

    /** @param ?int $end Null ends the sale now, by flashgate's clock. */
    public function moveEnd(string $id, ?int $end): Sale
    {
        return Sale::read($this->call('POST', "$id/extend", ['ends_at' => $end === null ? 'now' : gmdate(DATE_RFC3339, $end)]));
    }

    public function pause(string $id): Sale
    {
        return Sale::read($this->call('POST', "$id/pause"));
    }

    public function delete(string $id): void
    {
        if ($this->call('DELETE', $id) !== null) {
            throw new Outage(Api::FOREIGN_REPLY);
        }
    }

    public function outcomes(string $id, string $after): Outcomes
    {
        return Outcomes::read($this->call('GET', "$id/raffle/events?after=" . rawurlencode($after)));
    }

    /** The number of buyers in the sale's line, or null if flashgate does not say. */
    public function waiting(string $id): ?int
    {
        try {
            return $this->api->call('GET', "/api/rooms/$id")->waiting ?? null;
        } catch (Outage) {
            return null;
        }
    }

    /** @param ?array<string, mixed> $body */
    private function call(string $method, string $route, ?array $body = null): ?object
    {
        return $this->api->call($method, "/api/sales/$route", self::VERDICTS, $body);
    }
}
