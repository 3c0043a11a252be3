package gateway

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"flashgate/gateway/page"
	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

var refuseDate = reply.New(reply.BadRequest, "date must be one day, written like 2026-11-11.")

func (g *Gateway) showSale(r *call) metrics.Outcome {
	view := r.sale.View()
	if !view.Selling() || view.Stale {
		return r.refuse(sale.RefuseUnavailable)
	}
	if outcome, refused := r.limited(nil, nil); refused {
		return outcome
	}
	r.json(http.StatusOK, func(out []byte) []byte { return r.appendSale(out, view, g.Redis.Clock.Now()) })
	return metrics.Passed
}

// showPage also serves a sale that may exist while Redis has not said, since the page waits for it.
func (g *Gateway) showPage(r *call) metrics.Outcome {
	if r.sale == nil && g.Sales.Complete() {
		return r.refuse(sale.RefuseUnknownSale)
	}
	r.pages.Sale(r.Request, string(r.saleID))
	if settings, _ := g.saleRoom(string(r.saleID)); settings != nil {
		page.AllowChallenge(r.Request, settings.Challenge)
	}
	return metrics.Passed
}

func (*Gateway) showWidget(r *call) metrics.Outcome {
	r.pages.Widget(r.Request)
	return metrics.Passed
}

func (s *setup) appendSale(out []byte, view *salecache.View, now time.Time) []byte {
	out = append(view.AppendFields(out, now), s.loginField...)
	if terms := &view.Status.Terms; terms.Room != nil {
		out = append(s.door.AppendPlaceURL(append(out, `,"place_url":"`...), terms.ID), '"')
	}
	return append(now.UTC().AppendFormat(append(out, `,"now":"`...), timeLayout), `"}`...)
}

// listSales leaves out rehearsals, and the sales whose state is unknown at present.
func (g *Gateway) listSales(r *call) metrics.Outcome {
	inDay, problem := dayFilter(r.Query(), cmp.Or(r.cfg.Timezone, time.UTC))
	if problem != nil {
		return r.refuse(problem)
	}
	if outcome, refused := r.limited(nil, nil); refused {
		return outcome
	}
	var views []*salecache.View
	inDoubt := !g.Sales.Complete()
	for cached := range g.Sales.All() {
		if view := cached.View(); !view.Selling() || view.Stale {
			inDoubt = true
		} else if terms := &view.Status.Terms; !terms.Rehearsal && inDay(terms) {
			views = append(views, view)
		}
	}
	if inDoubt && len(views) == 0 {
		return r.refuse(sale.RefuseUnavailable)
	}
	slices.SortFunc(views, func(a, b *salecache.View) int {
		return cmp.Or(a.Status.Terms.StartsAt.Compare(b.Status.Terms.StartsAt), cmp.Compare(a.Status.Terms.ID, b.Status.Terms.ID))
	})
	now := g.Redis.Clock.Now()
	r.json(http.StatusOK, func(out []byte) []byte {
		out = appendList(out, "sales", len(views), func(out []byte, i int) []byte { return r.appendSale(out, views[i], now) })
		return append(out, '}')
	})
	return metrics.Passed
}

// dayFilter passes the sales whose window touches the day that the query names, or all if it names none.
func dayFilter(query []byte, zone *time.Location) (func(*sale.Terms) bool, *reply.Problem) {
	values, _ := url.ParseQuery(string(query))
	if !values.Has("date") {
		return func(*sale.Terms) bool { return true }, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, values.Get("date"), zone)
	if err != nil || len(values["date"]) > 1 {
		return nil, refuseDate
	}
	return func(terms *sale.Terms) bool {
		return terms.EndsAt.After(day) && terms.StartsAt.Before(day.AddDate(0, 0, 1))
	}, nil
}

func (g *Gateway) showOrder(r *call) metrics.Outcome {
	id, valid := sale.ParseOrderID(string(r.orderID))
	if !valid {
		return r.refuse(sale.RefuseUnknownOrder)
	}
	view := r.sale.View()
	if outcome, refused := r.limited(view.PerIP, view.PerProduct); refused {
		return outcome
	}
	receipt, problem := g.Backend.Order(r.sale.ID, id)
	if problem != nil {
		return r.refuse(problem)
	}
	r.json(http.StatusOK, receipt.AppendJSON)
	return metrics.Passed
}

func (g *Gateway) listOrders(r *call) metrics.Outcome {
	buyerID, outcome, refused := r.admitBuyer()
	if refused {
		return outcome
	}
	receipts, problem := g.Backend.OrdersOf(r.sale.ID, buyerID)
	if problem != nil {
		return r.refuse(problem)
	}
	r.json(http.StatusOK, func(out []byte) []byte {
		out = appendList(out, "orders", len(receipts), func(out []byte, i int) []byte { return receipts[i].AppendJSON(out) })
		return append(appendBuyer(append(out, ','), buyerID), '}')
	})
	return metrics.Passed
}

// appendList writes {"name":[…], and leaves the object open.
func appendList(out []byte, name string, count int, appendItem func(out []byte, i int) []byte) []byte {
	out = append(append(append(out, `{"`...), name...), `":[`...)
	for i := range count {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, i)
	}
	return append(out, ']')
}
