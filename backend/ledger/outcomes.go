package ledger

import (
	"context"
	"slices"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
)

// The events of a raffle. Their outbox rows name the order that the entry has, or would have had.
const (
	RaffleWon  Event = "raffle.won"
	RaffleLost Event = "raffle.lost"
)

// neverOrdered is the ordered_at of an event whose entry has no order. So the index keeps those apart from the parked orders.
var neverOrdered = time.Unix(0, 0).UTC()

// outcomeOf tells what an order that is no longer queued means for its entry.
type outcomeOf func(sale.OrderState) raffle.State

// onLeavingTheQueue is for an order that has just left it. Unless it is live, the shop has never taken it.
func onLeavingTheQueue(state sale.OrderState) raffle.State {
	if state.Live() {
		return raffle.Won
	}
	return raffle.Lost
}

// onBeingFound is for an order that may have been confirmed, and its buyer told so, before it was closed.
func onBeingFound(state sale.OrderState) raffle.State {
	if state == sale.Failed {
		return raffle.Lost
	}
	return raffle.Won
}

// decideEntries gives their events to the entries of orders that are no longer queued. A winner is not told before, since the
// link to pay comes with the confirmation, and the shop may still refuse the order.
func (l *Ledger) decideEntries(ctx context.Context, tx session, locked *Sale, orders []sale.Order, judge outcomeOf, announce bool) error {
	if locked.Terms.Raffle == nil || len(orders) == 0 {
		return nil
	}
	stored, err := tx.Raffle(ctx, locked.ID)
	if err != nil {
		return err
	}
	r := stored
	if err := l.decide(ctx, tx, locked, &r, orders, judge, announce); err != nil || r == stored {
		return err
	}
	return tx.run(ctx, r.saving(locked.ID))
}

func (l *Ledger) decide(ctx context.Context, tx session, locked *Sale, r *Raffle, orders []sale.Order, judge outcomeOf, announce bool) error {
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
	}
	entries, err := tx.entriesOfOrders(ctx, locked.ID, ids)
	if err != nil {
		return err
	}
	decided := map[raffle.State][]sale.Order{}
	for _, order := range orders {
		e, outcome := entries[order.ID], judge(order.State)
		if e == nil || order.State == sale.Queued || e.Outcome == outcome || e.Outcome == raffle.Won {
			continue
		}
		// A journal that was away can bring the order of an entry that has been told that it lost.
		r.count(e.Outcome, -1)
		decided[outcome] = append(decided[outcome], order)
	}
	for outcome, its := range decided {
		if err := l.tell(ctx, tx, locked, r, outcome, its, announce); err != nil {
			return err
		}
	}
	return nil
}

func (r *Raffle) count(outcome raffle.State, more int) {
	switch outcome {
	case raffle.Won:
		r.Won += int64(more)
	case raffle.Lost:
		r.Lost += int64(more)
	}
}

// tell gives entries an outcome, and places in the list of events. Those are times in nanoseconds plus the entries' numbers,
// so that a database which has gone back makes none that a reader has passed.
func (l *Ledger) tell(ctx context.Context, tx session, locked *Sale, r *Raffle, outcome raffle.State, orders []sale.Order, announce bool) error {
	if len(orders) == 0 {
		return nil
	}
	now, numbers := l.now(), make([]int64, len(orders))
	var events []any
	for i := range orders {
		if numbers[i] = raffle.NumberOf(orders[i].ID); announce && !locked.Terms.Rehearsal {
			events = appendEvent(events, locked.ID, &orders[i], toWebhook, Event("raffle."+outcome), now)
		}
	}
	base := max(r.lastEvent, now.UnixNano())
	r.lastEvent = base + slices.Max(numbers)
	r.count(outcome, len(orders))
	where, args := withNumbers(locked.ID, numbers)
	if err := tx.exec(ctx, "UPDATE flashgate_entries SET outcome = ?, event = number + ?"+where, append([]any{string(outcome), base}, args...)...); err != nil {
		return err
	}
	return tx.insert(ctx, "flashgate_outbox", eventColumns, events)
}

// TellLosers gives the next page of a closed raffle's entries without an order their events.
func (l *Ledger) TellLosers(ctx context.Context, saleID string, announce bool) error {
	return l.withRaffle(ctx, saleID, func(tx session, locked *Sale, r *Raffle) error {
		if r.Phase != sale.Closed || locked.Stopped != "" {
			return ErrStale
		}
		entries, err := tx.entriesAfter(ctx, saleID, r.toldTo, idsAtOnce)
		if err != nil {
			return err
		}
		if r.toldTo = r.Highest; len(entries) == idsAtOnce {
			r.toldTo = entries[len(entries)-1].Number
		}
		entries = slices.DeleteFunc(entries, func(e RaffleEntry) bool { return !e.undecided() })
		orders, err := tx.orders(ctx, orderIDsOf(entries))
		if err != nil {
			return err
		}
		var unmade []sale.Order
		for _, e := range entries {
			if orders[e.OrderID] == nil {
				unmade = append(unmade, sale.Order{ID: e.OrderID, CreatedAt: neverOrdered})
			}
		}
		return l.tell(ctx, tx, locked, r, raffle.Lost, unmade, announce)
	})
}

