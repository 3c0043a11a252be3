<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Outage;
use Flashgate\Phase;
use Flashgate\Reporter;

/** Runs the queue of claims: at the end of the request that changed an order, and each minute. */
final class Reports
{
    private const MAX_NOTICED = 20;

    /** @var array<int, int> */
    private array $changed = [];

    public function __construct(private readonly Reporter $reporter, private readonly ClaimTable $claims)
    {
    }

    public function attach(): void
    {
        add_action('woocommerce_order_status_changed', $this->noteStatus(...), PHP_INT_MIN, 4);
        add_action('woocommerce_order_edit_status', $this->noteStatusByHand(...), 10, 2);
        add_action('woocommerce_refund_created', $this->noteRefund(...), 10, 2);
        add_filter('woocommerce_cancel_unpaid_order', $this->mayTimeOut(...), PHP_INT_MIN, 2);
        add_action('woocommerce_trash_order', $this->wake(...));
        add_action('woocommerce_untrash_order', $this->wake(...));
        add_action('woocommerce_delete_order', $this->wake(...));
        add_action('shutdown', fn () => $this->run(fn (): ?int => array_pop($this->changed)), PHP_INT_MAX);
        add_action(Jobs::REPORTS, fn () => $this->run(fn (): ?int => array_pop($this->changed) ?? $this->claims->nextDue(time())));
        add_action('admin_notices', $this->showRefunds(...));
    }

    private function noteStatus(int $id, string $from, string $to, \WC_Order $order): void
    {
        if (in_array($from, PaidGate::BEFORE_PAYMENT, true) && Orders::phase($order) === Phase::Paid && !Orders::isOfStaff($order)) {
            $this->reporter->addMissingClaim(Orders::describe($order), time());
        }
        $this->wake($id);
    }

    private function noteStatusByHand(int|string $id, string $to): void
    {
        if (in_array($to, wc_get_is_paid_statuses(), true)) {
            $this->reporter->overrule((int) $id);
        }
    }

    /**
     * WooCommerce keeps no record of whether a refund has restocked its items.
     *
     * @param array{order_id: int, restock_items: bool} $request
     */
    private function noteRefund(int $id, array $request): void
    {
        $refund = $request['restock_items'] && $this->claims->of((int) $request['order_id']) !== null ? wc_get_order($id) : null;
        if ($refund instanceof \WC_Order_Refund) {
            $refund->update_meta_data(Orders::RESTOCKED, 'yes');
            $refund->save();
            $this->wake($request['order_id']);
        }
    }

    /** WooCommerce's own time limit for pending orders must not cut a winner's time to pay short. */
    private function mayTimeOut(?bool $allowed, \WC_Order $order): bool
    {
        return $allowed && (Orders::$askingToCancel || $this->claims->of($order->get_id())?->dueAt === null);
    }

    private function wake(int|string $id): void
    {
        if ($this->claims->wake((int) $id, time())) {
            $this->changed[(int) $id] = (int) $id;
        }
    }

    /** @param callable(): ?int $next */
    private function run(callable $next): void
    {
        Jobs::work(function () use ($next): bool {
            $order = $next();
            try {
                if ($order !== null) {
                    $this->reporter->report($order, time());
                }
                return $order !== null;
            } catch (\Throwable $failure) {
                Jobs::log("Order $order", $failure->getMessage());
                return !$failure instanceof Outage; // each further order would wait out the same time-out
            }
        });
    }

    private function showRefunds(): void
    {
        $links = array_map(static fn (int $id): string => sprintf(
            '<a href="%s">#%d</a>',
            esc_url(\Automattic\WooCommerce\Utilities\OrderUtil::get_order_admin_edit_url($id)),
            $id,
        ), current_user_can('edit_shop_orders') ? $this->claims->refused(self::MAX_NOTICED) : []);
        if ($links !== []) {
            $text = esc_html__('flashgate: these orders were paid without a reservation. Refund them:', 'flashgate');
            wp_admin_notice("$text " . implode(', ', $links), ['type' => 'error']);
        }
    }
}
