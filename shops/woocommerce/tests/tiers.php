<?php

declare(strict_types=1);

use Flashgate\Mistake;
use Flashgate\Plan;
use Flashgate\PlanForm;
use Flashgate\Tests\DropScene;
use Flashgate\TiersForm;

$tiers = static function (TiersForm $form): string {
    $line = static fn (array $it): string
        => trim("$it[name] " . implode('+', array_keys($it['where'] ?? [])) . " $it[chances] " . ($it['message'] ?? ''));
    try {
        return implode(', ', array_map($line, $form->read()->terms(DropScene::START)));
    } catch (Mistake $mistake) {
        return $mistake->getMessage();
    }
};

return [
    'a new drop puts later accounts last' => static function (Closure $same) use ($tiers): void {
        $terms = json_encode((new PlanForm())->tiers->read()->terms(DropScene::START));
        $same('[{"name":"new","where":{"claim:created_at":{"after":"2027-01-15T08:00:00Z"}},"chances":"last"}]', $terms);
        $same('', $tiers(new TiersForm(false)));
    },
    'in a presale, neither a new account nor a regular gets in without the role' => static function (Closure $same) use ($tiers): void {
        $same(
            'new claim:roles+claim:created_at last, regulars claim:roles+claim:orders 5, members claim:roles 1, others  none Join us.',
            $tiers(new TiersForm(true, '2', '5', 'only', ['vip'], " Join\nus. ")),
        );
    },
    'members come first, unless their account is new' => static function (Closure $same) use ($tiers): void {
        $form = new TiersForm(true, '2', '3', 'first', ['vip']);
        $same('new claim:created_at last, members claim:roles first, regulars claim:orders 3', $tiers($form));
    },
    'half a choice is a mistake' => static function (Closure $same) use ($tiers): void {
        $same('members', $tiers(new TiersForm(members: 'only')));
        $same('members', $tiers(new TiersForm(roles: ['vip'])));
        $same('members', $tiers(new TiersForm(members: 'all', roles: ['vip'])));
        $same('regulars', $tiers(new TiersForm(regularOrders: '0')));
        $same('regulars', $tiers(new TiersForm(regularOrders: '1', regularChances: '1')));
        $same('message', $tiers(new TiersForm(message: str_repeat('鞋', 256))));
        $same('message', $tiers(new TiersForm(message: "\xff")));
    },
    'a drop from before there were tiers stays as it is, also when it is saved' => static function (DropScene $s, Closure $same): void {
        $stored = Plan::fromJson('{"starts_at":1800000000,"ends_at":1800003600,"units":{"1":4},"per_buyer":2,"per_minute":60}');
        $zone = new DateTimeZone('UTC');
        $s->drop->plan = $stored;
        $s->sync();
        $same('title url image currency starts_at ends_at per_buyer pay_within room variants', implode(' ', array_keys($s->sales['drop'])));
        $s->drop->plan = PlanForm::of($stored, $zone)->read($stored, array_values($s->listing->offers), $zone, $s->now);
        $same('', $s->sync());
    },
];
