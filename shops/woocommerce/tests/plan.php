<?php

declare(strict_types=1);

use Flashgate\Mistake;
use Flashgate\Plan;
use Flashgate\PlanForm;
use Flashgate\Terms;
use Flashgate\Tests\DropScene;
use Flashgate\TiersForm;

$berlin = new DateTimeZone('Europe/Berlin');
$read = static function (array $fields, ?Plan $old = null, string $now = '2030-01-01T00:00Z') use ($berlin): string {
    $form = new PlanForm(...$fields + ['start' => '2030-07-01T10:00', 'end' => '2030-12-01T10:00']);
    try {
        $plan = $form->read($old, [DropScene::offer(1, 5), DropScene::offer(2, null)], $berlin, strtotime($now));
    } catch (Mistake $mistake) {
        return $mistake->getMessage();
    }
    $times = gmdate('m-d H:i', $plan->startsAt) . ' to ' . gmdate('m-d H:i', $plan->endsAt);
    return "$times, " . json_encode($plan->units) . ", $plan->perBuyer, $plan->perMinute";
};

return [
    'times are the shop\'s, in summer and winter, and blank units follow the stock' => static function (Closure $same) use ($read): void {
        $same('07-01 08:00 to 12-01 09:00, {"2":0}, 1, 60', $read(['units' => [1 => '', 2 => '0', 3 => '9']]));
    },
    'each mistake names its field' => static function (Closure $same) use ($read): void {
        $mistakes = [
            'start' => ['', 'tomorrow', '2030-02-30T10:00', '2030-07-01T25:00', '2030-03-31T02:30', '2029-12-31T10:00'],
            'end' => ['', '2030-07-01T10:00', '2030-06-01T10:00'],
            'units' => [[1 => '-1'], [1 => '1.5'], [1 => '1e3'], [1 => str_repeat('9', 30)], [2 => '']],
            'perBuyer' => ['', '0'],
            'perMinute' => ['0', '6001', 'many'],
        ];
        foreach ($mistakes as $field => $values) {
            foreach ($values as $value) {
                $same(strtolower(preg_replace('/[A-Z]/', '_$0', $field)), $read([$field => $value]));
            }
        }
    },
    'a drop that has started keeps its start and its limit' => static function (Closure $same) use ($read): void {
        $old = new Plan(strtotime('2030-06-01T08:00Z'), strtotime('2030-06-02T08:00Z'), [], 2, 60);
        $same('06-01 08:00 to 12-01 09:00, [], 2, 5', $read(['perBuyer' => '9', 'perMinute' => '5'], $old, '2030-06-01T09:00Z'));
        $same('end', $read(['end' => '2030-06-01T10:30'], $old, '2030-06-01T09:00Z'));
    },
    'a household and a raffle must fit the rest' => static function (Closure $same) use ($read): void {
        foreach (['0', '1', '1001', 'two'] as $limit) {
            $same('per_household', $read(['perBuyer' => '2', 'perHousehold' => $limit]));
        }
        $same('entries_open', $read(['entriesOpen' => 'soon']));
        $same('entries_open', $read(['entriesOpen' => '2030-07-01T10:00']));
        $same('entries_open', $read(['entriesOpen' => '2030-06-01T10:00'], now: '2030-07-01T08:01Z'));
        $same('per_entrant', $read(['entriesOpen' => '2030-06-01T10:00', 'perBuyer' => '101']));
    },
    'saving again keeps the time of scheduling, and entries fix the choices' => static function (Closure $same) use ($berlin): void {
        $times = ['start' => '2030-07-01T10:00', 'end' => '2030-12-01T10:00'];
        $first = (new PlanForm(...$times, perHousehold: '2', entriesOpen: '2030-06-01T10:00'))->read(null, [], $berlin, 1000);
        $same($first->toJson(), PlanForm::of(Plan::fromJson($first->toJson()), $berlin)->read($first, [], $berlin, 2000)->toJson());
        $late = new PlanForm('2030-08-01T10:00', $times['end'], perBuyer: '5', tiers: new TiersForm(false));
        $same($first->toJson(), $late->read($first, [], $berlin, strtotime('2030-06-01T08:00Z'))->toJson());
    },
    'saving again moves no time in the hour that the clocks repeat' => static function (Closure $same) use ($read, $berlin): void {
        foreach (['00:30', '01:30'] as $time) {
            $old = new Plan(strtotime("2030-10-27T{$time}Z"), strtotime('2030-12-01T09:00Z'), [], 1, 60);
            $same("10-27 $time to 12-01 09:00, [], 1, 60", $read(['start' => PlanForm::of($old, $berlin)->start], $old));
        }
    },
    'winners come at an even pace' => static function (Closure $same): void {
        $rates = array_map(Terms::rate(...), [1, 9, 10, 60, 100, 6000]);
        $same('1/60000ms 1/6667ms 2/12000ms 2/2000ms 4/2400ms 200/2000ms', implode(' ', $rates));
    },
];
