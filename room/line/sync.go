package line

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/redisconn"
	"flashgate/room"
)

const (
	syncEvery = 200 * time.Millisecond
	// syncPause lies between any two syncs of Run, however urgent.
	syncPause = 15 * time.Millisecond
	// syncWhileOff is enough to learn what an operator sets before the room starts.
	syncWhileOff = time.Second
)

// Run follows Redis until ctx ends. It then tells Redis and the folder what the gateway knew last.
func (l *Line) Run(ctx context.Context) {
	defer l.conn.Metrics.RoomWaiting.DeleteLabelValues(l.Settings().ID)
	defer l.conn.Metrics.RoomInside.DeleteLabelValues(l.Settings().ID)
	go l.keepSaving(ctx)
	for syncedAt := (time.Time{}); ctx.Err() == nil; {
		if !l.Resting() || !l.Settings().Off(l.now()) || time.Since(syncedAt) > syncWhileOff-syncEvery {
			l.complain(l.Sync())
			syncedAt = time.Now()
		}
		time.Sleep(syncPause)
		select {
		case <-time.After(syncEvery - syncPause):
		case <-l.urgent:
		case <-ctx.Done():
		}
	}
	l.stop()
}

// stop saves before it calls a Redis that may hang, and again with what that has answered.
func (l *Line) stop() {
	l.ReleasePolls()
	l.mu.Lock()
	pages := len(l.mirror.active)/maxNews + 1
	l.mu.Unlock()
	l.Save()
	var err error
	for ; pages > 0 && err == nil; pages-- {
		err = l.Sync()
	}
	l.complain(err)
	l.Save()
}

// Resting reports whether nobody is inside, and nobody waits.
func (l *Line) Resting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.resting()
}

func (l *Line) resting() bool { return l.view.inside == 0 && !l.anybody && !l.view.isHeldUp() }

// Steered reports whether a setting of an operator's is in force.
func (l *Line) Steered() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.steered()
}

func (l *Line) steered() bool {
	return l.view.paused == 1 || l.view.capacity != 0 || l.view.message != ""
}

// Sync exchanges news with Redis. It returns after a call that began later than it did.
func (l *Line) Sync() error { return l.syncing.Do(nil) }

func (l *Line) complain(err error) {
	if err != nil && !errors.Is(err, redisconn.ErrBreakerOpen) && !errors.Is(err, ErrNoSale) && !errors.Is(err, errRestoring) {
		l.failures.Warn("a room's call to Redis failed", zap.Error(err))
	}
}

// What sync.lua's result begins with.
const (
	syncMore    = 1
	syncYielded = 2
	syncFigures = 3 // before the variants' units
)

// report is what one sync tells Redis.
type report struct {
	offer
	at           int64
	line         string // in which the offer's positions hold
	stopping     int64  // as sync.lua reads it
	blames       []byte
	places       *places
	queued       int64
	base, unread int64 // of the line, and the first index of which it lacks the band
	news         []item
	stocks       []*variantStock
}

