package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
)

// Event is the type of an outbox row.
type Event string

// The events that the shop is told of.
const (
	OrderCreated   Event = "order.created"
	OrderExpired   Event = "order.expired"
	OrderCancelled Event = "order.cancelled"
)

// The targets of outbox rows. Each drains on its own, so units come back while the shop is down.
const (
	toRedis   = "redis"
	toWebhook = "webhook"
)

const (
	isParked  = "target = 'webhook' AND due_at IS NULL"
	isWaiting = "target = 'webhook' AND due_at IS NOT NULL"
)

const eventColumns = "sale_id, order_id, ordered_at, target, event, created_at, due_at, attempts, last_error"

func appendEvent(values []any, saleID string, order *sale.Order, target string, event Event, now time.Time) []any {
	return append(values, saleID, order.ID, order.CreatedAt, target, string(event), now, now, 0, "")
}

// Message is an outbox row with its order as it is now. A row whose due_at is NULL is parked.
type Message struct {
	ID       int64
	Event    Event
	At       time.Time
	Attempts int // that have failed
	Order    Order
	// Outcome is that of the entry which the event is about, if it is about one.
	Outcome *Outcome
}

// dueMessages reads the rows that the rest of a query selects, in which the table is m.
func (s session) dueMessages(ctx context.Context, rest string, args ...any) ([]Message, error) {
	messages, err := collect(ctx, s, func(row scanner, m *Message) error {
		return row.Scan(&m.ID, &m.Event, timeColumn{&m.At}, &m.Attempts, &m.Order.ID, &m.Order.SaleID)
	}, "SELECT m.id, m.event, m.created_at, m.attempts, m.order_id, m.sale_id FROM flashgate_outbox m "+rest, args...)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(messages))
	for i := range messages {
		ids[i] = messages[i].Order.ID
	}
	orders, err := s.orders(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i := range messages {
		// A row whose order was deleted by hand keeps an order without a state, and is dropped as moot.
		if order := orders[messages[i].Order.ID]; order != nil {
			messages[i].Order = *order
		}
	}
	return messages, s.attachOutcomes(ctx, messages)
}

// Moot reports whether there is nothing left to tell the shop.
func (m *Message) Moot() bool {
	if m.Event.ofEntry() {
		return m.Outcome == nil || m.Event == RaffleLost && m.Outcome.Outcome == raffle.Won
	}
	return m.Order.State == "" || m.Event == OrderCreated && !m.Order.State.Live()
}

// DueForRedis lists up to limit changes that Redis has yet to follow. They take no lease: copying a state twice
// is harmless.
func (l *Ledger) DueForRedis(ctx context.Context, limit int) ([]Message, error) {
	return byIndex(ctx, l, func(s session) ([]Message, error) {
		return s.dueMessages(ctx, "WHERE m.target = 'redis' AND m.due_at <= ? ORDER BY m.due_at LIMIT ?", l.now(), limit)
	})
}

// Drop removes rows that have done their work.
func (l *Ledger) Drop(ctx context.Context, messages []Message) error {
	return l.transact(ctx, func(tx session) error { return tx.drop(ctx, messages) })
}

// Postpone keeps rows out of the way of others for a while.
func (l *Ledger) Postpone(ctx context.Context, messages []Message, by time.Duration) error {
	return l.transact(ctx, func(tx session) error {
		return tx.onRows(ctx, "UPDATE flashgate_outbox SET due_at = ?", messages, l.now().Add(by))
	})
}

func (s session) drop(ctx context.Context, messages []Message) error {
	return s.onRows(ctx, "DELETE FROM flashgate_outbox", messages)
}

func (s session) onRows(ctx context.Context, statement string, messages []Message, args ...any) error {
	if len(messages) == 0 {
		return nil
	}
	for i := range messages {
		args = append(args, messages[i].ID)
	}
	return s.exec(ctx, statement+" WHERE id IN "+placeholders(len(messages)), args...)
}

// pending is an outbox row as seen from its order.
type pending struct {
	id                         int64
	orderID, target, lastError string
	parked                     bool
}

func (s session) pendingFor(ctx context.Context, orderIDs []string) ([]pending, error) {
	if len(orderIDs) == 0 {
		return nil, nil
	}
	return collect(ctx, s, func(row scanner, p *pending) error {
		return row.Scan(&p.id, &p.orderID, &p.target, &p.lastError, &p.parked)
	}, "SELECT id, order_id, target, last_error, due_at IS NULL FROM flashgate_outbox WHERE order_id IN "+
		placeholders(len(orderIDs)), arguments(orderIDs)...)
}

// annotate adds to orders what the outbox holds for them.
func (s session) annotate(ctx context.Context, orders map[string]*Order) error {
	rows, err := s.pendingFor(ctx, slices.Collect(maps.Keys(orders)))
	for _, row := range rows {
		order := orders[row.orderID]
		order.Parked = order.Parked || row.parked
		order.LastError = max(order.LastError, row.lastError)
		order.RedisBehind = order.RedisBehind || row.target == toRedis
	}
	return err
}

// wake makes the shop's events of orders due now, with all their attempts before them.
func (s session) wake(ctx context.Context, orderIDs []string, now time.Time) error {
	rows, err := s.pendingFor(ctx, orderIDs)
	if err != nil {
		return err
	}
	var messages []Message
	for _, row := range rows {
		if row.target == toWebhook {
			messages = append(messages, Message{ID: row.id})
		}
	}
	return s.onRows(ctx, "UPDATE flashgate_outbox SET due_at = ?, attempts = 0", messages, now)
}

// Retry sends the orders' undelivered events again at once, parked or not.
func (l *Ledger) Retry(ctx context.Context, saleID string, orderIDs ...string) error {
	return l.withSale(ctx, saleID, func(tx session, _ *Sale) error {
		entries := make([]Entry, len(orderIDs))
		for i, id := range orderIDs {
			entries[i] = Entry{Subject: saleID, OrderID: id, After: Snapshot{Facts: Facts{"webhook": "sent again"}}}
		}
		if err := l.record(ctx, tx, entries...); err != nil {
			return err
		}
		return tx.wake(ctx, orderIDs, l.now())
	})
}
