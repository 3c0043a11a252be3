package ledger

import (
	"context"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// rescheduled is an event for Redis alone.
const rescheduled Event = "order.rescheduled"

func (o *Order) overdue(now time.Time) bool {
	return o.State == sale.Confirmed && !o.PayBy.IsZero() && !o.PayBy.After(now)
}

// claim keeps the time of an earlier claim that it takes over, so that a new cart buys no more time.
func (o *Order) claim(by sale.Checkout, now time.Time) {
	if o.Reference == "" {
		o.ClaimedAt, o.unclaimedPayBy, o.PayBy = now, o.PayBy, time.Time{}
	}
	o.Reference, o.claimedBy = by.Reference, by.Shop
	o.noteRescheduled(now)
}

func (o *Order) release(now time.Time) {
	o.Reference, o.claimedBy, o.ClaimedAt, o.PayBy, o.unclaimedPayBy = "", "", time.Time{}, o.unclaimedPayBy, time.Time{}
	o.noteRescheduled(now)
}

func (o *Order) noteRescheduled(now time.Time) {
	o.UpdatedAt = now
	o.DeadlineChanges++
}

// reschedule stores the claims and deadlines of orders, together with any other updates, and has Redis follow.
func (l *Ledger) reschedule(ctx context.Context, tx session, locked *Sale, orders []Order, now time.Time, updates ...statement) error {
	var events []any
	var unclaimed []string
	for i := range orders {
		o := &orders[i]
		if o.Reference == "" {
			unclaimed = append(unclaimed, o.ID)
		}
		updates = append(updates, statement{
			text: `UPDATE flashgate_orders SET reference = ?, claimed_by = ?, claimed_at = ?, pay_by = ?, unclaimed_pay_by = ?, deadline_changes = ?,
				updated_at = ? WHERE id = ?`,
			args: []any{o.Reference, o.claimedBy, o.ClaimedAt, o.PayBy, o.unclaimedPayBy, o.DeadlineChanges, now, o.ID},
		})
		events = appendEvent(events, o.SaleID, &o.Order, toRedis, rescheduled, now)
	}
	return tx.pipeline(ctx, slices.Concat(updates, locked.freeMarks(unclaimed), tx.inserts("flashgate_outbox", eventColumns, events), l.nextVersion(locked))...)
}

// Extend gives an unpaid order until payBy, unless it has longer already. A claimed one has no deadline, and gets this
// one if it is released.
func (l *Ledger) Extend(ctx context.Context, saleID, id string, payBy time.Time) (extended Order, err error) {
	err = l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		found, err := tx.orders(ctx, []string{id})
		if err != nil {
			return err
		} else if found[id] == nil || found[id].SaleID != saleID {
			return ErrUnknownOrder
		}
		if err := tx.annotate(ctx, found); err != nil {
			return err
		}
		extended = *found[id]
		deadline := &extended.PayBy
		if extended.Reference != "" {
			deadline = &extended.unclaimedPayBy
		}
		if isClosed(extended) {
			return reply.Newf(reply.OrderClosed, "The order is already %s, and its units went back on sale.", extended.State)
		} else if isPaid(extended) || locked.Terms.PayWithin == 0 || !payBy.After(*deadline) {
			return nil
		}
		now := l.now()
		*deadline = payBy
		extended.noteRescheduled(now)
		if err := l.record(ctx, tx, appendOrderEntry(ctx, nil, found[id], &extended)...); err != nil {
			return err
		}
		return l.reschedule(ctx, tx, locked, []Order{extended}, now)
	})
	return extended, err
}
