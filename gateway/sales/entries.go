package sales

import (
	"net/http"

	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// withRaffle refuses the request unless its sale has a raffle, and is known to be whole.
func withRaffle(serve func(*Routes, visit, *salecache.View) metrics.Outcome) handler {
	return knownSale(func(rs *Routes, c visit) metrics.Outcome {
		switch view, _ := c.View(); {
		case !view.Selling():
			return c.Refuse(sale.RefuseUnavailable)
		case view.Status.Terms.Raffle == nil:
			return c.Refuse(sale.RefuseNoRaffle)
		default:
			return serve(rs, c, view)
		}
	})
}

// putEntry leaves the close of entries to Redis, since a late request may repeat one that was in time.
func (rs *Routes) putEntry(c visit, view *salecache.View) metrics.Outcome {
	terms := &view.Status.Terms
	if c.Now().Before(terms.Raffle.OpensAt) {
		return c.Refuse(sale.RefuseEntriesNotOpen)
	}
	wish, problem := readWish(c, view)
	if problem != nil {
		return c.Refuse(problem)
	}
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	// If ages counted up to now, a script would enter again in the last second.
	if wish.Chances, problem = c.Chances(terms.Tiers, terms.Raffle.OpensAt); problem != nil {
		return c.Refuse(problem)
	}
	return rs.answerEntry(c, buyerID, &wish)
}

func readWish(c visit, view *salecache.View) (wish raffle.Wish, _ *reply.Problem) {
	body, problem := c.Body(sale.MaxRequestBody)
	if problem == nil {
		wish.Variant, wish.Quantity, problem = sale.ParseEntryRequest(body)
	}
	if _, exists := view.Variant([]byte(wish.Variant)); problem == nil && !exists {
		problem = sale.RefuseVariant(wish.Variant)
	}
	return wish, problem
}

func (rs *Routes) showEntry(c visit, _ *salecache.View) metrics.Outcome {
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	return rs.answerEntry(c, buyerID, nil)
}

func (rs *Routes) answerEntry(c visit, buyerID string, wish *raffle.Wish) metrics.Outcome {
	receipt, problem := rs.backend.Entry(c.Sale.ID, buyerID, wish)
	if problem != nil {
		return c.Refuse(problem)
	}
	c.Reply.JSON(http.StatusOK, receipt.AppendJSON)
	return metrics.Passed
}

func (rs *Routes) withdrawEntry(c visit, _ *salecache.View) metrics.Outcome {
	buyerID, outcome, refused := admitBuyer(c)
	if refused {
		return outcome
	}
	if _, problem := rs.backend.Entry(c.Sale.ID, buyerID, &raffle.Withdrawal); problem != nil && problem.Code != reply.NoEntry {
		return c.Refuse(problem)
	}
	c.Reply.Status = http.StatusNoContent
	return metrics.Passed
}

func (*Routes) showDraw(c visit, view *salecache.View) metrics.Outcome {
	if phase := view.Status.Phase; phase == "" || phase == sale.Entering {
		return c.Refuse(sale.RefuseNotDrawn)
	}
	if outcome, refused := c.RefuseByRule(c.Limit()); refused {
		return outcome
	}
	draw, err := c.Sales.Draw(view)
	if err != nil {
		return c.Refuse(sale.RefuseUnavailable)
	}
	draw.Serve(c.Request)
	return metrics.Passed
}
