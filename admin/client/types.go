package client

import (
	"time"

	"flashgate/backend/webhook"
	"flashgate/internal/brand"
	"flashgate/internal/sale"
	"flashgate/rules"
	"flashgate/tier"
)

// The states of a sale that only an operator sees.
const (
	Recovering sale.State = "recovering" // a worker is about to let it go on
	Stopped    sale.State = "stopped"    // until an operator recovers it
	Archived   sale.State = "archived"   // finished, and left only in the database
)

// Parked is the filter for orders whose webhook ran out of attempts. It is accepted wherever a state is.
const Parked = "parked"

// Claimed is the filter for unpaid orders that a checkout holds. It is accepted wherever a state is.
const Claimed = "claimed"

// OldClaim is the age from which a sale counts an unpaid claim as old.
const OldClaim = time.Hour

// Newest is the sort that puts the newest order first.
const Newest = "newest"

// Page sizes.
const (
	DefaultLimit = 100
	MaxSales     = 200
	MaxOrders    = 1000
)

// Terms has the fields of a sale in the file, so that what a GET shows can be sent with a PUT.
type Terms struct {
	Title          string         `json:"title"`
	Image          string         `json:"image,omitempty"`
	URL            string         `json:"url,omitempty"`
	SKU            string         `json:"sku,omitempty"`
	Price          string         `json:"price"`
	Currency       string         `json:"currency"`
	Stock          *int64         `json:"stock,omitempty"`
	Variants       []sale.Variant `json:"variants,omitempty"`
	PerBuyer       int64          `json:"per_buyer,omitempty"`
	PerHousehold   int64          `json:"per_household,omitempty"`
	StartsAt       time.Time      `json:"starts_at,omitzero"`
	EndsAt         time.Time      `json:"ends_at,omitzero"`
	Repeat         *Repeat        `json:"repeat,omitempty"`
	RatePerIP      string         `json:"rate_per_ip,omitempty"`
	RatePerProduct string         `json:"rate_per_product,omitempty"`
	MaxQueued      int64          `json:"max_queued,omitempty"`
	PayWithin      string         `json:"pay_within,omitempty"`
	CheckoutURL    string         `json:"checkout_url,omitempty"`
	Listed         *bool          `json:"listed,omitempty"` // nil means true
	Room           *RoomTerms     `json:"room,omitempty"`
	Tiers          tier.List      `json:"tiers,omitempty"`
	Raffle         *Raffle        `json:"raffle,omitempty"`
	Page           brand.Page     `json:"page,omitzero"`
	Rehearsal      bool           `json:"rehearsal,omitempty"`
}

// TermsOf spells stored terms as the file does.
func TermsOf(stored *sale.Terms) Terms {
	terms := Terms{
		Title: stored.Title, Image: stored.Image, URL: stored.URL, SKU: stored.SKU, Price: stored.Price, Currency: stored.Currency, PerBuyer: stored.PerBuyer,
		StartsAt: stored.StartsAt, EndsAt: stored.EndsAt, MaxQueued: stored.MaxQueued, Listed: new(!stored.Unlisted), Page: stored.Page, Rehearsal: stored.Rehearsal,
		RatePerIP: stored.Rates.PerIP.String(), RatePerProduct: stored.Rates.PerProduct.String(), CheckoutURL: stored.CheckoutURL, Tiers: stored.Tiers, PerHousehold: stored.PerHousehold,
	}
	if stored.HasVariants() {
		terms.Variants = stored.Variants
	} else {
		terms.Stock = new(stored.Variants[0].Stock)
	}
	if stored.PayWithin > 0 {
		terms.PayWithin = rules.FormatPeriod(stored.PayWithin)
	}
	if stored.Repeat != nil {
		terms.Repeat = RepeatOf(stored.Repeat)
	}
	if stored.Raffle != nil {
		terms.Raffle = &Raffle{OpensAt: stored.Raffle.OpensAt, Rate: stored.Raffle.Rate.String()}
	}
	if stored.Room != nil {
		terms.Room = roomTermsOf(stored.Room)
	}
	return terms
}

