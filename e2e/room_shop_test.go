package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
	"flashgate/room"
)

func TestARoomInFrontOfTheShop(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"no line, no room":                          noLineNoRoom,
		"places are let in in order of arrival":     orderOfArrival,
		"a place that was away keeps its position":  awayAndBack,
		"rate paces admissions":                     pacedAdmissions,
		"everybody passes outside the room's hours": roomHours,
		"a reload keeps the line":                   reloadedRoom,
		"an address has few places in the draw":     drawPerAddress,
		"an address takes few places":               ratePerAddress,
		"a buyer has one place":                     onePlacePerBuyer,
		"allow and unless skip the room":            skippedRoom,
		"a browser's requests take one place":       parallelFirstRequests,
		"the line is told the shop's stock":         shopsOwnStock,
	})
}

func noLineNoRoom(t *testing.T) {
	s := startShopRoom(t, "capacity: 2")
	first, second := s.visitor(), s.visitor()
	if got := first.open("/product").is(t, http.StatusOK, ""); got.Body != "the shop" || first.ticket() == "" {
		t.Fatalf("got %s with %v", got, got.Header)
	}
	second.send(http.MethodPost, "/cart", "id=1").is(t, http.StatusOK, "")
	for _, v := range []*roomVisitor{first.via(s.a), first.via(s.b), second.via(s.a), second.via(s.b)} {
		if got := v.open("/product").is(t, http.StatusOK, ""); got.setsTicket() {
			t.Errorf("a pass got another ticket: %v", got.Header)
		}
	}

	third := s.visitor()
	refusal := third.send(http.MethodPost, "/cart", "id=1").is(t, http.StatusTooManyRequests, "in_line").has(t, "place_url", dropPlace)
	if seconds, _ := strconv.Atoi(refusal.Header.Get("Retry-After")); seconds < 1 || refusal.Header.Get("Cache-Control") != "private, no-store" {
		t.Errorf("the refusal has %v", refusal.Header)
	}
	page := third.open("/product", "Accept", "text/html")
	if page.Status != http.StatusTooManyRequests || !strings.HasPrefix(page.Header.Get("Content-Type"), "text/html") || page.Header.Get("Cache-Control") != "private, no-store" {
		t.Errorf("a browser gets %d with %v", page.Status, page.Header)
	}
	first.leave()
	third.awaitTurn()
	if served := s.shopRequests.Load(); served != 6 {
		t.Errorf("the shop got %d requests; 6 had a pass, and none is replayed", served)
	}

	second.leave()
	s.awaitCounts(0, 1)
	s.visitor().open("/product").is(t, http.StatusOK, "")
}

func orderOfArrival(t *testing.T) {
	s := startShopRoom(t, "capacity: 1")
	holder, line := s.inside(), s.lineUp(6)
	s.awaitCounts(6, 1)
	for position, v := range line {
		v.wantState(room.Waiting).has(t, "ahead", strconv.Itoa(position))
		v.join("").has(t, "ahead", strconv.Itoa(position))
		v.via(s.a).open("/").is(t, http.StatusTooManyRequests, "in_line")
	}
	line[2].leave()
	line = slices.Delete(line, 2, 3)

	for len(line) > 0 {
		holder.leave()
		s.awaitCounts(len(line)-1, 1)
		// The slot is kept for the first in line, however long the others ask before it does.
		for _, later := range line[1:] {
			later.via(s.a).wantState(room.Waiting)
			later.via(s.b).open("/").is(t, http.StatusTooManyRequests, "in_line")
		}
		s.visitor().open("/").is(t, http.StatusTooManyRequests, "in_line")
		holder, line = line[0], line[1:]
		// A visitor without JavaScript never polls, and only loads the page again.
		testkit.Eventually(t, "the first in line gets the page", func() bool { return holder.open("/").Body == "the shop" })
		if len(line) > 0 {
			line[len(line)-1].awaitPlace("ahead", strconv.Itoa(len(line)-1))
		}
	}
}

func awayAndBack(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, grace: 3s")
	holder, line := s.inside(), s.lineUp(3)
	sleeper, second, third := line[0], line[1], line[2]
	if poll := gjson.Get(sleeper.poll().Body, "poll_seconds").Float(); poll <= 0 || poll > 1.5 {
		t.Errorf("poll_seconds is %v, with a grace of 3s", poll)
	}
	awaitPresent := func(visitors ...*roomVisitor) {
		testkit.Eventually(t, "exactly those who ask are present", func() bool {
			for _, v := range visitors {
				v.wantState(room.Waiting)
			}
			return s.a.admin(http.MethodGet, "/api/rooms/drop", "").get("waiting") == strconv.Itoa(len(visitors))
		})
	}
	awaitPresent(sleeper, second, third)
	awaitPresent(second, third)
	holder.leave()
	second.awaitTurn()
	awaitPresent(third)

	sleeper = sleeper.via(second.gateway)
	sleeper.wantState(room.Waiting).has(t, "ahead", "0")
	awaitPresent(sleeper, third)
	second.leave()
	testkit.Eventually(t, "the place that came back is let in", func() bool {
		third.wantState(room.Waiting)
		return sleeper.poll().get("state") == string(room.Admitted)
	})
}

