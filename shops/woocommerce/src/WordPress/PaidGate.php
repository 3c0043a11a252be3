<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Checkout;
use Flashgate\Claims;
use Flashgate\Line;
use Flashgate\Payment;
use Flashgate\Phase;

/**
 * Stops an order that no reservation covers before it has a paid status, and so before its emails and downloads. This is
 * for money that has passed none of the checkout's hooks: from an express button, or for an order that was cancelled.
 */
final class PaidGate
{
    public const BEFORE_PAYMENT = ['checkout-draft', 'pending', 'failed', 'on-hold', 'cancelled'];

    /** @var array<int, string> The transaction of each order whose payment is about to be completed. */
    private array $completing = [];
    /** @var array<int, true> The orders whose next change of status has been decided. */
    private array $decided = [];

    public function __construct(private readonly Checkout $checkout, private readonly Claims $claims)
    {
    }

    public function attach(): void
    {
        add_action('woocommerce_pre_payment_complete', function (int $id, int|string|null $transaction = ''): void {
            $this->completing[$id] = (string) $transaction;
        }, PHP_INT_MAX, 2);
        add_filter('woocommerce_valid_order_statuses_for_payment_complete', $this->guardCompletion(...), PHP_INT_MAX, 2);
        add_action('woocommerce_before_order_object_save', $this->guardStatus(...), PHP_INT_MAX);
        add_filter('woocommerce_payment_complete_reduce_order_stock', $this->mayReduceStock(...), PHP_INT_MAX, 2);
        add_filter('woocommerce_email_enabled_new_order', $this->mayAnnounce(...), PHP_INT_MAX, 2);
        add_filter('woocommerce_email_enabled_customer_on_hold_order', $this->mayAnnounce(...), PHP_INT_MAX, 2);
    }

    /**
     * With no valid status, WooCommerce also leaves out `woocommerce_payment_complete`, on which plugins deliver.
     *
     * @param array<string> $statuses
     * @return array<string>
     */
    private function guardCompletion(array $statuses, mixed $order = null): array
    {
        // Other code applies this filter too, only to read the statuses.
        $id = $order instanceof \WC_Order ? $order->get_id() : 0;
        $transaction = $this->completing[$id] ?? null;
        unset($this->completing[$id]);
        if ($transaction === null || !$order->has_status($statuses)) {
            return $statuses;
        }
        $held = $this->hold($order, true);
        $this->decided[$id] = true;
        if ($held) {
            $order->set_transaction_id($transaction === '' ? $order->get_transaction_id() : $transaction); // for the refund
            $order->save();
        }
        return $held ? [] : $statuses;
    }

    /** Some plugins set a status themselves. */
    private function guardStatus(\WC_Order $order): void
    {
        $decided = isset($this->decided[$order->get_id()]);
        unset($this->decided[$order->get_id()]);
        // An order that this request has made is pending without saying so.
        $leaves = $order->get_id() > 0 && isset($order->get_changes()['status'])
            && in_array($order->get_base_data()['status'] ?: 'pending', self::BEFORE_PAYMENT, true);
        if ($leaves && !$decided && in_array(Orders::phase($order), [Phase::Paid, Phase::Waiting, Phase::Offline], true)) {
            $this->hold($order, Orders::phase($order) === Phase::Paid);
        }
    }

    /** Changes the order if it must be held, and tells whether it must. */
    private function hold(\WC_Order $order, bool $paid): bool
    {
        $claim = $this->claims->of($order->get_id());
        if (($claim === null && Orders::isOfStaff($order)) || (!$paid && $claim?->payment->holdsOrder())) {
            return false;
        }
        $cause = Line::items(Orders::lines($order), $claim) === [] ? null : $this->checkout->admit(Orders::describe($order), time());
        if ($cause === null) {
            return false;
        }
        if ($paid && $order->get_date_paid('edit') === null) {
            $order->set_date_paid(time());
        }
        $order->set_date_completed(null);
        $order->set_status('on-hold');
        if ($cause !== $claim?->payment) {
            $order->add_order_note($cause === Payment::Refused ? Orders::refundNote()
                : __('flashgate: this order is held until its reservation can be checked. It then goes on by itself.', 'flashgate'));
        }
        return true;
    }

    /** An order on hold takes its units from the stock, which would lock out the winner who has them, or who tries again. */
    private function mayReduceStock(?bool $reduce, int|string $id): bool
    {
        $order = $reduce ? wc_get_order($id) : null;
        if (!$order instanceof \WC_Order || !$order->has_status('on-hold') || Orders::isOfStaff($order)) {
            return (bool) $reduce;
        }
        return !$this->claims->of($order->get_id())?->payment->holdsOrder()
            && (Orders::phase($order) !== Phase::Unpaid || Line::items(Orders::lines($order)) === []);
    }

    private function mayAnnounce(?bool $enabled, mixed $order = null): bool
    {
        return $enabled && !($order instanceof \WC_Order && $this->claims->of($order->get_id())?->payment === Payment::Refused);
    }
}
