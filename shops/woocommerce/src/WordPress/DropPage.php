<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

/**
 * Lets flashgate's cache answer the whole crowd on a guarded product's page.
 *
 * The cache skips visitors who are signed in or have a cart, and flashgate's file cannot know which pages are drops.
 * So such a visitor gets a cookie that the browser sends to the drop's page alone, and a rule in the file serves the
 * shared page to whoever sends it. The cache fetches that page without any cookie, so it holds nothing personal.
 */
final class DropPage
{
    private const COOKIE = 'flashgate_drop';
    private const COOKIE_SECONDS = 86400;
    /** Browsers keep a limited number of cookies for a site. */
    private const MAX_AT_SIGN_IN = 10;
    private const UNCACHED_UNTIL = '_flashgate_uncached_until';

    public function __construct(private readonly DropTable $drops)
    {
    }

    public function attach(): void
    {
        add_action('set_logged_in_cookie', $this->signIn(...), 10, 4);
        add_action('template_redirect', self::prepare(...), 0);
    }

    /** Visitors may still have the cookie. A page that cannot be stored sends them to the shop, which takes it away. */
    public static function retire(int $product): void
    {
        update_post_meta($product, self::UNCACHED_UNTIL, time() + self::COOKIE_SECONDS);
    }

    private function signIn(string $cookie, int|string $keptUntil, int|string $validUntil, int|string $user): void
    {
        foreach ($this->drops->current(self::MAX_AT_SIGN_IN) as $drop) {
            self::send((string) get_permalink($drop->product), self::isShared($drop->product, (int) $user));
        }
    }

    private static function prepare(): void
    {
        $product = is_singular('product') ? wc_get_product(get_queried_object_id()) : null;
        if (!$product instanceof \WC_Product) {
            return;
        }
        $guarded = Marks::sale($product) !== null;
        if ($guarded) {
            self::makeAlikeForAll();
        } elseif (time() < (int) get_post_meta($product->get_id(), self::UNCACHED_UNTIL, true)) {
            nocache_headers();
        }
        $shared = $guarded && self::isShared($product->get_id(), get_current_user_id());
        // The cache's own fetch has no cookies, and must get none.
        if ($_COOKIE !== [] && $shared !== isset($_COOKIE[self::COOKIE])) {
            self::send(self::spelling($product->get_permalink()), $shared);
        }
    }

    private static function makeAlikeForAll(): void
    {
        remove_action('template_redirect', ['WC_Cache_Helper', 'geolocation_ajax_redirect']);
        remove_action('template_redirect', 'wc_track_product_view', 20);
        // Express buttons start a session on each product's page. With an empty cart, it has nothing to keep.
        add_filter('woocommerce_set_cookie_enabled', static fn (mixed $enabled, string $name): bool
            => $enabled && !(str_starts_with($name, 'wp_woocommerce_session_') && WC()->cart?->is_empty()), 10, 2);
        // Each of these would call the shop on every view, however the page came.
        $scripts = ['wc-geolocation', 'wc-cart-fragments'];
        add_action('wp_enqueue_scripts', static fn () => array_map('wp_dequeue_script', $scripts), PHP_INT_MAX);
        $blocks = ['woocommerce/mini-cart', 'woocommerce/product-button'];
        add_filter('pre_render_block', static fn (mixed $html, array $block): mixed
            => in_array($block['blockName'], $blocks, true) ? '' : $html, 10, 2);
    }

    /** Staff see the page as it is now, with their toolbar. */
    private static function isShared(int $product, int $user): bool
    {
        return get_post_status($product) === 'publish' && get_post_field('post_password', $product) === ''
            && !user_can($user, 'edit_products');
    }

    /** A cookie's path must match byte for byte, and links differ in how they encode other scripts than the Latin. */
    private static function spelling(string $permalink): string
    {
        $asked = strtok(wp_unslash($_SERVER['REQUEST_URI'] ?? '/'), '?');
        return rawurldecode($asked) === rawurldecode((string) wp_parse_url($permalink, PHP_URL_PATH)) ? $asked : $permalink;
    }

    private static function send(string $address, bool $shared): void
    {
        $path = (string) wp_parse_url($address, PHP_URL_PATH);
        // A plain permalink is the site's root with a query, and its cookie would go to every page.
        if (!headers_sent() && !str_contains($address, '?') && preg_match('~^/[^\s,;]+$~D', $path) === 1) {
            setcookie(self::COOKIE, $shared ? '1' : '', [
                'expires' => time() + self::COOKIE_SECONDS, 'path' => $path, 'secure' => is_ssl(), 'httponly' => true, 'samesite' => 'Lax',
            ]);
        }
    }
}
