package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"flashgate/admin/client"
	"flashgate/room"
	"flashgate/rules"
)

// MaxGrace leaves the rehearsal time to end before its sale does.
const MaxGrace = lifetime / 6

const (
	scriptPause = 100 * time.Millisecond
	// People join within a second, or at this pace if they are more.
	joinsPerSecond = 1200
	// settling is ample for every gateway to hear of a change in the line.
	settling = time.Second
	// earlyPlaceDelay is how long a room lets nobody in after the last early place was taken.
	earlyPlaceDelay = 2 * time.Second
	// A wait for the room to do something ends this long after a grace. The checks then say what was missing.
	patience = 20 * time.Second
)

// RoomReport is what a rehearsal with a room adds to its report.
type RoomReport struct {
	Capacity int           `json:"capacity"`
	Grace    time.Duration `json:"grace_ns"`
	// OwnAddresses is false if the crowd had one address, and so the room had no rate_per_ip and no draw_per_ip.
	OwnAddresses bool `json:"own_addresses"`
	// InDraw counts the places that were taken before the draw.
	InDraw int `json:"places_in_draw"`
}

func (p Plan) cookieDroppers() int { return p.Buyers/100 + 1 }
func (p Plan) latecomers() int     { return p.Buyers/20 + 1 }

// earlyBuyers counts those who join before the draw and stay.
func (p Plan) earlyBuyers() int { return p.Buyers + p.Scripts*AccountsPerScript }

// capacity makes the line move in several steps, so that most winners wait for somebody.
func (p Plan) capacity() int { return (min(int(p.Stock), p.earlyBuyers()) + 3) / 4 }

func (p Plan) roomTerms(ownAddresses bool) *client.RoomTerms {
	terms := &client.RoomTerms{Capacity: int64(p.capacity()), Stay: rules.FormatPeriod(lifetime / 4)}
	if p.Grace != 0 {
		terms.Grace = rules.FormatPeriod(p.Grace)
	}
	if !ownAddresses {
		terms.RatePerIP, terms.DrawPerIP = "off", "off"
	}
	return terms
}

// roomRehearsal leads a crowd through a sale's room, and notes what the checks need beside the crowd's record.
type roomRehearsal struct {
	Stage
	plan  Plan
	crowd *RoomCrowd
	sale  client.Sale
	over  atomic.Bool
	seen  roomTrial
}

func (s Stage) rehearseRoom(ctx context.Context, plan Plan, crowd Crowd, created client.Sale) (*Report, error) {
	grace, err := rules.ParsePeriod(created.Terms.Room.Grace)
	if err != nil {
		return nil, fmt.Errorf("the grace of the rehearsal's room: %w", err)
	}
	r := &roomRehearsal{Stage: s, plan: plan, sale: created}
	r.crowd = NewRoomCrowd(crowd, Habits{Scripts: plan.Scripts, ScriptPause: scriptPause, OwnAddresses: s.TrustsCrowd})
	r.crowd.isOver = func(*waiter) bool { return r.over.Load() }
	r.crowd.line.grace = grace
	r.seen = roomTrial{lineRecord: r.crowd.line, stock: int(plan.Stock), capacity: plan.capacity(), gateways: len(s.Gateways)}

	began, callsBefore := time.Now(), s.readRedisCalls(ctx, created.ID)
	if err := r.crowd.run(ctx, r.direct); err != nil {
		return nil, err
	}
	r.seen.Took, r.seen.calls = time.Since(began), s.readRedisCalls(ctx, created.ID).since(callsBefore)
	r.plan.announce("checking")
	if err := r.crowd.recheck(ctx); err != nil {
		return nil, err
	}
	kept, err := s.readBooks(ctx, created.ID, plan.Stock)
	if err != nil {
		return nil, err
	}
	if err := r.walkIn(ctx); err != nil {
		return nil, err
	}

	report := newReport(created.ID, plan, r.crowd.record, kept)
	report.add(judgeRoom(&r.seen))
	report.Scripts, report.Groups = plan.Scripts, r.seen.shares(Person, Script, Leaver, CookieDropper, Latecomer)
	report.Room = &RoomReport{
		Capacity: plan.capacity(), Grace: grace, OwnAddresses: s.TrustsCrowd,
		InDraw: r.seen.count(func(p *place) bool { return p.early }),
	}
	return report, nil
}

func (p Plan) announce(phase string) {
	if p.Announce != nil {
		p.Announce(phase)
	}
}

