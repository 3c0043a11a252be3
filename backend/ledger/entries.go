package ledger

import (
	"context"
	"maps"
	"slices"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/tier"
)

// RaffleEntry is a row of flashgate_entries.
type RaffleEntry struct {
	raffle.Entry
	SaleID string
	// Outcome is raffle.Won or raffle.Lost once the entry has an event, and empty before.
	Outcome raffle.State
	// Event orders the events of a raffle.
	Event int64
}

const (
	raffleEntryColumns = "sale_id, number, buyer_id, variant, quantity, chances, order_id, revision, outcome"
	selectEntries      = "SELECT " + raffleEntryColumns + ", COALESCE(event, 0) FROM flashgate_entries "
	// entriesAtOnce is how many rows one query reads of a whole raffle.
	entriesAtOnce = 2000
)

func scanRaffleEntry(row scanner, e *RaffleEntry) (err error) {
	var chances string
	if err = row.Scan(&e.SaleID, &e.Number, &e.Buyer, &e.Variant, &e.Quantity, &chances, &e.OrderID, &e.Revision, &e.Outcome, &e.Event); err == nil {
		e.Chances, err = tier.ParseChances(chances)
	}
	return err
}

func withNumbers(saleID string, numbers []int64) (where string, args []any) {
	args = []any{saleID}
	for _, number := range numbers {
		args = append(args, number)
	}
	return " WHERE sale_id = ? AND number IN " + placeholders(len(numbers)), args
}

// StoreEntries writes the changes that follow the stored ones, which come in their order. It skips those that it has.
func (l *Ledger) StoreEntries(ctx context.Context, saleID string, generation int64, changes []raffle.Entry) error {
	return l.withRaffle(ctx, saleID, func(tx session, _ *Sale, r *Raffle) error {
		if r.Generation != generation || r.Phase != sale.Entering || changes[0].Revision > r.Revision+1 {
			return ErrOutOfStep
		}
		err := tx.writeEntries(ctx, saleID, r, changes)
		r.Revision = max(r.Revision, changes[len(changes)-1].Revision)
		return err
	})
}

// SalvageEntries writes those of Redis's entries that are newer than all stored changes. They come in any order, so the
// raffle's revision stays until NextGeneration. Those that have won already get their events.
func (l *Ledger) SalvageEntries(ctx context.Context, saleID string, generation int64, entries []raffle.Entry, announce bool) error {
	return l.withRaffle(ctx, saleID, func(tx session, locked *Sale, r *Raffle) error {
		if r.Generation != generation || r.Phase != sale.Entering {
			return ErrStale
		}
		if err := tx.writeEntries(ctx, saleID, r, entries); err != nil {
			return err
		}
		unmade := make([]sale.Order, len(entries))
		for i := range entries {
			unmade[i].ID = entries[i].OrderID
		}
		made, _, err := tx.sortOut(ctx, unmade)
		if err != nil {
			return err
		}
		return l.decide(ctx, tx, locked, r, made, onBeingFound, announce)
	})
}

func (s session) writeEntries(ctx context.Context, saleID string, r *Raffle, entries []raffle.Entry) error {
	latest := make(map[int64]*raffle.Entry, len(entries))
	for i := range entries {
		if entries[i].Revision > r.Revision {
			latest[entries[i].Number] = &entries[i]
		}
	}
	var rows []any
	var replaced []int64
	for _, number := range slices.Sorted(maps.Keys(latest)) {
		e := latest[number]
		if number <= r.Highest {
			replaced = append(replaced, number)
		}
		r.Highest, r.Standing = max(r.Highest, number), r.Standing+min(1, e.Quantity)
		rows = append(rows, saleID, number, e.Buyer, e.Variant, e.Quantity, e.Chances.String(), e.OrderID, e.Revision, "")
	}
	old, err := s.entries(ctx, saleID, replaced)
	if err != nil {
		return err
	}
	for _, e := range old {
		r.Standing -= min(1, e.Quantity)
		r.count(e.Outcome, -1)
	}
	if len(old) > 0 {
		where, args := withNumbers(saleID, replaced)
		if err := s.exec(ctx, "DELETE FROM flashgate_entries"+where, args...); err != nil {
			return err
		}
	}
	return s.insert(ctx, "flashgate_entries", raffleEntryColumns, rows)
}

func (s session) entries(ctx context.Context, saleID string, numbers []int64) (map[int64]*RaffleEntry, error) {
	byNumber := make(map[int64]*RaffleEntry, len(numbers))
	if len(numbers) == 0 {
		return byNumber, nil
	}
	where, args := withNumbers(saleID, numbers)
	found, err := collect(ctx, s, scanRaffleEntry, selectEntries+where, args...)
	for i := range found {
		byNumber[found[i].Number] = &found[i]
	}
	return byNumber, err
}

// Entries reads up to a few thousand entries.
func (l *Ledger) Entries(ctx context.Context, saleID string, numbers []int64) (map[int64]*RaffleEntry, error) {
	return byIndex(ctx, l, func(s session) (map[int64]*RaffleEntry, error) { return s.entries(ctx, saleID, numbers) })
}

// entriesOfOrders finds the entries that orders belong to, by the orders' ids.
func (s session) entriesOfOrders(ctx context.Context, saleID string, orderIDs []string) (map[string]*RaffleEntry, error) {
	numbers := make([]int64, len(orderIDs))
	for i, id := range orderIDs {
		numbers[i] = raffle.NumberOf(id)
	}
	found, err := s.entries(ctx, saleID, numbers)
	byOrder := make(map[string]*RaffleEntry, len(found))
	for _, e := range found {
		byOrder[e.OrderID] = e
	}
	return byOrder, err
}

func (s session) entriesAfter(ctx context.Context, saleID string, number int64, limit int) ([]RaffleEntry, error) {
	return collect(ctx, s, scanRaffleEntry, selectEntries+"WHERE sale_id = ? AND number > ? ORDER BY number LIMIT ?", saleID, number, limit)
}

// EachEntry hands visit all of a raffle's entries, withdrawn ones too, in the order of their numbers.
func (l *Ledger) EachEntry(ctx context.Context, saleID string, visit func([]raffle.Entry) error) error {
	for after := int64(0); ; {
		rows, err := byIndex(ctx, l, func(s session) ([]RaffleEntry, error) { return s.entriesAfter(ctx, saleID, after, entriesAtOnce) })
		if err != nil || len(rows) == 0 {
			return err
		}
		entries := make([]raffle.Entry, len(rows))
		for i := range rows {
			entries[i] = rows[i].Entry
		}
		if err := visit(entries); err != nil {
			return err
		}
		after = rows[len(rows)-1].Number
	}
}

// Served finds the entries that have an order.
func (l *Ledger) Served(ctx context.Context, saleID string) (map[int64]bool, error) {
	served := map[int64]bool{}
	return served, l.EachPage(ctx, saleID, Page{Limit: idsAtOnce}, func(orders []Order) error {
		ids := make([]string, len(orders))
		for i := range orders {
			ids[i] = orders[i].ID
		}
		entries, err := byIndex(ctx, l, func(s session) (map[string]*RaffleEntry, error) { return s.entriesOfOrders(ctx, saleID, ids) })
		for _, id := range ids {
			if e := entries[id]; e != nil {
				served[e.Number] = true
			}
		}
		return err
	})
}
