package call

import (
	"flashgate/internal/reply"
	"flashgate/internal/token"
	"flashgate/tier"
)

var refuseNotEligible = reply.New(reply.NotEligible, "This buyer's account is not among those that may take part.")

// Chances gives those of the request's buyer under the tiers, or the refusal of a buyer who has none. Call it once Buyer or
// LimitBuyer has named the buyer. Like them it may ask the shop, and so can also fail with a 401 or a 503.
func (c *Call) Chances(tiers tier.List) (tier.Chances, *reply.Problem) {
	if len(tiers) == 0 {
		return tier.One, nil
	}
	claims, problem := c.claims(tiers)
	if problem != nil {
		return tier.None, problem
	}
	switch at := tiers.Index(claims, c.Now()); {
	case at < 0:
		return tier.One, nil
	case tiers[at].Chances != tier.None:
		return tiers[at].Chances, nil
	case tiers[at].Message != "":
		return tier.None, reply.With(refuseNotEligible, "message", tiers[at].Message)
	}
	return tier.None, refuseNotEligible
}

func (c *Call) claims(tiers tier.List) (tier.Claims, *reply.Problem) {
	if !c.isRehearsal() && tiers.ReadsClaims() {
		return c.Buyers.Claims(c.Request, tiers)
	}
	if texts := c.Header(token.RehearsalClaimsHeader); c.isRehearsal() && len(texts) == 1 {
		return tier.JSON(texts[0]), nil
	}
	return tier.JSON(""), nil
}
