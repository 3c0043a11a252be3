package line

import (
	"encoding/json"
	"sync/atomic"

	"flashgate/room"
)

// mirror is a gateway's copy of the passes and the closed places of one epoch.
type mirror struct {
	applied  int64 // events
	wholeAt  int64 // when it last had all events
	lastPass int64
	passes   map[int64]*pass
	byNumber map[int64]*pass
	heldBy   map[Address]int64 // passes
	closed   bitset            // by index
	marks    bitset            // marksPerPlace for each index
	active   []*pass           // those of which Redis may need news
}

func newMirror() mirror {
	return mirror{heldBy: map[Address]int64{}, passes: map[int64]*pass{}, byNumber: map[int64]*pass{}}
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
	m.count(p.address, -1)
	m.count(record.address, 1)
	if p.passRecord = record; record.number != 0 {
		m.byNumber[record.number] = p
	}
	return p
}

func (m *mirror) remove(id int64) {
	if p := m.passes[id]; p != nil {
		delete(m.passes, id)
		m.count(p.address, -1)
		if m.byNumber[p.number] == p {
			delete(m.byNumber, p.number)
		}
	}
}

func (m *mirror) count(address Address, change int64) {
	if m.heldBy[address] += change; address == 0 || m.heldBy[address] <= 0 {
		delete(m.heldBy, address)
	}
}

func (m *mirror) activate(p *pass) {
	if !p.isActive {
		p.isActive, m.active = true, append(m.active, p)
	}
}

func (l *Line) cursor() cursor {
	return cursor{era: l.view.era, taken: l.view.taken, logged: l.view.logged, applied: l.mirror.applied}
}

// apply takes in a script's answer. Answers to concurrent calls may come in any order.
func (l *Line) apply(a *answer) {
	if a.era != l.view.era {
		l.beginEra(a)
	} else if a.version() > l.view.version() || a.version() == l.view.version() && a.turn > l.view.turn && a.base >= l.view.base {
		l.follow(&a.view)
	}
	if first := a.logged - int64(len(a.events)); first <= l.mirror.applied && l.mirror.applied <= a.logged {
		for _, event := range a.events[l.mirror.applied-first:] {
			l.applyEvent(words(text(event)))
		}
		l.mirror.applied, l.mirror.lastPass, l.mirror.wholeAt = a.logged, a.lastPass, max(l.mirror.wholeAt, a.at)
	}
}

// beginEra keeps what the gateway knows, unless Redis has kept another epoch. Redis has yet to hear how the passes are used.
func (l *Line) beginEra(a *answer) {
	if a.epoch != l.view.epoch {
		l.mirror, l.places = newMirror(), newPlaces()
	}
	for _, p := range l.mirror.passes {
		if p.reported = 0; p.usedAt.Load() != 0 {
			l.mirror.activate(p)
		}
	}
	l.follow(&a.view)
	l.wakeAll()
}

func (l *Line) follow(next *view) {
	if next.base != l.view.base {
		l.places, l.mirror.closed, l.mirror.marks = newPlaces(), bitset{}, bitset{}
	}
	if next.base != l.view.base || next.pending != l.view.pending || next.steeredAt != l.view.steeredAt || next.isHeldUp() != l.view.isHeldUp() {
		l.wakeAll()
	}
	if next.message != l.message.Text {
		rendered, _ := json.Marshal(next.message)
		l.message = room.Message{Text: next.message, JSON: rendered}
	}
	if next.losses != l.view.losses {
		l.losses, l.places.stage, l.places.owedIn = parseLosses(next.losses), unarranged, 0
	}
	l.view = *next
	switch {
	case next.pending == 1 || next.seed != l.places.seed:
		l.places.stage = unarranged
	case len(l.places.chunks) == 0 && next.early == 0 && !l.places.arranged():
		l.places.draw = draw{}
		l.places.beginArranging(&l.mirror.closed, l.losses.skipped(next.base))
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
			l.wake(l.view.base + index)
		}
	case "mark":
		if index := event.number() - l.view.base; index >= 1 {
			l.mirror.marks.set(marksPerPlace*index+event.number(), true)
		}
	case "want":
		if index, revision := event.number()-l.view.base, event.number(); index >= 1 {
			it, want := l.places.at(index), event.want()
			l.places.setWant(it, revision, &want)
			l.places.enqueue(index, it)
			l.noteUnsaved(index)
		}
	}
}
