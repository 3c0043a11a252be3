package sale

import "time"

// State is what a buyer is told about a sale.
type State string

// The states of a sale.
const (
	Upcoming State = "upcoming"
	Open     State = "open"
	Paused   State = "paused"
	SoldOut  State = "sold_out"
	Ended    State = "ended"
)

// Stamp is the cheap part of a sale's status in Redis. While it stays equal, so do terms, stock and rounds.
type Stamp struct {
	Epoch     int64 // 0: Redis does not have the sale
	Revision  int64 // of the terms; 0: the worker is still building the sale
	Won       int64 // orders made, which also numbers them
	Returns   int64 // orders that gave their units back, or moved them to an erased buyer's alias
	Stored    int64 // the highest order number that a worker has acknowledged
	Checked   int64 // the number up to which every order is known to be stored
	Relayed   int64 // the number of the last batch of changes that came from the database
	ExpiresAt int64 // when the keys expire, in Unix milliseconds; 0: never
	Ended     bool  // Redis has seen the end pass, and will make no order until the sale is extended
	Stopped   Cause
	Moved     bool   // the sale has not been found whole on this server yet, whatever else has stopped it
	Server    string // the one on which it was last found whole
	Version   int64  // the database's latest that Redis has heard of
	SeenEpoch int64  // the epoch that a backend knew when it found Redis behind
	Needs     string // the features that a node must have, between spaces

	// These are of its raffle. Releases counts the variants for which no entry waits any more.
	Phase    Phase
	SeedHash string
	Releases int64
}

// Ready reports whether Redis has the whole sale.
func (s Stamp) Ready() bool { return s.Revision > 0 }

// Selling reports whether Redis has the whole sale and has not stopped it.
func (s Stamp) Selling() bool { return s.Ready() && s.Stopped == "" }

// Clock counts the changes to orders and stock within an epoch.
func (s Stamp) Clock() int64 { return s.Won + s.Returns }

// Status is a sale as Redis had it at one moment.
type Status struct {
	Stamp
	Terms      Terms
	Paused     bool
	Stocks     []VariantStock // in the order of Terms.Variants
	Queued     int64          // orders that are not yet confirmed
	Backlog    int64          // entries in the stream
	Unreadable int64          // entries set aside
}

// VariantStock is one variant's stock. Each variant has its own rounds, so one that sells out leaves the tokens for
// the others good.
type VariantStock struct {
	Total     int64
	Remaining int64
	Round     int64
	Released  bool // by the sale's raffle
}

// Remaining is the number of units left in all variants.
func (s *Status) Remaining() (units int64) {
	for _, variantStock := range s.Stocks {
		units += variantStock.Remaining
	}
	return units
}

// State is the state of the whole sale at Redis's time now.
func (s *Status) State(now time.Time) State { return s.state(now, s.Remaining()) }

// VariantState is the state of one variant at Redis's time now.
func (s *Status) VariantState(now time.Time, variant int) State {
	return s.state(now, s.Stocks[variant].Remaining)
}

// state ranks the reasons as purchase.lua does.
func (s *Status) state(now time.Time, remaining int64) State {
	switch {
	case s.Ended || !now.Before(s.Terms.EndsAt):
		return Ended
	case s.Paused:
		return Paused
	case now.Before(s.Terms.StartsAt):
		return Upcoming
	case remaining <= 0:
		return SoldOut
	default:
		return Open
	}
}

// RoundClosed reports whether this status proves that Redis will make no further order for such a token.
// It uses no clock, since only Redis's own counts.
func (s *Status) RoundClosed(epoch int64, variant int, round int64) bool {
	if epoch != s.Epoch {
		return epoch < s.Epoch
	}
	variantStock := s.Stocks[variant]
	if round != variantStock.Round {
		return round < variantStock.Round
	}
	return s.Ended || s.Paused || variantStock.Remaining <= 0
}

// AnyRoundClosed reports whether some token that may exist belongs to a closed round.
func (s *Status) AnyRoundClosed() bool {
	for variant := range s.Stocks {
		if s.RoundClosed(1, variant, 1) {
			return true
		}
	}
	return false
}
