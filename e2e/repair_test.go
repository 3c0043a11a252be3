package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
	"flashgate/internal/token"
)

func (n *node) awaitOrder(saleID, order, state string) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, "an order of "+saleID+" is "+state, func() bool {
		return n.request(http.MethodGet, "/_flash/sales/"+saleID+"/orders/"+order, "").get("state") == state
	})
}

func TestStoppingStoresAllThatTheEmbeddedStoreHolds(t *testing.T) {
	t.Parallel()
	for name, databaseWorks := range map[string]bool{"into a database that works": true, "or fails loudly": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEmbeddedSite(t)
			arrived, _ := stallingShop(t, s)
			s.Orders, s.Extra = ", rate: 1/1h", "shutdown: {timeout: 200ms}"
			n, db := startWithSale(s, 40), s.sqlite()
			if !databaseWorks {
				if _, err := db.Exec("CREATE TRIGGER broken BEFORE INSERT ON flashgate_orders BEGIN SELECT RAISE(ABORT, 'no'); END"); err != nil {
					t.Fatal(err)
				}
			}
			for i := range 40 {
				n.orderOf(fmt.Sprint("buyer-", i))
			}
			go n.request(http.MethodGet, "/slow", "")
			<-arrived
			n.Signal(syscall.SIGTERM)
			code, stored := n.ExitCode(t), count(t, db, "SELECT COUNT(*) FROM flashgate_orders")
			if databaseWorks && (code != 0 || stored != 40) {
				t.Errorf("exit %d with %d of 40 orders stored", code, stored)
			}
			if !databaseWorks && (code == 0 || !strings.Contains(n.Output(), "40 accepted orders are not known to be stored")) {
				t.Errorf("exit %d, and the orders that are left are not told", code)
			}
			if _, err := db.Exec("DROP TRIGGER IF EXISTS broken"); err != nil {
				t.Fatal(err)
			}
			n.start().awaitState("drop", "sold_out")
			storedBuyers(t, db, 40)
		})
	}
}

func TestChangesThatRedisForgotAreMadeAgainOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := startWithSale(s, 2)
	second := s.start()
	cancelled, paid := n.orderOf("ann"), n.orderOf("bob")
	n.awaitOrder("drop", paid, "confirmed")
	s.redis.Do(t, "save")
	n.operate(0, "", "orders", "cancel", "drop", cancelled)
	n.operate(0, "", "orders", "paid", "drop", paid)
	db := s.sqlite()
	testkit.Eventually(t, "the outbox is empty", func() bool { return count(t, db, "SELECT COUNT(*) FROM flashgate_outbox") == 0 })

	s.redis.Restart(t)
	n.awaitOrder("drop", paid, "paid")
	n.awaitOrder("drop", cancelled, "cancelled")
	// The changes are made again while the sale still waits for the journals.
	n.awaitAdmin("drop", "[state,remaining]", `["open",1]`)
	n.awaitState("drop", "open")
	n.orderOf("cat")
	n.operate(0, "", "sale", "audit", "drop")
	const series = `flashgate_repaired_orders_total{kind="forgotten_change"}`
	if repaired := n.metric(series) + second.metric(series); repaired != 2 || !strings.Contains(n.Output()+second.Output(), "had forgotten changes") {
		t.Errorf("%v orders are counted as repaired, want 2 and a line in the log", repaired)
	}
}

func TestATryThatItsCallerGaveUpOnMakesNoOrder(t *testing.T) {
	t.Parallel()
	for name, roles := range map[string][]string{"in one process": {""}, "with the backend apart": {"worker", "backend", "gateway"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, port := newSite(t), testkit.FreePort(t)
			s.Sales = []string{saleYAML("drop", 5)}
			apart := len(roles) > 1
			relay := testkit.StartRelay(t, map[bool]int{false: s.redis.Port, true: port}[apart])
			url := "redis://" + testkit.Address(relay.Port)
			if apart {
				url, s.Extra = s.redis.URL(), fmt.Sprintf(`backend: {listen: %q, url: "http://%s"}`, testkit.Address(port), testkit.Address(relay.Port))
			}
			s.Redis = fmt.Sprintf("{url: %q, timeout: 1s}", url)
			var n *node
			for _, role := range roles {
				n = s.newNode()
				n.Roles = role
				n.start()
			}
			n.awaitState("drop", "open")
			issued := n.askToken("drop", "ann", "")
			text, order := issued.get("token"), path.Base(issued.get("order_url"))

			arrived, deliver := relay.HoldRequest(map[bool]string{false: order, true: text}[apart])
			testkit.Eventually(t, "a try is held up until its caller gives up", func() bool {
				n.purchase("drop", text, "").is(t, http.StatusServiceUnavailable, "unavailable")
				return len(arrived) > 0
			})
			deliver()
			if s.redis.Client.HExists(t.Context(), faultKeys.Orders, order).Val() {
				t.Error("the try made an order")
			}
			testkit.Eventually(t, "the same token wins", func() bool { return n.purchase("drop", text, "").won() })
		})
	}
}

// declareDrop makes the sale "drop" through the API. more is further JSON fields, each with a comma after it.
func declareDrop(n *node, stock int, more string) {
	n.site.t.Helper()
	n.admin(http.MethodPut, "/api/sales/drop", fmt.Sprintf(`{"title": "t", "price": "1", "currency": "EUR", "stock": %d, %s
		"starts_at": "2020-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z"}`, stock, more)).is(n.site.t, http.StatusCreated, "")
}

