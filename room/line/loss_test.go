package line

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"flashgate/rules"
)

// eachLoss runs a test once for each way in which Redis loses a room. lose returns the gateway that is there afterwards.
func eachLoss(t *testing.T, capacity int64, test func(t *testing.T, r *rig, lose func(*Line) *Line)) {
	t.Parallel()
	for _, name := range []string{"flush", "failover", "flush and restart", "failover and restart", "flush, and an operator looks first"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shopRoom(capacity))
			r.status()
			failOver := r.replicate()
			test(t, r, func(l *Line) *Line {
				if strings.HasSuffix(name, "restart") {
					l.Save()
					l = r.start(l.folder)
				}
				if r.flush(); strings.HasPrefix(name, "failover") {
					failOver()
				}
				r.pass(time.Second)
				if r.setSeed("another"); strings.HasSuffix(name, "first") {
					r.status()
				}
				r.settle(l)
				return l
			})
		})
	}
}

func insiders(visits []*Visit) (numbers []int64) {
	for _, v := range visits {
		if v.Standing == Inside {
			numbers = append(numbers, v.Ticket.Number)
		}
	}
	return numbers
}

func TestTheWinnersOfADrawAreTheSameAfterALoss(t *testing.T) {
	eachLoss(t, 3, func(t *testing.T, r *rig, lose func(*Line) *Line) {
		r.settings.DrawAt = r.now.Add(time.Second)
		l := r.gateway()
		var people, scripts []*Visit
		for range 30 {
			people = append(people, r.join(l))
		}
		r.steer(SetPaused(true))
		r.passAsking(3*time.Second, people, l)
		var winners []int64
		for _, v := range people {
			if v.Place.Ahead < 3 {
				winners = append(winners, v.Ticket.Number)
			}
		}
		for range 3 {
			scripts = append(scripts, r.join(l))
		}

		l = lose(l)
		r.steer(SetPaused(false))
		scripts = append(scripts, r.join(l))
		r.passAsking(28*time.Second, scripts, l)
		if newest := scripts[3].Place; !newest.HeldUp || newest.Ahead != 33 {
			t.Errorf("while the line waits, one who joined after the loss is told %+v", newest)
		}
		r.passAsking(4*time.Second, append(scripts, people...), l)
		if got := insiders(append(people, scripts...)); fmt.Sprint(got) != fmt.Sprint(winners) || len(got) != 3 {
			t.Errorf("the places %v are inside, and the draw was won by %v", got, winners)
		}
	})
}

func TestEndedStaysEndedAndWhatTheOperatorSetOutlivesALoss(t *testing.T) {
	eachLoss(t, 2, func(t *testing.T, r *rig, lose func(*Line) *Line) {
		l := r.gateway()
		stays, ended := r.join(l), []*Visit{r.join(l)}
		for range 5 {
			next := r.join(l)
			must(t, l.Leave(&ended[len(ended)-1].Ticket))
			r.settle(l)
			spent := *next
			r.expect(l, next, Inside, "the next in line")
			ended = append(ended, &spent, next)
		}
		must(t, l.Leave(&ended[len(ended)-1].Ticket))
		r.steer(SetPaused(true))
		r.steer(SetCapacity(7))
		r.steer(SetMessage("Hold on."))
		r.settle(l)

		l = lose(l)
		r.expect(l, stays, Inside, "a pass")
		for _, v := range ended {
			if r.expect(l, v, None, "a spent ticket"); v.Forgotten || v.Missed {
				t.Errorf("a spent ticket is told to join again: %+v", v)
			}
		}
		status := r.status()
		if status.State != "paused" || *status.Capacity != 7 || status.Message != "Hold on." || status.Inside != 1 || status.Admitted != 7 ||
			status.Abandoned != 0 || !strings.Contains(status.Notice, "gave it back") {
			t.Errorf("the operator is shown %+v", status)
		}
	})
}

