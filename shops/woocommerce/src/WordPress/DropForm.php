<?php

declare(strict_types=1);

namespace Flashgate\WordPress;

use Flashgate\Catalog;
use Flashgate\Drop;
use Flashgate\Mistake;
use Flashgate\Offer;
use Flashgate\PlanForm;
use Flashgate\TiersForm;

/** Carries out what the owner does in the Drop tab. */
final class DropForm
{
    public const FIELD = 'flashgate';
    private const END = 'flashgate_end_drop';
    private const RELEASE = 'flashgate_release_product';
    private const TYPED = 'flashgate_typed_';

    public function __construct(
        private readonly DropTable $table,
        private readonly Drops $drops,
        private readonly Catalog $catalog,
        private readonly RaffleTable $raffles,
    ) {
    }

    public function attach(): void
    {
        // After WooCommerce's own fields, so that the plan is checked against the stock that was saved with it.
        add_action('woocommerce_process_product_meta', $this->save(...), 100);
        add_action('admin_post_' . self::END, fn () => $this->end(self::END));
        add_action('admin_post_' . self::RELEASE, fn () => $this->end(self::RELEASE));
    }

    /** The link names the sale, so that a page from before cannot end a later drop. */
    public static function endUrl(int $product, bool $release): string
    {
        $action = $release ? self::RELEASE : self::END;
        $query = ['action' => $action, 'product' => $product, '_wpnonce' => wp_create_nonce(self::nonceAction($action, $product))];
        return add_query_arg($query, admin_url('admin-post.php'));
    }

    /** What the user has just typed, if it was refused. */
    public static function refused(int $product): ?PlanForm
    {
        $key = self::TYPED . get_current_user_id() . "_$product";
        $typed = get_transient($key);
        delete_transient($key);
        return is_array($typed) ? self::read($typed) : null;
    }

    /** WooCommerce has checked the nonce and the user's rights. */
    private function save(int|string $id): void
    {
        [$product, $posted] = [(int) $id, wp_unslash($_POST[self::FIELD] ?? null)];
        if (!is_array($posted)) {
            return;
        }
        if (is_string($posted['sale_in_file'] ?? null) && trim($posted['sale_in_file']) !== '' && Marks::saleInFile($product) !== null) {
            Marks::guardForSaleInFile($product, mb_strcut(trim($posted['sale_in_file']), 0, 64));
        }
        $form = self::read($posted);
        $error = $form->isBlank() ? null : $this->schedule($product, $form, $posted['editing'] ?? '');
        if ($error !== null) {
            \WC_Admin_Meta_Boxes::add_error(esc_html($error));
            set_transient(self::TYPED . get_current_user_id() . "_$product", $posted, 5 * MINUTE_IN_SECONDS);
        }
    }

    /** Returns why it could not. */
    private function schedule(int $product, PlanForm $form, mixed $editing): ?string
    {
        if (!Checks::guardsBlockCheckout()) {
            return Checks::versionAdvice();
        }
        $shown = $this->table->find(Marks::drop($product));
        $drop = $shown?->isOver(time()) ? null : $shown;
        if (($drop->sale ?? '') !== $editing) {
            return __('The drop has ended or changed since you opened this page, so the Drop tab was not saved.', 'flashgate');
        }
        $sale = $drop->sale ?? Drop::newId($product);
        $guarded = Marks::drop($product) !== null || Marks::saleInFile($product) !== null;
        if (!$guarded) {
            // Even with a mistake in the form: the product may be published by this very request.
            Marks::guardForDrop($product, $sale);
        }
        $listing = $this->catalog->listing($product);
        try {
            $plan = $form->read($drop?->plan, array_values($listing->offers), wp_timezone(), time());
        } catch (Mistake $mistake) {
            return __('The drop was not saved.', 'flashgate') . ' ' . self::wording($mistake);
        }
        if ($drop === null) {
            $this->table->end($product);
        }
        Marks::guardForDrop($product, $sale);
        Settings::householdKey(); // before two winners could each make one
        if ($plan->entriesOpenAt !== null) {
            $this->raffles->follow($sale, $listing->title, $plan->entriesOpenAt);
        }
        $this->table->put(new Drop($sale, $product, $plan));
        $this->drops->sync($sale);
        return null;
    }

