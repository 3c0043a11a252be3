package line

import (
	"encoding/json"
	"sync/atomic"

	"flashgate/room"
)

// mirror is a gateway's copy of the passes and the closed places of one epoch.
type mirror struct {
	epoch    int64
	applied  int64 // events
	wholeAt  int64 // when it last had all events
	lastPass int64
	passes   map[int64]*pass
	byNumber map[int64]*pass
	closed   bitset  // by index
	active   []*pass // those of which Redis may need news
}

func newMirror(epoch int64) mirror {
	return mirror{epoch: epoch, passes: map[int64]*pass{}, byNumber: map[int64]*pass{}}
}

// pass is a pass, or a slot that is kept for a place, with what this gateway has seen of its use.
type pass struct {
	passRecord
	usedAt   atomic.Int64
	requests atomic.Int32 // under way

	confirmed bool  // its ticket has come back
	shortened bool  // Redis does not know its new end yet
	reported  int64 // Redis was told that it lasts until then
	isActive  bool
}

// passOf also finds the pass of a place whose ticket is from before it was let in.
func (m *mirror) passOf(t *room.Ticket) *pass {
	if p := m.passes[t.Pass]; p != nil && p.number == t.Number {
		return p
	}
	return m.byNumber[t.Number]
}

// assume adds a pass that another gateway has just given out, so that its use is reported.
func (m *mirror) assume(t *room.Ticket) *pass {
	return m.put(passRecord{id: t.Pass, number: t.Number, endsAt: t.EndsAt, collected: true, holder: t.Holder, want: t.Want})
}

func (m *mirror) put(record passRecord) *pass {
	p := m.passes[record.id]
	switch {
	case p == nil:
		p = new(pass)
		m.passes[record.id] = p
	case p.shortened, p.collected && !record.collected:
		record.collected, record.endsAt = true, p.endsAt // this gateway knows better than the event
	}
	if p.passRecord = record; record.number != 0 {
		m.byNumber[record.number] = p
	}
	return p
}

func (m *mirror) remove(id int64) {
	if p := m.passes[id]; p != nil {
		delete(m.passes, id)
		if m.byNumber[p.number] == p {
			delete(m.byNumber, p.number)
		}
	}
}

func (m *mirror) activate(p *pass) {
	if !p.isActive {
		p.isActive, m.active = true, append(m.active, p)
	}
}

func (l *Line) cursor() cursor {
	return cursor{epoch: l.view.epoch, version: l.view.version(), at: l.view.at, applied: l.mirror.applied}
}

// apply takes in a script's answer. Answers to concurrent calls may come in any order.
func (l *Line) apply(a *answer) {
	if a.epoch < l.view.epoch {
		return
	}
	if a.epoch > l.view.epoch {
		l.beginEpoch(a.epoch)
	}
	if a.version() > l.view.version() || a.version() == l.view.version() && a.turn > l.view.turn && a.base >= l.view.base {
		l.follow(&a.view)
	}
	if first := a.logged - int64(len(a.events)); first <= l.mirror.applied && l.mirror.applied <= a.logged {
		for _, event := range a.events[l.mirror.applied-first:] {
			l.applyEvent(words(text(event)))
		}
		l.mirror.applied, l.mirror.lastPass, l.mirror.wholeAt = a.logged, a.lastPass, max(l.mirror.wholeAt, a.at)
	}
}

func (l *Line) beginEpoch(epoch int64) {
	if l.view.epoch != 0 {
		l.conn.Metrics.RoomLosses.Inc()
		l.log.Error("Redis has forgotten the room's line; passes run out by themselves, and those who wait take a new place")
	}
	l.former, l.mirror, l.places, l.view = l.mirror, newMirror(epoch), newPlaces(), view{epoch: epoch, turn: -1}
	l.gaps = nil
}

func (l *Line) follow(next *view) {
	if next.base != l.view.base {
		l.places, l.mirror.closed = newPlaces(), bitset{}
	}
	if next.message != l.message.Text {
		rendered, _ := json.Marshal(next.message)
		l.message = room.Message{Text: next.message, JSON: rendered}
	}
	if next.gaps != l.view.gaps {
		l.gaps = parseGaps(words(next.gaps))
	}
	l.view = *next
	switch {
	case next.pending == 1 || next.seed != l.places.seed:
		l.places.stage = unarranged
	case len(l.places.chunks) == 0 && next.early == 0 && !l.places.arranged():
		l.places.beginArranging(next.seed, draw{}, &l.mirror.closed)
		l.places.stage = complete
	}
	if next.pending == 0 && !l.places.arranged() {
		l.hurry()
	}
}

func (l *Line) applyEvent(event words) {
	switch kind := event.next(); kind {
	case "pass":
		l.noteKept(l.mirror.put(event.pass()))
	case "end":
		l.mirror.remove(event.number())
	case "close", "reopen":
		if index := event.number() - l.view.base; index >= 1 {
			l.mirror.closed.set(index, kind == "close")
			l.places.setClosed(index, kind == "close")
		}
	case "want":
		if index, revision := event.number()-l.view.base, event.number(); index >= 1 {
			it, want := l.places.at(index), event.want()
			l.places.setWant(it, revision, &want)
			l.places.enqueue(index, it)
		}
	}
}

// noteKept has a slot kept for as long as its place is present here, which may be longer than the offer that won said.
func (l *Line) noteKept(p *pass) {
	if index := p.number - l.view.base; !p.collected && index >= 1 {
		if it := l.places.find(index); it != nil && it.askedAt != 0 {
			p.usedAt.Store(it.askedAt.unixMs(l.view.at))
			l.mirror.activate(p)
		}
	}
}
