<?php

declare(strict_types=1);

use Flashgate\Address;
use Flashgate\Household;
use Flashgate\Phase;
use Flashgate\Tests\Scene;

$marks = static fn (string $kind, string $typed, string $key = 'a key'): array => (new Household($key))->marks(
    $kind === 'address' ? [new Address(...explode('|', $typed))] : [],
    $kind === 'email' ? [$typed] : [],
    $kind === 'phone' ? [$typed] : [],
);
$cases = json_decode(file_get_contents(__DIR__ . '/../../testdata/households.json'), true, flags: JSON_THROW_ON_ERROR);

return [
    'each spelling of a household has its mark, and no other\'s' => static function (Closure $same) use ($marks, $cases): void {
        foreach ($cases['households'] as $kind => $households) {
            foreach ($households as $i => $spellings) {
                foreach ($households as $j => $others) {
                    foreach ($others as $other) {
                        $shared = array_intersect($marks($kind, $spellings[0]), $marks($kind, $other)) !== [];
                        $same("$spellings[0] $other " . (int) ($i === $j), "$spellings[0] $other " . (int) $shared);
                    }
                }
            }
        }
    },
    'what is empty, a filler or a pickup point makes no mark' => static function (Closure $same) use ($marks, $cases): void {
        foreach ($cases['nobody'] as $kind => $texts) {
            foreach ($texts as $typed) {
                $same($typed, $typed . implode($marks($kind, $typed)));
            }
        }
    },
    'a mark is a hash under the shop\'s key' => static function (Closure $same) use ($marks): void {
        [$ours, $theirs] = [$marks('email', 'ann@shop.example')[0], $marks('email', 'ann@shop.example', 'another key')[0]];
        $same(1, preg_match('/^[\da-f]{32}$/D', $ours));
        $same(0, (int) ($ours === $theirs));
    },
    'each claim has the order\'s present marks, and money past the limit is held' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid, marks: ['home']);
        $s->refuse('household_limit_reached');
        $same('claim 1, refused: household_limit_reached', $s->checkOut(1));
        $same('home', implode(json_decode($s->lastBody)->marks));
        $s->checkOut(1);
        $s->set(1, Phase::Paid, marks: ['moved']);
        $s->refuse('household_limit_reached');
        $same('claim 1, shop holds 1', $s->report(1));
        $same('moved', implode(json_decode($s->lastBody)->marks));
    },
];
