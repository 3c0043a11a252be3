// Package worker carries orders from the Redis Stream to the database and the shop, and keeps the two stores
// in step. Any number of workers can share the work.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/control"
	"flashgate/backend/ledger"
	"flashgate/internal/config"
	"flashgate/internal/datadir"
	"flashgate/internal/logging"
	"flashgate/internal/metrics"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	// stepTimeout bounds one step of a loop, so that a database that hangs is noticed.
	stepTimeout = 30 * time.Second
	// poll is the pause of the loops on which a buyer or a returned unit waits.
	poll = 100 * time.Millisecond
)

var errStarting = errors.New("the worker has not reached its database and Redis yet")

// ForeignError means that Redis holds the sales of another database.
type ForeignError struct{ key string }

func (e ForeignError) Error() string {
	return fmt.Sprintf("this Redis belongs to another database, so this worker refuses to work. Point orders.database at the "+
		"database that the other workers use, or give this deployment its own redis.prefix. If that database is gone for good, "+
		"delete the Redis key %s and restart", e.key)
}

// Worker runs all loops for one process.
type Worker struct {
	control  *control.Control
	settings config.Orders
	metrics  *metrics.Metrics
	log      *zap.Logger
	sparse   *zap.Logger

	// inFile holds the file's sales and series, and undeclared the same until they have been declared.
	inFile, undeclared atomic.Pointer[[]sale.Terms]
	// live lists the sales that the database knew at the last sweep, sorted.
	live   atomic.Pointer[[]string]
	active *activity
	// admitted is true from the time that the database is known to be the one that Redis belongs to.
	admitted atomic.Bool
	trouble  atomic.Pointer[error]

	storing, delivering *pacer

	recovering *recoverer
	raffles    raffles
	// unsupported has the ids of the sales that need a later release, whose orders are left to its workers.
	unsupported sync.Map

	// Only supervise uses these.
	databaseID string
	keyOf      string // the database whose erasure key the stock has
	owner      string // the database that Redis was last known to belong to
	comparing  sweep
	tidied     time.Time
	lastHeads  map[string]ledger.Head // as of the last comparison

	started chan struct{}
	// changed cuts short the relay's pause.
	changed chan struct{}
}

// New makes no connection; it fails only on a database URL that cannot work.
func New(cfg *config.Config, sales *stock.Stock, versions *datadir.Versions, log *zap.Logger) (*Worker, error) {
	books, err := ledger.New(cfg.Orders.Database, sales.Redis.Clock.Now)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		control:  control.New(books, sales, versions, log),
		settings: cfg.Orders, metrics: sales.Redis.Metrics, log: log, sparse: logging.Sparse(log),
		storing:    &pacer{pace: sales.Pace("store", cfg.Orders.Rate)},
		delivering: &pacer{pace: sales.Pace("webhook", cfg.Orders.Rate)},
		active:     newActivity(),
		started:    make(chan struct{}), changed: make(chan struct{}, 1),
	}
	w.control.Announce = cfg.Orders.Webhook != nil
	w.recovering = &recoverer{Worker: w, underWay: map[string]bool{}, deposed: map[string]time.Time{}}
	w.trouble.Store(&errStarting)
	w.live.Store(&[]string{})
	w.Declare(cfg.Declared())
	return w, nil
}

// Declare hands over the sales and series of a reloaded file.
func (w *Worker) Declare(sales []sale.Terms) {
	w.inFile.Store(&sales)
	w.undeclared.Store(&sales)
}

// Started is closed after the first try at reaching the stores and declaring the sales, whatever came of it.
func (w *Worker) Started() <-chan struct{} { return w.started }

// Trouble tells why the worker cannot work at present, or is nil.
func (w *Worker) Trouble() error { return *w.trouble.Load() }

// Control is for the admin API. It is withheld until the database is known to be the right one.
func (w *Worker) Control() (*control.Control, error) {
	if !w.admitted.Load() {
		return nil, w.Trouble()
	}
	return w.control, nil
}

