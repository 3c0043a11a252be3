package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/room"
)

const (
	dropTokens  = "/_flash/sales/drop/tokens"
	scarceSizes = `[{id: "41", stock: 1}, {id: "42", stock: 2}]`
)

func TestARoomOnASale(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"only a pass gets a token, and one order":  oneOrderToAPass,
		"a returned unit goes to the next in line": returnedUnit,
		"a want changes and keeps its position":    changedWant,
		"a ticket is bound to its buyer":           ticketOfAnotherBuyer,
		"an unused pass gives its units on":        unusedPass,
		"the sale's start is the draw":             drawAtTheStart,
		"the room is fixed once the sale is open":  roomOfAnOpenSale,
	})
}

// startSaleRoom runs the sale drop, with a worker beside the first gateway.
func startSaleRoom(t *testing.T, state string, stock int, overrides ...string) *roomSite {
	s := newRoomSite(t)
	s.a.Roles = "gateway,backend,worker"
	s.Sales = []string{saleYAML("drop", stock, append([]string{"room", "true"}, overrides...)...)}
	s.Extra = "rules: [{name: office, match: {ip: 203.0.113.0/24}, action: allow}]"
	s.startBoth()
	s.a.awaitState("drop", state)
	s.b.awaitState("drop", state)
	return s
}

// waitingFor takes a place that is not let in, and shows that it is present.
func (s *roomSite) waitingFor(buyer, want string) *roomVisitor {
	s.t.Helper()
	v := s.signedIn(buyer)
	v.join(want).has(s.t, "state", string(room.Waiting))
	v.wantState(room.Waiting)
	return v
}

func (s *roomSite) admitAnn(want string) *roomVisitor {
	s.t.Helper()
	v := s.signedIn("ann")
	v.join(want).is(s.t, http.StatusOK, "")
	v.awaitTurn()
	return v
}

func (v *roomVisitor) askToken(body string) answer { return v.send(http.MethodPost, dropTokens, body) }

func (v *roomVisitor) token() string {
	v.t.Helper()
	var got answer
	// A gateway may hear of a returned unit from the line before it does from the sale.
	testkit.Eventually(v.t, "the pass gets an answer", func() bool { got = v.askToken(""); return got.code() != "busy" })
	return got.is(v.t, http.StatusCreated, "").get("token")
}

func (v *roomVisitor) buy() answer {
	v.t.Helper()
	return v.gateway.purchase("drop", v.token(), "").is(v.t, http.StatusAccepted, "")
}

func (s *roomSite) wantAudit() {
	s.t.Helper()
	testkit.Eventually(s.t, "the audit passes", func() bool { return s.a.admin(http.MethodGet, "/api/sales/drop/audit", "").get("ok") == "true" })
}

func oneOrderToAPass(t *testing.T) {
	s := startSaleRoom(t, "open", 5, "room", "{capacity: 1}", "per_buyer", "3")
	s.a.sale("drop").has(t, "place_url", dropPlace)
	s.visitor().join("").is(t, http.StatusUnauthorized, "unauthenticated")
	ann := s.signedIn("ann")
	ann.askToken(`{"join": false}`).is(t, http.StatusNotFound, "no_place")

	// With no line, a token comes at once. It promises no more time than the pass is sure of.
	first := ann.askToken(`{"quantity": 2}`).is(t, http.StatusCreated, "")
	if left := time.Until(first.moment("expires_at")); left > 5500*time.Millisecond {
		t.Errorf("the token of a pass whose ticket has not come back lasts %v", left)
	}
	second := ann.askToken("").is(t, http.StatusCreated, "")
	if until := ann.poll().moment("until"); !second.moment("expires_at").Equal(until) {
		t.Errorf("the pass lasts until %v, and its token is %s", until, second)
	}

	bob := s.signedIn("bob")
	bob.address = "203.0.113.9" // which an allow rule exempts from everything else
	for range 2 {
		bob.askToken("").is(t, http.StatusTooManyRequests, "in_line").has(t, "place_url", dropPlace)
	}
	s.awaitCounts(1, 1)

	if got := s.b.purchase("drop", first.get("token"), `{"quantity": 3}`); got.won() {
		t.Fatalf("a pass for two units bought three: %s", got)
	}
	order := s.b.purchase("drop", first.get("token"), `{"quantity": 2}`).is(t, http.StatusAccepted, "")
	s.a.purchase("drop", first.get("token"), "").is(t, http.StatusOK, "").has(t, "id", order.get("id"))
	if got := s.a.purchase("drop", second.get("token"), ""); got.won() {
		t.Fatalf("one pass made a second order: %s", got)
	}

	bob.awaitTurn()
	ann.awaitPlace("code", "no_place")
	ann.join(`{"quantity": 2}`).is(t, http.StatusConflict, "buyer_limit_reached")
	ann.join("").has(t, "state", string(room.Waiting))
	bob.buy()
	ann.awaitTurn()
	ann.buy()
	s.wantAudit()
	s.a.admin(http.MethodGet, "/api/sales/drop", "").has(t, "remaining", "1")
}

