package line

import (
	"time"

	"flashgate/room"
)

// Standing is what a ticket is worth.
type Standing uint8

// The standings.
const (
	None    Standing = iota // no place, or none any more
	Waiting                 // a place in line
	Inside                  // a pass
	called                  // a slot is kept for the place
)

// Visit is one request with a ticket.
type Visit struct {
	// Ticket is brought up to date by each method that takes the visit.
	Ticket room.Ticket
	// Returned says that the ticket came with the request. Only such a one makes its place present, or confirms its pass.
	Returned bool
	Standing Standing
	// Forgotten says that Redis has lost the ticket's place.
	Forgotten bool
	// Place has the figures, but no ticket.
	Place room.Place

	pass *pass // in use until Done
}

// Use finds out from memory whether the ticket has a pass, and if so counts the request as its use. The caller calls Done.
func (l *Line) Use(v *Visit, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.judge(v, now.UnixMilli()); v.Standing == called {
		v.Standing = Waiting
	}
}

// NeedsRenewal reports whether Ask would put off the ticket's expiry.
func (v *Visit) NeedsRenewal(now time.Time) bool {
	return v.Ticket.Expires < now.Add(ticketLife/2).UnixMilli()
}

// SureUntil is how long the pass of a sale's room lasts if its ticket is not sent again.
func (v *Visit) SureUntil(now time.Time) time.Time {
	if v.Returned {
		return time.UnixMilli(v.Ticket.EndsAt)
	}
	return time.UnixMilli(min(v.Ticket.EndsAt, now.Add(unconfirmedLife).UnixMilli()))
}

// Ask is Use for a visitor who wants to get in. It notes a waiting place as present, and collects a slot that is kept for it.
func (l *Line) Ask(v *Visit, now time.Time) {
	if l.ask(v, now) == called {
		if err := l.collect(v); err != nil {
			l.complain(err)
			return
		}
		l.ask(v, now)
	}
}

func (l *Line) ask(v *Visit, now time.Time) Standing {
	settings, nowMs := l.Settings(), now.UnixMilli()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.judge(v, nowMs)
	standing := v.Standing
	if standing == None {
		return None
	}
	if standing != Inside {
		v.Standing = Waiting
		l.notePresent(v, nowMs)
	}
	if standing == called {
		l.noteKept(l.mirror.passOf(&v.Ticket))
	}
	if from := time.UnixMilli(max(nowMs, l.view.drawAt)); v.NeedsRenewal(from) {
		v.Ticket.Expires = from.Add(ticketLife).UnixMilli()
	}
	l.describe(v, settings, now)
	return standing
}

// Done ends the use of a pass.
func (v *Visit) Done(now func() time.Time) {
	if v.pass != nil {
		v.pass.usedAt.Store(now().UnixMilli())
		v.pass.requests.Add(-1)
		v.pass = nil
	}
}

// Finish has the visit's pass end soon.
func (l *Line) Finish(v *Visit, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p, end := v.pass, now.Add(leaveDelay).UnixMilli(); p != nil && (p.endsAt == 0 || end < p.endsAt) {
		p.endsAt, p.shortened = end, true
	}
}

func (l *Line) judge(v *Visit, now int64) {
	t := &v.Ticket
	// What Redis gave out after the mirror was last whole, the mirror need not have.
	isRecent := t.IssuedAt+clockSlack.Milliseconds() > l.mirror.wholeAt
	v.Standing, v.Forgotten = None, false
	switch {
	case t.Epoch < l.view.epoch:
		v.Forgotten = true
		if l.outlivesLoss(t, now) {
			v.Standing = Inside
		}
	case t.Epoch > l.view.epoch:
		l.hurry()
		if isRecent && t.Pass == 0 {
			v.Standing = Waiting
		} else if isRecent && !hasEnded(t.EndsAt, now) {
			v.Standing = Inside
		}
	case l.gaps.lost(t):
		// Redis went back, and no gateway that could have told it so is left.
		v.Forgotten = true
	default:
		l.judgeInEpoch(v, isRecent, now)
	}
}

func (l *Line) judgeInEpoch(v *Visit, isRecent bool, now int64) {
	t := &v.Ticket
	p := l.mirror.passOf(t)
	if p == nil && t.Pass > l.mirror.lastPass && isRecent {
		p = l.mirror.assume(t)
	}
	switch {
	case p != nil && (p.collected || p.id == t.Pass):
		if !p.collected { // at another gateway, just now
			p.collected, p.endsAt = true, t.EndsAt
		}
		if !hasEnded(p.endsAt, now) {
			v.Standing = Inside
			t.Pass, t.EndsAt, t.Want = p.id, p.endsAt, p.want
			l.use(v, p, now)
		} else if l.Settings().OfSale && t.Number > l.view.base {
			v.Standing = Waiting // Redis has yet to say whether the place goes back in line
		}
	case p != nil:
		v.Standing = called
	case t.Number <= l.view.base || t.Number > l.view.taken && !isRecent:
	case !l.mirror.closed.has(t.Number - l.view.base):
		v.Standing, t.Pass, t.EndsAt = Waiting, 0, 0
	}
}

func hasEnded(endsAt, now int64) bool { return endsAt != 0 && now >= endsAt }

// outlivesLoss lets a visitor who was inside when Redis forgot the room go on for one more idle period.
func (l *Line) outlivesLoss(t *room.Ticket, now int64) bool {
	settings := l.Settings()
	if t.Pass == 0 || settings.OfSale || hasEnded(t.EndsAt, now) || now >= l.view.epoch+settings.Idle.Milliseconds() {
		return false
	}
	if t.Epoch != l.former.epoch || t.Pass > l.former.lastPass {
		return true
	}
	p := l.former.passes[t.Pass]
	return p != nil && !hasEnded(p.endsAt, now)
}

func (l *Line) notePresent(v *Visit, now int64) {
	if !v.Returned {
		return
	}
	l.places.askedAt = now
	if l.view.epoch == 0 && now-v.Ticket.IssuedAt < newPlaceAge.Milliseconds() {
		l.newPlaceAskedAt = now
	}
	index := v.Ticket.Number - l.view.base
	if v.Ticket.Epoch != l.view.epoch || index < 1 || index > room.MaxPlaces {
		return
	}
	if l.places.note(index, &v.Ticket, now) && (l.view.slots > 0 || !l.anybody) {
		l.hurry()
	}
}
