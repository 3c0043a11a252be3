package rooms

import (
	"errors"
	"net/http"
	"time"

	"flashgate/gateway/guard"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
	"flashgate/room/line"
)

// Goal is what a request comes to a room for.
type Goal uint8

// The goals.
const (
	ForShop  Goal = iota // a page of the shop
	ForPlace             // the place itself
	ForToken             // a sale's token
)

// Verdict is a room's decision on a request. The zero Verdict lets it go on.
type Verdict struct {
	// Problem refuses the request, and so does Rule.
	Problem    *reply.Problem
	RetryAfter time.Duration
	Rule       *guard.Refusal
	// Waits is set if Problem tells the visitor to wait in line.
	Waits *Visit
	// Answered says that the room has written a reply which is no refusal: a redirect, or a preview.
	Answered bool
	// Buyer is known for a request that goes on to a token.
	Buyer string
}

// Refuses reports whether the request ends here.
func (v *Verdict) Refuses() bool { return v.Problem != nil || v.Rule != nil }

// Enter is the one way into a room. It gets the visit a place if it has none, and decides whether the request goes on. One
// can go on without a pass while Redis is away, or behind the pass of its browser's first request.
func (g *Guest) Enter(v *Visit, goal Goal, wish sale.PlaceRequest) Verdict {
	if now := g.call.Now(); goal != ForShop || v.Standing == line.Waiting || v.Standing == line.Inside && v.NeedsRenewal(now) {
		v.ask(now)
	}
	if verdict, decided := g.decideFromMemory(v, goal, wish); decided {
		return verdict
	}
	newcomer, refusal := g.identify(v, goal)
	if refusal.Refuses() && (goal != ForShop || g.isRestricted(v.Room)) {
		return refusal
	}
	if !v.hasPlace() && wish.WithoutJoining {
		return Verdict{Problem: refuseNoPlace}
	}
	switch err := g.join(v, goal, newcomer, wish); {
	case err == nil && v.Standing == line.Inside:
		return Verdict{Buyer: newcomer.Buyer}
	case errors.Is(err, errFollowsPass), errors.Is(err, line.ErrAway) && v.Room.passesInOutage(g.call.Now()):
		return Verdict{}
	case err != nil && goal.isToldOf(err):
		return g.refuseJoining(v.Room, err)
	case err != nil && refusal.Refuses():
		return refusal // nobody has to sign in at the shop while there is no line
	}
	return g.wait(v)
}

// isToldOf reports whether a failure to get a place is the answer. Otherwise the visitor waits without one, and tries again.
func (goal Goal) isToldOf(err error) bool {
	if goal == ForShop {
		return errors.Is(err, line.ErrRateLimited) || errors.Is(err, line.ErrOverlong)
	}
	return goal == ForPlace || !errors.Is(err, line.ErrMustWait)
}

// decideFromMemory answers those who wait, who are inside the shop, or who come after all is sold, however often they ask.
func (g *Guest) decideFromMemory(v *Visit, goal Goal, wish sale.PlaceRequest) (_ Verdict, decided bool) {
	switch want, problem := g.wantOf(v, wish); {
	case problem != nil:
		return Verdict{Problem: problem}, true
	case v.Standing == line.Inside:
		return Verdict{}, goal != ForToken && want == v.Ticket.Want
	case wish.WithoutJoining:
		return Verdict{Problem: refuseNoPlace}, true
	case v.Room.standsOpen(g.call.Now()) && (v.hasPlace() || !g.isRestricted(v.Room)):
		return Verdict{}, true
	case v.Standing == line.Waiting && want == v.Ticket.Want:
		return g.wait(v), true
	case v.Standing == line.None && goal == ForToken && isSoldOut(g.saleOf(v.Room), &want.Variant):
		return Verdict{Problem: sale.RefuseSoldOut}, true
	}
	return Verdict{}, false
}

// identify finds the buyer and the chances, if the room gives one place to each. It applies the route's limits too, except to a request for
// the shop, which meets them behind the room.
func (g *Guest) identify(v *Visit, goal Goal) (newcomer line.Newcomer, refusal Verdict) {
	settings := v.Room.Settings()
	if goal == ForPlace {
		g.call.Route.Limits = g.PlaceLimits()
	}
	switch {
	case goal != ForShop && settings.ByBuyer:
		newcomer.Buyer, refusal.Rule, refusal.Problem = g.call.LimitBuyer()
	case goal != ForShop:
		refusal.Rule = g.call.Limit()
	case settings.ByBuyer:
		newcomer.Buyer, refusal.Problem = g.call.Buyer()
	}
	if settings.OfSale && !refusal.Refuses() && v.Ticket.Holder != room.HolderOf([]byte(newcomer.Buyer)) {
		v.forget()
	}
	if newcomer.Chances = g.chancesOf(v, &refusal); refusal.Problem != nil && goal != ForToken {
		refusal.Problem = g.withLogin(refusal.Problem)
	}
	newcomer.Address = g.call.IP()
	newcomer.MayWait = !settings.Challenge.Given() && !refusal.Refuses() && (goal != ForShop || !g.mayHideTicket())
	return newcomer, refusal
}

// mayHideTicket reports whether another site has made the browser send this, and without its cookies. A new ticket would
// then replace the one that the visitor has.
func (g *Guest) mayHideTicket() bool {
	sites := g.call.Header("Sec-Fetch-Site")
	return len(sites) == 1 && string(sites[0]) == "cross-site" && string(g.call.Method()) != http.MethodGet && !g.call.CORS.Lists(g.call.Request)
}

// join gives the visit a place if it has none, and gives that what the request wishes for.
func (g *Guest) join(v *Visit, goal Goal, newcomer line.Newcomer, wish sale.PlaceRequest) error {
	want, problem := g.wantOf(v, wish)
	if problem != nil {
		return problem
	}
	if newcomer.Want = want; !v.hasPlace() {
		if err := g.take(v, goal, newcomer, wish.Challenge); err != nil {
			return err
		}
		// A buyer's earlier place keeps what the request does not name.
		want, _ = g.wantOf(v, wish)
	}
	if v.hasPlace() && want != v.Ticket.Want {
		if err := v.Room.Change(&v.Visit, newcomer.Buyer, want); err != nil {
			return err
		}
	}
	if !v.hasPlace() {
		return line.ErrGone
	}
	return nil
}

// take spends a solution of the challenge only on a visitor who has to wait.
func (g *Guest) take(v *Visit, goal Goal, newcomer line.Newcomer, solution string) error {
	if goal == ForShop {
		return v.Room.takeOnce(v, g.call.Request, newcomer, g.call.Now())
	}
	err := v.Room.take(v, newcomer, g.call.Now())
	if errors.Is(err, line.ErrMustWait) && goal == ForPlace && solution != "" {
		if err = g.verify(v.Room, solution); err == nil {
			newcomer.MayWait = true
			err = v.Room.take(v, newcomer, g.call.Now())
		}
	}
	return err
}

// wait tells a visitor to wait. One without a place has yet to solve a challenge, or Redis is away.
func (g *Guest) wait(v *Visit) Verdict {
	verdict := Verdict{Problem: g.inLine(v.Room.ID), RetryAfter: time.Second, Waits: v}
	if v.hasPlace() {
		verdict.RetryAfter = v.Place.Poll
	}
	return verdict
}
