<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- WooCommerce's names

final class RaffleWonEmail extends RaffleEmail
{
    public const ID = 'flashgate_raffle_won';

    public function __construct()
    {
        $this->id = self::ID;
        $this->title = __('Raffle won', 'flashgate');
        $this->description = __('Goes to each winner of a raffle, with the link to pay.', 'flashgate');
        parent::__construct();
    }

    public function get_default_subject(): string
    {
        /* translators: %s: a product's name */
        return sprintf(__('You have won the raffle for %s', 'flashgate'), '{product}');
    }

    public function get_default_heading(): string
    {
        return __('You have won', 'flashgate');
    }

    protected function paragraphs(): array
    {
        $payBy = wp_date(wc_date_format() . ', ' . wc_time_format() . ' T', $this->outcome->payBy ?? time() + DAY_IN_SECONDS);
        [$name, $quantity] = [$this->placeholders['{product}'], $this->outcome->quantity ?? 1];
        return [
            /* translators: 1: a product's name, 2: a quantity */
            sprintf(__('We have reserved %1$s × %2$d for you.', 'flashgate'), $name, $quantity),
            /* translators: %s: a date and time */
            sprintf(__('Pay by %s, or it goes to the next on the list.', 'flashgate'), $payBy),
            __('The link works on any device. Sign in with the account with which you entered.', 'flashgate'),
        ];
    }

    protected function payLink(): string
    {
        return PayLink::url($this->outcome->product ?? 0, $this->outcome->quantity ?? 1);
    }
}
