// Package tier sorts buyers by what the shop says about them, and gives each sort its chances in a draw.
package tier

import (
	"slices"
	"strings"
	"time"
)

// Bounds of a list of tiers.
const (
	MaxTiers  = 16
	MaxTests  = 8   // in one where
	MaxValues = 100 // in one test
)

// ClaimPrefix begins each key of a where.
const ClaimPrefix = "claim:"

// Tier is one sort of buyer. Its JSON is spelled as the file is, and is stored with a sale's terms.
type Tier struct {
	Name string `json:"name"`
	// Where has a test for each claim:NAME, and all must fit. Without any, the tier fits every buyer.
	Where   map[string]Test `json:"where,omitempty"`
	Chances Chances         `json:"chances"`
	// Message is the shop's own words for a buyer whose chances are None.
	Message string `json:"message,omitempty"`
}

// List is the tiers of a sale or a room, in the order in which they are tried.
type List []Tier

// Index finds the first tier that fits a buyer. It is -1 if none does.
func (l List) Index(claims Claims, now time.Time) int {
	for i := range l {
		if l[i].fits(claims, now) {
			return i
		}
	}
	return -1
}

func (t *Tier) fits(claims Claims, now time.Time) bool {
	for key, test := range t.Where {
		if !test.fits(claims.Claim(strings.TrimPrefix(key, ClaimPrefix)), now) {
			return false
		}
	}
	return true
}

// ReadsClaims reports whether any tier has a where.
func (l List) ReadsClaims() bool {
	return slices.ContainsFunc(l, func(t Tier) bool { return len(t.Where) > 0 })
}

// ClaimNames lists the claims that the tiers read, sorted.
func (l List) ClaimNames() (names []string) {
	for i := range l {
		for key := range l[i].Where {
			names = append(names, strings.TrimPrefix(key, ClaimPrefix))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Excludes reports whether some buyers may be refused.
func (l List) Excludes() bool {
	return slices.ContainsFunc(l, func(t Tier) bool { return t.Chances == None })
}

// Ranks reports whether some who are eligible fare better than others.
func (l List) Ranks() bool {
	return slices.ContainsFunc(l, func(t Tier) bool { return t.Chances != One && t.Chances != None })
}
