<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

/** Shows the sale's widget where a guarded product would have its add-to-cart form. The guard is PaymentGuard, not this. */
final class Storefront
{
    private const FORMS = ['single-product/add-to-cart/simple.php', 'single-product/add-to-cart/variable.php'];

    public function __construct(private readonly Settings $settings, private readonly DropTable $drops)
    {
    }

    public function attach(): void
    {
        // Classic themes and the "Add to Cart with Options" block use these templates. The newer block draws its own form.
        add_filter('wc_get_template', self::chooseTemplate(...), PHP_INT_MAX, 2);
        add_action('flashgate_widget', $this->printWidget(...));
        add_filter('render_block_woocommerce/add-to-cart-with-options', $this->replaceBlock(...), 10, 3);

        // In a list of products, the button leads to the product's page.
        add_filter('woocommerce_product_supports', self::supports(...), 10, 3);
        add_filter('woocommerce_product_add_to_cart_url', self::buttonUrl(...), 10, 2);
        add_filter('woocommerce_product_add_to_cart_text', self::buttonText(...), 10, 2);
        add_filter('woocommerce_product_add_to_cart_description', self::buttonText(...), 10, 2);
    }

    private static function chooseTemplate(?string $file, ?string $name): ?string
    {
        $replaced = in_array($name, self::FORMS, true) && self::guardedOnPage() !== null;
        return $replaced ? dirname(__DIR__, 2) . '/templates/widget.php' : $file;
    }

    private static function guardedOnPage(): ?\WC_Product
    {
        global $product;
        return $product instanceof \WC_Product && Marks::sale($product) !== null ? $product : null;
    }

    private function printWidget(): void
    {
        $product = self::guardedOnPage();
        echo $product === null ? '' : $this->widget($product);
    }

    /** @param array{blockName: string} $parsed */
    private function replaceBlock(?string $html, array $parsed, \WP_Block $block): ?string
    {
        $product = wc_get_product($block->context['postId'] ?? false);
        return $product instanceof \WC_Product && Marks::sale($product) !== null ? $this->widget($product) : $html;
    }

    private function widget(\WC_Product $product): string
    {
        $choices = PayLink::choicesForm($product);
        if ($choices !== null) {
            return $choices;
        }
        $sale = Marks::sale($product);
        if ($sale === Marks::drop($product->get_id()) && ($this->drops->find($sale)->declared ?? '') === '') {
            return sprintf('<p class="flashgate-not-on-sale">%s</p>', esc_html__('This product is not on sale just now.', 'flashgate'));
        }
        $script = $this->settings->gatewayUrl('/widget.js');
        wp_enqueue_script('flashgate-widget', $script, [], null, ['strategy' => 'defer', 'in_footer' => true]);
        return sprintf('<flash-sale sale="%s" lang="%s"></flash-sale>', esc_attr($sale), esc_attr(get_bloginfo('language')));
    }

    private static function supports(?bool $supported, string $feature, \WC_Product $product): bool
    {
        return $supported && !($feature === 'ajax_add_to_cart' && Marks::sale($product) !== null);
    }

    private static function buttonUrl(?string $url, \WC_Product $product): ?string
    {
        return Marks::sale($product) === null ? $url : $product->get_permalink();
    }

    private static function buttonText(?string $text, \WC_Product $product): ?string
    {
        return Marks::sale($product) === null ? $text : __('Go to the sale', 'flashgate');
    }
}
