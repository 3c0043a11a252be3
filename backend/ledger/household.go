package ledger

import (
	"context"
	"maps"
	"slices"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// A household is all claimed orders of a sale that are linked by marks, directly or through other orders. No household ever
// holds more than per_household units, since a claim is checked against the whole of the one that it would make.
// flashgate_marks has the marks of the live, claimed orders of the sales that have such a limit.

// planMarks returns the writes that give a claim's unpaid orders in one sale their marks, or refuses the claim. There are
// none if the marks stand as they are. A paid order keeps its marks, or its household could pay, change them and buy again.
func (s session) planMarks(ctx context.Context, locked *Sale, plan Claimed, marks []string) ([]statement, error) {
	if locked.Terms.PerHousehold == 0 {
		return nil, nil
	}
	claimed := slices.DeleteFunc(ofSale(locked.ID, plan.Orders), func(o Order) bool { return !isOpen(o) })
	if len(claimed) == 0 {
		return nil, nil
	}
	// The orders that the claim releases no longer count either.
	touched := orderIDs(slices.Concat(claimed, ofSale(locked.ID, plan.Rescheduled)))
	had, err := s.marksOf(ctx, touched)
	if err != nil {
		return nil, err
	}
	for i := 0; marks == nil && i < len(touched); i++ {
		marks = had[touched[i]]
	}
	var units int64
	var rows []any
	var changes, adds bool
	for _, order := range claimed {
		units += order.Kept()
		changes = changes || !slices.Equal(had[order.ID], marks)
		for _, mark := range marks {
			adds = adds || !slices.Contains(had[order.ID], mark)
			rows = append(rows, order.ID, mark, locked.ID)
		}
	}
	if !changes {
		return nil, nil
	}
	if adds {
		others, err := s.householdUnits(ctx, locked.ID, marks, touched)
		if err != nil {
			return nil, err
		} else if units+others > locked.Terms.PerHousehold {
			return nil, reply.With(reply.Newf(reply.HouseholdLimitReached,
				"This item is limited to %d per household, and this order would take yours past that.", locked.Terms.PerHousehold), "sku", claimed[0].SKU)
		}
	}
	return append(locked.freeMarks(orderIDs(claimed)), s.inserts("flashgate_marks", "order_id, mark, sale_id", rows)...), nil
}

// householdUnits sums the units of all orders that can be reached from some marks, without passing through those left out.
func (s session) householdUnits(ctx context.Context, saleID string, marks, leftOut []string) (units int64, _ error) {
	seenOrders, seenMarks := map[string]bool{}, map[string]bool{}
	unseen(seenOrders, leftOut)
	for next := unseen(seenMarks, marks); len(next) > 0; {
		some := next[:min(len(next), idsAtOnce)]
		next = next[len(some):]
		ids, err := collect(ctx, s, scanText, "SELECT order_id FROM flashgate_marks WHERE sale_id = ? AND mark IN "+placeholders(len(some)),
			append([]any{saleID}, arguments(some)...)...)
		if err != nil {
			return 0, err
		}
		ids = unseen(seenOrders, ids)
		orders, err := s.orders(ctx, ids)
		if err != nil {
			return 0, err
		}
		theirs, err := s.marksOf(ctx, ids)
		if err != nil {
			return 0, err
		}
		for id, order := range orders {
			units, next = units+order.Kept(), append(next, unseen(seenMarks, theirs[id])...)
		}
	}
	return units, nil
}

// unseen returns those names that are not yet in seen, and adds them to it.
func unseen(seen map[string]bool, names []string) (fresh []string) {
	for _, name := range names {
		if !seen[name] {
			seen[name], fresh = true, append(fresh, name)
		}
	}
	return fresh
}

// marksOf reads the marks of orders, sorted, by their ids.
func (s session) marksOf(ctx context.Context, ids []string) (map[string][]string, error) {
	byOrder := map[string][]string{}
	if len(ids) == 0 {
		return byOrder, nil
	}
	return byOrder, s.run(ctx, statement{
		text: "SELECT order_id, mark FROM flashgate_marks WHERE order_id IN " + placeholders(len(ids)) + " ORDER BY order_id, mark", args: arguments(ids),
		read: func(row scanner) error {
			var id, mark string
			err := row.Scan(&id, &mark)
			byOrder[id] = append(byOrder[id], mark)
			return err
		},
	})
}

// freeMarks takes orders of the sale out of their households.
func (s *Sale) freeMarks(ids []string) (writes []statement) {
	if s.Terms.PerHousehold == 0 {
		return nil
	}
	for some := range slices.Chunk(ids, idsAtOnce) {
		writes = append(writes, statement{text: "DELETE FROM flashgate_marks WHERE order_id IN " + placeholders(len(some)), args: arguments(some)})
	}
	return writes
}

func orderIDs(orders []Order) []string {
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
	}
	return ids
}

// HouseholdsOver finds the households that hold more than the sale allows, as of one moment. It gives the units of each by
// the id of one of its orders.
func (l *Ledger) HouseholdsOver(ctx context.Context, terms *sale.Terms) (map[string]int64, error) {
	if terms.PerHousehold == 0 {
		return nil, nil
	}
	// Only orders that share a mark are remembered. Each leads to its household's head, which has the units of all.
	leadsTo, units := map[string]string{}, map[string]int64{}
	headOf := func(id string, own int64) string {
		if _, known := units[id]; !known && leadsTo[id] == "" {
			units[id] = own
		}
		for leadsTo[id] != "" {
			id = leadsTo[id]
		}
		return id
	}
	type marked struct {
		mark, id string
		units    int64
	}
	var last marked
	err := l.run(ctx, statement{
		text: `SELECT m.mark, o.id, o.quantity - o.refunded FROM flashgate_marks m JOIN flashgate_orders o ON o.id = m.order_id
			WHERE m.sale_id = ? ORDER BY m.mark`, args: []any{terms.ID},
		read: func(row scanner) error {
			var this marked
			err := row.Scan(&this.mark, &this.id, &this.units)
			if this.mark == last.mark {
				if head, other := headOf(last.id, last.units), headOf(this.id, this.units); head != other {
					leadsTo[other], units[head] = head, units[head]+units[other]
					delete(units, other)
				}
			} else if this.units > terms.PerHousehold {
				headOf(this.id, this.units)
			}
			last = this
			return err
		},
	})
	maps.DeleteFunc(units, func(_ string, held int64) bool { return held <= terms.PerHousehold })
	return units, err
}
