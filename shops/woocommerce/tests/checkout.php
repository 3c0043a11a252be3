<?php

declare(strict_types=1);

use Flashgate\Guard;
use Flashgate\Line;
use Flashgate\Outage;
use Flashgate\Phase;
use Flashgate\Tests\Scene;

return [
    'an order without a guarded product costs no call' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid, [Scene::socks()], null);
        $same('', $s->preview([Scene::socks()]));
        $same('', $s->checkOut(1));
        $same('admitted', $s->admit(1));
    },
    'a drop\'s line goes by its id, and a marked product\'s by its SKU as text' => static function (Scene $s, Closure $same): void {
        $marked = static fn (int|float $quantity): Line => new Line(12, '12', $quantity, Guard::SaleInFile);
        $s->set(1, Phase::Unpaid, [Scene::sneaker(), Scene::socks(), $marked(1), $marked(0.5)]);
        $same('claim 1', $s->checkOut(1));
        $items = '[{"sku":"product-10","quantity":1,"guarded":true},{"sku":"12","quantity":1.5,"guarded":true}]';
        $same('{"buyer_id":"7","items":' . $items . ',"replaces":null,"marks":[]}', $s->lastBody);
    },
    'a guest is refused' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid, buyer: null);
        $same('refused: guest', $s->checkOut(1));
    },
    'only a reply with orders opens the checkout' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid);
        $s->replies = [
            new Outage(), [200, '<html>'], [200, '{"orders": []}'], [200, '"ok"'], [204, ''], [302, ''],
            [401, '{"code": "unauthenticated"}'], [404, '{"code": "not_found"}'], [503, '{"code": "conflict"}'],
        ];
        while ($s->replies !== []) {
            $same('claim 1, outage', $s->checkOut(1));
        }
    },
    'a claim whose reply is lost is still ended' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid);
        $s->replies = [new Outage()];
        $s->checkOut(1);
        $s->now += Scene::TO_PAY;
        $same('shop cancels 1', $s->report(1));
        $same('cancel 1', $s->report(1));
    },
    'a new order takes over an unpaid one' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(2, Phase::Draft);
        $s->refuse('already_claimed', '1');
        $same('claim 2, claim 2 from 1, shop cancels 1', $s->checkOut(2));
    },
    'a replaced order that stays open has lost its claim, also in an outage' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(2, Phase::Draft);
        $s->veto = true;
        $s->refuse('already_claimed', '1');
        $same('claim 2, claim 2 from 1, shop keeps 1', $s->checkOut(2));
        $s->replies = [new Outage()];
        $same('claim 1, unverified', $s->admit(1));
    },
    'the old order stays if the new one is refused' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(2, Phase::Draft);
        $s->refuse('already_claimed', '1');
        $s->refuse('wrong_quantity');
        $same('claim 2, claim 2 from 1, refused: wrong_quantity', $s->checkOut(2));
    },
    'no order takes over one that is paid, waiting or another customer\'s' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Paid);
        $s->set(2, Phase::Waiting);
        $s->set(3, Phase::Unpaid, buyer: '8');
        $s->set(4, Phase::Unpaid);
        $s->set(5, Phase::Offline);
        foreach (['1', '2', '3', '4', '5', '(lost)', null] as $holder) {
            $s->refuse('already_claimed', $holder);
            $same('claim 4, refused: already_claimed', $s->checkOut(4));
        }
    },
    'a new order gains no time' => static function (Scene $s, Closure $same): void {
        $s->now += Scene::TO_PAY - 1;
        $s->claimed()->report(1);
        $same(1, $s->dueIn(1));
        $s->now++;
        $same('claim 1, refused: overdue', $s->checkOut(1));
    },
    'a preview stores nothing, and asks nothing for a guest' => static function (Scene $s, Closure $same): void {
        $same('try cart', $s->preview([Scene::sneaker()]));
        $s->refuse('not_reserved');
        $same('try cart, refused: not_reserved', $s->preview([Scene::sneaker()]));
        $same('refused: guest', $s->preview([Scene::sneaker()], null));
    },
    'a preview counts what the customer\'s own unpaid order holds' => static function (Scene $s, Closure $same): void {
        $s->claimed()->refuse('already_claimed', '1');
        $same('try cart, try cart from 1', $s->preview([Scene::sneaker()]));
        $s->pay(1);
        $s->refuse('already_claimed', '1');
        $same('try cart, refused: already_claimed', $s->preview([Scene::sneaker()]));
    },
    '"Pay now" adds a second reservation, but not the same one twice' => static function (Scene $s, Closure $same): void {
        $quantity = static fn (int $inCart): int => $s->newCheckout()->quantityToPay('7', 'product-10', $inCart, 1);
        $same(1, $quantity(0));
        $same(2, $quantity(1));
        $s->refuse('wrong_quantity');
        $same(1, $quantity(1));
        $s->refuse('wrong_quantity');
        $s->refuse('wrong_quantity');
        $same(1, $quantity(5));
        $s->replies = [new Outage()];
        $same(1, $quantity(1));
    },
    'money is admitted only with a reservation, however late it comes' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid);
        $s->refuse('not_reserved');
        $same('claim 1, refused', $s->admit(1));
        $s->now += 2 * Scene::TO_PAY;
        $same('claim 1, admitted', $s->admit(1));
    },
    'in an outage, money is admitted only for just what was granted' => static function (Scene $s, Closure $same): void {
        $s->claimed()->replies = [new Outage(), new Outage()];
        $same('claim 1, admitted', $s->admit(1));
        $s->set(1, Phase::Unpaid, [Scene::sneaker(2)]);
        $same('claim 1, unverified', $s->admit(1));

        $s->set(2, Phase::Unpaid);
        $s->checkOut(2);
        $s->set(2, Phase::Closed);
        $s->report(2);
        $s->replies = [new Outage()];
        $same('claim 2, unverified', $s->admit(2));
    },
];