func (e *RaffleEntry) undecided() bool { return e.Quantity > 0 && e.Outcome == "" }

func orderIDsOf(entries []RaffleEntry) []string {
	ids := make([]string, len(entries))
	for i := range entries {
		ids[i] = entries[i].OrderID
	}
	return ids
}

// Outcome is what the shop is told of an entry.
type Outcome struct {
	RaffleEntry
	SKU   string
	Order *Order // nil unless the entry has won
}

// Outcomes lists up to limit events of a raffle that follow one. done says that no other will follow.
func (l *Ledger) Outcomes(ctx context.Context, terms *sale.Terms, after int64, limit int) (outcomes []Outcome, done bool, err error) {
	// Read first, so that no event can come between the list and the end.
	r, err := l.Raffle(ctx, terms.ID)
	if err != nil {
		return nil, false, err
	}
	outcomes, err = byIndex(ctx, l, func(s session) ([]Outcome, error) {
		entries, err := collect(ctx, s, scanRaffleEntry, selectEntries+"WHERE sale_id = ? AND event > ? ORDER BY event LIMIT ?", terms.ID, after, limit)
		if err != nil {
			return nil, err
		}
		return s.outcomesOf(ctx, terms, entries)
	})
	return outcomes, r.Over() && r.Won+r.Lost >= r.Standing && len(outcomes) < limit, err
}

func (s session) outcomesOf(ctx context.Context, terms *sale.Terms, entries []RaffleEntry) ([]Outcome, error) {
	orders, err := s.orders(ctx, orderIDsOf(entries))
	outcomes := make([]Outcome, len(entries))
	for i, e := range entries {
		if outcomes[i].RaffleEntry = e; e.Outcome == raffle.Won {
			outcomes[i].Order = orders[e.OrderID]
		}
		if index := terms.VariantIndex(e.Variant); index >= 0 {
			outcomes[i].SKU = terms.SKUOf(terms.Variants[index])
		}
	}
	return outcomes, err
}

func (e Event) ofEntry() bool { return e == RaffleWon || e == RaffleLost || e == entryErased }

// attachOutcomes gives the messages about entries theirs.
func (s session) attachOutcomes(ctx context.Context, messages []Message) error {
	bySale := map[string][]string{}
	for i := range messages {
		if m := &messages[i]; m.Event.ofEntry() {
			bySale[m.Order.SaleID] = append(bySale[m.Order.SaleID], m.Order.ID)
		}
	}
	byOrder := map[string]*Outcome{}
	for saleID, ids := range bySale {
		stored, err := s.sale(ctx, saleID, "")
		if err != nil {
			return err
		}
		found, err := s.entriesOfOrders(ctx, saleID, ids)
		if err != nil {
			return err
		}
		var entries []RaffleEntry
		for _, e := range found {
			entries = append(entries, *e)
		}
		outcomes, err := s.outcomesOf(ctx, &stored.Terms, entries)
		if err != nil {
			return err
		}
		for i := range outcomes {
			byOrder[outcomes[i].OrderID] = &outcomes[i]
		}
	}
	for i := range messages {
		if m := &messages[i]; m.Event.ofEntry() {
			m.Outcome = byOrder[m.Order.ID]
		}
	}
	return nil
}

// parkedLosses are the events of a sale's losers that have run out of attempts. They have no order by which to reach them.
const parkedLosses = " WHERE " + isParked + " AND sale_id = ? AND event = '" + string(RaffleLost) + "'"

// DropLosses gives the parked losses up.
func (l *Ledger) DropLosses(ctx context.Context, saleID string) error {
	return l.withSale(ctx, saleID, func(tx session, _ *Sale) error {
		return tx.exec(ctx, "DELETE FROM flashgate_outbox"+parkedLosses, saleID)
	})
}

// RetryLosses sends the parked losses again, and counts them.
func (l *Ledger) RetryLosses(ctx context.Context, saleID string) (count int, err error) {
	err = l.withSale(ctx, saleID, func(tx session, _ *Sale) error {
		if err := tx.row(ctx, "SELECT COUNT(*) FROM flashgate_outbox"+parkedLosses, saleID).Scan(&count); err != nil || count == 0 {
			return err
		}
		return tx.exec(ctx, "UPDATE flashgate_outbox SET due_at = ?, attempts = 0"+parkedLosses, l.now(), saleID)
	})
	return count, err
}
