package e2e

import (
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// winners records which buyer was given which order.
type winners struct {
	mu     sync.Mutex
	buyers map[string]string // by order id
}

func (w *winners) add(got answer, buyer string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.buyers == nil {
		w.buyers = map[string]string{}
	}
	w.buyers[got.get("id")] = buyer
}

func (w *winners) snapshot() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.buyers)
}

// storedBuyers waits for that many rows, and returns their buyers by order id.
func storedBuyers(t *testing.T, db *sql.DB, rows int) map[string]string {
	t.Helper()
	testkit.Eventually(t, "the orders are stored", func() bool {
		return count(t, db, "SELECT COUNT(*) FROM flashgate_orders") >= int64(rows)
	})
	result, err := db.Query("SELECT id, buyer_id FROM flashgate_orders WHERE state = 'confirmed'")
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	stored := map[string]string{}
	for result.Next() {
		var id, buyer string
		if err := result.Scan(&id, &buyer); err != nil {
			t.Fatal(err)
		}
		stored[id] = buyer
	}
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	return stored
}

// raceForStock lets a crowd race through two gateways for 200 units. All hold a token before the first buys.
func raceForStock(t *testing.T, s *site, buyers int) {
	const units = 200
	s.Sales = []string{saleYAML("0101", units, "rate_per_ip", "1000000/1s", "rate_per_product", "1000000/1s")}
	gateways := [2]*node{s.start(), s.start()}
	for _, gateway := range gateways {
		gateway.awaitState("0101", "open")
	}
	tokens := make([][]string, buyers)
	inParallel(buyers, 32, func(i int) {
		first := gateways[i%2].askToken("0101", fmt.Sprint("buyer-", i), "").get("token")
		switch tokens[i] = []string{first}; i % 5 {
		case 0: // a double click
			tokens[i] = append(tokens[i], first)
		case 1: // a second tab
			tokens[i] = append(tokens[i], gateways[i%2].askToken("0101", fmt.Sprint("buyer-", i), "").get("token"))
		}
	})

	var told winners
	var accepted atomic.Int64
	inParallel(buyers, 128, func(i int) {
		answers := make([]answer, len(tokens[i]))
		inParallel(len(answers), len(answers), func(click int) {
			answers[click] = gateways[(i+click)%2].purchase("0101", tokens[i][click], "")
		})
		for _, got := range answers {
			switch {
			case got.Status == http.StatusAccepted:
				accepted.Add(1)
				told.add(got, fmt.Sprint("buyer-", i))
			case got.won(), got.code() == "sold_out", got.code() == "buyer_limit_reached":
			default:
				t.Errorf("buyer %d got %s", i, got)
			}
		}
		if i%5 == 0 && answers[0].get("id") != answers[1].get("id") {
			t.Errorf("one token got two different answers: %s and %s", answers[0], answers[1])
		}
	})

	db := s.sqlite()
	if stored := storedBuyers(t, db, units); accepted.Load() != units || !maps.Equal(stored, told.snapshot()) {
		t.Errorf("%d were told 202, %d are stored, and the two differ; want the same %d", accepted.Load(), len(stored), units)
	}
	for query, want := range map[string]int64{
		"SELECT SUM(quantity) FROM flashgate_orders":            units,
		"SELECT COUNT(DISTINCT buyer_id) FROM flashgate_orders": units,
		"SELECT remaining FROM flashgate_stock":                 0,
	} {
		if got := count(t, db, query); got != want {
			t.Errorf("%s is %d; want %d", query, got, want)
		}
	}
}

func TestACrowdGetsExactlyTheStock(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	raceForStock(t, s, 10_000)
	testkit.Eventually(t, "the stream is trimmed", func() bool {
		return s.redis.Client.XLen(t.Context(), "flashgate:v1:sale:{0101}:stream").Val() == 0
	})
}

func TestOneBuyersParallelClicksTakeOneUnit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{saleYAML("a", 100)}
	gateway := s.start()
	gateway.awaitState("a", "open")

	var accepted atomic.Int64
	inParallel(150, 150, func(int) {
		if got := gateway.buy("a", "eager"); got.Status == http.StatusAccepted {
			accepted.Add(1)
		} else if got.code() != "buyer_limit_reached" {
			t.Errorf("a click got %s", got)
		}
	})
	if accepted.Load() != 1 {
		t.Fatalf("the clicks took %d units", accepted.Load())
	}
	for i := range 99 {
		gateway.buy("a", fmt.Sprint("other-", i)).is(t, http.StatusAccepted, "")
	}
	gateway.buy("a", "late").is(t, http.StatusConflict, "sold_out")
}

