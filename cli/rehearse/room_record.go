package rehearse

import (
	"cmp"
	"time"

	"flashgate/room"
)

// place is what one buyer was told about its place. The record's lock guards it.
//
// A gateway makes its answer at an unknown time between the request and the reply. Each time here is whichever of
// the two cannot make a sound room look broken.
type place struct {
	buyer string
	kind  Kind

	asked, taken time.Time // the request that took the place, and its reply
	early        bool      // taken before the draw
	presentAt    time.Time // the reply to the first request with the ticket
	lastAsked    time.Time // the last request with the ticket
	// lapsed means that two requests may have been more than grace apart, so the place may have been away. A sale's room
	// is stricter with a place only once it has missed a turn, which it cannot do without such a gap.
	lapsed bool
	// missed means that the room has ended the place for missing its turn too often.
	missed bool

	firstAhead, lastAhead int64 // room.Unknown until one is told
	aheadGrew             bool
	// rank is the ahead that was told while the line stood still. Those who were let in before have room.Unknown.
	rank        int64
	toldToWait  time.Time // the last request that was answered with waiting
	toldSoldOut time.Time // the first reply that said so

	admitted       time.Time // the first reply that showed the pass
	buying, bought time.Time // the pass was alive until the first, and had ended by the second
	won            bool
	refusal        string // why the pass made no order
	admittedAgain  bool
}

// lineRecord is everything that a crowd in a room was told.
type lineRecord struct {
	*Record
	grace  time.Duration
	places []*place
	// still says since when the line stands still. It is zero while the line may move.
	still time.Time
}

func (l *lineRecord) newPlace(buyer string, kind Kind) *place {
	p := &place{buyer: buyer, kind: kind, firstAhead: room.Unknown, lastAhead: room.Unknown, rank: room.Unknown}
	l.locked(func() { l.places = append(l.places, p) })
	return p
}

func (l *lineRecord) join(p *place, asked time.Time, got *answer) {
	l.locked(func() { p.asked, p.taken, p.early = asked, got.received, got.place.State == room.BeforeDraw })
}

// hear notes the answer to a request that showed the place's ticket.
func (l *lineRecord) hear(p *place, got *answer) {
	l.locked(func() {
		if p.presentAt.IsZero() {
			p.presentAt = got.received
		} else if got.received.Sub(p.lastAsked) > l.grace {
			p.lapsed = true
		}
		p.lastAsked, p.missed = got.sent, got.saysMissed()
		if got.place == nil || got.place.State != room.Waiting {
			return
		}
		p.toldToWait = got.sent
		if got.place.SoldOut && p.toldSoldOut.IsZero() {
			p.toldSoldOut = got.received
		}
		ahead := got.place.Ahead
		if ahead == room.Unknown {
			return
		}
		if p.firstAhead == room.Unknown {
			p.firstAhead = ahead
		} else if ahead > p.lastAhead {
			p.aheadGrew = true
		}
		p.lastAhead = ahead
		if !l.still.IsZero() && got.sent.After(l.still) {
			p.rank = ahead
		}
	})
}

func (l *lineRecord) count(matches func(*place) bool) (count int) {
	l.locked(func() { count = countPlaces(l.places, matches) })
	return count
}

func countPlaces(places []*place, matches func(*place) bool) (count int) {
	for _, p := range places {
		if matches(p) {
			count++
		}
	}
	return count
}

// Share is what one kind of visitor got, as counts and as fractions of what the whole crowd got.
type Share struct {
	Kind       Kind    `json:"group"`
	Places     int     `json:"places"`
	PlaceShare float64 `json:"share_of_places"`
	Units      int     `json:"units"`
	UnitShare  float64 `json:"share_of_units"`
}

var groupNames = map[Kind]string{
	Person: "people", Script: "scripts", Leaver: "leavers", CookieDropper: "cookie droppers", Latecomer: "latecomers",
}

// Group names the kind's visitors in prose.
func (s Share) Group() string { return groupNames[s.Kind] }

func (l *lineRecord) shares(kinds ...Kind) []Share {
	shares := make([]Share, len(kinds))
	var places, units int
	for i, kind := range kinds {
		shares[i] = Share{
			Kind:   kind,
			Places: l.count(func(p *place) bool { return p.kind == kind && !p.taken.IsZero() }),
			Units:  l.count(func(p *place) bool { return p.kind == kind && p.won }),
		}
		places, units = places+shares[i].Places, units+shares[i].Units
	}
	for i := range shares {
		shares[i].PlaceShare = float64(shares[i].Places) / float64(cmp.Or(places, 1))
		shares[i].UnitShare = float64(shares[i].Units) / float64(cmp.Or(units, 1))
	}
	return shares
}
