package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"flashgate/backend/control"
	"flashgate/internal/reply"
)

// Query selects a page. Its zero value is the first page, of the default size.
type Query struct {
	After string
	Limit int

	// These choose among orders.
	State       string // or Parked, or Claimed
	Buyer       string
	ID          string // an id, its start, or a text that holds it
	Reference   string
	NewestFirst bool
}

func (q Query) encode() string {
	values := url.Values{}
	for name, value := range map[string]string{"state": q.State, "after": q.After, "buyer": q.Buyer, "id": q.ID, "reference": q.Reference} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if q.NewestFirst {
		values.Set("sort", Newest)
	}
	if q.Limit != 0 {
		values.Set("limit", strconv.Itoa(q.Limit))
	}
	return "?" + values.Encode()
}

func salePath(id string) string { return "/api/sales/" + url.PathEscape(id) }

func orderPath(saleID, id string) string { return salePath(saleID) + "/orders/" + url.PathEscape(id) }

// Sales reads one page of sales.
func (c *Client) Sales(ctx context.Context, query Query) (Sales, error) {
	return get[Sales](ctx, c, "/api/sales"+query.encode())
}

// Sale reads one sale.
func (c *Client) Sale(ctx context.Context, id string) (Sale, error) {
	return get[Sale](ctx, c, salePath(id))
}

// Declare creates a sale, or edits one.
func (c *Client) Declare(ctx context.Context, id string, terms Terms) (Sale, error) {
	return send[Sale](ctx, c, http.MethodPut, salePath(id), terms)
}

// Discard deletes a rehearsal, or a sale that is not open and has no order.
func (c *Client) Discard(ctx context.Context, id string) error {
	_, err := exchange[noBody](ctx, c, http.MethodDelete, salePath(id), nil)
	return err
}

// Pause stops a sale from selling until Resume.
func (c *Client) Pause(ctx context.Context, id string) (Sale, error) {
	return exchange[Sale](ctx, c, http.MethodPost, salePath(id)+"/pause", nil)
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, id string) (Sale, error) {
	return exchange[Sale](ctx, c, http.MethodPost, salePath(id)+"/resume", nil)
}

// Restock sets a variant's total, sold units included. The variant is "" for a sale without any.
func (c *Client) Restock(ctx context.Context, id, variant string, total int64) (Sale, error) {
	return send[Sale](ctx, c, http.MethodPost, salePath(id)+"/restock", struct {
		Total   int64  `json:"total"`
		Variant string `json:"variant"`
	}{total, variant})
}

// Extend moves a sale's end to a time that is written as in the file.
func (c *Client) Extend(ctx context.Context, id, endsAt string) (Sale, error) {
	return send[Sale](ctx, c, http.MethodPost, salePath(id)+"/extend", map[string]string{"ends_at": endsAt})
}

// Audit checks a sale in both stores. A mismatch is a result, not an error.
func (c *Client) Audit(ctx context.Context, id string) (control.Audit, error) {
	return get[control.Audit](ctx, c, salePath(id)+"/audit")
}

// Recover rebuilds a sale in Redis from the database.
func (c *Client) Recover(ctx context.Context, id string) (control.Recovery, error) {
	return exchange[control.Recovery](ctx, c, http.MethodPost, salePath(id)+"/recover", nil)
}

// Orders reads one page of a sale's stored orders.
func (c *Client) Orders(ctx context.Context, saleID string, query Query) (Orders, error) {
	return get[Orders](ctx, c, salePath(saleID)+"/orders"+query.encode())
}

// EachPage shows visit all stored orders that the query chooses. It calls visit at least once
// unless the first page fails.
func (c *Client) EachPage(ctx context.Context, saleID string, query Query, visit func([]Order) error) error {
	for query.Limit = MaxOrders; ; {
		page, err := c.Orders(ctx, saleID, query)
		if err != nil {
			return err
		}
		if err := visit(page.Orders); err != nil || page.Next == "" {
			return err
		}
		query.After = page.Next
	}
}

// Order reads one stored order.
func (c *Client) Order(ctx context.Context, saleID, id string) (Order, error) {
	return get[Order](ctx, c, orderPath(saleID, id))
}

// Paid marks an order paid.
func (c *Client) Paid(ctx context.Context, saleID, id string) (Order, error) {
	return exchange[Order](ctx, c, http.MethodPost, orderPath(saleID, id)+"/paid", nil)
}

// Cancel cancels an order, and gives its units back.
func (c *Client) Cancel(ctx context.Context, saleID, id string) (Order, error) {
	return exchange[Order](ctx, c, http.MethodPost, orderPath(saleID, id)+"/cancel", nil)
}

// Retry sends an order's undelivered events to the shop again.
func (c *Client) Retry(ctx context.Context, saleID, id string) (Order, error) {
	return exchange[Order](ctx, c, http.MethodPost, orderPath(saleID, id)+"/retry", nil)
}

// RetryParked sends all of a sale's parked orders to the shop again.
func (c *Client) RetryParked(ctx context.Context, saleID string) (Retried, error) {
	return exchange[Retried](ctx, c, http.MethodPost, salePath(saleID)+"/retry", nil)
}

// CancelParked cancels those of a sale's parked orders that are still queued.
func (c *Client) CancelParked(ctx context.Context, saleID string) (Cancelled, error) {
	return exchange[Cancelled](ctx, c, http.MethodPost, salePath(saleID)+"/cancel-parked", nil)
}

// Purge empties the page cache of the pages that fit a path pattern.
func (c *Client) Purge(ctx context.Context, path string) (Purged, error) {
	return send[Purged](ctx, c, http.MethodPost, "/api/cache/purge", map[string]string{"path": path})
}

// Refused reports whether err is a refusal with this code.
func Refused(err error, code reply.Code) bool {
	problem, ok := errors.AsType[*reply.Problem](err)
	return ok && problem.Code == code
}
