<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Api;
use Flashgate\Outage;

/** What a drop needs of the shop, as the settings page lists it. */
final class Checks
{
    private const LEAST_WOOCOMMERCE = '9.9';
    private const MAX_JOB_DELAY_SECONDS = 600;

    /** An older WooCommerce has no hook in the block checkout before the payment. */
    public static function guardsBlockCheckout(): bool
    {
        return version_compare(WC()->version, self::LEAST_WOOCOMMERCE, '>=');
    }

    public static function versionAdvice(): string
    {
        /* translators: %s: a version number */
        return sprintf(__('A drop needs WooCommerce %s or later, to guard the block checkout.', 'flashgate'), self::LEAST_WOOCOMMERCE);
    }

    public static function show(Settings $settings, DropTable $drops): void
    {
        printf('<h2>%s</h2><ul id="flashgate-checks">', esc_html__('What a drop needs', 'flashgate'));
        foreach (self::ofServer($settings) as $name => [$passed, $good, $advice]) {
            printf('<li data-check="%s" class="%s">%s</li>', $name, $passed ? 'passed' : 'failed', esc_html($passed ? $good : $advice));
        }
        // The server may reach itself past flashgate, so these are tried by the browser, which comes as visitors do.
        self::showForBrowser(
            'buyer',
            ['url' => $settings->gatewayUrl('/me'), 'buyer' => (string) get_current_user_id()],
            __('Visitors come through flashgate, and it knows who is signed in.', 'flashgate'),
            __('flashgate does not see your sign-in here. Send the shop\'s visitors through flashgate.', 'flashgate'),
        );
        $products = array_column($drops->current(10), 'product');
        $published = array_filter($products, static fn (int $id): bool => get_post_status($id) === 'publish');
        if ($published === []) {
            printf('<li data-check="cache">%s</li>', esc_html__('The cache is checked once a published product has a drop.', 'flashgate'));
        } else {
            $name = Products::plain(get_the_title(current($published)));
            self::showForBrowser(
                'cache',
                ['url' => get_permalink(current($published))],
                /* translators: %s: a product's name */
                sprintf(__('The page of %s comes from flashgate\'s cache.', 'flashgate'), $name),
                /* translators: %s: a product's name */
                sprintf(__('The page of %s does not come from flashgate\'s cache, so a crowd would reach WordPress.', 'flashgate'), $name),
            );
        }
        echo '</ul>';
        Plugin::enqueueAdminAssets();
    }

    /** @return array<string, array{bool, string, string}> Whether each check has passed, and what to say if so, and if not. */
    private static function ofServer(Settings $settings): array
    {
        $fault = self::connectionFault($settings);
        $cash = (get_option('woocommerce_cod_settings')['enabled'] ?? 'no') === 'yes';
        return [
            'connection' => [$fault === null, __('Connected to flashgate.', 'flashgate'), $fault ?? ''],
            'version' => [self::guardsBlockCheckout(), __('WooCommerce is new enough.', 'flashgate'), self::versionAdvice()],
            'registration' => [
                get_option('woocommerce_enable_myaccount_registration') === 'yes',
                __('Customers can register.', 'flashgate'),
                __('New customers cannot join a draw. Under Accounts & Privacy, allow new accounts on "My account".', 'flashgate'),
            ],
            'permalinks' => [
                get_option('permalink_structure') !== '',
                __('Each product has a path of its own.', 'flashgate'),
                __('Under Settings > Permalinks, choose any structure but "Plain", so that a drop\'s page can be cached.', 'flashgate'),
            ],
            'visibility' => [
                get_option('woocommerce_coming_soon') !== 'yes',
                __('The shop is live.', 'flashgate'),
                __('Visitors see "Coming soon". Under Site visibility, choose "Live".', 'flashgate'),
            ],
            'jobs' => [
                Jobs::delay() <= self::MAX_JOB_DELAY_SECONDS,
                __('Scheduled actions run.', 'flashgate'),
                __('Scheduled actions are late, so unpaid orders keep their units. Run WP-Cron each minute.', 'flashgate'),
            ],
            'cash' => [
                !$cash,
                __('Cash on delivery is off.', 'flashgate'),
                __('Cash on delivery is on, and lets a winner keep a unit without paying.', 'flashgate'),
            ],
        ];
    }

    private static function connectionFault(Settings $settings): ?string
    {
        try {
            return match ((new Api(new AdminListener($settings)))->ping()) {
                'shop' => null,
                'payment' => __('Connected with the payment token, which cannot schedule drops. Enter a connection code.', 'flashgate'),
                default => __('Connected with the admin token, which opens far too much. Enter a connection code.', 'flashgate'),
            };
        } catch (Outage $outage) {
            /* translators: %s: the cause */
            return sprintf(__('Not connected, so drops cannot be sold: %s', 'flashgate'), $outage->getMessage());
        }
    }

    /** @param array<string, string> $data */
    private static function showForBrowser(string $name, array $data, string $good, string $advice): void
    {
        $attributes = '';
        foreach (['check' => $name, 'passed' => $good, 'failed' => $advice] + $data as $key => $value) {
            $attributes .= sprintf(' data-%s="%s"', $key, esc_attr($value));
        }
        printf('<li%s>%s</li>', $attributes, esc_html__('Checking…', 'flashgate'));
    }
}
