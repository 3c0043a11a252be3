package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/stock"
)

// reconcile compares the two stores: for the active sales each time, and for all in a sweep. It fails only when the
// database does; trouble with single sales, or with the node that holds their list, is logged.
func (w *Worker) reconcile(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var heads []ledger.Head
	var err, saleErr error
	if active := w.active.list(); w.sweepDue(&w.comparing) || len(active) > batchSize {
		// Redis's list is read first, so that a sale which is registered meanwhile does not look like a stray.
		listed, listErr := w.control.Stock.IDs(ctx)
		if heads, err = w.control.Ledger.Heads(ctx, w.control.Horizon()); err == nil {
			w.setLive(ledger.IDs(heads))
			if saleErr = listErr; listErr == nil {
				saleErr = w.reconcileList(ctx, listed)
			}
		}
	} else {
		heads, err = w.control.Ledger.HeadsOf(ctx, w.control.Horizon(), active)
	}
	if err != nil {
		w.comparing = sweep{}
		return fmt.Errorf("reach the database: %w", err)
	}
	if saleErr = errors.Join(saleErr, w.reconcileSales(ctx, heads)); saleErr != nil {
		w.sparse.Warn("could not compare some sales with Redis", zap.Error(saleErr))
	}
	return nil
}

// reconcileList makes Redis's list of sales that of the live ones.
func (w *Worker) reconcileList(ctx context.Context, listed []string) (err error) {
	slices.Sort(listed)
	for _, id := range *w.live.Load() {
		if _, found := slices.BinarySearch(listed, id); !found {
			err = errors.Join(err, w.control.Stock.List(ctx, id))
		}
	}
	for _, id := range listed {
		if !w.isLive(id) {
			stopped, strayErr := w.control.ReconcileStray(ctx, id)
			if err = errors.Join(err, strayErr); stopped {
				w.metrics.Stopped.WithLabelValues(id).Set(1)
			} else if strayErr == nil {
				w.metrics.Stopped.DeleteLabelValues(id)
			}
		}
	}
	return err
}

func (w *Worker) reconcileSales(ctx context.Context, heads []ledger.Head) error {
	stamps, err := w.control.Stock.Stamps(ctx, ledger.IDs(heads))
	for _, head := range heads {
		if stamp, answered := stamps[head.ID]; answered {
			err = errors.Join(err, w.control.Reconcile(ctx, head, stamp))
			if stock.Unchecked(stamp) {
				w.active.markUnchecked(head.ID)
			}
		}
		if w.isLive(head.ID) {
			w.metrics.Stopped.WithLabelValues(head.ID).Set(gaugeOf(head.Stopped != ""))
		}
	}
	return err
}
