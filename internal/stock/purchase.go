package stock

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/sale"
	"flashgate/internal/token"
	"flashgate/room"
)

var purchaseScript = script("purchase")

// gatherFor is how long a batch of a rush waits to fill. A sync of the journal costs as much CPU as several purchases, so
// many should share it.
const gatherFor = 4 * time.Millisecond

// Outcome is what became of a purchase. Up to EntrantsOnly, the numbers are those of purchase.lua.
type Outcome int64

// The outcomes.
const (
	Accepted Outcome = iota
	Stopped
	Ended
	Paused
	NotStarted
	SoldOut
	TokenExpired
	BuyerLimitReached
	NotEnoughStock
	Busy
	// Late means that the try took too long to reach Redis, or was overtaken by a change that could reverse a refusal.
	Late
	EntrantsOnly
	Repeated
)

// Purchase is one token's attempt and, afterwards, its result.
type Purchase struct {
	Claims   token.Claims
	Quantity int64
	// Began is when the buyer's request set out for Redis, by Redis's clock. Zero means now.
	Began time.Time

	Outcome Outcome
	Receipt sale.Receipt // when Accepted or Repeated

	ofWinner bool // a worker makes it for an entry that has won
	unstored bool
	err      error
}

// Purchase runs the attempt, in one script call with those of other requests. After an error its outcome is unknown.
func (s *Sale) Purchase(purchase *Purchase) error {
	if purchase.Began.IsZero() {
		purchase.Began = s.conn.Clock.Now()
	}
	if err := s.buying.Do(purchase); err != nil {
		return err
	}
	return purchase.err
}

func (s *Sale) purchaseAll(purchases []*Purchase) error {
	journaled, err := s.makeOrders(purchases)
	if journaled {
		s.buying.Gather(gatherFor)
	}
	return err
}

func (s *Sale) makeOrders(purchases []*Purchase) (journaled bool, _ error) {
	defer s.stock.journal.Expect()()
	seenEpoch, seenWon := s.seen.read()
	args := append(make([]any, 0, 6+len(purchases)),
		s.conn.Keys.Changes(), s.id, seenEpoch, seenWon, s.conn.Keys.Arrivals(), s.conn.Settings.Timeout.Milliseconds())
	buffer := make([]byte, 0, 112*len(purchases))
	for _, purchase := range purchases {
		from := len(buffer)
		buffer = purchase.appendArgument(buffer)
		args = append(args, buffer[from:])
	}
	values, err := s.runForBuyers("purchase", replicated, purchaseScript, args)
	if err != nil {
		return false, err
	}
	if len(values) == 2 {
		return false, sale.RefuseNeeds(strings.Fields(text(values[1])))
	}
	epoch := number(values[0])
	s.seen.raise(epoch, number(values[1]))

	price, currency, now := text(values[2]), text(values[3]), fromMillis(number(values[4]))
	outcomes, ownPrices := values[5:5+len(purchases)], values[5+len(purchases):]
	var entries []Entry
	for i, purchase := range purchases {
		record, isOrder := purchase.read(outcomes[i], now, ownPrices)
		if purchase.unstored = record.Unstored; record.Unstored {
			entries = append(slices.Grow(entries, len(purchases)-i), Entry{Epoch: epoch, Order: record.Order})
		}
		if isOrder {
			purchase.Receipt = record.Receipt(s.id, price, currency)
		}
	}
	err = s.keep(entries)
	for _, purchase := range purchases {
		if purchase.err = nil; purchase.unstored {
			purchase.err = err
		}
	}
	return len(entries) > 0, nil
}

func (p *Purchase) appendArgument(out []byte) []byte {
	order := p.Claims.Order()
	out = hex.AppendEncode(out, order[:])
	for _, value := range [...]int64{p.Claims.Epoch(), p.Claims.Round(), p.Claims.ExpiresAt().UnixMilli(), p.Began.UnixMilli(), p.Quantity} {
		out = strconv.AppendInt(append(out, ' '), value, 10)
	}
	if p.ofWinner {
		out = append(out, " *"...)
	} else {
		holder := room.HolderOf(p.Claims.Buyer())
		out = append(append(out, ' '), holder[:]...)
	}
	out = append(append(out, ' '), p.Claims.Variant()...)
	return append(append(out, ' '), p.Claims.Buyer()...)
}

// read sets the outcome, and returns the token's order if it has one.
func (p *Purchase) read(result any, now time.Time, ownPrices []any) (_ Record, isOrder bool) {
	if code, isCode := result.(int64); isCode {
		if p.Outcome = Outcome(code); p.Outcome != Accepted {
			return Record{}, false
		}
		return Record{Unstored: true, Order: sale.Order{
			ID: p.Claims.Order().String(), Variant: string(p.Claims.Variant()), Buyer: string(p.Claims.Buyer()),
			Quantity: p.Quantity, UnitPrice: priceIn(ownPrices, p.Claims.Variant()), State: sale.Queued, CreatedAt: now,
		}}, true
	}
	record, err := parseRecord(p.Claims.Order().String(), text(result))
	if p.Outcome = Repeated; err != nil {
		p.Outcome = Stopped
	}
	return record, err == nil
}

// priceIn searches pairs of a variant and its price.
func priceIn(pairs []any, variant []byte) string {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if text(pairs[0]) == string(variant) {
			return text(pairs[1])
		}
	}
	return ""
}
