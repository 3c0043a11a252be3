<?php

declare(strict_types=1);

use Flashgate\Allotment;
use Flashgate\Offer;
use Flashgate\Tests\DropScene;

$totals = static function (array $offers, array $wanted = [], array $credit = [], array $won = []): string {
    $allotment = new Allotment(array_column($offers, null, 'id'), $wanted, $credit, $won);
    $totals = $allotment->totals;
    ksort($totals);
    return implode(' ', $totals) . ($allotment->shortfall > 0 ? ", $allotment->shortfall short" : '');
};
$sharing = static fn (int $stock): array => array_map(static fn (int $id): Offer => DropScene::offer($id, $stock, pool: 9), [1, 2, 3]);

return [
    'a total is the owner\'s number, up to the stock and what the drop took' => static function (Closure $same) use ($totals): void {
        $offers = [DropScene::offer(1, 5), DropScene::offer(2, 5), DropScene::offer(3, 5), DropScene::offer(4, -2)];
        $same('3 5 5 0', $totals($offers, [1 => 3, 2 => 8]));
        $same('3 7 6 0', $totals($offers, [1 => 3, 2 => 8], [1 => 2, 2 => 2, 3 => 1]));
    },
    'what is not counted sells the owner\'s number, and what is not for sale none' => static function (Closure $same) use ($totals): void {
        $offers = [DropScene::offer(1, null), DropScene::offer(2, null), DropScene::offer(3, 5, false), DropScene::offer(4, null, false)];
        $same('7 0 0 0', $totals($offers, [1 => 7, 4 => 7]));
    },
    'won units stay, and a shop that lacks them is told' => static function (Closure $same) use ($totals): void {
        $same('4, 2 short', $totals([DropScene::offer(1, 1)], [1 => 2], [1 => 1], [1 => 4]));
    },
    'variations split a shared stock, the owner\'s numbers first' => static function (Closure $same) use ($totals, $sharing): void {
        $same('4 3 3', $totals($sharing(10)));
        $same('1 8 1', $totals($sharing(10), [2 => 8]));
        $same('2 4 4', $totals($sharing(10), [1 => 2, 2 => 50, 3 => 50]));
        $same('4 3 3', $totals($sharing(7), [], [3 => 3], [3 => 3]));
        $same('1 0 3', $totals($sharing(1), [], [3 => 3], [3 => 3]));
    },
    'a shared stock is used up and never overdrawn' => static function (Closure $same) use ($sharing): void {
        mt_srand(1);
        for ($round = 0; $round < 2000; $round++) {
            $stock = mt_rand(0, 30);
            [$wanted, $won] = [[1 => mt_rand(0, 20), 2 => mt_rand(0, 20)], [2 => mt_rand(0, 9), 3 => mt_rand(0, 9)]];
            $totals = (new Allotment(array_column($sharing($stock), null, 'id'), $wanted, [], $won))->totals;
            $same(max($stock, array_sum($won)), array_sum($totals));
            $same(1, (int) ($totals[1] <= $wanted[1] && $totals[2] <= max($wanted[2], $won[2]) && $totals[3] >= $won[3]));
        }
    },
];
