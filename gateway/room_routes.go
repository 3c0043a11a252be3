package gateway

import (
	"errors"
	"net/http"
	"time"

	"flashgate/gateway/rooms"
	"flashgate/gateway/salecache"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
	"flashgate/room/line"
)

// overPoll is the poll_seconds of a place that has nothing to wait for.
const overPoll = 20 * time.Second

// inRoom begins the visit to the room that the path names, with the request's ticket if it has one. It answers by itself
// for a room that is unknown, or in which nobody has to wait at present.
func inRoom(serve func(*Gateway, *call, *rooms.Visit) metrics.Outcome) handler {
	return func(g *Gateway, r *call) metrics.Outcome {
		found, state, problem := g.findRoom(r)
		switch {
		case problem != nil:
			return r.refuse(problem)
		case state != "" && string(r.Method()) == http.MethodDelete:
			r.Ctx.SetStatusCode(http.StatusNoContent)
			return metrics.Passed
		case state != "":
			return r.showState(state)
		}
		return serve(g, r, r.readTicket(found))
	}
}

// findRoom returns a state in place of a room that is off.
func (g *Gateway) findRoom(r *call) (*rooms.Room, room.State, *reply.Problem) {
	if found := r.shopRooms[string(r.saleID)]; found != nil {
		switch settings := found.Settings(); {
		case settings.Ended(r.now()):
			return nil, room.Over, nil
		case settings.Off(r.now()):
			return nil, room.Admitted, nil
		}
		return found, "", nil
	}
	if r.sale == nil && (g.Sales == nil || g.Sales.Complete()) {
		return nil, "", refuseUnknownRoom
	}
	if r.sale == nil || r.sale.View().Status == nil {
		return nil, "", sale.RefuseUnavailable
	}
	if status := r.sale.View().Status; status.Terms.Room != nil && status.State(r.now()) == sale.Ended {
		return nil, room.Over, nil
	}
	if found := g.rooms.OfSale(r.sale.ID); found != nil {
		return found, "", nil
	}
	return nil, "", refuseUnknownRoom
}

// readTicket treats the ticket of a sale's room as none if memory shows the visitor to be another buyer. A visitor whose
// sign-in has lapsed keeps the place, and a poll never causes a lookup.
func (r *call) readTicket(of *rooms.Room) *rooms.Visit {
	var holder room.Holder
	if status := r.saleStatus(of); status != nil && !status.Terms.Rehearsal {
		if buyerID := r.buyers.Known(r.Request); buyerID != "" {
			holder = room.HolderOf([]byte(buyerID))
		}
	}
	v := r.visitOf(of)
	v.Read(r.Request, r.signer, holder, r.now())
	return v
}

// saleStatus is nil for a room in front of the shop.
func (r *call) saleStatus(of *rooms.Room) *sale.Status {
	if !of.Settings().OfSale {
		return nil
	}
	return r.sale.View().Status
}

// showPlace is a poll.
func (*Gateway) showPlace(r *call, v *rooms.Visit) metrics.Outcome {
	switch v.Ask(r.now()); {
	case v.Standing != line.None:
		return r.answerPlace(v)
	case v.Forgotten:
		return r.refuse(refuseForgotten)
	}
	return r.refuse(refuseNoPlace)
}

func (g *Gateway) takePlace(r *call, v *rooms.Visit) metrics.Outcome {
	if r.mayHideTicket() {
		return r.refuse(refuseOtherSite)
	}
	body, problem := r.Body(sale.MaxPlaceBody)
	if problem != nil {
		return r.refuse(problem)
	}
	wish, problem := sale.ParsePlaceRequest(body, v.Room.Settings().OfSale)
	if problem != nil {
		return r.refuse(problem)
	}
	v.Ask(r.now())
	want, problem := r.wantOf(v, wish)
	if problem != nil {
		return r.refuse(problem)
	}
	if v.Standing != line.None && want == v.Ticket.Want {
		return r.answerPlace(v)
	}
	if v.Room.StandsOpen(r.now()) {
		return r.showState(room.Admitted)
	}
	buyerID, outcome, refused := g.admitToRoom(r, v)
	if refused {
		return outcome
	}
	switch err := r.join(v, buyerID, wish, true); {
	case errors.Is(err, line.ErrAway) && v.Room.PassesInOutage(r.now()):
		return r.showState(room.Admitted)
	case err != nil:
		return r.refuseJoining(v.Room, err)
	}
	return r.answerPlace(v)
}