func TestAskingForMoreThanIsLeftKeepsTheSaleOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{saleYAML("a", 5, "per_buyer", "3", "price", `"0.10"`)}
	gateway := s.start()
	gateway.awaitState("a", "open")

	first := gateway.purchase("a", gateway.token("a", "first", ""), `{"quantity": 3}`).is(t, http.StatusAccepted, "")
	if first.get("total") != "0.30" {
		t.Errorf("the total is not exact: %s", first)
	}
	token := gateway.token("a", "second", "")
	gateway.purchase("a", token, `{"quantity": 3}`).is(t, http.StatusConflict, "not_enough_stock")
	testkit.Eventually(t, "2 units are shown", func() bool { return gateway.sale("a").get("remaining") == "2" })
	if state := gateway.sale("a").get("state"); state != "open" {
		t.Fatalf("the sale is %s", state)
	}
	gateway.purchase("a", token, `{"quantity": 2}`).is(t, http.StatusAccepted, "")
	gateway.awaitState("a", "sold_out")
}

func TestOneVariantSellingOutLeavesTheOthersOpen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{saleYAML("a", 0, "stock", "", "variants", `[{id: 42, title: EU 42, sku: S-42, stock: 1}, {id: 43, title: EU 43, stock: 2}]`)}
	gateway := s.start()
	gateway.awaitState("a", "open")

	gateway.askToken("a", "anyone", "").is(t, http.StatusBadRequest, "bad_request")
	gateway.askToken("a", "anyone", "44").is(t, http.StatusBadRequest, "bad_request")
	tooLate, otherSize := gateway.token("a", "slow", "42"), gateway.token("a", "tall", "43")
	gateway.purchase("a", gateway.token("a", "quick", "42"), "").is(t, http.StatusAccepted, "")
	testkit.Eventually(t, "size 42 is shown sold out", func() bool { return gateway.sale("a").get("variants.0.state") == "sold_out" })

	gateway.purchase("a", tooLate, "").is(t, http.StatusConflict, "sold_out")
	gateway.askToken("a", "slow", "42").is(t, http.StatusConflict, "sold_out")
	gateway.purchase("a", otherSize, "").is(t, http.StatusAccepted, "")
	gateway.purchase("a", gateway.token("a", "quick", "43"), "").is(t, http.StatusConflict, "buyer_limit_reached")
	if shown := gateway.sale("a"); shown.get("state") != "open" {
		t.Errorf("the sale is shown as %s", shown)
	}
	db := s.sqlite()
	storedBuyers(t, db, 2)
	if count(t, db, `SELECT COUNT(*) FROM flashgate_orders WHERE variant = '42' AND sku = 'S-42' AND total = '199.00'`) != 1 {
		t.Error("the row lacks the variant's columns")
	}
}

func TestAWinningTokenAlwaysReturnsItsOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales, s.Extra = []string{saleYAML("a", 2)}, "token_ttl: 3s"
	first, other := s.start(), s.start()
	first.awaitState("a", "open")
	other.awaitState("a", "open")

	issued := first.askToken("a", "winner", "").is(t, http.StatusCreated, "")
	made := first.purchase("a", issued.get("token"), "").is(t, http.StatusAccepted, "")
	if url := issued.get("order_url"); made.Header.Get("Location") != url || !strings.HasSuffix(url, "/"+made.get("id")) {
		t.Fatalf("order_url %s does not name the order %s", url, made)
	}
	stillWins := func(when string) {
		for _, gateway := range []*node{first, other} {
			if again := gateway.purchase("a", issued.get("token"), ""); again.Status != http.StatusOK || again.get("id") != made.get("id") {
				t.Fatalf("%s, the token got %s", when, again)
			}
		}
	}
	stillWins("at once")

	unused := first.askToken("a", "dawdler", "")
	expiry, _ := time.Parse(time.RFC3339, unused.get("expires_at"))
	testkit.Eventually(t, "the tokens expire", func() bool { return time.Now().After(expiry) })
	other.purchase("a", unused.get("token"), "").is(t, http.StatusForbidden, "token_expired")
	stillWins("after its expiry")

	other.buy("a", "last").is(t, http.StatusAccepted, "")
	first.awaitState("a", "sold_out")
	other.awaitState("a", "sold_out")
	stillWins("after the sell-out")

	first.admin(http.MethodPost, "/api/sales/a/extend", `{"ends_at":`+timeYAML(time.Now().Add(time.Second))+`}`).is(t, http.StatusOK, "")
	first.awaitState("a", "ended")
	other.awaitState("a", "ended")
	stillWins("after the end")
	other.purchase("a", unused.get("token"), "").is(t, http.StatusConflict, "ended")

	testkit.Eventually(t, "the order is confirmed", func() bool {
		return other.request(http.MethodGet, issued.get("order_url"), "").get("state") == "confirmed"
	})
	if own := other.request(http.MethodGet, "/_flash/sales/a/orders", "", buyerHeader, "winner"); own.get("orders.#.id") != `["`+made.get("id")+`"]` {
		t.Errorf("the winner's orders are %s", own)
	}
	if own := other.request(http.MethodGet, "/_flash/sales/a/orders", "", buyerHeader, "dawdler"); own.get("orders") != "[]" {
		t.Errorf("a loser's orders are %s", own)
	}
	other.request(http.MethodGet, unused.get("order_url"), "").is(t, http.StatusNotFound, "unknown_order")
}

