package line

import (
	"time"

	"flashgate/room"
	"flashgate/tier"
)

// memory is what a gateway knows of a room, but for the owners of its places. The gateway saves it in its folder, and
// gives it to a Redis that lacks it.
type memory struct {
	Figures map[string]int64 `json:"figures"`
	Seed    string           `json:"seed"`
	Message string           `json:"message"`
	Losses  string           `json:"losses"`
	// Applied counts the events that Passes, Closed and Missed reflect, and LastPass is the highest id by then. They were
	// all events at WholeAt.
	Applied  int64                   `json:"applied"`
	LastPass int64                   `json:"last_pass"`
	WholeAt  int64                   `json:"whole_at"`
	Passes   []string                `json:"passes"`
	Closed   []byte                  `json:"closed"`
	Missed   []byte                  `json:"missed"`
	Late     []byte                  `json:"late"`
	Chances  map[tier.Chances][]byte `json:"chances,omitempty"`
	HadLine  bool                    `json:"had_line"`
	OwnFile  int64                   `json:"own_file"` // the capacity in the gateway's file
}

// recollect needs the lock.
func (l *Line) recollect() *memory {
	settings, v := l.Settings(), l.view
	if v.seed != l.places.seed {
		// A seed is of no use without the places that line up behind its draw, and those have not been read yet.
		v.seed, v.pending, v.drawnAt = "", flag(v.seed != "" || v.pending == 1), 0
	}
	m := &memory{
		Figures: map[string]int64{}, Seed: v.seed, Message: v.message, Losses: v.losses, OwnFile: l.ownFile,
		Applied: l.mirror.applied, LastPass: l.mirror.lastPass, WholeAt: l.mirror.wholeAt,
		Closed: l.mirror.closed.bitmap(), Missed: l.mirror.marks.bitmap(),
		HadLine: l.anybody || v.pending == 1 || v.isHeldUp() || l.places.askedSince(l.now().Add(-pollRound(settings)).UnixMilli()),
	}
	for _, figure := range v.figures() {
		m.Figures[figure.name] = *figure.value
	}
	if v.seed != "" {
		m.Late, m.Chances = l.places.late.bitmap(), l.places.chanceBitmaps()
	}
	for _, p := range l.mirror.passes {
		m.Passes = append(m.Passes, string(p.appendTo(nil)))
	}
	return m
}

// fits reports whether a memory can be that of a room with these settings. A sale's start cannot move once its draw has been
// held, so another start is that of another sale with the same id.
func (m *memory) fits(settings *room.Settings, now time.Time) bool {
	drawnAt := m.Figures["drawn_at"]
	isOtherSale := settings.OfSale && drawnAt != 0 && drawnAt != settings.DrawAt.UnixMilli()
	return !isOtherSale && now.UnixMilli() < m.keptUntil()
}

func (m *memory) keptUntil() int64 {
	return max(m.Figures["at"], m.Figures["draw_at"]) + keptFor.Milliseconds()
}

// remember makes a new line go on from a memory, as if it had been cut off from Redis since.
func (l *Line) remember(m *memory) {
	saved := view{seed: m.Seed, message: m.Message, losses: m.Losses}
	for _, figure := range saved.figures() {
		*figure.value = m.Figures[figure.name]
	}
	saved.slots = 0
	l.follow(&saved)
	l.anybody, l.ownFile = m.HadLine, m.OwnFile
	l.mirror.applied, l.mirror.lastPass, l.mirror.wholeAt = m.Applied, m.LastPass, m.WholeAt
	l.mirror.closed, l.mirror.marks = parseBitmap(string(m.Closed)), parseBitmap(string(m.Missed))
	for _, text := range m.Passes {
		record := words(text)
		l.mirror.put(record.pass())
	}
	l.places.seed, l.places.late, l.places.stage = m.Seed, parseBitmap(string(m.Late)), unarranged
	if l.places.readChanceBitmaps(m.Chances); m.Seed != "" {
		l.places.draw = newDraw(m.Seed, saved.early, &l.places.late, l.places.weights)
	}
}
