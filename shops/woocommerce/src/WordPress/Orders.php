<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Address;
use Flashgate\Household;
use Flashgate\Line;
use Flashgate\Order;
use Flashgate\Phase;
use Flashgate\Shop;

final class Orders implements Shop
{
    public const RESTOCKED = '_flashgate_restocked';
    private const PAYPAL_WALLETS_AND_CARDS = [
        'ppcp-gateway', 'ppcp-credit-card-gateway', 'ppcp-card-button-gateway', 'ppcp-applepay', 'ppcp-googlepay', 'ppcp-axo-gateway',
    ];

    /** Set while the plugin itself asks whether an order may be cancelled. */
    public static bool $askingToCancel = false;

    public static function describe(\WC_Order $order): Order
    {
        $restocked = [];
        foreach ($order->get_id() > 0 ? $order->get_refunds() : [] as $refund) {
            if ($refund->get_meta(self::RESTOCKED) === 'yes') {
                $restocked[$refund->get_id()] = self::lines($refund);
            }
        }
        return new Order(
            $order->get_id(),
            self::buyer($order->get_customer_id()),
            self::phase($order),
            self::lines($order),
            $restocked,
            $order->has_status('on-hold'),
            self::householdMarks($order),
        );
    }

    public static function buyer(int $user): ?string
    {
        return $user > 0 ? (string) $user : null;
    }

    /** @return list<Line> */
    public static function lines(\WC_Abstract_Order $order): array
    {
        $lines = [];
        foreach ($order->get_items() as $item) {
            $product = $item instanceof \WC_Order_Item_Product ? $item->get_product() : null;
            $quantity = $order instanceof \WC_Order_Refund ? -$item->get_quantity() : $item->get_quantity();
            if ($product instanceof \WC_Product && $quantity != 0) {
                // Where the shop counts no stock, the status alone tells a refund, which restocks nothing, from a cancelling.
                $keepsStock = (float) $item->get_meta('_reduced_stock') > 0
                    || (!$product->managing_stock() && $order->has_status('refunded'));
                $exempt = $order instanceof \WC_Order && self::needsNoReservation($order, $product);
                $lines[] = Marks::line($product, $quantity, $keepsStock, $exempt);
            }
        }
        return $lines;
    }

    public static function phase(\WC_Order $order): Phase
    {
        return $order->has_status(wc_get_is_paid_statuses()) ? Phase::Paid : match ($order->get_status()) {
            'checkout-draft', 'auto-draft' => Phase::Draft,
            'pending', 'failed' => Phase::Unpaid,
            'cancelled', 'refunded' => Phase::Closed,
            'trash' => Phase::Deleted,
            'on-hold' => match (true) {
                self::hasMoney($order) => Phase::Waiting,
                in_array($order->get_payment_method(), ['bacs', 'cheque'], true) => Phase::Offline,
                default => Phase::Unpaid,
            },
            // Another plugin's status, such as "shipped".
            default => $order->get_date_paid('edit') === null ? Phase::Waiting : Phase::Paid,
        };
    }

    /** Some providers' callbacks run as a manager, so the user alone does not show that an order is staff's. */
    public static function isOfStaff(\WC_Order $order): bool
    {
        return current_user_can('edit_shop_orders') && in_array($order->get_created_via(), ['admin', 'rest-api'], true);
    }

    public function order(int $id): Order
    {
        $order = self::read($id);
        return $order === null || $order->has_status('trash')
            ? new Order($id, null, Phase::Deleted, [])
            : self::describe($order);
    }

    public function cancelUnpaid(int $id, ?int $replacedBy = null): void
    {
        $order = self::readUnpaid($id);
        if ($order === null) {
            return;
        }
        self::$askingToCancel = true;
        try {
            $allowed = apply_filters('woocommerce_cancel_unpaid_order', true, $order);
        } finally {
            self::$askingToCancel = false;
        }
        // A payment plugin may answer by looking at its provider, and complete the order there and then.
        ($allowed ? self::readUnpaid($id) : null)?->update_status('cancelled', $replacedBy === null
            ? __('flashgate: the time to pay has run out.', 'flashgate')
            /* translators: %d: an order's number */
            : sprintf(__('flashgate: order #%d has taken over the reservation.', 'flashgate'), $replacedBy));
    }

