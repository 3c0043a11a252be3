package e2e

import (
	"fmt"
	"net/http"
	"strings"

	"flashgate/internal/testkit"
)

func flushRooms(r *roomTrial) func() {
	flush := flushRedis(r.trial)
	return func() { r.losing(flush) }
}

func restartRoomsEmpty(r *roomTrial) func() {
	return func() {
		r.losing(func() {
			r.felt(r.redis.Kill)
			r.redis.Restart(r.t)
		})
	}
}

// failOverRooms kills a master whose last places, passes and orders have not reached its replica.
func failOverRooms(r *roomTrial) func() {
	master := testkit.StartRedis(r.t)
	replica, link := master.StartReplica(r.t)
	sentinel := testkit.StartSentinel(r.t, master)
	r.topology = sentinel.Settings()
	return func() {
		r.losing(func() {
			link.Hold()
			r.advance(faultCapacity)
			for _, c := range r.crowds() {
				testkit.Eventually(r.t, "the replica's counter lags", func() bool {
					return readRoomState(r.t.Context(), replica.Client, c.id).Taken < readRoomState(r.t.Context(), master.Client, c.id).Taken
				})
			}
			master.Kill()
			link.Cut()
			sentinel.FailOver(r.t, replica)
		})
	}
}

// killNodesAndRedis leaves only the nodes' folders to tell of the rooms. Those may lack the last second, so the lines stand
// still until they are saved.
func killNodesAndRedis(r *roomTrial) func() {
	r.gatewaysDie = true
	return func() {
		r.awaitLines()
		r.awaitSaved()
		r.losing(func() {
			r.felt(func() {
				for _, n := range r.nodes {
					n.Kill()
				}
				r.redis.Kill()
			})
			r.redis.Restart(r.t)
			for _, n := range r.nodes {
				n.start()
			}
		})
	}
}

// awaitSaved waits until both rooms are full, and each node's folder has all that Redis has of them.
func (r *roomTrial) awaitSaved() {
	for _, n := range r.nodes {
		folder := openSQLite(r.t, n.dataDir()+"/rooms.db")
		for _, c := range r.crowds() {
			testkit.Eventually(r.t, "room "+c.id+" is saved", func() bool {
				var saved answer
				_ = folder.QueryRow("SELECT memory FROM rooms WHERE id = ?", c.id).Scan(&saved.Body)
				isFull, state := c.holding.Load() == faultCapacity, readRoomState(r.t.Context(), r.store, c.id)
				return isFull && saved.get("[applied,figures.taken]") == fmt.Sprintf("[%d,%d]", state.Logged, state.Taken)
			})
		}
	}
}

// losing runs a fault that makes Redis lose both rooms, and waits for the sale's recovery. Each node must report each loss once.
func (r *roomTrial) losing(fault func()) {
	r.t.Helper()
	epoch := r.epoch()
	fault()
	r.lost = true
	r.awaitRecovery(epoch)
	for _, n := range r.nodes {
		n.awaitLog(lossLogLine, len(r.crowds()))
		if losses := int(n.metric(lossesSeries)); losses != len(r.crowds()) {
			r.t.Errorf("a node counted %d losses of two rooms", losses)
		}
	}
	for _, c := range r.crowds() {
		testkit.Eventually(r.t, "the status of room "+c.id+" tells of the loss", func() bool {
			return strings.Contains(r.worker().admin(http.MethodGet, "/api/rooms/"+c.id, "").get("notice"), "Redis lost")
		})
	}
}
