<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Automattic\WooCommerce\StoreApi\Exceptions\RouteException;
use Flashgate\Checkout;
use Flashgate\Line;
use Flashgate\Outage;
use Flashgate\Refusal;

/** Tells a customer without a reservation so at once. This is a courtesy: what decides is the claim before the payment. */
final class CartGuard
{
    private const SESSION_KEY = 'flashgate_verdict';
    /** A page of the cart asks several times, and those who have lost try again and again. */
    private const REMEMBER_SECONDS = 5;

    public function __construct(private readonly Checkout $checkout, private readonly Objection $objection)
    {
    }

    public function attach(): void
    {
        add_filter('woocommerce_add_to_cart_validation', $this->guardAdding(...), PHP_INT_MAX, 6);
        add_action('woocommerce_store_api_validate_add_to_cart', $this->guardAddingByStoreApi(...), 10, 2);
        add_action('woocommerce_check_cart_items', $this->guardClassicCart(...));
        add_action('woocommerce_cart_has_errors', $this->explainClassicCheckout(...));
        add_action('woocommerce_store_api_cart_errors', $this->guardStoreApiCart(...));
    }

    public static function forget(): void
    {
        WC()->session?->set(self::SESSION_KEY, null);
    }

    /** Returns HTML for the customer, or null. A winner may add a unit at a time, so the quantity is not judged yet. */
    public function objectionToAdding(\WC_Product $product, int|float $quantity): ?string
    {
        $lines = [Marks::line($product, max(1, $quantity))];
        $refusal = $this->verdict($lines, true);
        return $refusal === null || $refusal->reason === 'wrong_quantity' ? null : $this->objection->html($refusal, $lines);
    }

    /**
     * The Store API, which is known here by the item's data, would strip the notice of its link. Its own hook follows.
     * Many plugins apply this filter, with whatever types they have at hand.
     */
    private function guardAdding(
        mixed $passed,
        mixed $id = 0,
        mixed $quantity = 1,
        mixed $variation = 0,
        mixed $attributes = null,
        mixed $itemData = null,
    ): bool {
        $product = $passed && $itemData === null ? wc_get_product($variation ?: $id) : null;
        $objection = $product instanceof \WC_Product ? $this->objectionToAdding($product, wc_stock_amount($quantity)) : null;
        if ($objection !== null) {
            wc_add_notice($objection, 'error');
        }
        return $passed && $objection === null;
    }

    /** @param array{quantity: int|float|string|null} $request */
    private function guardAddingByStoreApi(\WC_Product $product, array $request): void
    {
        $objection = $this->objectionToAdding($product, wc_stock_amount($request['quantity']));
        if ($objection !== null) {
            throw new RouteException('flashgate', $objection, 400);
        }
    }

    private function guardClassicCart(): void
    {
        // The Store API calls this hook after its own.
        $objection = did_action('woocommerce_store_api_cart_errors') > 0 && WC()->is_store_api_request() ? null : $this->objectionToCart();
        if ($objection !== null && !wc_has_notice($objection, 'error')) {
            wc_add_notice($objection, 'error');
        }
    }

    /** The classic checkout only says that there are "some issues", and drops the notices. */
    private function explainClassicCheckout(): void
    {
        $objection = $this->objectionToCart();
        if ($objection !== null) {
            wc_print_notice($objection, 'error');
        }
    }

    private function guardStoreApiCart(\WP_Error $errors): void
    {
        $objection = $this->objectionToCart();
        if ($objection !== null) {
            $errors->add('flashgate', $objection);
        }
    }

    /** Only a look at the cart makes do with a remembered verdict, so that none can stop a new winner's order. */
    private function objectionToCart(): ?string
    {
        $lines = Marks::linesInCart();
        $refusal = $this->verdict($lines, ($_SERVER['REQUEST_METHOD'] ?? '') === 'GET');
        return $refusal === null ? null : $this->objection->html($refusal, $lines);
    }

    /**
     * Null also if flashgate cannot be asked.
     *
     * @param list<Line> $lines
     */
    private function verdict(array $lines, bool $mayRemember): ?Refusal
    {
        [$buyer, $items] = [Orders::buyer(get_current_user_id()), Line::items($lines)];
        if ($items === [] || $buyer === null) {
            return $items === [] ? null : new Refusal(Refusal::GUEST);
        }
        $question = md5(serialize([$buyer, $items]));
        $known = WC()->session?->get(self::SESSION_KEY);
        if (!$mayRemember || ($known['question'] ?? null) !== $question || time() > $known['until']) {
            $refusal = null;
            try {
                $this->checkout->preview($buyer, $items);
            } catch (Refusal | Outage $failure) {
                $refusal = $failure instanceof Refusal ? $failure : null;
            }
            $until = time() + self::REMEMBER_SECONDS;
            $known = ['question' => $question, 'until' => $until, 'reason' => $refusal?->reason, 'sku' => $refusal?->sku];
            WC()->session?->set(self::SESSION_KEY, $known);
        }
        return $known['reason'] === null ? null : new Refusal($known['reason'], $known['sku']);
    }
}
