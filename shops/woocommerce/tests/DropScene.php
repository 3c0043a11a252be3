<?php

declare(strict_types=1);

namespace Flashgate\Tests;

use Flashgate\Api;
use Flashgate\Catalog;
use Flashgate\Drop;
use Flashgate\DropSync;
use Flashgate\Http;
use Flashgate\Listing;
use Flashgate\Offer;
use Flashgate\Outage;
use Flashgate\Plan;
use Flashgate\SalesApi;
use Flashgate\UnpaidLine;

/** A product with two variations, its drop, and a flashgate that keeps sales and a log of what changes them. */
final class DropScene implements Catalog, Http
{
    public const START = 1_800_000_000;
    public const END = self::START + 3600;

    public int $now = self::START - 60;
    public Drop $drop;
    public ?Listing $listing;
    /** @var array<string, array<string, mixed>> The terms of each sale. */
    public array $sales = [];
    /** @var array<string, array<int, int>> By sale and variant. */
    public array $won = [];
    /** @var array<string, array<int, int>> */
    public array $taken = [];
    /** @var list<UnpaidLine> */
    public array $unpaid = [];
    /** @var array<int, int> */
    public array $setAside = [];
    /** @var array<string, array{int, string}|Outage> The next reply to a method. */
    public array $failures = [];
    /** What happens in the shop just after its stock is read. */
    public ?\Closure $whileListing = null;
    /** @var list<string> The sales that are archived. */
    public array $archived = [];
    public int $entrants = 0;
    /** @var list<string> */
    private array $log = [];

    public function __construct()
    {
        $this->drop = new Drop('drop', 9, new Plan(self::START, self::END, [], 2, 60));
        $this->sell([self::offer(1, 5), self::offer(2, 3, price: '95.00')]);
    }

    public static function offer(int $id, ?int $stock, bool $buyable = true, ?int $pool = null, ?string $price = '80.00'): Offer
    {
        return new Offer($id, "Size $id", $price, "/pay/$id", $stock, $pool ?? $id, $buyable);
    }

    /** @param list<Offer> $offers */
    public function sell(array $offers, string $title = 'Jacket', string $currency = 'EUR', bool $single = false): void
    {
        $this->listing = new Listing($title, '/jacket/', null, $currency, $single, array_column($offers, null, 'id'));
    }

    /** Declares the sale, and lets it open. */
    public function opened(): self
    {
        $this->sync();
        $this->now = self::START;
        return $this;
    }

    public function sync(string ...$earlier): string
    {
        $this->log = [];
        $standing = (new DropSync(new SalesApi(new Api($this)), $this))->run($this->drop, $earlier, $this->now);
        return implode(', ', array_filter([...$this->log, trim("{$standing->trouble?->name} $standing->detail")]));
    }

    public function owesUnits(): bool
    {
        return (new DropSync(new SalesApi(new Api($this)), $this))->owesUnits($this->drop->product, [$this->drop->sale]);
    }

    /** One field of each variant. */
    public function variants(string $field): string
    {
        return implode(' ', array_column($this->sales[$this->drop->sale]['variants'], $field));
    }

    public function listing(int $product): ?Listing
    {
        $listing = $this->listing;
        $this->whileListing?->__invoke();
        return $listing;
    }

    public function taken(string $sale): array
    {
        return $this->taken[$sale] ?? [];
    }

    public function unpaid(int $product): array
    {
        return $this->unpaid;
    }

    public function send(string $method, string $path, ?string $json): array
    {
        $failure = $this->failures[$method] ?? null;
        unset($this->failures[$method]);
        if ($failure !== null) {
            return $failure instanceof Outage ? throw $failure : $failure;
        }
        [, , , $id, $verb] = explode('/', $path) + [4 => $method];
        $body = json_decode($json ?? '{}', true);
        if ($verb === 'PUT') {
            [$this->sales[$id], $this->log[]] = [$body, 'declare'];
        } elseif (!isset($this->sales[$id])) {
            return [404, '{"code": "unknown_sale"}'];
        } elseif ($verb === 'DELETE') {
            unset($this->sales[$id]);
            $this->log[] = 'delete';
            return [204, ''];
        } elseif ($verb === 'pause') {
            $this->log[] = 'pause';
        } elseif ($verb === 'extend') {
            $this->sales[$id]['ends_at'] = $body['ends_at'] === 'now' ? gmdate(DATE_RFC3339, $this->now) : $body['ends_at'];
            $this->log[] = 'end in ' . (strtotime($this->sales[$id]['ends_at']) - $this->now);
        } elseif ($verb === 'restock') {
            $least = ($this->won[$id][$body['variant']] ?? 0) + ($this->setAside[$body['variant']] ?? 0);
            if ($body['total'] < $least) {
                return [409, json_encode(['code' => 'conflict', 'least' => $least])];
            }
            $this->restock($id, $body['variant'], $body['total']);
        }
        return [200, json_encode($this->view($id))];
    }

    private function restock(string $id, string $variant, int $total): void
    {
        if ($variant === '') {
            $this->sales[$id]['stock'] = $total;
        } else {
            $index = array_search($variant, array_column($this->sales[$id]['variants'], 'id'), true);
            $this->sales[$id]['variants'][$index]['stock'] = $total;
        }
        $this->log[] = "restock $variant=$total";
    }

    /** @return array<string, mixed> */
    private function view(string $id): array
    {
        $terms = $this->sales[$id];
        $figures = fn (array $it): array
            => ['id' => $it['id'], 'total' => $it['stock'], 'remaining' => $it['stock'] - ($this->won[$id][$it['id']] ?? 0)];
        $variants = array_map($figures, $terms['variants'] ?? [['id' => '', 'stock' => $terms['stock']]]);
        $state = in_array($id, $this->archived, true) ? 'archived' : 'open';
        return ['state' => $state, 'now' => gmdate(DATE_RFC3339, $this->now), 'terms' => $terms, 'variants' => $variants]
            + (isset($terms['raffle']) ? ['raffle_status' => ['waiting' => $this->entrants]] : []);
    }
}
