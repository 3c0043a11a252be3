<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Automattic\WooCommerce\Utilities\FeaturesUtil;
use Flashgate\Api;
use Flashgate\Checkout;
use Flashgate\CheckoutApi;
use Flashgate\DropSync;
use Flashgate\Reporter;
use Flashgate\SalesApi;
use Flashgate\Translation;

final class Plugin
{
    public static function start(string $file): void
    {
        add_action('before_woocommerce_init', static function () use ($file): void {
            FeaturesUtil::declare_compatibility('custom_order_tables', $file);
            FeaturesUtil::declare_compatibility('cart_checkout_blocks', $file);
        });
        add_filter(
            'load_textdomain_mofile',
            static fn ($path, $domain) => $domain === 'flashgate' ? Translation::nearest($path, dirname($file) . '/languages') : $path,
            10,
            2,
        );
        add_action('init', static function () use ($file): void {
            load_plugin_textdomain('flashgate', false, dirname(plugin_basename($file)) . '/languages');
        }, -1); // before WooCommerce makes the settings page, at 0
        add_filter('plugin_action_links_' . plugin_basename($file), static fn (array $links): array => [sprintf(
            '<a href="%s">%s</a>',
            esc_url(admin_url(Settings::PAGE)),
            esc_html__('Settings', 'flashgate'),
        ), ...$links]);
        add_action('plugins_loaded', static function (): void {
            if (function_exists('WC')) {
                self::attach();
            }
        });
        register_deactivation_hook($file, Jobs::unschedule(...));
    }

    public static function enqueueAdminAssets(): void
    {
        $folder = dirname(__DIR__, 2) . '/assets';
        wp_enqueue_style('flashgate-admin', plugins_url('assets/admin.css', $folder), [], (string) filemtime("$folder/admin.css"));
        wp_enqueue_script('flashgate-admin', plugins_url('assets/admin.js', $folder), [], (string) filemtime("$folder/admin.js"), true);
    }

    private static function attach(): void
    {
        $settings = Settings::load();
        $api = new Api(new AdminListener($settings));
        $claims = ClaimTable::open();
        $table = DropTable::open();
        self::attachCheckout(new CheckoutApi($api), $claims, $settings);
        self::attachDrops(new SalesApi($api), $table, $claims);
        (new Identity($settings))->attach();
        (new Storefront($settings, $table))->attach();
        (new DropPage($table))->attach();
        ExpressButtons::attach();
        Accounts::attach();
        Marks::attach();
        Jobs::attach();
        add_filter('woocommerce_integrations', static fn (array $pages): array => [...$pages, SettingsPage::class]);
    }

    private static function attachCheckout(CheckoutApi $api, ClaimTable $claims, Settings $settings): void
    {
        $shop = new Orders();
        $checkout = new Checkout($api, $claims, $shop, $settings->secondsToPay);
        $reporter = new Reporter($api, $checkout, $claims, $shop, $settings->secondsToPay, $settings->secondsToPayOffline);
        $objection = new Objection($settings);
        $cart = new CartGuard($checkout, $objection);
        $cart->attach();
        (new PayLink($checkout, $cart))->attach();
        (new PaymentGuard($checkout, $objection))->attach();
        (new PaidGate($checkout, $claims))->attach();
        (new Reports($reporter, $claims))->attach();
    }

    private static function attachDrops(SalesApi $api, DropTable $table, ClaimTable $claims): void
    {
        $catalog = new Products($claims);
        $drops = new Drops(new DropSync($api, $catalog), $table);
        $drops->attach();
        (new DropTab($table, $drops, $catalog, $api))->attach();
        $raffles = RaffleTable::open();
        (new DropForm($table, $drops, $catalog, $raffles))->attach();
        (new Raffles($api, $table, $raffles))->attach();
    }
}
