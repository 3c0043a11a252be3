package control

import (
	"context"
	"errors"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

var (
	refuseDeletingOpen    = reply.New(reply.Conflict, "The sale is open. End it first, with `flashgate sale extend ID --ends-at now`.")
	refuseDeletingUnheard = reply.New(reply.Conflict, "The sale was recovered without one node's journal, which may have an order of it. So it cannot be deleted.")
)

// Discard removes a sale from both stores. Unless it is a rehearsal, it must not be open, nor have an order anywhere.
func (c *Control) Discard(ctx context.Context, id string) error {
	if !sale.ValidID(id) {
		return sale.RefuseUnknownSale
	}
	return c.discard(ctx, id, func(s *ledger.Sale) error {
		if s.Terms.Rehearsal {
			return nil
		}
		if !s.Paused && !c.Archived(s.Head) {
			if err := refuseHarmToEntries(s, &s.Terms, nil); err != nil {
				return err
			}
		}
		return c.closeUnused(ctx, s)
	})
}

// discard removes a sale if prepare, which has it locked, allows it.
func (c *Control) discard(ctx context.Context, id string, prepare func(*ledger.Sale) error) error {
	if _, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if err := prepare(s); err != nil {
			return err
		}
		// Marked first, so that no worker takes the missing keys for a Redis that forgot them.
		s.ExpiresAt = c.Now()
		return nil
	}); err != nil {
		return refusal(err)
	}
	// Under the lock, since another call may have finished the deletion, and the keys would then be a new sale's.
	if _, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		switch {
		case s.ExpiresAt.IsZero():
			return nil
		case s.Terms.Rehearsal: // which gateways forget as soon as it is unlisted
			return c.Stock.Discard(ctx, id)
		default:
			return c.Stock.Delete(ctx, id, s.Epoch)
		}
	}); err != nil {
		return refusal(err)
	}
	return refusal(c.Ledger.Delete(ctx, id))
}

// closeUnused makes sure that a locked sale has no order, and will get none.
func (c *Control) closeUnused(ctx context.Context, s *ledger.Sale) error {
	switch {
	case s.OrderCount > 0:
		return ledger.ErrHasOrders
	case len(s.Recovery.Silent) > 0 && !c.Now().Before(s.Terms.StartsAt):
		return refuseDeletingUnheard
	case c.Archived(s.Head):
		return nil
	}
	// After a loss, Redis or a journal may have orders that the database lacks.
	if err := c.refuseIfInDoubt(ctx, s); err != nil {
		return err
	}
	status, err := c.Stock.Sale(s.ID).Status(ctx)
	if err != nil {
		return err
	}
	switch state := status.State(c.Now()); {
	case status.Won > 0:
		return ledger.ErrHasOrders
	case status.Revision != s.Revision:
		return reply.New(reply.Unavailable, "A change of the sale is still on its way to Redis. Send the same request again.")
	case status.Ended || status.Paused || state == sale.SoldOut:
		return nil // only a change could reopen it, and that needs the lock
	case state == sale.Open:
		return refuseDeletingOpen
	}
	// Only Redis's clock decides whether it has opened or ended meanwhile.
	s.Paused = true
	c.advance(s, s.Revision)
	if err = c.push(ctx, s, true); errors.Is(err, stock.ErrOpened) {
		return refuseDeletingOpen
	}
	return err
}
