<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

// phpcs:disable PSR1.Methods.CamelCapsMethodName -- WooCommerce's names

final class RaffleLostEmail extends RaffleEmail
{
    public const ID = 'flashgate_raffle_lost';

    public function __construct()
    {
        $this->id = self::ID;
        $this->title = __('Raffle lost', 'flashgate');
        $this->description = __('Goes to all other entrants of a raffle when its drop has ended.', 'flashgate');
        parent::__construct();
    }

    public function get_default_subject(): string
    {
        /* translators: %s: a product's name */
        return sprintf(__('The raffle for %s is over', 'flashgate'), '{product}');
    }

    public function get_default_heading(): string
    {
        return __('Not this time', 'flashgate');
    }

    protected function paragraphs(): array
    {
        /* translators: %s: a product's name */
        $text = __('Your entry for %s has not won. Nothing was charged. Thank you for taking part.', 'flashgate');
        return [sprintf($text, $this->placeholders['{product}'])];
    }
}
