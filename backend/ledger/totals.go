package ledger

import (
	"context"
	"time"

	"flashgate/internal/sale"
)

// Balance is one variant's stock beside the units that its live orders hold.
type Balance struct {
	Variant   string
	Total     int64
	Remaining int64
	Live      int64
}

// Balances reads all variants in one statement, and so at one moment.
func (l *Ledger) Balances(ctx context.Context, saleID string) ([]Balance, error) {
	return collect(ctx, l.session, func(row scanner, b *Balance) error { return row.Scan(&b.Variant, &b.Total, &b.Remaining, &b.Live) },
		`SELECT s.variant, s.total, s.remaining, COALESCE(live.units, 0) FROM flashgate_stock s
		LEFT JOIN (SELECT variant, SUM(quantity - refunded) AS units FROM flashgate_orders
			WHERE sale_id = ? AND state IN `+liveStates+` GROUP BY variant) live ON live.variant = s.variant
		WHERE s.sale_id = ? ORDER BY s.variant`, saleID, saleID)
}

// Remaining reads the units left, by variant.
func (s session) Remaining(ctx context.Context, saleID string) (map[string]int64, error) {
	return s.sums(ctx, `SELECT variant, remaining FROM flashgate_stock WHERE sale_id = ?`, saleID)
}

// BuyersOver finds up to limit buyers whose live orders hold more than allowance units.
func (l *Ledger) BuyersOver(ctx context.Context, saleID string, allowance int64, limit int) (map[string]int64, error) {
	return l.sums(ctx, `SELECT buyer_id, SUM(quantity - refunded) FROM flashgate_orders WHERE sale_id = ? AND state IN `+liveStates+`
		GROUP BY buyer_id HAVING SUM(quantity - refunded) > ? LIMIT ?`, saleID, allowance, limit)
}

// Counts sums up a sale's orders.
type Counts struct {
	Orders map[sale.OrderState]int64 // every state is present
	// Paid units are not refunded, and Claimed ones not yet paid. Both are by variant.
	Paid, Claimed map[string]int64
}

// CountOrders reads all of a sale's orders, once.
func (l *Ledger) CountOrders(ctx context.Context, saleID string) (Counts, error) {
	type group struct {
		variant                  string
		state                    sale.OrderState
		orders, kept, referenced int64
	}
	groups, err := collect(ctx, l.session, func(row scanner, g *group) error {
		return row.Scan(&g.variant, &g.state, &g.orders, &g.kept, &g.referenced)
	},
		`SELECT variant, state, COUNT(*), SUM(quantity - refunded), SUM(CASE WHEN reference <> '' THEN quantity ELSE 0 END)
		FROM flashgate_orders WHERE sale_id = ? GROUP BY variant, state`, saleID)
	counts := Counts{Orders: map[sale.OrderState]int64{}, Paid: map[string]int64{}, Claimed: map[string]int64{}}
	for _, state := range sale.OrderStates {
		counts.Orders[state] = 0
	}
	for _, g := range groups {
		if _, known := counts.Orders[g.state]; known {
			counts.Orders[g.state] += g.orders
		}
		switch g.state {
		case sale.Paid:
			counts.Paid[g.variant] = g.kept
		case sale.Confirmed:
			counts.Claimed[g.variant] = g.referenced
		default:
		}
	}
	return counts, err
}

// Undelivered counts a sale's events that the shop has not taken.
type Undelivered struct {
	Parked  int64     // out of attempts
	Waiting int64     // for their turn, an answer or their next attempt
	Oldest  time.Time // when the oldest waiting one was made; zero if none waits
}

// Undelivered has an entry for each sale that has such events.
func (l *Ledger) Undelivered(ctx context.Context) (map[string]Undelivered, error) {
	return byIndex(ctx, l, func(s session) (map[string]Undelivered, error) {
		bySale := map[string]Undelivered{}
		_, err := collect(ctx, s, func(row scanner, id *string) error {
			var events Undelivered
			err := row.Scan(id, &events.Waiting, timeColumn{&events.Oldest})
			bySale[*id] = events
			return err
		}, "SELECT sale_id, COUNT(*), MIN(created_at) FROM flashgate_outbox WHERE "+isWaiting+" GROUP BY sale_id")
		if err != nil {
			return nil, err
		}
		parked, err := s.sums(ctx, "SELECT sale_id, COUNT(*) FROM flashgate_outbox WHERE "+isParked+" GROUP BY sale_id")
		for id, count := range parked {
			events := bySale[id]
			events.Parked = count
			bySale[id] = events
		}
		return bySale, err
	})
}

// Unfinished reports whether any order of the sale still waits for the shop, for payment, or for the outbox.
// It may read the whole sale.
func (l *Ledger) Unfinished(ctx context.Context, saleID string) (unfinished bool, err error) {
	err = l.row(ctx, `SELECT EXISTS (SELECT 1 FROM flashgate_outbox WHERE sale_id = ?) OR EXISTS (SELECT 1 FROM flashgate_orders
		WHERE sale_id = ? AND (state = 'queued' OR state = 'confirmed' AND (pay_by IS NOT NULL OR reference <> '')))`, saleID, saleID).Scan(&unfinished)
	return unfinished, err
}
