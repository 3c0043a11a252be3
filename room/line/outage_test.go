package line

import (
	"testing"
	"time"
)

func TestAPassOutlastsAnOutageInWhichItWasUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	used, other := r.gateway(), r.gateway()
	inside := r.join(used)
	r.settle(used, other)
	r.pass(2 * r.settings.Idle)
	r.expect(used, inside, Inside, "while Redis is away")
	r.sync(other, used)
	r.passSyncing(3*time.Second, other, used)
	r.expect(other, inside, Inside, "after the other gateway came back first")
}

func TestAfterALongOutageTheLineWaitsForEveryGatewayThatHadVisitors(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	slow, quick, quiet := r.gateway(), r.gateway(), r.gateway()
	r.join(quiet)
	first, second := r.join(slow), r.join(quick)
	r.settle(slow, quick, quiet)
	r.pass(2 * r.settings.Idle)
	r.ask(slow, first)
	r.ask(quick, second)

	r.passSyncing(2*time.Second, quiet)
	if newcomer := r.join(quiet); newcomer.Standing != Waiting {
		t.Fatal("a newcomer passed those who waited through the outage")
	}
	r.passSyncing(time.Second, quiet, quick)
	r.expect(quick, second, Waiting, "the second, whose gateway is back first")
	r.settle(slow, quick, quiet)
	r.expect(slow, first, Inside, "the first")
}

func TestASlotStaysKeptForAPlaceThatAsksWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l, other := r.gateway(), r.gateway()
	inside, first, second := r.join(l), r.join(l), r.join(other)
	must(t, l.Leave(&inside.Ticket))
	r.settle(l, other)
	r.pass(2 * r.settings.Grace)
	if got := l.ask(first, r.now); got != called { // as a poll does whose call to Redis then fails
		t.Fatalf("the first has the standing %d", got)
	}
	r.ask(other, second)
	// Each gateway's client dials again once a second, so one can be back that much later than another.
	r.sync(other)
	r.passSyncing(1200*time.Millisecond, other)
	r.passSyncing(2*time.Second, l, other)
	if kept := l.mirror.byNumber[first.Ticket.Number]; kept == nil || kept.id != 2 {
		t.Errorf("the slot was not kept throughout: %+v", kept)
	}
	r.expect(l, first, Inside, "the first")
}

func TestASalesPassThatRunsOutInAnOutageKeepsItsPlace(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	holder := r.joinAs(l, "holder", one("41"))
	first, second := r.joinAs(l, "first", one("41")), r.joinAs(l, "second", one("41"))
	must(t, l.Leave(&holder.Ticket))
	r.settle(l)
	r.expect(l, first, Inside, "the first")

	r.pass(2 * r.settings.Stay)
	r.passSyncing(3*time.Second, l)
	r.expect(l, second, Waiting, "the second, after the outage")
	r.expect(l, first, Inside, "the first, after the outage")
	r.passSyncing(r.settings.Stay+time.Second, l)
	r.expect(l, first, None, "the first, who let the next pass run out")
	r.expect(l, second, Inside, "the second")
}

func TestAGatewayThatNeverReachedRedisBelievesInALineOnlyByARecentPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l, before := r.gateway(), r.gateway()
	before.Save()
	r.join(l)
	old := r.join(l)
	r.pass(time.Hour)
	recent := r.join(l)

	for name, folder := range map[string]*Folder{"no memory": r.folder(), "a memory without a line": before.folder} {
		cutOff := r.start(folder)
		if r.ask(cutOff, old); cutOff.Seen(r.now).Line {
			t.Errorf("with %s, a place from an hour ago shows a line", name)
		}
		if r.ask(cutOff, recent); !cutOff.Seen(r.now).Line {
			t.Errorf("with %s, a new place shows no line", name)
		}
	}
}

func TestALineThatRedisHasNotHeardOfStillHoldsInAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	r.join(l)
	r.settle(l)
	first := new(Visit)
	must(t, l.Take(first, Newcomer{Address: r.nextAddress(), MayWait: true}))
	r.settle(l)

	l.away.Store(true)
	if l.Seen(r.now).Line {
		t.Fatal("a place whose ticket has not come back shows a line")
	}
	r.pass(FirstPoll)
	if r.ask(l, first); !l.Seen(r.now).Line {
		t.Error("the room stands open, although somebody waits at this gateway")
	}

	must(t, l.Leave(&first.Ticket))
	r.passSyncing(time.Second, l)
	if l.away.Store(true); l.Seen(r.now).Line {
		t.Error("a line that Redis has seen end closes the room in the next outage")
	}
}
