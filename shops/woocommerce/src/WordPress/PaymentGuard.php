<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Checkout;
use Flashgate\Line;
use Flashgate\Refusal;

/** Claims on each of WooCommerce's ways to payment, and refuses in the manner of each. */
final class PaymentGuard
{
    public function __construct(private readonly Checkout $checkout, private readonly Objection $objection)
    {
    }

    public function attach(): void
    {
        // First, since some payment plugins start charging from these hooks.
        add_action('woocommerce_checkout_order_processed', $this->guardClassicCheckout(...), PHP_INT_MIN, 3);
        add_action('woocommerce_before_pay_action', $this->guardPayPage(...), PHP_INT_MIN);
        // PayPal's express button makes an order of its own, and charges right after this hook.
        add_action('woocommerce_paypal_payments_shipping_callback_woocommerce_order_created', $this->guardPayPalButton(...), PHP_INT_MAX);
        // Last, so that an order which fails another check takes no claim.
        add_action('woocommerce_checkout_validate_order_before_payment', $this->guardStoreApi(...), PHP_INT_MAX, 2);
        add_filter('woocommerce_order_hold_stock_minutes', self::holdNoStock(...), PHP_INT_MAX, 2);
    }

    /** An unpaid order would hold the shop's stock even if its claim is refused, and so lock the winners out. */
    private static function holdNoStock(int|string $minutes, ?\WC_Order $order): int|string
    {
        return $order === null || Line::items(Orders::lines($order)) === [] ? $minutes : 0;
    }

    /** @param array<string, string|bool|list<string>> $posted */
    private function guardClassicCheckout(int|string $id, array $posted, \WC_Order $order): void
    {
        $objection = $this->objection($order);
        if ($objection === null) {
            return;
        }
        wc_release_coupons_for_order($order);
        WC()->session->set('order_awaiting_payment', $order->get_id()); // the next try makes no further order
        throw new \Exception($objection);
    }

    private function guardPayPage(\WC_Order $order): void
    {
        $objection = $this->objection($order);
        if ($objection !== null) {
            wc_add_notice($objection, 'error');
        }
    }

    /** PayPal's script shows an exception's message as text. */
    private function guardPayPalButton(\WC_Order $order): void
    {
        $objection = $this->objection($order);
        if ($objection !== null) {
            throw new \RuntimeException(wp_strip_all_tags(strstr($objection, '<a ', true)));
        }
    }

    private function guardStoreApi(\WC_Order $order, \WP_Error $errors): void
    {
        $objection = $errors->has_errors() ? null : $this->objection($order);
        if ($objection !== null) {
            $errors->add('flashgate', $objection);
        }
    }

    /** Returns HTML for the customer, or null if the order may be paid. */
    private function objection(\WC_Order $order): ?string
    {
        $described = Orders::describe($order);
        try {
            $this->checkout->claim($described, time());
            return null;
        } catch (\RuntimeException $failure) {
            $refusal = $failure instanceof Refusal ? $failure : null;
            if (Objection::wording($refusal) === null) {
                Jobs::log("Order $described->id", $failure->getMessage());
            }
            return Line::items($described->lines) === [] ? null : $this->objection->html($refusal, $described->lines);
        }
    }
}
