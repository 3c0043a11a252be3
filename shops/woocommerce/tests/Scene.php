<?php

declare(strict_types=1);

namespace Flashgate\Tests;

use Flashgate\Api;
use Flashgate\Checkout;
use Flashgate\CheckoutApi;
use Flashgate\Guard;
use Flashgate\Http;
use Flashgate\Line;
use Flashgate\Order;
use Flashgate\Outage;
use Flashgate\Phase;
use Flashgate\Refusal;
use Flashgate\Reporter;
use Flashgate\Shop;

/** A shop and a flashgate that only keep a log. flashgate accepts each call, unless a reply is queued. */
final class Scene implements Http, Shop
{
    public const START = 1_800_000_000;
    public const TO_PAY = 1800;
    public const TO_PAY_OFFLINE = 172800;

    public readonly MemoryClaims $claims;
    public int $now = self::START;
    /** @var list<array{int, string}|Outage|\Closure(): void> A closure runs during the call, which then succeeds. */
    public array $replies = [];
    public ?string $lastBody = null;
    /** Whether the order's payment plugin objects to cancelling it. */
    public bool $veto = false;
    /** @var array<int, Order> */
    private array $orders = [];
    /** @var list<string> */
    private array $log = [];

    public function __construct()
    {
        $this->claims = new MemoryClaims();
    }

    public static function sneaker(int $quantity = 1, ?Guard $guard = Guard::Drop, bool $keepsStock = false): Line
    {
        return new Line(10, 'SNK', $quantity, $guard, $keepsStock);
    }

    public static function socks(): Line
    {
        return new Line(11, 'SOCK', 3, null, true);
    }

    /**
     * @param ?list<Line> $lines One sneaker by default.
     * @param array<int, list<Line>> $restocked
     * @param list<string> $marks
     */
    public function set(
        int $id,
        Phase $phase,
        ?array $lines = null,
        ?string $buyer = '7',
        array $restocked = [],
        bool $onHold = false,
        array $marks = [],
    ): void {
        $this->orders[$id] = new Order($id, $buyer, $phase, $lines ?? [self::sneaker()], $restocked, $onHold, $marks);
        $this->claims->wake($id, $this->now);
    }

    /** Places order 1, and forgets the calls that it took. */
    public function claimed(): self
    {
        $this->set(1, Phase::Unpaid);
        $this->checkOut(1);
        return $this;
    }

    public function refuse(string $code, ?string $reference = null, int $status = 409): void
    {
        $this->replies[] = [$status, json_encode(['code' => $code, 'reference' => $reference], JSON_THROW_ON_ERROR)];
    }

    public function checkOut(int $id): string
    {
        return $this->logOf(fn () => $this->newCheckout()->claim($this->order($id), $this->now));
    }

    /** @param list<Line> $lines */
    public function preview(array $lines, ?string $buyer = '7'): string
    {
        return $this->logOf(fn () => $this->newCheckout()->preview($buyer, Line::items($lines)));
    }

    public function admit(int $id): string
    {
        return $this->logOf(function () use ($id): void {
            $this->log[] = $this->newCheckout()->admit($this->order($id), $this->now)->value ?? 'admitted';
        });
    }

    public function pay(int $id): void
    {
        $this->set($id, Phase::Paid, $this->order($id)->lines);
        $this->reporter()->addMissingClaim($this->order($id), $this->now);
    }

    public function report(int $id): string
    {
        return $this->logOf(fn () => $this->reporter()->report($id, $this->now));
    }

    /** The seconds until an order's claim is due. */
    public function dueIn(int $id): ?int
    {
        $dueAt = $this->claims->of($id)->dueAt;
        return $dueAt === null ? null : $dueAt - $this->now;
    }

    public function send(string $method, string $path, ?string $json): array
    {
        $body = json_decode($json ?? '{}');
        $put = ($body->dry_run ?? false) ? 'try' : 'claim';
        [, , , $reference, $verb] = explode('/', $path) + [4 => $method === 'PUT' ? $put : 'release'];
        $this->log[] = "$verb $reference" . (isset($body->replaces) ? " from $body->replaces" : '');
        $this->lastBody = $json;
        $reply = array_shift($this->replies);
        if ($reply instanceof \Closure) {
            $reply();
        }
        return match (true) {
            $reply instanceof Outage => throw $reply,
            is_array($reply) => $reply,
            $method === 'DELETE' => [204, ''],
            default => [200, '{"orders": [{"sale_id": "drop", "claimed_at": "' . gmdate('Y-m-d\TH:i:s', self::START) . '.250Z"}]}'],
        };
    }

    public function order(int $id): Order
    {
        return $this->orders[$id] ?? new Order($id, null, Phase::Deleted, []);
    }

    public function cancelUnpaid(int $id, ?int $replacedBy = null): void
    {
        $this->log[] = $this->veto ? "shop keeps $id" : "shop cancels $id";
        if (!$this->veto) {
            $this->set($id, Phase::Closed, $this->order($id)->lines);
        }
    }

    public function resume(int $id): void
    {
        $this->log[] = "shop resumes $id";
        $this->pay($id);
    }

    public function hold(int $id): void
    {
        $this->log[] = "shop holds $id";
        $this->set($id, Phase::Waiting, $this->order($id)->lines);
    }

    public function reporter(): Reporter
    {
        $api = new CheckoutApi(new Api($this));
        return new Reporter($api, $this->newCheckout(), $this->claims, $this, self::TO_PAY, self::TO_PAY_OFFLINE);
    }

    public function newCheckout(): Checkout
    {
        return new Checkout(new CheckoutApi(new Api($this)), $this->claims, $this, self::TO_PAY);
    }

    /** @param callable(): void $work */
    private function logOf(callable $work): string
    {
        $this->log = [];
        try {
            $work();
        } catch (Refusal $refusal) {
            $this->log[] = "refused: $refusal->reason";
        } catch (Outage) {
            $this->log[] = 'outage';
        }
        return implode(', ', $this->log);
    }
}
