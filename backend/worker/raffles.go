package worker

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
)

// raffles runs a goroutine for each live sale that has a raffle, so that one draw holds up no other raffle's entries.
type raffles struct {
	wakers  sync.Map // a sale's id to the channel that cuts its goroutine's pause short
	running sync.WaitGroup
}

func (r *raffles) wake(id string) {
	if waker, found := r.wakers.Load(id); found {
		nudge(waker.(chan struct{}))
	}
}

// runRaffle starts the sale's goroutine, unless it has one. That ends when the sale is no longer live.
func (w *Worker) runRaffle(life context.Context, id string) {
	waker := make(chan struct{}, 1)
	if _, runs := w.raffles.wakers.LoadOrStore(id, waker); runs {
		return
	}
	w.raffles.running.Go(func() {
		defer w.raffles.wakers.Delete(id)
		raffler := w.control.Raffler(id)
		defer raffler.Resign(context.WithoutCancel(life))
		for life.Err() == nil && w.admitted.Load() && w.isLive(id) {
			if w.Trouble() != nil {
				pause(life, poll) // and the lease passes to a worker that reaches the database
				continue
			}
			rest, err := raffler.Step(life)
			woken := waker
			if err != nil && life.Err() == nil {
				woken = nil
				w.sparse.Warn("could not go on with a raffle", zap.String("sale", id), zap.Error(err))
			}
			select {
			case <-time.After(rest):
			case <-woken:
			case <-life.Done():
			}
		}
	})
}
