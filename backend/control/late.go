package control

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/metrics"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// AdmitLate deals with the orders that journals have handed in for a sale which no recovery is about to rebuild.
func (c *Control) AdmitLate(ctx context.Context, id string) error {
	stored, err := c.Ledger.Sale(ctx, id)
	inRedis := c.Stock.Sale(id)
	var admit func([]stock.Entry) error
	switch {
	case errors.Is(err, ledger.ErrUnknownSale):
		if deleted, err := c.Ledger.DeletedEpoch(ctx, id); err != nil || deleted == 0 {
			return err // they wait in their journal for the right database
		}
		admit = func([]stock.Entry) error { return nil }
	case err != nil:
		return err
	case c.Archived(stored.Head) || stored.Stopped == sale.LostTooOften:
		// Redis sells nothing, so the database alone decides.
		admit = func(entries []stock.Entry) error {
			_, err := c.storeLate(ctx, id, stored.Epoch, ordersOf(entries))
			if err != nil {
				return err
			}
			return inRedis.MarkDealtWith(ctx, entries)
		}
	case stored.Stopped == "":
		admit = func(entries []stock.Entry) error { return c.admitInRedis(ctx, &stored, entries) }
	default:
		return nil
	}
	if err := c.eachFound(ctx, id, admit); !errors.Is(err, stock.ErrFenced) && !errors.Is(err, ledger.ErrFenced) {
		return err
	}
	return nil
}

// admitInRedis lets late orders take their units where purchases do. Those that get them are stored from the stream.
func (c *Control) admitInRedis(ctx context.Context, stored *ledger.Sale, entries []stock.Entry) error {
	inRedis := c.Stock.Sale(stored.ID)
	kept, err := inRedis.AdmitLate(ctx, stored.Epoch, entries)
	if err != nil {
		return err
	}
	if kept > 0 {
		c.Stock.Redis.Metrics.LateOrders.WithLabelValues(string(metrics.LateKept)).Add(float64(kept))
		c.Log.Warn("orders turned up after their sale was recovered, and got their units", zap.String("sale", stored.ID), zap.Int64("orders", kept))
	}
	orders := ordersOf(entries)
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i], orders[i].Overbooked = orders[i].ID, true
	}
	records, err := inRedis.Records(ctx, ids)
	if err != nil {
		return err
	} else if len(records) < len(slices.Compact(slices.Sorted(slices.Values(ids)))) {
		return stock.ErrFenced // Redis has lost them again
	}
	if failed := slices.DeleteFunc(orders, func(order sale.Order) bool { return records[order.ID].State != sale.Failed }); len(failed) > 0 {
		if _, err := c.storeLate(ctx, stored.ID, stored.Epoch, failed); err != nil {
			return err
		}
	}
	return inRedis.Withdraw(ctx, ids)
}

// eachFound leaves out the orders of a rehearsal that had the sale's id, and lets their journals drop them.
func (c *Control) eachFound(ctx context.Context, id string, visit func([]stock.Entry) error) error {
	inRedis := c.Stock.Sale(id)
	return inRedis.EachFound(ctx, pageSize, func(entries []stock.Entry) error {
		deleted, err := c.Ledger.DeletedEpoch(ctx, id)
		if err != nil {
			return err
		}
		var void, genuine []stock.Entry
		for _, entry := range entries {
			if entry.Epoch <= deleted {
				void = append(void, entry)
			} else {
				genuine = append(genuine, entry)
			}
		}
		if err := inRedis.MarkDealtWith(ctx, void); err != nil || len(genuine) == 0 {
			return err
		}
		return visit(genuine)
	})
}

// storeLate stores orders that Redis had forgotten. Those that no longer fit are failed, and stop no sale.
func (c *Control) storeLate(ctx context.Context, id string, epoch int64, orders []sale.Order) (ledger.Stored, error) {
	stored, err := c.Ledger.Store(ctx, ledger.Intake{SaleID: id, Epoch: epoch, Orders: orders, Announce: c.Announce, Late: true})
	if err == nil {
		c.report(id, stored)
	}
	return stored, err
}

func (c *Control) report(saleID string, stored ledger.Stored) {
	c.Stock.Redis.Metrics.OrdersStored.Add(float64(stored.New))
	if stored.Overbooked > 0 {
		c.Stock.Redis.Metrics.LateOrders.WithLabelValues(string(metrics.LateFailed)).Add(float64(stored.Overbooked))
		c.Log.Error("orders that buyers were told of came when their units or allowance were gone, and are stored as failed",
			zap.String("sale", saleID), zap.Int("orders", stored.Overbooked), zap.String("fix", "tell the buyers that `flashgate orders list "+saleID+" --state failed` names"))
	}
	if stored.Stopped != "" {
		c.LogStop(saleID, stored.Stopped)
	}
}

func ordersOf(entries []stock.Entry) []sale.Order {
	orders := make([]sale.Order, len(entries))
	for i := range entries {
		orders[i] = entries[i].Order
	}
	return orders
}
