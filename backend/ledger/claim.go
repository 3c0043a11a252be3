package ledger

import (
	"context"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// maxBuyersOrders bounds the orders of one buyer that a claim reads, the newest first.
const maxBuyersOrders = 1000

// LostReference stands for the reference of a claim that the database forgot, and that only Redis showed.
const LostReference = "(lost)"

// withReference goes by the index of references, which has only claimed orders. COALESCE is explained at searchFor.
const withReference = "WHERE COALESCE(sale_id, '') = ? AND reference = ? AND claimed_at IS NOT NULL"

var (
	refuseWebhookSale     = reply.New(reply.Conflict, "This sale has no checkout_url, so it makes no reservations to claim.")
	refuseRecovering      = reply.New(reply.Unavailable, "The sale is being recovered. Send the same request again in a few seconds.")
	refuseStoppedSale     = reply.New(reply.Unavailable, "The sale is stopped until an operator recovers it, since a reservation that looks open may be paid for.")
	refuseUnknownCheckout = reply.New(reply.UnknownCheckout, "No order of this sale has this reference. It was never claimed, or was released or replaced.")
	refusePaidCheckout    = reply.New(reply.Conflict, "The checkout is paid, so it cannot be released. For a refund, cancel it.")
)

// RefuseStopped is the answer to a call that a stopped sale cannot decide.
func RefuseStopped(cause sale.Cause) *reply.Problem {
	if cause.NeedsOperator() {
		return refuseStoppedSale
	}
	return refuseRecovering
}

// Checkout is the orders of one reference, and all whose deadline has just changed.
type Checkout struct {
	Orders      []Order
	Rescheduled []Order
}

// Claim gives a reference exactly the orders that a claim asks for, or else changes nothing. A refusal is a *reply.Problem.
// witnessed is a version that the sale has had. A database that is behind it may have lost a payment, and decides nothing.
func (l *Ledger) Claim(ctx context.Context, saleID string, claim sale.Claim, witnessed int64) (done Checkout, err error) {
	var commit Commit
	err = l.transact(ctx, func(tx session) error {
		var locked []Sale
		var held, buyers []Order
		err := tx.pipeline(ctx,
			into(&locked, scanSale, statement{text: selectSale + tx.locking("FOR UPDATE"), args: []any{saleID}}),
			into(&held, scanOrder, statement{text: selectOrders + withReference, args: []any{saleID, claim.Reference}}),
			into(&buyers, scanOrder, searchFor(saleID, Page{Buyer: claim.Buyer, NewestFirst: true, Limit: maxBuyersOrders})))
		switch {
		case err != nil:
			return err
		case len(locked) == 0:
			return ErrUnknownSale
		case locked[0].Unsupported != nil:
			return locked[0].Unsupported
		case !locked[0].Terms.Reserves():
			return refuseWebhookSale
		case locked[0].Version < witnessed:
			return refuseStoppedSale
		}
		slices.SortFunc(held, byAge)
		slices.Reverse(buyers)
		now := l.now()
		if done, err = planClaim(claim, held, buyers, now); err != nil {
			return err
		} else if locked[0].Stopped != "" && len(done.Rescheduled) > 0 {
			return RefuseStopped(locked[0].Stopped)
		}
		after := locked[0].Version
		err = l.reschedule(ctx, tx, &locked[0], done.Rescheduled, now)
		commit = Commit{SaleID: saleID, After: after, Version: locked[0].Version}
		return err
	})
	if err == nil {
		l.announce(ctx, commit)
	}
	return done, err
}

// Release gives a reference's unpaid orders back to their buyer, and returns them.
func (l *Ledger) Release(ctx context.Context, saleID, reference string) (released []Order, err error) {
	err = l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		held, err := tx.ordersWith(ctx, saleID, reference)
		if err != nil {
			return err
		} else if slices.ContainsFunc(held, isPaid) {
			return refusePaidCheckout
		}
		now := l.now()
		released = slices.DeleteFunc(held, isClosed)
		for i := range released {
			released[i].release(now)
		}
		return l.reschedule(ctx, tx, locked, released, now)
	})
	return released, err
}

// EndCheckout marks all of a reference's orders paid or cancelled. If one of them is closed, none is marked paid.
func (l *Ledger) EndCheckout(ctx context.Context, saleID, reference string, to sale.OrderState) (orders []Order, err error) {
	err = l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		if orders, err = tx.ordersWith(ctx, saleID, reference); err != nil {
			return err
		} else if len(orders) == 0 {
			return refuseUnknownCheckout
		}
		if at := slices.IndexFunc(orders, isClosed); at >= 0 && to == sale.Paid {
			return reply.Newf(reply.OrderClosed, "Order %s is already %s, and its units went back on sale.", orders[at].ID, orders[at].State)
		}
		changes := make([]Change, len(orders))
		for i := range orders {
			changes[i] = Change{OrderID: orders[i].ID, To: to}
		}
		results, err := l.change(ctx, tx, locked, changes, false)
		for i := range results {
			orders[i] = results[i].Order
		}
		return err
	})
	return orders, err
}

// markLostClaims finds, among new rows, the reservations that were salvaged from Redis with no deadline. Each had been
// claimed. It stays so, because the shop may have been paid for it, and an operator is shown it as an old claim.
func (s session) markLostClaims(ctx context.Context, terms *sale.Terms, stored []sale.Order, now time.Time) error {
	var ids []string
	for _, order := range stored {
		if terms.Reserves() && order.State == sale.Confirmed && order.PayBy.IsZero() {
			ids = append(ids, order.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return s.exec(ctx, "UPDATE flashgate_orders SET reference = ?, claimed_at = ?, unclaimed_pay_by = ? WHERE id IN "+placeholders(len(ids)),
		append([]any{LostReference, now, now.Add(terms.PayWithin)}, arguments(ids)...)...)
}

// ordersWith lists a reference's orders, oldest first.
func (s session) ordersWith(ctx context.Context, saleID, reference string) ([]Order, error) {
	orders, err := collect(ctx, s, scanOrder, selectOrders+withReference, saleID, reference)
	slices.SortFunc(orders, byAge)
	return orders, err
}

// OldClaims counts, by sale, the unpaid orders that were claimed at least that long ago.
func (l *Ledger) OldClaims(ctx context.Context, age time.Duration) (map[string]int64, error) {
	return byIndex(ctx, l, func(s session) (map[string]int64, error) {
		return s.sums(ctx, `SELECT COALESCE(sale_id, ''), COUNT(*) FROM flashgate_orders WHERE state = 'confirmed' AND claimed_at <= ? GROUP BY 1`,
			l.now().Add(-age))
	})
}
