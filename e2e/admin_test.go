package e2e

import (
	"encoding/csv"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
)

// operate runs a command with the node's file, and expects this exit code and this text on either stream.
func (n *node) operate(wantCode int, wantText string, arguments ...string) (stdout string) {
	t := n.site.t
	t.Helper()
	stdout, stderr, code := run(t, append(arguments, "-c", n.ConfigPath)...)
	if code != wantCode || !strings.Contains(stdout+stderr, wantText) {
		t.Fatalf("%v: exit %d, and\n%s%s\nwant exit %d and %q", arguments, code, stdout, stderr, wantCode, wantText)
	}
	return stdout
}

// awaitAdmin waits until a field of the admin API's view of a sale has a value.
func (n *node) awaitAdmin(saleID, field, want string) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, field+" is "+want, func() bool { return n.admin(http.MethodGet, "/api/sales/"+saleID, "").get(field) == want })
}

func (n *node) orderOf(buyer string) string {
	n.site.t.Helper()
	return n.buy("drop", buyer).is(n.site.t, http.StatusAccepted, "").get("id")
}

func startWithSale(s *site, stock int) *node {
	s.t.Helper()
	s.Sales = []string{saleYAML("drop", stock)}
	n := s.start()
	n.awaitState("drop", "open")
	return n
}

func wantDetail(t *testing.T, got answer, text string) {
	t.Helper()
	if !strings.Contains(got.get("detail"), text) {
		t.Errorf("got %s; want %q in it", got, text)
	}
}

func TestAShopDeclaresSalesThroughTheAPI(t *testing.T) {
	t.Parallel()
	n := startWithSale(newSite(t), 1)
	terms := func(startYear, stock int) string {
		return fmt.Sprintf(`{"title": "鞋 👟", "price": "19.90", "currency": "EUR", "starts_at": "%d-01-01T00:00:00Z", "pay_within": "15m",
			"ends_at": "2199-01-01T00:00:00Z", "variants": [{"id": "42", "stock": %d}, {"id": "43", "stock": 1}]}`, startYear, stock)
	}
	n.admin(http.MethodPut, "/api/sales/later", terms(2198, 5)).is(t, http.StatusCreated, "")
	edited := n.admin(http.MethodPut, "/api/sales/later", terms(2198, 7)).is(t, http.StatusOK, "")
	if got := edited.get("[state,total,terms.title,terms.pay_within,backlog]"); got != `["upcoming",8,"鞋 👟","15m",0]` {
		t.Errorf("the edited sale is %s", edited)
	}

	opened := n.admin(http.MethodPut, "/api/sales/now", terms(2020, 5)).is(t, http.StatusCreated, "")
	n.admin(http.MethodPut, "/api/sales/now", opened.get("terms")).is(t, http.StatusOK, "")
	wantDetail(t, n.admin(http.MethodPut, "/api/sales/now", terms(2020, 9)).is(t, http.StatusConflict, "conflict"), "restock now --total 9 --variant 42")
	wantDetail(t, n.admin(http.MethodPut, "/api/sales/now", terms(2021, 5)).is(t, http.StatusConflict, "conflict"), "never reused")
	wantDetail(t, n.admin(http.MethodPut, "/api/sales/odd", `{"stok": 5}`).is(t, http.StatusBadRequest, "bad_request"), "stok")
	wantDetail(t, n.admin(http.MethodDelete, "/api/sales/now", "").is(t, http.StatusConflict, "conflict"), "The sale is open")
	wantDetail(t, n.admin(http.MethodPost, "/api/sales/now/restock", `{"total": 6}`).is(t, http.StatusBadRequest, "bad_request"), "42, 43")
	n.admin(http.MethodPost, "/api/sales/now/restock", `{"variant": 42}`).is(t, http.StatusBadRequest, "bad_request")
	if got := n.admin(http.MethodPost, "/api/sales/now/restock", "\ufeff"+`{"total": 6, "variant": 42}`); got.get("variants.#.remaining") != "[6,1]" {
		t.Errorf("after a restock: %s", got)
	}
	n.awaitState("now", "open")
	n.purchase("now", n.token("now", "ann", "43"), "").is(t, http.StatusAccepted, "")

	first := n.admin(http.MethodGet, "/api/sales?limit=2", "")
	second := n.admin(http.MethodGet, "/api/sales?limit=1&after="+first.get("next"), "")
	if first.get("sales.#.id") != `["drop","later"]` || second.get("sales.#.id") != `["now"]` || second.get("next") != "" {
		t.Errorf("the pages are %s and %s", first, second)
	}
	n.admin(http.MethodGet, "/api/sales?limit=201", "").is(t, http.StatusBadRequest, "bad_request")
	n.operate(0, "鞋 👟", "sale", "list")
	n.operate(0, "0 of 1 left of variant 43", "sale", "show", "now")
}

