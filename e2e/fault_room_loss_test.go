package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/testkit"
	"flashgate/room"
	"flashgate/room/line"
)

// eachLoss runs a test for each way in which one node's store loses its rooms.
func eachLoss(t *testing.T, test func(t *testing.T, withRedis bool, lose func(*roomSite))) {
	restart := func(s *roomSite) {
		s.a.start()
		client.CloseIdleConnections()
	}
	sideBySide(t, map[string]func(*testing.T){
		"a stop on the embedded store": func(t *testing.T) {
			test(t, false, func(s *roomSite) { s.a.stop(); restart(s) })
		},
		"a kill on the embedded store": func(t *testing.T) {
			test(t, false, func(s *roomSite) { s.a.awaitSaved(); s.a.Kill(); restart(s) })
		},
		"a flush": func(t *testing.T) {
			test(t, true, func(s *roomSite) { s.a.awaitOffer(); s.redis.Do(t, "flushall") })
		},
		"a kill of the node and of Redis": func(t *testing.T) {
			test(t, true, func(s *roomSite) { s.a.awaitSaved(); s.a.Kill(); s.redis.Restart(t); restart(s) })
		},
	})
}

// awaitSaved waits until the node's folder has the room drop as an operator is shown it now.
func (n *node) awaitSaved() {
	t := n.site.t
	want := n.admin(http.MethodGet, "/api/rooms/drop", "").get(`[admitted,inside,message]`)
	db := openSQLite(t, n.dataDir()+"/rooms.db")
	testkit.Eventually(t, "the folder has "+want, func() bool {
		var saved answer
		_ = db.QueryRow("SELECT memory FROM rooms").Scan(&saved.Body)
		return saved.get(`[figures.admitted,figures.inside,message]`) == want
	})
}

func TestFaultOfTheStoreLeavesADrawItsWinners(t *testing.T) {
	eachLoss(t, func(t *testing.T, withRedis bool, lose func(*roomSite)) {
		const units = 3
		s := startLoneRoom(t, withRedis, func(s *roomSite) {
			s.Sales = []string{saleYAML("drop", units, "starts_at", timeYAML(testsBegan.Add(time.Hour)), "room", "{grace: 10s}")}
		})
		s.a.awaitState("drop", "upcoming")
		lineUp := func(kind string, count int) (placed []*roomVisitor) {
			for i := range count {
				v := s.signedIn(fmt.Sprint(kind, i))
				v.join("").is(t, http.StatusOK, "")
				placed = append(placed, v)
			}
			return placed
		}
		people := lineUp("person-", 12)
		s.a.admin(http.MethodPost, "/api/rooms/drop/pause", "").is(t, http.StatusOK, "")
		s.Sales = []string{saleYAML("drop", units, "starts_at", timeYAML(wholeSecondSoon()), "room", "{grace: 10s}")}
		s.a.reload()
		var winners []string
		for _, v := range people {
			testkit.Eventually(t, "the place has a position", func() bool { return v.poll().get("ahead") != "" })
			if ahead := v.poll().get("ahead"); len(ahead) == 1 && ahead < fmt.Sprint(units) {
				winners = append(winners, v.buyer)
			}
		}
		scripts := lineUp("script-", units)
		s.a.admin(http.MethodPost, "/api/rooms/drop/message", `{"text": "Soon."}`).is(t, http.StatusOK, "")

		lose(s)
		s.a.awaitRoomStatus("drop", "[state,message]", `["paused","Soon."]`)
		s.a.admin(http.MethodPost, "/api/rooms/drop/resume", "").is(t, http.StatusOK, "")
		// The scripts have the line to themselves for a third of its wait, and also try joining anew.
		var inside []string
		began := time.Now()
		testkit.Eventually(t, "the units are all set aside", func() bool {
			inside = inside[:0]
			for _, v := range scripts {
				clear(v.cookies)
				v.join("")
			}
			asking := scripts
			if time.Since(began) > 3*time.Second {
				asking = slices.Concat(scripts, people)
			}
			for _, v := range asking {
				if v.poll().get("state") == string(room.Admitted) {
					inside = append(inside, v.buyer)
				}
			}
			return len(inside) >= units
		})
		if !slices.Equal(inside, winners) {
			t.Errorf("%v are let in, and the draw was won by %v", inside, winners)
		}
	})
}

func TestFaultOfTheStoreLeavesEndedPassesEndedAndLiveOnesLive(t *testing.T) {
	eachLoss(t, func(t *testing.T, withRedis bool, lose func(*roomSite)) {
		s := startLoneRoom(t, withRedis, func(s *roomSite) { s.describe("capacity: 2") })
		stays := s.inside()
		var ended []*roomVisitor
		for range 20 {
			v := s.inside()
			ended = append(ended, v.copied())
			v.leave()
		}
		s.a.admin(http.MethodPost, "/api/rooms/drop/capacity", `{"capacity": 1}`).is(t, http.StatusOK, "")
		s.a.admin(http.MethodPost, "/api/rooms/drop/message", `{"text": "Full."}`).is(t, http.StatusOK, "")

		lose(s)
		stays.open("/").is(t, http.StatusOK, "")
		for _, v := range ended {
			v.poll().is(t, http.StatusNotFound, "no_place")
		}
		s.a.awaitRoomStatus("drop", "[inside,capacity,message]", `[1,1,"Full."]`)
		stays.leave()
		s.inside() // a room that had no line does not wait
	})
}

func TestFaultOfRedisJustAfterAPurchaseLeavesItsPassSpent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{saleYAML(faultSale, 2, "room", "{capacity: 1, grace: 2s, stay: 10m}")}
	n := s.startBehindRelay()
	n.awaitState(faultSale, "open")
	ann := n.holdPlace(faultSale, buyerHeader, "ann").await("state", "admitted")
	bob := n.holdPlace(faultSale, buyerHeader, "bob")
	token := n.token(faultSale, "ann", "")
	n.awaitOffer()

	// The sync that would tell the gateway of the pass's end never arrives.
	arrived, _ := n.relay.HoldRequest(redis.NewScript(line.Source("sync")).Hash())
	<-arrived
	answered := make(chan answer, 1)
	go func() { answered <- n.purchase(faultSale, token, "") }()
	n.awaitAdmin(faultSale, "remaining", "1")
	storedBuyers(t, s.sqlite(), 1)
	n.relay.Refuse(true)
	s.redis.Do(t, "flushall")
	n.relay.Refuse(false)
	(<-answered).is(t, http.StatusAccepted, "")

	bob.await("state", "admitted")
	ann.await("code", "no_place")
}
