package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// EraseOld looks at the next page of the orders that still name their buyer and are older than keep, oldest first. It erases
// those that it may, and counts them. next is zero after the last page.
func (l *Ledger) EraseOld(ctx context.Context, keep time.Duration, after Cursor) (erased int, next Cursor, err error) {
	rest, args := Page{After: after, Limit: erasedAtOnce}.clauses("", "created_at", "id")
	old, err := byIndex(ctx, l, func(s session) ([]Order, error) {
		return collect(ctx, s, func(row scanner, o *Order) error { return row.Scan(&o.ID, &o.SaleID, timeColumn{&o.CreatedAt}) },
			"SELECT id, sale_id, created_at FROM flashgate_orders WHERE erased = false AND created_at <= ?"+rest,
			slices.Concat([]any{l.now().Add(-keep)}, args)...)
	})
	if len(old) == erasedAtOnce {
		next = old[len(old)-1].Cursor()
	}
	bySale := map[string][]string{}
	for _, order := range old {
		bySale[order.SaleID] = append(bySale[order.SaleID], order.ID)
	}
	for saleID, ids := range bySale {
		count, saleErr := l.eraseFinished(ctx, saleID, ids)
		// A sale that needs a later release is left to its workers, and a rehearsal may just have been deleted.
		if saleErr == nil {
			erased += count
		} else if !errors.As(saleErr, new(*reply.Problem)) && !errors.Is(saleErr, ErrUnknownSale) {
			err = errors.Join(err, saleErr)
		}
	}
	return erased, next, err
}

// eraseFinished skips an order that awaits its payment, or of which the shop has yet to be told something. It also skips
// a stopped sale, whose operator may need to compare its orders with the shop's.
func (l *Ledger) eraseFinished(ctx context.Context, saleID string, ids []string) (count int, err error) {
	err = l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		if count = 0; locked.Stopped != "" && !locked.HasLeftRedis(l.now()) {
			return nil
		}
		orders, readErr := tx.orders(ctx, ids)
		events, eventsErr := tx.pendingFor(ctx, ids)
		key, keyErr := tx.ErasureKey(ctx)
		if err := errors.Join(readErr, eventsErr, keyErr); err != nil {
			return err
		}
		for _, event := range events {
			if event.target == toWebhook {
				delete(orders, event.orderID)
			}
		}
		var finished []sale.Order
		for _, order := range orders {
			if !sale.IsAlias(order.Buyer) && !order.awaitsPayment(&locked.Terms, l.now()) {
				finished = append(finished, order.Order)
			}
		}
		if count = len(finished); count == 0 {
			return nil
		}
		if err := tx.oweScrub(ctx, l.now().Add(scrubPatience)); err != nil {
			return err
		}
		return l.erase(ctx, tx, locked, key, finished, orderErased)
	})
	return count, err
}
