<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Catalog;
use Flashgate\Drop;
use Flashgate\Listing;
use Flashgate\Offer;
use Flashgate\PlanForm;
use Flashgate\SalesApi;
use Flashgate\Standing;
use Flashgate\TiersForm;
use Flashgate\Trouble;

/** The Drop tab on a product's page in the admin. */
final class DropTab
{
    public function __construct(
        private readonly DropTable $table,
        private readonly Drops $drops,
        private readonly Catalog $catalog,
        private readonly SalesApi $api,
    ) {
    }

    public function attach(): void
    {
        add_filter('woocommerce_product_data_tabs', static fn (array $tabs): array => $tabs + ['flashgate' => [
            'label' => __('Drop', 'flashgate'), 'target' => 'flashgate_drop',
            'class' => ['hide_if_grouped', 'hide_if_external'], 'priority' => 65,
        ]]);
        add_action('woocommerce_product_data_panels', $this->show(...));
        add_filter('display_post_states', self::markInList(...), 10, 2);
    }

    /** @return array<string, string> The name of each role, by its key. */
    public static function roles(): array
    {
        return array_map('translate_user_role', wp_roles()->get_names());
    }

    /**
     * @param array<string> $states
     * @return array<string>
     */
    private static function markInList(array $states, ?\WP_Post $post): array
    {
        $guarded = $post?->post_type === 'product' && (Marks::drop($post->ID) ?? Marks::saleInFile($post->ID)) !== null;
        return $guarded ? $states + ['flashgate' => __('Drop', 'flashgate')] : $states;
    }

    private function show(): void
    {
        $product = (int) get_the_ID();
        $sale = Marks::drop($product);
        $standing = $this->table->find($sale) === null ? null : $this->drops->sync($sale);
        $drop = $this->table->find($sale);
        $listing = $this->catalog->listing($product);
        $saleInFile = Marks::saleInFile($product);
        $running = $drop?->isOver(time()) === false ? $drop : null;
        $form = DropForm::refused($product) ?? ($running === null ? new PlanForm() : PlanForm::of($running->plan, wp_timezone()));
        $fixed = $running?->plan->isFixed(time()) ?? false;
        $view = [
            'state' => match (true) {
                $drop !== null => self::state($drop, $standing),
                $sale !== null => __('No drop is scheduled. Nobody can buy this product.', 'flashgate'),
                $saleInFile !== null => __('Sold only to the winners of a sale in flashgate\'s file.', 'flashgate'),
                default => __('On ordinary sale. Once you schedule a drop, only its winners can buy this product.', 'flashgate'),
            },
            'warnings' => array_filter([
                Checks::guardsBlockCheckout() ? null : Checks::versionAdvice(),
                $standing === null ? null : self::trouble($standing),
                $running !== null && get_post_status($product) !== 'publish'
                    ? __('The drop has no units until the product is published.', 'flashgate') : null,
            ]),
            'waiting' => $running !== null && $standing->sale !== null ? $standing->sale->entrants ?? $this->api->waiting($sale) : null,
            'figures' => $standing?->sale?->figures($product) ?? [],
            'offers' => $listing->offers,
            'notes' => array_map(static fn (Offer $offer): string => self::note($offer, $listing, $running, $standing), $listing->offers),
            'currency' => $listing->currency,
            'form' => $form,
            'tiers' => $fixed ? TiersForm::of($running->plan->tiers) : $form->tiers, // a browser sends no disabled field
            'editing' => $running->sale ?? '',
            'started' => $running !== null && time() >= $running->plan->startsAt,
            'fixed' => $fixed,
            'roles' => self::roles(),
            'heading' => match (true) {
                $running !== null => __('Change the drop', 'flashgate'),
                $drop !== null => __('Schedule the next drop', 'flashgate'),
                default => __('Schedule a drop', 'flashgate'),
            },
            'saleInFile' => $saleInFile,
            'endUrl' => $running === null ? null : DropForm::endUrl($product, false),
            'releaseUrl' => $running === null && ($sale ?? $saleInFile) !== null ? DropForm::endUrl($product, true) : null,
        ];
        Plugin::enqueueAdminAssets();
        require dirname(__DIR__, 2) . '/templates/drop-tab.php';
    }

    private static function state(Drop $drop, Standing $standing): string
    {
        $at = static fn (int $time): string => wp_date(wc_date_format() . ', ' . wc_time_format(), $time);
        [$start, $end] = [$at($standing->sale->startsAt ?? $drop->plan->startsAt), $at($standing->sale->endsAt ?? $drop->plan->endsAt)];
        return match (true) {
            $drop->isOver(time()) => __('Ended. Only winners can buy this product until you put it back on ordinary sale.', 'flashgate'),
            $standing->sale === null => __('Saved, but not confirmed by flashgate. Only winners can buy this product.', 'flashgate'),
            default => match ($standing->sale->state) {
                /* translators: %s: a date and time */
                'upcoming' => sprintf(__('Scheduled. The draw is on %s.', 'flashgate'), $start),
                /* translators: %s: a date and time */
                'open' => sprintf(__('Open until %s.', 'flashgate'), $end),
                /* translators: %s: a date and time */
                'sold_out' => sprintf(__('Sold out. Units that come back are sold until %s.', 'flashgate'), $end),
                default => __('Paused or stopped in flashgate. Its console says why.', 'flashgate'),
            },
        };
    }

    private static function trouble(Standing $standing): ?string
    {
        return $standing->trouble === null ? null : sprintf(match ($standing->trouble) {
            /* translators: %s: the cause */
            Trouble::Unreachable => __('flashgate cannot be reached, and the plugin tries again each minute: %s', 'flashgate'),
            /* translators: %s: the cause */
            Trouble::Refused => __('flashgate refuses this drop, and the plugin tries again each minute: %s', 'flashgate'),
            Trouble::NoPrice => __('The product needs a price before its drop can start.', 'flashgate'),
            Trouble::Lost => __('flashgate no longer knows this drop. End it, and schedule the next.', 'flashgate'),
            /* translators: %s: a number of units */
            Trouble::Short => __('Winners hold more units than the shop has. Add %s to the stock, or they cannot all pay.', 'flashgate'),
            Trouble::Fixed => __('The drop has opened, so it keeps its start, its currency and its units for each buyer.', 'flashgate'),
        }, $standing->detail);
    }

    /** Why an offer has fewer units than one would think. */
    private static function note(Offer $offer, Listing $listing, ?Drop $running, ?Standing $standing): string
    {
        $figures = $running === null ? null : $standing->sale?->figures($running->product);
        $total = $figures[$offer->id]->total ?? null;
        $sharers = array_keys(array_column($listing->offers, 'pool'), $offer->pool, true);
        return match (true) {
            $offer->price === null => __('Has no price.', 'flashgate'),
            $figures !== null && $total === null => __('Added after the opening, so not in this drop.', 'flashgate'),
            !$offer->buyable => __('Not published, or out of stock.', 'flashgate'),
            $total === 0 && $offer->stock === null => __('Needs a number.', 'flashgate'),
            $total !== null && $total < ($running->plan->units[$offer->id] ?? 0) => __('Lowered to the shop\'s stock.', 'flashgate'),
            $offer->stock !== null && count($sharers) > 1 => __('Shares the product\'s stock.', 'flashgate'),
            default => '',
        };
    }
}
