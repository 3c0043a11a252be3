package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/room"
)

// outageRoom is a room for one, and what its gateway has last seen of it when Redis goes away.
type outageRoom struct {
	id, keys string
	prepare  func(n *node, id string)
	// holds says that a newcomer must wait during the outage.
	holds bool
}

func outageRooms(t *testing.T) []outageRoom {
	const allow, byBuyer = ", on_outage: allow", ", one_place_per: buyer"
	draw := ", draw_at: " + timeYAML(time.Now().Add(time.Hour))
	challenge := fmt.Sprintf(`, challenge: {provider: turnstile, site_key: key, secret: secret, verify_url: "http://%s"}`, testkit.FreeAddress(t))
	empty := func(*node, string) {}
	full := func(n *node, id string) { n.holdPlace(id, buyerHeader, "ann").await("state", "admitted") }
	line := func(n *node, id string) {
		full(n, id)
		n.holdPlace(id)
		n.awaitRoomStatus(id, "waiting", "1")
	}
	paused := func(n *node, id string) {
		n.admin(http.MethodPost, "/api/rooms/"+id+"/pause", "").is(t, http.StatusOK, "")
		n.holdPlace(id).await("paused", "true")
	}
	limited := func(n *node, id string) {
		line(n, id)
		testkit.Eventually(t, "the address has too many places", func() bool { return n.request(http.MethodGet, "/"+id, "").code() == "rate_limited" })
	}
	return []outageRoom{
		{"empty", "", empty, false},
		{"full", "", full, false},
		{"full-challenge", challenge, full, false},
		{"full-buyer", byBuyer, full, false},
		{"line", "", line, true},
		{"draw", draw, empty, true},
		{"paused", "", paused, true},
		{"allow-line", allow, line, false},
		{"allow-limited", allow + ", rate_per_ip: 1/24h", limited, false},
		{"allow-draw", allow + draw, empty, false},
		{"allow-challenge", allow + draw + challenge, empty, false},
		{"allow-buyer", allow + draw + byBuyer, empty, false},
		{"allow-paused", allow, paused, false},
	}
}

func newcomersInAnOutage(t *testing.T) {
	s, cases := newSite(t), outageRooms(t)
	var rooms, rules []string
	for _, c := range cases {
		rooms = append(rooms, fmt.Sprintf("{id: %s, capacity: 1%s}", c.id, c.keys))
		rules = append(rules, fmt.Sprintf("{name: %[1]s, match: {path: /%[1]s}, room: %[1]s}", c.id))
	}
	s.Extra = fmt.Sprintf("rooms: [%s]\nrules: [%s]", strings.Join(rooms, ", "), strings.Join(rules, ", "))
	n := s.start()
	for _, c := range cases {
		c.prepare(n, c.id)
	}
	s.redis.Kill()
	n.awaitRoomsAway(len(cases))

	for _, c := range cases {
		for _, destination := range []string{"document", "image"} {
			got := n.request(http.MethodGet, "/"+c.id, "", "Sec-Fetch-Dest", destination)
			if c.holds && got.code() != "in_line" || !c.holds && got.Body != "the shop" || got.Header.Get(room.TicketHeader) != "" {
				t.Errorf("in room %s, a newcomer's %s got %s", c.id, destination, got)
			}
		}
		got := n.request(http.MethodPost, placePathOf(c.id), "")
		if c.holds && got.code() != "unavailable" || !c.holds && got.get("state") != "admitted" {
			t.Errorf("in room %s, a request for a place got %s", c.id, got)
		}
	}
}

// lineThroughAnOutage follows those who had a ticket before it. Whatever they were let do meanwhile, they keep their order.
func lineThroughAnOutage(onOutage string) func(*testing.T) {
	return func(t *testing.T) {
		n := newSite(t).withShopRoom("on_outage: " + onOutage).startBehindRelay()
		inside, first, second := n.holdPlace("shop").await("state", "admitted"), n.holdPlace("shop"), n.holdPlace("shop")
		n.awaitRoomStatus("shop", "waiting", "2")

		n.cutOff()
		inside.visit().is(t, http.StatusOK, "")
		if got, state := second.visit(), second.poll().get("state"); onOutage == "allow" && (got.Body != "the shop" || state != "admitted") ||
			onOutage == "hold" && (got.code() != "in_line" || state != "waiting") {
			t.Errorf("one who waits got %s, and the state %q", got, state)
		}

		n.reconnect()
		second.await("[state,ahead]", `["waiting",1]`)
		showUp(first)
		inside.leave()
		first.await("state", "admitted")
		second.visit().is(t, http.StatusTooManyRequests, "in_line")
	}
}

// oldTicketInAQuietShop has a visitor come back with the ticket of a place that was given no thought for a long time.
func oldTicketInAQuietShop(t *testing.T) {
	n := newSite(t).withShopRoom("grace: 1s").startBehindRelay()
	inside, absent := n.holdPlace("shop").await("state", "admitted"), n.holdPlace("shop")
	time.Sleep(time.Second) // for grace
	n.awaitRoomStatus("shop", "[waiting,inside]", "[0,1]")
	inside.leave()
	testkit.Eventually(t, "the gateway has seen the empty room", func() bool { return n.metric(`flashgate_room_inside{room="shop"}`) == 0 })

	n.cutOff()
	absent.visit().is(t, http.StatusOK, "")
	absent.await("state", "admitted")
	n.request(http.MethodGet, "/", "").is(t, http.StatusOK, "")
}

// withShopRoom puts a room for one in front of the whole shop.
func (s *site) withShopRoom(keys string) *site {
	s.Extra = strings.Replace(roomForOne, "capacity: 1", "capacity: 1, "+keys, 1)
	return s
}

// relayedNode is a node whose own way to Redis can be cut. It follows one room.
type relayedNode struct {
	*node
	relay *testkit.Relay
}

func (s *site) startBehindRelay() relayedNode {
	s.t.Helper()
	relay, direct := testkit.StartRelay(s.t, s.redis.Port), s.Redis
	defer func() { s.Redis = direct }()
	s.Redis = redisYAML("redis://"+testkit.Address(relay.Port), "")
	return relayedNode{s.start(), relay}
}

func (n relayedNode) cutOff() {
	n.site.t.Helper()
	n.relay.Refuse(true)
	n.awaitRoomsAway(1)
}

func (n relayedNode) reconnect() {
	n.site.t.Helper()
	n.relay.Refuse(false)
	n.awaitRoomsAway(0)
}

// awaitRoomsAway waits until that many of the gateway's rooms miss Redis.
func (n *node) awaitRoomsAway(rooms int) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, fmt.Sprint(rooms, " rooms miss Redis"), func() bool {
		return n.metric(`flashgate_redis_breakers_open{operation="room"}`) == float64(rooms)
	})
}

// visit asks for a page of the shop.
func (h *placeHolder) visit() answer {
	return h.node.request(http.MethodGet, "/", "", room.TicketHeader, h.ticket)
}

func (h *placeHolder) leave() {
	h.node.site.t.Helper()
	h.node.request(http.MethodDelete, h.path, "", room.TicketHeader, h.ticket).is(h.node.site.t, http.StatusNoContent, "")
}

func (h *placeHolder) awaitEnd() {
	h.node.site.t.Helper()
	testkit.Eventually(h.node.site.t, "the ticket is worth nothing", func() bool { return h.poll().code() == "no_place" })
}