func TestARoomWithoutALineStaysOpenAfterALoss(t *testing.T) {
	eachLoss(t, 2, func(t *testing.T, r *rig, lose func(*Line) *Line) {
		l := r.gateway()
		inside := r.join(l)
		l = lose(l)
		r.expect(l, r.join(l), Inside, "a newcomer")
		r.expect(l, inside, Inside, "a pass")
		if third := r.join(l); third.Standing != Waiting || third.Place.Ahead != 0 {
			t.Errorf("one too many is told %+v", third.Place)
		}
	})
}

func TestNobodyGainsByJoiningAgainAfterALoss(t *testing.T) {
	eachLoss(t, 1, func(t *testing.T, r *rig, lose func(*Line) *Line) {
		r.settings.DrawAt, r.settings.DrawPerIP, r.settings.RatePerIP = r.now.Add(10*time.Second), 2, rules.Rate{Count: 5, Per: 1000 * time.Hour}
		l := r.gateway()
		var first []*Visit
		for i := range 4 {
			first = append(first, r.joinFrom(l, carrier, fmt.Sprint("buyer-", i)))
		}
		l = lose(l)
		if again := r.joinFrom(l, r.nextAddress(), "buyer-2"); again.Ticket.Number != first[2].Ticket.Number {
			t.Errorf("a buyer with place %d got %d", first[2].Ticket.Number, again.Ticket.Number)
		}
		r.joinFrom(l, carrier, "fifth")
		if err := l.Take(new(Visit), Newcomer{Address: carrier, Buyer: "sixth", MayWait: true}); !errors.Is(err, ErrRateLimited) {
			t.Errorf("the address's sixth place got %v", err)
		}
		r.passSyncing(15*time.Second, l)
		afterDraw := r.join(l)
		r.passSyncing(20*time.Second, l)
		if late := l.places.late.count(0, afterDraw.Ticket.Number); late != 3 || l.view.early != afterDraw.Ticket.Number-1 {
			t.Errorf("%d of the address's five places are behind the draw, which has %d numbers", late, l.view.early)
		}
	})
}

func TestPlacesOfTheLastSecondBeforeACrashCount(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside, saved := r.join(l), r.join(l)
	r.sync(l)
	l.Save()
	unsaved := r.joinFrom(l, r.nextAddress(), "ann")
	r.flush()
	l = r.start(l.folder)
	r.pass(time.Second)
	r.settle(l)

	second, newcomer := r.joinFrom(l, r.nextAddress(), "ann"), r.join(l)
	r.expect(l, unsaved, Waiting, "the place that was not saved")
	r.settle(l)
	if r.expect(l, second, None, "its buyer's second place"); !second.Forgotten {
		t.Error("the second place is not told to look for the first")
	}
	if again := r.joinFrom(l, r.nextAddress(), "ann"); again.Ticket.Number != unsaved.Ticket.Number {
		t.Errorf("the buyer finds place %d, want %d", again.Ticket.Number, unsaved.Ticket.Number)
	}
	r.passAsking(comeBack, []*Visit{inside, saved, unsaved, newcomer}, l)
	for _, next := range []*Visit{saved, unsaved, newcomer} {
		must(t, l.Leave(&inside.Ticket))
		r.settle(l)
		r.expect(l, next, Inside, "the next in line")
		inside = next
	}
}

func TestNobodyIsLetInByADrawThatIsNotSaved(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(time.Second)
	l := r.gateway()
	early := []*Visit{r.join(l), r.join(l)}
	r.passAsking(4*time.Second, early, l)
	if restarted := r.start(l.folder); len(insiders(early)) != 1 || restarted.places.seed != evenSeed+"fixed" {
		t.Errorf("%d are inside, and the folder has the seed %q", len(insiders(early)), restarted.places.seed)
	}
}

func TestANumberBeyondTheSkipIsVoidOnceItMayHaveBeenGivenOutAgain(t *testing.T) {
	t.Parallel()
	for name, givenOut := range map[string]bool{"it may": true, "it cannot": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shopRoom(1))
			stale, witness := r.gateway(), r.gateway()
			r.join(stale)
			must(t, r.conn.Client.HIncrBy(t.Context(), r.keys().State, "taken", 100_000).Err())
			far := r.join(witness)
			r.flush()
			r.pass(time.Second)
			if r.settle(stale); givenOut && r.join(stale).Ticket.Number != far.Ticket.Number {
				t.Fatal("the number was not given out twice")
			}
			r.settle(witness, stale)
			if r.ask(stale, far); far.Forgotten != givenOut || (far.Standing == Waiting) == givenOut {
				t.Errorf("the old ticket has become %+v", far)
			}
		})
	}
}

