package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"flashgate/backend/control"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

const (
	// deposedFor is how long a worker on a deposed master leaves a sale to the new one. After that, its own may be the
	// only one left.
	deposedFor = time.Minute
	// databaseGrace lets a worker that reaches the database go first, since it compares more.
	databaseGrace = 5 * time.Second
)

// recoverer lets the sales go on that are stopped for a cause that needs no operator.
type recoverer struct {
	*Worker
	passes sync.WaitGroup

	mu       sync.Mutex
	underWay map[string]bool
	deposed  map[string]time.Time // since when
}

// consider starts a pass for those of the stopped sales that are in none. A pass asks the journals once for all its sales.
func (r *recoverer) consider(life context.Context, causes map[string]sale.Cause, mend mender) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var ids []string
	for id, cause := range causes {
		if cause != sale.Deposed {
			delete(r.deposed, id)
		} else if r.deposed[id].IsZero() {
			r.deposed[id] = time.Now()
		}
		if cause.MendsItself() && !r.underWay[id] && (cause != sale.Deposed || time.Since(r.deposed[id]) > deposedFor) {
			ids, r.underWay[id] = append(ids, id), true
		}
	}
	if len(ids) == 0 {
		return
	}
	r.passes.Go(func() {
		var err error
		for _, id := range ids {
			if causes[id] == sale.Deposed {
				err = errors.Join(err, r.control.TakeBack(life, id))
			}
		}
		if err = errors.Join(err, mend(life, ids)); err != nil && life.Err() == nil {
			r.sparse.Warn("could not recover some sales yet", zap.Error(err))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, id := range ids {
			delete(r.underWay, id)
		}
	})
}

// mender is one pass over stopped sales.
type mender func(ctx context.Context, ids []string) error

func (w *Worker) mend(ctx context.Context, ids []string) error {
	call, err := w.control.CallJournals(ctx, ids)
	if err != nil {
		return err
	}
	// The sales that have had orders lately go first.
	active := w.active.list()
	idle := slices.DeleteFunc(call.Sales(), func(id string) bool { return slices.Contains(active, id) })
	active = slices.DeleteFunc(active, func(id string) bool { return !call.Has(id) })

	var sales errgroup.Group
	sales.SetLimit(salesAtOnce)
	for _, id := range slices.Concat(active, idle) {
		sales.Go(func() error {
			// After that, the next comparison tells whether there is anything left to do.
			if err := w.control.Mend(ctx, id, call); !errors.Is(err, control.ErrOvertaken) {
				return err
			}
			return nil
		})
	}
	if err := sales.Wait(); err != nil {
		return err
	}
	return w.control.GiveUpSilent(ctx, call)
}

// resumeWithoutDatabase keeps a database outage from stopping the sales of a Redis that has restarted or failed over
// without a loss.
func (w *Worker) resumeWithoutDatabase(life context.Context) {
	if !w.sweepDue(&w.comparing) {
		return
	}
	ids, _ := w.control.Stock.IDs(life)
	stamps, _ := w.control.Stock.Stamps(life, slices.Concat(ids, *w.live.Load()))
	w.noticeMoves(life, stamps)
	moved := map[string]sale.Cause{}
	for id, stamp := range stamps {
		if stamp.Stopped != sale.Moved {
			continue
		}
		// A worker that has never read the sale's row cannot tell what was stored, and a journal has dropped that.
		head, known := w.lastHeads[id]
		if behind, _ := w.control.StopIfBehind(life, id, head, stamp); known && !behind {
			moved[id] = sale.Moved
		}
	}
	w.recovering.consider(life, moved, func(ctx context.Context, ids []string) error {
		if !pause(ctx, databaseGrace) || w.Trouble() == nil {
			return nil
		}
		call, err := w.control.CallJournals(ctx, ids)
		if err != nil || w.Trouble() == nil {
			return err
		}
		return w.control.ResumeWithoutDatabase(ctx, call)
	})
}

// noticeMoves finds the sales that are on another server than before, so that they are compared before a buyer comes.
// Those that were on one server have moved together, so it stops at the first of them that has not.
func (w *Worker) noticeMoves(ctx context.Context, stamps map[string]sale.Stamp) {
	stayed := map[string]bool{}
	for _, id := range slices.Collect(maps.Keys(stamps)) {
		if before := stamps[id]; before.Epoch > 0 && !before.Moved && !stayed[before.Server] {
			now, _, err := w.control.Stock.Sale(id).Check(ctx)
			if stayed[before.Server] = err != nil || !now.Moved && before.Server != ""; err == nil {
				stamps[id] = now
			}
		}
	}
}

// refillEmbedded rebuilds the embedded store, which starts empty, from the database and the journals.
func (w *Worker) refillEmbedded(ctx context.Context) error {
	if !w.control.Stock.Redis.Embedded {
		return nil
	}
	heads, err := w.control.Ledger.Heads(ctx, w.control.Horizon())
	if err != nil {
		return err
	}
	var ids []string
	for _, head := range heads {
		if !head.Seeded && head.Stopped == "" {
			continue
		}
		err := w.control.Stop(ctx, head.ID, sale.Restarted)
		if _, unsupported := errors.AsType[*reply.Problem](err); err != nil && !unsupported {
			return err
		} else if head.Stopped.NeedsOperator() {
			w.control.LogStop(head.ID, head.Stopped)
		} else if !unsupported {
			ids = append(ids, head.ID)
		}
	}
	return w.mend(ctx, ids)
}

// followJournals copies their list to the database, and takes in the orders that they hand in late.
func (w *Worker) followJournals(ctx context.Context) (bool, error) {
	roll, err := w.control.CopyJournals(ctx)
	handedIn := map[string]bool{}
	for _, line := range roll.Journals {
		for _, id := range line.HandedIn {
			handedIn[id] = true
		}
	}
	for id := range handedIn {
		err = errors.Join(err, w.control.AdmitLate(ctx, id))
	}
	return false, err
}
