package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// reconcile compares the two stores: for the active sales each time, and for all in a sweep. It fails only when the
// database does; trouble with single sales, or with the node that holds their list, is logged.
func (w *Worker) reconcile(life context.Context) error {
	ctx, cancel := context.WithTimeout(life, stepTimeout)
	defer cancel()
	var heads []ledger.Head
	var err, saleErr error
	if active := w.active.list(); w.sweepDue(&w.comparing) || len(active) > batchSize {
		// Redis's list is read first, so that a sale which is registered meanwhile does not look like a stray.
		listed, listErr := w.control.Stock.IDs(ctx)
		if heads, err = w.control.Ledger.Heads(ctx, w.control.Horizon()); err == nil {
			w.setLive(ledger.IDs(heads))
			w.lastHeads = make(map[string]ledger.Head, len(heads))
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
	causes, compareErr := w.reconcileSales(life, ctx, heads)
	w.recovering.consider(life, causes, w.mend)
	if saleErr = errors.Join(saleErr, compareErr); saleErr != nil {
		w.sparse.Warn("could not compare some sales with Redis", zap.Error(saleErr))
	}
	return nil
}

// reconcileList makes Redis's list of sales that of the live ones.
func (w *Worker) reconcileList(ctx context.Context, listed []string) (err error) {
	slices.Sort(listed)
	err = w.control.Stock.List(ctx, slices.DeleteFunc(slices.Clone(*w.live.Load()), func(id string) bool {
		_, found := slices.BinarySearch(listed, id)
		return found
	})...)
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

// reconcileSales returns, for each sale that it could compare, why it is stopped or that it is not.
func (w *Worker) reconcileSales(life, ctx context.Context, heads []ledger.Head) (map[string]sale.Cause, error) {
	stamps, err := w.control.Stock.Stamps(ctx, ledger.IDs(heads))
	w.noticeMoves(ctx, stamps)
	causes := make(map[string]sale.Cause, len(heads))
	var withRooms, unseeded []string
	for _, head := range heads {
		w.lastHeads[head.ID] = head
		cause := head.Stopped
		if stamp, answered := stamps[head.ID]; answered && !head.Seeded && cause == "" {
			unseeded = append(unseeded, head.ID) // an import that was cut short can leave thousands
		} else if answered && w.supports(head.ID, stamp) {
			var saleErr error
			cause, saleErr = w.control.Reconcile(ctx, head, stamp)
			if err = errors.Join(err, saleErr); saleErr == nil {
				causes[head.ID] = cause
			}
			if needs := strings.Fields(stamp.Needs); slices.Contains(needs, sale.NeedsRoom) {
				withRooms = append(withRooms, head.ID)
			} else if slices.Contains(needs, sale.NeedsRaffle) {
				w.runRaffle(life, head.ID)
			}
			if stock.Unchecked(stamp) {
				w.active.markUnchecked(head.ID)
			}
		}
		if w.isLive(head.ID) {
			w.metrics.Stopped.WithLabelValues(head.ID).Set(gaugeOf(cause.NeedsOperator()))
			w.metrics.Recovering.WithLabelValues(head.ID).Set(gaugeOf(cause.MendsItself()))
		}
	}
	return causes, errors.Join(err, w.control.Stock.ListRooms(ctx, withRooms...), w.control.SeedUnlessBusy(ctx, unseeded))
}

func (w *Worker) supports(id string, stamp sale.Stamp) bool {
	problem := stamp.Unsupported()
	if problem == nil {
		w.unsupported.Delete(id)
	} else if _, known := w.unsupported.LoadOrStore(id, true); !known {
		w.log.Error("this worker leaves a sale to others", zap.String("sale", id), zap.String("why", problem.Detail))
	}
	return problem == nil
}
