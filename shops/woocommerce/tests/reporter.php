<?php

declare(strict_types=1);

use Flashgate\Claim;
use Flashgate\Guard;
use Flashgate\Line;
use Flashgate\Outage;
use Flashgate\Payment;
use Flashgate\Phase;
use Flashgate\Reporter;
use Flashgate\Tests\Scene;

return [
    'a payment is reported once, and a refund too' => static function (Scene $s, Closure $same): void {
        $s->claimed()->pay(1);
        $same('claim 1, paid 1', $s->report(1));
        $same(null, $s->dueIn(1));
        $s->set(1, Phase::Paid, []);
        $same('', $s->report(1));
        $s->set(1, Phase::Closed);
        $same('cancel 1', $s->report(1));
    },
    'a report outlasts an outage, which holds no order' => static function (Scene $s, Closure $same): void {
        $s->claimed()->pay(1);
        $s->refuse('unauthenticated', status: 401);
        $same('claim 1, outage', $s->report(1));
        $s->replies = [static fn () => null, new Outage()];
        $same('claim 1, paid 1, outage', $s->report(1));
        $same(Reporter::RETRY_SECONDS, $s->dueIn(1));
        $same('claim 1, paid 1', $s->report(1));
    },
    'a payment that flashgate refuses is held until staff decide' => static function (Scene $s, Closure $same): void {
        foreach (['order_closed', 'unknown_checkout'] as $code) {
            $s->claimed()->pay(1);
            $s->replies = [static fn () => null];
            $s->refuse($code);
            $same('claim 1, paid 1, shop holds 1', $s->report(1));
            $same('', $s->report(1));
            $same(null, $s->dueIn(1));
        }
        $s->reporter()->overrule(1);
        $s->pay(1);
        $s->refuse('unknown_checkout', status: 404);
        $same('paid 1', $s->report(1));
    },
    'an order that grew after its claim is held' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(1, Phase::Paid, [Scene::sneaker(5)]);
        $s->refuse('wrong_quantity');
        $same('claim 1, shop holds 1', $s->report(1));
        $same(5, json_decode($s->lastBody)->items[0]->quantity);
    },
    'a payment that passed no checkout is checked' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid, [Scene::sneaker(), Scene::sneaker()]);
        $s->pay(1);
        $s->refuse('not_reserved');
        $same('claim 1, shop holds 1', $s->report(1));
    },
    'a payment during the report of its cancelling is not slept through' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(1, Phase::Closed);
        $s->replies = [static fn () => $s->pay(1)];
        $s->refuse('not_reserved');
        $same('cancel 1', $s->report(1));
        $same('claim 1, shop holds 1', $s->report(1));
    },
    'an unpaid order is cancelled at its deadline, in the shop first' => static function (Scene $s, Closure $same): void {
        $same('', $s->claimed()->report(1));
        $same(Scene::TO_PAY, $s->dueIn(1));
        $s->now += Scene::TO_PAY;
        $same('shop cancels 1', $s->report(1));
        $same('cancel 1', $s->report(1));
        $same(null, $s->dueIn(1));
    },
    'an authorised payment has no deadline' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(1, Phase::Waiting);
        $s->now += 100 * Scene::TO_PAY;
        $same('', $s->report(1));
        $s->pay(1);
        $same('claim 1, paid 1', $s->report(1));
    },
    'a claim is released with its product, its order, or its draft\'s time' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(1, Phase::Paid, [Scene::socks()]);
        $same('release 1', $s->report(1));
        $s->claimed()->set(1, Phase::Deleted, []);
        $same('release 1', $s->report(1));
        $s->claimed()->set(1, Phase::Draft);
        $s->now += Scene::TO_PAY;
        $same('release 1', $s->report(1));
    },
    'a claim keeps its SKU when its product\'s guard changes' => static function (Scene $s, Closure $same): void {
        $changes = [1 => [Guard::Drop, null, 'product-10'], [Guard::SaleInFile, null, 'SNK'], [Guard::SaleInFile, Guard::Drop, 'SNK']];
        foreach ($changes as $id => [$before, $after, $sku]) {
            $s->set($id, Phase::Unpaid, [Scene::sneaker(guard: $before)]);
            $s->checkOut($id);
            $s->set($id, Phase::Waiting, [Scene::sneaker(guard: $after)]);
            $same('', $s->report($id));
            $same("claim $id, admitted", $s->admit($id));
            $same($sku, json_decode($s->lastBody)->items[0]->sku);
            $s->pay($id);
            $same("claim $id, paid $id", $s->report($id));
        }
    },
    'a refused try does not hold an order that is paid on ordinary sale' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid);
        $s->refuse('not_reserved');
        $s->checkOut(1);
        $s->set(1, Phase::Unpaid, [Scene::sneaker(guard: null)]);
        $same('', $s->checkOut(1));
        $same('admitted', $s->admit(1));
        $s->pay(1);
        $same('release 1', $s->report(1));
    },
    'a bank transfer has the longer time, and no more' => static function (Scene $s, Closure $same): void {
        $s->claimed()->set(1, Phase::Offline);
        $s->now += Scene::TO_PAY_OFFLINE - 1;
        $same('', $s->report(1));
        $same(1, $s->dueIn(1));
        $s->now++;
        $same('shop cancels 1', $s->report(1));
    },
    'an order that its payment plugin keeps open keeps its claim' => static function (Scene $s, Closure $same): void {
        $s->claimed()->veto = true;
        $s->now += Scene::TO_PAY;
        $same('shop keeps 1', $s->report(1));
        $same(Reporter::RETRY_SECONDS, $s->dueIn(1));
        $s->pay(1);
        $same('claim 1, paid 1', $s->report(1));
    },
    'an order that was held in an outage goes on or stays, as flashgate then says' => static function (Scene $s, Closure $same): void {
        foreach ([1, 2] as $id) {
            $s->set($id, Phase::Waiting);
            $s->replies = [new Outage(), new Outage()];
            $s->admit($id);
            $same("claim $id, outage", $s->report($id));
        }
        $s->now += 2 * Scene::TO_PAY;
        $same('claim 1, shop resumes 1', $s->report(1));
        $same('claim 1, paid 1', $s->report(1));
        $s->refuse('not_reserved');
        $same('claim 2, shop holds 2', $s->report(2));
        $same('', $s->report(2));
    },
    'a refund that restocks gives back its guarded units, after the payment' => static function (Scene $s, Closure $same): void {
        $restocked = [31 => [Scene::socks()], 32 => [Scene::sneaker(), Scene::socks()]];
        $s->claimed()->set(1, Phase::Paid, restocked: $restocked);
        $s->replies = [static fn () => null, static fn () => null, new Outage()];
        $same('claim 1, paid 1, refund 1, outage', $s->report(1));
        $same('refund 1', $s->report(1));
        $same('{"id":"32","items":[{"sku":"product-10","quantity":1}]}', $s->lastBody);
        $same(null, $s->dueIn(1));
    },
    'a refunded order frees only the units of a drop that are back in stock' => static function (Scene $s, Closure $same): void {
        $s->claimed()->pay(1);
        $s->report(1);
        $s->set(1, Phase::Closed, [Scene::sneaker(2, keepsStock: true)], restocked: [31 => [Scene::sneaker()]]);
        $same('refund 1', $s->report(1));
        $s->set(1, Phase::Closed, [Scene::sneaker(2), Scene::socks()]);
        $same('cancel 1', $s->report(1));

        $s->set(2, Phase::Paid, [Scene::sneaker(guard: Guard::SaleInFile, keepsStock: true)]);
        $s->pay(2);
        $s->report(2);
        $s->set(2, Phase::Closed, $s->order(2)->lines);
        $same('cancel 2', $s->report(2));
    },
    'a product whose own SKU is a drop\'s key is not of that drop' => static function (Scene $s, Closure $same): void {
        $s->set(1, Phase::Unpaid, [Scene::sneaker(), new Line(11, 'product-10', 3, null)]);
        $s->checkOut(1);
        $s->pay(1);
        $same('claim 1, admitted', $s->admit(1));
        $same('[{"sku":"product-10","quantity":1,"guarded":true}]', json_encode(json_decode($s->lastBody)->items));
    },
    'the first version\'s orders on hold wait for staff' => static function (Scene $s, Closure $same): void {
        $lines = [Scene::sneaker(guard: Guard::SaleInFile)];
        $s->claims->put(Claim::merge([new Claim(1, $s->now, $s->now, ['SNK'])], $s->now));
        $s->now += 2 * Scene::TO_PAY_OFFLINE;
        foreach ([Phase::Offline, Phase::Unpaid] as $phase) {
            $s->set(1, $phase, $lines, onHold: true);
            $same('', $s->report(1));
        }
        $s->set(2, Phase::Unpaid, $lines);
        $s->refuse('already_claimed', '1');
        $same('claim 2, refused: already_claimed', $s->checkOut(2));
        $s->set(1, Phase::Unpaid, $lines);
        $same('shop cancels 1', $s->report(1));
    },
    'the first version\'s claims of an order become one' => static function (Scene $s, Closure $same): void {
        $part = static fn (int $since, array $skus, Payment $payment): Claim => new Claim(1, $since, null, $skus, payment: $payment);
        $merged = static function (Claim ...$parts): string {
            $claim = Claim::merge($parts, 99);
            return "$claim->since $claim->dueAt " . implode('+', $claim->skus) . " {$claim->payment->name}";
        };
        $same('5 99 A+B Unreported', $merged($part(7, ['A'], Payment::Reported), $part(5, ['B'], Payment::Unreported)));
        $same('5 99 A+B Refused', $merged($part(7, ['A'], Payment::Reported), $part(5, ['B'], Payment::Refused)));
        $same('7 99 A Reported', $merged($part(7, ['A'], Payment::Reported), $part(5, [], Payment::Unreported)));
        $same('5 99  Unreported', $merged($part(5, [], Payment::Unreported)));
    },
];
