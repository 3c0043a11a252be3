package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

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
	case errors.Is(err, ledger.ErrFenced), errors.Is(err, ledger.ErrUnknownSale), errors.As(err, new(*reply.Problem)):
		return err
	case len(batch.Orders) == 1:
		return fmt.Errorf("order %s: %w", batch.Orders[0].ID, err)
	}
	if _, down := w.control.Ledger.ID(ctx); down != nil {
		return err
	}
	first, rest := batch.Split(len(batch.Orders) / 2)
	return cmp.Or(w.store(ctx, id, first), w.store(ctx, id, rest))
}

// storeLost stores orders whose stream entries are gone from their records, and reports whether to go on at once.
func (w *Worker) storeLost(ctx context.Context, id string) (more bool, err error) {
	inRedis := w.control.Stock.Sale(id)
	lost, more, err := inRedis.Lost(ctx, batchSize)
	if unreadable, found := errors.AsType[stock.UnreadableError](err); found {
		w.log.Error("an order cannot be stored from Redis, and is looked for in the journals", zap.String("sale", id), zap.Error(err))
		return false, inRedis.Stop(ctx, unreadable.Epoch, sale.Damaged)
	}
	if err != nil || lost.Empty() {
		return more, err
	}
	now, later := lost.Split(int(w.storing.take(ctx, int64(len(lost.Orders)))))
	if !later.Empty() {
		defer w.active.markUnchecked(id)
	}
	if err := w.store(ctx, id, now); err != nil || now.Empty() {
		return false, err
	}
	w.metrics.Repairs.WithLabelValues(string(metrics.LostEntry)).Add(float64(len(now.Orders)))
	w.sparse.Warn("orders had lost their stream entries, and were stored from their records",
		zap.String("sale", id), zap.Int("orders", len(now.Orders)), zap.String("fix", "do not trim flashgate's streams; the worker deletes what it has stored"))
	return later.Empty(), nil
}

func (w *Worker) setAside(ctx context.Context, id string, batch stock.Batch) error {
	for _, entry := range batch.Unreadable {
		if err := w.control.Stock.Sale(id).SetAside(ctx, entry); err != nil {
			return err
		}
		w.metrics.Unreadable.Inc()
		w.sparse.Error("an unreadable stream entry was set aside; if it was an order's, that is stored from its record",
			zap.String("sale", id), zap.String("entry", entry))
	}
	return nil
}
