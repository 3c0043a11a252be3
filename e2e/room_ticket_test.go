package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/internal/token"
	"flashgate/room"
)

func TestARoomsTickets(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"a bad ticket is none":                      badTickets,
		"a place outlives a change of secret":       ticketsAndANewSecret,
		"no CDN stores what is behind a room":       repliesBehindARoom,
		"another origin's page may hold a ticket":   ticketsAcrossOrigins,
		"another site cannot replace a ticket":      formOfAnotherSite,
		"a ticket reaches neither log nor listings": ticketsStayOutOfLogs,
	})
}

// resealed is a ticket of the room drop, changed and sealed with any secret for any room.
func resealed(t *testing.T, text, newSecret, roomID string, change func(*room.Ticket)) string {
	var ticket room.Ticket
	if valid, _ := token.NewSigner([]string{secret}).ReadTicket(token.TicketScope("drop"), []byte(text), &ticket); !valid {
		t.Fatalf("%q is no ticket", text)
	}
	change(&ticket)
	return string(token.NewSigner([]string{newSecret}).AppendTicket(nil, token.TicketScope(roomID), &ticket))
}

func badTickets(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, rate_per_ip: off")
	pass := s.inside().ticket()
	s.lineUp(1)
	s.awaitCounts(1, 1)
	same := func(*room.Ticket) {}
	ask := func(path, ticket string) []answer {
		return []answer{s.a.request(http.MethodGet, path, "", room.TicketHeader, ticket), s.b.request(http.MethodGet, path, "", "Cookie", dropCookie+"="+ticket)}
	}
	for _, got := range ask("/", resealed(t, pass, secret, "drop", same)) {
		got.is(t, http.StatusOK, "")
	}

	for name, ticket := range map[string]string{
		"forged":         resealed(t, pass, "a-guess-at-the-secret-of-the-shop", "drop", same),
		"another room's": resealed(t, pass, secret, "other", same),
		"expired":        resealed(t, pass, secret, "drop", func(ticket *room.Ticket) { ticket.Expires = time.Now().Add(-time.Minute).UnixMilli() }),
		"oversized":      pass + strings.Repeat("A", 3000),
		"cut short":      pass[:len(pass)-1],
		"not base64":     "%00<b>é",
		"empty":          "",
	} {
		for _, got := range ask(dropPlace, ticket) {
			if got.code() != "no_place" {
				t.Errorf("a poll with a ticket that is %s got %s", name, got)
			}
		}
		for _, got := range ask("/", ticket) {
			if got.code() != "in_line" || !got.setsTicket() {
				t.Errorf("a request with a ticket that is %s got %s, and should have taken a place", name, got)
			}
		}
		s.a.request(http.MethodDelete, dropPlace, "", room.TicketHeader, ticket).is(t, http.StatusNoContent, "")
		s.a.request(http.MethodGet, "/", "", room.TicketHeader, ticket, "Cookie", dropCookie+"="+ticket+"; "+dropCookie+"="+pass).is(t, http.StatusOK, "")
	}
	s.awaitCounts(1, 1)
}

func ticketsAndANewSecret(t *testing.T) {
	const newSecret = "a-new-secret-of-more-than-32-characters"
	s := startShopRoom(t, "capacity: 1")
	holder, line := s.inside(), s.lineUp(2)
	s.Secret = "[" + newSecret + ", " + secret + "]"
	s.reloadBoth()
	holder.open("/").is(t, http.StatusOK, "")
	line[1].wantState(room.Waiting)

	s.Secret = newSecret
	s.reloadBoth()
	holder.open("/").is(t, http.StatusOK, "")
	line[1].poll().has(t, "[state,ahead]", `["waiting",1]`)
	line[0].poll().is(t, http.StatusNotFound, "no_place")
}

