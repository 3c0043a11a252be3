package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

// drawn lists the entrants as `raffle verify` orders them. The entrant with the number N is at N-1 in entrants.
func (n *node) drawn(entrants []string) (order []string) {
	t := n.site.t
	t.Helper()
	out, errOut, code := run(t, "raffle", "verify", "http://"+n.Address+"/_flash/sales/raffle/raffle", "--json")
	if code != 0 {
		t.Fatalf("verify failed: %s", errOut)
	}
	for _, number := range gjson.Get(out, "order").Array() {
		order = append(order, entrants[number.Int()-1])
	}
	return order
}

func (n *node) enterAll(count int, name, body string) (entrants []string) {
	n.site.t.Helper()
	for i := range count {
		entrants = append(entrants, fmt.Sprint(name, i))
		n.entry(http.MethodPut, entrants[i], body).is(n.site.t, http.StatusOK, "")
	}
	return entrants
}

func TestARaffleFromItsEntriesToItsEnd(t *testing.T) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		s, shop := newSite(t), new(webhookLog)
		receiver := httptest.NewServer(shop)
		t.Cleanup(receiver.Close)
		s.Database, s.Orders = database.URL(), fmt.Sprintf(", webhook: {url: %q, secret: whsec_%032d}", receiver.URL, 0)
		n := s.start()
		r := n.declareRaffle(3, "sku", `"SNK"`, "pay_within", `"1h"`, "checkout_url", `"/cart?add={sku}"`)
		n.awaitRaffle("open")
		seedHash := n.sale("raffle").get("raffle.seed_hash")

		n.entry(http.MethodGet, "fan-0", "").is(t, http.StatusNotFound, "no_entry")
		entrants := n.enterAll(8, "fan-", "")
		if again := n.entry(http.MethodPut, "fan-2", "{}"); again.get("[number,state,order]") != `[3,"entered",null]` {
			t.Fatalf("entering again gave %s", again)
		}
		n.entry(http.MethodDelete, "fan-7", "").is(t, http.StatusNoContent, "")
		n.entry(http.MethodGet, "fan-7", "").is(t, http.StatusNotFound, "no_entry")
		n.request(http.MethodGet, "/_flash/sales/raffle/raffle", "").is(t, http.StatusConflict, "not_started")
		if got := r.status("[entries,seed]"); got != "[7,null]" {
			t.Fatalf("before the draw the operator sees %s", got)
		}

		r.start(0)
		n.awaitRaffle("drawn")
		r.await("won", "3")
		order := n.drawn(entrants)
		if len(order) != 7 || slices.Contains(order, "fan-7") {
			t.Fatalf("the draw has %v", order)
		}
		for i, buyer := range order {
			if want := map[bool]string{true: "won", false: "waitlisted"}[i < 3]; n.entry(http.MethodGet, buyer, "").get("state") != want {
				t.Errorf("%s was drawn at %d, and has not %s", buyer, i+1, want)
			}
		}
		n.entry(http.MethodPut, "late", "").is(t, http.StatusConflict, "entries_closed")
		n.entry(http.MethodDelete, order[3], "").is(t, http.StatusConflict, "entries_closed")
		n.entry(http.MethodPut, order[3], "").is(t, http.StatusOK, "") // a repeat whose answer was lost

		out, _, code := run(t, "raffle", "verify", "http://"+n.Address+"/_flash/sales/raffle/raffle", "--seed-hash", seedHash,
			"--entry", n.entry(http.MethodGet, order[4], "").get("number"))
		if code != 0 || !strings.Contains(out, "Its position in the draw is 5. It is waitlisted, with 1 ahead of it.") {
			t.Errorf("verify printed %q", out)
		}

		first := n.entry(http.MethodGet, order[0], "")
		n.admin(http.MethodPost, "/api/sales/raffle/orders/"+first.get("order.id")+"/cancel", "").is(t, http.StatusOK, "")
		n.awaitEntry(order[3], "won")
		r.await("won", "4")
		wins, page := r.events("0")
		if len(wins) != 4 || page.get("done") != "false" || wins[3].Get("[type,buyer_id,sku,order.payment_url]").Raw != `["raffle.won","`+order[3]+`","SNK","/cart?add=SNK"]` {
			t.Fatalf("the shop reads %s", page)
		}
		n.admin(http.MethodPost, "/api/buyers/erase", `{"buyer_id": "`+order[6]+`"}`).is(t, http.StatusConflict, "conflict")

		n.admin(http.MethodPost, "/api/sales/raffle/extend", `{"ends_at": "now"}`).is(t, http.StatusOK, "")
		n.awaitEntry(order[6], "lost")
		r.await("[won,waiting,lost]", "[4,0,3]")
		losses, page := r.events(page.get("after"))
		if len(losses) != 3 || page.get("done") != "true" || losses[0].Get("[type,order]").Raw != `["raffle.lost",null]` {
			t.Fatalf("after the end the shop reads %s", page)
		}
		n.admin(http.MethodGet, "/api/sales/raffle/report", "").has(t, "[buyers,unmet_demand]", "[7,3]")
		testkit.Eventually(t, "the webhook has the same events", func() bool { return len(shop.read()) >= 7 })
		for _, event := range slices.Concat(wins, losses) {
			if !slices.ContainsFunc(shop.read(), func(call webhookCall) bool {
				return call.id == event.Get("id").Str && call.event == event.Get("type").Str && call.buyer == event.Get("buyer_id").Str
			}) {
				t.Errorf("the webhook lacks %s", event)
			}
		}

		for _, buyer := range []string{order[0], order[6], "fan-7"} {
			if erased := n.admin(http.MethodPost, "/api/buyers/erase", `{"buyer_id": "`+buyer+`"}`); erased.get("entries") != "1" {
				t.Fatalf("erasing %s gave %s", buyer, erased)
			}
			if keys := s.redis.KeysWith(t, buyer); len(keys) > 0 || database.Number(t, "SELECT COUNT(*) FROM flashgate_entries WHERE buyer_id = '"+buyer+"'") > 0 {
				t.Errorf("%s is still in the database or in %v", buyer, keys)
			}
			n.entry(http.MethodGet, buyer, "").is(t, http.StatusNotFound, "no_entry")
		}
		if audit := n.admin(http.MethodGet, "/api/sales/raffle/audit", ""); audit.get("ok") != "true" {
			t.Errorf("the audit says %s", audit)
		}
	})
}

