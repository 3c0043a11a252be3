package ledger

import (
	"context"
	"slices"
	"time"

	"flashgate/internal/sale"
)

// Page selects a run of a sale's orders, oldest first.
type Page struct {
	State     sale.OrderState // empty: any
	Parked    bool            // only parked orders
	Claimed   bool            // only orders that have a reference
	Reference string          // empty: any
	Buyer     string          // empty: anybody
	// IDPrefix is lower-case hex. With one, the orders come in the order of their ids.
	IDPrefix    string
	NewestFirst bool
	After       Cursor // zero: from the start
	Limit       int
}

// Cursor is a place in the order of a Page.
type Cursor struct {
	CreatedAt time.Time
	ID        string
}

// Cursor is the place just after this order.
func (o *Order) Cursor() Cursor { return Cursor{o.CreatedAt, o.ID} }

// Orders reads one page.
func (l *Ledger) Orders(ctx context.Context, saleID string, page Page) ([]Order, error) {
	return byIndex(ctx, l, func(s session) ([]Order, error) {
		read := s.page
		if page.Buyer != "" || page.IDPrefix != "" || page.Reference != "" {
			read = s.search
		} else if page.Parked {
			read = s.parkedPage
		}
		orders, err := read(ctx, saleID, page)
		if err != nil {
			return nil, err
		}
		byID := make(map[string]*Order, len(orders))
		for i := range orders {
			byID[orders[i].ID] = &orders[i]
		}
		return orders, s.annotate(ctx, byID)
	})
}

func (s session) page(ctx context.Context, saleID string, page Page) ([]Order, error) {
	rest, args := page.clauses("state", "created_at", "id")
	return collect(ctx, s, scanOrder, selectOrders+s.dialect.bySale+"WHERE sale_id = ?"+rest, append([]any{saleID}, args...)...)
}

// parkedPage goes by the outbox, since few of a sale's orders may be parked, or all.
func (s session) parkedPage(ctx context.Context, saleID string, page Page) ([]Order, error) {
	rest, args := page.clauses("(SELECT state FROM flashgate_orders o WHERE o.id = order_id)", "ordered_at", "order_id")
	ids, err := collect(ctx, s, scanText, "SELECT order_id FROM flashgate_outbox WHERE "+isParked+" AND sale_id = ? AND ordered_at > ?"+rest,
		append([]any{saleID, neverOrdered}, args...)...)
	if err != nil || len(ids) == 0 {
		return []Order{}, err
	}
	byID, err := s.orders(ctx, ids)
	orders := make([]Order, 0, len(ids))
	for _, id := range slices.Compact(ids) {
		if order := byID[id]; order != nil {
			orders = append(orders, *order)
		}
	}
	return orders, err
}

func (s session) search(ctx context.Context, saleID string, page Page) (found []Order, err error) {
	found = []Order{}
	err = s.run(ctx, into(&found, scanOrder, searchFor(saleID, page)))
	return found, err
}

// searchFor goes by the index of buyers, references or ids. COALESCE hides the sale's own index, which a planner likes for its
// order, and which would have it read the whole sale.
func searchFor(saleID string, page Page) statement {
	where, args := "WHERE COALESCE(sale_id, '') = ?", []any{saleID}
	if page.Reference != "" {
		where, args = withReference, append(args, page.Reference)
	}
	if page.Buyer != "" {
		where, args = where+" AND buyer_id = ?", append(args, page.Buyer)
	}
	if page.IDPrefix != "" {
		where, args = where+" AND id >= ? AND id < ?", append(args, page.IDPrefix, page.IDPrefix+"g")
	}
	if page.Parked {
		where += " AND (SELECT COUNT(*) FROM flashgate_outbox m WHERE m.order_id = flashgate_orders.id AND m.due_at IS NULL) > 0"
	}
	rest, more := page.clauses("state", "created_at", "id")
	return statement{text: selectOrders + where + rest, args: append(args, more...)}
}

// clauses ends a query for the page, given what its table calls an order's state, time and id.
func (p Page) clauses(state, at, id string) (rest string, args []any) {
	if p.State != "" {
		rest, args = " AND "+state+" = ?", append(args, string(p.State))
	}
	if p.Claimed {
		rest += " AND reference <> ''"
	}
	beyond, direction := ">", ""
	if p.NewestFirst {
		beyond, direction = "<", " DESC"
	}
	order := at + direction + ", " + id + direction
	switch {
	case p.IDPrefix != "":
		rest, args, order = rest+" AND "+id+" > ?", append(args, p.After.ID), id
	case p.After.ID != "":
		rest += " AND " + at + " " + beyond + "= ? AND (" + at + " " + beyond + " ? OR " + id + " " + beyond + " ?)"
		args = append(args, p.After.CreatedAt, p.After.CreatedAt, p.After.ID)
	}
	return rest + " ORDER BY " + order + " LIMIT ?", append(args, p.Limit)
}

// EachPage hands visit all of a sale's orders that fit page, page.Limit at a time.
func (l *Ledger) EachPage(ctx context.Context, saleID string, page Page, visit func([]Order) error) error {
	for {
		orders, err := l.Orders(ctx, saleID, page)
		if err != nil || len(orders) == 0 {
			return err
		}
		if err := visit(orders); err != nil {
			return err
		}
		page.After = orders[len(orders)-1].Cursor()
	}
}
