package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// entryErased has Redis follow the erasure of an entry's buyer.
const entryErased Event = "entry.erased"

// readEntriesForErasure refuses while an entry can still win, or its buyer has yet to be told that it has lost.
func (s session) readEntriesForErasure(ctx context.Context, buyer string) (bySale map[string][]raffle.Entry, _ error) {
	entries, err := collect(ctx, s, scanRaffleEntry, selectEntries+"WHERE buyer_id = ?", buyer)
	if err != nil {
		return nil, err
	}
	bySale = map[string][]raffle.Entry{}
	for _, e := range entries {
		if e.undecided() {
			return nil, reply.Newf(reply.Conflict, "Nothing was erased, since the buyer has an entry in the raffle of sale %s that has neither won nor lost. "+
				"Wait until the sale has ended, or have the buyer withdraw it before the draw.", e.SaleID)
		}
		bySale[e.SaleID] = append(bySale[e.SaleID], e.Entry)
	}
	return bySale, nil
}

// eraseEntries gives entries of a locked sale their buyers' aliases, here and in the slice. The caller owes a scrub.
func (l *Ledger) eraseEntries(ctx context.Context, tx session, locked *Sale, key sale.ErasureKey, entries []raffle.Entry) error {
	now := l.now()
	var writes []statement
	var events []any
	for i := range entries {
		e := &entries[i]
		e.Buyer = key.Alias(e.Buyer)
		writes = append(writes,
			statement{text: "UPDATE flashgate_entries SET buyer_id = ? WHERE sale_id = ? AND number = ?", args: []any{e.Buyer, locked.ID, e.Number}},
			statement{text: "UPDATE flashgate_outbox SET last_error = '' WHERE order_id = ?", args: []any{e.OrderID}})
		if !locked.HasLeftRedis(now) {
			events = appendEvent(events, locked.ID, &sale.Order{ID: e.OrderID, CreatedAt: now}, toRedis, entryErased, now)
		}
	}
	if err := tx.pipeline(ctx, writes...); err != nil {
		return err
	}
	return tx.insert(ctx, "flashgate_outbox", eventColumns, events)
}

// EraseOldEntries erases the next page of each raffle that has been over for longer than keep. It waits for a raffle
// with losses on their way to the shop, but not for parked ones, since one would hold up all entrants.
func (l *Ledger) EraseOldEntries(ctx context.Context, keep time.Duration) (more bool, err error) {
	ids, err := collect(ctx, l.session, scanText, `SELECT sale_id FROM flashgate_raffles r WHERE closed_at <= ? AND erased_to < highest
		AND told_to >= highest AND NOT EXISTS (SELECT 1 FROM flashgate_outbox m WHERE m.sale_id = r.sale_id AND m.ordered_at = ? AND m.due_at IS NOT NULL)`,
		l.now().Add(-keep), neverOrdered)
	for _, id := range ids {
		saleErr := l.withSale(ctx, id, func(tx session, locked *Sale) error {
			r, raffleErr := tx.Raffle(ctx, id)
			page, pageErr := tx.entriesAfter(ctx, id, r.erasedTo, erasedAtOnce)
			key, keyErr := tx.ErasureKey(ctx)
			if err := errors.Join(raffleErr, pageErr, keyErr); err != nil {
				return err
			}
			if r.erasedTo = r.Highest; len(page) == erasedAtOnce {
				r.erasedTo = page[len(page)-1].Number
			}
			var named []raffle.Entry
			for _, e := range slices.DeleteFunc(page, func(e RaffleEntry) bool { return sale.IsAlias(e.Buyer) }) {
				named = append(named, e.Entry)
			}
			if err := l.eraseEntries(ctx, tx, locked, key, named); err != nil {
				return err
			}
			return errors.Join(tx.oweScrub(ctx, l.now().Add(scrubPatience)), tx.run(ctx, r.saving(id)))
		})
		err, more = errors.Join(err, saleErr), more || saleErr == nil
	}
	return more, err
}
