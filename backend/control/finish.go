package control

import (
	"context"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
)

// lastLook is the least time between a sale's last order finishing and its keys expiring.
const lastLook = 5 * time.Second

// Finish sets the expiry of an ended sale's keys, once no order of it is unfinished.
func (c *Control) Finish(ctx context.Context, id string) error {
	status, err := c.Stock.Sale(id).Status(ctx)
	if err != nil || !status.Ended || status.Stopped != "" || status.Backlog > 0 || status.Queued > 0 {
		return err
	}
	if status.Terms.Rehearsal {
		return c.Discard(ctx, id)
	}
	if status.Terms.Raffle != nil {
		if stored, err := c.Ledger.Raffle(ctx, id); err != nil || !stored.Over() {
			return err
		}
	}
	if unfinished, err := c.Ledger.Unfinished(ctx, id); err != nil || unfinished {
		return err
	}
	finished, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if s.Revision == status.Revision && s.Stopped == "" && s.ExpiresAt.IsZero() {
			wait := max(s.Terms.EndsAt.Add(sale.Retention).Sub(c.Now()), lastLook)
			s.ExpiresAt = c.Now().Add(wait).UTC().Round(time.Second)
		}
		return nil
	})
	if err != nil || finished.ExpiresAt.IsZero() {
		return err
	}
	c.Log.Info("a sale is finished", zap.String("sale", id), zap.Time("leaves_redis_at", finished.ExpiresAt))
	_, err = c.reconcileLocked(ctx, id)
	return err
}