func repliesBehindARoom(t *testing.T) {
	s := newRoomSite(t)
	s.useShop(func(w http.ResponseWriter, _ *http.Request) {
		s.shopRequests.Add(1)
		w.Header().Set("Cache-Control", "public, s-maxage=60")
		w.Header().Set("Surrogate-Control", "max-age=60")
		w.Header().Set("CDN-Cache-Control", "max-age=60")
	})
	s.describe("capacity: 2", wholeShop, "{name: products, match: {path: /product}, cache: {for: 1h, skip_cookies: []}}")
	s.startBoth()
	first, second := s.visitor().via(s.a), s.visitor().via(s.a)
	for i, got := range []answer{first.open("/product"), second.open("/product"), first.open("/product"), first.open("/cart")} {
		control, isNew := got.is(t, http.StatusOK, "").Header.Get("Cache-Control"), i < 2
		if got.setsTicket() != isNew || !strings.Contains(control, "private") || isNew && !strings.Contains(control, "no-store") ||
			strings.Contains(control, "public") || got.Header.Get("Surrogate-Control")+got.Header.Get("CDN-Cache-Control") != "" {
			t.Errorf("reply %d has %v", i, got.Header)
		}
	}
	if first.ticket() == second.ticket() || s.shopRequests.Load() != 3 { // the page's first request, its fetch, and the cart
		t.Errorf("the shop got %d requests, and the tickets are %q and %q", s.shopRequests.Load(), first.ticket(), second.ticket())
	}
	s.visitor().via(s.a).open("/product").is(t, http.StatusTooManyRequests, "in_line") // although the page is in the cache
}

func ticketsAcrossOrigins(t *testing.T) {
	const app = "https://app.example"
	s := newRoomSite(t)
	s.describe("capacity: 1")
	s.Extra += "cors: {origins: [" + app + "]}"
	s.startBoth()
	for _, path := range []string{"/api/cart", dropPlace} {
		got := s.visitor().send(http.MethodOptions, path, "", "Origin", app, "Access-Control-Request-Method", "DELETE", "Access-Control-Request-Headers", "flash-ticket")
		if got.Status != http.StatusNoContent || got.setsTicket() || !strings.Contains(strings.ToLower(got.Header.Get("Access-Control-Allow-Headers")), "flash-ticket") {
			t.Errorf("the preflight for %s got %d and %v", path, got.Status, got.Header)
		}
	}
	holder := s.visitor()
	passed := holder.open("/api/cart", "Origin", app).is(t, http.StatusOK, "")
	holder.wantState(room.Admitted)
	for _, got := range []answer{passed, s.visitor().open("/api/cart", "Origin", app), s.visitor().send(http.MethodPost, dropPlace, "", "Origin", app)} {
		if !got.setsTicket() || !strings.Contains(strings.Join(got.Header.Values("Access-Control-Expose-Headers"), ","), room.TicketHeader) {
			t.Errorf("the app cannot read its ticket in %v", got.Header)
		}
	}
	if got := s.visitor().send(http.MethodPost, dropPlace, "", "Origin", "https://other.example"); got.Header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("an origin that is not listed can read %v", got.Header)
	}
}

func formOfAnotherSite(t *testing.T) {
	s := startShopRoom(t, "capacity: 1")
	s.inside()
	fromElsewhere := []string{"Sec-Fetch-Site", "cross-site", "Origin", "https://other.example"}
	for path, code := range map[string]string{"/cart": "in_line", dropPlace: "denied"} {
		if got := s.visitor().send(http.MethodPost, path, "", fromElsewhere...); got.code() != code || got.setsTicket() {
			t.Errorf("a form sent to %s got %s with %v", path, got, got.Header)
		}
	}
	if link := s.visitor().open("/", "Sec-Fetch-Site", "cross-site"); !link.setsTicket() {
		t.Errorf("a link from another site took no place: %v", link.Header)
	}
}

func ticketsStayOutOfLogs(t *testing.T) {
	s := newRoomSite(t)
	s.describe("capacity: 1")
	s.Extra += "log: {level: debug, access: true}"
	s.a.start()
	holder, next := s.visitor().via(s.a), s.visitor().via(s.a)
	holder.open("/").is(t, http.StatusOK, "")
	holder.open("/", room.TicketHeader, holder.ticket()).is(t, http.StatusOK, "")
	next.open("/", "Accept", "text/html")
	tickets := []string{holder.ticket(), next.ticket()}
	holder.leave()
	next.awaitTurn()
	next.open("/last").is(t, http.StatusOK, "")
	testkit.Eventually(t, "the last request is logged", func() bool { return strings.Contains(s.a.Output(), "/last") })
	shown := s.a.Output() + s.a.admin(http.MethodGet, "/api/rooms", "").Body + s.a.admin(http.MethodGet, "/metrics", "").Body
	for _, ticket := range append(tickets, next.ticket()) {
		if strings.Contains(shown, ticket) {
			t.Errorf("the ticket %q is in:\n%s", ticket, shown)
		}
	}
}
