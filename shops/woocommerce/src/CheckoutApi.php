<?php

declare(strict_types=1);

namespace Flashgate;

/** flashgate's calls for a whole cart. An order's id is its reference. */
final class CheckoutApi
{
    private const VERDICTS = [
        'not_reserved', 'wrong_quantity', 'already_claimed', 'household_limit_reached', 'order_closed', 'unknown_checkout', 'conflict',
        'bad_request',
    ];

    public function __construct(private readonly Api $api)
    {
    }

    /**
     * @param non-empty-array<array-key, int|float> $items Quantities by SKU.
     * @return non-empty-list<object{claimed_at: string, sale_id: string}> The reservations.
     */
    public function claim(Order $order, array $items, ?int $replaces = null): array
    {
        return self::orders($this->call('PUT', "$order->id", self::cart($order->buyer, $items, $replaces) + ['marks' => $order->marks]));
    }

    /**
     * Answers as a claim would, and takes nothing.
     *
     * @param non-empty-array<array-key, int|float> $items
     */
    public function dryRun(?string $buyer, array $items, ?int $replaces = null): void
    {
        self::orders($this->call('PUT', 'cart', self::cart($buyer, $items, $replaces) + ['dry_run' => true]));
    }

    public function paid(int $order): void
    {
        self::orders($this->call('POST', "$order/paid"));
    }

    public function cancel(int $order): void
    {
        self::orders($this->call('POST', "$order/cancel"));
    }

    /** @param non-empty-array<array-key, int|float> $items */
    public function refund(int $order, int $refund, array $items): void
    {
        self::orders($this->call('POST', "$order/refund", ['id' => "$refund", 'items' => self::items($items)]));
    }

    public function release(int $order): void
    {
        if ($this->call('DELETE', "$order") !== null) {
            throw new Outage(Api::FOREIGN_REPLY);
        }
    }

    /**
     * @param array<array-key, int|float> $items
     * @return array<string, mixed>
     */
    private static function cart(?string $buyer, array $items, ?int $replaces): array
    {
        return [
            'buyer_id' => $buyer ?? throw new Refusal(Refusal::GUEST),
            'items' => array_map(static fn (array $item): array => $item + ['guarded' => true], self::items($items)),
            'replaces' => $replaces,
        ];
    }

    /**
     * @param array<array-key, int|float> $items
     * @return list<array{sku: string, quantity: int|float}>
     */
    private static function items(array $items): array
    {
        $item = static fn (int|string $sku, int|float $quantity): array => ['sku' => "$sku", 'quantity' => $quantity];
        return array_map($item, array_keys($items), $items);
    }

    /**
     * A wrong address may answer 200 to anything, which must not open the checkout.
     *
     * @return non-empty-list<object{claimed_at: string, sale_id: string}>
     */
    private static function orders(?object $reply): array
    {
        return isset($reply->orders[0]->sale_id) ? $reply->orders : throw new Outage(Api::FOREIGN_REPLY);
    }

    /** @param ?array<string, mixed> $body */
    private function call(string $method, string $route, ?array $body = null): ?object
    {
        return $this->api->call($method, "/api/checkouts/$route", self::VERDICTS, $body);
    }
}
