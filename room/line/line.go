// Package line is the logic of a waiting room: its places, its draw and its passes.
//
// Redis hands out numbers and passes. Who is present is known only to the gateways, each of which notes in memory the
// places that ask there. A few times a second a gateway offers Redis its lowest present positions, and a script keeps
// each free slot for the lowest of all offers. Every script also returns the events that its caller has not seen, from
// which the gateway keeps a copy of the passes and the closed places. So polls, and requests with a pass, need no call.
package line

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/batch"
	"flashgate/internal/logging"
	"flashgate/internal/redisconn"
	"flashgate/room"
)

// Bounds on the requests of one room in one process. A batch stays short enough not to stall Redis.
const (
	maxBatch   = 128
	maxWaiting = 8192
)

const (
	// ticketLife counts from the draw, or from the ticket's last renewal.
	ticketLife = 24 * time.Hour
	// unconfirmedLife is how long a pass holds its slot while its ticket has not come back.
	unconfirmedLife = 5 * time.Second
	// leaveDelay lets the page that ends a pass load its images and scripts.
	leaveDelay = 10 * time.Second
	// clockSlack allows for two readings of Redis's clock that are out of order.
	clockSlack = time.Second
	// newPlaceAge is how long a place alone shows that there is a line. An older one may be left from a line that is over.
	newPlaceAge = 10 * time.Minute
)

// Line is one room as one gateway follows it. It is safe for concurrent use.
type Line struct {
	store
	gateway  string // tells this gateway's offers from the others'
	settings atomic.Pointer[room.Settings]
	now      func() time.Time
	log      *zap.Logger
	failures *zap.Logger
	breaker  *redisconn.Breaker

	taking     *batch.Lane[taking]
	collecting *batch.Lane[exchange]
	leaving    *batch.Lane[exchange]
	syncing    *batch.Lane[struct{}]
	urgent     chan struct{}
	away       atomic.Bool // the last sync failed

	mu      sync.Mutex
	calls   int64
	view    view
	message room.Message
	gaps    gaps
	mirror  mirror
	former  mirror // of the epoch before, whose passes run out by themselves
	places  *places
	// anybody says that some gateway has a place present.
	anybody bool
	stock   map[room.Variant]*variantStock
	pace    pace
	// absent is the share of the line's open places that the last census did not find at this gateway.
	absent float64
	// newPlaceAskedAt is kept only until Redis first answers.
	newPlaceAskedAt int64

	// Only Sync uses these.
	countedAt  int64
	warnedDraw time.Time
}

// New makes no call to Redis. The caller runs the line.
func New(conn *redisconn.Conn, settings *room.Settings, log *zap.Logger) *Line {
	log = log.With(zap.String("room", settings.ID))
	l := &Line{
		store: newStore(conn, settings.ID), gateway: rand.Text(), now: conn.Clock.Now, log: log, failures: logging.Sparse(log),
		breaker: conn.NewBreaker("room", conn.Settings.Timeout), urgent: make(chan struct{}, 1),
		mirror: newMirror(0), places: newPlaces(), stock: map[room.Variant]*variantStock{},
	}
	l.settings.Store(settings)
	l.taking = batch.NewLane(maxBatch, maxWaiting, l.takeAll)
	l.collecting = batch.NewLane(maxBatch, maxWaiting, l.collectAll)
	l.leaving = batch.NewLane(maxBatch, maxWaiting, l.leaveAll)
	l.syncing = batch.NewLane(maxWaiting, maxWaiting, func([]*struct{}) error { return l.syncOnce() })
	return l
}

// Settings are those in force.
func (l *Line) Settings() *room.Settings { return l.settings.Load() }

// Configure applies reloaded settings. The line is kept.
func (l *Line) Configure(settings *room.Settings) { l.settings.Store(settings) }

// Away reports whether Redis is failing.
func (l *Line) Away() bool { return l.away.Load() || l.breaker.Open() }

// Seen is what a gateway last saw of a room.
type Seen struct {
	Line bool // somebody waits, a draw is to come, or the room is paused
	Full bool // there is no line, and no slot either
	// Overlong says that the line has its greatest length.
	Overlong bool
	// WaitingHere says that somebody waits, and that a place has lately asked at this gateway.
	WaitingHere bool
}

// Seen answers from memory.
func (l *Line) Seen(now time.Time) Seen {
	settings := l.Settings()
	l.mu.Lock()
	defer l.mu.Unlock()
	since := now.Add(-settings.Grace).UnixMilli()
	drawToCome := l.view.pending == 1 || l.view.drawnAt == 0 && now.Before(settings.DrawAt)
	// A gateway that has never reached Redis knows of a line only by the tickets that come to it.
	line := l.anybody || l.view.paused == 1 || drawToCome || l.view.epoch == 0 && l.newPlaceAskedAt >= since
	return Seen{
		Line: line, Full: !line && l.view.epoch != 0 && l.view.slots == 0, Overlong: l.view.taken-l.view.base >= room.MaxPlaces,
		WaitingHere: l.anybody && l.places.askedSince(since),
	}
}

// hurry asks for a sync ahead of its time.
func (l *Line) hurry() {
	select {
	case l.urgent <- struct{}{}:
	default:
	}
}
