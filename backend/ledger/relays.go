package ledger

import (
	"context"
	"slices"
	"strings"

	"flashgate/internal/sale"
)

// A relay is one batch of changed orders that was copied to Redis. The database keeps each with its number, and
// Redis keeps the last number. So one comparison tells whether Redis has forgotten changes, and which.

// Relay calls send under the sale's lock. If that succeeds, it keeps the relay under the number that send returns,
// and drops the messages.
func (l *Ledger) Relay(ctx context.Context, saleID string, messages []Message, send func(Head) (number int64, err error)) error {
	ids := make([]string, len(messages))
	for i := range messages {
		ids[i] = messages[i].Order.ID
	}
	return l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		// Another worker may have relayed these messages meanwhile.
		if rows, err := tx.pendingFor(ctx, ids); err != nil || !slices.ContainsFunc(rows, func(row pending) bool {
			return slices.ContainsFunc(messages, func(m Message) bool { return m.ID == row.id })
		}) {
			return err
		}
		number, err := send(locked.Head)
		if err != nil {
			return err
		}
		if err := tx.insert(ctx, "flashgate_relays", "sale_id, number, order_ids", []any{saleID, number, strings.Join(ids, " ")}); err != nil {
			return err
		}
		if err := tx.exec(ctx, "UPDATE flashgate_sales SET relayed = ? WHERE id = ?", number, saleID); err != nil {
			return err
		}
		return tx.drop(ctx, messages)
	})
}

// Relayed is a run of relays, with their orders as they are now.
type Relayed struct {
	Last   int64 // the last one's number; 0 if there is none
	Orders []sale.Order
}

// RelayedAfter reads the relays that follow the given number, as many as hold about limit orders.
func (l *Ledger) RelayedAfter(ctx context.Context, saleID string, after int64, limit int) (Relayed, error) {
	type relay struct {
		number   int64
		orderIDs string
	}
	const relaysAtOnce = 50
	return byIndex(ctx, l, func(s session) (run Relayed, _ error) {
		relays, err := collect(ctx, s, func(row scanner, r *relay) error { return row.Scan(&r.number, &r.orderIDs) },
			"SELECT number, order_ids FROM flashgate_relays WHERE sale_id = ? AND number > ? ORDER BY number LIMIT ?", saleID, after, relaysAtOnce)
		if err != nil {
			return run, err
		}
		var ids []string
		for i := 0; i < len(relays) && len(ids) < limit; i++ {
			run.Last, ids = relays[i].number, append(ids, strings.Fields(relays[i].orderIDs)...)
		}
		orders, err := s.orders(ctx, ids)
		for _, order := range orders {
			run.Orders = append(run.Orders, order.Order)
		}
		return run, err
	})
}