func TestOthersBuyAVariantOnlyOnceItsListIsEmpty(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	backend := testkit.FreeAddress(t)
	var nodes []*node
	for _, roles := range []string{"worker", "backend", "gateway"} {
		n := s.newNode()
		n.Roles, n.Extra = roles, fmt.Sprintf("backend: {listen: %q, url: \"http://%s\"}", backend, backend)
		nodes = append(nodes, n.start())
	}
	worker, n := nodes[0], nodes[2]
	r := worker.declareRaffle(0, "stock", "", "per_buyer", "2", "variants", `[{"id": "42", "stock": 3}, {"id": "43", "stock": 3}]`)
	n.awaitRaffle("open")
	n.entry(http.MethodPut, "ann", "").is(t, http.StatusBadRequest, "bad_request")
	n.entry(http.MethodPut, "ann", `{"variant": 42, "quantity": 3}`).is(t, http.StatusConflict, "buyer_limit_reached")
	n.entry(http.MethodDelete, "ann", "").is(t, http.StatusNoContent, "")
	n.request(http.MethodPut, raffleEntryPath, `{"variant": 42}`).is(t, http.StatusUnauthorized, "unauthenticated")
	entrants := append(n.enterAll(2, "pair-", `{"variant": 42, "quantity": 2}`), n.enterAll(1, "single-", `{"variant": 42}`)...)
	n.entry(http.MethodPut, "single-0", `{"variant": 43}`).is(t, http.StatusOK, "")

	for name, change := range map[string][]string{
		"raffle cannot be removed": {"raffle", ""}, "per_buyer cannot be lowered": {"per_buyer", "1"}, "keeps its variants": {"variants", `[{"id": "42", "stock": 3}]`},
	} {
		if got := r.edit(change...); got.Status != http.StatusConflict || !strings.Contains(got.Body, name) {
			t.Errorf("an edit that would void entries gave %s", got)
		}
	}
	worker.admin(http.MethodDelete, "/api/sales/raffle", "").is(t, http.StatusConflict, "conflict")

	r.start(0)
	n.awaitRaffle("drawn")
	testkit.Eventually(t, "the variant for which nobody waits is released", func() bool { return n.sale("raffle").get("variants.1.entrants_only") == "" })
	pairs := slices.DeleteFunc(n.drawn(entrants), func(buyer string) bool { return buyer == "single-0" })
	n.awaitEntry(pairs[0], "won")
	n.awaitEntry(pairs[1], "waitlisted")
	n.askToken("raffle", "other", "42").is(t, http.StatusConflict, "entrants_only")
	n.purchase("raffle", n.token("raffle", "other", "43"), "").is(t, http.StatusAccepted, "")

	worker.admin(http.MethodPost, "/api/sales/raffle/restock", `{"variant": "42", "total": 5}`).is(t, http.StatusOK, "")
	if won := n.awaitEntry(pairs[1], "won"); won.get("order.quantity") != "2" {
		t.Fatalf("the next on the list has %s", won)
	}
	testkit.Eventually(t, "the last unit is for anybody", func() bool { return n.askToken("raffle", "another", "42").Status == http.StatusCreated })
}