func pacedAdmissions(t *testing.T) {
	s := startShopRoom(t, "capacity: 100, rate: 2/4s")
	began := time.Now()
	s.visitor().open("/").is(t, http.StatusOK, "")
	s.visitor().open("/").is(t, http.StatusOK, "")
	for i, v := range []*roomVisitor{s.visitor(), s.visitor()} {
		v.join("").is(t, http.StatusOK, "")
		v.awaitTurn()
		wantLasted(t, "the wait for an admission", began, time.Duration(i+1)*2*time.Second)
	}
}

func roomHours(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, starts_at: "+timeYAML(time.Now().Add(time.Hour)))
	wantOff := func(state room.State) {
		t.Helper()
		for range 4 {
			v := s.visitor()
			if got := v.open("/").is(t, http.StatusOK, ""); got.setsTicket() || got.Header.Get("Cache-Control") != "" {
				t.Errorf("a room that is off adds %v", got.Header)
			}
			v.join("").has(t, "[state,ticket]", `["`+string(state)+`"]`)
		}
	}
	wantOff(room.Admitted)

	starts := wholeSecondSoon()
	s.describe("capacity: 1, starts_at: " + timeYAML(starts))
	s.reloadBoth()
	holder := s.visitor()
	testkit.Eventually(t, "the room starts", func() bool { return holder.open("/").is(t, http.StatusOK, "").setsTicket() })
	wantLasted(t, "the time before the start", starts, 0)
	holder.wantState(room.Admitted)
	time.Sleep(time.Until(starts.Add(200 * time.Millisecond))) // by then the other gateway's clock has passed it too
	waiting := s.lineUp(1)[0]

	ends := wholeSecondSoon()
	s.describe("capacity: 1, starts_at: " + timeYAML(starts) + ", ends_at: " + timeYAML(ends))
	s.reloadBoth()
	waiting.via(s.a).awaitPlace("state", string(room.Over))
	wantLasted(t, "the time before the end", ends, 0)
	waiting.via(s.b).awaitPlace("state", string(room.Over))
	waiting.open("/").is(t, http.StatusOK, "")
	wantOff(room.Over)
}

func reloadedRoom(t *testing.T) {
	s := startShopRoom(t, "capacity: 1")
	holder, line := s.inside(), s.lineUp(3)
	s.awaitCounts(3, 1)
	s.describe("capacity: 2, title: Spring drop, idle: 10m", "{name: renamed, room: drop}")
	s.reloadBoth()
	line[0].awaitTurn()
	s.awaitCounts(2, 2)
	line[2].awaitPlace("ahead", "1")

	// A lower capacity throws nobody out.
	s.describe("capacity: 1")
	s.reloadBoth()
	holder.open("/").is(t, http.StatusOK, "")
	line[0].open("/").is(t, http.StatusOK, "")
	holder.leave()
	s.awaitCounts(2, 1)
	line[0].leave()
	line[1].awaitTurn()

	s.Extra = ""
	s.reloadBoth()
	line[2].poll().is(t, http.StatusNotFound, "unknown_room")
	line[2].open("/").is(t, http.StatusOK, "")
}

