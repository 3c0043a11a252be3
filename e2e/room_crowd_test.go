package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/room"
)

func TestThoseWhoWaitReachNeitherRedisNorTheShop(t *testing.T) {
	t.Parallel()
	const rounds = 500
	s := startShopRoom(t, "capacity: 1")
	holder, waiting := s.inside().via(s.b), s.lineUp(1)[0].via(s.b)
	s.awaitCounts(1, 1)
	s.a.stop()
	before, began := s.shopRequests.Load(), time.Now()
	commands, _ := redisCommands(t, s.redis, func() {
		inParallel(rounds, 4, func(int) {
			v := waiting.copied()
			got := [...]int{v.poll().Status, v.join("").Status, v.open("/").Status, v.open("/", "Accept", "text/html").Status, holder.copied().open("/").Status}
			if got != [...]int{200, 200, 429, 429, 200} {
				t.Errorf("the statuses are %v", got)
			}
		})
	})
	// A gateway calls Redis five times a second, whatever the traffic.
	took := time.Since(began)
	calls := slices.DeleteFunc(commands, func(command string) bool { return strings.Contains(command, " lua] ") })
	if len(calls) > 3+int(took/(200*time.Millisecond)) {
		t.Errorf("%d requests in %v came with %d calls to Redis, such as %.200s", 5*rounds, took, len(calls), calls[len(calls)/2])
	}
	if served := s.shopRequests.Load() - before; served != rounds {
		t.Errorf("the shop got %d requests, of which %d had a pass", served, rounds)
	}
}

// smallShop serves a few visitors at once, each from /enter to /pay, and fails any more.
type smallShop struct {
	seats int

	mu      sync.Mutex
	present map[int]bool
	paid    []bool
	// overtakers came while so many earlier visitors had not paid that those should have had all the seats.
	overtakers []int
}

func (shop *smallShop) serve(w http.ResponseWriter, r *http.Request) {
	visitor, _ := strconv.Atoi(r.URL.Query().Get("visitor"))
	shop.mu.Lock()
	defer shop.mu.Unlock()
	switch {
	case r.URL.Path == "/pay" && shop.present[visitor]:
		delete(shop.present, visitor)
		shop.paid[visitor] = true
	case shop.present[visitor]:
	case r.URL.Path != "/enter" || len(shop.present) == shop.seats:
		w.WriteHeader(http.StatusInternalServerError)
	default:
		shop.present[visitor] = true
		unpaid := 0
		for _, paid := range shop.paid[:visitor] {
			if !paid {
				unpaid++
			}
		}
		if unpaid >= shop.seats {
			shop.overtakers = append(shop.overtakers, visitor)
		}
	}
}

func TestAShopForTwentyServesTwoThousandInOrder(t *testing.T) {
	t.Parallel()
	const seats, crowd = 20, 2000
	shop := &smallShop{seats: seats, present: map[int]bool{}, paid: make([]bool, crowd)}
	s := newRoomSite(t)
	s.useShop(shop.serve)
	s.describe("capacity: 20, grace: 10m")
	s.startBoth()

	visitors := make([]*roomVisitor, crowd)
	for i := range visitors {
		visitors[i] = s.visitor()
		status, code := http.StatusTooManyRequests, "in_line"
		if i < seats {
			status, code = http.StatusOK, ""
		}
		visitors[i].open(fmt.Sprint("/enter?visitor=", i)).is(t, status, code)
		visitors[i].poll().is(t, http.StatusOK, "")
	}
	send(http.MethodGet, s.Shop+"/enter?visitor=20", "").is(t, http.StatusInternalServerError, "")
	s.awaitCounts(crowd-seats, seats)

	// The front has missed its polls meanwhile, and counts again once its gateway has told Redis that it is back. A gateway
	// that shows the second message has begun a sync after the first.
	for _, message := range []string{"first", "second"} {
		s.a.admin(http.MethodPost, "/api/rooms/drop/message", `{"text": "`+message+`"}`).is(t, http.StatusOK, "")
		testkit.Eventually(t, "the front has heard the message", func() bool {
			return !slices.ContainsFunc(visitors[seats:3*seats], func(v *roomVisitor) bool { return v.poll().get("message") != message })
		})
	}
	// Only the front of the line asks, and far more often than it is told to, which makes the test quick. Most of them
	// ask before their turn.
	deadline := time.Now().Add(2 * testkit.Timeout)
	inParallel(crowd, 3*seats, func(i int) {
		v := visitors[i]
		for v.poll().get("state") == string(room.Waiting) && time.Now().Before(deadline) && !t.Failed() {
			time.Sleep(20 * time.Millisecond)
		}
		for _, path := range []string{"/enter", "/pay"} {
			if got := v.via([]*node{s.a, s.b}[i/2%2]).open(fmt.Sprint(path, "?visitor=", i)); got.Status != http.StatusOK && !t.Failed() {
				t.Errorf("visitor %d got %s for %s", i, got, path)
			}
		}
		v.send(http.MethodDelete, dropPlace, "")
	})

	s.a.admin(http.MethodGet, "/api/rooms/drop", "").has(t, "[admitted,inside,abandoned]", "[2000,0,0]")
	shop.mu.Lock()
	defer shop.mu.Unlock()
	if unserved := slices.Index(shop.paid, false); unserved >= 0 || len(shop.overtakers) > 0 {
		t.Errorf("the first who was not served is %d, and these came before their turn: %v", unserved, shop.overtakers)
	}
}