func TestWinnersAreServedAtTheRateAndARefusedOneMakesWay(t *testing.T) {
	t.Parallel()
	s, shop := newEmbeddedSite(t), new(webhookLog)
	receiver := httptest.NewServer(shop)
	t.Cleanup(receiver.Close)
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%032d}", receiver.URL, 0)
	n := s.start()
	r := n.declareRaffle(1, "raffle", raffleJSON("4/1s"))
	n.awaitRaffle("open")
	refused := n.enterAll(6, unwanted, "")
	n.admin(http.MethodPost, "/api/sales/raffle/pause", "").is(t, http.StatusOK, "")
	r.start(0)
	testkit.Eventually(t, "the draw is held", func() bool { return r.status("seed") != "" })
	if got := n.entry(http.MethodGet, refused[0], ""); got.get("state") != "entered" || n.sale("raffle").get("remaining") != "1" {
		t.Fatalf("in a paused sale an entry is %s", got)
	}

	began := time.Now()
	n.admin(http.MethodPost, "/api/sales/raffle/restock", `{"total": 6}`).is(t, http.StatusOK, "")
	n.admin(http.MethodPost, "/api/sales/raffle/resume", "").is(t, http.StatusOK, "")
	r.await("lost", "6")
	if took := time.Since(began); took < time.Second {
		t.Errorf("six orders at 4 a second took %s", took)
	}
	n.awaitEntry(refused[0], "lost")
	if slices.ContainsFunc(shop.read(), func(call webhookCall) bool { return call.event == "raffle.won" }) {
		t.Error("the shop was told of a win whose order it had refused")
	}
}

