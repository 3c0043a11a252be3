package e2e

import (
	"net/http"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/room"
)

func TestAPassInFrontOfTheShop(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"any request keeps a pass from idling":   idlePass,
		"a pass lasts no longer than stay":       overstayedPass,
		"a pass is replaced unnoticed":           passReplacedUnnoticed,
		"leave ends a pass ten seconds later":    leftPass,
		"a copied ticket shares one quota":       quotaOfAPass,
		"clients that drop cookies fill nothing": droppedCookies,
	})
}

// wantPassEnded checks that no gateway honours a well-signed ticket any more, while the room is full.
func (s *roomSite) wantPassEnded(v *roomVisitor) {
	s.t.Helper()
	began := time.Now()
	for _, gateway := range []*node{s.a, s.b} {
		v.copied().via(gateway).awaitPlace("code", "no_place")
		v.copied().via(gateway).open("/").is(s.t, http.StatusTooManyRequests, "in_line")
	}
	wantLasted(s.t, "the news of the pass's end", began, 0)
}

func idlePass(t *testing.T) {
	const idle = 3 * time.Second
	s := startShopRoom(t, "capacity: 1, idle: 3s, stay: off", "{name: checkout, match: {path: [/, /checkout]}, room: drop}")
	holder, next := s.inside(), s.lineUp(1)[0]
	holder.poll().has(t, "until", "")
	var lastRequest time.Time
	for began := time.Now(); time.Since(began) < 2*idle; time.Sleep(100 * time.Millisecond) {
		lastRequest = time.Now()
		holder.via(s.b).open("/about").is(t, http.StatusOK, "")
		next.wantState(room.Waiting)
	}
	next.awaitTurn()
	wantLasted(t, "an idle pass", lastRequest, idle)
	s.wantPassEnded(holder)
}

func overstayedPass(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, stay: 4s")
	began := time.Now()
	holder, next := s.inside(), s.lineUp(1)[0]
	until := holder.poll().moment("until")
	if until.Sub(began) < 3800*time.Millisecond || time.Until(until) > 4200*time.Millisecond {
		t.Errorf("a pass from %v lasts until %v", began, until)
	}
	s.awaitCounts(1, 1)
	testkit.Eventually(t, "a busy pass ends", func() bool { return holder.copied().via(s.b).open("/").code() == "in_line" })
	wantLasted(t, "a busy pass", began, 4*time.Second)
	next.awaitTurn()
	s.wantPassEnded(holder)
}

func passReplacedUnnoticed(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, stay: 1s")
	v, tickets := s.visitor(), map[string]bool{}
	testkit.Eventually(t, "the visitor has had four passes", func() bool {
		v.via([]*node{s.a, s.b}[len(tickets)%2]).send(http.MethodPost, "/cart", "id=1").is(t, http.StatusOK, "")
		tickets[v.ticket()] = true
		return len(tickets) == 4
	})
}

func leftPass(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, leave: {path: /done/**}", "{name: whole-shop, room: drop, unless: {path: /done/**}}")
	holder, next := s.inside(), s.lineUp(1)[0]
	next.open("/done/1").is(t, http.StatusOK, "") // which costs a place nothing
	left := time.Now()
	holder.open("/done/2").is(t, http.StatusOK, "")
	testkit.Eventually(t, "the next is let in", func() bool {
		holder.copied().via(s.b).open("/done/2").is(t, http.StatusOK, "") // which does not put the end off
		time.Sleep(100 * time.Millisecond)
		return next.poll().get("state") == string(room.Admitted)
	})
	wantLasted(t, "a pass after leave", left, 10*time.Second)
	s.wantPassEnded(holder)
}

func quotaOfAPass(t *testing.T) {
	s := startShopRoom(t, "capacity: 2", wholeShop, "{name: per-pass, match: {path: /cart}, key: pass, limit: 2/1h}")
	holder, other := s.inside(), s.inside()
	borrower := holder.copied().via(s.b)
	borrower.address, other.address = "203.0.113.9", holder.address
	holder.open("/cart").is(t, http.StatusOK, "")
	borrower.open("/cart").is(t, http.StatusOK, "")
	borrower.open("/cart").is(t, http.StatusTooManyRequests, "rate_limited")
	holder.open("/cart").is(t, http.StatusTooManyRequests, "rate_limited")
	other.open("/cart").is(t, http.StatusOK, "")

	// Waiting uses up no quota, and the ticket from before the turn shares that of its pass.
	next := s.lineUp(1)[0]
	for range 3 {
		next.open("/cart").is(t, http.StatusTooManyRequests, "in_line")
	}
	saved := next.copied()
	holder.leave()
	next.awaitTurn()
	next.open("/cart").is(t, http.StatusOK, "")
	saved.open("/cart").is(t, http.StatusOK, "")
	next.open("/cart").is(t, http.StatusTooManyRequests, "rate_limited")
}

func droppedCookies(t *testing.T) {
	s := startShopRoom(t, "capacity: 2")
	holder := s.inside()
	began := time.Now()
	s.visitor().open("/").is(t, http.StatusOK, "")
	for range 20 {
		s.visitor().open("/")
	}
	person := s.visitor()
	person.join("").is(t, http.StatusOK, "")
	person.awaitTurn()
	wantLasted(t, "a pass whose ticket never came back", began, 5*time.Second)
	holder.wantState(room.Admitted)

	// Their places are no line.
	holder.leave()
	s.awaitCounts(0, 1)
	s.visitor().open("/").is(t, http.StatusOK, "")
}