    public function hold(int $id): void
    {
        $order = self::read($id);
        if ($order?->has_status('on-hold')) {
            $order->add_order_note(self::refundNote());
        } elseif ($order !== null && self::phase($order) === Phase::Paid && !$order->update_status('on-hold', self::refundNote())) {
            throw new \RuntimeException("Order $id could not be put on hold.");
        }
    }

    public function resume(int $id): void
    {
        $order = self::read($id);
        if ($order?->has_status('on-hold')) {
            $order->get_date_paid('edit') === null ? wc_maybe_reduce_stock_levels($id) : $order->payment_complete();
        }
    }

    public static function refundNote(): string
    {
        return __('flashgate: refund this order. It was paid, but no reservation covers it.', 'flashgate') . ' '
            . __('That also happens if its household is over the limit.', 'flashgate') . ' '
            . __('To ship it all the same, beyond the sale\'s stock, set its status by hand.', 'flashgate');
    }

    /** @return list<string> */
    private static function householdMarks(\WC_Order $order): array
    {
        // An order that is picked up may have the shop's own address and phone as those to ship to.
        $parts = array_map($order->get_address(...), $order->needs_shipping_address() ? ['shipping', 'billing'] : ['billing']);
        // One locale gives each visitor the same mark. This one would make a single s of ß.
        $plain = static fn (string $text): string => remove_accents(str_replace('ß', 'ss', $text), 'en_US');
        $address = static fn (array $it): Address
            => new Address($plain("$it[address_1] $it[address_2]"), "$it[postcode]", $plain("$it[city]"), "$it[country]");
        return (new Household(Settings::householdKey()))->marks(
            array_map($address, $parts),
            [(string) $order->get_billing_email(), $order->get_user()->user_email ?? ''],
            array_map('strval', array_column($parts, 'phone')),
        );
    }

    /**
     * Staff may sell to anybody, and an order that took its units before the drop keeps them. One that was only begun
     * by then has taken none, and its customer can still change it.
     */
    private static function needsNoReservation(\WC_Order $order, \WC_Product $product): bool
    {
        // The stored status, since the order may be on its way to a paid one.
        $placed = $order->get_order_stock_reduced()
            && !in_array($order->get_base_data()['status'] ?: 'pending', ['checkout-draft', 'pending', 'failed', 'cancelled'], true);
        return $order->get_created_via() === 'admin'
            || ($placed && Marks::wasOrdinaryAt($product, $order->get_date_created('edit')?->getTimestamp() ?? PHP_INT_MAX));
    }

    /** Stripe, PayPal and WooPayments also hold an order whose payment is authorised or on its way, and note so first. */
    private static function hasMoney(\WC_Order $order): bool
    {
        // The method counts too, since an order keeps the fields of an earlier try that failed.
        $method = $order->get_payment_method();
        return $order->get_date_paid('edit') !== null || match (true) {
            str_starts_with($method, 'stripe') => $order->get_meta('_stripe_charge_captured') !== '',
            str_starts_with($method, 'woocommerce_payments')
                => in_array($order->get_meta('_intention_status'), ['requires_capture', 'processing', 'succeeded'], true),
            in_array($method, self::PAYPAL_WALLETS_AND_CARDS, true)
                => $order->get_meta('_ppcp_paypal_captured') !== '' || $order->get_transaction_id() !== '',
            default => false,
        };
    }

    private static function readUnpaid(int $id): ?\WC_Order
    {
        $order = self::read($id);
        return $order !== null && in_array(self::phase($order), [Phase::Unpaid, Phase::Offline], true) ? $order : null;
    }

    private static function read(int $id): ?\WC_Order
    {
        // This request may have read the order before another one, such as a payment's callback, changed it.
        wp_cache_flush_runtime();
        $order = wc_get_order($id);
        return $order instanceof \WC_Order ? $order : null;
    }
}
