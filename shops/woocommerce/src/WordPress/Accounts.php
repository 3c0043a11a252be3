<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Automattic\WooCommerce\Utilities\OrderUtil;
use Flashgate\Account;

/** Reads a customer's account on each of the customer's requests, so the count of paid orders is kept between them. */
final class Accounts
{
    private const COUNT = 'flashgate_paid_orders';
    /** Covers a change that has no hook, such as an order that staff give to another customer. */
    private const COUNT_SECONDS = 3600;

    public static function attach(): void
    {
        $changes = [
            'woocommerce_new_order', 'woocommerce_order_status_changed', 'woocommerce_trash_order', 'woocommerce_before_delete_order',
        ];
        foreach ($changes as $change) {
            add_action($change, self::forgetCount(...));
        }
    }

    public static function of(int $user): Account
    {
        $found = new \WP_User($user);
        $createdAt = max(0, (int) strtotime("$found->user_registered UTC"));
        return new Account("$user", $createdAt, self::paidOrders($user), array_values(array_map('strval', $found->roles)));
    }

    private static function paidOrders(int $user): int
    {
        [$count, $until] = get_user_option(self::COUNT, $user) ?: [0, 0];
        if (time() >= $until) {
            $count = self::count($user);
            update_user_option($user, self::COUNT, [$count, time() + self::COUNT_SECONDS]);
        }
        return $count;
    }

    /** Anybody can make an order for nothing, or for cash on delivery. The latter has no date of payment until it is completed. */
    private static function count(int $user): int
    {
        global $wpdb;
        $paid = array_map(static fn (string $status): string => "wc-$status", array_values(wc_get_is_paid_statuses()));
        $in = implode(', ', array_fill(0, count($paid), '%s'));
        $select = OrderUtil::custom_orders_table_usage_is_enabled()
            ? 'SELECT COUNT(*) FROM ' . OrderUtil::get_table_for_orders()
                . " AS orders JOIN {$wpdb->prefix}wc_order_operational_data ON order_id = orders.id AND date_paid_gmt IS NOT NULL
                WHERE customer_id = %s AND type = 'shop_order' AND total_amount > 0 AND status IN ($in)"
            : "SELECT COUNT(*) FROM $wpdb->posts
                JOIN $wpdb->postmeta AS customer ON customer.post_id = ID AND customer.meta_key = '_customer_user'
                JOIN $wpdb->postmeta AS total ON total.post_id = ID AND total.meta_key = '_order_total'
                JOIN $wpdb->postmeta AS paid ON paid.post_id = ID AND paid.meta_key = '_date_paid' AND paid.meta_value > 0
                WHERE customer.meta_value = %s AND post_type = 'shop_order' AND total.meta_value > 0 AND post_status IN ($in)";
        return (int) $wpdb->get_var($wpdb->prepare($select, "$user", ...$paid));
    }

    private static function forgetCount(int|string $id): void
    {
        $order = wc_get_order($id);
        if ($order instanceof \WC_Order && $order->get_customer_id() > 0) {
            delete_user_option($order->get_customer_id(), self::COUNT);
        }
    }
}
