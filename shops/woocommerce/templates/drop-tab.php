<?php

/**
 * The Drop tab. DropTab::show fills $view.
 *
 * @var array{state: string, warnings: array<string>, waiting: ?int, figures: array<int, Flashgate\Figures>,
 *     offers: array<int, Flashgate\Offer>, notes: array<int, string>, currency: string, form: Flashgate\PlanForm,
 *     editing: string, started: bool, fixed: bool, roles: array<string, string>, heading: string,
 *     tiers: Flashgate\TiersForm, saleInFile: ?string, endUrl: ?string, releaseUrl: ?string} $view
 */

declare(strict_types=1);

defined('ABSPATH') || exit;

$field = static fn (string $name, string $type, string $label, string $value, string $help, bool $fixed = false)
    => woocommerce_wp_text_input([
        'id' => "flashgate_$name", 'name' => "flashgate[$name]", 'type' => $type, 'label' => $label, 'value' => $value,
        'description' => $help, 'custom_attributes' => ['step' => 'any'] + ($fixed ? ['readonly' => 'readonly'] : []),
    ]);
[$form, $tiers, $fixed] = [$view['form'], $view['tiers'], $view['fixed']];
$disabled = $fixed ? ['disabled' => 'disabled'] : [];
$count = static fn (int $units): string => esc_html(number_format_i18n($units));
/* translators: %s: a timezone */
$startHelp = sprintf(__('All who have joined by then are in the draw. Times are in %s.', 'flashgate'), wp_timezone_string());
?>
<div id="flashgate_drop" class="panel woocommerce_options_panel hidden">
    <div class="options_group">
        <p class="flashgate-state"><?= esc_html($view['state']) ?></p>
        <?php foreach ($view['warnings'] as $warning) : ?>
            <p class="flashgate-warning"><?= esc_html($warning) ?></p>
        <?php endforeach ?>
        <?php if ($view['figures'] !== []) : ?>
            <table class="widefat striped flashgate-figures">
                <thead><tr>
                    <td></td>
                    <th><?= esc_html__('Units', 'flashgate') ?></th>
                    <th><?= esc_html__('Paid', 'flashgate') ?></th>
                    <th><?= esc_html__('Won, not paid yet', 'flashgate') ?></th>
                    <th><?= esc_html__('Left', 'flashgate') ?></th>
                </tr></thead>
                <tbody>
                <?php foreach ($view['figures'] as $id => $figures) : ?>
                    <tr data-offer="<?= $id ?>">
                        <th scope="row"><?= esc_html($view['offers'][$id]->title ?? "#$id") ?></th>
                        <td><?= $count($figures->total) ?></td>
                        <td><?= $count($figures->paid) ?></td>
                        <td><?= $count(max(0, $figures->won() - $figures->paid)) ?></td>
                        <td><?= $count($figures->remaining) ?></td>
                    </tr>
                <?php endforeach ?>
                </tbody>
            </table>
        <?php endif ?>
        <?php if ($view['waiting'] !== null) : ?>
            <p class="flashgate-waiting"><?= esc_html__('Buyers in line:', 'flashgate') ?> <?= $count($view['waiting']) ?></p>
        <?php endif ?>
        <?php if ($view['saleInFile'] !== null) : ?>
            <?php $field('sale_in_file', 'text', __('The sale\'s id', 'flashgate'), $view['saleInFile'], '') ?>
        <?php endif ?>
        <?php if ($view['endUrl'] !== null) : ?>
            <p><a class="button flashgate-end" href="<?= esc_url($view['endUrl']) ?>"
                data-confirm="<?= esc_attr__('End this drop? It cannot be opened again. Its winners can still pay.', 'flashgate') ?>"
                ><?= $view['started'] ? esc_html__('End the drop now', 'flashgate') : esc_html__('Call the drop off', 'flashgate') ?>
            </a></p>
        <?php elseif ($view['releaseUrl'] !== null) : ?>
            <p><a class="button flashgate-release" href="<?= esc_url($view['releaseUrl']) ?>"
                data-confirm="<?= esc_attr__('Let everybody buy this product?', 'flashgate') ?>"
                ><?= esc_html__('Put back on ordinary sale', 'flashgate') ?></a></p>
        <?php endif ?>
    </div>
    <div class="options_group">
        <h4><?= esc_html($view['heading']) ?></h4>
        <input type="hidden" name="flashgate[editing]" value="<?= esc_attr($view['editing']) ?>">
        <?php
        $field('start', 'datetime-local', __('Start', 'flashgate'), $form->start, $startHelp, $fixed);
        $field('end', 'datetime-local', __('End', 'flashgate'), $form->end, '');
        $raffleHelp = __('For a raffle. Customers enter until the start. Winners get an email and 24 hours to pay.', 'flashgate');
        $field('entries_open', 'datetime-local', __('Raffle: entries open', 'flashgate'), $form->entriesOpen, $raffleHelp, $fixed);
        $field('per_buyer', 'number', __('Units for each buyer', 'flashgate'), $form->perBuyer, '', $fixed);
        $homeHelp = __('Over all accounts that share an address, a phone or an email. Empty means no limit.', 'flashgate');
        $field('per_household', 'number', __('Units for each household', 'flashgate'), $form->perHousehold, $homeHelp, $fixed);
        $paceHelp = __('Winners are let in at an even pace, so that the checkout is not rushed.', 'flashgate');
        $field('per_minute', 'number', __('Winners a minute', 'flashgate'), $form->perMinute, $paceHelp);
        ?>
        <table class="widefat striped flashgate-units">
            <thead><tr>
                <td></td>
                <th><?= esc_html__('Price', 'flashgate') ?></th>
                <th><?= esc_html__('In stock', 'flashgate') ?></th>
                <th><?= esc_html__('Units in the drop', 'flashgate') ?></th>
            </tr></thead>
            <tbody>
            <?php foreach ($view['offers'] as $id => $offer) : ?>
                <tr>
                    <th scope="row"><label for="flashgate_units_<?= $id ?>"><?= esc_html($offer->title) ?></label></th>
                    <td><?= $offer->price === null ? '–' : wc_price((float) $offer->price, ['currency' => $view['currency']]) ?></td>
                    <td><?= $offer->stock === null ? esc_html__('Not tracked', 'flashgate') : $count($offer->stock) ?></td>
                    <td>
                        <input type="number" id="flashgate_units_<?= $id ?>" name="flashgate[units][<?= $id ?>]" step="any"
                            value="<?= esc_attr($form->units[$id] ?? '') ?>"
                            placeholder="<?= $offer->stock === null ? '' : esc_attr__('All in stock', 'flashgate') ?>">
                        <span class="description"><?= esc_html($view['notes'][$id]) ?></span>
                    </td>
                </tr>
            <?php endforeach ?>
            </tbody>
        </table>
        <h4><?= esc_html__('Who has what chance', 'flashgate') ?></h4>
        <?php
        woocommerce_wp_checkbox([
            'id' => 'flashgate_new_last', 'name' => 'flashgate[new_last]', 'label' => __('New accounts last', 'flashgate'),
            'value' => wc_bool_to_string($tiers->newLast), 'custom_attributes' => $disabled,
            'description' => __('Accounts that are made after you schedule the drop come behind all others.', 'flashgate'),
        ]);
        $regularHelp = __('Customers with at least this many paid orders get more chances. Empty means that nobody does.', 'flashgate');
        $field('regular_orders', 'number', __('Regulars: paid orders', 'flashgate'), $tiers->regularOrders, $regularHelp, $fixed);
        $field('regular_chances', 'number', __('Regulars: chances', 'flashgate'), $tiers->regularChances, '', $fixed);
        woocommerce_wp_select([
            'id' => 'flashgate_members', 'name' => 'flashgate[members]', 'label' => __('Members', 'flashgate'),
            'value' => $tiers->members, 'custom_attributes' => $disabled,
            'options' => [
                Flashgate\Members::LikeOthers->value => __('No advantage', 'flashgate'),
                Flashgate\Members::First->value => __('Members come first', 'flashgate'),
                Flashgate\Members::Only->value => __('Members only (presale)', 'flashgate'),
            ],
        ]);
        ?>
        <fieldset class="form-field flashgate-roles" <?= disabled($fixed, display: false) ?>>
            <legend><?= esc_html__('Members\' roles', 'flashgate') ?></legend>
            <?php foreach ($view['roles'] as $role => $name) : ?>
                <label><input type="checkbox" name="flashgate[roles][]" value="<?= esc_attr($role) ?>"
                    <?= checked(in_array($role, $tiers->roles, true), display: false) ?>> <?= esc_html($name) ?></label>
            <?php endforeach ?>
        </fieldset>
        <?php
        $messageHelp = __('What the card tells all others in a presale, such as how to become a member.', 'flashgate');
        $field('message', 'text', __('Message for non-members', 'flashgate'), $tiers->message, $messageHelp, $fixed);
        ?>
        <p>
            <button type="submit" class="button button-primary flashgate-save">
                <?= $view['editing'] === '' ? esc_html__('Schedule the drop', 'flashgate') : esc_html__('Save the drop', 'flashgate') ?>
            </button>
            <span class="description"><?= esc_html__('This saves the product too.', 'flashgate') ?></span>
        </p>
    </div>
</div>