// Run works until ctx ends, finishes the steps under way, and closes the database.
func (w *Worker) Run(ctx context.Context) {
	defer w.control.Ledger.Close()
	var loops sync.WaitGroup
	loops.Go(func() { w.supervise(ctx) })
	loops.Go(func() { w.drain(ctx) })
	loops.Go(func() { w.repeat(ctx, "could not follow the backends' journals", 2*poll, nil, w.followJournals) })
	// This worker's own changes wake the loop, and an operator's reach Redis at once, so it need not poll often.
	loops.Go(func() { w.repeat(ctx, "could not copy changed orders to Redis", 4*poll, w.changed, w.control.Relay) })
	loops.Go(func() { w.repeat(ctx, "could not expire unpaid orders", 2*poll, nil, w.expire) })
	loops.Go(func() { w.repeat(ctx, "could not finish ended sales", time.Second, nil, w.finisher()) })
	loops.Go(func() {
		w.repeat(ctx, "could not store the counts for the sales' reports", 5*poll, nil, w.storeParcels)
	})
	loops.Go(func() { w.repeat(ctx, "could not make the dates of repeating sales", time.Second, nil, w.datesMaker()) })
	loops.Go(func() { w.repeat(ctx, "could not measure the backlog", 2*time.Second, nil, w.measureBacklogs) })
	loops.Go(func() {
		w.repeat(ctx, "could not count the events for the shop", 2*time.Second, nil, w.outboxMeasurer())
	})
	loops.Go(func() { w.repeat(ctx, "could not store the history of changes", 2*time.Second, nil, w.recordQueued) })
	loops.Go(func() { w.keepErasing(ctx) })
	if w.settings.Webhook != nil {
		loops.Go(func() { w.deliver(ctx) })
	} else {
		loops.Go(func() { w.repeat(ctx, "could not read the webhook's outbox", time.Second, nil, w.missWebhook) })
	}
	loops.Wait()
	w.recovering.passes.Wait()
	w.raffles.running.Wait()
}

// Hurry lifts orders.rate from storing, if no other worker can go on with the orders after this process.
func (w *Worker) Hurry() { w.storing.lifted.Store(w.control.Stock.Redis.Embedded) }

// repeat runs step after each pause or signal, and at once while it reports more to do. A step that has begun
// is allowed to finish.
func (w *Worker) repeat(ctx context.Context, failure string, every time.Duration, signal <-chan struct{}, step func(context.Context) (bool, error)) {
	for ctx.Err() == nil {
		if w.admitted.Load() {
			stepCtx, cancel := stepContext(ctx)
			more, err := step(stepCtx)
			cancel()
			// While a store is down, supervise has said so once for all loops.
			if err != nil && w.Trouble() == nil {
				w.sparse.Warn(failure, zap.Error(err))
			}
			if more {
				continue
			}
		}
		select {
		case <-time.After(every):
		case <-signal:
		case <-ctx.Done():
		}
	}
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func stepContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (w *Worker) expire(ctx context.Context) (bool, error) {
	more, err := w.control.Expire(ctx)
	if more {
		nudge(w.changed)
	}
	return more, err
}

func (w *Worker) recordQueued(ctx context.Context) (bool, error) {
	return false, w.control.RecordQueued(ctx)
}

// finisher looks at each ended sale less and less often. A look may read all the sale's orders, and its keys
// stay for days in any case.
func (w *Worker) finisher() func(context.Context) (bool, error) {
	type looks struct{ first, next time.Time }
	var known map[string]looks
	var all sweep
	return func(ctx context.Context) (bool, error) {
		if !w.sweepDue(&all) {
			return false, nil
		}
		ids, err := w.control.Ledger.Ending(ctx)
		now, ending := time.Now(), make(map[string]looks, len(ids))
		for _, id := range ids {
			at := cmp.Or(known[id], looks{first: now})
			if !now.Before(at.next) {
				at.next = now.Add(min(now.Sub(at.first)/2, time.Hour))
				if finishErr := w.control.Finish(ctx, id); !errors.Is(finishErr, stock.ErrMissing) {
					err = errors.Join(err, finishErr)
				}
			}
			ending[id] = at
		}
		known = ending
		return false, err
	}
}
