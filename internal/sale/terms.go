// Package sale defines what gateway, backend and worker all mean by a sale and an order.
package sale

import (
	"cmp"
	"time"

	"flashgate/internal/brand"
	"flashgate/room"
	"flashgate/rules"
	"flashgate/tier"
)

// Bounds of a sale.
const (
	MaxSales       = 10_000 // that are live at once
	MaxVariants    = 1_000
	MaxStock       = 100_000_000 // units of one variant
	MaxPerBuyer    = 1_000_000
	MaxQueued      = 100_000_000
	MaxTextLength  = 255  // characters of a title or an SKU
	MaxPriceDigits = 14   // before the decimal point
	MaxPricePlaces = 8    // after it
	MaxBuyerLength = 255  // bytes of a buyer's id
	MaxLinkLength  = 2048 // bytes
)

// Defaults of a sale.
var (
	DefaultRates           = Rates{PerIP: rules.Rate{Count: 20, Per: time.Second}, PerProduct: rules.Rate{Count: 5000, Per: time.Second}}
	DefaultMaxQueued int64 = 100_000
)

// Retention is how long a sale stays in Redis after it ends.
const Retention = 72 * time.Hour

// Terms describe a sale. As JSON they are stored in Redis and in the database.
type Terms struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	SKU      string `json:"sku,omitempty"`
	Price    string `json:"price"` // a plain decimal, with the places that the operator wrote
	Currency string `json:"currency"`
	// OpeningPrice is what Price was at the opening, if it has changed since.
	OpeningPrice string `json:"opening_price,omitempty"`
	// Image and URL are the product's picture and page, each a path or a web address.
	Image string `json:"image,omitempty"`
	URL   string `json:"url,omitempty"`
	// Variants is never empty: a sale with a plain stock has one variant whose ID is "".
	Variants  []Variant     `json:"variants"`
	PerBuyer  int64         `json:"per_buyer"`
	StartsAt  time.Time     `json:"starts_at"` // UTC, whole milliseconds
	EndsAt    time.Time     `json:"ends_at"`
	Rates     Rates         `json:"rates"`
	MaxQueued int64         `json:"max_queued"`
	PayWithin time.Duration `json:"pay_within_ns,omitempty"`
	// CheckoutURL, here or in each variant, makes the orders reservations. It has the names in braces still in it.
	CheckoutURL string `json:"checkout_url,omitempty"`
	// PerHousehold, unless 0, bounds the units of all claims that are linked by their marks.
	PerHousehold int64 `json:"per_household,omitempty"`
	// Room is nil for a sale without one. Its keys can change after the opening, as the rates can.
	Room *room.Terms `json:"room,omitempty"`
	// Tiers can change after the opening. A place keeps the chances with which it was taken.
	Tiers tier.List `json:"tiers,omitempty"`
	// Raffle is nil for a sale without one. Only its rate can change after the opening.
	Raffle *Raffle `json:"raffle,omitempty"`
	// Page overrides the shop's on the sale's own page. It can change after the opening, as the title can.
	Page brand.Page `json:"page,omitzero"`
	// Unlisted is `listed: false`. It is the negative, so that the terms of a listed sale keep their digest.
	Unlisted bool `json:"unlisted,omitempty"`
	// Repeat makes these the terms of a series, which has no start or end. It is nil for a sale, and so for a date.
	Repeat *Repeat `json:"repeat,omitempty"`
	// HasErased is set for good by the first erasure of a buyer who has an order in the sale. No declaration has it.
	HasErased bool `json:"has_erased,omitempty"`
	// Rehearsal marks a throwaway sale: unlisted, kept from the webhook, and deleted with its orders.
	Rehearsal bool `json:"rehearsal,omitempty"`
}

// Variant is one kind of unit within a sale.
type Variant struct {
	ID          string `json:"id"`
	Title       string `json:"title,omitempty"`
	SKU         string `json:"sku,omitempty"`
	Price       string `json:"price,omitempty"` // empty: the sale's
	Stock       int64  `json:"stock"`
	CheckoutURL string `json:"checkout_url,omitempty"`
}

// Rates are a sale's two limits.
type Rates struct {
	PerIP      rules.Rate `json:"per_ip"`
	PerProduct rules.Rate `json:"per_product"`
}

// HasVariants reports whether a buyer has to choose a variant.
func (t *Terms) HasVariants() bool { return t.Variants[0].ID != "" }

// Listed reports whether shoppers find the sale in the overview and in the list of sales.
func (t *Terms) Listed() bool { return !t.Unlisted && !t.Rehearsal }

// SKUOf is the SKU that a variant's orders have.
func (t *Terms) SKUOf(variant Variant) string { return cmp.Or(variant.SKU, t.SKU) }

// VariantIndex finds a variant's place in Variants, or -1.
func (t *Terms) VariantIndex(id string) int {
	for i := range t.Variants {
		if t.Variants[i].ID == id {
			return i
		}
	}
	return -1
}
