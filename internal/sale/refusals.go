package sale

import "flashgate/internal/reply"

// Refusals that gateway and backend both give, worded once.
var (
	RefuseMissingToken   = reply.New(reply.InvalidToken, "The Flash-Token header is missing. Take a token first.")
	RefuseInvalidToken   = reply.New(reply.InvalidToken, "The token was not issued for this sale, or it was altered.")
	RefuseTokenExpired   = reply.New(reply.TokenExpired, "The token is too old, or the sale has reopened since it was issued. It made no order; take a new one.")
	RefuseUnknownSale    = reply.New(reply.UnknownSale, "There is no sale with this id.")
	RefuseUnknownOrder   = reply.New(reply.UnknownOrder, "This sale has no order with this id.")
	RefuseNotStarted     = reply.New(reply.NotStarted, "The sale has not started yet.")
	RefuseEnded          = reply.New(reply.Ended, "The sale has ended.")
	RefusePaused         = reply.New(reply.Paused, "The sale is paused.")
	RefuseSoldOut        = reply.New(reply.SoldOut, "No units are left.")
	refuseVariantNeeded  = reply.New(reply.BadRequest, `This sale has variants. Name one in the body, as in {"variant": "ID"}.`)
	RefuseUnknownVariant = reply.New(reply.BadRequest, "This sale has no variant with that id.")
	RefuseBuyerLimit     = reply.New(reply.BuyerLimitReached, "This order would take the buyer past the sale's limit for one buyer.")
	RefuseBusy           = reply.New(reply.Busy, "Too many orders are waiting. Send the same request again shortly.")
	RefuseUnavailable    = reply.New(reply.Unavailable, "The sale cannot be reached right now, and the outcome of a purchase may be unknown. Send the same request again.")
)

// Refusal is the answer to a buyer who meets a sale in this state; nil for Open.
func (s State) Refusal() *reply.Problem {
	switch s {
	case Upcoming:
		return RefuseNotStarted
	case Paused:
		return RefusePaused
	case SoldOut:
		return RefuseSoldOut
	case Ended:
		return RefuseEnded
	default:
		return nil
	}
}

// RefuseVariant is for an id that the sale does not have.
func RefuseVariant(id string) *reply.Problem {
	if id == "" {
		return refuseVariantNeeded
	}
	return RefuseUnknownVariant
}
