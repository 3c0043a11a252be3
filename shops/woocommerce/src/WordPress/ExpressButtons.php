<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Line;

/** Takes the express buttons of Stripe, WooPayments and PayPal off guarded products, and off carts that have one. */
final class ExpressButtons
{
    /** PayPal's buttons in these places are a payment method of the ordinary checkout. */
    private const PAYPAL_IN_CHECKOUT = ['checkout', 'checkout-block', 'pay-now'];

    public static function attach(): void
    {
        $forProduct = [
            'wcpay_payment_request_is_product_supported', 'wcpay_payment_request_is_cart_supported',
            'wcpay_woopay_button_is_product_supported', 'woocommerce_paypal_payments_product_supports_payment_request_button',
        ];
        foreach ($forProduct as $filter) {
            add_filter($filter, self::showForProduct(...), PHP_INT_MAX, 2);
        }
        $forCart = [
            'wc_stripe_show_payment_request_on_cart', 'wc_stripe_show_payment_request_on_checkout',
            'wcpay_platform_checkout_button_are_cart_items_supported',
        ];
        foreach ($forCart as $filter) {
            add_filter($filter, static fn (mixed $shown): bool => $shown && !self::cartGuarded(), PHP_INT_MAX);
        }
        add_filter('wc_stripe_hide_payment_request_on_product_page', self::hideStripe(...), PHP_INT_MAX, 2);
        add_filter('woocommerce_paypal_payments_buttons_disabled', self::disablePayPal(...), PHP_INT_MAX, 2);
        add_filter('woocommerce_paypal_payments_selected_button_locations', self::placePayPal(...), PHP_INT_MAX);
    }

    private static function showForProduct(mixed $shown, mixed $product = null): bool
    {
        return $shown && !self::guarded($product);
    }

    private static function hideStripe(mixed $hidden, mixed $post = null): bool
    {
        return $hidden || self::guarded($post instanceof \WP_Post ? wc_get_product($post) : null);
    }

    private static function disablePayPal(mixed $disabled, ?string $place = null): bool
    {
        return $disabled || (!in_array($place, self::PAYPAL_IN_CHECKOUT, true) && self::cartGuarded());
    }

    /**
     * @param array<string> $places
     * @return array<string>
     */
    private static function placePayPal(array $places): array
    {
        return self::cartGuarded() ? array_values(array_intersect($places, self::PAYPAL_IN_CHECKOUT)) : $places;
    }

    private static function guarded(mixed $product): bool
    {
        return $product instanceof \WC_Product && Marks::sale($product) !== null;
    }

    /** Staff have a cart in the admin too, where these filters fill the plugins' settings. */
    private static function cartGuarded(): bool
    {
        return !is_admin() && Line::items(Marks::linesInCart()) !== [];
    }
}
