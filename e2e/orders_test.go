package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

const hookSecret = "whsec_dHdlbnR5LWZvdXIgYnl0ZXMgb3IgbW9yZQ=="

// moodyShop answers its webhook at random, and reports payment for a third of the orders that it accepts.
type moodyShop struct {
	t        *testing.T
	verifier *standardwebhooks.Webhook
	workers  []*node
	paying   sync.WaitGroup

	mu       sync.Mutex
	random   *rand.Rand
	ids      map[string]string // the webhook-id of each "order type"
	eventOf  map[string]string // the reverse
	payments map[string]int    // the last status that a payment got
}

func (m *moodyShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // its worker was killed
	}
	order, kind, id := gjson.GetBytes(body, "data.id").Str, gjson.GetBytes(body, "type").Str, r.Header.Get("Webhook-Id")
	event := order + " " + kind
	m.mu.Lock()
	if err := m.verifier.Verify(body, r.Header); err != nil || m.ids[event] != "" && m.ids[event] != id || m.eventOf[id] != "" && m.eventOf[id] != event {
		m.t.Errorf("%s came as %s, and before as %q; signature: %v", event, id, m.ids[event], err)
	}
	m.ids[event], m.eventOf[id] = id, event
	mood := m.random.IntN(100)
	m.mu.Unlock()
	switch {
	case mood < 15:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case mood < 18:
		<-r.Context().Done()
	case mood < 40:
		w.WriteHeader(http.StatusInternalServerError)
	case kind == "order.created" && xxhash.Sum64String(order)%3 == 0:
		m.paying.Go(func() { m.pay(order, time.Duration(mood-40)*25*time.Millisecond) })
	}
}

// pay takes up to one and a half times the time allowed, so some payments race the expiry.
func (m *moodyShop) pay(order string, after time.Duration) {
	time.Sleep(after)
	for try := 0; m.t.Context().Err() == nil; try++ {
		url := "http://" + m.workers[try%len(m.workers)].AdminAddress + "/api/sales/drop/orders/" + order + "/paid"
		if status := send(http.MethodPost, url, "", "Authorization", "Bearer "+paymentToken).Status; status != 0 && status < 500 {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.payments[order] = status
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func TestFaultOfWorkersLeavesEveryOrderFinalOrParked(t *testing.T) {
	const orders, units = 5000, 3500
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		t.Parallel()
		verifier, err := standardwebhooks.NewWebhook(hookSecret)
		if err != nil {
			t.Fatal(err)
		}
		s := newSite(t)
		shop := &moodyShop{
			t: t, verifier: verifier, workers: []*node{s.newNode(), s.newNode()}, random: rand.New(rand.NewPCG(1, 2)),
			ids: map[string]string{}, eventOf: map[string]string{}, payments: map[string]int{},
		}
		hook := httptest.NewServer(shop)
		t.Cleanup(hook.Close)
		s.Database, s.Sales = database.URL(), []string{saleYAML("drop", units, "pay_within", "1s")}
		s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: %q, timeout: 500ms, attempts: 3, backoff: 10ms, parallel: 128}", hook.URL, hookSecret)
		for _, worker := range shop.workers {
			worker.Roles = "worker"
			worker.start()
		}
		gateway := s.newNode()
		gateway.Roles = "gateway,backend"
		gateway.start().awaitState("drop", "open")

		// More orders than units: the last buyers get only what comes back.
		won := make([]string, orders)
		var buying sync.WaitGroup
		buying.Go(func() {
			inParallel(orders, 16, func(i int) {
				for won[i] == "" && t.Context().Err() == nil {
					if got := gateway.buy("drop", fmt.Sprint("buyer-", i)); got.won() {
						won[i] = got.get("id")
					} else {
						time.Sleep(20 * time.Millisecond)
					}
				}
			})
		})
		for kill := range 4 {
			testkit.Eventually(t, "the shop has had more events", func() bool {
				shop.mu.Lock()
				defer shop.mu.Unlock()
				return len(shop.ids) > 200+kill*1000
			})
			shop.workers[kill%2].Kill()
			shop.workers[kill%2].start()
		}
		testkit.Eventually(t, "all orders are stored", func() bool {
			return database.Number(t, "SELECT COUNT(*) FROM flashgate_orders") >= orders
		})
		buying.Wait()
		settled := func() bool {
			time.Sleep(100 * time.Millisecond)
			return database.Number(t, `SELECT (SELECT COUNT(*) FROM flashgate_outbox WHERE due_at IS NOT NULL) +
				(SELECT COUNT(*) FROM flashgate_orders WHERE state = 'confirmed')`) == 0
		}
		testkit.Eventually(t, "nothing is under way", settled)
		hook.Close()
		shop.paying.Wait()
		testkit.Eventually(t, "the last payments have reached Redis", settled)
		shop.checkEndings(won)
		shop.workers[0].operate(0, "", "sale", "audit", "drop")
	})
}