func (l *Line) syncOnce() error {
	ctx := context.Background()
	err := l.exchange(ctx)
	if era, lost := errors.AsType[otherEra](err); lost {
		if err = l.restore(ctx, era); err == nil {
			err = l.exchange(ctx)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.away.Swap(err != nil) != (err != nil) {
		l.wakeAll()
	}
	if l.state().landmarks != l.saved.landmarks {
		signal(l.saveNow)
	}
	return err
}

func (l *Line) exchange(ctx context.Context) error {
	settings := l.Settings()
	if !l.breaker.Open() {
		for _, step := range [...]func(context.Context) error{l.catchUp, l.endSpent, l.arrange, l.handBack} {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	r := l.prepare(settings)
	census, anybody := l.census(settings, len(r.text) > 0)
	if anybody && len(r.text) == 0 {
		r.text = []byte(onlyLatecomers)
	}
	args := []any{l.gateway, r.line, r.text, pollRound(settings).Milliseconds(), r.stopping, census, appendNews(nil, r.news), r.blames, r.unread}
	for _, stock := range r.stocks {
		args = append(args, stock.id)
	}
	answer, err := l.call("room_sync", l.scripts.sync, args...)
	if err != nil {
		return err
	}
	if len(answer.result) != syncFigures+len(r.stocks) {
		return errMalformed
	}
	l.conclude(&r, answer, settings)
	l.warnOfDraw(settings, &answer.view)
	return nil
}

func (l *Line) prepare(settings *room.Settings) (r report) {
	for done := false; !done; {
		l.mu.Lock()
		r, done = l.tryToPrepare(settings, l.now())
		l.mu.Unlock()
	}
	return r
}

func (l *Line) tryToPrepare(settings *room.Settings, now time.Time) (r report, done bool) {
	r = report{
		line: fmt.Sprintf("%d %d %d %s", l.view.epoch, l.view.era, l.view.base, l.view.seed), stopping: flag(l.stopping) + flag(l.lastOffered),
		at: now.UnixMilli(), places: l.places, queued: l.places.queued, base: l.view.base, unread: l.places.bands.read,
	}
	l.noteOffer(now.UnixMilli())
	since := now.Add(-settings.Grace).UnixMilli()
	switch {
	case settings.Off(now):
	case l.places.stage == complete && l.mirror.applied >= l.view.logged:
		o := offerer{places: l.places, line: l, settings: settings, now: now.UnixMilli()}
		if r.offer, done = o.make(int(min(l.view.slots+spareOffered, maxOffered))); !done {
			return r, false
		}
	case l.places.askedSince(since):
		r.text = []byte(waitForMe)
	}
	r.news, r.blames = l.mirror.news(settings, now.UnixMilli(), l.stopping), l.blames.drain()
	for variant, stock := range l.stock {
		if stock.askedAt >= since {
			r.stocks = append(r.stocks, stock)
		} else {
			delete(l.stock, variant)
		}
	}
	return r, true
}

func (l *Line) unitsOf(variant *room.Variant) int64 {
	if stock := l.stock[*variant]; stock != nil {
		return stock.units
	}
	return room.Unknown
}

func (l *Line) conclude(r *report, a *answer, settings *room.Settings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	markReported(r.news)
	l.ownFile, l.lastOffered, l.reportedAt = settings.Capacity, r.stopping > 0, r.at
	if a.base == r.base {
		r.places.learnBands(r.unread, text(a.result[2]))
	}
	more := number(a.result[0]) == syncMore || len(r.news) == maxNews || l.mirror.applied < l.view.logged
	r.places.offered, l.anybody = r.queued, number(a.result[1]) == 1
	for i, stock := range r.stocks {
		units := number(a.result[syncFigures+i])
		more = more || units > max(stock.units, 0) && a.slots > 0
		stock.units = units
	}
	// With a slot free and a place that could use it, the offer was too short, or another gateway's must come first.
	moving := r.eager && a.slots > 0 && !l.stopping && number(a.result[0]) != syncYielded
	if more || moving {
		l.hurry()
	}
	switch {
	case !l.anybody || a.paused == 1 || a.isHeldUp() || l.places.stage != complete:
		l.pace.reset()
	case len(l.pace.samples) > 0 || a.inside > 0 && !moving: // the rush into an empty room says nothing of the wait
		l.pace.observe(a.at, l.places.gotThrough(&l.view))
	}
	l.conn.Metrics.RoomInside.WithLabelValues(l.Settings().ID).Set(float64(a.inside))
}

func (l *Line) warnOfDraw(settings *room.Settings, v *view) {
	if notice := drawNotice(settings, v); notice != "" && !l.warnedDraw.Equal(settings.DrawAt) {
		l.warnedDraw = settings.DrawAt
		l.log.Error(notice)
	}
}

func drawNotice(settings *room.Settings, v *view) string {
	if settings.OfSale || v.drawnAt == 0 || settings.DrawAt.UnixMilli() <= max(v.at, v.drawnAt) {
		return ""
	}
	return "The room's draw has been held, so the new draw_at has no effect while that line lasts. For another draw, give the room a new id."
}
