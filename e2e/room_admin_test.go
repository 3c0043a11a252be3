package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
	"flashgate/room"
)

// startWithoutSales runs a node whose file has the site's Extra, and no buyer, sales or orders. It runs in the file's folder.
func (s *site) startWithoutSales() *node {
	s.t.Helper()
	n := s.newNode()
	text := fmt.Sprintf("listen: %s\nshop: %s\nsecret: %s\nadmin: {listen: %q, token: %s, payment_token: %s}\n%s\n",
		n.Address, s.Shop, s.Secret, n.AdminAddress, adminToken, paymentToken, s.Extra)
	if s.Redis != "" {
		text += "redis: " + s.Redis + "\n"
	}
	n.writeText(s.t, text)
	serve := exec.Command(binary(s.t), "serve", "-c", n.ConfigPath)
	serve.Dir = filepath.Dir(n.ConfigPath)
	n.Process = testkit.Start(s.t, serve)
	n.awaitLog(`"serving"`, 1)
	return n
}

// placeHolder is a visitor who keeps the ticket of a place.
type placeHolder struct {
	node         *node
	path, ticket string
}

// holdPlace takes a place and asks once more, which makes it present. Headers may name a buyer.
func (n *node) holdPlace(roomID string, headers ...string) *placeHolder {
	n.site.t.Helper()
	holder := &placeHolder{node: n, path: "/_flash/rooms/" + roomID + "/place"}
	holder.ticket = n.request(http.MethodPost, holder.path, "", headers...).is(n.site.t, http.StatusOK, "").get("ticket")
	holder.poll()
	return holder
}

func (h *placeHolder) poll() answer {
	got := h.node.request(http.MethodGet, h.path, "", room.TicketHeader, h.ticket)
	if got.Status == http.StatusOK {
		h.ticket = got.get("ticket")
	}
	return got
}

// await polls until a field of the place has a value, and once more, so that a new ticket has come back.
func (h *placeHolder) await(field, want string) *placeHolder {
	h.node.site.t.Helper()
	testkit.Eventually(h.node.site.t, "the place's "+field+" is "+want, func() bool { return h.poll().get(field) == want })
	h.poll()
	return h
}

// awaitRoomStatus waits until fields of the admin API's view of a room have values.
func (n *node) awaitRoomStatus(roomID, fields, want string) {
	t := n.site.t
	t.Helper()
	var got answer
	defer func() {
		if t.Failed() {
			t.Log("the room is", got)
		}
	}()
	testkit.Eventually(t, fields+" is "+want, func() bool {
		got = n.admin(http.MethodGet, "/api/rooms/"+roomID, "")
		return got.get(fields) == want
	})
}

func wantWords(t *testing.T, output string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), line) {
			t.Errorf("no %q in\n%s", line, output)
		}
	}
}

const roomForOne = "rooms: [{id: shop, title: 春季 drop, capacity: 1, rate_per_ip: off}]\nrules: [{name: all, room: shop}]"

func TestAnOperatorRunsARoomWithNoSalesAndNoDatabase(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Extra = roomForOne
	n := s.startWithoutSales()
	first := n.holdPlace("shop").await("state", "admitted")
	second, third := n.holdPlace("shop"), n.holdPlace("shop")
	n.awaitRoomStatus("shop", "[waiting,inside]", "[2,1]")
	wantWords(t, n.operate(0, "", "room", "list"), "ID OF STATE WAITING INSIDE CAPACITY ADMITTED ABANDONED WAIT TITLE shop shop open 2 1 1 1 0", "春季 drop")

	n.operate(0, "Room shop: paused", "room", "pause", "shop")
	second.await("paused", "true")
	n.operate(0, "capacity 2.", "room", "capacity", "shop", "02")
	n.operate(0, "Back at 十点", "room", "message", "shop", "Back at 十点")
	if got := second.await("message", "Back at 十点").poll(); got.get("state") != "waiting" {
		t.Errorf("a paused room has let somebody in: %s", got)
	}
	n.request(http.MethodGet, "/", "", room.TicketHeader, first.ticket).is(t, http.StatusOK, "")
	wantWords(t, n.operate(0, "", "room", "show", "shop"), "room shop: 春季 drop", "state paused", "waiting 2", "capacity 2", "refused 0 put back 0", "message Back at 十点")

	n.operate(0, "Room shop: open", "room", "resume", "shop")
	second.await("state", "admitted")
	n.operate(0, "shows no message", "room", "message", "shop", "")
	third.await("[state,message]", `["waiting"]`)
	n.awaitRoomStatus("shop", "[waiting,inside,admitted]", "[1,2,2]")
	n.operate(0, "Those inside keep their passes", "room", "capacity", "shop", "1")
	if got := gjson.Get(n.operate(0, "", "room", "list", "--json"), "rooms.0.[id,inside,capacity]").Raw; got != `["shop",2,1]` {
		t.Errorf("the list has %s", got)
	}

	n.operate(1, "no worker role", "sale", "list")
	n.stop()
	if files, _ := filepath.Glob(filepath.Join(filepath.Dir(n.ConfigPath), "*.db")); len(files) != 0 || len(n.journalFiles()) != 0 {
		t.Errorf("a node without sales has made the database %v, or the journals %v", files, n.journalFiles())
	}
}

