package line

import (
	"errors"
	"testing"
	"time"

	"flashgate/room"
	"flashgate/rules"
)

func TestALineOfTheGreatestLengthRefusesUntilItHasRunEmpty(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside := r.join(l)
	must(t, r.conn.Client.HSet(t.Context(), l.keys.State, "taken", room.MaxPlaces-1).Err())
	last := r.join(l)
	if err := l.Take(new(Visit), Newcomer{Address: r.nextAddress(), MayWait: true}); !errors.Is(err, ErrOverlong) || !l.Seen(r.now).Overlong {
		t.Fatalf("one more got %v", err)
	}
	must(t, l.Leave(&inside.Ticket))
	r.settle(l)
	r.expect(l, last, Inside, "the last place, with all before it away")

	r.passSyncing(r.settings.Grace+2*time.Second, l)
	if next := r.join(l); next.Standing != Waiting || next.Place.Ahead != 0 || next.Ticket.Number != room.MaxPlaces+1 {
		t.Errorf("the first of the next line got %+v", next)
	}
	r.expect(l, last, Inside, "a pass from the line before")
}

func TestAbsentPlacesAreSkippedInOneSync(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, first := r.join(l), r.join(l)
	const absent = 3 * maxDropped
	must(t, r.conn.Client.HIncrBy(t.Context(), l.keys.State, "taken", absent).Err())
	r.sync(l)
	for i := range int64(absent) {
		gone := *first
		gone.Ticket.Number += 1 + i
		r.ask(l, &gone)
	}
	last := r.join(l)
	r.sync(l)
	// No offer is made meanwhile, so the last sync finds all the absent places.
	r.pass(r.settings.Grace + time.Second)
	r.ask(l, last)
	must(t, l.Leave(&inside.Ticket))
	r.sync(l)
	r.expect(l, last, Inside, "the only place that is present")
}

// A slot is idle until its visitor's next poll, so a line whose visitors ask too late moves slowly.
func TestPlacesThatHaveGoneDoNotPutOffThePollsOfThoseBehindThem(t *testing.T) {
	t.Parallel()
	const capacity, staying = 10, 100
	lastPoll := func(spacing int) time.Duration {
		r := newRig(t, shopRoom(capacity))
		l := r.gateway()
		for range capacity {
			r.join(l)
		}
		var stay []*Visit
		for i := range staying * spacing {
			if v := r.join(l); i%spacing == spacing-1 {
				stay = append(stay, v)
			}
		}
		r.passAsking(pollRound(r.settings)+time.Second, stay, l)
		return stay[staying-1].Place.Poll
	}
	// Jitter takes up to a quarter off each.
	if dense, sparse := lastPoll(1), lastPoll(10); sparse > dense*3/2 || dense > sparse*3/2 {
		t.Errorf("the last of %d is to ask in %s, and in %s when nine places of ten have gone", staying, dense, sparse)
	}
}

func TestThoseWhoFitIntoARoomThatIsAboutToOpenAskAgainSoon(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(100))
	r.settings.DrawAt = r.now.Add(time.Second)
	l := r.gateway()
	var early []*Visit
	for range r.settings.Capacity {
		early = append(early, r.join(l))
	}
	r.passSyncing(1500*time.Millisecond, l)
	r.settle(l)
	for _, v := range early {
		if r.ask(l, v); v.Place.State != room.Waiting || v.Place.Ahead == room.Unknown || v.Place.Poll > shortestPoll {
			t.Fatalf("between the draw and the first admission, a visitor is told %+v", v.Place)
		}
	}
}

func TestTheLineWaitsForTheVisitorsOfAGatewayThatDiedBeforeTheDraw(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(2))
	r.settings.DrawAt = r.now.Add(5 * time.Second)
	dies, lives := r.gateway(), r.gateway()
	person, script := r.join(dies), r.join(lives)
	r.sync(dies, lives)
	r.passSyncing(longestPoll, lives)
	r.expect(lives, script, Waiting, "while the other gateway's visitors may still come")
	r.passAsking(6*time.Second, []*Visit{person, script}, lives)
	r.expect(lives, script, Inside, "afterwards")
	r.expect(lives, person, Inside, "afterwards")
}

func TestAGatewayWithAnOlderFileDoesNotHoldTheDrawEarly(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	old := r.gateway()
	drawing := *r.settings
	drawing.DrawAt, r.settings = r.now.Add(time.Minute), &drawing
	updated := r.gateway()
	early := r.join(updated)
	r.passSyncing(10*time.Second, old, updated)
	if r.ask(old, early); early.Place.State != room.BeforeDraw {
		t.Fatalf("the place is %s", early.Place.State)
	}
	// Once no file has the draw, it is held at once.
	updated.Configure(old.Settings())
	r.passSyncing(5*time.Second, old, updated)
	r.expect(old, early, Inside, "with the draw taken out")
}

func TestRedisHearsOfAPassAFewTimesInAnIdlePeriod(t *testing.T) {
	t.Parallel()
	settings := shopRoom(1)
	settings.Idle = 20 * time.Second
	r := newRig(t, settings)
	l := r.gateway()
	inside, deadlines := r.join(l), map[float64]bool{}
	for range 80 {
		r.expect(l, inside, Inside, "a pass in use")
		r.passSyncing(500*time.Millisecond, l)
		deadlines[r.conn.Client.ZScore(t.Context(), l.keys.Deadlines, "1").Val()] = true
	}
	if len(deadlines) > 5 {
		t.Errorf("80 requests in two idle periods moved the deadline %d times", len(deadlines))
	}
	r.passSyncing(settings.Idle-time.Second, l)
	if r.status().Inside != 1 {
		t.Error("the pass ended before its time")
	}
	r.passSyncing(time.Second, l)
	r.expect(l, inside, None, "idle after its last request")
}

func TestWaitingCountsAVisitorOfTwoGatewaysOnceAndTheWaitFollowsThePace(t *testing.T) {
	t.Parallel()
	settings := shopRoom(100)
	settings.Rate = rules.Rate{Count: 2, Per: time.Second}
	r := newRig(t, settings)
	a, b := r.gateway(), r.gateway()
	var last *Visit
	var all []*Visit
	for i := range 62 {
		if last = r.join(a); i%2 == 0 {
			r.ask(b, last)
		}
		all = append(all, last)
	}
	r.passSyncing(200*time.Millisecond, a, b)
	if status := r.status(); status.Waiting != 60 || status.Inside != 2 || last.Place.WaitSeconds != room.Unknown {
		t.Fatalf("the status is %+v, and the last is told %+v", status, last.Place)
	}
	r.passAsking(10*time.Second, all, a, b)
	r.ask(a, last)
	if status := r.status(); status.Inside != 22 || last.Place.Ahead != 39 || last.Place.WaitSeconds < 18 || last.Place.WaitSeconds > 22 {
		t.Errorf("at two a second, the status is %+v, and the last is told %+v", status, last.Place)
	}
}
