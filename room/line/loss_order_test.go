package line

import (
	"testing"
	"time"
)

// These are losses in which the order of the gateways matters, or which follow another.

func TestASecondLossKeepsWhatTheFirstHasSettled(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l, other := r.gateway(), r.gateway()
	r.join(l)
	first := r.joinFrom(other, r.nextAddress(), "ann")
	r.settle(l, other)
	r.flush()
	r.pass(time.Second)
	r.settle(l)
	second := r.joinFrom(l, r.nextAddress(), "ann")
	r.settle(other, l)
	r.expect(l, second, None, "the buyer's second place")

	r.flush()
	r.pass(time.Second)
	r.settle(l, other)
	r.expect(other, first, Waiting, "the buyer's first place")
	newcomer := r.join(l)
	r.passAsking(6*time.Second, []*Visit{first, newcomer}, l, other)
	if status := r.status(); newcomer.Place.Ahead != 1 || status.Abandoned > 1 {
		t.Errorf("a newcomer has %d ahead, and the operator is shown %+v", newcomer.Place.Ahead, status)
	}
}

func TestAGatewayWithAnOldMemoryDoesNotEndTheLineOfOneThatComesLater(t *testing.T) {
	t.Parallel()
	for name, since := range map[string]func(*rig, *Line){
		"the line has gone on": func(r *rig, _ *Line) { r.pass(2 * time.Hour) },
		"another line has begun after a loss": func(r *rig, live *Line) {
			r.replicate()()
			r.passSyncing(time.Minute, live)
			r.pass(2 * time.Hour)
			r.settle(live)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shopRoom(1))
			stale := r.gateway()
			inside, left := r.join(stale), r.join(stale)
			must(t, stale.Leave(&left.Ticket))
			must(t, stale.Leave(&inside.Ticket))
			r.settle(stale)
			live := r.gateway()
			since(r, live)
			r.join(live)
			waits := r.join(live)
			r.settle(live)

			r.flush()
			r.pass(time.Second)
			r.settle(stale)
			r.settle(live, stale)
			r.expect(live, waits, Waiting, "the place")
		})
	}
}

func TestTheMemoryOfALaterRoomDoesNotReplaceOneThatIsInUse(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	live := r.gateway()
	inside := r.join(live)
	r.flush()
	r.pass(time.Second)
	brief := r.gateway()
	r.join(brief)
	r.passAsking(time.Minute, []*Visit{inside}, live)
	r.settle(brief, live)
	r.expect(brief, inside, Inside, "the pass of the room that is in use")
}

func TestAFailoverInTheMiddleOfARestorationLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, left := r.join(l), r.join(l)
	must(t, l.Leave(&left.Ticket))
	r.flush()
	r.pass(time.Second)
	_, err := l.call("room_sync", l.scripts.steer)
	era, _ := err.(otherEra) //nolint:errorlint // call does not wrap it
	begun := restorer{Line: l, memory: l.recollect(), era: int64(era)}
	_, err = begun.recall(t.Context(), "begin")
	must(t, err)

	r.replicate()()
	r.pass(5 * time.Second)
	r.settle(l)
	r.expect(l, inside, Inside, "the pass")
	r.expect(l, left, None, "the place that was given up")
}

func TestADrawOutlivesALossAfterWhichTheOperatorLooksLongBeforeAGatewayDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(time.Second)
	l := r.gateway()
	early := []*Visit{r.join(l), r.join(l)}
	failOver := r.replicate()
	r.passAsking(3*time.Second, early, l)
	failOver()
	r.setSeed("another")
	for range 10 {
		r.status()
		r.pass(time.Second)
	}
	if r.settle(l); l.view.seed != evenSeed+"fixed" {
		t.Errorf("the seed has become %q", l.view.seed)
	}
}

func TestADrawThatWasHeldOutlivesALossUnderAFileWithAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(time.Second)
	l := r.gateway()
	early := []*Visit{r.join(l), r.join(l)}
	r.passAsking(3*time.Second, early, l)
	r.settings.DrawAt = r.now.Add(time.Hour)
	r.flush()
	if r.passAsking(time.Second, early, l); l.view.seed != evenSeed+"fixed" || l.view.pending != 0 {
		t.Errorf("the room has become %+v", l.view)
	}
}

func TestAGatewayThatDrainsForLongLetsNobodyOvertakeItsPlaces(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	draining, other := r.gateway(), r.gateway()
	inside, first, script := r.join(other), r.join(draining), []*Visit{r.join(other)}
	draining.ReleasePolls()
	r.passAsking(10*time.Second, script, other, draining)
	must(t, other.Leave(&inside.Ticket))
	r.passAsking(5*time.Second, script, other, draining)
	r.expect(other, script[0], Waiting, "the script")
	r.passAsking(time.Second, []*Visit{first}, other, draining)
	r.expect(other, first, Inside, "the first")
}

func TestAHeldPollThatIsWokenStaysPresent(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, first, second := r.join(l), r.join(l), []*Visit{r.join(l)}
	l.beginHold(first, make(chan struct{})) // whose request is slow to run again
	r.passAsking(10*time.Second, second, l)
	r.steer(SetMessage("News."))
	r.sync(l)
	must(t, l.Leave(&inside.Ticket))
	r.passAsking(time.Second, second, l)
	r.expect(l, first, Inside, "the first")
}
