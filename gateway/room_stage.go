package gateway

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"flashgate/gateway/guard"
	"flashgate/gateway/page"
	"flashgate/gateway/request"
	"flashgate/gateway/rooms"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/room"
	"flashgate/room/line"
)

// admit is the stage of the rooms in front of the shop. A request needs a pass for each room whose rule it meets.
func (r *call) admit() (metrics.Outcome, bool) {
	if len(r.cfg.Rooms) == 0 {
		return metrics.Passed, false
	}
	var refusal *guard.Refusal
	if r.roomRules, refusal = r.rules.AppendRooms(r.roomRules[:0]); refusal != nil {
		return r.refuseByRule(refusal), true
	}
	if r.trace != nil {
		r.explainRooms()
		return metrics.Passed, false
	}
	r.usePasses()
	for _, rule := range r.roomRules {
		outcome, answered := r.enter(r.shopRooms[rule.Room()])
		if rule.Count(outcome); answered {
			r.rule = rule.Name()
			return outcome, true
		}
	}
	for i := range r.visits {
		if v := &r.visits[i]; v.Standing == line.Inside && r.rules.Leaves(v.Room.ID) {
			v.Room.Finish(&v.Visit, r.now())
		}
	}
	return metrics.Passed, false
}

// usePasses reads the request's tickets for all rooms in front of the shop, since a request to any path keeps a pass alive.
func (r *call) usePasses() {
	if r.ticketsRead {
		return
	}
	r.ticketsRead = true
	for i := range r.cfg.Rooms {
		shopRoom, before := r.shopRooms[r.cfg.Rooms[i].ID], len(r.visits)
		if shopRoom == nil { // the request is being explained
			return
		}
		switch v := r.visitOf(shopRoom); {
		case len(r.visits) == before: // a request for its place has read that ticket
		case v.Read(r.Request, r.signer, room.Holder{}, r.now()):
			shopRoom.Use(&v.Visit, r.now())
		default:
			r.visits = r.visits[:before]
		}
	}
}

// AppendPass gives rules the source pass. Of several passes it takes that of the room that comes first in the file.
func (r *call) AppendPass(to []byte) []byte {
	r.usePasses()
	for i := range r.visits {
		if with := r.visits[i].AppendPass(to); len(with) > len(to) {
			return with
		}
	}
	return to
}

// visitOf finds or begins the request's visit to a room.
func (r *call) visitOf(of *rooms.Room) *rooms.Visit {
	for i := range r.visits {
		if r.visits[i].Room == of {
			return &r.visits[i]
		}
	}
	// There is space for every room of the file and a sale's, so that no later visit moves an earlier one.
	r.visits = append(slices.Grow(r.visits, len(r.cfg.Rooms)+1-len(r.visits)), rooms.Visit{Room: of})
	return &r.visits[len(r.visits)-1]
}

// enter lets a request through one room, or answers it.
func (r *call) enter(shopRoom *rooms.Room) (_ metrics.Outcome, answered bool) {
	now := r.now()
	if shopRoom.Settings().Off(now) {
		return metrics.Passed, false
	}
	if isPreflight(r.Request) {
		return metrics.Passed, r.cors.consent(r.Request)
	}
	r.Privacy = max(r.Privacy, request.Private)
	v := r.visitOf(shopRoom)
	if v.Standing == line.Waiting || v.Standing == line.Inside && v.NeedsRenewal(now) {
		v.Ask(now)
	}
	if v.Standing != line.Inside && shopRoom.StandsOpen(now) {
		return metrics.Passed, false
	}
	if v.Standing == line.None {
		if outcome, answered, settled := r.arrive(v, now); settled {
			return outcome, answered
		}
	}
	if v.Standing != line.Inside {
		return r.refuseInLine(v), true
	}
	if r.sendTicket(v) {
		r.cors.exposeTicket(r.Request)
	}
	return metrics.Passed, false
}

// arrive gets a visitor without a place a pass or a place. Unless that settles the request, the visit says which.
func (r *call) arrive(v *rooms.Visit, now time.Time) (_ metrics.Outcome, answered, settled bool) {
	settings := v.Room.Settings()
	mayWait := !settings.Challenge.Given() && !rooms.IsSubresource(r.Request) && !r.mayHideTicket()
	newcomer := line.Newcomer{Address: r.IP(), MayWait: mayWait}
	var unidentified *reply.Problem
	if settings.ByBuyer && r.buyers != nil {
		// Nobody has to sign in while there is no line.
		newcomer.Buyer, unidentified = r.buyers.Identify(r.Request)
		newcomer.MayWait = newcomer.MayWait && unidentified == nil
	}
	followsPass, err := v.Room.JoinOnce(v, r.Request, newcomer, now)
	switch {
	case followsPass, errors.Is(err, line.ErrAway) && v.Room.PassesInOutage(now):
		return metrics.Passed, false, true
	case errors.Is(err, line.ErrRateLimited), errors.Is(err, line.ErrOverlong):
		return r.refuseJoining(v.Room, err), true, true
	case err != nil && unidentified != nil:
		return r.refuse(r.withLogin(unidentified)), true, true
	}
	return metrics.Passed, false, false
}

// mayHideTicket reports whether another site has made the browser send this, and without its cookies. A new ticket would
// then replace the one that the visitor has.
func (r *call) mayHideTicket() bool {
	sites := r.Header("Sec-Fetch-Site")
	return len(sites) == 1 && string(sites[0]) == "cross-site" && string(r.Method()) != http.MethodGet && !r.cors.lists(r.Request)
}

// isPreflight leaves out a request with a body, which a browser's preflight never has.
func isPreflight(req *request.Request) bool {
	return string(req.Method()) == http.MethodOptions && req.Length() == 0 &&
		len(req.Header("Origin")) == 1 && len(req.Header("Access-Control-Request-Method")) == 1
}

// refuseInLine tells a visitor to wait. One without a place has yet to solve a challenge, or Redis is away.
func (r *call) refuseInLine(v *rooms.Visit) metrics.Outcome {
	var place *room.Place
	retry := time.Second
	if v.Standing == line.Waiting {
		r.sendTicket(v)
		v.Room.AddShopStock(&v.Place)
		place, retry = &v.Place, v.Place.Poll
	}
	r.inLine(v.Room.ID).Write(&r.Ctx.Response, retry)
	if !r.isOwn {
		if r.cors.allow(r.Request); page.Navigates(r.Request) {
			r.pages.Waiting(r.Request, v.Room.ID, place)
		}
	}
	return metrics.Refused(reply.InLine)
}

// sendTicket reports whether the reply sets a new ticket.
func (r *call) sendTicket(v *rooms.Visit) bool {
	isNew := v.Standing != line.None && v.Send(r.Request, r.cookies, &r.ticketText, r.now())
	if isNew {
		r.Privacy = request.Unstorable
	}
	return isNew
}
