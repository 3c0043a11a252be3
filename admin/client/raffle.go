package client

import (
	"context"
	"strconv"
	"time"

	"flashgate/backend/webhook"
	"flashgate/internal/sale"
)

// MaxRaffleEvents is the size of a page of them.
const MaxRaffleEvents = 200

// Raffle is a sale's raffle as the file spells it.
type Raffle struct {
	OpensAt time.Time `json:"opens_at"`
	Rate    string    `json:"rate,omitempty"`
}

// RaffleStatus is how a raffle stands in the database.
type RaffleStatus struct {
	State    sale.RaffleState `json:"state"`
	SeedHash *string          `json:"seed_hash"`
	Seed     *string          `json:"seed"` // nil until the draw
	// Entries leaves out the withdrawn ones, and is the sum of the other three.
	Entries int64 `json:"entries"`
	Won     int64 `json:"won"`
	Waiting int64 `json:"waiting"`
	Lost    int64 `json:"lost"`
}

// RaffleEvents is one page.
type RaffleEvents struct {
	Events []webhook.RaffleEvent `json:"events"`
	// After is for the next request. It is a string, since it has more digits than JavaScript keeps.
	After int64 `json:"after,string"`
	More  bool  `json:"more"` // there may be more at once
	Done  bool  `json:"done"` // no other will follow
}

// RaffleEvents reads the page that follows another's After, or 0.
func (c *Client) RaffleEvents(ctx context.Context, saleID string, after int64) (RaffleEvents, error) {
	return get[RaffleEvents](ctx, c, salePath(saleID)+"/raffle/events?after="+strconv.FormatInt(after, 10))
}
