<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

final class Settings
{
    public const DEFAULTS = [
        'address' => '', 'token' => '', 'minutes_to_pay' => '30', 'days_to_pay_offline' => '7', 'path_prefix' => '/_flash',
    ];
    public const PAGE = 'admin.php?page=wc-settings&tab=integration&section=flashgate';

    /** WooCommerce makes this name from the settings page's id. */
    private const OPTION = 'woocommerce_flashgate_settings';
    private const SECRET_OPTION = 'flashgate_buyer_secret';
    private const HOUSEHOLD_OPTION = 'flashgate_household_key';

    private function __construct(
        public readonly string $address,
        public readonly string $token,
        public readonly int $secondsToPay,
        public readonly int $secondsToPayOffline,
        private readonly string $pathPrefix,
    ) {
    }

    public static function load(): self
    {
        $saved = get_option(self::OPTION, []) + self::DEFAULTS;
        return new self(
            $saved['address'],
            $saved['token'],
            MINUTE_IN_SECONDS * (int) $saved['minutes_to_pay'],
            DAY_IN_SECONDS * (int) $saved['days_to_pay_offline'],
            $saved['path_prefix'],
        );
    }

    public static function forget(): void
    {
        delete_option(self::OPTION);
        delete_option(self::SECRET_OPTION);
    }

    public static function storeBuyerSecret(#[\SensitiveParameter] string $secret): void
    {
        update_option(self::SECRET_OPTION, $secret);
    }

    /** Signs the customers' cookies. Until a connection code brings flashgate's, it is one that nobody knows. */
    public function buyerSecret(): string
    {
        return self::secret(self::SECRET_OPTION);
    }

    /** It outlasts the settings, since under a new key no order would match an earlier one. */
    public static function householdKey(): string
    {
        return self::secret(self::HOUSEHOLD_OPTION);
    }

    /** The address of one of flashgate's routes. They lie at the host's root, also when WordPress is in a folder. */
    public function gatewayUrl(string $route): string
    {
        return \WP_Http::make_absolute_url($this->pathPrefix . $route, home_url('/'));
    }

    private static function secret(string $option): string
    {
        if (get_option($option) === false) {
            add_option($option, bin2hex(random_bytes(32)));
        }
        return get_option($option);
    }
}