func TestFaultOfANodeMidSaleLosesNothingAndRefillsNothing(t *testing.T) {
	t.Parallel()
	const units = 1500
	s := newSite(t)
	s.Sales = []string{saleYAML("a", units)}
	gateway := s.start()
	gateway.awaitState("a", "open")
	tokens := make([]string, 2*units)
	inParallel(len(tokens), 16, func(i int) { tokens[i] = gateway.askToken("a", fmt.Sprint("buyer-", i), "").get("token") })

	var told winners
	var accepted atomic.Int64
	answered := make([]bool, len(tokens))
	rush := func(killAt int64) {
		inParallel(len(tokens), 32, func(i int) {
			if answered[i] {
				return
			}
			got := gateway.purchase("a", tokens[i], "")
			if answered[i] = got.Err == nil; got.won() {
				told.add(got, fmt.Sprint("buyer-", i))
				if accepted.Add(1) == killAt {
					gateway.Kill()
				}
			}
		})
	}
	for _, killAt := range []int64{units / 3, 2 * units / 3} {
		rush(killAt)
		if !gateway.Exited() {
			t.Fatal("the node was not killed mid-sale")
		}
		client.CloseIdleConnections()
		gateway.start().awaitState("a", "open")
	}
	rush(0)

	if stored := storedBuyers(t, s.sqlite(), units); len(stored) != units || !maps.Equal(stored, told.snapshot()) {
		t.Errorf("%d orders were accepted and %d are stored; want the same %d", len(told.snapshot()), len(stored), units)
	}
	gateway.stop()
	client.CloseIdleConnections()
	gateway.start().awaitState("a", "sold_out")
}

func TestTheEmbeddedStoreIsRebuiltFromTheDatabase(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Sales, s.Orders = []string{saleYAML("a", 3)}, ", rate: 1/1h"
	gateway := s.start()
	gateway.awaitState("a", "open")
	gateway.buy("a", "takes the hour's one turn").is(t, http.StatusAccepted, "")
	won, unused := gateway.token("a", "first", ""), gateway.token("a", "second", "")
	made := gateway.purchase("a", won, "").is(t, http.StatusAccepted, "")
	// A clean stop stores what is still queued.
	gateway.stop()
	client.CloseIdleConnections()

	gateway.start().awaitState("a", "open")
	if again := gateway.purchase("a", won, "").is(t, http.StatusOK, ""); again.get("id") != made.get("id") {
		t.Errorf("after the restart the token got %s", again)
	}
	gateway.purchase("a", unused, "").is(t, http.StatusForbidden, "token_expired")
	gateway.buy("a", "first").is(t, http.StatusConflict, "buyer_limit_reached")
	gateway.buy("a", "second").is(t, http.StatusAccepted, "")
	gateway.awaitState("a", "sold_out")
	gateway.awaitLog("embedded", 1)
}

func TestRolesApart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	address := testkit.FreeAddress(t)
	s.Sales, s.Extra = []string{saleYAML("a", 1)}, fmt.Sprintf("backend: {listen: %q, url: %q}", address, "http://"+address)
	gateway, backend, worker := s.newNode(), s.newNode(), s.newNode()
	gateway.Roles, backend.Roles, worker.Roles = "gateway", "backend", "worker"

	gateway.start().sale("a").is(t, http.StatusServiceUnavailable, "unavailable")
	worker.start()
	gateway.awaitState("a", "open")
	issued, late := gateway.askToken("a", "买家 one", ""), gateway.token("a", "late", "")
	gateway.purchase("a", issued.get("token"), "").is(t, http.StatusServiceUnavailable, "unavailable")

	backend.start()
	direct := "http://" + address + "/v1/sales/a/orders"
	now := func() string { return fmt.Sprint(time.Now().UnixMilli()) }
	send(http.MethodPost, direct, "", "Flash-Token", late).is(t, http.StatusBadRequest, "bad_request")
	send(http.MethodPost, direct, "", "Flash-Token", "forged", "Flash-Began", now()).is(t, http.StatusForbidden, "invalid_token")
	send(http.MethodGet, direct, "", "Flash-Lookup", late).is(t, http.StatusForbidden, "invalid_token")
	made := gateway.purchase("a", issued.get("token"), "").is(t, http.StatusAccepted, "")
	send(http.MethodPost, direct, "", "Flash-Token", late, "Flash-Began", now()).is(t, http.StatusConflict, "sold_out")

	backend.stop()
	backend.start()
	gateway.purchase("a", issued.get("token"), "").is(t, http.StatusOK, "")
	testkit.Eventually(t, "the order is confirmed", func() bool {
		return gateway.request(http.MethodGet, issued.get("order_url"), "").get("state") == "confirmed"
	})
	if own := gateway.request(http.MethodGet, "/_flash/sales/a/orders", "", buyerHeader, "买家 one"); own.get("orders.0.id") != made.get("id") {
		t.Errorf("the buyer's orders are %s", own)
	}
}