func (m *moodyShop) checkEndings(won []string) {
	listed := map[string]gjson.Result{}
	for after := ""; ; {
		page := m.workers[0].admin(http.MethodGet, "/api/sales/drop/orders?limit=500"+after, "").is(m.t, http.StatusOK, "")
		for _, order := range gjson.Get(page.Body, "orders").Array() {
			listed[order.Get("id").Str] = order
		}
		if after = "&after=" + page.get("next"); page.get("next") == "" {
			break
		}
	}
	endings := map[string]int{}
	for _, id := range won {
		state, parked, payment := listed[id].Get("state").Str, listed[id].Get("parked").Bool(), m.payments[id]
		switch {
		case !parked && state != "paid" && state != "failed" && state != "expired":
			m.t.Errorf("order %s is left %q", id, state)
		case (state == "paid") != (payment == http.StatusOK) || payment != 0 && payment != http.StatusOK && payment != http.StatusConflict:
			m.t.Errorf("order %s is %s, and its payment got %d", id, state, payment)
		case !parked && (m.ids[id+" order.created"] == "" || (state == "expired") != (m.ids[id+" order.expired"] != "")):
			m.t.Errorf("the shop's events do not fit order %s, which is %s", id, state)
		}
		endings[state]++
	}
	m.t.Log(endings)
	if len(listed) != len(won) || len(endings) != 4 {
		m.t.Errorf("%d orders are stored for %d won, and they ended %v", len(listed), len(won), endings)
	}
}

func TestTheAuditCatchesEachStoreCorrupted(t *testing.T) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		s := newSite(t)
		s.Database = database.URL()
		n := startWithSale(s, 5)
		ann, bob := n.orderOf("ann"), n.orderOf("bob")
		n.awaitAdmin("drop", "orders.confirmed", "2")
		n.awaitAdmin("drop", "backlog", "0")
		const keys = "flashgate:v1:sale:{drop}:"
		// A record that is damaged before the worker has seen it stored stops the sale, as it may be a lost order's.
		testkit.Eventually(t, "the worker has seen both stored", func() bool { return s.redis.Client.HGet(t.Context(), keys+"state", "checked").Val() == "2" })
		record := s.redis.Client.HGet(t.Context(), keys+"orders", ann).Val()
		holding := s.redis.Client.HGet(t.Context(), keys+"buyers", "ann").Val()
		inRedis := func(key, field string) func(string) {
			return func(value string) { s.redis.Client.HSet(t.Context(), keys+key, field, value) }
		}
		inDatabase := func(statement string) func(string) {
			return func(value string) { database.Exec(t, fmt.Sprintf(statement, value)) }
		}
		for _, c := range []struct {
			set                 func(string)
			wrong, right, named string
		}{
			{inDatabase("UPDATE flashgate_stock SET remaining = %s"), "4", "3", "database: total 5 is not remaining 4"},
			{inDatabase("UPDATE flashgate_orders SET state = '%s' WHERE id = '" + ann + "'"), "paid", "confirmed", ann + " is confirmed in Redis"},
			{inDatabase("UPDATE flashgate_orders SET buyer_id = '%s' WHERE id = '" + bob + "'"), "ann", "bob", `buyer "ann" holds 2`},
			{inDatabase("UPDATE flashgate_orders SET sale_id = '%s' WHERE id = '" + bob + "'"), "gone", "drop", "missing from the database"},
			{inRedis("state", "remaining:"), "4", "3", "Redis: total 5 is not remaining 4"},
			{inRedis("orders", ann), strings.Replace(record, "confirmed", "paid", 1), record, ann + " is paid in Redis"},
			{inRedis("orders", ann), "", record, "missing from Redis"},
			{inRedis("buyers", "ann"), "0 0", holding, `buyer "ann" is counted with 0`},
		} {
			c.set(c.wrong)
			n.operate(1, c.named, "sale", "audit", "drop")
			c.set(c.right)
			n.operate(0, "", "sale", "audit", "drop")
		}
	})
}

func TestAUnitThatComesBackReopensASecondGatewayWithinASecond(t *testing.T) {
	var refuse atomic.Bool
	var refusedAt atomic.Pointer[time.Time]
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refuse.Load() && strings.HasSuffix(r.Header.Get("Webhook-Id"), "created") {
			refusedAt.CompareAndSwap(nil, new(time.Now()))
			w.WriteHeader(http.StatusUnprocessableEntity)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(hook.Close)
	s := newSite(t)
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: %q, attempts: 1000, backoff: 10ms}", hook.URL, hookSecret)
	first, second := startWithSale(s, 1), s.newNode()
	second.Roles = "gateway,backend"
	second.start().awaitState("drop", "open")
	order := second.orderOf("ann")

	reopens := func(cause string, free func() time.Time) {
		second.awaitState("drop", "sold_out")
		since := free()
		testkit.Eventually(t, "a buyer wins after "+cause, func() bool { return second.buy("drop", cause).won() })
		if took := time.Since(since); took > time.Second {
			t.Errorf("after %s, the sale reopened in %s", cause, took)
		}
	}
	post := func(path, body string) func() time.Time {
		return func() time.Time {
			first.admin(http.MethodPost, "/api/sales/drop/"+path, body).is(t, http.StatusOK, "")
			return time.Now()
		}
	}
	reopens("a restock", post("restock", `{"total": 2}`))
	reopens("a cancellation", post("orders/"+order+"/cancel", ""))
	reopens("a refusal", func() time.Time {
		refuse.Store(true)
		testkit.Eventually(t, "the shop refuses", func() bool { return refusedAt.Load() != nil })
		return *refusedAt.Load()
	})
}
