package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
	"flashgate/lua"
	"flashgate/room/line"
)

const (
	lossesSeries = "flashgate_room_losses_total"
	lossLogLine  = "Redis had lost the room's line"
	// roomTrialsAtOnce is high, because a room's visitors mostly wait for their next poll.
	roomTrialsAtOnce = 8
)

var faultRoomKeys = redisconn.NewKeys("flashgate").Room(faultSale)

var roomFaults = []roomScenario{
	{name: "FLUSHALL after the draw", prepare: afterDraw(flushRooms), once: true},
	{name: "nodes and Redis killed after the draw", prepare: afterDraw(killNodesAndRedis), once: true},
	{name: "Redis restarted empty", prepare: restartRoomsEmpty, once: true},
	{name: "gateways restarted in turn", prepare: restartInTurn},
	{name: "gateway killed just before the draw", prepare: killBeforeDraw, once: true},
	{name: "Sentinel failover to a lagging replica", prepare: failOverRooms, once: true},
	{name: "cluster failover as planned", prepare: inRooms(plannedClusterFailover), once: true},
	{name: "slot moved", prepare: inRooms(moveSlot(0))},
	{name: "Redis cut off", prepare: cutOffRooms},
	{name: "Redis restarted with AOF", prepare: restartRoomsWithAOF},
	{name: "gateway killed", prepare: inRooms(killOneOf(rolesApart, 0, 1))},
	{name: "backend killed", prepare: inRooms(killOneOf(rolesApart, 2))},
	{name: "replies dropped", prepare: dropRoomReplies},
	{name: "sale recovered with nothing lost", prepare: recoverSoundSale},
}

// TestFaultsInRooms holds a sale with a room, and a room in front of the shop, under each fault.
func TestFaultsInRooms(t *testing.T) {
	t.Parallel()
	inParallel(len(roomFaults), roomTrialsAtOnce, func(i int) {
		s := roomFaults[i]
		runFault(t, s.name, s.once, s.play)
	})
}

// The relay rewrites the room's scripts on their way to Redis, so the binary is the one that ships.
func TestFaultCheckerCatchesABrokenRoomScript(t *testing.T) {
	t.Parallel()
	calm := func(*roomTrial) func() { return func() {} }
	flush := afterDraw(func(r *roomTrial) func() {
		r.lost = true
		return rebuilt(flushRedis)(r.trial)
	})
	breaks := []struct {
		name, old, new string
		prepare        func(*roomTrial) func()
		want           []string
	}{
		{"lets the last in first", "a.rank < b.rank", "a.rank > b.rank", calm, []string{placeOvertaken}},
		{"lets too many in", "MAX_PASSES) - s.inside", "MAX_PASSES)+2-s.inside", calm, []string{overCapacity}},
		{"takes nothing back after a loss", "if not its_epoch_wins() then", "if true then", flush, []string{placeLost, drawUndone}},
	}
	inParallel(len(breaks), len(breaks), func(i int) {
		b := breaks[i]
		t.Run(b.name, func(t *testing.T) {
			found := roomScenario{prepare: func(r *roomTrial) func() {
				r.relayed().Rewrite(b.old, b.new)
				r.stock = 4 * faultCapacity
				return b.prepare(r)
			}}.play(t, 1, 1)
			for _, id := range []string{faultShopRoom, faultSale} {
				for _, kind := range b.want {
					if !strings.Contains(strings.Join(found.broken[kind], "\n"), "room "+id) {
						t.Errorf("in room %s the checker did not find that %s, only %.2000v", id, kind, found.broken)
					}
				}
			}
		})
	})
}

// inRooms plays a fault of the plain sale. On a cluster it strikes the slot of the sale and its room.
func inRooms(prepare func(*trial) func()) func(*roomTrial) func() {
	return func(r *roomTrial) func() { return prepare(r.trial) }
}

// withDraw puts a draw far ahead. The function that it returns brings that forward, once everybody has a place.
func (r *roomTrial) withDraw() (bringForward func()) {
	r.drawAt, r.firstState = time.Now().Add(time.Hour), sale.Upcoming
	return func() {
		r.drawAt = wholeSecondSoon().Add(time.Second)
		r.declareRooms()
		for _, n := range r.nodes {
			n.write()
		}
		for _, n := range r.nodes {
			n.awaitLog(`"reloaded"`, 1)
		}
	}
}

// afterDraw strikes when the first of a draw's winners have finished, and most still wait.
func afterDraw(prepare func(*roomTrial) func()) func(*roomTrial) func() {
	return func(r *roomTrial) func() {
		bringForward, strike := r.withDraw(), prepare(r)
		return func() {
			bringForward()
			r.advance(faultCapacity / 2)
			r.awaitInside()
			strike()
		}
	}
}

// restartInTurn stops each gateway as a deploy does, while slots come free.
func restartInTurn(r *roomTrial) func() {
	r.gatewaysDie = true
	return func() {
		for _, n := range r.nodes {
			n.stop()
			r.release(faultCapacity / 2)
			r.linger()
			n.start()
		}
	}
}

// killBeforeDraw kills the only gateway that knows half of the crowd to be present. They must keep their chance.
func killBeforeDraw(r *roomTrial) func() {
	r.gatewaysDie = true
	bringForward := r.withDraw()
	return func() {
		bringForward()
		time.Sleep(time.Until(r.drawAt) - time.Duration(r.random.IntN(500))*time.Millisecond)
		victim := r.nodes[r.random.IntN(len(r.nodes))]
		victim.Kill()
		r.linger()
		victim.start()
		r.advance(faultCapacity)
		for _, c := range r.crowds() {
			if early := readRoomState(r.t.Context(), r.store, c.id).Early; early != faultVisitors {
				r.t.Errorf("%d of %d places took part in the draw of room %s", early, faultVisitors, c.id)
			}
		}
	}
}

func cutOffRooms(r *roomTrial) func() {
	relay := r.relayed()
	return func() {
		r.outage(relay.Hold)
		relay.Cut()
	}
}

func restartRoomsWithAOF(r *roomTrial) func() {
	r.single("--appendonly", "yes", "--appendfsync", "always")
	return func() {
		r.outage(r.redis.Kill)
		r.redis.Restart(r.t)
	}
}

// dropRoomReplies loses replies to each script that moves a line, after Redis has run it.
func dropRoomReplies(r *roomTrial) func() {
	relay := r.relayed()
	failures := func() (count int) {
		for _, n := range r.nodes {
			count += strings.Count(n.Output(), "requests no longer wait for it")
		}
		return count
	}
	return func() {
		sources := []string{line.Source("take"), line.Source("collect"), line.Source("sync"), line.Source("leave"), lua.Source("purchase")}
		for _, source := range sources {
			before := failures()
			relay.DropReplies(redis.NewScript(source).Hash(), 2)
			r.advance(3)
			testkit.Eventually(r.t, "a reply is lost", func() bool { return failures() > before })
		}
	}
}

// recoverSoundSale must keep the line and the passes, although it rebuilds the sale under them.
func recoverSoundSale(r *roomTrial) func() {
	return func() {
		r.release(faultCapacity)
		if out, errOut, code := run(r.t, "sale", "recover", faultSale, "-c", r.worker().ConfigPath); code != 0 {
			r.t.Fatalf("sale recover: %s%s", out, errOut)
		}
	}
}