func TestAnOperatorRunsASale(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Extra = "timezone: Europe/Berlin"
	n := startWithSale(s, 2)
	ann, bob := n.orderOf("ann"), n.orderOf("bob")

	n.operate(1, "already sold: 2", "sale", "restock", "drop", "--total", "1")
	n.operate(0, "open, 8 of 10 units left", "sale", "restock", "drop", "--total", "010")
	n.operate(0, "paused", "sale", "pause", "drop")
	n.awaitState("drop", "paused")
	n.operate(0, "open", "sale", "resume", "drop")
	n.awaitState("drop", "open")

	extended := n.operate(0, "", "sale", "extend", "drop", "--ends-at", "2036-07-01 12:00", "--json")
	if got := gjson.Get(extended, "terms.ends_at").Str; got != "2036-07-01T10:00:00Z" {
		t.Errorf("noon in Berlin became %s", got)
	}
	n.operate(1, "show twice", "sale", "extend", "drop", "--ends-at", "2036-10-26 02:30")
	n.operate(1, "could be 1 July 2036 or 7 January 2036", "sale", "extend", "drop", "--ends-at", "01/07/2036 12:00")
	n.operate(1, "not after starts_at", "sale", "extend", "drop", "--ends-at", "2020-01-01 12:00")

	for range 2 {
		paid := send(http.MethodPost, "http://"+n.AdminAddress+"/api/sales/drop/orders/"+ann+"/paid", "", "Authorization", "Bearer "+paymentToken)
		if paid.is(t, http.StatusOK, "").get("state") != "paid" {
			t.Errorf("got %s", paid)
		}
		n.operate(0, "is cancelled", "orders", "cancel", "drop", bob)
	}
	n.operate(1, "order_closed", "orders", "paid", "drop", bob)
	n.operate(1, "unknown_order", "orders", "paid", "drop", strings.Repeat("0", 32))
	n.operate(1, "unknown_sale", "orders", "list", "dorp")
	n.operate(1, "state must be", "orders", "list", "drop", "--state", "done")
	if got := n.admin(http.MethodGet, "/api/sales/drop/orders/"+ann, "").get("[buyer_id,total,state]"); got != `["ann","199.00","paid"]` {
		t.Errorf("the order is %s", got)
	}
	if listed := n.operate(0, ann, "orders", "list", "drop", "--state", "paid"); strings.Contains(listed, bob) {
		t.Errorf("the paid orders are\n%s", listed)
	}
	n.operate(0, "9 of 10 left", "sale", "show", "drop")
	n.operate(0, "1 paid, 0 failed, 0 expired, 1 cancelled", "sale", "show", "drop")
	n.operate(0, "passes the audit", "sale", "audit", "drop")

	n.awaitLog(`"action":"restock","sale":"drop","by":"admin.token"`, 2)
	n.awaitLog(`"action":"paid","sale":"drop","by":"admin.payment_token"`, 2)
	if log := n.Output(); strings.Contains(log, adminToken) || strings.Contains(log, paymentToken) {
		t.Errorf("a token is in the log:\n%s", log)
	}
}

func TestExportHasEveryOrderOnce(t *testing.T) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		const orders = 1050 // more than one page
		s := newSite(t)
		s.Database = database.URL()
		n := startWithSale(s, orders)
		inParallel(orders, 32, func(i int) { n.buy("drop", fmt.Sprintf(`=SUM(%d),"张"`, i)) })
		n.awaitAdmin("drop", "orders.confirmed", fmt.Sprint(orders))

		text, marked := strings.CutPrefix(n.operate(0, "", "orders", "export", "drop", "--bom"), "\ufeff")
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || !marked || len(rows) != 1+orders {
			t.Fatalf("%d rows, mark %t, %v", len(rows), marked, err)
		}
		buyers := map[string]bool{}
		for _, row := range rows[1:] {
			buyers[row[slices.Index(rows[0], "buyer_id")]] = true
		}
		for i := range orders {
			if want := fmt.Sprintf(`'=SUM(%d),"张"`, i); !buyers[want] {
				t.Fatalf("the export lacks %s", want)
			}
		}
		if lines := n.operate(0, `"buyer_id":"=SUM(7),\"张\""`, "orders", "export", "drop", "--json"); strings.Count(lines, "\n") != orders {
			t.Errorf("--json gave %d lines", strings.Count(lines, "\n"))
		}
		next := gjson.Get(n.operate(0, "", "orders", "list", "drop", "--limit", "3", "--json"), "next").Str
		n.operate(0, rows[4][0], "orders", "list", "drop", "--limit", "1", "--after", next)
		if empty := n.operate(0, "id,sale_id,", "orders", "export", "drop", "--state", "paid"); strings.Count(empty, "\n") != 1 {
			t.Errorf("an export of no orders is %q", empty)
		}
	})
}

