package control

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Reconcile brings Redis up to the database for one sale, or stops the sale if the two disagree. It returns why the sale
// is stopped, if it is. Head and stamp were read at different moments, so they only raise the suspicion; the verdict is
// reached under the sale's lock.
func (c *Control) Reconcile(ctx context.Context, head ledger.Head, stamp sale.Stamp) (sale.Cause, error) {
	if !head.Stopped.BlamesDatabase() && (stamp.Version != head.Version || c.Versions.Seen(head.ID) != head.Version) {
		if err := c.verify(ctx, head); err != nil {
			return head.Stopped, err
		}
	}
	found := disagreement(head, stamp)
	if stamp.Relayed < head.Relayed && found == "" {
		if err := c.Replay(ctx, head.ID); err != nil {
			return head.Stopped, err
		}
	}
	switch {
	case head.Stopped == "" && !head.Seeded:
		return "", c.seed(ctx, head.ID)
	case found == sale.Deposed && stamp.Stopped == sale.Deposed && !head.Stopped.NeedsOperator():
		return found, nil
	case head.Stopped != "" && !stamp.Selling() && !found.Outranks(head.Stopped):
		return head.Stopped, nil
	case head.Stopped == "" && found == "" && head.Revision == stamp.Revision && !awaitsExpiry(head, stamp):
		return stamp.Stopped, nil
	default:
		return c.reconcileLocked(ctx, head.ID)
	}
}

// disagreement compares the stores. A sale that has only moved to another server is none, since the journals decide that.
func disagreement(head ledger.Head, stamp sale.Stamp) sale.Cause {
	// A Redis that has not changed its server cannot have gone back to an earlier epoch. Another master has gone on.
	deposed := !stamp.Moved && (stamp.Stopped == sale.Deposed || stamp.Epoch < head.Epoch && stamp.Selling())
	switch {
	case stamp.Epoch == 0:
		return sale.Missing
	case max(stamp.Epoch, stamp.SeenEpoch) > head.Epoch:
		return sale.DatabaseBehind
	case deposed:
		return sale.Deposed
	case stamp.Epoch < head.Epoch:
		return sale.Forgot
	case stamp.Stored > head.HighestNumber:
		return sale.DatabaseBehind
	case stamp.Stopped == sale.Deposed:
		return sale.Forgot
	case stamp.Stopped != "" && stamp.Stopped != sale.Moved:
		return stamp.Stopped
	case stamp.Won < max(head.HighestNumber, head.OrderCount), !stamp.Ready() && head.OrderCount > 0:
		return sale.Forgot
	default:
		return ""
	}
}

func (c *Control) reconcileLocked(ctx context.Context, id string) (stopped sale.Cause, err error) {
	_, err = c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		inRedis := c.Stock.Sale(id)
		stamp, _, err := inRedis.Check(ctx)
		if err != nil || c.Archived(s.Head) || !s.Seeded && s.Stopped == "" {
			return err
		}
		found := disagreement(s.Head, stamp)
		if found == "" && s.Stopped == "" {
			if found, err = c.catchUp(ctx, s, stamp); err != nil || found == "" {
				stopped = stamp.Stopped
				return err
			}
		}
		// A worker has found a loss that this Redis does not have, so that worker is on another master.
		lostElsewhere := found == "" && stamp.Selling() && s.Stopped.IsLoss() && s.Stopped != sale.Overbooked
		if (found == sale.Deposed || lostElsewhere) && !s.Stopped.NeedsOperator() {
			stopped = sale.Deposed
			c.LogStop(id, stopped)
			return inRedis.Stop(ctx, stamp.Epoch, stopped)
		}
		err = c.stopBoth(ctx, s, stamp, cmp.Or(found, s.Stopped))
		stopped = s.Stopped
		return err
	})
	return stopped, err
}

