package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
	"flashgate/room"
)

// shareRooms takes a room in front of the shop, and a sale's, through each of their scripts. The gateways run apart from
// the backend, and each step follows from one at the other gateway.
func shareRooms(t *testing.T, worker *node, masters []*testkit.Redis) {
	s := worker.site
	backendAddress := testkit.FreeAddress(t)
	s.Extra = roomForOne + fmt.Sprintf("\nbackend: {listen: %q, url: \"http://%s\"}", backendAddress, backendAddress)
	start := func(roles string) *node {
		n := s.newNode()
		n.Roles = roles
		return n.start()
	}
	start("backend")
	a := start("gateway")
	first, second := a.holdPlace("shop").await("state", "admitted"), a.holdPlace("shop")

	// A gateway that finds events missing, as it does in a busy room, copies the room with commands of its own.
	deleteRoomEvents(t, masters)
	b := start("gateway")
	first.node = b
	first.await("state", "admitted")

	moveLine(t, a, b, first, second)
	drawOneUnit(t, worker, a, b)
	expectRoomCommandsRun(t, masters)
}

// deleteRoomEvents looks in whichever database of a master has keys.
func deleteRoomEvents(t *testing.T, masters []*testkit.Redis) {
	var deleted int64
	for _, master := range masters {
		for _, database := range regexp.MustCompile(`db(\d+):`).FindAllStringSubmatch(master.Client.Info(t.Context(), "keyspace").Val(), -1) {
			commands := master.Client.Pipeline()
			commands.Do(t.Context(), "select", database[1])
			count := commands.Del(t.Context(), redisconn.NewKeys("flashgate").Room("shop").Log)
			commands.Do(t.Context(), "select", 0)
			_, _ = commands.Exec(t.Context()) // a master that lacks the key's slot refuses
			deleted += count.Val()
		}
	}
	if deleted != 1 {
		t.Fatal("the room had no events")
	}
}

func TestRoomsOnTheEmbeddedStore(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Sales, s.Extra = []string{saleYAML("plain", 1)}, roomForOne
	n := s.start()
	first := n.holdPlace("shop").await("state", "admitted")
	moveLine(t, n, n, first, n.holdPlace("shop"))
	drawOneUnit(t, n, n, n)
}

// expectRoomCommandsRun makes sure that the ACL was tried with each command that a room's script can call.
func expectRoomCommandsRun(t *testing.T, masters []*testkit.Redis) {
	var stats string
	for _, master := range masters {
		stats += master.Client.Info(t.Context(), "commandstats").Val()
	}
	scripts, _ := filepath.Glob("../room/line/lua/*.lua")
	if len(scripts) == 0 {
		t.Fatal("the room's scripts have moved")
	}
	for _, script := range scripts {
		for _, found := range regexp.MustCompile(`call\('(\w+)'`).FindAllStringSubmatch(readFile(t, script), -1) {
			if !regexp.MustCompile(`(?i)cmdstat_` + found[1] + `:calls=[1-9]`).MatchString(stats) {
				t.Errorf("%s calls %s, which was never run under the ACL", script, found[1])
			}
		}
	}
}

// moveLine has the first visitor, who is inside, make way for the second.
func moveLine(t *testing.T, a, b *node, first, second *placeHolder) {
	third := b.holdPlace("shop")
	a.operate(0, "", "room", "message", "shop", "Soon")
	third.await("[message,ahead]", `["Soon",1]`)
	first.leave()
	second.await("state", "admitted")
	b.request(http.MethodGet, "/", "", room.TicketHeader, second.ticket).is(t, http.StatusOK, "")
	b.request(http.MethodGet, "/", "", room.TicketHeader, third.ticket).is(t, http.StatusTooManyRequests, "in_line")
}

// drawOneUnit has two buyers wait for a draw, of whom one then changes to a quantity that cannot be served.
func drawOneUnit(t *testing.T, worker, a, b *node) {
	declare := func(startsAt time.Time) {
		const terms = `{"title": "One pair", "price": "9.00", "currency": "CNY", "stock": 1, "per_buyer": 2, "room": true, "starts_at": %s, "ends_at": %s}`
		if got := worker.admin(http.MethodPut, "/api/sales/pair", fmt.Sprintf(terms, timeYAML(startsAt), timeYAML(startsAt.Add(time.Hour)))); got.Status >= 300 {
			t.Fatalf("the sale was refused: %s", got)
		}
	}
	declare(time.Now().Add(time.Hour))
	a.awaitState("pair", "upcoming")
	b.awaitState("pair", "upcoming")
	ann, bob := a.holdPlace("pair", buyerHeader, "ann"), b.holdPlace("pair", buyerHeader, "bob")
	ann.await("state", "before_draw")
	a.request(http.MethodPost, bob.path, `{"quantity": 2}`, buyerHeader, "bob", room.TicketHeader, bob.ticket).is(t, http.StatusOK, "")

	declare(time.Now().Add(2 * time.Second))
	ann.await("state", "admitted")
	b.askToken("pair", "bob", "").is(t, http.StatusTooManyRequests, "in_line")
	b.awaitState("pair", "open")
	b.buy("pair", "ann").is(t, http.StatusAccepted, "")
	ann.awaitEnd()
	bob.await("[state,sold_out]", `["waiting",true]`)
}
