<?php

declare(strict_types=1);

use Flashgate\Outcome;
use Flashgate\Outcomes;
use Flashgate\Plan;
use Flashgate\Tests\DropScene;

$raffle = static fn (int $perMinute = 60): Plan => new Plan(DropScene::START, DropScene::END, [], 1, $perMinute, 2, DropScene::START - 600);

return [
    'a raffle takes the place of the room, and gives a day to pay' => static function (DropScene $s, Closure $same) use ($raffle): void {
        $s->drop->plan = $raffle();
        $s->sync();
        $terms = json_encode(array_intersect_key($s->sales['drop'], array_flip(['pay_within', 'room', 'raffle', 'per_household'])));
        $same('{"pay_within":"24h","raffle":{"opens_at":"2027-01-15T07:50:00+00:00","rate":"2\/2000ms"},"per_household":2}', $terms);
    },
    'a raffle that takes entries keeps a variation that is gone' => static function (DropScene $s, Closure $same) use ($raffle): void {
        $s->drop->plan = $raffle();
        $s->sync();
        $s->sell([DropScene::offer(1, 5)]);
        $s->drop->plan = $raffle(6);
        $same('declare, restock 2=0', $s->sync());
        $same('1 2, 1/10000ms', "{$s->variants('id')}, {$s->sales['drop']['raffle']['rate']}");
        $same(null, $s->sales['drop']['room'] ?? null);
    },
    'a raffle with entries is called off so that all lose' => static function (DropScene $s, Closure $same) use ($raffle): void {
        $s->drop->plan = $raffle();
        $s->sync();
        [$s->entrants, $s->drop->ended] = [3, true];
        $same('pause, declare, end in 0, declare', $s->sync());
    },
    'only a loss, and a win that can still be paid, are news' => static function (Closure $same): void {
        $event = static fn (string $id, ?string $state, string $buyer = '7', ?string $payBy = '2027-01-15T08:00:00.5Z'): array => [
            'id' => $id, 'type' => $state === null ? 'raffle.lost' : 'raffle.won', 'buyer_id' => $buyer, 'sku' => 'product-12',
            'quantity' => 2, 'order' => $state === null ? null : ['state' => $state, 'pay_by' => $payBy],
        ];
        $events = [
            $event('won', 'confirmed'), $event('paid', 'paid'), $event('expired', 'expired'), $event('claimed', 'confirmed', payBy: null),
            $event('erased', null, 'erased:7'), $event('lost', null),
        ];
        $page = Outcomes::read(json_decode(json_encode(['events' => $events, 'after' => '6', 'more' => false, 'done' => true])));
        $told = array_map(static fn (Outcome $it): string => implode(' ', get_object_vars($it)), $page->list);
        $same('won 7 12 2 1800000000, lost 7 12 2 ', implode(', ', $told));
    },
];
