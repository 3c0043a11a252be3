package line

import (
	"cmp"
	"time"

	"flashgate/room"
	"flashgate/tier"
)

const (
	// FirstPoll comes soon, because a place is not present before it.
	FirstPoll    = 250 * time.Millisecond
	shortestPoll = 500 * time.Millisecond
	stalledPoll  = 2 * time.Second // while the room is paused, or no unit is free
	longestPoll  = 20 * time.Second
	// pollsPerSecond is the pace at which the places of a draw come to hear its result. It takes about a third of a core.
	// At a slower one the winners buy one by one, and share no call, sync or transaction.
	pollsPerSecond = 25_000
)

// variantStock is what Redis last said of a variant's free units.
type variantStock struct {
	id      string
	units   int64 // or room.Unknown
	askedAt int64
}

func (l *Line) stockOf(variant *room.Variant, now int64) *variantStock {
	stock := l.stock[*variant]
	if stock == nil {
		stock = &variantStock{id: variant.String(), units: room.Unknown}
		l.stock[*variant] = stock
		l.hurry()
	}
	stock.askedAt = now
	return stock
}

// describe fills in what the visitor is told.
func (l *Line) describe(v *Visit, settings *room.Settings, now time.Time) {
	t, p := &v.Ticket, &v.Place
	*p = room.Place{
		State: room.Waiting, Now: now, DrawAt: settings.DrawAt, Ahead: room.Unknown, WaitSeconds: room.Unknown,
		Remaining: room.Unknown, Paused: l.view.paused == 1, HeldUp: v.Standing != Inside && (l.Away() || l.view.isHeldUp()), Message: l.message,
	}
	if settings.OfSale {
		stock := l.stockOf(&t.Want.Variant, now.UnixMilli())
		p.Variant, p.Quantity, p.Remaining = stock.id, t.Want.Quantity, stock.units
	}
	switch {
	case v.Standing == Inside:
		p.State, p.Poll, p.Paused = room.Admitted, longestFor(settings), false
		if t.EndsAt != 0 {
			p.Until = time.UnixMilli(t.EndsAt)
		}
		return
	case l.view.pending == 1:
		p.State, p.DrawAt, t.Ahead = room.BeforeDraw, time.UnixMilli(l.view.drawAt), room.Unknown
		p.Poll = l.pollBeforeDraw(p.DrawAt.Sub(now), longestFor(settings))
	default:
		if p.Ahead = l.ahead(t); p.Remaining != 0 && p.Ahead != room.Unknown {
			p.WaitSeconds = l.pace.secondsFor(p.Ahead + 1)
		}
		p.Poll = l.pollInLine(p, settings)
	}
	if !v.Returned {
		p.Poll = FirstPoll
	}
}

// ahead counts the open places between the line's front and this one. One that comes back from behind the front is not
// added, since the figure never grows without tiers. With them it must, as latecomers join earlier bands.
func (l *Line) ahead(t *room.Ticket) int64 {
	if index, band := l.indexOf(t), t.Chances.Band(); index != 0 && l.places.arranged() {
		before := l.places.openBefore(band, &l.view)
		ahead := before + l.places.openInBand(band, &l.view, l.places.draw.position(index))
		if t.Ahead == room.Unknown || ahead < t.Ahead || before > 0 || band != tier.Middle {
			t.Ahead = ahead
		}
	}
	return t.Ahead
}

// longestFor keeps a place present even if one poll is lost.
func longestFor(settings *room.Settings) time.Duration { return min(longestPoll, settings.Grace/2) }

// jitter shortens a time by up to a quarter.
func (l *Line) jitter(d time.Duration) time.Duration { return d - l.upTo(d/4) }

func (l *Line) pollBeforeDraw(untilDraw, longest time.Duration) time.Duration {
	spread := max(time.Second, time.Duration(l.view.taken-l.view.base-l.losses.countSkipped(l.view.base))*time.Second/pollsPerSecond)
	return min(max(untilDraw, 0)+FirstPoll+l.upTo(min(spread, longest)), l.jitter(longest))
}

// pollInLine has a visitor ask several times before the turn is likely to come. Until the line has moved, it supposes
// that all who are inside could leave within half a second. Absent places are skipped in no time, so they do not count.
// Those at other gateways are taken for absent, which only brings a poll forward.
func (l *Line) pollInLine(p *room.Place, settings *room.Settings) time.Duration {
	present := float64(max(p.Ahead, 0)) * (1 - l.absent)
	// A room shows no free slots while it is paused or has just held its draw, and can open at any moment.
	slots := max(l.view.inside+min(l.view.slots, maxOffered), min(cmp.Or(l.capacity(settings), maxOffered), maxOffered))
	poll := time.Duration(present) * shortestPoll / time.Duration(slots)
	if p.WaitSeconds != room.Unknown {
		poll = min(poll, time.Duration(p.WaitSeconds)*time.Second/4)
	}
	if p.Remaining == 0 || p.Paused {
		poll = max(poll, stalledPoll)
	}
	return l.jitter(min(max(poll, shortestPoll), longestFor(settings)))
}
