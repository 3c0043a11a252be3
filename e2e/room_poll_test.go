package e2e

import (
	"net/http"
	"testing"
	"time"

	"flashgate/room"
)

func TestASalesRoomIsFollowedForAnOperatorAndNotForAStranger(t *testing.T) {
	t.Parallel()
	s := startLoneRoom(t, true, func(s *roomSite) { s.Sales = []string{saleYAML("drop", 1, "room", "true")} })
	s.a.awaitState("drop", "open")
	stranger := s.visitor()
	stranger.poll().is(t, http.StatusNotFound, "no_place")
	stranger.join("").is(t, http.StatusUnauthorized, "unauthenticated")
	stranger.askToken("").is(t, http.StatusUnauthorized, "unauthenticated")
	stranger.leave()
	if calls := s.a.metric(`flashgate_redis_seconds_count{operation="room_sync"}`); calls != 0 {
		t.Errorf("a stranger has caused %v calls for the room", calls)
	}

	s.a.admin(http.MethodPost, "/api/rooms/drop/message", `{"text": "Soon."}`).is(t, http.StatusOK, "")
	s.a.awaitOffer()
	s.redis.Do(t, "del flashgate:v1:room:{drop}:state")
	s.a.awaitRoomStatus("drop", "message", "Soon.")
}

func TestAHeldPollEndsWithTheTurnAndWithAStop(t *testing.T) {
	t.Parallel()
	s := startLoneRoom(t, true, func(s *roomSite) { s.describe("capacity: 1") })
	inside, line := s.inside(), s.lineUp(2)
	line[0].open(dropPlace+"?wait=soon").is(t, http.StatusBadRequest, "bad_request")
	s.awaitCounts(2, 1)
	began := time.Now()
	line[0].open(dropPlace+"?wait=1").has(t, "[state,poll_seconds]", `["waiting",0.00]`)
	wantLasted(t, "a poll with wait=1", began, time.Second)

	hold := func(v *roomVisitor, held float64) <-chan answer {
		answered := make(chan answer, 1)
		go func() { answered <- v.open(dropPlace + "?wait=20") }()
		s.a.awaitMetric("flashgate_room_held_polls", held)
		return answered
	}
	first, second := hold(line[0], 1), hold(line[1], 2)
	began = time.Now()
	inside.leave()
	(<-first).has(t, "[state,poll_seconds]", `["waiting",0.00]`)
	line[0].open(dropPlace+"?wait=20").has(t, "state", string(room.Admitted))
	s.a.stop()
	(<-second).has(t, "state", string(room.Waiting))
	wantLasted(t, "the two held polls", began, 0)
}
