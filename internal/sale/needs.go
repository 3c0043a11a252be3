package sale

import (
	"encoding/json"
	"slices"
	"strings"

	"flashgate/internal/reply"
	"flashgate/lua"
)

// NeedsRoom is the feature of a sale with a room.
const NeedsRoom = "room"

// Needs names the features without which a node would sell the sale wrongly.
func (t *Terms) Needs() (needs []string) {
	if t.Room != nil {
		needs = append(needs, NeedsRoom)
	}
	if t.Reserves() {
		needs = append(needs, "checkout_url")
	}
	if t.OpeningPrice != "" || slices.ContainsFunc(t.Variants, func(variant Variant) bool { return t.OwnPrice(variant) != "" }) {
		needs = append(needs, "prices")
	}
	if t.PerHousehold > 0 {
		needs = append(needs, "per_household")
	}
	if len(t.Tiers) > 0 {
		needs = append(needs, "tiers")
	}
	if t.Raffle != nil {
		needs = append(needs, NeedsRaffle)
	}
	if t.HasErased {
		needs = append(needs, NeedsErasure)
	}
	return needs
}

// StoredTerms is the JSON that both stores keep.
type StoredTerms struct {
	*Terms
	Needs []string `json:"needs,omitempty"`
}

// Stored writes the terms as StoredTerms.
func (t *Terms) Stored() ([]byte, error) { return json.Marshal(StoredTerms{t, t.Needs()}) }

var features = strings.Fields(lua.Features)

// RefuseNeeds is the answer for a sale that needs features which this build lacks. It is nil if the build has them all.
func RefuseNeeds(needs []string) *reply.Problem {
	lacking := slices.DeleteFunc(needs, func(need string) bool { return slices.Contains(features, need) })
	if len(lacking) == 0 {
		return nil
	}
	return reply.Newf(reply.Unavailable, "This sale needs %.200s, which this node's release of flashgate lacks. Upgrade the node.", strings.Join(lacking, " and "))
}

// Unsupported is RefuseNeeds for the sale that has this stamp.
func (s Stamp) Unsupported() *reply.Problem { return RefuseNeeds(strings.Fields(s.Needs)) }
