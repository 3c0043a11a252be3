package line

import (
	"time"

	"flashgate/room"
)

const (
	// watchEvery is how often a held poll looks at its watcher.
	watchEvery = 250 * time.Millisecond
	// hiddenTabPeriod is more than the minute by which a browser may put off a hidden tab's next poll.
	hiddenTabPeriod = 90 * time.Second
)

// Watcher knows what the line does not, of a request whose poll is held.
type Watcher interface {
	// Left reports whether the visitor has closed the connection.
	Left() bool
	// HasNews reports whether the poll should be answered although the turn has not come.
	HasNews() bool
}

// Hold keeps a poll that Ask has just answered, for at most longest, until the turn comes or there is news. It then
// describes the place anew, and tells it to ask again at once. It never collects the slot, since the visitor's tab may have
// been closed meanwhile. A place that is far from the front is not held.
func (l *Line) Hold(v *Visit, longest time.Duration, watcher Watcher) {
	settings := l.Settings()
	woken := make(chan struct{})
	if !v.Returned || v.Standing != Waiting || !isNearFront(&v.Place, settings) || !l.beginHold(v, woken) {
		return
	}
	l.conn.Metrics.HeldPolls.Inc()
	defer l.conn.Metrics.HeldPolls.Dec()
	over, watch := time.After(min(longest, longestFor(settings))), time.Tick(watchEvery)
	for held := true; held; {
		select {
		case <-watch:
			held = !watcher.Left() && !watcher.HasNews()
		case <-woken:
			held = false
		case <-over:
			held = false
		}
	}
	l.endHold(v, woken, watcher.Left())
}

// isNearFront reports whether the turn may come before a hidden tab, left to its timers, would ask again.
func isNearFront(p *room.Place, settings *room.Settings) bool {
	if p.State == room.BeforeDraw {
		return p.DrawAt.Sub(p.Now) < hiddenTabPeriod
	}
	// Jitter takes up to a quarter off the longest poll.
	return p.Poll < longestFor(settings)*3/4 || p.WaitSeconds != room.Unknown && time.Duration(p.WaitSeconds)*time.Second < hiddenTabPeriod
}

func (l *Line) beginHold(v *Visit, woken chan struct{}) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	index := l.indexOf(&v.Ticket)
	if index == 0 || l.stopping || l.mirror.closed.has(index) {
		return false
	}
	l.wake(v.Ticket.Number)
	l.held[v.Ticket.Number] = woken
	return true
}

func (l *Line) endHold(v *Visit, woken chan struct{}, left bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[v.Ticket.Number] == woken {
		delete(l.held, v.Ticket.Number)
	}
	// Two tabs of one place would otherwise end each other's polls without a pause.
	replaced := l.held[v.Ticket.Number] != nil
	if !left {
		l.askLocked(v, l.now(), !replaced && !l.stopping)
	}
}

// wake counts as a poll, so that the place stays present until its request has run.
func (l *Line) wake(number int64) {
	woken := l.held[number]
	if woken == nil {
		return
	}
	close(woken)
	delete(l.held, number)
	if it := l.places.find(max(0, number-l.view.base)); it != nil && it.askedAt != 0 {
		it.askedAt = momentOf(l.now().UnixMilli())
	}
}

func (l *Line) wakeAll() {
	for number := range l.held {
		l.wake(number)
	}
}

// ReleasePolls is for a gateway that is about to close its listener. It answers the held polls, and holds no more. The
// next offer is its last, since its places can no longer show that they are present.
func (l *Line) ReleasePolls() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping = true
	l.wakeAll()
	l.hurry()
}
