// Package room defines what config, gateway and admin all mean by a waiting room and a place in it. Its package line is
// the logic and the scripts, and gateway/rooms puts that in front of requests.
package room

import (
	"strings"
	"time"

	"flashgate/rules"
	"flashgate/tier"
)

// Bounds of a room.
const (
	MaxRooms         = 100        // in front of the shop; each sale can have one more
	MaxCapacity      = 100_000    // also of a sale's room that names no capacity
	MaxPlaces        = 16_000_000 // in one line
	MaxWantChanges   = 100        // of one place
	MaxMessageLength = 500        // characters
)

// AddressDefaults are a room's rate_per_ip and draw_per_ip. One carrier's address can have hundreds of people behind it. A
// browser or a guest costs nothing to make, though, so only signed-in buyers get that many chances in the draw.
func AddressDefaults(signedIn bool) (ratePerIP rules.Rate, drawPerIP int64) {
	if signedIn {
		return rules.Rate{Count: 1000, Per: 10 * time.Minute}, 300
	}
	return rules.Rate{Count: 300, Per: 10 * time.Minute}, 20
}

// Terms say how a line is let in. Those of a sale's room are stored as JSON with the sale's own.
type Terms struct {
	Capacity  int64         `json:"capacity,omitempty"` // 0: none, which only a sale's room may have
	Rate      rules.Rate    `json:"rate"`
	Stay      time.Duration `json:"stay_ns"` // 0: off, which a sale's room may not have
	Grace     time.Duration `json:"grace_ns"`
	RatePerIP rules.Rate    `json:"rate_per_ip"`
	DrawPerIP int64         `json:"draw_per_ip,omitempty"` // 0: off
	Challenge Challenge     `json:"challenge,omitzero"`
}

// Settings are a whole room: one of the file's, or a sale's.
type Settings struct {
	ID    string
	Title string
	Terms
	// OfSale says that the room is that of the sale with the same id. Of the fields below it has DrawAt and ByBuyer.
	OfSale bool

	StartsAt, DrawAt, EndsAt time.Time // each is zero if it is not given
	ByBuyer                  bool
	Tiers                    tier.List // only with ByBuyer; a sale has its own
	Idle                     time.Duration
	Leave                    *rules.Match
	Stock                    Stock
	AllowsOnOutage           bool
	Shop                     rules.Host // keeps it to one of the file's shops; empty if it names none
}

// Stock says where the shop tells its own stock. Path is empty if it does not.
type Stock struct {
	Path, Field string
	SoldOut     string // the field's value when nothing is left; empty if the field is the number of units
}

// Ended reports whether ends_at has passed.
func (s *Settings) Ended(now time.Time) bool { return !s.EndsAt.IsZero() && !now.Before(s.EndsAt) }

// Off reports whether everybody passes, because the room has not started or has ended.
func (s *Settings) Off(now time.Time) bool { return now.Before(s.StartsAt) || s.Ended(now) }

// CookiePrefix begins the name of each cookie that carries a ticket.
const CookiePrefix = "flashgate_room_"

// CookieName is that of a room's tickets. A cookie's name cannot have the @ of a date's id, and no id has a percent sign.
func CookieName(id string) string { return CookiePrefix + strings.Replace(id, "@", "%40", 1) }

// CheckCookiePrefix, with a room's id after it, names the short-lived cookie by which a browser shows that it keeps cookies.
const CheckCookiePrefix = "flashgate_check_"

// TicketHeader carries a ticket for a client that keeps no cookies.
const TicketHeader = "Flash-Ticket"
