package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"flashgate/backend/ledger"
	"flashgate/internal/stock"
)

const (
	batchSize = 500
	// salesAtOnce leaves database connections for the other loops.
	salesAtOnce = 4
	// abandonedAfter is when a batch is taken over from its worker. Too early costs only a second look at it.
	abandonedAfter = 3 * time.Second
	// pollPerSale stretches the pause when there are thousands of streams to look at.
	pollPerSale = time.Millisecond
)

// drain stores one batch of each sale that has a backlog, and goes round again at once while batches are full.
func (w *Worker) drain(ctx context.Context) {
	consumer := rand.Text()
	var busy []string
	var lookedAtAll time.Time
	w.repeat(ctx, "could not store orders; they stay in Redis", poll, nil, func(ctx context.Context) (bool, error) {
		if w.Trouble() != nil {
			return false, nil
		}
		if live := *w.live.Load(); time.Since(lookedAtAll) >= time.Duration(len(live))*pollPerSale {
			busy, lookedAtAll = live, time.Now()
		}
		backlogs, err := w.control.Stock.Backlogs(ctx, busy)
		busy = nil

		var more atomic.Bool
		var sales errgroup.Group
		sales.SetLimit(salesAtOnce)
		for id, backlog := range backlogs {
			if backlog == 0 {
				continue
			}
			busy = append(busy, id)
			sales.Go(func() error {
				full, err := w.drainOnce(ctx, id, consumer, backlog)
				if full {
					more.Store(true)
				}
				if err != nil {
					return fmt.Errorf("sale %s: %w", id, err)
				}
				return nil
			})
		}
		err = errors.Join(err, sales.Wait())
		return more.Load(), err
	})
	if w.control.Stock.Redis.Embedded && w.admitted.Load() {
		w.rescue(ctx)
	}
}

// rescue stores what the embedded store still holds, whatever orders.rate says: it is about to end with the process.
func (w *Worker) rescue(ctx context.Context) {
	ctx, cancel := stepContext(ctx)
	defer cancel()
	ids, err := w.control.Stock.IDs(ctx)
	for _, id := range ids {
		err = errors.Join(err, w.control.Stock.Sale(id).EachEntry(ctx, batchSize, func(batch stock.Batch) error { return w.store(ctx, id, batch) }))
	}
	if err != nil {
		w.log.Error("orders that only the embedded store had are lost", zap.Error(err))
	}
}

// drainOnce stores a batch that was abandoned and a new one, so that orders which keep failing starve no others.
func (w *Worker) drainOnce(ctx context.Context, id, consumer string, backlog int64) (more bool, err error) {
	stream := w.control.Stock.Sale(id)
	for _, read := range []func(count int64) (stock.Batch, error){
		func(count int64) (stock.Batch, error) { return stream.Reclaim(ctx, consumer, abandonedAfter, count) },
		func(count int64) (stock.Batch, error) { return stream.Take(ctx, consumer, count) },
	} {
		granted, paceErr := w.storing.take(ctx, min(backlog, batchSize))
		if paceErr != nil || granted == 0 {
			return more, errors.Join(err, paceErr)
		}
		batch, readErr := read(granted)
		size := int64(len(batch.Orders) + len(batch.Unreadable))
		w.storing.putBack(granted - size)
		if readErr != nil {
			return false, errors.Join(err, readErr)
		}
		storeErr := errors.Join(w.setAside(ctx, id, batch), w.store(ctx, id, batch))
		more, err = more || size == batchSize && storeErr == nil, errors.Join(err, storeErr)
		backlog -= size
	}
	return more, err
}

func (w *Worker) setAside(ctx context.Context, id string, batch stock.Batch) error {
	for _, entry := range batch.Unreadable {
		if err := w.control.Stock.Sale(id).SetAside(ctx, entry); err != nil {
			return err
		}
		w.metrics.Unreadable.Inc()
		w.sparse.Error("an unreadable stream entry was set aside", zap.String("sale", id), zap.String("entry", entry),
			zap.String("fix", "`flashgate sale audit "+id+"` tells whether an order is affected"))
	}
	return nil
}

// store acknowledges a batch only after its commit. If a working database rejects the batch, it is halved
// until the orders at fault stand alone; they stay in the stream and come round again.
func (w *Worker) store(ctx context.Context, id string, batch stock.Batch) error {
	if len(batch.Orders) == 0 {
		return nil
	}
	orders, err := w.control.Store(ctx, id, batch)
	switch {
	case err == nil:
		return w.control.Stock.Sale(id).Acknowledge(ctx, batch, orders)
	case errors.Is(err, ledger.ErrFenced), errors.Is(err, ledger.ErrUnknownSale):
		return err
	case len(batch.Orders) == 1:
		return fmt.Errorf("order %s: %w", batch.Orders[0].ID, err)
	}
	if _, down := w.control.Ledger.ID(ctx); down != nil {
		return err
	}
	halves := batch.Halves()
	return cmp.Or(w.store(ctx, id, halves[0]), w.store(ctx, id, halves[1]))
}