// Sale is the operator's view of a sale.
type Sale struct {
	ID            string     `json:"id"`
	Owner         string     `json:"owner,omitempty"` // the name of the shop's token that declared it
	Source        Source     `json:"source"`
	Series        string     `json:"series,omitempty"` // that it is a date of
	State         sale.State `json:"state"`
	StoppedReason string     `json:"stopped_reason,omitempty"`
	Terms         Terms      `json:"terms"`
	Tag           string     `json:"tag"` // of the terms, for If-Match
	Now           time.Time  `json:"now"` // by Redis's clock
	Epoch         int64      `json:"epoch"`
	Total         int64      `json:"total"`
	Remaining     int64      `json:"remaining"`
	// Variants is never empty: a sale with a plain stock has one whose ID is "".
	Variants []VariantStock `json:"variants"`
	// Backlog counts the orders that the database does not have yet. It is nil when Redis could not be read.
	Backlog *int64 `json:"backlog"`
	// Unreadable counts the stream entries that a worker set aside.
	Unreadable int64                     `json:"unreadable"`
	Orders     map[sale.OrderState]int64 `json:"orders,omitempty"` // in the database; nil in a list without counts
	Parked     int64                     `json:"parked"`
	// OldClaims counts the orders that have been claimed for OldClaim or longer, and are neither paid nor closed.
	OldClaims int64 `json:"old_claims"`
	// Overbooked counts the orders that are failed because their units or allowance were gone when they turned up.
	Overbooked int64 `json:"overbooked"`
	// RaffleStatus is nil for a sale without a raffle.
	RaffleStatus *RaffleStatus `json:"raffle_status,omitempty"`
	// Recovery is the latest, unless the sale has stopped again since.
	Recovery *Recovery `json:"recovery,omitempty"`
	// WaitingEvents counts the events that the shop's webhook has yet to take, parked ones aside.
	WaitingEvents int64      `json:"waiting_events"`
	OldestEventAt *time.Time `json:"oldest_event_at"` // of those; nil if none waits
	// RedisError, unless empty, says why State and Remaining come from the database, which may be behind.
	RedisError string `json:"redis_error,omitempty"`
}

// Recovery tells why a sale was rebuilt.
type Recovery struct {
	Reason    string    `json:"reason"`
	StoppedAt time.Time `json:"stopped_at"`
	EndedAt   time.Time `json:"ended_at"`
	Salvaged  int       `json:"salvaged"`         // orders that only Redis or a journal had
	Silent    []string  `json:"silent,omitempty"` // nodes whose journals did not answer
}

// VariantStock is one variant's stock.
type VariantStock struct {
	ID        string `json:"id"`
	Total     int64  `json:"total"`
	Remaining int64  `json:"remaining"`
	// Paid units are not refunded, and Claimed ones not yet paid. Both are nil in a list without counts.
	Paid    *int64 `json:"paid,omitempty"`
	Claimed *int64 `json:"claimed,omitempty"`
}

// Sales is one page. Next is the `after` of the following page, and is left out of the last.
type Sales struct {
	Sales []Sale `json:"sales"`
	Next  string `json:"next,omitempty"`
}

// Order is what the webhook tells the shop, and how the order has fared since.
type Order struct {
	webhook.Data
	Refunded   int64      `json:"refunded"` // units of the quantity
	PaymentURL *string    `json:"payment_url"`
	PayBy      *time.Time `json:"pay_by"`
	Reference  string     `json:"reference"` // of the checkout that has claimed it, or empty
	ClaimedAt  *time.Time `json:"claimed_at"`
	Failure    string     `json:"failure,omitempty"`
	Parked     bool       `json:"parked"`
	LastError  string     `json:"last_error,omitempty"`
}

// Orders is one page. Next is as in Sales.
type Orders struct {
	Orders []Order `json:"orders"`
	Next   string  `json:"next,omitempty"`
}

// Ping names the token that the request had, or else its setting.
type Ping struct {
	Token string `json:"token"`
	Role  string `json:"role"`
}

// Retried counts the parked orders that are being sent again.
type Retried struct {
	Retried int `json:"retried"`
}

// Cancelled counts the parked orders that were cancelled, and those left as they were because they are no longer queued.
type Cancelled struct {
	Cancelled int `json:"cancelled"`
	Left      int `json:"left"`
}

// Purged says what a purge of the page cache did.
type Purged struct {
	Pages  int  `json:"pages"`  // dropped in the process that was asked
	Shared bool `json:"shared"` // the other gateways on its Redis follow within a second
}
