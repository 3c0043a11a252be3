package sale

import (
	"time"

	"flashgate/internal/reply"
	"flashgate/rules"
)

// NeedsRaffle is the feature of a sale whose units go to the entrants of a raffle first.
const NeedsRaffle = "raffle"

// Bounds of a raffle.
const (
	MaxEntries        = 2_000_000
	MaxRafflePerBuyer = 100
	// MinRafflePayWithin gives winners, who are away, the time to read their email.
	MinRafflePayWithin = time.Hour
)

// DefaultRaffleRate is how fast winners get their orders.
var DefaultRaffleRate = rules.Rate{Count: 100, Per: time.Second}

// Raffle takes entries from OpensAt until the sale starts.
type Raffle struct {
	OpensAt time.Time  `json:"opens_at"`
	Rate    rules.Rate `json:"rate"`
}

// TimeToServe is how long the winners of all units can take, in whole seconds.
func (r *Raffle) TimeToServe(variants []Variant) time.Duration {
	if r.Rate.Count == 0 {
		return 0
	}
	var units int64
	for _, variant := range variants {
		units += variant.Stock
	}
	const longest = 100 * 365 * day // so that it fits a Duration
	return time.Duration(min(float64(min(units, MaxEntries))/float64(r.Rate.Count)*float64(r.Rate.Per), float64(longest))).Truncate(time.Second)
}

// Phase is how far the workers have got with a raffle. It is empty until one has set the raffle up.
type Phase string

// The phases, in their order.
const (
	Entering Phase = "entering"
	Serving  Phase = "serving" // the draw is held, and the first winners are getting their orders
	Waiting  Phase = "waiting" // for units to come back
	Closed   Phase = "closed"  // the sale has ended, so nobody else wins
)

// RaffleState is what a buyer is told about a raffle.
type RaffleState string

// The states of a raffle.
const (
	RaffleUpcoming RaffleState = "upcoming"
	RaffleOpen     RaffleState = "open"
	RaffleDrawing  RaffleState = "drawing"
	RaffleDrawn    RaffleState = "drawn"
)

// RaffleState is the state of the sale's raffle at Redis's time now.
func (t *Terms) RaffleState(phase Phase, now time.Time) RaffleState {
	switch {
	case phase == Waiting || phase == Closed:
		return RaffleDrawn
	case phase == Serving || !now.Before(t.StartsAt):
		return RaffleDrawing
	case now.Before(t.Raffle.OpensAt):
		return RaffleUpcoming
	default:
		return RaffleOpen
	}
}

// EntrantsOnly reports whether a variant's units are still kept for a raffle's list.
func (s *Status) EntrantsOnly(variant int) bool {
	return s.Terms.Raffle != nil && !s.Stocks[variant].Released
}

// The refusals of a raffle.
var (
	RefuseNoRaffle       = reply.New(reply.NotFound, "This sale has no raffle.")
	RefuseNotDrawn       = reply.New(reply.NotStarted, "The raffle has not been drawn yet.")
	RefuseNoEntry        = reply.New(reply.NoEntry, "The buyer has no entry in this raffle.")
	RefuseEntriesNotOpen = reply.New(reply.EntriesNotOpen, "The raffle takes no entries yet.")
	RefuseEntriesClosed  = reply.New(reply.EntriesClosed, "Entries closed when the sale started, and can no longer change.")
	RefuseEntryPastLimit = reply.New(reply.BuyerLimitReached, "An entry cannot ask for more units than the sale's limit for one buyer.")
	RefuseEntryUnknown   = reply.New(reply.Unavailable, "The raffle cannot be reached right now, and a change of the entry may or may not be made. Send the same request again.")
	RefuseRaffleFull     = reply.Newf(reply.RaffleFull, "The raffle has all the %d entries that it can take.", MaxEntries)
	RefuseEntrantsOnly   = reply.New(reply.EntrantsOnly, "The units go to those who entered the raffle, until nobody is left on its list.")
)

// ParseEntryRequest reads the optional body of an entry. Its quantity is 1 unless the body names another.
func ParseEntryRequest(body []byte) (variant string, quantity int64, _ *reply.Problem) {
	request, problem := parsePlaceFields(body, "variant", "quantity")
	return request.Variant, max(1, request.Quantity), problem
}
