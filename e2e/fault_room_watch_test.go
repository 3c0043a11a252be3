package e2e

import (
	"context"
	"crypto/sha256"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
)

// roomState is the part of a room's state in Redis that the checker needs.
type roomState struct {
	Epoch    int64  `redis:"epoch"`
	Taken    int64  `redis:"taken"`
	Logged   int64  `redis:"logged"`
	LastPass int64  `redis:"last_pass"`
	Inside   int64  `redis:"inside"`
	Early    int64  `redis:"early"`
	Seed     string `redis:"seed"`
	readAt   time.Time
}

// readRoomState gives the zero state while Redis is away, or lacks the room.
func readRoomState(ctx context.Context, store redis.UniversalClient, id string) roomState {
	key, state := redisconn.NewKeys("flashgate").Room(id).State, roomState{readAt: time.Now()}
	if store.HMGet(ctx, key, "epoch", "taken", "logged", "last_pass", "inside", "early", "seed").Scan(&state) != nil {
		return roomState{}
	}
	return state
}

// roomHistory is what Redis showed of a room, oldest first. A visitor cannot tell when a slot was first kept for a place.
type roomHistory []roomState

// watchRoom reads a room's state until ctx ends.
func watchRoom(ctx context.Context, store redis.UniversalClient, id string) (history roomHistory) {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if state := readRoomState(ctx, store, id); state.Epoch != 0 {
			history = append(history, state)
		}
	}
	return history
}

// keptAfter is a time at which no slot had been kept for a pass yet. A Redis that has gone back says nothing of that.
func (h roomHistory) keptAfter(pass int64) (after time.Time) {
	var highest int64
	for _, state := range h {
		if state.LastPass >= pass {
			break
		}
		if state.LastPass >= highest {
			highest, after = state.LastPass, state.readAt
		}
	}
	return after
}

// firstDraw is the zero state if there was no draw.
func (h roomHistory) firstDraw() roomState {
	if i := slices.IndexFunc(h, func(state roomState) bool { return state.Seed != "" }); i >= 0 {
		return h[i]
	}
	return roomState{}
}

// position works the draw out again from its seed. One who passed at once comes after every place.
func (s *roomState) position(number int64) int64 {
	switch {
	case number == 0:
		return math.MaxInt64
	case number > s.Early:
		return number
	}
	var order []int64
	random := rand.NewChaCha8(sha256.Sum256([]byte(s.Seed)))
	for last := range s.Early {
		order = append(order, last+1)
		other := random.Uint64() % uint64(last+1)
		order[last], order[other] = order[other], order[last]
	}
	return int64(slices.Index(order, number)) + 1
}
