package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/control"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

const supervisePause = 500 * time.Millisecond

// stretched lengthens the pause of a loop that looks at every sale, up to 2 s at 1,000 sales, so that idle sales
// take little from the busy one.
func (w *Worker) stretched(pause time.Duration) time.Duration {
	return max(pause, min(time.Duration(len(*w.live.Load()))*2*time.Millisecond, 2*time.Second))
}

// supervise connects, declares the file's sales, and compares the two stores, again and again. It is also the
// one loop that reports an outage.
func (w *Worker) supervise(ctx context.Context) {
	markStarted := sync.OnceFunc(func() { close(w.started) })
	defer markStarted()
	for {
		err := w.inspect(ctx)
		if ctx.Err() != nil {
			return
		}
		w.report(err)
		markStarted()
		if errors.As(err, &ForeignError{}) {
			// For good: if Redis were flushed later, this worker must not be the one to claim it.
			w.admitted.Store(false)
			return
		}
		select {
		case <-time.After(w.stretched(supervisePause)):
		case <-ctx.Done():
			return
		}
	}
}

func (w *Worker) report(err error) {
	before := *w.trouble.Swap(&err)
	switch {
	case err == nil:
		w.metrics.WorkerUp.Set(1)
		if before != nil {
			w.log.Info("the worker has reached Redis and the database")
		}
	case errors.As(err, &ForeignError{}):
		w.metrics.WorkerUp.Set(0)
		w.log.Error("the worker refuses to work", zap.Error(err))
	default:
		w.metrics.WorkerUp.Set(0)
		w.sparse.Warn("the worker is waiting for a store; orders wait with it", zap.Error(err))
	}
}

func (w *Worker) inspect(ctx context.Context) error {
	if err := w.checkOwner(ctx); err != nil {
		return err
	}
	if !w.admitted.Load() {
		if err := w.refillEmbedded(ctx); err != nil {
			return err
		}
		w.admitted.Store(true)
	}
	if sales := w.undeclared.Load(); sales != nil {
		// A sale whose node is down must not keep the others from being watched.
		if err := w.declare(ctx, *sales); err != nil {
			w.sparse.Warn("could not declare the file's sales yet", zap.Error(err))
		} else {
			w.undeclared.CompareAndSwap(sales, nil)
		}
	}
	return w.reconcile(ctx)
}

func (w *Worker) checkOwner(ctx context.Context) (err error) {
	sales := w.control.Stock
	if err := sales.Redis.SyncClock(ctx); err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	if w.databaseID == "" {
		// A migration takes as long as it takes.
		w.databaseID, err = w.control.Ledger.Prepare(ctx)
	} else {
		err = w.readDatabaseID(ctx)
	}
	if err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	owner, err := sales.Claim(ctx, w.databaseID)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	if owner != w.databaseID {
		return ForeignError{key: sales.Redis.Keys.Database()}
	}
	return nil
}

// readDatabaseID notices another database behind the same address.
func (w *Worker) readDatabaseID(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	id, err := w.control.Ledger.ID(ctx)
	if err == nil {
		w.databaseID = id
	}
	return err
}

// refillEmbedded rebuilds the embedded store, which starts empty.
func (w *Worker) refillEmbedded(ctx context.Context) error {
	if !w.control.Stock.Redis.Embedded {
		return nil
	}
	heads, err := w.control.Ledger.Heads(ctx, w.control.Horizon())
	for _, head := range heads {
		if head.Seeded {
			_, recoverErr := w.control.Recover(ctx, head.ID)
			err = errors.Join(err, recoverErr)
		}
	}
	return err
}

func (w *Worker) declare(ctx context.Context, sales []sale.Terms) (failed error) {
	for _, terms := range sales {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		done, err := w.control.Declare(stepCtx, terms, control.FromFile)
		cancel()
		log := w.log.With(zap.String("sale", terms.ID))
		switch problem, refused := errors.AsType[*reply.Problem](err); {
		case refused:
			log.Warn("a sale in the file did not take effect", zap.String("why", problem.Detail))
		case err != nil:
			failed = errors.Join(failed, fmt.Errorf("sale %s: %w", terms.ID, err))
		case done.Ignored != "":
			log.Warn("the file differs from the stored sale, and the stored terms win", zap.String("fix", done.Ignored))
		case done.Created:
			log.Info("a sale is registered", zap.Time("starts_at", terms.StartsAt))
		case done.Edited:
			log.Info("a sale's terms now follow the edited file")
		}
	}
	if failed == nil {
		failed = w.warnOfRemoved(ctx, sales)
	}
	return failed
}

// warnOfRemoved names the sales that came from a file, are no longer in this one, and can still sell.
func (w *Worker) warnOfRemoved(ctx context.Context, sales []sale.Terms) error {
	ids, err := w.control.Ledger.SellingFromFile(ctx)
	for _, id := range ids {
		if !slices.ContainsFunc(sales, func(terms sale.Terms) bool { return terms.ID == id }) {
			w.log.Warn("a sale is no longer in the file, and goes on by its stored terms",
				zap.String("sale", id), zap.String("fix", "to stop it, run `flashgate sale pause "+id+"`"))
		}
	}
	return err
}

// reconcile fails only when a whole store does; trouble with single sales is logged.
func (w *Worker) reconcile(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	sales := w.control.Stock
	listed, err := sales.IDs(ctx)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	heads, err := w.control.Ledger.Heads(ctx, w.control.Horizon())
	if err != nil {
		return fmt.Errorf("reach the database: %w", err)
	}
	strays := make(map[string]bool, len(listed))
	for _, id := range listed {
		strays[id] = true
	}
	ids := make([]string, len(heads))
	for i, head := range heads {
		ids[i] = head.ID
	}
	w.setLive(ids)

	stamps, err := sales.Stamps(ctx, ids)
	for _, head := range heads {
		if !strays[head.ID] {
			err = errors.Join(err, sales.List(ctx, head.ID))
		}
		delete(strays, head.ID)
		if stamp, answered := stamps[head.ID]; answered {
			err = errors.Join(err, w.control.Reconcile(ctx, head, stamp))
		}
		w.metrics.Stopped.WithLabelValues(head.ID).Set(gaugeOf(head.Stopped != ""))
	}
	for id := range strays {
		err = errors.Join(err, w.control.ReconcileStray(ctx, id))
	}
	if err != nil {
		w.sparse.Warn("could not compare some sales with Redis", zap.Error(err))
	}
	return nil
}