func returnedUnit(t *testing.T) {
	s := startSaleRoom(t, "open", 1)
	ann := s.admitAnn("")
	bob, cat := s.waitingFor("bob", ""), s.waitingFor("cat", "")
	bob.awaitPlace("[state,remaining,sold_out]", `["waiting",0,false]`) // the unit is only set aside
	order := ann.buy().get("id")
	bob.awaitPlace("[state,remaining,sold_out]", `["waiting",0,true]`)
	s.b.awaitState("drop", "sold_out")
	script := s.signedIn("script").via(s.b)
	if got := script.askToken("").is(t, http.StatusConflict, "sold_out"); got.setsTicket() {
		t.Errorf("a request for a token took a place in a sale that is sold out: %v", got.Header)
	}

	storedBuyers(t, s.sqlite(), 1)
	s.a.admin(http.MethodPost, "/api/sales/drop/orders/"+order+"/cancel", "").is(t, http.StatusOK, "")
	testkit.Eventually(t, "the unit is kept for a place", func() bool {
		if got := script.askToken(""); got.Status == http.StatusCreated {
			t.Fatalf("the fastest got the unit: %s", got)
		}
		cat.wantState(room.Waiting)
		return s.a.admin(http.MethodGet, "/api/rooms/drop", "").get("inside") == "1"
	})
	bob.awaitTurn()
	bob.buy()

	s.a.admin(http.MethodPost, "/api/sales/drop/restock", `{"total": 2}`).is(t, http.StatusOK, "")
	cat.awaitTurn()
	if got := s.a.admin(http.MethodPost, "/api/sales/drop/restock", `{"total": 1}`); got.Status != http.StatusConflict {
		t.Errorf("a restock took away a unit that was set aside: %s", got)
	}
	cat.buy()
	s.wantAudit()
}

func changedWant(t *testing.T) {
	s := startSaleRoom(t, "open", 0, "stock", "", "variants", scarceSizes, "per_buyer", "2", "room", "{capacity: 1}")
	s.signedIn("ann").join("").is(t, http.StatusBadRequest, "bad_request")
	s.signedIn("ann").join(`{"variant": "43"}`).is(t, http.StatusBadRequest, "bad_request")
	ann := s.admitAnn(`{"variant": "41"}`)
	bob, cat := s.waitingFor("bob", `{"variant": "41"}`), s.waitingFor("cat", `{"variant": "42"}`)
	dan := s.waitingFor("dan", `{"variant": "42"}`)
	s.awaitCounts(3, 1)

	// Bob's size is gone, so he is skipped. Once he wants another, he is still before Dan.
	ann.buy()
	cat.awaitTurn().has(t, "[variant,quantity]", `["42",1]`)
	bob.awaitPlace("sold_out", "true")
	bob.join(`{"variant": "42"}`).has(t, "[state,variant]", `["waiting","42"]`)
	bob.gateway.awaitOffer()
	cat.join(`{"quantity": 2}`).is(t, http.StatusConflict, "not_enough_stock")
	cat.buy()
	testkit.Eventually(t, "the earlier place gets the last unit", func() bool {
		dan.wantState(room.Waiting)
		return bob.poll().get("state") == string(room.Admitted)
	})
	bob.buy().has(t, "variant", "42")
	dan.awaitPlace("sold_out", "true")
	s.wantAudit()
}

