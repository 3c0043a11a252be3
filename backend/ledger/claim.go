package ledger

import (
	"context"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// LostReference stands for the reference of a claim that the database forgot, and that only Redis showed.
const LostReference = "(lost)"

// withReference goes by the index of references, which has only claimed orders. COALESCE is explained at searchFor.
const withReference = "WHERE COALESCE(sale_id, '') = ? AND reference = ? AND claimed_at IS NOT NULL"

var (
	refuseWebhookSale     = reply.New(reply.Conflict, "This sale has no checkout_url, so it makes no reservations to claim.")
	refuseRecovering      = reply.New(reply.Unavailable, "The sale is being recovered. Send the same request again in a few seconds.")
	refuseStoppedSale     = reply.New(reply.Unavailable, "The sale is stopped until an operator recovers it, since a reservation that looks open may be paid for.")
	refuseUnknownCheckout = reply.New(reply.UnknownCheckout, "No order has this reference. It was never claimed, or was released or replaced.")
	refusePaidCheckout    = reply.New(reply.Conflict, "The checkout is paid, so it cannot be released. For a refund, cancel it.")
)

// RefuseStopped is the answer to a call that a stopped sale cannot decide.
func RefuseStopped(cause sale.Cause) *reply.Problem {
	if cause.NeedsOperator() {
		return refuseStoppedSale
	}
	return refuseRecovering
}

// Claimed is the orders of one reference, and all whose deadline has just changed.
type Claimed struct {
	Orders      []Order
	Rescheduled []Order
}

// Claim gives a reference exactly the orders that a claim asks for, or else changes nothing. A refusal is a *reply.Problem.
// For a whole cart, offers are those of its SKUs. witnessed returns a version that a sale has had. A database that is behind
// it may have lost a payment, and decides nothing.
func (l *Ledger) Claim(ctx context.Context, of sale.Checkout, claim sale.Claim, offers []Offer, witnessed func(saleID string) int64) (done Claimed, err error) {
	versions := map[string]int64{}
	c := &checkout{
		Checkout: of, buyer: claim.Buyer, dryRun: claim.DryRun,
		bears:   func(o Order) bool { return of.SaleID != "" || bearsOn(o, claim, offers) },
		prepare: func(saleID string) { versions[saleID] = witnessed(saleID) },
	}
	err = l.withCheckout(ctx, c, func(tx session) error {
		for i := range c.sales {
			if locked := &c.sales[i]; !locked.Terms.Reserves() {
				return refuseWebhookSale
			} else if locked.Version < versions[locked.ID] {
				return refuseStoppedSale
			}
		}
		// A shop may repeat the claim of a paid order after its buyer was erased.
		if err := tx.recognise(ctx, c.held, claim.Buyer); err != nil {
			return err
		}
		wanted, err := narrow(claim, offers, c.held)
		if err != nil {
			return err
		}
		now := l.now()
		if done, err = planClaim(of, wanted, c.held, c.buyers, now); err != nil {
			return err
		}
		for i := range c.sales {
			if err := l.storeClaim(ctx, tx, &c.sales[i], done, claim, now); err != nil {
				return err
			}
		}
		return nil
	})
	if claim.DryRun {
		done.Rescheduled = nil
	}
	return done, err
}

// storeClaim writes what a claim changes in one of its sales. A stopped sale lets only a claim pass that changes nothing.
func (l *Ledger) storeClaim(ctx context.Context, tx session, locked *Sale, plan Claimed, claim sale.Claim, now time.Time) error {
	orders := ofSale(locked.ID, plan.Rescheduled)
	marking, err := tx.planMarks(ctx, locked, plan, claim.Marks)
	switch {
	case err == nil && len(orders) == 0 && len(marking) == 0:
		return nil
	case locked.Stopped != "":
		return RefuseStopped(locked.Stopped)
	case err != nil || claim.DryRun:
		return err
	default:
		return l.reschedule(ctx, tx, locked, orders, now, marking...)
	}
}

// Release gives a reference's unpaid orders back to their buyer, and returns them.
func (l *Ledger) Release(ctx context.Context, of sale.Checkout) (released []Order, err error) {
	c := &checkout{Checkout: of}
	err = l.withCheckout(ctx, c, func(tx session) error {
		if slices.ContainsFunc(c.held, isPaid) {
			return refusePaidCheckout
		}
		now := l.now()
		released = slices.DeleteFunc(c.held, isClosed)
		var entries []Entry
		for i, before := range released {
			released[i].release(now)
			entries = appendOrderEntry(ctx, entries, &before, &released[i])
		}
		if err := l.record(ctx, tx, entries...); err != nil {
			return err
		}
		return c.bySale(released, func(locked *Sale, orders []Order) error { return l.reschedule(ctx, tx, locked, orders, now) })
	})
	return released, err
}

// EndCheckout marks all of a reference's orders paid or cancelled. If one of them is lost, none is marked paid.
func (l *Ledger) EndCheckout(ctx context.Context, of sale.Checkout, to sale.OrderState) (ended []Order, err error) {
	c := &checkout{Checkout: of}
	err = l.withCheckout(ctx, c, func(tx session) error {
		if len(c.held) == 0 {
			return refuseUnknownCheckout
		}
		if at := slices.IndexFunc(c.held, isLost); at >= 0 && to == sale.Paid {
			return reply.Newf(reply.OrderClosed, "Order %s is already %s, and its units went back on sale.", c.held[at].ID, c.held[at].State)
		}
		ended = nil
		return c.bySale(c.held, func(locked *Sale, orders []Order) error {
			changes := make([]Change, len(orders))
			for i := range orders {
				changes[i] = Change{OrderID: orders[i].ID, To: to}
			}
			results, err := l.change(ctx, tx, locked, changes, false)
			for i := range results {
				ended = append(ended, results[i].Order)
			}
			return err
		})
	})
	slices.SortFunc(ended, byAge)
	return ended, err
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

// OldClaims counts, by sale, the unpaid orders that were claimed at least that long ago.
func (l *Ledger) OldClaims(ctx context.Context, age time.Duration) (map[string]int64, error) {
	return byIndex(ctx, l, func(s session) (map[string]int64, error) {
		return s.sums(ctx, `SELECT COALESCE(sale_id, ''), COUNT(*) FROM flashgate_orders WHERE state = 'confirmed' AND claimed_at <= ? GROUP BY 1`,
			l.now().Add(-age))
	})
}