func drawPerAddress(t *testing.T) {
	const keys = "capacity: 1, draw_per_ip: 2, draw_at: "
	s := startShopRoom(t, keys+timeYAML(time.Now().Add(time.Hour)))
	var inDraw, shared []*roomVisitor
	enter := func(address string) *roomVisitor {
		v := s.visitor()
		v.address = address
		v.open("/").is(t, http.StatusTooManyRequests, "in_line")
		v.wantState(room.BeforeDraw).has(t, "ahead", "")
		return v
	}
	for i := range 8 {
		// One IPv6 network counts as one address.
		shared = append(shared, enter(fmt.Sprintf("2001:db8:0:%x::1", i)))
	}
	for i := range 18 {
		inDraw = append(inDraw, enter(fmt.Sprint("203.0.113.", i)))
	}

	// The room is paused, so that the positions can be read.
	s.a.admin(http.MethodPost, "/api/rooms/drop/pause", "").is(t, http.StatusOK, "")
	draw := wholeSecondSoon()
	s.describe(keys + timeYAML(draw))
	s.reloadBoth()
	positionsOf := func(visitors []*roomVisitor) (positions []int64) {
		for _, v := range visitors {
			testkit.Eventually(t, "the place has a position", func() bool { return v.poll().get("ahead") != "" })
			positions = append(positions, gjson.Get(v.wantState(room.Waiting).Body, "ahead").Int())
		}
		return positions
	}
	drawn := positionsOf(inDraw)
	wantLasted(t, "the time before the draw", draw, 0)
	if slices.IsSorted(drawn) {
		t.Errorf("the draw left the order of arrival: %v", drawn)
	}
	// Two of the shared address's places are in the draw, and the others behind it.
	ofShared := slices.Sorted(slices.Values(positionsOf(shared)))
	all := slices.Concat(slices.Sorted(slices.Values(slices.Concat(drawn, ofShared[:2]))), ofShared[2:], positionsOf(s.lineUp(2)))
	for want, got := range all {
		if got != int64(want) {
			t.Fatalf("those in the draw, those over draw_per_ip and those who came later have the positions %v", all)
		}
	}

	s.describe(keys + timeYAML(time.Now().Add(time.Hour)))
	s.a.write()
	s.a.awaitLog("its draw_at cannot change", 1)
	s.a.admin(http.MethodPost, "/api/rooms/drop/resume", "").is(t, http.StatusOK, "")
	inDraw[slices.Index(drawn, slices.Min(drawn))].via(s.a).awaitTurn()
}

func ratePerAddress(t *testing.T) {
	s := startShopRoom(t, "capacity: 3, rate_per_ip: 2/24h")
	neighbour := func() *roomVisitor {
		v := s.visitor()
		v.address = "203.0.113.9"
		return v
	}
	for range 3 {
		v := neighbour()
		v.open("/").is(t, http.StatusOK, "") // with no line, nothing is counted
		v.wantState(room.Admitted)
	}
	first := neighbour()
	first.open("/").is(t, http.StatusTooManyRequests, "in_line")
	neighbour().join("").has(t, "state", "waiting")
	for _, refusal := range []answer{neighbour().open("/"), neighbour().open("/"), neighbour().join(""), neighbour().join("")} {
		if refusal.is(t, http.StatusTooManyRequests, "rate_limited"); refusal.setsTicket() || refusal.Header.Get("Retry-After") == "" {
			t.Errorf("the refusal has %v", refusal.Header)
		}
	}
	first.join("").has(t, "[state,ahead]", `["waiting",0]`)
	first.address = "198.51.100.1" // as a phone's does
	first.poll().has(t, "[state,ahead]", `["waiting",0]`)
	s.visitor().join("").has(t, "[state,ahead]", `["waiting",2]`)
}

func onePlacePerBuyer(t *testing.T) {
	s := startShopRoom(t, "capacity: 1, one_place_per: buyer")
	holder := s.inside() // nobody has to sign in while there is no line
	for _, refusal := range []answer{s.visitor().open("/"), s.visitor().join("")} {
		if refusal.is(t, http.StatusUnauthorized, "unauthenticated"); refusal.setsTicket() {
			t.Errorf("a visitor who is signed out got a ticket: %v", refusal.Header)
		}
	}
	ann, annsPhone, annsTablet, bob := s.signedIn("ann"), s.signedIn("ann"), s.signedIn("ann"), s.signedIn("bob")
	ann.join("").has(t, "ahead", "0")
	annsPhone.open("/").is(t, http.StatusTooManyRequests, "in_line")
	annsPhone.poll().has(t, "ahead", "0")
	bob.join("").has(t, "ahead", "1")
	bob.wantState(room.Waiting)
	s.awaitCounts(2, 1)

	holder.leave()
	annsPhone.awaitTurn()
	ann.awaitTurn()
	annsTablet.open("/").is(t, http.StatusOK, "")
	s.awaitCounts(1, 1)
	annsTablet.leave()
	bob.awaitTurn()
	s.wantPassEnded(ann)
}

