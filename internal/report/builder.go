package report

import (
	"cmp"
	"slices"
	"time"

	"flashgate/internal/sale"
)

// Stored is what the database has of a sale, but for its orders.
type Stored struct {
	Terms  *sale.Terms
	Tally  Tally
	Sample Sample
	// CountedFrom is zero unless the sale was made by a release that counted nothing.
	CountedFrom time.Time
	// Restocks changed a total after the opening, and Returns put units of an order back on sale.
	Restocks, Returns []Movement
	Entrants          []Entrants
}

// Entrants counts a raffle's entries for one variant.
type Entrants struct {
	Variant  string
	All, Won int64
}

// Builder makes a report from a sale's orders, one at a time.
type Builder struct {
	*Stored
	shelves *shelves
	// ordered has the units by Unix second.
	ordered map[int64]int64
}

// NewBuilder begins with a sale that has no orders.
func NewBuilder(stored *Stored) *Builder {
	return &Builder{Stored: stored, shelves: newShelves(stored), ordered: map[int64]int64{}}
}

// AddOrder takes the orders in the order in which they were made.
func (b *Builder) AddOrder(order *sale.Order) {
	b.shelves.sell(order)
	b.ordered[order.CreatedAt.Unix()] += order.Quantity
}

// Report is the result, as of now.
func (b *Builder) Report(now time.Time) *Report {
	terms := b.Terms
	r := &Report{
		SaleID: terms.ID, Title: terms.Title, StartsAt: terms.StartsAt, EndsAt: terms.EndsAt, Now: now,
		Coverage: b.coverage(), SampledOneIn: b.Sample.OneIn(), HasRoom: terms.Room != nil,
	}
	b.shelves.finish()
	r.Figures = b.shelves.whole.figures(terms.StartsAt)
	for _, variant := range terms.Variants {
		r.Variants = append(r.Variants, Variant{variant.ID, variant.Title, b.shelves.byVariant[variant.ID].figures(terms.StartsAt)})
	}
	var arrivals map[int64]int64
	if r.Coverage != None {
		arrivals = b.countBuyers(r)
		r.Requests, r.Unidentified, r.Refusals = &b.Tally.Requests, &b.Tally.Unidentified, b.refusals()
		if r.HasRoom {
			r.Line = b.line()
		}
	}
	if r.Coverage == Partial {
		r.CountedFrom = &b.CountedFrom
	}
	r.Timeline, r.Rush = b.charts(arrivals)
	return r
}

func (b *Builder) coverage() Coverage {
	switch {
	case !b.CountedFrom.After(b.Terms.StartsAt):
		return Whole
	case b.CountedFrom.Before(b.Terms.EndsAt):
		return Partial
	default:
		return None
	}
}

// countBuyers fills in the buyers and the unmet demand, and returns the new buyers by Unix second.
func (b *Builder) countBuyers(r *Report) (arrivals map[int64]int64) {
	type buyer struct {
		first          int64
		bought, missed bool
	}
	buyers, asked, missed, oneIn := map[uint32]buyer{}, map[string]int64{}, map[string]int64{}, b.Sample.OneIn()
	for ask, sighting := range b.Sample.Asks {
		asked[ask.Variant] += oneIn
		misses := !sighting.Bought && b.shelves.ranOut(ask.Variant)
		if misses {
			missed[ask.Variant] += oneIn
		}
		known := cmp.Or(buyers[ask.Mark], buyer{first: sighting.First})
		buyers[ask.Mark] = buyer{min(known.first, sighting.First), known.bought || sighting.Bought, known.missed || misses}
	}
	r.Buyers, r.UnmetDemand, arrivals = new(int64(len(buyers))*oneIn), new(int64), map[int64]int64{}
	for _, entrants := range b.Entrants {
		asked[entrants.Variant] += entrants.All
		if *r.Buyers += entrants.All; b.shelves.ranOut(entrants.Variant) {
			missed[entrants.Variant] += entrants.All - entrants.Won
			*r.UnmetDemand += entrants.All - entrants.Won
		}
	}
	for i, variant := range r.Variants {
		r.Variants[i].Buyers, r.Variants[i].UnmetDemand = new(asked[variant.ID]), new(missed[variant.ID])
	}
	for _, one := range buyers {
		arrivals[one.first] += oneIn
		if one.missed && !one.bought {
			*r.UnmetDemand += oneIn
		}
	}
	return arrivals
}

func (b *Builder) refusals() []Refusal {
	refusals := []Refusal{}
	for cause, requests := range b.Tally.Refusals {
		refusals = append(refusals, Refusal{cause, requests})
	}
	slices.SortFunc(refusals, func(x, y Refusal) int {
		return cmp.Or(cmp.Compare(y.Requests, x.Requests), cmp.Compare(x.Cause, y.Cause))
	})
	return refusals
}

func (b *Builder) line() *Line {
	line := &Line{Peak: b.Tally.Longest.Waiting}
	if line.Peak > 0 {
		line.PeakAt = new(time.UnixMilli(b.Tally.Longest.At).UTC())
	}
	var latest int64
	for _, reading := range b.Tally.Lines {
		line.Admitted += reading.Admitted
		line.Abandoned += reading.Abandoned
		if reading.At > latest {
			latest, line.Waiting = reading.At, reading.Waiting
		}
	}
	return line
}
