package control

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
)

// Redis and data_dir each remember the latest version of a sale that the database committed. Neither moves on from a
// version that the database lacks, so a later change cannot hide a lost one.

// witness notes a version if it has the one named after, and returns the one that it had.
type witness func(after, version int64) (seen int64, err error)

// committed tells the witnesses of a change before anybody else hears of it.
func (c *Control) committed(ctx context.Context, done ledger.Commit) {
	if err := c.confront(ctx, done); err != nil {
		c.Log.Debug("a later comparison will note the database's version", zap.String("sale", done.SaleID), zap.Error(err))
	}
}

// verify stops a sale of which the database has lost a change, and brings the witnesses up to date otherwise.
func (c *Control) verify(ctx context.Context, head ledger.Head) error {
	return c.confront(ctx, ledger.Commit{SaleID: head.ID, After: head.Version, Version: head.Version})
}

func (c *Control) confront(ctx context.Context, done ledger.Commit) error {
	return errors.Join(
		c.confrontOne(ctx, done, sale.DatabaseBehind, func(after, version int64) (int64, error) {
			return c.Stock.Sale(done.SaleID).Witness(ctx, after, version)
		}),
		c.confrontOne(ctx, done, sale.OtherDatabase, func(after, version int64) (int64, error) {
			return c.Versions.Witness(done.SaleID, after, version), nil
		}))
}

func (c *Control) confrontOne(ctx context.Context, done ledger.Commit, ifLost sale.Cause, tell witness) error {
	for after := done.After; ; {
		seen, err := tell(after, done.Version)
		if err != nil || seen == after || seen == done.Version {
			return err
		}
		has, err := c.Ledger.HasVersion(ctx, done.SaleID, seen)
		switch {
		case err != nil:
			return err
		case !has:
			return c.stopUnless(ctx, done.SaleID, ifLost, func(s *ledger.Sale) bool { return s.Vouched >= seen })
		case seen > done.Version:
			return nil
		}
		after = seen
	}
}

// ReviewDataDir drops from data_dir the sales that the database has archived or deleted, and reports those that it has
// never heard of. Such a sale stops when it is declared.
func (c *Control) ReviewDataDir(ctx context.Context, isLive func(id string) bool) error {
	for _, id := range c.Versions.Sales() {
		if isLive(id) {
			continue
		}
		seen := c.Versions.Seen(id)
		stored, err := c.Ledger.Sale(ctx, id)
		finished := err == nil && c.Archived(stored.Head)
		if errors.Is(err, ledger.ErrUnknownSale) {
			var deleted int64
			deleted, err = c.Ledger.DeletedEpoch(ctx, id)
			if finished = deleted > 0; err == nil && !finished {
				c.Log.Error("data_dir knows a sale that the database does not have", zap.String("sale", id), zap.String("reason", sale.OtherDatabase.Describe()))
			}
		}
		if err != nil {
			return err
		} else if finished {
			c.Versions.Witness(id, seen, 0)
		}
	}
	return nil
}

// witnessed is the latest version that either witness has. One that cannot be reached holds nothing up.
func (c *Control) witnessed(ctx context.Context, saleID string) int64 {
	inRedis, _ := c.Stock.Sale(saleID).Witness(ctx, 0, 0)
	return max(inRedis, c.Versions.Seen(saleID))
}

// mayHaveLostPayments is asked before orders expire, which may be the first change after a database has gone back.
func (c *Control) mayHaveLostPayments(ctx context.Context, saleID string) bool {
	witnessed := c.witnessed(ctx, saleID)
	stored, err := c.Ledger.Sale(ctx, saleID)
	if err != nil || stored.Version >= witnessed {
		return false
	}
	_ = c.verify(ctx, stored.Head) // which stops the sale, as the next comparison would
	return true
}
