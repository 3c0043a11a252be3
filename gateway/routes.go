package gateway

import (
	"bytes"
	"net/http"

	"flashgate/gateway/guard"
	"flashgate/gateway/page"
	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// resource is a kind of path under path_prefix.
type resource int

const (
	unknownResource resource = iota
	meResource               // me
	salesResource            // sales
	saleResource             // sales/{id}
	tokensResource           // sales/{id}/tokens
	ordersResource           // sales/{id}/orders
	orderResource            // sales/{id}/orders/{order}
	pageResource             // sales/{id}/page
	widgetResource           // widget.js
)

type route struct {
	resource resource
	saleID   []byte
	orderID  []byte
}

var slash = []byte("/")

func parseRoute(path []byte) route {
	first, rest, deeper := bytes.Cut(path, slash)
	switch {
	case !deeper && string(first) == "me":
		return route{resource: meResource}
	case !deeper && string(first) == page.WidgetName:
		return route{resource: widgetResource}
	case string(first) != "sales":
		return route{}
	case len(rest) == 0:
		return route{resource: salesResource}
	}
	id, rest, _ := bytes.Cut(rest, slash)
	kind, order, _ := bytes.Cut(rest, slash)
	switch {
	case len(rest) == 0:
		return route{resource: saleResource, saleID: id}
	case string(rest) == "tokens":
		return route{resource: tokensResource, saleID: id}
	case string(rest) == "page":
		return route{resource: pageResource, saleID: id}
	case string(rest) == "orders":
		return route{resource: ordersResource, saleID: id}
	case string(kind) == "orders":
		return route{resource: orderResource, saleID: id, orderID: order}
	default:
		return route{}
	}
}

func (r resource) methods() string {
	switch r {
	case tokensResource:
		return "POST"
	case ordersResource:
		return "GET, HEAD, POST"
	default:
		return "GET, HEAD"
	}
}

var (
	refuseNoRoute  = reply.New(reply.NotFound, "flashgate has no such route.")
	refuseSalesOff = reply.New(reply.NotFound, "This gateway runs no sales: its config has no secret.")
	refuseMethod   = reply.New(reply.MethodNotAllowed, "This route does not take that method; the Allow header lists those it takes.")
)

// serveOwn answers a path under path_prefix.
func (g *Gateway) serveOwn(r *call, path []byte) metrics.Outcome {
	r.cors.allow(r.Request)
	if g.Sales == nil {
		return r.refuse(refuseSalesOff)
	}
	to := parseRoute(path)
	cached := g.Sales.Find(to.saleID)

	var outcome metrics.Outcome
	if refusal := r.rules.Screen(); refusal != nil {
		outcome = r.refuseByRule(refusal)
	} else {
		outcome = g.dispatch(r, to, cached)
	}
	if cached != nil && string(r.Method()) == http.MethodPost {
		cached.Tally.Count(outcome)
	}
	return outcome
}

func (g *Gateway) dispatch(r *call, to route, cached *salecache.Sale) metrics.Outcome {
	method := string(r.Method())
	post, get := method == http.MethodPost, method == http.MethodGet || method == http.MethodHead
	switch {
	case post && to.resource == ordersResource:
		return g.purchase(r, to.saleID, cached)
	case to.resource == unknownResource:
		return r.refuse(refuseNoRoute)
	case method == http.MethodOptions:
		r.Ctx.Response.Header.Set("Allow", to.resource.methods())
		r.Ctx.SetStatusCode(http.StatusNoContent)
		return metrics.Passed
	case to.resource == tokensResource && !post, to.resource != tokensResource && !get:
		r.Ctx.Response.Header.Set("Allow", to.resource.methods())
		return r.refuse(refuseMethod)
	case to.resource == meResource:
		return r.showBuyer()
	case to.resource == salesResource:
		return g.listSales(r)
	case to.resource == widgetResource:
		r.pages.Widget(r.Request)
		return metrics.Passed
	case to.resource == pageResource && (cached != nil || !g.Sales.Complete()): // the page waits for Redis
		r.pages.Sale(r.Request, string(to.saleID))
		return metrics.Passed
	case to.resource == pageResource:
		outcome := r.refuse(sale.RefuseUnknownSale)
		r.pages.Refusal(r.Request, sale.RefuseUnknownSale)
		return outcome
	case cached == nil:
		return r.refuse(g.unknownSale())
	case to.resource == tokensResource:
		return g.issueToken(r, cached)
	case to.resource == ordersResource:
		return g.listOrders(r, cached)
	case to.resource == orderResource:
		return g.showOrder(r, cached, to.orderID)
	default:
		return g.showSale(r, cached)
	}
}

func (g *Gateway) unknownSale() *reply.Problem {
	if !g.Sales.Complete() {
		return sale.RefuseUnavailable
	}
	return sale.RefuseUnknownSale
}

// limited applies the rules' limits and then rates, and writes the refusal if there is one.
func (r *call) limited(rates ...*guard.SaleRate) (metrics.Outcome, bool) {
	if refusal := r.rules.Limit(rates...); refusal != nil {
		return r.refuseByRule(refusal), true
	}
	return metrics.Passed, false
}

// json starts a JSON reply, and lends its buffer for render to append to.
func (r *call) json(status int, render func(out []byte) []byte) {
	response := &r.Ctx.Response
	reply.JSON(response, status, nil)
	response.SwapBody(append(render(response.SwapBody(nil)[:0]), '\n'))
}
