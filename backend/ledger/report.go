package ledger

import (
	"context"
	"database/sql"
	"errors"

	"flashgate/internal/report"
	"flashgate/internal/sale"
)

// An order that was overbooked never held a unit.
const ordersWithUnits = "FROM flashgate_orders WHERE sale_id = ? AND NOT overbooked"

// Report tells how a sale went. It reads all of the sale's orders, one at a time.
func (l *Ledger) Report(ctx context.Context, terms *sale.Terms) (_ *report.Report, err error) {
	stored := &report.Stored{Terms: terms}
	if err := l.readReport(ctx, terms.ID, "", stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	if stored.Restocks, err = collect(ctx, l.session, scanMovement,
		"SELECT variant, made_at, units FROM flashgate_restocks WHERE sale_id = ? ORDER BY id", terms.ID); err != nil {
		return nil, err
	}
	if stored.Returns, err = collect(ctx, l.session, scanMovement,
		"SELECT variant, updated_at, SUM(quantity - refunded) "+ordersWithUnits+" AND state NOT IN "+liveStates+" GROUP BY variant, updated_at", terms.ID); err != nil {
		return nil, err
	}
	refunds, err := collect(ctx, l.session, scanMovement, "SELECT variant, made_at, units FROM flashgate_refunded_units WHERE sale_id = ?", terms.ID)
	if stored.Returns = append(stored.Returns, refunds...); err != nil {
		return nil, err
	}
	if stored.Entrants, err = collect(ctx, l.session, scanEntrants, `SELECT variant, COUNT(*), COUNT(CASE WHEN outcome = 'won' THEN 1 END)
		FROM flashgate_entries WHERE sale_id = ? AND quantity > 0 GROUP BY variant`, terms.ID); err != nil {
		return nil, err
	}
	builder := report.NewBuilder(stored)
	var order sale.Order
	if err := l.run(ctx, statement{
		text: "SELECT variant, state, quantity, refunded, created_at " + ordersWithUnits + " ORDER BY created_at", args: []any{terms.ID},
		read: func(row scanner) error {
			err := row.Scan(&order.Variant, &order.State, &order.Quantity, &order.Refunded, timeColumn{&order.CreatedAt})
			builder.AddOrder(&order)
			return err
		},
	}); err != nil {
		return nil, err
	}
	return builder.Report(l.now()), nil
}

func scanMovement(row scanner, m *report.Movement) error {
	return row.Scan(&m.Variant, timeColumn{&m.At}, &m.Units)
}

func scanEntrants(row scanner, e *report.Entrants) error { return row.Scan(&e.Variant, &e.All, &e.Won) }
