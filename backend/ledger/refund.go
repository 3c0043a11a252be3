package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// refunded is an event for Redis alone.
const refunded Event = "order.refunded"

var refuseUnpaidRefund = reply.New(reply.Conflict, "The checkout is not paid. Report it paid first, or claim fewer items, or cancel it.")

// Refund gives units of a paid checkout back, unless a refund with that id has done so. It returns the checkout's orders.
func (l *Ledger) Refund(ctx context.Context, of sale.Checkout, refund sale.Refund) ([]Order, error) {
	c := &checkout{Checkout: of}
	err := l.withCheckout(ctx, c, func(tx session) error {
		if len(c.held) == 0 {
			return refuseUnknownCheckout
		}
		earlier, err := collect(ctx, tx, scanText, "SELECT id FROM flashgate_refunds WHERE reference = ? AND id = ? AND sale_id IN "+placeholders(len(c.saleIDs)),
			append([]any{of.Reference, refund.ID}, arguments(c.saleIDs)...)...)
		if err != nil || len(earlier) > 0 {
			return err
		}
		now, before := l.now(), slices.Clone(c.held)
		freed, err := planRefund(refund, c.held, now)
		if err != nil {
			return err
		}
		var entries []Entry
		for i := range before {
			entries = appendOrderEntry(ctx, entries, &before[i], &c.held[i])
		}
		if err := l.record(ctx, tx, entries...); err != nil {
			return err
		}
		changed := slices.DeleteFunc(slices.Clone(c.held), func(o Order) bool { return freed[o.ID] == 0 })
		return c.bySale(changed, func(locked *Sale, orders []Order) error {
			writes := tx.inserts("flashgate_refunds", "sale_id, reference, id", []any{locked.ID, of.Reference, refund.ID})
			var events []any
			for _, o := range orders {
				if err := tx.shelve(ctx, locked.ID, o.Variant, freed[o.ID]); err != nil {
					return err
				}
				writes = append(writes, statement{
					text: "UPDATE flashgate_orders SET state = ?, refunded = ?, updated_at = ? WHERE id = ?", args: []any{string(o.State), o.Refunded, now, o.ID},
				})
				if isClosed(o) {
					writes = append(writes, locked.freeMarks([]string{o.ID})...)
				}
				// The order keeps only the time of its last change, and a report needs that of each refund.
				writes = append(writes, tx.inserts("flashgate_refunded_units", "sale_id, variant, made_at, units", []any{locked.ID, o.Variant, now, freed[o.ID]})...)
				events = appendEvent(events, locked.ID, &o.Order, toRedis, refunded, now)
			}
			return tx.pipeline(ctx, slices.Concat(writes, tx.inserts("flashgate_outbox", eventColumns, events), l.nextVersion(locked))...)
		})
	})
	return c.held, err
}

// planRefund takes units from the newest orders, and cancels those that keep none. It returns the units by order.
func planRefund(refund sale.Refund, held []Order, now time.Time) (map[string]int64, error) {
	if slices.ContainsFunc(held, isOpen) {
		return nil, refuseUnpaidRefund
	}
	isHeld := func(sku string) bool { return hasSKU(held, sku) }
	if at := slices.IndexFunc(refund.Uncounted, isHeld); at >= 0 {
		return nil, refuseUncounted(refund.Uncounted[at])
	}
	freed := map[string]int64{}
	for _, sku := range slices.Sorted(maps.Keys(refund.Units)) {
		if !isHeld(sku) {
			continue
		}
		left := refund.Units[sku]
		for i := range slices.Backward(held) {
			if order := &held[i]; order.SKU == sku && isPaid(*order) && left > 0 {
				freed[order.ID] = min(left, order.Kept())
				left -= freed[order.ID]
				if order.Refunded, order.UpdatedAt = order.Refunded+freed[order.ID], now; order.Kept() == 0 {
					order.State = sale.Cancelled
				}
			}
		}
		if left > 0 {
			return nil, reply.With(reply.Newf(reply.WrongQuantity, "The checkout holds %d of this item, and the refund has %d.",
				refund.Units[sku]-left, refund.Units[sku]), "sku", sku)
		}
	}
	return freed, nil
}
