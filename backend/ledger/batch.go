package ledger

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"flashgate/internal/sale"
)

// ErrStale means that a batch was planned on sales that have changed since.
var ErrStale = errors.New("the sales have changed since the batch was planned")

// Batch is an operator's changes to many sales and series.
type Batch struct {
	Added  []Declared
	Series []DeclaredSeries
	// Edit changes the sales that Edited names, under their locks. It runs last, so that little can fail after it.
	Edited []string
	Edit   func([]Sale) error
	// MoreLive is by how many the batch raises the number of live sales.
	MoreLive int
}

// DeclaredSeries is a series' new terms.
type DeclaredSeries struct {
	Declared
	Over *Series // as it was read; nil for a new one
}

// Apply stores a batch in one transaction, and returns the sales that it has edited.
func (l *Ledger) Apply(ctx context.Context, batch Batch) (edited []Sale, err error) {
	var commits []Commit
	err = l.withIDs(ctx, func(tx session) (err error) {
		if err := l.checkFresh(ctx, tx, &batch); err != nil {
			return err
		}
		for _, series := range batch.Series {
			if _, _, err := l.storeSeries(ctx, tx, series.Terms, series.Digest, Source{}); err != nil {
				return err
			}
		}
		if err := l.register(ctx, tx, Source{}, batch.Added...); err != nil {
			return err
		}
		edited, commits, err = l.updateAll(ctx, tx, batch.Edited, func(locked []Sale) error {
			if len(locked) < len(batch.Edited) {
				return ErrStale
			}
			return batch.Edit(locked)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	l.announceAll(ctx, commits)
	return edited, nil
}

// checkFresh makes sure that the batch's new ids are still free, that they fit, and that its series are as they were read.
func (l *Ledger) checkFresh(ctx context.Context, tx session, batch *Batch) error {
	ids := idsOf(batch.Added)
	if err := tx.refuseTakenIDs(ctx, ids...); err != nil {
		return err
	}
	for _, series := range batch.Series {
		ids = append(ids, series.Terms.ID)
	}
	found, err := tx.Find(ctx, ids)
	if err != nil {
		return err
	}
	for _, series := range batch.Series {
		if is, was := found.Series[series.Terms.ID], series.Over; (is == nil) != (was == nil) || is != nil && is.Revision != was.Revision {
			return ErrStale
		}
	}
	live, err := l.countLive(ctx, tx)
	if err == nil && (len(found.Sales) > 0 || batch.MoreLive > 0 && live+batch.MoreLive > sale.MaxSales) {
		return ErrStale
	}
	return err
}

// UpdateAll is Update for many sales in one transaction. It leaves out those that do not exist, or that need a later release.
func (l *Ledger) UpdateAll(ctx context.Context, ids []string, change func([]Sale) error) (updated []Sale, err error) {
	var commits []Commit
	if err := l.transact(ctx, func(tx session) (err error) {
		updated, commits, err = l.updateAll(ctx, tx, ids, change)
		return err
	}); err != nil {
		return nil, err
	}
	l.announceAll(ctx, commits)
	return updated, nil
}

// updateAll locks the sales in the order of their ids, as a cart's claim does.
func (l *Ledger) updateAll(ctx context.Context, tx session, ids []string, change func([]Sale) error) ([]Sale, []Commit, error) {
	found, err := withIDsIn(ctx, tx, scanSale, selectSales+"WHERE id IN", ids, tx.locking("FOR UPDATE"))
	if err != nil {
		return nil, nil, err
	}
	var locked, before []Sale
	for i := range found {
		if err := tx.attachRaffle(ctx, &found[i]); err != nil {
			return nil, nil, err
		} else if found[i].Unsupported == nil {
			locked, before = append(locked, found[i]), append(before, found[i].snapshot())
		}
	}
	if err := change(locked); err != nil {
		return nil, nil, err
	}
	var w saleWrites
	commits := make([]Commit, len(locked))
	for i := range locked {
		if err := l.update(&w, &before[i], &locked[i]); err != nil {
			return nil, nil, err
		}
		commits[i] = Commit{SaleID: locked[i].ID, After: before[i].Version, Version: locked[i].Version}
	}
	return locked, commits, l.flush(ctx, tx, &w)
}

func (l *Ledger) announceAll(ctx context.Context, commits []Commit) {
	_ = InParallel(ctx, commits, func(ctx context.Context, done *Commit) error {
		l.announce(ctx, *done)
		return nil
	})
}

// InParallel does work for a few items at a time, until it first fails. It hides the round trips to Redis of a large batch.
func InParallel[Item any](ctx context.Context, items []Item, work func(context.Context, *Item) error) error {
	const width = 8
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(width)
	for i := 0; i < len(items) && working.Err() == nil; i++ {
		// Calls that are under way are not cut short, so that none reaches Redis after this has returned.
		group.Go(func() error { return work(ctx, &items[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