// stopUnless stops a sale in both stores, unless it turns out under the sale's lock that there is no need.
func (c *Control) stopUnless(ctx context.Context, id string, cause sale.Cause, needless func(*ledger.Sale) bool) error {
	// The stop is committed even if Redis is away. A later comparison carries it there.
	var redisErr error
	_, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if c.Archived(s.Head) || needless != nil && needless(s) {
			return nil
		}
		stamp, _, checkErr := c.Stock.Sale(id).Check(ctx)
		redisErr = errors.Join(checkErr, c.stopBoth(ctx, s, stamp, cause))
		return nil
	})
	return errors.Join(err, redisErr)
}

func (c *Control) stopBoth(ctx context.Context, locked *ledger.Sale, stamp sale.Stamp, cause sale.Cause) error {
	if locked.Stop(cause, c.Now()) {
		c.LogStop(locked.ID, locked.Stopped)
	}
	// A stop in an epoch that is being filled would outlast the rebuild.
	if stamp.Epoch == 0 || locked.Stopped == sale.Rebuilding && stamp.Epoch == locked.Epoch && !stamp.Ready() {
		return nil
	}
	return c.Stock.Sale(locked.ID).Stop(ctx, stamp.Epoch, locked.Stopped)
}

// LogStop tells the operator that a sale has stopped, and whether it needs them.
func (c *Control) LogStop(id string, cause sale.Cause) {
	log := c.Log.With(zap.String("sale", id), zap.String("reason", cause.Describe()))
	switch {
	case cause.NeedsOperator():
		log.Error("a sale is stopped until an operator recovers it", zap.String("fix", "flashgate sale recover "+id))
	case cause.IsLoss() || cause == sale.Deposed:
		log.Warn("a sale is stopped, and will be recovered")
	}
}

// catchUp applies what Redis has missed. It returns a cause if the sale must stop instead.
func (c *Control) catchUp(ctx context.Context, s *ledger.Sale, stamp sale.Stamp) (sale.Cause, error) {
	if stamp.Revision > s.Revision {
		// Redis took a change that the database then did not commit. The database decides.
		c.advance(s, stamp.Revision)
	}
	err := c.push(ctx, s, false)
	if _, soldMore := errors.AsType[stock.SoldError](err); soldMore {
		switch {
		case stamp.Moved:
			return sale.Forgot, nil // that units came back before the total was lowered
		case stamp.Relayed < s.Relayed:
			return "", nil // another worker is still replaying the orders that gave those units back
		default:
			return sale.DatabaseBehind, nil
		}
	}
	if err == nil && awaitsExpiry(s.Head, stamp) {
		err = c.Stock.Sale(s.ID).Retire(ctx, s.Revision, s.ExpiresAt)
	}
	return "", err
}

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
	var deletedEpoch int64
	if unknown {
		deletedEpoch, err = c.Ledger.DeletedEpoch(ctx, id)
	}
	switch {
	case err != nil:
		return false, err
	case unknown && stamp.Epoch == 0:
		// It has no keys. Any that appear from now on are those of a new sale under its id.
		return false, c.Stock.Unlist(ctx, id)
	case unknown && stamp.Epoch <= deletedEpoch:
		// Redis has come back from before the deletion.
		return false, c.Ledger.IfDeleted(ctx, id, stamp.Epoch, func() error { return c.Stock.Delete(ctx, id, stamp.Epoch) })
	case !unknown && c.Archived(stored.Head) && stored.Terms.Rehearsal:
		return false, c.Discard(ctx, id)
	case !unknown && c.Archived(stored.Head):
		if err := c.Ledger.DropVersions(ctx, id); err != nil {
			return false, err
		}
		return false, c.Stock.Discard(ctx, id)
	case unknown && stamp.Ready() && !stamp.Stopped.NeedsOperator():
		c.LogStop(id, sale.Unregistered)
		return true, c.Stock.Sale(id).Stop(ctx, stamp.Epoch, sale.Unregistered)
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