func webhookYAML(url string) string {
	return fmt.Sprintf(", webhook: {url: %q, secret: whsec_%s, attempts: 2, backoff: 10ms}", url, strings.Repeat("a", 32))
}

func TestAParkedOrderIsListedAndRetried(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			http.Error(w, "out of order", http.StatusInternalServerError)
		}
	}))
	defer receiver.Close()
	s := newSite(t)
	s.Orders = webhookYAML(receiver.URL)
	n := startWithSale(s, 2)
	parked := n.orderOf("ann")
	n.awaitAdmin("drop", "parked", "1")
	mended.Store(true)
	other := n.orderOf("bob")
	n.awaitAdmin("drop", "orders.confirmed", "1")

	n.operate(0, "--state parked", "sale", "show", "drop")
	if listed := n.operate(0, "HTTP 500 out of order", "orders", "list", "drop", "--state", "parked"); strings.Contains(listed, other) {
		t.Errorf("the parked orders are\n%s", listed)
	}
	n.operate(0, "sent again", "orders", "retry", "drop", parked)
	n.awaitAdmin("drop", "[orders.confirmed,parked]", "[2,0]")
}

func TestAuditNamesAMismatchAndRecoverMendsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := startWithSale(s, 3)
	n.orderOf("ann")
	n.awaitAdmin("drop", "orders.confirmed", "1")

	if err := s.redis.Client.HIncrBy(t.Context(), redisconn.NewKeys("flashgate").Sale("drop").State, "remaining:", 5).Err(); err != nil {
		t.Fatal(err)
	}
	n.operate(1, "mismatch: Redis: total 3 is not remaining 7 + 1", "sale", "audit", "drop")
	n.operate(1, `"ok": false`, "sale", "audit", "drop", "--json")
	n.operate(0, "epoch 2", "sale", "recover", "drop")
	n.operate(0, "passes the audit", "sale", "audit", "drop")

	s.redis.Kill()
	if got := n.admin(http.MethodGet, "/api/sales/drop", ""); got.get("[remaining,backlog,orders.confirmed]") != "[2,null,1]" || got.get("redis_error") == "" {
		t.Errorf("without Redis the sale is %s", got)
	}
	n.operate(0, "Redis could not be read", "sale", "list")
	n.operate(1, "unavailable", "sale", "audit", "drop")

	s.redis.Restart(t)
	n.awaitAdmin("drop", "[state,epoch]", `["open",3]`)
	n.operate(0, "because Redis did not have the sale", "sale", "show", "drop")
	n.awaitState("drop", "open")
	n.orderOf("bob")
	n.operate(0, "passes the audit", "sale", "audit", "drop")
}

func TestAFinishedSaleIsArchived(t *testing.T) {
	t.Parallel()
	n := startWithSale(newSite(t), 1)
	n.admin(http.MethodPut, "/api/sales/old", `{"title": "Old", "price": "1", "currency": "EUR", "stock": 4,
		"starts_at": "2020-01-01T00:00:00Z", "ends_at": "2020-01-02T00:00:00Z"}`).is(t, http.StatusCreated, "")
	n.awaitAdmin("old", "[state,remaining,backlog]", `["archived",4,0]`)
	n.operate(1, "archived", "sale", "restock", "old", "--total", "5")
	n.operate(0, "only the database was checked", "sale", "audit", "old")
}

func TestARecoveryOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	n := startWithSale(newSite(t), 1)
	caller, err := net.Dial("tcp", n.AdminAddress)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(caller, "POST /api/sales/drop/recover HTTP/1.1\r\nHost: admin\r\nAuthorization: Bearer %s\r\n\r\n", adminToken)
	caller.Close()
	n.awaitLog(`"action":"recover"`, 1)
	if got := n.admin(http.MethodGet, "/api/sales/drop", ""); got.get("[state,epoch]") != `["open",2]` {
		t.Errorf("the sale is %s", got)
	}
}
