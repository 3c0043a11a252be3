package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"flashgate/internal/sale"
)

// ErrOutOfStep means that Redis and the database do not have the same entries of a raffle. Redis must be filled anew.
var ErrOutOfStep = errors.New("the two stores differ about the raffle's entries")

// Raffle is a row of flashgate_raffles. It is zero until a worker has set the raffle up.
type Raffle struct {
	Seed  string
	Phase sale.Phase
	// Generation grows whenever Redis is filled anew. Changes from an earlier one are refused.
	Generation int64
	// Revision is that of the last stored change of an entry, and Highest the highest number of one.
	Revision, Highest int64
	// Standing counts the entries that are not withdrawn. Won and Lost count those of them that have an event.
	Standing, Won, Lost int64
	ClosedAt            time.Time

	lastEvent int64
	// The entries up to these numbers have been told that they lost, and erased for their age.
	toldTo, erasedTo int64
}

// Over reports whether the sale has ended, and each entry without an order has its event.
func (r *Raffle) Over() bool { return r.Phase == sale.Closed && r.toldTo >= r.Highest }

const raffleColumns = "seed, phase, generation, revision, highest, standing, won, lost, last_event, told_to, erased_to, closed_at"

// Raffle reads a sale's raffle.
func (s session) Raffle(ctx context.Context, saleID string) (r Raffle, err error) {
	err = s.row(ctx, "SELECT "+raffleColumns+" FROM flashgate_raffles WHERE sale_id = ?", saleID).Scan(&r.Seed, &r.Phase, &r.Generation,
		&r.Revision, &r.Highest, &r.Standing, &r.Won, &r.Lost, &r.lastEvent, &r.toldTo, &r.erasedTo, timeColumn{&r.ClosedAt})
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return r, err
}

func (s session) attachRaffle(ctx context.Context, locked *Sale) (err error) {
	if locked.Terms.Raffle != nil {
		locked.Raffle, err = s.Raffle(ctx, locked.ID)
	}
	return err
}

func (r *Raffle) values(saleID string) []any {
	return []any{
		r.Seed, string(r.Phase), r.Generation, r.Revision, r.Highest, r.Standing, r.Won, r.Lost, r.lastEvent, r.toldTo, r.erasedTo, r.ClosedAt, saleID,
	}
}

func (r *Raffle) saving(saleID string) statement {
	return statement{args: r.values(saleID), text: `UPDATE flashgate_raffles SET seed = ?, phase = ?, generation = ?, revision = ?, highest = ?,
		standing = ?, won = ?, lost = ?, last_event = ?, told_to = ?, erased_to = ?, closed_at = ? WHERE sale_id = ?`}
}

// withRaffle lets work change a raffle under its sale's lock. A change gives the sale a version, so that its loss is noticed as an order's is.
func (l *Ledger) withRaffle(ctx context.Context, saleID string, work func(session, *Sale, *Raffle) error) error {
	return l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		stored, err := tx.Raffle(ctx, saleID)
		if err != nil {
			return err
		}
		changed := stored
		if err := work(tx, locked, &changed); err != nil || changed == stored {
			return err
		}
		return tx.pipeline(ctx, append(l.nextVersion(locked), changed.saving(saleID))...)
	})
}

// SetUpRaffle gives a sale's raffle its seed, unless it has one.
func (l *Ledger) SetUpRaffle(ctx context.Context, saleID, seed string) error {
	return l.withRaffle(ctx, saleID, func(tx session, _ *Sale, r *Raffle) error {
		if r.Phase != "" {
			return nil
		}
		r.Seed, r.Phase = seed, sale.Entering
		return tx.insert(ctx, "flashgate_raffles", raffleColumns+", sale_id", r.values(saleID))
	})
}

// NextGeneration fences off what Redis has of a raffle, whose latest salvaged change has the given revision. Generations are
// times, so that a database which has gone back never makes one again.
func (l *Ledger) NextGeneration(ctx context.Context, saleID string, after, revision int64) (fenced Raffle, err error) {
	err = l.withRaffle(ctx, saleID, func(_ session, _ *Sale, r *Raffle) error {
		r.Generation, r.Revision = max(r.Generation+1, after+1, l.now().UnixMilli()), max(r.Revision, revision)
		fenced = *r
		return nil
	})
	return fenced, err
}

// RecordDraw stores the draw of the raffle as it was read. From then on no entry changes.
func (l *Ledger) RecordDraw(ctx context.Context, saleID string, asRead Raffle, packed []byte) error {
	return l.withRaffle(ctx, saleID, func(tx session, locked *Sale, r *Raffle) error {
		// Redis has an edit's earlier start before the database, which may not commit it.
		if *r != asRead || locked.Stopped != "" || l.now().Before(locked.Terms.StartsAt) {
			return ErrStale
		}
		r.Phase = sale.Serving
		return tx.insert(ctx, "flashgate_draws", "sale_id, packed", []any{saleID, packed})
	})
}

// Draw reads what RecordDraw has stored. It is nil before that.
func (l *Ledger) Draw(ctx context.Context, saleID string) (packed []byte, err error) {
	err = l.row(ctx, "SELECT packed FROM flashgate_draws WHERE sale_id = ?", saleID).Scan(&packed)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return packed, err
}

// NoteServed records that the draw has no more winners for the units that are left.
func (l *Ledger) NoteServed(ctx context.Context, saleID string) error {
	return l.withRaffle(ctx, saleID, func(_ session, _ *Sale, r *Raffle) error {
		if r.Phase == sale.Serving {
			r.Phase = sale.Waiting
		}
		return nil
	})
}

// CloseRaffle ends the waiting list of a sale that Redis has shown as ended. It waits until the database has all of the orders.
func (l *Ledger) CloseRaffle(ctx context.Context, saleID string, ended sale.Stamp) error {
	return l.withRaffle(ctx, saleID, func(_ session, locked *Sale, r *Raffle) error {
		if locked.Epoch != ended.Epoch || locked.Revision != ended.Revision || locked.Stopped != "" || locked.OrderCount < ended.Won {
			return ErrStale
		}
		if r.Phase == sale.Serving || r.Phase == sale.Waiting {
			r.Phase, r.ClosedAt = sale.Closed, l.now()
		}
		return nil
	})
}
