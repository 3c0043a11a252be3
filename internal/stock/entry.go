package stock

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/tier"
)

var (
	entryScript        = script("entry")
	eraseEntriesScript = script("erase_entries")
)

const (
	// EntryPatience is how long a change of an entry waits for a worker to store it.
	EntryPatience = 2 * time.Second
	// maxEntryBatch is larger than a batch of purchases, because each waits for a commit.
	maxEntryBatch = 256
	// gatherEntriesFor is how long changes wait for others in a rush, so that more share one commit.
	gatherEntriesFor = 10 * time.Millisecond
)

var errEntryUnstored = errors.New("no worker has stored the entry in the database yet")

// EntryOutcome is what became of a request for an entry. Up to EntriesBusy, the numbers are those of entry.lua.
type EntryOutcome int64

// The outcomes.
const (
	NoEntry EntryOutcome = iota
	EntriesNotOpen
	EntriesClosed
	RaffleFull
	EntryPastLimit
	EntriesBusy
	EntryFound
)

// EntryRequest reads or changes a buyer's entry and, afterwards, has the result.
type EntryRequest struct {
	Buyer string
	Wish  *raffle.Wish // nil only reads

	Outcome EntryOutcome
	Entry   raffle.Entry // when EntryFound; it may be withdrawn
	Phase   sale.Phase

	err error
}

// Entry runs the request, in one script call with others. It succeeds only if both stores have what it shows.
func (s *Sale) Entry(request *EntryRequest) error {
	lane := s.entering
	if request.Wish == nil {
		lane = s.reading
	}
	if err := lane.Do(request); err != nil {
		return err
	}
	return request.err
}

// enterAll keeps its lane until the database has the batch. So the next batch gathers meanwhile, and shares one commit.
func (s *Sale) enterAll(requests []*EntryRequest) error {
	deadline := s.conn.Clock.Now().Add(s.conn.Settings.Timeout)
	args := append(make([]any, 0, 4+len(requests)), s.conn.Keys.Arrivals(), s.id, sale.MaxEntries, deadline.UnixMilli())
	for _, request := range requests {
		args = append(args, request.argument())
	}
	values, err := s.runForBuyers("entry", masterOnly, entryScript, args)
	if err != nil {
		return err
	}
	generation, stored, newest := text(values[0]), number(values[1]), int64(0)
	for i, request := range requests {
		request.read(values[3+i], sale.Phase(text(values[2])))
		newest = max(newest, request.Entry.Revision)
	}
	if requests[0].Wish != nil {
		stored = s.awaitStored(generation, stored, newest)
		s.entering.Gather(gatherEntriesFor)
	}
	for _, request := range requests {
		if request.Entry.Revision > stored {
			request.err = errEntryUnstored
		}
	}
	return nil
}

func (r *EntryRequest) argument() string {
	if r.Wish == nil {
		return " - -  " + r.Buyer
	}
	return raffle.NewOrderPrefix() + " " + wishText(r.Wish) + " " + r.Buyer
}

func (r *EntryRequest) read(result any, phase sale.Phase) {
	if code, isCode := result.(int64); isCode {
		r.Outcome = EntryOutcome(code)
		return
	}
	r.Outcome, r.Phase = EntryFound, phase
	r.Entry, r.err = parseRaffleEntry(text(result))
}

// awaitStored returns how far the database has got, when that is far enough or there is no hope. Another generation gives
// its revisions to other changes.
func (s *Sale) awaitStored(generation string, stored, wanted int64) int64 {
	for began := time.Now(); stored < wanted && time.Since(began) < EntryPatience; {
		time.Sleep(max(2*time.Millisecond, time.Since(began)/4))
		ctx, cancel := s.conn.Within(context.Background())
		values, err := s.conn.Client.HMGet(ctx, s.keys.Raffle, "generation", "stored").Result()
		if cancel(); err != nil || text(values[0]) != generation {
			break
		}
		stored = number(values[1])
	}
	return stored
}

// EraseEntries gives entries that the database has erased their aliases.
func (s *Sale) EraseEntries(ctx context.Context, entries []raffle.Entry) error {
	var args []any
	for i := range entries {
		if sale.IsAlias(entries[i].Buyer) {
			args = append(args, entries[i].Buyer, entries[i].Revision)
		}
	}
	if len(args) == 0 {
		return nil
	}
	return s.change(ctx, masterOnly, eraseEntriesScript, args...)
}

func wishText(wish *raffle.Wish) string {
	return strconv.FormatInt(wish.Quantity, 10) + " " + wish.Chances.String() + " " + wish.Variant
}

// entryRecord is an entry as Redis holds it. Only the buyer can contain a space, and comes last.
func entryRecord(e *raffle.Entry) string {
	return fmt.Sprintf("%d %d %s %s %s", e.Revision, e.Number, e.OrderID, wishText(&e.Wish), e.Buyer)
}

func parseRaffleEntry(record string) (e raffle.Entry, _ error) {
	if fields := strings.SplitN(record, " ", 7); len(fields) == 7 {
		chances, err := tier.ParseChances(fields[4])
		e = raffle.Entry{
			Revision: number(fields[0]), Number: number(fields[1]), OrderID: fields[2], Buyer: fields[6],
			Wish: raffle.Wish{Quantity: number(fields[3]), Chances: chances, Variant: fields[5]},
		}
		if err == nil && e.Number >= 1 && e.Number <= sale.MaxEntries && raffle.NumberOf(e.OrderID) == e.Number && sale.ValidBuyer(e.Buyer) {
			return e, nil
		}
	}
	return raffle.Entry{}, errors.New("the record of an entry is malformed")
}
