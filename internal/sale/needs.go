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
func (t *Terms) Needs() (features []string) {
	if t.Room != nil {
		features = append(features, NeedsRoom)
	}
	if t.Reserves() {
		features = append(features, "checkout_url")
	}
	return features
}

// StoredTerms is the JSON that both stores keep.
type StoredTerms struct {
	*Terms
	Needs []string `json:"needs,omitempty"`
}

// Stored writes the terms as StoredTerms.
func (t *Terms) Stored() ([]byte, error) { return json.Marshal(StoredTerms{t, t.Needs()}) }

// RefuseNeeds is the answer for a sale that needs features which this build lacks. It is nil if the build has them all.
func RefuseNeeds(needs []string) *reply.Problem {
	lacking := slices.DeleteFunc(needs, func(need string) bool { return strings.Contains(lua.Features, " "+need+" ") })
	if len(lacking) == 0 {
		return nil
	}
	return reply.Newf(reply.Unavailable, "This sale needs %.200s, which this node's release of flashgate lacks. Upgrade the node.", strings.Join(lacking, " and "))
}

// Unsupported is RefuseNeeds for the sale that has this stamp.
func (s Stamp) Unsupported() *reply.Problem { return RefuseNeeds(strings.Fields(s.Needs)) }
