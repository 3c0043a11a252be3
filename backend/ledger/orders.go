package ledger

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"flashgate/internal/sale"
)

// Order is a row of flashgate_orders, with what the outbox holds for it.
type Order struct {
	sale.Order
	SaleID    string
	SKU       string
	Title     string
	Total     string
	Currency  string
	UpdatedAt time.Time
	Failure   string // why a failed order failed

	// Reference is the shop's order number, from a claim on. A claim sets the deadline aside in unclaimedPayBy.
	Reference      string
	ClaimedAt      time.Time
	unclaimedPayBy time.Time
	claimedBy      string // the name of the shop's token, or empty for any other

	// The rest comes from the outbox, and is filled only by Order, Orders and Change.

	// Parked is true when an event of this order ran out of attempts; LastError is the shop's last answer to
	// an event that is not delivered yet.
	Parked    bool
	LastError string
	// RedisBehind is true while Redis may not have the order's present state.
	RedisBehind bool
}

// orderColumns are those that a new order is given.
const orderColumns = "id, sale_id, variant, sku, title, buyer_id, quantity, unit_price, total, currency, state, " +
	"created_at, updated_at, pay_by, payment_url, price_places, overbooked, failure"

const selectOrders = "SELECT " + orderColumns + ", reference, claimed_by, claimed_at, unclaimed_pay_by, deadline_changes, refunded FROM flashgate_orders "

func scanOrder(row scanner, o *Order) error {
	var unitPrice, total decimal.Decimal
	var places int32
	err := row.Scan(&o.ID, &o.SaleID, &o.Variant, &o.SKU, &o.Title, &o.Buyer, &o.Quantity, &unitPrice, &total, &o.Currency, &o.State,
		timeColumn{&o.CreatedAt}, timeColumn{&o.UpdatedAt}, timeColumn{&o.PayBy}, &o.PaymentURL, &places, &o.Overbooked, &o.Failure,
		&o.Reference, &o.claimedBy, timeColumn{&o.ClaimedAt}, timeColumn{&o.unclaimedPayBy}, &o.DeadlineChanges, &o.Refunded)
	// MySQL pads decimals to its column's scale.
	o.UnitPrice, o.Total = unitPrice.StringFixed(places), total.StringFixed(places)
	return err
}

func (s session) orders(ctx context.Context, ids []string) (map[string]*Order, error) {
	byID := make(map[string]*Order, len(ids))
	if len(ids) == 0 {
		return byID, nil
	}
	found, err := collect(ctx, s, scanOrder, selectOrders+"WHERE id IN "+placeholders(len(ids)), arguments(ids)...)
	for i := range found {
		byID[found[i].ID] = &found[i]
	}
	return byID, err
}

// OrdersByID reads up to a few thousand orders. Unknown ids are left out.
func (l *Ledger) OrdersByID(ctx context.Context, ids []string) (map[string]*Order, error) {
	return byIndex(ctx, l, func(s session) (map[string]*Order, error) { return s.orders(ctx, ids) })
}

// Order reads one order of a sale.
func (l *Ledger) Order(ctx context.Context, saleID, id string) (Order, error) {
	return byIndex(ctx, l, func(s session) (Order, error) {
		found, err := s.orders(ctx, []string{id})
		if err != nil {
			return Order{}, err
		}
		if found[id] == nil || found[id].SaleID != saleID {
			return Order{}, ErrUnknownOrder
		}
		err = s.annotate(ctx, found)
		return *found[id], err
	})
}

// Overdue lists up to limit confirmed orders whose time to pay is over, by sale. It leaves out the sales whose payments
// the database may have lost.
func (l *Ledger) Overdue(ctx context.Context, limit int) (map[string][]string, error) {
	found, err := byIndex(ctx, l, func(s session) ([]Order, error) {
		return collect(ctx, s, func(row scanner, o *Order) error { return row.Scan(&o.SaleID, &o.ID) },
			`SELECT sale_id, id FROM flashgate_orders WHERE state = 'confirmed' AND pay_by <= ?
			AND COALESCE(sale_id, '') NOT IN (SELECT id FROM flashgate_sales WHERE stopped IN (?, ?)) ORDER BY pay_by LIMIT ?`,
			l.now(), string(sale.DatabaseBehind), string(sale.OtherDatabase), limit)
	})
	bySale := map[string][]string{}
	for _, order := range found {
		bySale[order.SaleID] = append(bySale[order.SaleID], order.ID)
	}
	return bySale, err
}