func (r *roomRehearsal) direct(ctx context.Context) error {
	for _, phase := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"joining", r.gather},
		{"waiting for the draw", r.draw},
		{"reading the line's order", r.readOrder},
		{"buying", r.sell},
	} {
		r.plan.announce(phase.name)
		if err := phase.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// gather returns once every early place is taken, and present if it is ever going to be.
func (r *roomRehearsal) gather(ctx context.Context) error {
	if err := r.crowd.sendScripts(ctx); err != nil {
		return err
	}
	within := max(time.Second, time.Duration(r.plan.Buyers)*time.Second/joinsPerSecond)
	r.crowd.sendLeavers(ctx, r.plan.Leavers)
	r.crowd.sendPeople(ctx, Person, r.plan.Buyers, within)
	r.crowd.sendCookieDroppers(ctx, r.plan.cookieDroppers(), within)
	places := r.plan.earlyBuyers() + r.plan.Leavers + r.plan.cookieDroppers()*placesPerDropper
	return await(ctx, func() bool {
		return r.seen.count(func(p *place) bool {
			return !p.presentAt.IsZero() || !p.admitted.IsZero() || p.kind == CookieDropper && !p.taken.IsZero()
		}) == places
	})
}

// draw moves the sale's start to a time at which the leavers count as away, and waits for it. Before that, the room would
// rightly keep units for them.
func (r *roomRehearsal) draw(ctx context.Context) (err error) {
	drawAt := time.Now().Add(earlyPlaceDelay)
	r.seen.locked(func() {
		for _, p := range r.seen.places {
			if p.kind == Leaver {
				drawAt = later(drawAt, p.presentAt.Add(r.seen.grace+settling))
			}
		}
	})
	if r.seen.drawn, err = r.startIn(ctx, r.sale, max(time.Until(drawAt), earlyPlaceDelay)); err != nil {
		return err
	}
	if err := r.nudgeAt(ctx, r.seen.drawn.Add(-settling)); err != nil {
		return err
	}
	return sleep(ctx, time.Until(r.seen.drawn))
}

func (r *roomRehearsal) nudgeAt(ctx context.Context, at time.Time) error {
	defer r.crowd.nudge()
	return sleep(ctx, time.Until(at))
}

// readOrder lets the first passes fill the room and keeps their holders from buying. The line then stands still,
// and so the ahead of each place that waits gives its exact order.
func (r *roomRehearsal) readOrder(ctx context.Context) error {
	defer close(r.crowd.mayBuy)
	r.crowd.sendPeople(ctx, Latecomer, r.plan.latecomers(), settling/2)
	hasPass := func(p *place) bool { return !p.admitted.IsZero() }
	full, err := r.awaitRoom(ctx, func() bool { return r.seen.count(hasPass) >= r.seen.capacity })
	if full {
		r.seen.locked(func() { r.seen.still = time.Now().Add(settling) })
		if err := r.nudgeAt(ctx, r.seen.still); err != nil {
			return err
		}
		buyers := r.plan.earlyBuyers() + r.plan.latecomers()
		r.seen.ordered, err = r.awaitRoom(ctx, func() bool {
			return r.seen.count(func(p *place) bool { return hasPass(p) || p.missed || p.rank != room.Unknown }) == buyers
		})
	}
	r.seen.locked(func() { r.seen.still, r.seen.released = time.Time{}, time.Now() })
	return err
}

// sell lets the line move until it has used up the stock or itself, or has stopped moving.
func (r *roomRehearsal) sell(ctx context.Context) (err error) {
	defer r.crowd.nudge()
	defer r.over.Store(true)
	hasBought := func(p *place) bool { return !p.bought.IsZero() }
	for moved := true; moved; {
		bought := r.seen.count(hasBought)
		missed := r.seen.count(func(p *place) bool { return p.missed })
		if bought >= min(r.seen.stock, r.plan.earlyBuyers()+r.plan.latecomers()-missed) {
			break
		}
		moved, err = r.awaitRoom(ctx, func() bool { return r.seen.count(hasBought) > bought })
	}
	return err
}

// awaitRoom reports whether the condition came to hold in time.
func (r *roomRehearsal) awaitRoom(ctx context.Context, holds func() bool) (held bool, err error) {
	deadline := time.Now().Add(r.seen.grace + patience)
	err = await(ctx, func() bool {
		held = holds()
		return held || time.Now().After(deadline)
	})
	return held, err
}

// walkIn adds a unit once the crowd has gone, and sends one visitor who knows nothing of rooms for a token.
func (r *roomRehearsal) walkIn(ctx context.Context) error {
	defer r.crowd.client.CloseIdleConnections()
	var status room.Status
	var failed error
	if _, err := r.awaitRoom(ctx, func() bool {
		status, failed = r.Admin.Room(ctx, r.sale.ID)
		return failed != nil || status.Waiting == 0 && status.Inside == 0
	}); err != nil || failed != nil {
		return cmp.Or(err, failed)
	}
	r.seen.afterwards = status
	if _, err := r.Admin.Restock(ctx, r.sale.ID, "", r.plan.Stock+1); err != nil {
		return err
	}
	if err := sleep(ctx, settling); err != nil {
		return err
	}
	newcomer := waiter{header: r.crowd.headerOf(r.crowd.Name+"-newcomer", r.crowd.newAddress())}
	got, err := r.crowd.insist(ctx, Token, newcomer.tokenRequest())
	r.seen.walkIn = got.outcome
	return err
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
