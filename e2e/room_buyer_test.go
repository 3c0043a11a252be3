package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"flashgate/room"
)

const byLookup = "{lookup: {path: /me, field: id}}"

func TestARoomWithOnePlacePerBuyer(t *testing.T) {
	subtests := map[string]func(*testing.T){
		"a guest's pass is that guest's":          passOfAGuest,
		"a pass outlasts a lookup that fails":     passWithoutLookups,
		"an app polls without credentials":        pollOfAnApp,
		"finding a place again is not counted":    placeFoundAgain,
		"a sale's rate guards the shop's lookups": countedLookups,
		"an address's share depends on who it is": addressDefaults,
	}
	for _, way := range []struct {
		name, buyer string
		signIn      func(v *roomVisitor, buyer string)
	}{
		{"header", "{header: {name: " + buyerHeader + ", from: [127.0.0.1]}}", func(v *roomVisitor, buyer string) { v.buyer = buyer }},
		{"lookup", byLookup, func(v *roomVisitor, buyer string) { v.cookies["session"] = buyer }},
		{"jwt", "{jwt: {secret: " + secret + ", cookie: session}}", func(v *roomVisitor, buyer string) {
			if v.cookies["session"] = ""; buyer != "" {
				v.cookies["session"], _ = jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": buyer}).SignedString([]byte(secret))
			}
		}},
	} {
		subtests["the browser's next user inherits nothing, by "+way.name] = func(t *testing.T) { nextUser(t, way.buyer, way.signIn) }
	}
	sideBySide(t, subtests)
}

// sessions is a shop whose cookie "session" is the buyer's id.
type sessions struct {
	lookups atomic.Int64
	down    atomic.Bool
}

func (s *roomSite) useSessions() *sessions {
	shop := new(sessions)
	s.useShop(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/me" {
			return
		}
		if shop.lookups.Add(1); shop.down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		} else if session, err := r.Cookie("session"); err == nil {
			fmt.Fprintf(w, `{"id": %q}`, session.Value)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return shop
}

func nextUser(t *testing.T, buyer string, signIn func(*roomVisitor, string)) {
	s := newRoomSite(t)
	shop := s.useSessions()
	s.Buyer = buyer
	s.describe("capacity: 1, one_place_per: buyer")
	holder, browser := s.startBoth().fillUp(), s.visitor()
	as := func(buyer string) *roomVisitor {
		v := browser.copied()
		signIn(v, buyer)
		return v
	}
	browser = as("ann")
	browser.join("").has(t, "ahead", "0")
	browser.wantState(room.Waiting)

	as("").open("/").is(t, http.StatusUnauthorized, "unauthenticated")
	as("bob").join("").has(t, "ahead", "1")
	as("bob").poll().is(t, http.StatusNotFound, "no_place")
	as("cat").leave()
	before := shop.lookups.Load()
	as("dan").poll()
	browser.via(s.a).poll().has(t, "ahead", "0")
	if browser.via(s.b).poll().has(t, "ahead", "0"); shop.lookups.Load() != before {
		t.Error("a poll caused a lookup")
	}

	holder.leave()
	browser.awaitTurn()
	if browser.open("/").is(t, http.StatusOK, ""); shop.lookups.Load() != before {
		t.Error("a new ticket caused a lookup")
	}
	as("").open("/").is(t, http.StatusUnauthorized, "unauthenticated")
	browser = as("eve")
	browser.open("/").is(t, http.StatusTooManyRequests, "in_line")
	browser.wantState(room.Waiting)
	as("ann").open("/").is(t, http.StatusOK, "") // although the browser has Eve's ticket by now
}

func passOfAGuest(t *testing.T) {
	s := newRoomSite(t)
	s.Buyer = "{guest: true}"
	s.describe("capacity: 1, one_place_per: buyer")
	guest := s.startBoth().fillUp()
	other := guest.copied()
	delete(other.cookies, "flashgate_guest")
	other.open("/").is(t, http.StatusTooManyRequests, "in_line")
	guest.open("/").is(t, http.StatusOK, "")
	s.visitor().open("/", room.TicketHeader, guest.ticket()).is(t, http.StatusOK, "") // an app has no cookies
}

func passWithoutLookups(t *testing.T) {
	s := newRoomSite(t)
	shop := s.useSessions()
	s.Buyer = byLookup
	s.describe("capacity: 1, one_place_per: buyer")
	ann := s.startBoth().visitor()
	ann.cookies["session"] = "ann"
	ann.open("/").is(t, http.StatusOK, "")
	shop.down.Store(true)
	ann.cookies["cart"] = "1"
	ann.open("/checkout").is(t, http.StatusOK, "")
}

func pollOfAnApp(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, one_place_per: buyer")
	s.inside()
	ticket := s.signedIn("ann").join("").get("ticket")
	s.visitor().open(dropPlace, room.TicketHeader, ticket).has(t, "state", string(room.Waiting))
	s.signedIn("bob").open(dropPlace, room.TicketHeader, ticket).is(t, http.StatusNotFound, "no_place")
}

func placeFoundAgain(t *testing.T) {
	s := startSaleRoom(t, "upcoming", 1, "starts_at", timeYAML(time.Now().Add(time.Hour)), "rate_per_ip", "2/1h", "room", "{rate_per_ip: 1/24h}")
	device := s.signedIn("ann")
	for range 5 {
		device.copied().join("").has(t, "state", string(room.BeforeDraw))
	}
	device.buyer = "bob"
	device.join("").has(t, "[code,shared_network]", `["rate_limited",true]`)
}

func countedLookups(t *testing.T) {
	s := newRoomSite(t)
	shop := s.useSessions()
	s.Buyer, s.a.Roles = byLookup, ""
	s.Sales = []string{saleYAML("drop", 1, "room", "true", "starts_at", timeYAML(time.Now().Add(time.Hour)), "rate_per_ip", "2/1h")}
	s.a.start().awaitState("drop", "upcoming")
	device := s.visitor().via(s.a)
	join := func(buyer string) answer {
		v := device.copied()
		v.cookies["session"] = buyer
		return v.join("")
	}
	for _, buyer := range []string{"ann", "ann", "ann", "bob", "ann"} {
		join(buyer).has(t, "state", string(room.BeforeDraw))
	}
	if join("cat").is(t, http.StatusTooManyRequests, "rate_limited"); shop.lookups.Load() != 2 {
		t.Errorf("the shop got %d lookups", shop.lookups.Load())
	}
}

func addressDefaults(t *testing.T) {
	for buyer, want := range map[string]string{byLookup: `["1000/10m","300"]`, "{guest: true}": `["300/10m","20"]`} {
		s := newSite(t)
		s.Buyer, s.Sales = buyer, []string{saleYAML("filed", 1, "room", "true")}
		n := s.start()
		n.awaitState("filed", "open")
		n.admin(http.MethodPut, "/api/sales/sent", fmt.Sprintf(`{"title": "Drop", "price": "1", "currency": "EUR", "stock": 1, "room": true,
			"starts_at": %s, "ends_at": %s}`, timeYAML(testsBegan), timeYAML(testsBegan.Add(time.Hour)))).is(t, http.StatusCreated, "")
		for _, id := range []string{"filed", "sent"} {
			n.admin(http.MethodGet, "/api/sales/"+id, "").has(t, "terms.room.[rate_per_ip,draw_per_ip]", want)
		}
	}
}
