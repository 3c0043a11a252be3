package gateway

import (
	"encoding/hex"
	"net/http"
	"time"

	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/token"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// issueToken gives an identified buyer a token, while the variant is open.
func (*Gateway) issueToken(r *call) metrics.Outcome {
	body, problem := r.Body(sale.MaxRequestBody)
	if problem != nil {
		return r.refuse(problem)
	}
	view, _ := r.Sale()
	if view.Selling() && view.Status.Terms.Room != nil {
		return r.issueTokenInRoom(view, body)
	}
	variant, problem := openVariant(view, body, r.Now())
	if problem != nil {
		return r.refuse(problem)
	}
	buyerID, outcome, refused := r.admitBuyer()
	if refused {
		return outcome
	}
	expiresAt := r.Now().Add(r.cfg.TokenTTL)
	return r.grantToken(view, variant, buyerID, expiresAt, expiresAt)
}

// grantToken tells the buyer that the token lasts until promisedUntil, which is not after its expiry.
func (r *call) grantToken(view *salecache.View, variant int, buyerID string, expiresAt, promisedUntil time.Time) metrics.Outcome {
	grant := token.Grant{
		Variant: view.Status.Terms.Variants[variant].ID, Buyer: buyerID, Epoch: view.Status.Epoch, Round: view.Status.Stocks[variant].Round,
		ExpiresAt: expiresAt,
	}
	r.json(http.StatusCreated, func(out []byte) []byte {
		out, order := r.signer.Issue(append(out, `{"token":"`...), r.sale.ID, grant)
		out = promisedUntil.UTC().AppendFormat(append(out, `","expires_at":"`...), timeLayout)
		out = r.appendOrderURL(append(out, `","order_url":"`...), r.sale.ID, order)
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
	return index, view.Status.VariantState(now, index).Refusal()
}

func (s *setup) appendOrderURL(out []byte, saleID string, order sale.OrderID) []byte {
	out = append(append(append(out, s.prefix...), "sales/"...), saleID...)
	return hex.AppendEncode(append(out, "/orders/"...), order[:])
}
