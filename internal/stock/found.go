package stock

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"flashgate/internal/sale"
)

// Journals hand the orders that Redis lacks to the workers through a hash beside the sale's other keys.

var (
	handInScript    = script("hand_in")
	rollCallScript  = script("roll_call")
	resumeScript    = script("resume")
	leaseScript     = script("lease")
	dealtWithScript = script("dealt_with")
	admitLateScript = script("admit_late")
)

const (
	// foundFor bounds what a sale that never comes back leaves in Redis.
	foundFor  = time.Hour
	callField = "call"
)

// Whereabouts is what Redis knows of an order that a journal has.
type Whereabouts int

// The whereabouts.
const (
	Stored    Whereabouts = iota // the database has it
	DealtWith                    // the same, or it was a rehearsal's; the journal withdraws it
	Waiting                      // Redis has it, and a worker will store it
	HandedIn                     // it waits for a recovery, or to be admitted late
	Lacking
)

// Trace tells the whereabouts of orders, in the order given.
func (s *Sale) Trace(ctx context.Context, ids []string) ([]Whereabouts, error) {
	records, err := s.readHash(ctx, s.keys.Orders, ids)
	if err != nil {
		return nil, err
	}
	traced := make([]Whereabouts, len(ids))
	var doubtful []string
	var at []int
	for i, record := range records {
		switch state, _, _ := strings.Cut(text(record), " "); {
		case state == unstored:
			traced[i] = Waiting
		case !slices.Contains(sale.OrderStates, sale.OrderState(state)):
			traced[i] = Lacking
			fallthrough
		case state == string(sale.Failed): // a late order is failed in Redis before it is stored
			doubtful, at = append(doubtful, ids[i]), append(at, i)
		}
	}
	found, err := s.readHash(ctx, s.keys.Found, doubtful)
	for i, entry := range found {
		if entry == "" {
			traced[at[i]] = DealtWith
		} else if entry != nil {
			traced[at[i]] = HandedIn
		}
	}
	return traced, err
}

// HandIn gives Redis orders that it lacks, and stops the sale unless they are from before its last recovery.
func (s *Sale) HandIn(ctx context.Context, entries []Entry) error {
	var latest int64
	pairs := make([]any, 0, 2*len(entries))
	for i := range entries {
		latest, pairs = max(latest, entries[i].Epoch), append(pairs, entries[i].Order.ID, entries[i].Append(nil))
	}
	return s.change(ctx, masterOnly, handInScript, append([]any{s.conn.Keys.Changes(), s.id, latest, foundFor.Milliseconds()}, pairs...)...)
}

// EachFound shows visit the orders that journals have handed in, up to count at a time. One may come twice.
func (s *Sale) EachFound(ctx context.Context, count int, visit func([]Entry) error) error {
	for cursor := uint64(0); ; {
		scanCtx, cancel := s.conn.Within(ctx)
		pairs, next, err := s.conn.Client.HScan(scanCtx, s.keys.Found, cursor, "", int64(count)).Result()
		cancel()
		if err != nil {
			return err
		}
		// COUNT is only a hint.
		for page := range slices.Chunk(pairs, 2*count) {
			var entries []Entry
			for ; len(page) >= 2; page = page[2:] {
				if entry, err := ParseEntry(page[1]); err == nil && page[0] != callField {
					entries = append(entries, entry)
				}
			}
			if len(entries) == 0 {
				continue
			}
			if err := visit(entries); err != nil {
				return err
			}
		}
		if cursor = next; cursor == 0 {
			return nil
		}
	}
}

// MarkDealtWith tells the journals that they may drop orders which they handed in.
func (s *Sale) MarkDealtWith(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	ids := make([]any, len(entries))
	for i := range entries {
		ids[i] = entries[i].Order.ID
	}
	return s.change(ctx, masterOnly, dealtWithScript, ids...)
}

// AdmitLate adds orders to a sale that is selling in this epoch, or fails with ErrFenced. It counts those that got
// their units. The records of the others say that they have failed.
func (s *Sale) AdmitLate(ctx context.Context, epoch int64, entries []Entry) (kept int64, _ error) {
	args := []any{s.conn.Keys.Changes(), s.id, epoch}
	for i := range entries {
		args = append(args, entries[i].Order.ID, appendRecord(nil, unstored, &entries[i].Order))
	}
	result, err := s.run(ctx, replicated, admitLateScript, args...)
	if err != nil {
		return 0, err
	} else if result.Val() == "fenced" {
		return 0, ErrFenced
	}
	return result.Int64()
}

// Withdraw takes orders out of those that were handed in.
func (s *Sale) Withdraw(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	return s.conn.Client.HDel(ctx, s.keys.Found, ids...).Err()
}

// RollCall names the present call for the sale's orders. While the name stays, so does all that was handed in.
func (s *Sale) RollCall(ctx context.Context) (string, error) {
	result, err := s.run(ctx, masterOnly, rollCallScript, rand.Text(), foundFor.Milliseconds())
	if err != nil {
		return "", err
	}
	return result.Text()
}

// Resume lets a sale that has only moved sell again. It fails with ErrFenced if that roll call is over.
func (s *Sale) Resume(ctx context.Context, rollCall string) error {
	return s.change(ctx, masterOnly, resumeScript, s.conn.Keys.Changes(), s.id, rollCall)
}

// Lease takes or renews the right to rebuild the sale, and with no time gives it up. It fails with ErrFenced while
// another holder has it.
func (s *Sale) Lease(ctx context.Context, holder string, period time.Duration) error {
	return s.change(ctx, masterOnly, leaseScript, holder, period.Milliseconds())
}
