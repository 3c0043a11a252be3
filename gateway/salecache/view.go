package salecache

import (
	"cmp"
	"encoding/json"
	"sync/atomic"
	"time"

	"flashgate/gateway/guard"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// View is what a gateway knows of a sale at one moment. It is replaced, never changed.
type View struct {
	// Status is nil while Redis has not shown the sale.
	Status *sale.Status
	// Stale is true when the last poll failed, so that Status may be more than a second old.
	Stale      bool
	PerIP      *guard.SaleRate
	PerProduct *guard.SaleRate

	unsupported *reply.Problem // unless nil, the sale needs a later release
	deleted     bool
	rates       sale.Rates
	variants    map[string]int
	// documents are the public JSON before the start, during the window, after the end, and before a raffle opens.
	documents [4]atomic.Pointer[[]byte]
}

// Selling reports whether Redis has the sale and has not stopped it.
func (v *View) Selling() bool { return v.Status != nil && v.Status.Stopped == "" }

// Unsupported is the answer to every request for a sale that needs a later release, and nil for any other sale.
func (v *View) Unsupported() *reply.Problem { return v.unsupported }

// Variant finds a variant's index by its id.
func (v *View) Variant(id []byte) (int, bool) {
	index, known := v.variants[string(id)]
	return index, known
}

// ByStart orders views that have a status.
func ByStart(a, b *View) int {
	return cmp.Or(a.Status.Terms.StartsAt.Compare(b.Status.Terms.StartsAt), cmp.Compare(a.Status.Terms.ID, b.Status.Terms.ID))
}

type document struct {
	ID        string            `json:"id"`
	Series    string            `json:"series,omitempty"`
	Title     string            `json:"title"`
	Image     string            `json:"image,omitempty"`
	URL       string            `json:"url,omitempty"`
	Price     string            `json:"price"`
	Currency  string            `json:"currency"`
	Reserves  bool              `json:"reserves,omitempty"`
	PerBuyer  int64             `json:"per_buyer"`
	StartsAt  time.Time         `json:"starts_at"`
	EndsAt    time.Time         `json:"ends_at"`
	State     sale.State        `json:"state"`
	Remaining int64             `json:"remaining"`
	Variants  []variantDocument `json:"variants"`

	Raffle       *raffleDocument `json:"raffle,omitempty"`
	EntrantsOnly bool            `json:"entrants_only,omitempty"` // holds for every variant
}

type raffleDocument struct {
	OpensAt  time.Time        `json:"opens_at"`
	State    sale.RaffleState `json:"state"`
	SeedHash *string          `json:"seed_hash"`
}

type variantDocument struct {
	ID        string     `json:"id"`
	Title     string     `json:"title"`
	Price     string     `json:"price"`
	Remaining int64      `json:"remaining"`
	State     sale.State `json:"state"`

	EntrantsOnly bool `json:"entrants_only,omitempty"`
}

// AppendFields appends the sale's public JSON object without its closing brace, so that the caller can add
// what changes with each request.
func (v *View) AppendFields(out []byte, now time.Time) []byte {
	phase := &v.documents[1]
	if raffle := v.Status.Terms.Raffle; raffle != nil && now.Before(raffle.OpensAt) {
		phase = &v.documents[3]
	} else if now.Before(v.Status.Terms.StartsAt) {
		phase = &v.documents[0]
	} else if !now.Before(v.Status.Terms.EndsAt) {
		phase = &v.documents[2]
	}
	rendered := phase.Load()
	if rendered == nil {
		rendered = new(v.render(now))
		phase.Store(rendered)
	}
	return append(out, *rendered...)
}

func (v *View) render(now time.Time) []byte {
	status, terms := v.Status, &v.Status.Terms
	public := document{
		ID: terms.ID, Series: sale.SeriesOf(terms.ID), Title: terms.Title, Image: terms.Image, URL: terms.URL,
		Price: terms.Price, Currency: terms.Currency, Reserves: terms.Reserves(), PerBuyer: terms.PerBuyer,
		StartsAt: terms.StartsAt, EndsAt: terms.EndsAt, State: status.State(now), Remaining: status.Remaining(),
		Variants: []variantDocument{},
	}
	if terms.Raffle != nil {
		public.Raffle, public.EntrantsOnly = &raffleDocument{OpensAt: terms.Raffle.OpensAt, State: terms.RaffleState(status.Phase, now)}, true
		if status.SeedHash != "" {
			public.Raffle.SeedHash = &status.SeedHash
		}
	}
	for i, variant := range terms.Variants {
		if public.EntrantsOnly = public.EntrantsOnly && status.EntrantsOnly(i); terms.HasVariants() {
			public.Variants = append(public.Variants, variantDocument{
				ID: variant.ID, Title: variant.Title, Price: terms.PriceOf(variant),
				Remaining: status.Stocks[i].Remaining, State: status.VariantState(now, i), EntrantsOnly: status.EntrantsOnly(i),
			})
		}
	}
	text, _ := json.Marshal(public)
	return text[:len(text)-1]
}