    private function end(string $action): void
    {
        $product = absint($_GET['product'] ?? 0);
        if (get_post_type($product) !== 'product' || !current_user_can('edit_post', $product)) {
            wp_die(esc_html__('You may not edit this product.', 'flashgate'), 403);
        }
        check_admin_referer(self::nonceAction($action, $product));
        $this->table->end($product);
        $drop = $this->table->latestOf($product);
        if ($drop !== null) {
            $this->drops->sync($drop->sale);
        }
        if ($action === self::RELEASE) {
            $this->release($product);
        }
        wp_safe_redirect(get_edit_post_link($product, 'url') . '#flashgate_drop');
        exit;
    }

    /** A winner's unpaid order holds none of the shop's stock, so an ordinary customer could buy the same unit. */
    private function release(int $product): void
    {
        $counted = array_filter($this->catalog->listing($product)->offers, static fn (Offer $offer): bool => $offer->stock !== null);
        if ($counted !== [] && $this->drops->awaitsWinners($product)) {
            \WC_Admin_Meta_Boxes::add_error(
                esc_html__('Winners can still pay, so the product stays guarded. Try again after their time to pay.', 'flashgate'),
            );
            return;
        }
        Marks::clear($product);
        DropPage::retire($product);
    }

    private static function nonceAction(string $action, int $product): string
    {
        return "$action $product " . (Marks::drop($product) ?? Marks::saleInFile($product));
    }

    /** @param array<array-key, mixed> $posted */
    private static function read(array $posted): PlanForm
    {
        $text = static fn (mixed $value): string => is_string($value) ? trim($value) : '';
        return new PlanForm(
            $text($posted['start'] ?? ''),
            $text($posted['end'] ?? ''),
            array_map($text, is_array($posted['units'] ?? null) ? $posted['units'] : []),
            $text($posted['per_buyer'] ?? ''),
            $text($posted['per_minute'] ?? ''),
            $text($posted['per_household'] ?? ''),
            $text($posted['entries_open'] ?? ''),
            new TiersForm(
                isset($posted['new_last']),
                $text($posted['regular_orders'] ?? ''),
                $text($posted['regular_chances'] ?? ''),
                $text($posted['members'] ?? ''),
                array_values(array_intersect(array_keys(DropTab::roles()), array_map($text, (array) ($posted['roles'] ?? [])))),
                $text($posted['message'] ?? ''),
            ),
        );
    }

    private static function wording(Mistake $mistake): string
    {
        return match ($mistake->getMessage()) {
            Mistake::START => __('The start must be a time that is still to come.', 'flashgate'),
            Mistake::END => __('The end must be a time after the start that is still to come.', 'flashgate'),
            Mistake::UNITS => __('Units must be a whole number. Give one wherever the shop does not track the stock.', 'flashgate'),
            Mistake::PER_BUYER => __('Units for each buyer must be a whole number from 1.', 'flashgate'),
            Mistake::PER_MINUTE => sprintf(
                /* translators: %d: a number of winners */
                __('Winners a minute must be a whole number from 1 to %d.', 'flashgate'),
                PlanForm::MAX_PER_MINUTE,
            ),
            Mistake::PER_HOUSEHOLD => sprintf(
                /* translators: %d: a number of units */
                __('Units for each household must be empty, or a whole number from the units for each buyer up to %d.', 'flashgate'),
                PlanForm::MAX_PER_HOUSEHOLD,
            ),
            Mistake::ENTRIES_OPEN => __('Entries must open before the start, and the start must be still to come.', 'flashgate'),
            /* translators: %d: a number of units */
            Mistake::PER_ENTRANT => sprintf(__('A raffle gives each buyer at most %d units.', 'flashgate'), PlanForm::MAX_PER_ENTRANT),
            Mistake::REGULARS => sprintf(
                /* translators: %d: a number of chances */
                __('A regular needs a whole number of paid orders from 1, and gets from 2 to %d chances.', 'flashgate'),
                TiersForm::MAX_CHANCES,
            ),
            Mistake::MEMBERS => __('Tick the members\' roles and choose what members get, or do neither.', 'flashgate'),
            /* translators: %d: a number of characters */
            Mistake::MESSAGE => sprintf(__('The message can have up to %d characters.', 'flashgate'), TiersForm::MAX_MESSAGE),
        };
    }
}
