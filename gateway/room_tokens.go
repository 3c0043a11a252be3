package gateway

import (
	"errors"
	"time"

	"flashgate/gateway/rooms"
	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
	"flashgate/room/line"
)

// issueTokenInRoom gives a token only to a pass. A visitor who has no place takes one, unless all is sold.
func (g *Gateway) issueTokenInRoom(r *call, view *salecache.View, body []byte) metrics.Outcome {
	if view.Status.State(r.now()) == sale.Ended {
		return r.refuse(sale.RefuseEnded)
	}
	saleRoom := g.rooms.OfSale(r.sale.ID)
	if saleRoom == nil {
		return r.refuse(sale.RefuseUnavailable)
	}
	wish, problem := sale.ParseTokenRequest(body)
	if problem != nil {
		return r.refuse(problem)
	}
	v := r.readTicket(saleRoom)
	v.Ask(r.now())
	if outcome, refused := r.refuseFromMemory(v, wish); refused {
		return outcome
	}
	buyerID, outcome, refused := g.admitToRoom(r, v)
	if refused {
		return outcome
	}
	if v.Standing == line.None && wish.WithoutJoining {
		return r.refuse(refuseNoPlace)
	}
	if err := r.join(v, buyerID, wish, false); err != nil && !errors.Is(err, line.ErrMustWait) {
		return r.refuseJoining(saleRoom, err)
	}
	if v.Standing != line.Inside {
		return r.refuseInLine(v)
	}
	r.sendTicket(v)
	variant, problem := variantOfPass(view, &v.Ticket, r.now())
	if problem != nil {
		return r.refuse(problem)
	}
	// purchase.lua finds the token's pass by this expiry.
	return r.grantToken(view, variant, buyerID, time.UnixMilli(v.Ticket.EndsAt), v.SureUntil(r.now()))
}

// refuseFromMemory answers those who ask for a token while they wait, or after all is sold, however often they do.
func (r *call) refuseFromMemory(v *rooms.Visit, wish sale.PlaceRequest) (_ metrics.Outcome, refused bool) {
	switch want, problem := r.wantOf(v, wish); {
	case problem != nil:
		return r.refuse(problem), true
	case v.Standing != line.Inside && wish.WithoutJoining:
		return r.refuse(refuseNoPlace), true
	case v.Standing == line.Waiting && want == v.Ticket.Want:
		return r.refuseInLine(v), true
	case v.Standing == line.None && r.isSoldOut(want.Variant.Bytes()):
		return r.refuse(sale.RefuseSoldOut), true
	}
	return metrics.Passed, false
}

// variantOfPass refuses only a sale that is paused. A pass has its units, so a view that shows none is about to be replaced.
func variantOfPass(view *salecache.View, ticket *room.Ticket, now time.Time) (int, *reply.Problem) {
	variant, exists := view.Variant(ticket.Want.Variant.Bytes())
	if !exists {
		return 0, refuseUnknownVariant
	}
	switch view.Status.VariantState(now, variant) {
	case sale.Open:
		return variant, nil
	case sale.Paused:
		return 0, sale.RefusePaused
	default:
		return 0, sale.RefuseBusy
	}
}

// saleRoom gives the rooms the settings of a sale's.
func (g *Gateway) saleRoom(id string) (_ *room.Settings, known bool) {
	cached := g.Sales.Find([]byte(id))
	if cached == nil {
		return nil, true
	}
	status := cached.View().Status
	if status == nil {
		return nil, false
	}
	return g.setup.Load().cfg.SaleRoom(&status.Terms), true
}

// notePurchase has the gateway learn at once that a purchase has ended its pass, which also frees the slot for the next.
func (g *Gateway) notePurchase(saleID string, view *salecache.View) {
	if view.Status == nil || view.Status.Terms.Room == nil {
		return
	}
	if saleRoom := g.rooms.OfSale(saleID); saleRoom != nil {
		_ = saleRoom.Sync() // the order is made, and the line's next sync does as well
	}
}