func ticketOfAnotherBuyer(t *testing.T) {
	s := startSaleRoom(t, "open", 1)
	ann := s.admitAnn("")
	thief := ann.copied()
	thief.buyer = "thief"
	thief.poll().is(t, http.StatusNotFound, "no_place")
	thief.askToken("").is(t, http.StatusTooManyRequests, "in_line")
	thief.leave()

	signedOut := ann.copied()
	signedOut.buyer = ""
	signedOut.askToken("").is(t, http.StatusUnauthorized, "unauthenticated")

	phone := s.signedIn("ann")
	phone.join("").has(t, "state", string(room.Admitted))
	s.awaitCounts(0, 1)
	phone.buy()
	ann.awaitPlace("code", "no_place")
}

func unusedPass(t *testing.T) {
	s := startSaleRoom(t, "open", 1, "room", "{stay: 3s}")
	began := time.Now()
	ann := s.admitAnn("")
	late := ann.token()
	bob := s.signedIn("bob")
	bob.join("").is(t, http.StatusOK, "")
	bob.awaitTurn()
	wantLasted(t, "an unused pass", began, 3*time.Second)
	s.a.purchase("drop", late, "").is(t, http.StatusForbidden, "token_expired")
	bob.buy()
}

func drawAtTheStart(t *testing.T) {
	const buyers, units = 40, 10
	s := startSaleRoom(t, "upcoming", units, "starts_at", timeYAML(time.Now().Add(time.Hour)))
	var line []*roomVisitor
	for i := range buyers {
		v := s.signedIn(fmt.Sprint("buyer-", i))
		v.askToken("").is(t, http.StatusTooManyRequests, "in_line")
		v.wantState(room.BeforeDraw)
		line = append(line, v)
	}
	start := wholeSecondSoon()
	s.Sales = []string{saleYAML("drop", units, "room", "true", "starts_at", timeYAML(start))}
	s.reloadBoth()
	s.awaitCounts(buyers-units, units)
	wantLasted(t, "the time before the draw", start, 0)

	var winners []int
	testkit.Eventually(t, "every unit is bought", func() bool {
		for i, v := range line {
			if v.poll().get("state") == string(room.Admitted) {
				v.buy()
				v.awaitPlace("code", "no_place")
				winners = append(winners, i)
			}
		}
		return len(winners) >= units
	})
	// That the first ten win a fair draw has a chance of one in 847 million.
	if fmt.Sprint(winners) == "[0 1 2 3 4 5 6 7 8 9]" || len(storedBuyers(t, s.sqlite(), units)) != units {
		t.Errorf("the winners are %v", winners)
	}
	s.wantAudit()
}

func roomOfAnOpenSale(t *testing.T) {
	s := startSaleRoom(t, "open", 1)
	terms := func(more string) string {
		return fmt.Sprintf(`{"title": "Drop", "price": "1", "currency": "EUR", "stock": 1, "starts_at": %s, "ends_at": %s%s}`,
			timeYAML(testsBegan.Add(-time.Hour)), timeYAML(testsBegan.Add(time.Hour)), more)
	}
	s.a.admin(http.MethodPut, "/api/sales/with", terms(`, "room": {"stay": "1m"}`)).is(t, http.StatusCreated, "")
	s.a.admin(http.MethodPut, "/api/sales/with", terms(`, "room": {"capacity": 7}`)).is(t, http.StatusOK, "")
	testkit.Eventually(t, "the room has its new capacity", func() bool { return s.b.admin(http.MethodGet, "/api/rooms/with", "").get("capacity") == "7" })
	s.a.admin(http.MethodPut, "/api/sales/without", terms("")).is(t, http.StatusCreated, "")
	for id, more := range map[string]string{"with": "", "without": `, "room": true`} {
		if got := s.a.admin(http.MethodPut, "/api/sales/"+id, terms(more)); got.Status != http.StatusConflict {
			t.Errorf("the sale %s a room got %s", id, got)
		}
	}
	s.b.awaitState("without", "open")
	s.b.request(http.MethodPost, "/_flash/rooms/without/place", "", buyerHeader, "ann").is(t, http.StatusNotFound, "unknown_room")
	s.b.buy("without", "ann").is(t, http.StatusAccepted, "")
}
