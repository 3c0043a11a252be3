package call

import (
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/token"
	"flashgate/tier"
)

var refuseNotEligible = reply.New(reply.NotEligible, "This buyer's account is not among those that may take part.")

// Chances gives those of the request's buyer under the tiers, or the refusal of a buyer who has none. Call it once Buyer or
// LimitBuyer has named the buyer. Like them it may ask the shop, and so can also fail with a 401 or a 503. The age of a claim is that at
// the given time.
func (c *Call) Chances(tiers tier.List, at time.Time) (tier.Chances, *reply.Problem) {
	switch its, problem := c.TierOf(tiers, at); {
	case problem != nil:
		return tier.None, problem
	case its.Chances != tier.None:
		return its.Chances, nil
	case its.Message != "":
		return tier.None, reply.With(refuseNotEligible, "message", its.Message)
	}
	return tier.None, refuseNotEligible
}

// TierOf is Chances without the refusal. A buyer whom no tier fits gets one that has no name.
func (c *Call) TierOf(tiers tier.List, at time.Time) (tier.Tier, *reply.Problem) {
	if len(tiers) > 0 {
		claims, problem := c.claims(tiers)
		if problem != nil {
			return tier.Tier{}, problem
		}
		if index := tiers.Index(claims, at); index >= 0 {
			return tiers[index], nil
		}
	}
	return tier.Tier{Chances: tier.One}, nil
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
