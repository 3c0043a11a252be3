package worker

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
)

const (
	// restPerScrub keeps a worker's scrubs from holding up SQLite's writers for more than a twentieth of the time.
	restPerScrub = 20
	// maxAgePause is the longest time between two searches for orders that are older than orders.keep_buyers.
	maxAgePause = time.Hour
)

func (w *Worker) readErasureKey(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	key, err := w.control.Ledger.ErasureKey(ctx)
	if err == nil {
		w.control.Stock.SetErasureKey(key)
		w.keyOf = w.databaseID
	}
	return err
}

// keepErasing finishes the erasures that were cut short, and erases by age.
func (w *Worker) keepErasing(life context.Context) {
	eraseOld, scrub := w.oldEraser(), w.scrubber(life)
	w.repeat(life, "could not erase buyers", time.Second, nil, func(ctx context.Context) (bool, error) {
		more, err := eraseOld(ctx)
		if more {
			return true, err
		}
		return false, errors.Join(err, scrub())
	})
}

// oldEraser goes through the old orders from the start each time, so that it meets again those that it had to skip.
func (w *Worker) oldEraser() func(context.Context) (more bool, _ error) {
	var due time.Time
	var cursor ledger.Cursor
	var total int
	return func(ctx context.Context) (bool, error) {
		keep := w.settings.KeepBuyers
		if keep == 0 || time.Now().Before(due) {
			return false, nil
		}
		erased, next, err := w.control.Ledger.EraseOld(ctx, keep, cursor)
		if total, cursor = total+erased, next; erased > 0 {
			nudge(w.changed)
		}
		if cursor.ID != "" {
			return true, err
		}
		if err = errors.Join(err, w.eraseOldEntries(ctx, keep)); errors.Is(err, context.DeadlineExceeded) {
			return true, nil // a large raffle takes more than one step
		}
		if total > 0 {
			w.log.Info("the buyers of orders older than orders.keep_buyers are erased", zap.Int("orders", total))
		}
		due, total = time.Now().Add(min(keep/10, maxAgePause)), 0
		return false, err
	}
}

func (w *Worker) eraseOldEntries(ctx context.Context, keep time.Duration) (err error) {
	for more := true; more && err == nil; {
		if more, err = w.control.Ledger.EraseOldEntries(ctx, keep); more {
			nudge(w.changed)
		}
	}
	return err
}

// scrubber does not use a step's context, since writing a large file anew takes as long as it takes.
func (w *Worker) scrubber(life context.Context) func() error {
	var due time.Time
	return func() error {
		if time.Now().Before(due) {
			return nil
		}
		heldUp, err := w.control.Scrub(life)
		due = time.Now().Add(restPerScrub * heldUp)
		return err
	}
}