func TestARaffleIsDrawnUnderItsTiers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Buyer = byCookieJWT
	n := s.start()
	r := n.declareRaffle(4, "tiers", `[{"name": "barred", "where": {"claim:roles": "member"}, "chances": "none"},
		{"name": "vip", "where": {"claim:roles": "vip"}, "chances": "first"}, {"name": "new", "where": {"claim:created_at": {"newer_than": "7d"}}, "chances": "last"}]`)
	n.awaitRaffle("open")
	send := func(method, buyer string, claims jwt.MapClaims) answer {
		return untilAnswered(s, func() answer {
			return n.request(method, raffleEntryPath, "", "Cookie", "session="+jwtWith(buyer, claims))
		})
	}
	inParallel(500, 50, func(i int) { send(http.MethodPut, fmt.Sprint("scalper-", i), asNew).is(t, http.StatusOK, "") })
	// Its account is old enough by now, but was not when the raffle opened.
	send(http.MethodPut, "patient", jwt.MapClaims{"created_at": testsBegan.Add(-7*24*time.Hour - time.Minute).Unix()}).is(t, http.StatusOK, "")
	send(http.MethodPut, "barred", asMember).is(t, http.StatusForbidden, "not_eligible")
	customers := []string{"ann", "bob", "cy", "di"}
	for _, buyer := range customers {
		send(http.MethodPut, buyer, asCustomer).is(t, http.StatusOK, "")
	}
	send(http.MethodPut, "vip", asVIP).is(t, http.StatusOK, "")

	r.start(0)
	n.awaitRaffle("drawn")
	r.await("won", "4")
	send(http.MethodGet, "vip", asNew).has(t, "state", "won")
	n.admin(http.MethodPost, "/api/sales/raffle/restock", `{"total": 5}`).is(t, http.StatusOK, "")
	r.await("[won,waiting]", "[5,501]")
	n.admin(http.MethodGet, "/api/sales/raffle/raffle", "").has(t, "[entries.500,wishes.0.chances]", `[1,"last"]`)
	for _, buyer := range customers {
		send(http.MethodGet, buyer, asCustomer).has(t, "state", "won")
	}
	if shown := send(http.MethodGet, "scalper-0", asNew).has(t, "state", "waitlisted"); shown.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("an entry may be cached: %v", shown.Header)
	}
}

func TestVerifyRefusesADrawThatDoesNotHold(t *testing.T) {
	t.Parallel()
	n := newEmbeddedSite(t).start()
	r := n.declareRaffle(1, "raffle", fmt.Sprintf(`{"opens_at": %s}`, jsonTime(testsBegan.Add(4*time.Hour))))
	n.awaitRaffle("upcoming")
	n.entry(http.MethodPut, "ann", "").is(t, http.StatusConflict, "entries_not_open")
	r.edit("raffle", raffleJSON("off")).is(t, http.StatusOK, "")
	n.awaitRaffle("open")
	n.enterAll(2, "fan-", "")
	r.start(0)
	n.awaitRaffle("drawn")
	published := n.admin(http.MethodGet, "/api/sales/raffle/raffle", "").is(t, http.StatusOK, "")
	if strings.Contains(published.Body, "fan-") || published.Body != n.request(http.MethodGet, "/_flash/sales/raffle/raffle", "").Body {
		t.Fatalf("the published draw is %s", published)
	}
	for _, c := range []struct {
		text, want string
		flags      []string
	}{
		{strings.Replace(published.Body, published.get("seed"), "CHOSEN", 1), "does not have the hash", nil},
		{published.Body, "not the one that you give", []string{"--seed-hash", strings.Repeat("0", 64)}},
		{published.Body, "has no entry 3", []string{"--entry", "3"}},
	} {
		file := filepath.Join(t.TempDir(), "draw.json")
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, errOut, code := run(t, append([]string{"raffle", "verify", file}, c.flags...)...); code != 1 || !strings.Contains(errOut, c.want) {
			t.Errorf("verify ended with %d and %q; want %q", code, errOut, c.want)
		}
	}
}

func TestOldEntriesAreErased(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Orders = ", keep_buyers: 1s"
	n := s.start()
	r := n.declareRaffle(0)
	n.awaitRaffle("open")
	n.enterAll(3, "zoe-", "")
	r.start(-30 * time.Minute) // files are not scrubbed near an opening
	n.awaitRaffle("drawn")
	if count(t, s.sqlite(), "SELECT COUNT(*) FROM flashgate_entries WHERE buyer_id LIKE 'zoe-%'") != 3 {
		t.Fatal("an entry that can still win was erased")
	}
	n.admin(http.MethodPost, "/api/sales/raffle/extend", `{"ends_at": "now"}`).is(t, http.StatusOK, "")
	testkit.Eventually(t, "no store names an entrant", func() bool {
		return len(s.redis.KeysWith(t, "zoe-"))+len(testkit.FilesWith(t, "zoe-", s.folder, n.dataDir())) == 0
	})
}
