package sales

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"flashgate/gateway/call"
	"flashgate/gateway/headers"
	"flashgate/gateway/page"
	"flashgate/internal/metrics"
)

// routes are the paths under path_prefix, but for those of rooms. No path matches two of them.
var routes = compile([]route{
	{pattern: "me", get: &endpoint{(*Routes).showBuyer, call.RuleLimits}},
	{pattern: page.WidgetName, get: &endpoint{(*Routes).showWidget, call.NoLimits}},
	{pattern: page.RaffleName, get: &endpoint{(*Routes).showRaffleScript, call.NoLimits}},
	{pattern: "page", get: &endpoint{(*Routes).showOverviewPage, call.NoLimits}},
	{pattern: "overview", get: &endpoint{(*Routes).showOverviewFigures, call.RuleLimits}},
	{pattern: "overview/sales", get: &endpoint{(*Routes).showOverviewList, call.RuleLimits}},
	{pattern: "sales", get: &endpoint{(*Routes).listSales, call.RuleLimits}},
	{pattern: "sales/", get: &endpoint{(*Routes).listSales, call.RuleLimits}},
	{pattern: "sales/{id}", get: &endpoint{orDate(knownSale((*Routes).showSale)), call.RuleLimits}},
	{pattern: "sales/{id}/", get: &endpoint{orDate(knownSale((*Routes).showSale)), call.RuleLimits}},
	{pattern: "sales/{id}/page", get: &endpoint{orDate((*Routes).showPage), call.NoLimits}},
	{pattern: "sales/{id}/dates", get: &endpoint{(*Routes).listDates, call.RuleLimits}},
	{pattern: "sales/{id}/eligibility", get: &endpoint{knownSale((*Routes).showEligibility), call.RuleLimits}},
	{pattern: "sales/{id}/tokens", post: &endpoint{knownSale((*Routes).issueToken), call.RatePerIP}},
	{
		pattern: "sales/{id}/orders",
		get:     &endpoint{knownSale((*Routes).listOrders), call.RatePerIP},
		post:    purchasing,
	},
	{pattern: "sales/{id}/orders/{order}", get: &endpoint{knownSale((*Routes).showOrder), call.RatePerIP}},
	{
		pattern: "sales/{id}/entry",
		get:     &endpoint{withRaffle((*Routes).showEntry), call.RatePerIP},
		put:     &endpoint{withRaffle((*Routes).putEntry), call.RatePerIP},
		delete:  &endpoint{withRaffle((*Routes).withdrawEntry), call.RatePerIP},
	},
	{pattern: "sales/{id}/raffle", get: &endpoint{withRaffle((*Routes).showDraw), call.RatePerIP}},
})

var purchasing = &endpoint{(*Routes).purchase, call.RatePerProduct}

// route is a path with what answers it. {id} stands for one segment, and {order} for the rest of the path.
type route struct {
	pattern                string
	get, post, put, delete *endpoint // get also answers HEAD

	beforeID, afterID []byte
	hasID, hasOrder   bool
	allow             string // the methods, for the Allow header
}

// endpoint answers one method of a route. serve applies the limits at the point where they belong.
type endpoint struct {
	serve  handler
	limits call.Limits
}

type handler func(*Routes, visit) metrics.Outcome

func compile(routes []route) []route {
	for i := range routes {
		r := &routes[i]
		var pattern string
		pattern, r.hasOrder = strings.CutSuffix(r.pattern, "{order}")
		r.beforeID, r.afterID, r.hasID = bytes.Cut([]byte(pattern), []byte("{id}"))
		methods := slices.DeleteFunc([]string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete},
			func(method string) bool { return r.endpointFor([]byte(method)) == nil })
		r.allow = strings.Join(methods, ", ")
	}
	return routes
}

// Find says where a path under path_prefix leads.
func Find(method, path []byte) call.Route {
	to, _ := find(method, path)
	return to
}

// find returns no endpoint unless the route allows the method.
func find(method, path []byte) (to call.Route, found *endpoint) {
	for i := range routes {
		r := &routes[i]
		id, matches := r.match(path)
		if !matches {
			continue
		}
		found = r.endpointFor(method)
		if to = (call.Route{Allow: r.allow, ID: call.DecodeID(id)}); found != nil {
			to.Allowed, to.Limits, to.ByToken = true, found.limits, found == purchasing
		}
		break
	}
	return to, found
}

func (r *route) endpointFor(method []byte) *endpoint {
	switch string(method) {
	case http.MethodGet, http.MethodHead:
		return r.get
	case http.MethodPost:
		return r.post
	case http.MethodPut:
		return r.put
	case http.MethodDelete:
		return r.delete
	default:
		return nil
	}
}

func (r *route) match(path []byte) (id []byte, matches bool) {
	rest, matches := bytes.CutPrefix(path, r.beforeID)
	if !matches || !r.hasID {
		return nil, matches && len(rest) == 0
	}
	id, _ = headers.Cut(rest, '/')
	order, matches := bytes.CutPrefix(rest[len(id):], r.afterID)
	return id, matches && len(id) > 0 && (r.hasOrder || len(order) == 0)
}

// orderOf is the {order} of a path that has one.
func orderOf(path []byte) []byte {
	_, afterSales := headers.Cut(path, '/')
	_, afterID := headers.Cut(afterSales, '/')
	_, order := headers.Cut(afterID, '/')
	return order
}

// knownSale refuses the request unless its sale exists.
func knownSale(serve handler) handler {
	return func(rs *Routes, c visit) metrics.Outcome {
		if c.Sale == nil {
			_, problem := c.View()
			return c.Refuse(problem)
		}
		return serve(rs, c)
	}
}

// orDate lets the id of a series stand for its present date. Only the routes that show a sale do, so that nothing is bought
// in another date than the one that the buyer has seen.
func orDate(serve handler) handler {
	return func(rs *Routes, c visit) metrics.Outcome {
		// A gateway remembers a deleted sale for a while, and a series may have taken its id.
		if (c.Sale == nil || c.Sale.View().Status == nil) && c.Sales.IsSeries(c.Route.ID) {
			c.Sale = c.Sales.AskSeries(c.Route.ID, c.Clock.Now())
		}
		return serve(rs, c)
	}
}
