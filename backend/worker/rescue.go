package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"flashgate/internal/stock"
)

// rescuePatience is how long Rescue goes on trying while the database takes no order.
const rescuePatience = 10 * time.Second

// Hurry lifts orders.rate from storing, if the orders are about to end with the process.
func (w *Worker) Hurry() { w.storing.lifted.Store(w.control.Stock.Redis.Embedded) }

// Rescue stores all that the embedded store still holds. Call it when no more orders can come, and while Run runs.
// It takes as long as the orders need, and fails only if the database stops taking them.
func (w *Worker) Rescue() error {
	if !w.control.Stock.Redis.Embedded {
		return nil
	}
	stalled, cancel := context.WithCancel(context.Background())
	defer cancel()
	patience := time.AfterFunc(rescuePatience, cancel)
	defer patience.Stop()
	for {
		left, err := w.rescueOnce(stalled, func() { patience.Reset(rescuePatience) })
		if err == nil {
			return nil
		}
		if !pause(stalled, poll) {
			return fmt.Errorf("%d accepted orders could not be stored, and are lost with the embedded store: %w", left, err)
		}
	}
}

func (w *Worker) rescueOnce(ctx context.Context, progressed func()) (left int, failed error) {
	// The embedded store is read whatever the time, so that the count of what is left is whole.
	sales, always := w.control.Stock, context.WithoutCancel(ctx)
	ids, failed := sales.IDs(always)
	for _, id := range ids {
		readErr := sales.Sale(id).EachEntry(always, batchSize, func(batch stock.Batch) error {
			if err := w.store(ctx, id, batch); err != nil {
				left, failed = left+len(batch.Orders), err
			} else if len(batch.Orders) > 0 {
				progressed()
			}
			return nil
		})
		failed = errors.Join(failed, readErr)
	}
	return left, failed
}
