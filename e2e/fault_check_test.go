package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/sale"
)

// The kinds of broken promise.
const (
	oversold     = "oversell"
	undersold    = "undersell"
	duplicated   = "duplicate"
	missing      = "missing order"
	toldLost     = "winner told that it lost"
	wrongAnswer  = "wrong answer"
	shopDiffers  = "the shop differs from the database"
	auditObjects = "audit"
	needsCommand = "not right without a command"
)

// row is an order as the database or the shop has it.
type row struct {
	buyer    string
	quantity int
	state    sale.OrderState
}

// evidence is all that a finished run has left behind.
type evidence struct {
	stock     int
	tickets   []*ticket
	misled    []string
	rows      map[string]row // by order id
	remaining int
	webhooks  []webhookCall
	cancelled []string // by the operator
	audit     string   // what `sale audit` printed, if it failed
	stopped   bool
	inRedis   map[string]string // records by order id
	// splitUntil, unless zero, is when there were last two masters. Until then each knew only its own orders.
	splitUntil time.Time
}

// verdict lists the broken promises by kind, and counts the accepted orders that two masters cost.
type verdict struct {
	broken     map[string][]string
	failedLate int
}

func (v *verdict) add(kind, format string, args ...any) {
	v.broken[kind] = append(v.broken[kind], fmt.Sprintf(format, args...))
}

// check holds what the crowd was told against the database, the shop's webhook log and the audit.
func check(e evidence) *verdict {
	v := &verdict{broken: map[string][]string{}}
	promised, issued := map[string]row{}, map[string]bool{}
	for _, held := range e.tickets {
		issued[held.order] = true
		if order, stands := v.checkTicket(e, held); stands {
			promised[held.order] = order
		}
	}
	live := map[string]row{}
	for id, stored := range e.rows {
		if !issued[id] {
			v.add(duplicated, "order %s belongs to no token", id)
		}
		if stored.state.Live() {
			live[id] = stored
		}
	}
	v.checkUnits("buyers were promised", promised, e.stock)
	if sold := v.checkUnits("the database holds", live, e.stock); sold < e.stock || e.remaining != 0 {
		v.add(undersold, "%d of %d units are sold, and the database has %d left", sold, e.stock, e.remaining)
	}
	v.checkShop(e, live)
	v.checkAtRest(e)
	for _, what := range e.misled {
		v.add(wrongAnswer, "%s", what)
	}
	if e.audit != "" {
		v.add(auditObjects, "%s", e.audit)
	}
	return v
}

// checkAtRest demands that the sale has come right by itself: it is not stopped, and both stores have each order in one
// state that is not queued.
func (v *verdict) checkAtRest(e evidence) {
	if e.stopped {
		v.add(needsCommand, "the sale is stopped")
	}
	for id, record := range e.inRedis {
		if state, _, _ := strings.Cut(record, " "); sale.OrderState(state) != e.rows[id].state || e.rows[id].state == sale.Queued {
			v.add(needsCommand, "order %s is %s in Redis and %q in the database", id, state, e.rows[id].state)
		}
	}
}

// checkTicket returns the order that the buyer was promised, if neither the shop nor the operator has ended it.
func (v *verdict) checkTicket(e evidence, held *ticket) (promised row, stands bool) {
	stored, isStored := e.rows[held.order]
	first := slices.IndexFunc(held.answers, func(got heard) bool { return got.won() })
	if first < 0 {
		if isStored {
			v.add(toldLost, "%s is in the database", held)
		}
		v.checkAnswers(e, held, nil)
		return row{}, false
	}
	win := &held.answers[first]
	quantity, _ := strconv.Atoi(win.get("quantity"))
	ended := strings.HasPrefix(held.buyer, unwanted) || slices.Contains(e.cancelled, held.order)
	switch {
	case isStored && stored.state.Live() != ended:
		if stored.buyer != held.buyer || stored.quantity != quantity {
			v.add(wrongAnswer, "%s is stored as %+v", held, stored)
		}
		v.checkAnswers(e, held, win)
	case !e.splitUntil.IsZero() && stored.state == sale.Failed && stored.buyer == held.buyer && !held.sawConfirmed():
		v.failedLate++
		v.checkAnswers(e, held, win)
		return row{}, false
	default:
		v.add(missing, "%s is stored as %+v", held, stored)
	}
	return row{buyer: held.buyer, quantity: quantity}, !ended
}

func (held *ticket) sawConfirmed() bool {
	return slices.ContainsFunc(held.answers, func(got heard) bool { return got.get("state") == string(sale.Confirmed) })
}

// checkAnswers takes the first answer that gave the token an order, or nil.
func (v *verdict) checkAnswers(e evidence, held *ticket, win *heard) {
	made := 0
	for _, got := range held.answers {
		// These two leave the token good for another try. The others are final.
		forNow := got.code() == "buyer_limit_reached" || got.code() == "not_enough_stock"
		switch {
		case got.Status == http.StatusAccepted:
			made++
			fallthrough
		case got.won():
			if got.get("id") != held.order {
				v.add(duplicated, "%s was also given order %s", held, got.get("id"))
			}
		case got.sent.Before(e.splitUntil):
		case win != nil && (!forNow || got.sent.After(win.received)):
			v.add(toldLost, "%s", held)
		case !forNow && got.code() != "sold_out" && got.code() != "token_expired":
			v.add(wrongAnswer, "%s", held)
		}
	}
	if made > 1 {
		v.add(duplicated, "%s was made %d times", held, made)
	}
}

func (v *verdict) checkUnits(who string, orders map[string]row, stock int) (units int) {
	held := map[string]int{}
	for _, order := range orders {
		units += order.quantity
		if held[order.buyer] += order.quantity; held[order.buyer] > perBuyer {
			v.add(oversold, "%s %d units for %s", who, held[order.buyer], order.buyer)
		}
	}
	if units > stock {
		v.add(oversold, "%s %d of %d units", who, units, stock)
	}
	return units
}

// checkShop replays the webhook log as a shop would that knows a repeat by its webhook-id.
func (v *verdict) checkShop(e evidence, live map[string]row) {
	atShop, ids := map[string]row{}, map[[2]string]string{}
	for _, call := range e.webhooks {
		event := [2]string{call.order, call.event}
		if earlier, repeated := ids[event]; repeated {
			if earlier != call.id {
				v.add(duplicated, "%s of order %s came under two webhook ids", call.event, call.order)
			}
			continue
		}
		ids[event] = call.id
		if call.event == "order.created" && !strings.HasPrefix(call.buyer, unwanted) {
			atShop[call.order] = row{buyer: call.buyer, quantity: call.quantity, state: sale.Confirmed}
		} else {
			delete(atShop, call.order)
		}
	}
	v.checkUnits("the shop holds", atShop, e.stock)
	for id, stored := range live {
		if atShop[id] != stored {
			v.add(shopDiffers, "order %s is %+v in the database and %+v at the shop", id, stored, atShop[id])
		}
		delete(atShop, id)
	}
	for id := range atShop {
		v.add(shopDiffers, "order %s is live only at the shop", id)
	}
}
