package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/stock"
)

const (
	batchSize = 500
	// salesAtOnce leaves database connections for the other loops.
	salesAtOnce = 4
	// abandonedAfter is when a batch is taken over from its worker. Too early costs only a second look at it.
	abandonedAfter = 3 * time.Second
	// restAfterFailure keeps a sale whose stores fail slowly from holding one of the places all the time.
	restAfterFailure = 500 * time.Millisecond
)

// drainer stores the sales' backlogs. Each sale has its own goroutine while it has one, so that none waits for another.
type drainer struct {
	*Worker
	consumer string
	sweep    sweep
	places   chan struct{}
	draining sync.Map // the ids of the sales that have a goroutine
	running  sync.WaitGroup
}

func (w *Worker) drain(life context.Context) {
	d := &drainer{Worker: w, consumer: rand.Text(), places: make(chan struct{}, salesAtOnce)}
	d.running.Go(func() { w.control.Stock.FollowArrivals(life, w.noteArrival) })
	w.repeat(life, "could not read the sales' backlogs", poll, nil, func(ctx context.Context) (bool, error) {
		return false, d.startDrains(life, ctx)
	})
	d.running.Wait()
}

// noteArrival hears that a sale has an order or an entry to store.
func (w *Worker) noteArrival(id string) {
	w.active.touch(id)
	w.raffles.wake(id)
}

func (d *drainer) startDrains(life, ctx context.Context) error {
	ids := d.active.list()
	if d.sweepDue(&d.sweep) {
		ids = slices.Concat(*d.live.Load(), slices.DeleteFunc(ids, d.isLive))
	}
	backlogs, err := d.control.Stock.Backlogs(ctx, ids)
	for id, backlog := range backlogs {
		if backlog > 0 {
			d.active.touch(id)
		}
		_, unsupported := d.unsupported.Load(id)
		if _, busy := d.draining.Load(id); busy || unsupported || d.Trouble() != nil {
			continue
		}
		if unchecked := d.active.takeUnchecked(id); backlog > 0 || unchecked {
			d.draining.Store(id, true)
			d.running.Go(func() { d.drainSale(life, id, backlog, unchecked) })
		}
	}
	return err
}

// drainSale goes on while batches are full. It gives up its place after each, so that the sales take turns.
func (d *drainer) drainSale(life context.Context, id string, backlog int64, unchecked bool) {
	defer d.draining.Delete(id)
	for more := true; more && life.Err() == nil; backlog = batchSize {
		d.places <- struct{}{}
		ctx, cancel := stepContext(life)
		var err, lostErr error
		more, err = d.drainOnce(ctx, id, backlog)
		if unchecked || d.active.takeUnchecked(id) {
			unchecked, lostErr = d.storeLost(ctx, id)
		}
		cancel()
		<-d.places

		if err = errors.Join(err, lostErr); err != nil && d.Trouble() == nil {
			d.sparse.Warn("could not store orders; they stay in Redis", zap.String("sale", id), zap.Error(err))
		}
		if more = more || unchecked; err != nil && !more {
			pause(life, restAfterFailure)
		}
	}
}

// drainOnce stores a batch that was abandoned and a new one, so that orders which keep failing starve no others.
func (d *drainer) drainOnce(ctx context.Context, id string, backlog int64) (more bool, err error) {
	stream := d.control.Stock.Sale(id)
	for _, read := range []func(count int64) (stock.Batch, error){
		func(count int64) (stock.Batch, error) { return stream.Reclaim(ctx, d.consumer, abandonedAfter, count) },
		func(count int64) (stock.Batch, error) { return stream.Take(ctx, d.consumer, count) },
	} {
		granted := d.storing.take(ctx, min(backlog, batchSize))
		if granted == 0 {
			return more, err
		}
		batch, readErr := read(granted)
		size := int64(len(batch.Orders) + len(batch.Unreadable))
		d.storing.putBack(granted - size)
		if readErr != nil {
			return false, errors.Join(err, readErr)
		}
		storeErr := errors.Join(d.setAside(ctx, id, batch), d.store(ctx, id, batch))
		more, err = more || size == batchSize && storeErr == nil, errors.Join(err, storeErr)
		backlog -= size
	}
	return more, err
}
