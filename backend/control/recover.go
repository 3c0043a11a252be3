package control

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Recovery is what a recovery did.
type Recovery struct {
	Epoch    int64 `json:"epoch"`
	Orders   int   `json:"orders"`   // copied from the database into Redis
	Salvaged int   `json:"salvaged"` // that only Redis or a journal had, and that were stored first
}

// ErrOvertaken means that a recovery must begin again, if it is still needed: another has taken over, or Redis has
// changed since the roll call.
var ErrOvertaken = errors.New("the recovery was overtaken")

// Mend lets a sale go on that was stopped for a cause that needs no operator. One that has only moved is resumed as it is.
func (c *Control) Mend(ctx context.Context, id string, call RollCall) error {
	mustRebuild, err := c.resumeIfWhole(ctx, id, call)
	if err == nil && mustRebuild {
		_, err = c.rebuild(ctx, id, call, byWorker)
	}
	return err
}

func (c *Control) resumeIfWhole(ctx context.Context, id string, call RollCall) (mustRebuild bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, stalledAfter)
	defer cancel()
	stored, err := c.Ledger.Sale(ctx, id)
	if err != nil {
		return false, err
	}
	stamp, _, err := c.Stock.Sale(id).Check(ctx)
	if err != nil {
		return false, err
	}
	cause, err := c.Reconcile(ctx, stored.Head, stamp)
	switch {
	case err != nil || !cause.MendsItself() || cause == sale.Deposed:
		return false, err
	case cause != sale.Moved || stored.Stopped != "":
		return true, nil
	case len(call.silent) == 0:
		return false, c.resume(ctx, id, call)
	default:
		// The silent journal may be selling on the old master. A new epoch keeps those orders from being stored unchecked.
		return true, c.stopUnless(ctx, id, sale.Silent, func(s *ledger.Sale) bool { return s.Epoch != stamp.Epoch })
	}
}

// StopIfBehind is the comparison that a worker can make while the database is down, from data_dir and the last head that
// it read, if any. It keeps a worker that knows less from resuming the sale.
func (c *Control) StopIfBehind(ctx context.Context, id string, head ledger.Head, stamp sale.Stamp) (stopped bool, _ error) {
	if head.Stopped == "" && stamp.Version >= max(head.Version, c.Versions.Seen(id)) && stamp.Won >= head.OrderCount && stamp.Revision >= head.Revision {
		return false, nil
	}
	return true, c.Stock.Sale(id).Stop(ctx, stamp.Epoch, sale.Forgot)
}

// ResumeWithoutDatabase is Mend for sales that have only moved and that StopIfBehind has passed. A silent journal's node
// may have stored orders that nobody else knows of, so then they wait for the database.
func (c *Control) ResumeWithoutDatabase(ctx context.Context, call RollCall) (err error) {
	if len(call.silent) > 0 {
		return nil
	}
	for _, id := range call.Sales() {
		err = errors.Join(err, c.resume(ctx, id, call))
	}
	return err
}

func (c *Control) resume(ctx context.Context, id string, call RollCall) error {
	err := c.Stock.Sale(id).Resume(ctx, call.names[id])
	if errors.Is(err, stock.ErrFenced) {
		return ErrOvertaken
	} else if err == nil {
		c.Log.Info("Redis has restarted or failed over, and no order is missing; the sale goes on", zap.String("sale", id))
	}
	return err
}

// Stop stops a sale in both stores, for a cause that only a worker can see.
func (c *Control) Stop(ctx context.Context, id string, cause sale.Cause) error {
	stored, err := c.Ledger.Sale(ctx, id)
	if err == nil {
		err = c.verify(ctx, stored.Head)
	}
	if err != nil {
		return err
	}
	return c.stopUnless(ctx, id, cause, nil)
}

// TakeBack makes a deposed master the sale's own again, by treating it as one that has forgotten orders.
func (c *Control) TakeBack(ctx context.Context, id string) error {
	_, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		stamp, _, err := c.Stock.Sale(id).Check(ctx)
		if err != nil || stamp.Stopped != sale.Deposed {
			return err
		}
		return c.stopBoth(ctx, s, stamp, sale.Forgot)
	})
	return err
}

// Recover is the operator's recovery, which rebuilds a sale whatever has stopped it, and accepts the database as it is.
// The sale is stopped meanwhile; running it again is safe.
func (c *Control) Recover(ctx context.Context, id string) (Recovery, error) {
	for {
		stored, err := c.Sale(ctx, id)
		if err != nil {
			return Recovery{}, err
		} else if c.Archived(stored.Head) {
			return Recovery{}, reply.Newf(reply.Conflict, "Sale %s is finished and archived; there is nothing to recover.", id)
		}
		if err := c.stopUnless(ctx, id, sale.Rebuilding, nil); err != nil {
			return Recovery{}, refusal(err)
		}
		call, err := c.CallJournals(ctx, []string{id})
		if err != nil {
			return Recovery{}, err
		}
		done, err := c.rebuild(ctx, id, call, byOperator)
		if err == nil {
			_ = c.GiveUpSilent(ctx, call) // or else the next recovery waits for them again
		}
		if !errors.Is(err, ErrOvertaken) {
			return done, refusal(err)
		}
		if err := c.awaitRebuild(ctx, id); err != nil {
			return Recovery{}, err
		}
	}
}

// awaitRebuild returns when no worker is rebuilding the sale.
func (c *Control) awaitRebuild(ctx context.Context, id string) error {
	for {
		if err := c.Stock.Sale(id).Lease(ctx, "nobody", 0); !errors.Is(err, stock.ErrFenced) {
			return err
		}
		time.Sleep(listenEvery)
	}
}

// refuseIfInDoubt keeps a caller from going by Redis's orders while a recovery may bring more back.
func (c *Control) refuseIfInDoubt(ctx context.Context, stored *ledger.Sale) error {
	if c.Archived(stored.Head) {
		return nil
	}
	if stored.Stopped != "" {
		return ledger.RefuseStopped(stored.Stopped)
	}
	stamp, _, err := c.Stock.Sale(stored.ID).Check(ctx)
	if err == nil && (!stamp.Selling() || stamp.Epoch != stored.Epoch) {
		return ledger.RefuseStopped(stamp.Stopped)
	}
	return err
}