func (n *node) rehearsalToken(buyer string) string {
	n.site.t.Helper()
	pass, _ := token.NewSigner([]string{secret}).Issue(nil, token.RehearsalScope("drop"), token.Grant{Buyer: buyer, ExpiresAt: time.Now().Add(time.Hour)})
	return n.request(http.MethodPost, "/_flash/sales/drop/tokens", "", token.RehearsalHeader, string(pass)).is(n.site.t, http.StatusCreated, "").get("token")
}

func TestARealSaleUnderARehearsalsIDStartsAfresh(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n, other := s.start(), s.start()
	declare := func(stock int, more string) {
		declareDrop(n, stock, more)
		n.awaitState("drop", "open")
		other.awaitState("drop", "open")
	}
	declare(2, `"rehearsal": true,`)
	winner, loser := n.rehearsalToken("ann"), n.rehearsalToken("dan")
	n.purchase("drop", winner, "").is(t, http.StatusAccepted, "")
	other.purchase("drop", n.rehearsalToken("bob"), "").is(t, http.StatusAccepted, "")
	n.awaitState("drop", "sold_out")
	other.awaitState("drop", "sold_out")
	n.admin(http.MethodDelete, "/api/sales/drop", "").is(t, http.StatusNoContent, "")

	declare(3, "")
	for i, gateway := range []*node{n, other} {
		gateway.purchase("drop", winner, "").is(t, http.StatusForbidden, "token_expired")
		gateway.purchase("drop", loser, "").is(t, http.StatusForbidden, "token_expired")
		gateway.awaitOrder("drop", gateway.orderOf([]string{"ann", "bob"}[i]), "confirmed")
	}
	n.awaitAdmin("drop", "remaining", "1")
	n.operate(0, "", "sale", "audit", "drop")
}

func TestFaultOfAnyMasterLeavesTheOthersSalesWhole(t *testing.T) {
	t.Parallel()
	for dead := range 2 {
		t.Run(fmt.Sprint("master ", dead), func(t *testing.T) {
			t.Parallel()
			cluster, s := testkit.RedisSetup{}.StartCluster(t), newEmbeddedSite(t)
			s.Redis, s.Orders = fmt.Sprintf("{url: %q, mode: cluster}", cluster.Settings().URL), ", rate: 100/1s"
			n, ids := s.start(), map[bool]string{}
			for i := 0; len(ids) < 2; i++ {
				ids[cluster.MasterOf(fmt.Sprint("s", i)) == cluster.Nodes[dead]] = fmt.Sprint("s", i)
			}
			for _, id := range ids {
				n.admin(http.MethodPut, "/api/sales/"+id, `{"title": "t", "price": "1", "currency": "EUR", "stock": 1, "pay_within": "1s",
					"starts_at": "2020-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z"}`).is(t, http.StatusCreated, "")
				n.awaitState(id, "open")
			}
			cluster.Nodes[dead].Kill()

			alive := ids[false]
			for _, buyer := range []string{"ann", "bob"} {
				n.awaitState(alive, "open")
				n.awaitOrder(alive, n.buy(alive, buyer).is(t, http.StatusAccepted, "").get("id"), "expired")
				if shown := n.admin(http.MethodGet, "/api/sales", ""); shown.get(`sales.#(id=="`+alive+`").redis_error`) != "" {
					t.Errorf("the list of sales is %s", shown)
				}
				// The second buyer meets a process that has never seen the cluster whole.
				n.Kill()
				n.start()
			}
		})
	}
}

// slowWebhook answers one call for each value that it is sent, and counts the calls for the sale "drop".
func slowWebhook(t *testing.T, s *site) (answers chan struct{}, calls *atomic.Int64) {
	answers, calls = make(chan struct{}), new(atomic.Int64)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); gjson.GetBytes(body, "data.sale_id").Str == "drop" {
			calls.Add(1)
			<-answers
		}
	}))
	t.Cleanup(receiver.Close)
	t.Cleanup(func() { close(answers) })
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%032d, timeout: 1m, parallel: 4}", receiver.URL, 0)
	return answers, calls
}

func TestWaitingEventsShowAndHoldUpNoOtherSale(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	answers, calls := slowWebhook(t, s)
	s.Sales = []string{saleYAML("drop", 100), saleYAML("other", 1)}
	n := s.start()
	n.awaitState("other", "open")
	n.awaitState("drop", "open")
	inParallel(100, 8, func(i int) { n.buy("drop", fmt.Sprint("buyer-", i)) })
	n.awaitAdmin("drop", "waiting_events", "100")
	order := n.buy("other", "ann").is(t, http.StatusAccepted, "").get("id")
	n.awaitAdmin("other", "waiting_events", "1")

	n.operate(0, "100 waiting, the oldest for", "sale", "show", "drop")
	if oldest, err := time.Parse(time.RFC3339, n.admin(http.MethodGet, "/api/sales/drop", "").get("oldest_event_at")); err != nil || oldest.Before(testsBegan) {
		t.Errorf("the oldest event is of %v (%v)", oldest, err)
	}
	testkit.Eventually(t, "the metrics show the events", func() bool {
		return n.metric(`flashgate_waiting_events{sale="drop"}`) == 100 && n.metric(`flashgate_waiting_events_age_seconds{sale="drop"}`) > 0
	})

	for range 3 {
		answers <- struct{}{}
	}
	n.awaitOrder("other", order, "confirmed")
	if calls.Load() > 4+3 {
		t.Errorf("%d calls of the busy sale went first", calls.Load())
	}
	testkit.Eventually(t, "the gauge falls", func() bool { return n.metric(`flashgate_waiting_events{sale="other"}`) == 0 })
}
