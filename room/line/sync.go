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
	// patience is how long the line waits for the visitors of a gateway that has fallen silent to ask at another. Those
	// near the front ask well within it. Before the draw anybody may be at the front, and the line waits for all.
	patience = 5 * time.Second
)

// Run follows Redis until ctx ends.
func (l *Line) Run(ctx context.Context) {
	defer l.conn.Metrics.RoomWaiting.DeleteLabelValues(l.Settings().ID)
	defer l.conn.Metrics.RoomInside.DeleteLabelValues(l.Settings().ID)
	for ctx.Err() == nil {
		if !l.Resting() || !l.Settings().Off(l.now()) {
			l.complain(l.Sync())
		}
		time.Sleep(syncPause)
		select {
		case <-time.After(syncEvery - syncPause):
		case <-l.urgent:
		case <-ctx.Done():
		}
	}
}

// Resting reports whether nobody is inside, and nobody waits.
func (l *Line) Resting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.view.inside == 0 && !l.anybody
}

// Sync exchanges news with Redis. It returns after a call that began later than it did.
func (l *Line) Sync() error { return l.syncing.Do(nil) }

func (l *Line) complain(err error) {
	if err != nil && !errors.Is(err, redisconn.ErrBreakerOpen) && !errors.Is(err, ErrNoSale) {
		l.failures.Warn("a room's call to Redis failed", zap.Error(err))
	}
}

// report is what one sync tells Redis.
type report struct {
	offer
	line     string // in which the offer's positions hold
	patience time.Duration
	places   *places
	queued   int64
	news     []item
	stocks   []*variantStock
}

func (l *Line) syncOnce() (err error) {
	defer func() { l.away.Store(err != nil) }()
	ctx, settings := context.Background(), l.Settings()
	if !l.breaker.Open() {
		if err := errors.Join(l.catchUp(ctx), l.arrange(ctx)); err != nil {
			return err
		}
	}
	r := l.prepare(settings)
	args := []any{l.gateway, r.line, r.text, r.patience.Milliseconds(), l.census(settings, len(r.text) > 0), appendNews(nil, r.news)}
	for _, stock := range r.stocks {
		args = append(args, stock.id)
	}
	answer, err := l.call("room_sync", l.scripts.sync, args...)
	if err != nil {
		return err
	}
	if len(answer.result) != 2+len(r.stocks) {
		return errMalformed
	}
	l.conclude(&r, answer)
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
		line: fmt.Sprintf("%d %d %s", l.view.epoch, l.view.base, l.view.seed), patience: min(patience, settings.Grace),
		places: l.places, queued: l.places.queued,
	}
	since := now.Add(-settings.Grace).UnixMilli()
	switch {
	case settings.Off(now):
	case l.places.stage == complete && l.mirror.applied >= l.view.logged:
		o := offerer{places: l.places, base: l.view.base, now: now.UnixMilli(), graceMs: settings.Grace.Milliseconds(), unitsOf: l.unitsOf}
		if r.offer, done = o.make(int(min(l.view.slots+spareOffered, maxOffered))); !done {
			return r, false
		}
	case l.places.askedSince(since):
		r.text, r.patience = []byte(waitForMe), max(r.patience, longestFor(settings))
	}
	r.news = l.mirror.news(settings, now.UnixMilli())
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

func (l *Line) conclude(r *report, a *answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	markReported(r.news)
	more := number(a.result[0]) == 1 || len(r.news) == maxNews || l.mirror.applied < l.view.logged
	r.places.offered, l.anybody = r.queued, number(a.result[1]) == 1
	for i, stock := range r.stocks {
		units := number(a.result[2+i])
		more = more || units > max(stock.units, 0) && a.slots > 0
		stock.units = units
	}
	// With a slot free and a place that could use it, the offer was too short, or another gateway's must come first.
	moving := r.eager && a.slots > 0
	if more || moving {
		l.hurry()
	}
	switch {
	case !l.anybody || a.paused == 1 || l.places.stage != complete:
		l.pace.reset()
	case len(l.pace.samples) > 0 || a.inside > 0 && !moving: // the rush into an empty room says nothing of the wait
		l.pace.observe(a.at, l.view.front+l.places.closed.count(l.view.front+1, room.MaxPlaces+1))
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
