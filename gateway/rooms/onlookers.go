package rooms

import (
	"time"

	"flashgate/room/line"
)

// meetOnlooker decides on a request without a pass behind which no visitor stands: a prefetch, a part of a page, or a chat
// app's preview. None of them takes a place or a slot.
func (g *Guest) meetOnlooker(v *Visit) (_ Verdict, decided bool) {
	switch {
	case v.Standing == line.Inside:
		return Verdict{}, false
	case isPrefetch(g.call.Request):
		// A browser discards a refused prefetch. One that passed would be shown later, to a visitor without a pass.
		return g.turnAway(v), true
	case v.hasPlace():
		return Verdict{}, false
	}
	isPart, isPreview := isSubresource(g.call.Request), onlyReads(g.call.Request) && isPreviewer(g.call.Request)
	switch {
	case !isPart && !isPreview:
		return Verdict{}, false
	case onlyReads(g.call.Request) && !g.isRestricted(v.Room) && (v.Room.seemsIdle(g.call.Now()) || v.Room.standsOpen(g.call.Now())):
		return Verdict{}, true
	case isPart:
		return g.turnAway(v), true
	}
	g.call.Pages.Preview(g.call.Request, v.Room.Settings().Title)
	return Verdict{Answered: true}, true
}

// turnAway says that there is a line, without the waiting page, whose script would take a place.
func (g *Guest) turnAway(v *Visit) Verdict {
	return Verdict{Problem: g.inLine(v.Room.ID), RetryAfter: time.Second}
}

// seemsIdle reports whether the room had space and no line when the gateway last heard of it.
func (r *Room) seemsIdle(now time.Time) bool {
	seen := r.Seen(now)
	return !seen.Line && !seen.Full
}
