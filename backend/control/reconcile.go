package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Reconcile brings Redis up to the database for one sale, or stops the sale if the two disagree. Head and stamp
// were read at different moments, so they only raise the suspicion; the verdict is reached under the sale's lock.
func (c *Control) Reconcile(ctx context.Context, head ledger.Head, stamp sale.Stamp) error {
	if stamp.Relayed < head.Relayed && stamp.Epoch == head.Epoch && disagreement(head, stamp) == "" {
		if err := c.Replay(ctx, head.ID); err != nil {
			return err
		}
	}
	if stamp.Relayed > head.Relayed && head.Stopped == "" {
		if err := c.stopIfChangesAreLost(ctx, head.ID, stamp); err != nil {
			return err
		}
	}
	switch {
	case !head.Seeded:
		return c.seed(ctx, head.ID)
	case head.Stopped != "" && !selling(stamp):
		return nil
	case head.Stopped == "" && disagreement(head, stamp) == "" && head.Revision == stamp.Revision && !awaitsExpiry(head, stamp):
		return nil
	default:
		return c.reconcileLocked(ctx, head.ID)
	}
}

func (c *Control) reconcileLocked(ctx context.Context, id string) error {
	_, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		inRedis := c.Stock.Sale(id)
		stamp, err := inRedis.Stamp(ctx)
		if err != nil || c.Archived(s.Head) || !s.Seeded {
			return err
		}
		if s.Stopped == "" {
			if s.Stopped, err = c.catchUp(ctx, s, stamp); err != nil || s.Stopped == "" {
				return err
			}
			c.LogStopped(id, s.Stopped)
		}
		if selling(stamp) {
			return inRedis.Stop(ctx, stamp.Epoch, s.Stopped)
		}
		return nil
	})
	return err
}

// stopIfChangesAreLost is for a database that went back in time and kept all orders, but not that one was paid or
// cancelled. The sale would go on to expire a paid order, or to refuse a unit that Redis has sold again.
func (c *Control) stopIfChangesAreLost(ctx context.Context, id string, stamp sale.Stamp) error {
	if lost, err := c.Ledger.HasLostRelays(ctx, id, stamp.Epoch, stamp.Relayed); err != nil || !lost {
		return err
	}
	const reason = "the database has lost changes of orders, such as payments; compare them with the shop's, then recover"
	return c.Stock.Sale(id).Stop(ctx, stamp.Epoch, reason) // the next comparison notes it in the database, and logs it
}

// LogStopped tells the operator that a sale needs them.
func (c *Control) LogStopped(id, reason string) {
	c.Log.Error("a sale is stopped because Redis and the database disagree",
		zap.String("sale", id), zap.String("reason", reason), zap.String("fix", "flashgate sale recover "+id))
}

// catchUp applies what Redis has missed. It returns a reason if the sale must stop instead.
func (c *Control) catchUp(ctx context.Context, s *ledger.Sale, stamp sale.Stamp) (string, error) {
	if reason := disagreement(s.Head, stamp); reason != "" {
		return reason, nil
	}
	if stamp.Revision > s.Revision {
		// Redis took a change that the database then did not commit. The database decides.
		c.advance(s, stamp.Revision)
	}
	var sold stock.SoldError
	if err := c.push(ctx, s, false); errors.As(err, &sold) {
		if stamp.Relayed < s.Relayed {
			return "", nil // another worker is still replaying the orders that gave those units back
		}
		return fmt.Sprintf("Redis has sold %d units, more than the database's total", sold.Units), nil
	} else if err != nil {
		return "", err
	}
	if awaitsExpiry(s.Head, stamp) {
		return "", c.Stock.Sale(s.ID).Retire(ctx, s.Revision, s.ExpiresAt)
	}
	return "", nil
}

func disagreement(head ledger.Head, stamp sale.Stamp) string {
	switch {
	case stamp.Epoch == 0:
		return "Redis does not have the sale"
	case stamp.Epoch != head.Epoch:
		return fmt.Sprintf("Redis has epoch %d of the sale, and the database has epoch %d", stamp.Epoch, head.Epoch)
	case stamp.Stopped != "":
		return stamp.Stopped
	case !stamp.Ready() && head.OrderCount > 0:
		return "Redis has only part of the sale"
	case stamp.Won < max(head.HighestNumber, head.OrderCount):
		return "Redis has forgotten orders that the database has"
	case stamp.Stored > head.HighestNumber:
		return "the database has lost orders that it had stored"
	default:
		return ""
	}
}

func selling(stamp sale.Stamp) bool { return stamp.Ready() && stamp.Stopped == "" }

func awaitsExpiry(head ledger.Head, stamp sale.Stamp) bool {
	return !head.ExpiresAt.IsZero() && head.ExpiresAt.UnixMilli() != stamp.ExpiresAt
}

// ReconcileStray deals with a sale that Redis lists and that is not live in the database. It reports whether the sale
// is stopped, and so needs an operator.
func (c *Control) ReconcileStray(ctx context.Context, id string) (stopped bool, err error) {
	stamp, err := c.Stock.Sale(id).Stamp(ctx)
	if err != nil {
		return false, err
	}
	stored, err := c.Ledger.Sale(ctx, id)
	unknown := errors.Is(err, ledger.ErrUnknownSale)
	switch {
	case err != nil && !unknown:
		return false, err
	case unknown && stamp.Epoch == 0:
		// It has no keys. Any that appear from now on are those of a new sale under its id.
		return false, c.Stock.Unlist(ctx, id)
	case !unknown && c.Archived(stored.Head) && stored.Terms.Rehearsal:
		return false, c.Discard(ctx, id)
	case !unknown && c.Archived(stored.Head):
		if err := c.Ledger.DropRelays(ctx, id); err != nil {
			return false, err
		}
		return false, c.Stock.Discard(ctx, id)
	case unknown && selling(stamp):
		const reason = "the database does not have the sale; declare it again, then recover it"
		c.LogStopped(id, reason)
		return true, c.Stock.Sale(id).Stop(ctx, stamp.Epoch, reason)
	default:
		return unknown && stamp.Stopped != "", nil
	}
}

// Recognises reports whether Redis has some sale exactly as this database gave it. A revision is a time in
// milliseconds, so no other database would have the same.
func (c *Control) Recognises(ctx context.Context) bool {
	heads, _ := c.Ledger.Heads(ctx, c.Horizon())
	stamps, _ := c.Stock.Stamps(ctx, ledger.IDs(heads))
	return slices.ContainsFunc(heads, func(head ledger.Head) bool {
		return stamps[head.ID].Epoch == head.Epoch && stamps[head.ID].Revision == head.Revision
	})
}