// admitToRoom applies the limits, and identifies the buyer if the room gives one place to each.
func (g *Gateway) admitToRoom(r *call, v *rooms.Visit) (buyerID string, outcome metrics.Outcome, refused bool) {
	settings := v.Room.Settings()
	switch {
	case settings.OfSale:
		buyerID, outcome, refused = g.admitBuyer(r, r.sale.View())
	case settings.ByBuyer && r.buyers != nil:
		buyerID, outcome, refused = g.admitBuyer(r, &salecache.View{})
	default:
		outcome, refused = r.limited(nil, nil)
	}
	if settings.OfSale && !refused && v.Ticket.Holder != room.HolderOf([]byte(buyerID)) {
		v.Forget()
	}
	return buyerID, outcome, refused
}

// join gives the visit a place if it has none, and gives that what the request wishes for. Only a request that may solve
// the challenge is told to.
func (r *call) join(v *rooms.Visit, buyerID string, wish sale.PlaceRequest, maySolve bool) error {
	want, problem := r.wantOf(v, wish)
	if problem != nil {
		return problem
	}
	if v.Standing == line.None {
		newcomer := line.Newcomer{Address: r.IP(), Buyer: buyerID, Want: want, MayWait: !v.Room.Settings().Challenge.Given()}
		err := v.Room.Join(v, newcomer, r.now())
		if errors.Is(err, line.ErrMustWait) && maySolve && wish.Challenge != "" {
			if err = v.Room.Verify(wish.Challenge, r.IP()); err == nil {
				newcomer.MayWait = true
				err = v.Room.Join(v, newcomer, r.now())
			}
		}
		if err != nil {
			return err
		}
		// A buyer's earlier place keeps what the request does not name.
		want, _ = r.wantOf(v, wish)
	}
	if v.Standing != line.None && want != v.Ticket.Want {
		if err := v.Room.Change(&v.Visit, buyerID, want); err != nil {
			return err
		}
	}
	if v.Standing == line.None {
		return line.ErrGone
	}
	return nil
}

// wantOf lays a request's wish over what the visit's place wants so far.
func (r *call) wantOf(v *rooms.Visit, wish sale.PlaceRequest) (room.Want, *reply.Problem) {
	status := r.saleStatus(v.Room)
	if status == nil {
		return room.Want{}, nil
	}
	want := room.Want{Quantity: 1}
	if v.Standing != line.None {
		want = v.Ticket.Want
	}
	if wish.Quantity != 0 {
		want.Quantity = wish.Quantity
	}
	if wish.Variant != "" || v.Standing == line.None {
		if _, exists := r.sale.View().Variant([]byte(wish.Variant)); !exists {
			return want, refuseVariant(wish.Variant)
		}
		want.Variant = room.VariantOf(wish.Variant)
	}
	if wish.Quantity > status.Terms.PerBuyer {
		return want, sale.RefuseBuyerLimit
	}
	return want, nil
}

func (*Gateway) leavePlace(r *call, v *rooms.Visit) metrics.Outcome {
	if v.Returned {
		if v.Room.Use(&v.Visit, r.now()); v.Standing != line.None {
			if err := v.Room.Leave(&v.Ticket); err != nil {
				return r.refuseJoining(v.Room, err)
			}
		}
		v.Room.ClearCookie(r.Request, r.cookies)
	}
	r.Ctx.Response.Header.Set("Cache-Control", "no-store")
	r.Ctx.SetStatusCode(http.StatusNoContent)
	return metrics.Passed
}

func (r *call) answerPlace(v *rooms.Visit) metrics.Outcome {
	r.sendTicket(v)
	place := &v.Place
	switch status := r.saleStatus(v.Room); {
	case v.Standing == line.Inside:
	case status != nil:
		place.Paused = place.Paused || status.Paused
		// The line hears of a variant's units only after a place has asked for it.
		if place.Remaining == room.Unknown && place.State == room.Waiting && r.isSoldOut(v.Ticket.Want.Variant.Bytes()) {
			place.Remaining, place.SoldOut = 0, true
		}
	case v.Room.StandsOpen(r.now()):
		place.State = room.Admitted
	default:
		v.Room.AddShopStock(place)
	}
	r.json(http.StatusOK, place.AppendJSON)
	return metrics.Passed
}

func (r *call) isSoldOut(variantID []byte) bool {
	view := r.sale.View()
	variant, exists := view.Variant(variantID)
	return exists && view.Status.Stocks[variant].Remaining <= 0
}

// showState answers for a visitor who needs no place.
func (r *call) showState(state room.State) metrics.Outcome {
	place := room.Place{State: state, Poll: overPoll, Now: r.now(), Ahead: room.Unknown, WaitSeconds: room.Unknown, Remaining: room.Unknown}
	r.json(http.StatusOK, place.AppendJSON)
	return metrics.Passed
}