func TestARoomIsOperatedThroughAnyProcess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Extra = roomForOne + "\ntimezone: Asia/Shanghai"
	s.Sales = []string{saleYAML("sneaker", 5, "room", "{stay: 3m}", "starts_at", "2120-11-11 10:00", "ends_at", "2120-11-11 12:00")}
	gateway, worker := s.start(), s.newNode()
	worker.Roles = "worker"
	worker.start()
	gateway.awaitState("sneaker", "upcoming")
	early := gateway.holdPlace("sneaker", buyerHeader, "ann")
	gateway.holdPlace("shop").await("state", "admitted")
	worker.awaitRoomStatus("sneaker", "[state,waiting]", `["before_draw",1]`)

	wantWords(t, worker.operate(0, "", "room", "list"), "shop shop open 0 1 1", "sneaker sale before_draw 1 0 none 0 0 unknown Limited sneaker")
	wantWords(t, worker.operate(0, "", "room", "show", "sneaker"), "of the sale", "draw 2120-11-11 10:00:00 Asia/Shanghai")
	wantWords(t, worker.operate(0, "", "sale", "show", "sneaker"), "room draw at the start", "stay 3m")
	worker.operate(0, "", "room", "message", "sneaker", "Good luck")
	early.await("message", "Good luck")

	s.redis.Kill()
	worker.operate(1, "unavailable", "room", "pause", "shop")
}

func TestBadInputToARoomIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Extra = roomForOne
	n := s.startWithoutSales()
	for action, bodies := range map[string][]string{
		"capacity": {``, `{}`, `5`, `{"capacity": 0}`, `{"capacity": -1}`, `{"capacity": 100001}`, `{"capacity": 1.5}`, `{"capacity": "many"}`,
			`{"capacity": null}`, `{"capacity": true}`, `{"capacity": 18446744073709551618}`, `{"capacity": 2, "capacity": 3}`, `{"size": 2}`},
		"message": {``, `{}`, `"hello"`, `{"text": 5}`, `{"text": null}`, `{"text": ["a"]}`, `{"message": "a"}`, `{"text": "a\u001b"}`, "{\"text\": \"caf\xe9\"}",
			`{"text": "` + strings.Repeat("a", room.MaxMessageLength+1) + `"}`},
		"pause": {`{"for": "1m"}`},
	} {
		for _, body := range bodies {
			if got := n.admin(http.MethodPost, "/api/rooms/shop/"+action, body); got.code() != "bad_request" {
				t.Errorf("%s with %.40s: %s", action, body, got)
			}
		}
	}
	for _, id := range []string{"nowhere", "SHOP", "a%7Bb%7D", strings.Repeat("a", 65)} {
		n.admin(http.MethodGet, "/api/rooms/"+id, "").is(t, http.StatusNotFound, "unknown_room")
		n.admin(http.MethodPost, "/api/rooms/"+id+"/pause", "").is(t, http.StatusNotFound, "unknown_room")
	}
	n.admin(http.MethodGet, "/api/rooms?state=open", "").is(t, http.StatusBadRequest, "bad_request")
	n.admin(http.MethodGet, "/api/rooms/shop/pause", "").is(t, http.StatusMethodNotAllowed, "method_not_allowed")
	pause := "http://" + n.AdminAddress + "/api/rooms/shop/pause"
	send(http.MethodPost, pause, "").is(t, http.StatusUnauthorized, "unauthenticated")
	send(http.MethodPost, pause, "", "Authorization", "Bearer "+paymentToken).is(t, http.StatusForbidden, "denied")

	n.operate(1, "unknown_room", "room", "show", "nowhere")
	n.operate(1, "needs one of: capacity, list, message, pause, resume, show", "room", "puase", "shop")
	n.operate(1, "in digits only", "room", "capacity", "shop", "1,000")
	n.operate(1, "use `flashgate room pause`", "room", "capacity", "shop", "0")
	n.operate(1, "usage: flashgate room message ID TEXT", "room", "message", "shop")
	n.operate(1, "Put quotes around", "room", "message", "shop", "Back", "soon")
	n.operate(1, "not UTF-8", "room", "message", "shop", "caf\xe9")
	n.operate(1, strconv.Itoa(room.MaxMessageLength), "room", "message", "shop", strings.Repeat("a", room.MaxMessageLength+1))
	if got := n.admin(http.MethodGet, "/api/rooms/shop", ""); got.get("[state,capacity,message]") != `["open",1]` {
		t.Errorf("the room has changed: %s", got)
	}

	longest := strings.Repeat("👟", room.MaxMessageLength)
	n.operate(0, longest, "room", "message", "shop", longest)
	n.operate(0, "capacity 100000", "room", "capacity", "shop", "100000")
}

func TestTheExampleRoomServesAShop(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	_, rooms, _ := strings.Cut(readFile(t, "../configs/room.yaml"), "\nrooms:")
	s.Extra = "rooms:" + rooms
	n := s.startWithoutSales()
	n.operate(0, "capacity 1", "room", "capacity", "shop", "1")
	n.holdPlace("shop").await("state", "admitted")
	n.request(http.MethodGet, "/", "").is(t, http.StatusTooManyRequests, "in_line")
	n.request(http.MethodPost, "/webhooks/payment", "").is(t, http.StatusOK, "")
}
