package sales

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

var refuseDate = reply.New(reply.BadRequest, "date must be one day, written like 2026-11-11.")

func (rs *Routes) showSale(c visit) metrics.Outcome {
	view := c.Sale.View()
	if !view.Selling() || view.Stale {
		return c.Refuse(sale.RefuseUnavailable)
	}
	if outcome, refused := c.RefuseByRule(c.Rules.Limit()); refused {
		return outcome
	}
	c.Reply.JSON(http.StatusOK, func(out []byte) []byte { return rs.appendSale(out, view, c.Clock.Now()) })
	return metrics.Passed
}

// listDates names the dates of a series in which a buyer can have an order.
func (*Routes) listDates(c visit) metrics.Outcome {
	switch isKnown := c.Sales.IsSeries(c.Route.ID); {
	case !isKnown && c.Sales.Complete():
		return c.Refuse(sale.RefuseUnknownSale)
	case !isKnown:
		return c.Refuse(sale.RefuseUnavailable)
	}
	if outcome, refused := c.RefuseByRule(c.Rules.Limit()); refused {
		return outcome
	}
	dates := c.Sales.OpenedDates(c.Route.ID, c.Clock.Now())
	c.Reply.JSON(http.StatusOK, func(out []byte) []byte {
		out = appendList(out, "dates", len(dates), func(out []byte, i int) []byte { return strconv.AppendQuote(out, dates[i]) })
		return append(out, '}')
	})
	return metrics.Passed
}

// showPage also serves a sale that may exist while Redis has not said, since the page waits for it.
func (*Routes) showPage(c visit) metrics.Outcome {
	if c.Sale == nil && c.Sales.Complete() {
		return c.Refuse(sale.RefuseUnknownSale)
	}
	pages := c.OwnPages()
	pages.Sale(c.Request, string(c.Route.ID))
	if view, _ := c.View(); view != nil && view.Status != nil {
		if settings := c.Config.SaleRoom(&view.Status.Terms); settings != nil {
			pages.AllowChallenge(c.Request, settings.Challenge)
		}
	}
	return metrics.Passed
}

func (*Routes) showWidget(c visit) metrics.Outcome {
	c.Pages.Widget(c.Request)
	return metrics.Passed
}

func (*Routes) showRaffleScript(c visit) metrics.Outcome {
	c.Pages.RaffleScript(c.Request)
	return metrics.Passed
}

func (rs *Routes) appendSale(out []byte, view *salecache.View, now time.Time) []byte {
	out = append(view.AppendFields(out, now), rs.loginField...)
	out = appendTierFields(out, view.Status.Terms.Tiers)
	if terms := &view.Status.Terms; terms.Room != nil {
		out = append(rs.door.AppendPlaceURL(append(out, `,"place_url":"`...), terms.ID), '"')
	}
	return closeWithTime(out, now)
}

// closeWithTime ends a JSON object with the time that countdowns go by.
func closeWithTime(out []byte, now time.Time) []byte {
	return append(now.UTC().AppendFormat(append(out, `,"now":"`...), timeLayout), `"}`...)
}

// listSales leaves out the sales that are not listed, and those whose state is unknown at present.
func (rs *Routes) listSales(c visit) metrics.Outcome {
	inDay, problem := dayFilter(c.Query(), cmp.Or(c.Config.Timezone, time.UTC))
	if problem != nil {
		return c.Refuse(problem)
	}
	if outcome, refused := c.RefuseByRule(c.Rules.Limit()); refused {
		return outcome
	}
	var views []*salecache.View
	inDoubt := !c.Sales.Complete()
	for cached := range c.Sales.All() {
		if view := cached.View(); !view.Selling() || view.Stale {
			inDoubt = true
		} else if terms := &view.Status.Terms; terms.Listed() && inDay(terms) {
			views = append(views, view)
		}
	}
	if inDoubt && len(views) == 0 {
		return c.Refuse(sale.RefuseUnavailable)
	}
	slices.SortFunc(views, salecache.ByStart)
	now := c.Clock.Now()
	c.Reply.JSON(http.StatusOK, func(out []byte) []byte {
		out = appendList(out, "sales", len(views), func(out []byte, i int) []byte { return rs.appendSale(out, views[i], now) })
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

func (rs *Routes) showOrder(c visit) metrics.Outcome {
	id, valid := sale.ParseOrderID(string(orderOf(c.Path()[len(rs.prefix):])))
	if !valid {
		return c.Refuse(sale.RefuseUnknownOrder)
	}
	view := c.Sale.View()
	if outcome, refused := c.RefuseByRule(c.LimitBy(view.PerIP, view.PerProduct)); refused {
		return outcome
	}
	receipt, problem := rs.backend.Order(c.Sale.ID, id)
	if problem != nil {
		return c.Refuse(problem)
	}
	c.Reply.JSON(http.StatusOK, receipt.AppendJSON)
	return metrics.Passed
}

func (rs *Routes) listOrders(c visit) metrics.Outcome {
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	receipts, problem := rs.backend.OrdersOf(c.Sale.ID, buyerID)
	if problem != nil {
		return c.Refuse(problem)
	}
	c.Reply.JSON(http.StatusOK, func(out []byte) []byte {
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
