package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"

	"flashgate/admin/client"
	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

const (
	idText = "1 to 255 bytes of UTF-8, with no control characters"
	// longestExtension keeps a mistyped year from holding units for ever.
	longestExtension = 366 * 24 * time.Hour
)

var refuseReference = reply.New(reply.BadRequest, "reference must be the shop's order number: "+idText+".")

// checkoutRoutes are the same for a whole cart and for its part in one sale.
func checkoutRoutes(path string) []route {
	return []route{
		{pattern: "PUT " + path, answer: claimCheckout, action: "claim", audience: payers, fields: []string{"buyer_id", "items", "replaces", "marks", "dry_run"}},
		{pattern: "DELETE " + path, answer: releaseCheckout, action: "release", audience: payers},
		{pattern: "POST " + path + "/paid", answer: payCheckout, action: "paid", audience: payers},
		{pattern: "POST " + path + "/cancel", answer: cancelCheckout, action: "cancel", audience: payers},
		{pattern: "POST " + path + "/refund", answer: refundCheckout, action: "refund", audience: payers, fields: []string{"id", "items"}},
	}
}

// ping fails in a process that could not answer a claim.
func ping(_ context.Context, c *call) (result, error) {
	return document(http.StatusOK, c.sender.shown())
}

func (c *call) checkout() sale.Checkout {
	return sale.Checkout{Reference: c.reference, SaleID: c.saleID, Shop: c.sender.shop()}
}

func claimCheckout(ctx context.Context, c *call) (result, error) {
	claim, err := c.readClaim()
	if err != nil {
		return result{}, err
	}
	return checkoutResult(c.Claim(ctx, c.checkout(), claim))
}

func payCheckout(ctx context.Context, c *call) (result, error) {
	return checkoutResult(c.EndCheckout(ctx, c.checkout(), sale.Paid))
}

func cancelCheckout(ctx context.Context, c *call) (result, error) {
	return checkoutResult(c.EndCheckout(ctx, c.checkout(), sale.Cancelled))
}

func releaseCheckout(ctx context.Context, c *call) (result, error) {
	return result{status: http.StatusNoContent}, c.Release(ctx, c.checkout())
}

func refundCheckout(ctx context.Context, c *call) (result, error) {
	refund, err := c.readRefund()
	if err != nil {
		return result{}, err
	}
	c.logged = []zap.Field{zap.String("refund", refund.ID)}
	return checkoutResult(c.Refund(ctx, c.checkout(), refund))
}

func checkoutResult(rows []ledger.Order, err error) (result, error) {
	if err != nil {
		return result{}, err
	}
	return document(http.StatusOK, client.Orders{Orders: viewOrders(rows)})
}

func extendOrder(ctx context.Context, c *call) (result, error) {
	if c.fields["pay_by"].Type != gjson.String {
		return result{}, reply.New(reply.BadRequest, `pay_by must be a time, as in {"pay_by": "2026-11-14T12:00:00+08:00"}.`)
	}
	payBy, err := c.timeOf("pay_by", c.fields["pay_by"].Str)
	if err != nil {
		return result{}, err
	} else if payBy.Sub(c.Now()) > longestExtension {
		return result{}, reply.New(reply.BadRequest, "pay_by may be a year ahead at most.")
	}
	c.logged = []zap.Field{zap.Time("pay_by", payBy)}
	return orderResult(c.ExtendOrder(ctx, c.saleID, c.orderID, payBy))
}
