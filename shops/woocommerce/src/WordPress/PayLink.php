<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Checkout;

/** The card's "Pay now". It puts the won units beside what is in the cart, which WooCommerce's checkout link would empty. */
final class PayLink
{
    private const PRODUCT = 'flashgate_pay';
    private const QUANTITY = 'flashgate_quantity';

    public function __construct(private readonly Checkout $checkout, private readonly CartGuard $guard)
    {
    }

    public function attach(): void
    {
        add_action('template_redirect', $this->follow(...), 1); // before geolocation's redirect
    }

    /** For a sale's `checkout_url`. */
    public static function template(int $product): string
    {
        return sprintf('%s?%s=%d&%s={quantity}', wp_make_link_relative(home_url('/')), self::PRODUCT, $product, self::QUANTITY);
    }

    /** The whole address, for an email. */
    public static function url(int $product, int $quantity): string
    {
        return add_query_arg([self::PRODUCT => $product, self::QUANTITY => $quantity], home_url('/'));
    }

    /** The form in which the winner of a variation with "any" attributes chooses them. Null unless that is due on this page. */
    public static function choicesForm(\WC_Product $page): ?string
    {
        $product = self::product();
        $open = $product?->get_parent_id() === $page->get_id() ? self::openChoices($product) : [];
        if ($open === []) {
            return null;
        }
        $fields = '';
        foreach ($open as $field => [$label, $options]) {
            $option = static fn (int|string $value, string $name): string
                => sprintf('<option value="%s">%s</option>', esc_attr("$value"), esc_html($name));
            $fields .= sprintf(
                '<p><label>%s <select name="%s" required><option></option>%s</select></label></p>',
                esc_html($label),
                esc_attr($field),
                implode(array_map($option, array_keys($options), $options)),
            );
        }
        return sprintf(
            '<form class="flashgate-choices" method="post" action="%s"><p>%s</p>%s'
                . '<button class="button wp-element-button">%s</button></form>',
            esc_url(self::address(home_url('/'), $product)),
            /* translators: %s: a product's name */
            esc_html(sprintf(__('Choose the rest of %s before you pay.', 'flashgate'), Products::plain($product->get_name()))),
            $fields,
            esc_html__('Pay now', 'flashgate'),
        );
    }

    private function follow(): void
    {
        $product = self::product();
        if ($product === null) {
            return;
        }
        nocache_headers();
        $next = match (true) {
            Marks::sale($product) === null => get_permalink(Marks::idOf($product)),
            is_user_logged_in() => $this->fillCart($product),
            default => Identity::signInUrl(self::address(home_url('/'), $product)),
        };
        if ($next !== null) {
            wp_safe_redirect($next);
            exit;
        }
    }

    /** Returns where to go on, or null to stay on the product's page. */
    private function fillCart(\WC_Product $product): ?string
    {
        CartGuard::forget();
        wc_clear_cart_after_payment(); // or the checkout would, if the last order was paid in a tab that never came back
        $objection = $this->guard->objectionToAdding($product, self::quantity());
        if ($objection !== null) {
            wc_add_notice($objection, 'error');
            return wc_get_cart_url();
        }
        $items = array_filter(WC()->cart->get_cart(), static fn (array $item): bool => $item['data']->get_id() === $product->get_id());
        $inCart = array_sum(array_map('wc_stock_amount', array_column($items, 'quantity')));
        $sku = Marks::line($product, 1)->sku();
        $quantity = $this->checkout->quantityToPay((string) get_current_user_id(), $sku, $inCart, self::quantity());
        if ($quantity == $inCart) {
            return wc_get_checkout_url();
        }
        $open = self::openChoices($product);
        $chosen = array_filter(array_intersect_key($_POST, $open), static fn (mixed $value): bool => is_string($value) && $value !== '');
        if (count($chosen) < count($open)) {
            return is_single($product->get_parent_id()) ? null : self::address(get_permalink($product->get_parent_id()), $product);
        }
        if (!self::mayAdd($product, $quantity < $inCart ? $quantity : $quantity - $inCart, $chosen)) {
            return wc_get_cart_url();
        }
        if ($quantity < $inCart) {
            array_map(WC()->cart->remove_cart_item(...), array_keys($items));
            $inCart = 0;
        }
        $added = WC()->cart->add_to_cart($product->get_id(), $quantity - $inCart, 0, $chosen);
        return $added === false ? wc_get_cart_url() : wc_get_checkout_url();
    }

    /**
     * The cart leaves this filter to its callers. It stops a product that has a password, and carries other plugins' rules.
     *
     * @param array<string, string> $chosen
     */
    private static function mayAdd(\WC_Product $product, int|float $quantity, array $chosen): bool
    {
        $variation = $product instanceof \WC_Product_Variation ? [$product->get_id(), $chosen + $product->get_variation_attributes()] : [];
        return (bool) apply_filters('woocommerce_add_to_cart_validation', true, Marks::idOf($product), $quantity, ...$variation);
    }

    /** @return array<string, array{string, array<array-key, string>}> Each open attribute's label and names, by its field. */
    private static function openChoices(\WC_Product $product): array
    {
        $parent = $product instanceof \WC_Product_Variation ? wc_get_product($product->get_parent_id()) : null;
        $open = [];
        foreach ($parent ? $parent->get_attributes() : [] as $attribute) {
            $field = wc_variation_attribute_name($attribute->get_name());
            if ($attribute->get_variation() && ($product->get_variation_attributes()[$field] ?? '') === '') {
                $options = $attribute->is_taxonomy()
                    ? array_column($attribute->get_terms(), 'name', 'slug')
                    : array_combine($attribute->get_options(), $attribute->get_options());
                $open[$field] = [wc_attribute_label($attribute->get_name(), $parent), $options];
            }
        }
        return $open;
    }

    private static function address(string $page, \WC_Product $product): string
    {
        return add_query_arg([self::PRODUCT => $product->get_id(), self::QUANTITY => self::quantity()], $page);
    }

    private static function product(): ?\WC_Product
    {
        $id = filter_var($_GET[self::PRODUCT] ?? null, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]]);
        return $id === false ? null : (wc_get_product($id) ?: null);
    }

    private static function quantity(): int
    {
        return filter_var($_GET[self::QUANTITY] ?? null, FILTER_VALIDATE_INT, ['options' => ['min_range' => 1, 'default' => 1]]);
    }
}
