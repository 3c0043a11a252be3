package line

import (
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

func TestTheSlotOfAClosedTabIsKeptForThreeSecondsAfterItsPoll(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, closed, next := r.join(l), r.join(l), []*Visit{r.join(l)}
	must(t, l.Leave(&inside.Ticket))
	r.passAsking(closed.Place.Poll+2500*time.Millisecond, next, l)
	r.expect(l, next[0], Waiting, "while the slot is kept")
	r.passAsking(1500*time.Millisecond, next, l)
	r.expect(l, next[0], Inside, "afterwards")

	last := r.join(l)
	r.ask(l, closed)
	must(t, l.Leave(&next[0].Ticket))
	r.settle(l)
	r.expect(l, last, Waiting, "behind the place that has missed one turn")
	r.expect(l, closed, Inside, "that place")
}

func TestPlacesThatAskByTurnsCannotHoldTheLineUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, hogs, person := r.join(l), []*Visit{r.join(l), r.join(l)}, r.join(l)
	must(t, l.Leave(&inside.Ticket))
	began := r.now
	for r.sync(l); person.Standing != Inside; r.passAsking(500*time.Millisecond, []*Visit{person}, l) {
		if r.now.Sub(began) > 6*4500*time.Millisecond {
			t.Fatal("the line stands")
		}
		for _, hog := range hogs {
			if l.mirror.byNumber[hog.Ticket.Number] == nil {
				r.ask(l, hog)
			}
		}
	}
	for _, hog := range hogs {
		if r.expect(l, hog, None, "after three missed turns"); !hog.Missed {
			t.Error("the place is not told why it is gone")
		}
	}
}

func TestASalesUnitsAreKeptForAWholeGraceOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	r.settings.Stay = time.Hour
	l := r.gateway()
	holder := r.joinAs(l, "holder", one("41"))
	slow, next := r.joinAs(l, "slow", one("41")), r.joinAs(l, "next", one("41"))
	for _, kept := range []time.Duration{r.settings.Grace, stalledPoll + latePoll} {
		r.ask(l, slow)
		must(t, l.Leave(&holder.Ticket))
		r.passAsking(kept-time.Second, []*Visit{next}, l)
		r.expect(l, next, Waiting, "while the unit is kept")
		r.passAsking(2*time.Second, []*Visit{next}, l)
		r.expect(l, next, Inside, "afterwards")
		holder, next = next, r.joinAs(l, "after "+kept.String(), one("41"))
	}
}

func TestAGatewayThatStallsLetsNobodyOvertakeThePollsThatItHasNotRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, first, second := r.join(l), r.join(l), r.join(l)
	r.sync(l)
	r.pass(10 * time.Second)
	r.ask(l, second)
	must(t, l.Leave(&inside.Ticket))
	r.passSyncing(2*time.Second, l)
	r.expect(l, second, Waiting, "the place whose poll was read first")
	r.expect(l, first, Inside, "the first")
}

type fakeWatcher struct{ left atomic.Bool }

func (w *fakeWatcher) Left() bool  { return w.left.Load() }
func (*fakeWatcher) HasNews() bool { return false }

// hold returns once the poll is held. Its answer comes through the channel.
func (r *rig) hold(l *Line, v Visit, w Watcher) <-chan Visit {
	answered := make(chan Visit, 1)
	r.ask(l, &v)
	before := heldPoll(l, v.Ticket.Number)
	go func() {
		l.Hold(&v, time.Minute, w)
		answered <- v
	}()
	testkit.Eventually(r.t, "the poll is held", func() bool { held := heldPoll(l, v.Ticket.Number); return held != nil && held != before })
	return answered
}

func heldPoll(l *Line, number int64) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[number]
}

func TestAHeldPollKeepsItsPlacePresentAndNeverCollects(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, gone, held, next := r.join(l), r.join(l), r.join(l), r.join(l)
	closing := new(fakeWatcher)
	closed, replaced := r.hold(l, *gone, closing), r.hold(l, *held, new(fakeWatcher))
	answered := r.hold(l, *held, new(fakeWatcher))
	if v := <-replaced; v.Standing != Waiting || v.Place.Poll == 0 {
		t.Errorf("a poll that another has replaced is told %+v", v.Place)
	}
	r.passAsking(10*time.Second, []*Visit{next}, l)
	closing.left.Store(true)
	<-closed

	must(t, l.Leave(&inside.Ticket))
	r.sync(l)
	if v := <-answered; v.Standing != Waiting || v.Place.Poll != 0 || r.status().Admitted != 1 {
		t.Errorf("at its turn, the held poll is told %+v", v.Place)
	}
	// Its tab turns out to be closed too.
	r.passAsking(latePoll-500*time.Millisecond, []*Visit{next}, l)
	r.expect(l, next, Waiting, "while the slot is kept")
	r.passAsking(1500*time.Millisecond, []*Visit{next}, l)
	r.expect(l, next, Inside, "afterwards")
}

func TestAPollIsHeldFromWhenAHiddenTabMightMissTheDraw(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(10 * time.Minute)
	l := r.gateway()
	early := r.join(l)
	if l.Hold(early, time.Second, new(fakeWatcher)); early.Place.Poll == 0 {
		t.Error("a poll is held ten minutes before the draw")
	}
	r.pass(10*time.Minute - 80*time.Second)
	answered := r.hold(l, *early, new(fakeWatcher))
	l.ReleasePolls()
	<-answered
}
