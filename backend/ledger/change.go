package ledger

import (
	"context"
	"time"

	"flashgate/internal/sale"
)

// Change asks to move an order to a state.
type Change struct {
	OrderID    string
	To         sale.OrderState
	From       sale.OrderState // if set, an order in any other state stays as it is
	IfClaimant *string         // if set, an order with any other reference stays as it is
	IfOverdue  bool            // the order stays as it is if it has been claimed or extended meanwhile
	PaymentURL string          // with Confirmed
	Failure    string          // with Failed
}

// Expects reports whether an order has the state and the reference that the change asks for, if it asks for any.
func (c *Change) Expects(order *Order) bool {
	return (c.From == "" || c.From == order.State) && (c.IfClaimant == nil || *c.IfClaimant == order.Reference)
}

// Changed is an order after a Change, which may have found it in a state that it cannot leave that way.
type Changed struct {
	Order
	Moved bool
}

// Change applies changes to the orders of one sale, in one transaction. Unknown orders are left out of the
// result. With announce, the shop is told of orders that expire or are cancelled, and of what becomes of entries.
func (l *Ledger) Change(ctx context.Context, saleID string, changes []Change, announce bool) (results []Changed, err error) {
	err = l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		if results, err = l.change(ctx, tx, locked, changes, announce); err != nil {
			return err
		}
		byID := make(map[string]*Order, len(results))
		for i := range results {
			byID[results[i].ID] = &results[i].Order
		}
		return tx.annotate(ctx, byID)
	})
	return results, err
}

func (l *Ledger) change(ctx context.Context, tx session, locked *Sale, changes []Change, announce bool) ([]Changed, error) {
	ids := make([]string, len(changes))
	for i := range changes {
		ids[i] = changes[i].OrderID
	}
	orders, err := tx.orders(ctx, ids)
	if err != nil {
		return nil, err
	}

	now := l.now()
	moved := map[string]*Order{}
	var results []Changed
	var events []any
	var entries []Entry
	var dequeued []sale.Order
	for _, change := range changes {
		order := orders[change.OrderID]
		if order == nil || order.SaleID != locked.ID {
			continue
		}
		allowed := order.State.CanBecome(change.To) && change.Expects(order) && (!change.IfOverdue || order.overdue(now))
		if allowed {
			before := *order
			order.State, order.UpdatedAt, order.Failure = change.To, now, change.Failure
			if change.To == sale.Confirmed {
				confirm(&order.Order, &locked.Terms, now)
				order.PaymentURL = change.PaymentURL
			}
			if moved[order.ID] = order; before.State == sale.Queued {
				dequeued = append(dequeued, order.Order)
			}
			entries = appendOrderEntry(ctx, entries, &before, order)
			event := Event("order." + string(change.To))
			events = appendEvent(events, locked.ID, &order.Order, toRedis, event, now)
			if announce && locked.Terms.UsesWebhook() && (event == OrderExpired || event == OrderCancelled) {
				events = appendEvent(events, locked.ID, &order.Order, toWebhook, event, now)
			}
		}
		results = append(results, Changed{Order: *order, Moved: allowed})
	}
	if err := tx.rewrite(ctx, moved, now); err != nil {
		return nil, err
	}
	if err := tx.giveBack(ctx, locked, moved, now); err != nil {
		return nil, err
	}
	if err := l.decideEntries(ctx, tx, locked, dequeued, onLeavingTheQueue, announce); err != nil {
		return nil, err
	}
	if err := l.record(ctx, tx, entries...); err != nil {
		return nil, err
	}
	if err := tx.insert(ctx, "flashgate_outbox", eventColumns, events); err != nil || len(moved) == 0 {
		return results, err
	}
	return results, tx.pipeline(ctx, l.nextVersion(locked)...)
}

// rewrite stores changed orders, in one statement for all that end up alike.
func (s session) rewrite(ctx context.Context, moved map[string]*Order, now time.Time) error {
	type columns struct {
		state               sale.OrderState
		payBy               time.Time
		paymentURL, failure string
	}
	alike := map[columns][]any{}
	for id, order := range moved {
		set := columns{order.State, order.PayBy, order.PaymentURL, order.Failure}
		alike[set] = append(alike[set], id)
	}
	for set, ids := range alike {
		if err := s.exec(ctx, `UPDATE flashgate_orders SET state = ?, updated_at = ?, pay_by = ?, payment_url = ?, failure = ?
			WHERE id IN `+placeholders(len(ids)), append([]any{string(set.state), now, set.payBy, set.paymentURL, set.failure}, ids...)...); err != nil {
			return err
		}
	}
	return nil
}

// giveBack returns the units of those changed orders that are now closed. Only a cancellation can close one that has marks.
func (s session) giveBack(ctx context.Context, locked *Sale, moved map[string]*Order, now time.Time) error {
	freed := map[string]int64{}
	var cancelled []string
	for id, order := range moved {
		if !order.State.Live() {
			freed[order.Variant] += order.Kept()
		}
		if order.State == sale.Cancelled {
			cancelled = append(cancelled, id)
		}
	}
	for variant, units := range freed {
		if err := s.shelve(ctx, locked.ID, variant, units); err != nil {
			return err
		}
	}
	if err := s.pipeline(ctx, locked.freeMarks(cancelled)...); err != nil {
		return err
	}
	// An order.created that is parked or backing off is now moot, and must not hold up order.cancelled.
	// It is woken, to be dropped when leased, because an attempt may be under way.
	return s.wake(ctx, cancelled, now)
}
