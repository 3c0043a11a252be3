<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Connection;

/** WooCommerce > Settings > Integration > flashgate. WooCommerce checks the nonce and the user's rights. */
final class SettingsPage extends \WC_Integration
{
    private const MAX_MINUTES = 10080;
    private const MAX_DAYS = 90;

    public function __construct()
    {
        $this->id = 'flashgate';
        $this->method_title = 'flashgate';
        $this->method_description = __('Connect once. Then schedule a drop in the Drop tab of any product.', 'flashgate');
        $this->form_fields = [
            'code' => [
                'title' => __('Connection code', 'flashgate'),
                'type' => 'password',
                'description' => __('The line that "flashgate init" prints. It starts with fg1.', 'flashgate'),
                'custom_attributes' => ['autocomplete' => 'new-password'],
                'sanitize_callback' => $this->connect(...),
            ],
            'optional' => ['title' => __('Options', 'flashgate'), 'type' => 'title'],
            'minutes_to_pay' => [
                'title' => __('Minutes to pay', 'flashgate'),
                'type' => 'text',
                'description' => __('An order is cancelled if it is unpaid this long after the first try.', 'flashgate'),
                'default' => Settings::DEFAULTS['minutes_to_pay'],
                'sanitize_callback' => fn (?string $typed): string => $this->readNumber($typed, 'minutes_to_pay', self::MAX_MINUTES),
            ],
            'days_to_pay_offline' => [
                'title' => __('Days to pay by bank transfer or cheque', 'flashgate'),
                'type' => 'text',
                'description' => __('Such an order keeps its units this long, and is then cancelled.', 'flashgate'),
                'default' => Settings::DEFAULTS['days_to_pay_offline'],
                'sanitize_callback' => fn (?string $typed): string => $this->readNumber($typed, 'days_to_pay_offline', self::MAX_DAYS),
            ],
            'path_prefix' => [
                'title' => __('Path prefix', 'flashgate'),
                'type' => 'text',
                'description' => __('flashgate\'s path_prefix, if you have changed it.', 'flashgate'),
                'default' => Settings::DEFAULTS['path_prefix'],
                'sanitize_callback' => self::readPrefix(...),
            ],
        ];
        $this->init_settings();
        add_action("woocommerce_update_options_integration_$this->id", $this->process_admin_options(...));
    }

    // phpcs:ignore PSR1.Methods.CamelCapsMethodName -- WooCommerce's name
    public function admin_options(): void
    {
        $settings = Settings::load();
        if ($settings->address !== '') {
            /* translators: %s: flashgate's address */
            $this->form_fields['code']['placeholder'] = sprintf(__('Saved, for %s', 'flashgate'), $settings->address);
        }
        $this->display_errors();
        parent::admin_options();
        Checks::show($settings, DropTable::open());
    }

    /** Returns what is stored as the field's value, and so shown again: nothing. */
    private function connect(#[\SensitiveParameter] ?string $typed): string
    {
        if (trim($typed ?? '') !== '') {
            $connection = Connection::read(wp_unslash($typed)) ?? throw new \Exception(
                esc_html__('That is not a whole connection code. "flashgate code" prints it again.', 'flashgate'),
            );
            $this->settings['address'] = $connection->address;
            $this->settings['token'] = $connection->token;
            Settings::storeBuyerSecret($connection->buyerSecret);
        }
        return '';
    }

    private function readNumber(?string $typed, string $field, int $most): string
    {
        $range = ['min_range' => 1, 'max_range' => $most];
        return (string) (filter_var($typed, FILTER_VALIDATE_INT, ['options' => $range]) ?: throw new \Exception(
            /* translators: 1: a setting's name, 2: a number */
            esc_html(sprintf(__('%1$s must be a whole number from 1 to %2$d.', 'flashgate'), $this->form_fields[$field]['title'], $most)),
        ));
    }

    private static function readPrefix(?string $typed): string
    {
        $prefix = '/' . trim($typed ?? '', " \t/");
        if (preg_match('~^(/[\w.\~-]+)+$~', $prefix) === 1) {
            return $prefix;
        }
        throw new \Exception(esc_html__('Write the path prefix as a path, such as /_flash.', 'flashgate'));
    }
}