func skippedRoom(t *testing.T) {
	s := startShopRoom(t, "capacity: 1",
		"{name: office, match: {ip: 203.0.113.0/24}, action: allow}",
		"{name: closed, match: {path: /closed}, action: deny}",
		"{name: whole-shop, room: drop, unless: [{path: [/wc-api/**, /blog/**]}, {where: {query:wc-api: {present: true}}}]}",
		"{name: comments, match: {methods: POST, path: /blog/**}, room: drop}")
	holder, office := s.inside(), s.visitor()
	office.address = "203.0.113.9"
	for _, got := range []answer{office.open("/"), s.visitor().open("/wc-api/paid"), s.visitor().open("/?wc-api=paid"), s.visitor().open("/blog/1")} {
		if got.is(t, http.StatusOK, ""); got.setsTicket() {
			t.Errorf("a request that skips the room got a ticket: %v", got.Header)
		}
	}
	s.visitor().open("/_flash/sales").is(t, http.StatusOK, "")
	s.visitor().open("/closed").is(t, http.StatusForbidden, "denied")
	holder.send(http.MethodPost, "/blog/1", "").is(t, http.StatusOK, "")

	first := s.visitor()
	first.send(http.MethodPost, "/blog/1", "").is(t, http.StatusTooManyRequests, "in_line")
	first.open("/wc-api/../cart").is(t, http.StatusTooManyRequests, "in_line")
	first.poll().has(t, "ahead", "0")
	s.visitor().join("").has(t, "ahead", "1")
}

func parallelFirstRequests(t *testing.T) {
	s := startShopRoom(t, "capacity: 2")
	const agent = "Mozilla/5.0 (X11; Linux x86_64)"
	// The requests count as parallel only within a second, which a loaded machine can miss.
	burst := func(status int) (tickets int) {
		browser, got := s.visitor(), make([]answer, 6)
		began := time.Now()
		inParallel(len(got), len(got), func(i int) { got[i] = browser.copied().open(fmt.Sprint("/tab/", i), "User-Agent", agent) })
		for _, one := range got {
			if one.Status != status {
				t.Errorf("a parallel request got %s, want %d", one, status)
			}
			if one.setsTicket() {
				tickets++
				browser.cookies[dropCookie] = one.Header.Get(room.TicketHeader)
			}
		}
		if tickets < 1 || tickets > 1+int(time.Since(began)/time.Second) {
			t.Fatalf("a browser's parallel requests got %d tickets", tickets)
		}
		browser.poll().is(t, http.StatusOK, "")
		return tickets
	}
	if burst(http.StatusOK) == 1 {
		s.inside()
	}
	places := burst(http.StatusTooManyRequests)

	for _, fields := range [][]string{
		{"Sec-Fetch-Dest", "script", "Accept", "*/*"}, {"Sec-Fetch-Dest", "font"}, {"Accept", "image/avif,image/webp,*/*"}, {"Accept", "text/css,*/*;q=0.1"},
	} {
		if got := s.visitor().open("/asset", append(fields, "User-Agent", agent)...); got.Status != http.StatusTooManyRequests || got.setsTicket() {
			t.Errorf("a request with %v got %d and %v", fields, got.Status, got.Header)
		}
	}

	// Two people behind one router, with the same browser, ask for the same page.
	router := s.visitor()
	for i, person := range []*roomVisitor{router.copied(), router.copied()} {
		person.open("/product", "User-Agent", agent).is(t, http.StatusTooManyRequests, "in_line")
		person.poll().has(t, "ahead", strconv.Itoa(places+i))
	}
}

func shopsOwnStock(t *testing.T) {
	var document atomic.Pointer[string]
	var fetches atomic.Int64
	document.Store(new(`{"stock": {"units": 7}, "is_in_stock": true}`))
	s := newRoomSite(t)
	s.useShop(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/products/10" {
			return
		}
		if fetches.Add(1); r.Method != http.MethodGet || r.Header.Get("Cookie") != "" {
			t.Errorf("the stock was fetched by %s with %v", r.Method, r.Header)
		}
		if *document.Load() == "" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprint(w, *document.Load())
	})
	s.describe("capacity: 1, stock: {path: /api/products/10, field: stock.units}")
	holder := s.startBoth().inside()
	s.awaitCounts(0, 1)
	if fetches.Load() > 0 {
		t.Error("the stock was fetched while nobody waited")
	}

	began, waiting := time.Now(), s.lineUp(1)[0]
	const figures = "[remaining,sold_out]"
	waiting.awaitPlace(figures, "[7,false]")
	document.Store(new(""))
	waiting.awaitPlace(figures, "[false]")
	waiting.gateway.awaitLog("the shop's stock could not be read", 1)
	document.Store(new(`{"stock": {"units": 0}, "is_in_stock": true}`))
	waiting.awaitPlace(figures, "[0,true]")

	s.describe("capacity: 1, stock: {path: /api/products/10, field: is_in_stock, sold_out: false}")
	s.reloadBoth()
	waiting.awaitPlace(figures, "[false]")
	document.Store(new(`{"is_in_stock": false}`))
	waiting.awaitPlace(figures, "[0,true]")
	if took := time.Since(began); fetches.Load() > 1+int64(took/(2*time.Second)) {
		t.Errorf("the stock was fetched %d times in %v", fetches.Load(), took)
	}

	holder.leave()
	waiting.awaitTurn() // the shop sells other things too
}
