package line

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
)

// goBack has Redis forget what happens during lost, as a failover to a replica that lags does.
func (r *rig) goBack(l *Line, lost func()) {
	ctx, saved := r.t.Context(), map[string]string{}
	for _, key := range l.keys.All() {
		saved[key] = r.conn.Client.Dump(ctx, key).Val()
	}
	lost()
	for key, dump := range saved {
		must(r.t, r.conn.Client.Del(ctx, key).Err())
		if dump != "" {
			must(r.t, r.conn.Client.Restore(ctx, key, 0, dump).Err())
		}
	}
	r.pass(2 * time.Second)
}

func TestAnOldNumberDoesNotPassForANewOneAfterRedisWentBack(t *testing.T) {
	t.Parallel()
	for name, witnessLives := range map[string]bool{"the gateway that saw it comes late": true, "that gateway has died": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shopRoom(1))
			witness, other := r.gateway(), r.gateway()
			inside := r.join(other)
			var lost *Visit
			r.goBack(witness, func() { lost = r.join(witness) })
			// By the time the witness calls, the counter is past where it was.
			again := r.join(other)
			r.join(other)
			if again.Ticket.Number != lost.Ticket.Number {
				t.Fatalf("the numbers are %d and %d", lost.Ticket.Number, again.Ticket.Number)
			}
			if witnessLives {
				r.settle(witness, other)
				if notice := r.status().Notice; !strings.Contains(notice, "forgot") {
					t.Errorf("the operator is told %q", notice)
				}
			}
			r.expect(other, lost, None, "the lost place")
			r.expect(other, inside, Inside, "a pass from before")
		})
	}
}

func TestPassesRunOutByThemselvesAfterRedisForgot(t *testing.T) {
	t.Parallel()
	settings := shopRoom(2)
	settings.Idle = 10 * time.Second
	r := newRig(t, settings)
	l := r.gateway()
	stays, left := r.join(l), r.join(l)
	waits := r.join(l)
	must(t, l.Leave(&left.Ticket))
	must(t, r.conn.Client.Del(t.Context(), l.keys.All()...).Err())
	r.passSyncing(time.Second, l)
	r.expect(l, stays, Inside, "a pass")
	r.expect(l, left, None, "a pass that had ended")
	r.expect(l, waits, None, "a place")
	r.passSyncing(settings.Idle, l)
	r.expect(l, stays, None, "a pass, one idle period later")
}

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

func TestLostTicketsStayVoidAfterFurtherGaps(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	died, other := r.gateway(), r.gateway()
	var lostPass, lostPlace *Visit
	r.goBack(died, func() { lostPass, lostPlace = r.join(died), r.join(died) })
	pass, place := r.join(other), r.join(other)
	if pass.Ticket.Pass != lostPass.Ticket.Pass || place.Ticket.Number != lostPlace.Ticket.Number {
		t.Fatalf("nothing was given out twice: %+v, %+v", pass.Ticket, place.Ticket)
	}
	for range 3 {
		r.pass(2 * time.Second)
		r.join(other)
		r.sync(other) // which tells Redis that the pass's ticket has come back
	}
	r.expect(other, lostPass, None, "the lost pass")
	r.expect(other, lostPlace, None, "the lost place")
	r.expect(other, pass, Inside, "the pass with its id")
	r.expect(other, place, Waiting, "the place with its number")

	r.sync(died)
	if notice := r.status().Notice; !strings.Contains(notice, "forgot") {
		t.Errorf("the gateway that knew better is back after all, and the operator is told %q", notice)
	}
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
	r.passSyncing(3*time.Second, l, other)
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
	r.passSyncing(2*time.Second, l)
	r.expect(l, second, Waiting, "the second, after the outage")
	r.expect(l, first, Inside, "the first, after the outage")
	r.passSyncing(r.settings.Stay+time.Second, l)
	r.expect(l, first, None, "the first, who let the next pass run out")
	r.expect(l, second, Inside, "the second")
}

func TestAGatewayThatNeverReachedRedisBelievesInALineOnlyByARecentPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	r.join(l)
	old := r.join(l)
	r.pass(time.Hour)
	recent := r.join(l)

	cutOff := New(r.conn, r.settings, zap.NewNop())
	if r.ask(cutOff, old); cutOff.Seen(r.now).Line {
		t.Error("a place from an hour ago shows a line")
	}
	if r.ask(cutOff, recent); !cutOff.Seen(r.now).Line {
		t.Error("a new place shows no line")
	}
}
