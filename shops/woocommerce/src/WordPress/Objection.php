<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Line;
use Flashgate\Refusal;

/** Tells a customer why a guarded product cannot be bought. */
final class Objection
{
    public function __construct(private readonly Settings $settings)
    {
    }

    /**
     * @param ?Refusal $refusal Null if flashgate gave no verdict.
     * @param list<Line> $lines At least one is guarded.
     */
    public function html(?Refusal $refusal, array $lines): string
    {
        $guarded = array_filter($lines, static fn (Line $line): bool => $line->sku() !== null);
        $causes = array_filter($guarded, static fn (Line $line): bool => $line->sku() === $refusal?->sku) ?: $guarded;
        $products = array_map('wc_get_product', array_column($causes, 'product'));
        $names = array_unique(array_map(static fn (\WC_Product $product): string => $product->get_name(), $products));
        /* translators: %s: a product's name */
        $text = self::wording($refusal) ?? __('%s cannot be ordered just now. Nothing was charged. Please try again shortly.', 'flashgate');
        return sprintf(
            '%s <a href="%s">%s</a>',
            // The block checkout decodes a notice's entities before it shows it, so escaping alone would not hold.
            esc_html(sprintf($text, Products::plain(wp_sprintf('%l', $names)))),
            esc_url($this->linkToDraw($products[0])),
            esc_html__('Go to the sale', 'flashgate'),
        );
    }

    /** Null for a refusal that is the operator's to mend. */
    public static function wording(?Refusal $refusal): ?string
    {
        return match ($refusal?->reason) {
            /* translators: %s: a product's name */
            Refusal::GUEST => __('Sign in to buy %s.', 'flashgate'),
            /* translators: %s: a product's name */
            Refusal::OVERDUE => __('The time to pay for %s has run out.', 'flashgate'),
            /* translators: %s: a product's name */
            'not_reserved' => __('You have no reservation of %s, or it has run out.', 'flashgate'),
            /* translators: %s: a product's name */
            'wrong_quantity' => __('Change the quantity of %s to the one that you reserved.', 'flashgate'),
            /* translators: %s: a product's name */
            'already_claimed' => __('Your reservation of %s is already used by another order.', 'flashgate'),
            'household_limit_reached' => __(
                /* translators: %s: a product's name */
                '%s is limited per household. Other orders with your address, phone or email leave no room for this one.',
                'flashgate',
            ),
            default => null,
        };
    }

    private function linkToDraw(\WC_Product $product): string
    {
        return Marks::drop(Marks::idOf($product)) === null
            ? $this->settings->gatewayUrl('/sales/' . rawurlencode(Marks::sale($product)) . '/page')
            : get_permalink(Marks::idOf($product));
    }
}
