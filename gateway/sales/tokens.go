package sales

import (
	"encoding/hex"
	"net/http"
	"time"

	"flashgate/gateway/rooms"
	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/token"
	"flashgate/room"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// issueToken gives an identified buyer a token, while the variant is open.
func (rs *Routes) issueToken(c visit) metrics.Outcome {
	body, problem := c.Body(sale.MaxRequestBody)
	if problem != nil {
		return c.Refuse(problem)
	}
	view, _ := c.View()
	if view.Selling() && view.Status.Terms.Room != nil {
		return rs.issueTokenInRoom(c, view, body)
	}
	variant, problem := openVariant(view, body, c.Now())
	if problem == sale.RefuseSoldOut {
		noteTurnedAway(c, view, body)
	}
	if problem != nil {
		return c.Refuse(problem)
	}
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	if _, problem := c.Chances(view.Status.Terms.Tiers, c.Now()); problem != nil {
		return c.Refuse(problem)
	}
	c.NoteAsk(room.HolderOf([]byte(buyerID)), view.Status.Terms.Variants[variant].ID)
	expiresAt := c.Now().Add(c.Config.TokenTTL)
	return rs.grantToken(c, view, variant, buyerID, expiresAt, expiresAt)
}

// grantToken tells the buyer that the token lasts until promisedUntil, which is not after its expiry.
func (rs *Routes) grantToken(c visit, view *salecache.View, variant int, buyerID string, expiresAt, promisedUntil time.Time) metrics.Outcome {
	grant := token.Grant{
		Variant: view.Status.Terms.Variants[variant].ID, Buyer: buyerID, Epoch: view.Status.Epoch, Round: view.Status.Stocks[variant].Round,
		ExpiresAt: expiresAt,
	}
	c.Reply.JSON(http.StatusCreated, func(out []byte) []byte {
		out, order := c.Signer.Issue(append(out, `{"token":"`...), c.Sale.ID, grant)
		out = promisedUntil.UTC().AppendFormat(append(out, `","expires_at":"`...), timeLayout)
		out = rs.appendOrderURL(append(out, `","order_url":"`...), c.Sale.ID, order)
		return append(appendBuyer(append(out, `",`...), buyerID), '}')
	})
	return metrics.TokenIssued
}

// openVariant parses the body only for a sale that is open, so that a crowd at a closed one costs no allocation.
func openVariant(view *salecache.View, body []byte, now time.Time) (index int, _ *reply.Problem) {
	if !view.Selling() {
		return 0, sale.RefuseUnavailable
	}
	if problem := view.Status.State(now).Refusal(); problem != nil {
		return 0, problem
	}
	id, problem := sale.ParseVariant(body)
	if problem != nil {
		return 0, problem
	}
	index, exists := view.Variant([]byte(id))
	if !exists {
		return 0, sale.RefuseVariant(id)
	}
	if problem = view.Status.VariantState(now, index).Refusal(); problem == nil && view.Status.EntrantsOnly(index) {
		problem = sale.RefuseEntrantsOnly
	}
	return index, problem
}

func (rs *Routes) appendOrderURL(out []byte, saleID string, order sale.OrderID) []byte {
	out = append(append(append(out, rs.prefix...), "sales/"...), saleID...)
	return hex.AppendEncode(append(out, "/orders/"...), order[:])
}

func (rs *Routes) issueTokenInRoom(c visit, view *salecache.View, body []byte) metrics.Outcome {
	pass, verdict := c.guest.EnterSale(view, body)
	defer rooms.ForbidStoring(c.Request) // any of the replies can have a ticket
	if verdict.Problem == sale.RefuseSoldOut {
		noteTurnedAway(c, view, body)
	}
	if verdict.Refuses() {
		return c.guest.Refuse(verdict)
	}
	return rs.grantToken(c, view, pass.Variant, verdict.Buyer, pass.EndsAt, pass.SureUntil)
}
