package sales

import (
	"encoding/json"
	"net/http"

	"flashgate/internal/metrics"
	"flashgate/internal/sale"
	"flashgate/tier"
)

// eligibility leaves out the tier and its chances, which would show a scalper what to imitate.
type eligibility struct {
	BuyerID  string `json:"buyer_id"`
	Eligible bool   `json:"eligible"`
	Message  string `json:"message,omitempty"`
}

// showEligibility tells a buyer whether the sale's tiers let them take part, at any time and without Redis.
func (*Routes) showEligibility(c visit) metrics.Outcome {
	view, _ := c.View()
	if view.Status == nil {
		return c.Refuse(sale.RefuseUnavailable)
	}
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	terms, at := &view.Status.Terms, c.Now()
	if terms.Raffle != nil && at.Before(terms.StartsAt) {
		at = terms.Raffle.OpensAt // as for an entry
	}
	its, problem := c.TierOf(terms.Tiers, at)
	if problem != nil {
		return c.Refuse(problem)
	}
	body, _ := json.Marshal(eligibility{buyerID, its.Chances != tier.None, its.Message})
	c.Reply.JSON(http.StatusOK, func(out []byte) []byte { return append(out, body...) })
	return metrics.Passed
}

// appendTierFields adds what a card must know of a sale's tiers.
func appendTierFields(out []byte, tiers tier.List) []byte {
	if tiers.Excludes() {
		out = append(out, `,"restricted":true`...)
	}
	if tiers.Ranks() {
		out = append(out, `,"tiered":true`...)
	}
	return out
}