func TestAGatewayWithoutAMemoryGivesWayOnlyAtFirst(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]bool{"the witness comes soon": false, "it comes after an hour": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shopRoom(1))
			witness := r.gateway()
			old := r.join(witness)
			r.flush()
			r.pass(time.Second)
			fresh := r.gateway()
			newcomer := r.join(fresh)
			if late {
				r.passAsking(time.Minute, []*Visit{newcomer}, fresh)
			}
			r.passSyncing(3*time.Second, witness, fresh)
			for _, l := range []*Line{witness, fresh} {
				if got := [2]bool{r.ask(l, old) == Inside, r.ask(l, newcomer) == Inside}; got != [2]bool{!late, late} {
					t.Errorf("whether the old pass and the new one work: %v", got)
				}
			}
		})
	}
}

func TestAnotherSaleWithTheSameIDBeginsEmpty(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	r.joinAs(l, "holder", one("41"))
	l.Save()
	if same := r.start(l.folder); len(same.mirror.passes) != 1 {
		t.Fatal("the same sale's pass is not remembered")
	}
	r.settings.DrawAt = r.now.Add(time.Hour)
	if other := r.start(l.folder); other.view.epoch != 0 {
		t.Errorf("another sale's room begins with %+v", other.view)
	}
}

func TestNobodyOvertakesWhileGatewaysRestartInTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	gateways := []*Line{r.gateway(), r.gateway()}
	r.join(gateways[0])
	var people []*Visit
	for i := range 6 {
		people = append(people, r.join(gateways[i%2]))
	}
	script := []*Visit{r.join(gateways[0])}
	r.settle(gateways...)
	for i, l := range gateways {
		l.stop()
		gateways[i] = r.start(l.folder)
		r.passAsking(time.Second, script, gateways...)
	}
	r.steer(SetCapacity(3))
	r.passAsking(longestPoll-2*time.Second, script, gateways...)
	r.expect(gateways[0], script[0], Waiting, "the script, within a round of polls")

	// Those who have asked again need not wait for the others behind them.
	r.passAsking(time.Second, append(script, people[:2]...), gateways...)
	if got := insiders(append(script, people...)); fmt.Sprint(got) != "[1 2]" {
		t.Errorf("the places %v are inside", got)
	}
	r.steer(SetCapacity(4))
	r.passAsking(6*time.Second, script, gateways...)
	r.expect(gateways[0], script[0], Inside, "the script, once the others have had their round")
}

func TestAnOperatorsCapacityHoldsUntilAFileChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(10))
	a, b, other := r.gateway(), r.gateway(), shopRoom(20)
	other.ID = r.settings.ID
	b.Configure(&other)
	r.passSyncing(time.Second, a, b)
	r.steer(SetCapacity(3))
	r.passSyncing(5*time.Second, a, b)
	r.flush()
	if r.passSyncing(5*time.Second, a, b); *r.status().Capacity != 3 {
		t.Errorf("while the files differ, the capacity is %d", *r.status().Capacity)
	}
	r.settings.Capacity = 30
	if r.settle(a); *r.status().Capacity != 30 {
		t.Errorf("after a file has changed, the capacity is %d", *r.status().Capacity)
	}
}

func TestAPlaceOutlivesAFailoverToAReplicaThatNeverSawALine(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	witness := r.gateway()
	r.join(witness)
	failOver := r.replicate()
	early := r.join(witness)

	failOver()
	fresh := r.gateway()
	r.passSyncing(time.Second, fresh)
	r.expect(fresh, early, Waiting, "a place that only a gateway knows which is cut off")
	r.settle(witness, fresh)
	r.expect(witness, early, Waiting, "the place, once that gateway is back")
}
