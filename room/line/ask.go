package line

import (
	"net/netip"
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
	Address  netip.Addr
	Standing Standing
	// These say why there is no place, if the visitor has not ended it. It was lost for good or was a buyer's second, or it
	// has missed its turn too often.
	Forgotten, Missed bool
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
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.askLocked(v, now, false)
}

func (l *Line) askLocked(v *Visit, now time.Time, againAtOnce bool) Standing {
	settings, nowMs := l.Settings(), now.UnixMilli()
	l.judge(v, nowMs)
	standing := v.Standing
	if standing == None {
		return None
	}
	if standing != Inside {
		v.Standing = Waiting
		l.notePresent(v, nowMs)
	}
	if from := time.UnixMilli(max(nowMs, l.view.drawAt)); v.NeedsRenewal(from) {
		v.Ticket.Expires = from.Add(ticketLife).UnixMilli()
	}
	if l.describe(v, settings, now); standing == Inside {
		return Inside
	}
	if againAtOnce {
		v.Place.Poll = 0
	} else if standing == called {
		v.Place.Poll = min(v.Place.Poll, shortestPoll)
	}
	if l.noteTold(v); standing == called {
		l.noteKept(l.mirror.passOf(&v.Ticket))
	}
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
	// A ticket that was issued since the mirror was last whole may be valid although the mirror lacks it.
	isRecent := t.IssuedAt+clockSlack.Milliseconds() > l.mirror.wholeAt
	v.Standing, v.Forgotten, v.Missed = None, false, false
	switch {
	case t.Epoch == l.view.epoch && !l.losses.void(t):
		l.judgeInEpoch(v, isRecent, now)
	case t.Epoch > l.view.epoch && isRecent:
		if l.hurry(); t.Pass == 0 {
			v.Standing = Waiting
		} else if !hasEnded(t.EndsAt, now) {
			v.Standing = Inside
		}
	case t.Epoch < l.view.epoch && t.Pass == 0 && now < l.view.epoch+restoreSlack.Milliseconds():
		v.Standing = Waiting
	default:
		v.Forgotten = true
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
	default:
		v.Forgotten, v.Missed = l.mirror.isMarked(t.Number-l.view.base, duplicate), l.mirror.isMarked(t.Number-l.view.base, missedTooOften)
	}
}

func hasEnded(endsAt, now int64) bool { return endsAt != 0 && now >= endsAt }
