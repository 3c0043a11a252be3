package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// backup copies the site's SQLite database, and returns what puts the copy back under the running nodes.
func (s *site) backup() (restore func()) {
	return (&testkit.Database{DB: s.sqlite()}).Backup(s.t)
}

// loseAChange makes the database go back to before a pause of the sale.
func (n *node) loseAChange(saleID string) {
	n.site.t.Helper()
	restore := n.site.backup()
	n.admin(http.MethodPost, "/api/sales/"+saleID+"/pause", "").is(n.site.t, http.StatusOK, "")
	restore()
}

func TestARecoveryRefusesNobodyAndTheThirdWaitsForAnOperator(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Orders, s.Sales = ", rate: 1/1h", []string{reservingSale(9)}
	n := s.start()
	n.awaitState("drop", "open")
	n.orderOf("first")
	for loss := 1; loss <= 2; loss++ {
		buyer := fmt.Sprint("buyer-", loss)
		issued := n.askToken("drop", buyer, "")
		n.purchase("drop", issued.get("token"), "").is(t, http.StatusAccepted, "")
		s.redis.Do(t, "flushall")
		began := time.Now()
		inParallel(3, 3, func(i int) {
			got := answer{Status: http.StatusServiceUnavailable}
			for ; got.Status == http.StatusServiceUnavailable && time.Since(began) < testkit.Timeout; time.Sleep(10 * time.Millisecond) {
				got = []func() answer{
					func() answer { return n.purchase("drop", issued.get("token"), "") },
					func() answer { return n.request(http.MethodGet, issued.get("order_url"), "") },
					func() answer {
						return n.asShop(http.MethodPut, "/api/sales/drop/checkouts/"+buyer, claimBody(buyer, 1, ""))
					},
				}[i]()
			}
			if got.Status != http.StatusOK {
				t.Errorf("request %d got %s", i, got)
			}
		})
		n.awaitAdmin("drop", "[state,recovery.reason]", `["open","Redis did not have the sale"]`)
		n.awaitMetric("flashgate_recoveries_total", float64(loss))
		n.awaitState("drop", "open")
	}

	n.orderOf("last")
	s.redis.Do(t, "flushall")
	n.awaitAdmin("drop", "[state,orders.confirmed]", `["stopped",4]`)
	n.operate(0, "three times in ten minutes", "sale", "show", "drop")
	n.awaitMetric(`flashgate_sale_stopped{sale="drop"}`, 1)
	n.awaitMetric(journalOrders, 0)
	n.askToken("drop", "ann", "").is(t, http.StatusServiceUnavailable, "unavailable")

	n.operate(0, "Orders: 4", "sale", "recover", "drop")
	s.redis.Do(t, "flushall")
	n.awaitAdmin("drop", "[state,epoch,remaining]", `["open",5,5]`)
}

func TestStartsOnTheEmbeddedStoreAreNoLosses(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Orders = ", rate: 1/1h"
	n := startWithSale(s, 9)
	for start := range 4 {
		// The rate lets the first order of each start through to the database, so only the second is sure to be salvaged.
		n.orderOf(fmt.Sprint("first-", start))
		n.orderOf(fmt.Sprint("second-", start))
		n.Kill()
		n.start().awaitState("drop", "open")
	}
	n.awaitAdmin("drop", "[remaining,recovery.reason]", `[1,"the embedded store has started empty"]`)
}

func TestFaultOfRedisThatLosesNothingKeepsTokensAndNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	s, database := newSite(t, "--appendonly", "yes", "--appendfsync", "always"), testkit.StartPostgres(t)
	s.Database = database.URL()
	n := startWithSale(s, 9)
	for _, buyer := range []string{"ann", "bob", "cat"} {
		if buyer == "cat" {
			database.Stop(t)
		}
		token := n.token("drop", buyer, "")
		s.redis.Restart(t)
		testkit.Eventually(t, "the token wins", func() bool { return n.purchase("drop", token, "").won() })
		n.awaitState("drop", "open")
	}
	database.Restart(t)
	n.awaitAdmin("drop", "[epoch,orders.confirmed,recovery]", "[1,3]")
}

// The journal has dropped the stored order, and the node that comes back cannot ask the database about it.
func TestFaultOfEverythingLetsNoOldSnapshotSellUntilTheDatabaseIsBack(t *testing.T) {
	t.Parallel()
	s, database := newSite(t), testkit.StartPostgres(t)
	s.Database = database.URL()
	n := startWithSale(s, 1)
	s.redis.Do(t, "save")
	late := n.token("drop", "bob", "")
	n.awaitOrder("drop", n.orderOf("ann"), "confirmed")
	n.awaitMetric(journalOrders, 0)
	n.Kill()
	database.Stop(t)
	s.redis.Restart(t)

	n.start()
	client.CloseIdleConnections()
	testkit.Eventually(t, "the worker finds Redis behind", func() bool {
		return s.redis.Client.HGet(t.Context(), faultKeys.State, "stopped").Val() == "forgot"
	})
	n.purchase("drop", late, "").is(t, http.StatusServiceUnavailable, "unavailable")
	database.Restart(t)
	n.awaitState("drop", "sold_out")
}

func TestANodeOnTheEmbeddedStoreWaitsForTheOneThatIsStopping(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Orders, s.Extra = ", rate: 1/1h", "shutdown: {delay: 1s}"
	old := startWithSale(s, 1000)
	next := s.newNode()
	next.Extra = fmt.Sprintf("data_dir: %q", old.dataDir())
	old.Signal(syscall.SIGTERM)
	var starting sync.WaitGroup
	starting.Go(func() { next.start() })
	// The old node sells for as long as it listens.
	sold := 0
	for ; old.buy("drop", fmt.Sprint("buyer-", sold)).won(); sold++ {
		time.Sleep(20 * time.Millisecond)
	}
	if starting.Wait(); old.ExitCode(t) != 0 {
		t.Error("the old node could not store its orders")
	}
	next.awaitAdmin("drop", "[state,remaining]", fmt.Sprintf(`["open",%d]`, 1000-sold))
}

func TestAnEmptyDatabaseIsReportedAlsoForASaleFromTheAPI(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	n := s.start()
	declareDrop(n, 3, "")
	n.stop()
	s.Database = "sqlite:" + filepath.Join(s.folder, "empty.db")
	n.start().awaitLog("To start afresh", 1)
	client.CloseIdleConnections()
	declareDrop(n, 3, "")
	n.awaitAdmin("drop", "state", "stopped")
}

func TestAnOlderOrEmptyDatabaseStopsTheSale(t *testing.T) {
	t.Parallel()
	for name, newSiteOf := range map[string]func(testing.TB) *site{
		"on the embedded store":    newEmbeddedSite,
		"with a Redis that's lost": func(t testing.TB) *site { return newSite(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSiteOf(t)
			n, right := startWithSale(s, 5), s.Database
			restartOn := func(database string) {
				n.stop()
				if s.Database = database; s.redis != nil {
					s.redis.Do(t, "flushall")
				}
				n.start()
				client.CloseIdleConnections()
			}
			n.awaitOrder("drop", n.orderOf("ann"), "confirmed")
			older, empty := filepath.Join(s.folder, "older.db"), filepath.Join(s.folder, "empty.db")
			if _, err := s.sqlite().Exec("VACUUM INTO ?", older); err != nil {
				t.Fatal(err)
			}
			n.orderOf("bob")

			for _, wrong := range []string{empty, older, older} {
				restartOn("sqlite:" + wrong)
				n.awaitAdmin("drop", "state", "stopped")
				n.buy("drop", "bob").is(t, http.StatusServiceUnavailable, "unavailable")
				n.operate(0, "To start afresh, stop flashgate and delete both", "sale", "show", "drop")
			}
			restartOn(right)
			n.awaitAdmin("drop", "[state,remaining]", `["open",3]`)

			restartOn("sqlite:" + older)
			n.operate(0, "Orders: 1", "sale", "recover", "drop")
			restartOn("sqlite:" + older)
			n.awaitAdmin("drop", "[state,remaining]", `["open",4]`)

			n.stop()
			if err := os.RemoveAll(n.dataDir()); err != nil {
				t.Fatal(err)
			}
			if s.Database = "sqlite:" + filepath.Join(s.folder, "fresh.db"); s.redis != nil {
				s.redis.Do(t, "flushall")
			}
			n.start().awaitAdmin("drop", "[state,remaining]", `["open",5]`)
		})
	}
}

func TestFaultOfASilentJournalGivesLateOrdersTheUnitsThatAreLeft(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	away, worker := s.sellerWithoutWorker(3)
	tokens := map[string]string{}
	for _, buyer := range []string{"ann", "bob", "cat"} {
		tokens[buyer] = away.token("drop", buyer, "")
		away.purchase("drop", tokens[buyer], "").is(t, http.StatusAccepted, "")
	}
	away.Kill()
	s.redis.Restart(t)
	began := time.Now()
	worker.start().awaitAdmin("drop", "state", "recovering")
	n := s.startAs("gateway,backend")
	n.purchase("drop", tokens["bob"], "").is(t, http.StatusServiceUnavailable, "unavailable")
	n.awaitState("drop", "open")
	if waited := time.Since(began); waited < 30*time.Second {
		t.Errorf("the silent journal was awaited for only %s", waited)
	}
	host, _ := os.Hostname()
	worker.admin(http.MethodGet, "/api/sales/drop", "").has(t, "recovery.silent.0", host)
	// Ann uses up her allowance, and Dan one more unit. The last is Bob's or Cat's.
	n.orderOf("ann")
	n.orderOf("dan")
	n.purchase("drop", tokens["bob"], "").is(t, http.StatusForbidden, "token_expired")

	away.start()
	worker.awaitAdmin("drop", "[state,epoch,remaining,overbooked,orders.confirmed,orders.failed]", `["sold_out",2,0,2,3,2]`)
	n.awaitState("drop", "sold_out")
	states := ""
	for _, buyer := range []string{"ann", "bob", "cat"} {
		states += n.purchase("drop", tokens[buyer], "").is(t, http.StatusOK, "").get("state") + " "
	}
	if !strings.HasPrefix(states, "failed") || strings.Count(states, "failed") != 2 {
		t.Errorf("the late orders are %s", states)
	}
	worker.operate(0, "ann", "orders", "list", "drop", "--state", "failed")
	worker.operate(0, "and are failed: 2", "sale", "show", "drop")
	worker.operate(0, "passes the audit", "sale", "audit", "drop")
	worker.awaitLog("are stored as failed", 1)
	worker.awaitMetric(`flashgate_late_orders_total{result="failed"}`, 2)
	worker.awaitMetric(`flashgate_late_orders_total{result="kept"}`, 1)
	away.awaitMetric(journalOrders, 0)
}

func TestANodeThatLacksWhatASaleNeedsSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{reservingSale(3), saleYAML("plain", 1)}
	n, db := s.start(), s.sqlite()
	n.awaitState("drop", "open")
	token := n.token("drop", "ann", "")
	if needs := s.redis.Client.HGet(t.Context(), faultKeys.State, "needs").Val(); needs != "checkout_url" {
		t.Fatalf("the sale needs %q", needs)
	}

	// This is what a later release would store.
	const later = `"needs":["checkout_url","teleports"]`
	s.redis.Client.HSet(t.Context(), faultKeys.State, "needs", "checkout_url teleports")
	if _, err := db.Exec(`UPDATE flashgate_sales SET terms = REPLACE(terms, '"needs":["checkout_url"]', ?)`, later); err != nil {
		t.Fatal(err)
	}
	refusals := []answer{n.purchase("drop", token, "")}
	testkit.Eventually(t, "the gateway has heard", func() bool { return n.sale("drop").Status != http.StatusOK })
	for _, got := range append(refusals,
		n.sale("drop"), n.askToken("drop", "bob", ""), n.purchase("drop", token, ""),
		n.request(http.MethodGet, "/_flash/sales/drop/orders", "", buyerHeader, "ann"),
		n.asShop(http.MethodPut, "/api/sales/drop/checkouts/1", claimBody("ann", 1, "")),
		n.admin(http.MethodPost, "/api/sales/drop/pause", ""), n.admin(http.MethodPost, "/api/sales/drop/recover", ""),
	) {
		if !strings.Contains(got.is(t, http.StatusServiceUnavailable, "unavailable").Body, "needs teleports") {
			t.Errorf("%s does not say why", got)
		}
	}
	n.awaitLog("this worker leaves a sale to others", 1)
	n.operate(0, "needs teleports", "sale", "show", "drop")
	n.awaitOrder("plain", n.buy("plain", "ann").is(t, http.StatusAccepted, "").get("id"), "confirmed")
	if count(t, db, "SELECT COUNT(*) FROM flashgate_sales WHERE terms LIKE '%teleports%'") != 1 || s.redis.Client.Exists(t.Context(), faultKeys.Orders).Val() != 0 {
		t.Error("the node changed the sale")
	}
}

func TestASaleFromTheAPIIsNeverUnknownAfterALoss(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	worker := s.startAs("worker")
	declareDrop(worker, 3, "")
	worker.stop()
	s.redis.Restart(t)
	n := s.startAs("gateway,backend")
	for _, path := range []string{"sales/drop", "sales", "rooms/drop/place"} {
		n.request(http.MethodGet, "/_flash/"+path, "").is(t, http.StatusServiceUnavailable, "unavailable")
	}
	worker.start()
	n.awaitState("drop", "open")
	n.sale("other").is(t, http.StatusNotFound, "unknown_sale")

	// So it is for one that is finished, and whose winners still look their orders up.
	order := n.orderOf("ann")
	worker.operate(0, "", "sale", "extend", "drop", "--ends-at", time.Now().Add(-time.Minute).Format(time.RFC3339))
	worker.awaitLog("a sale is finished", 1)
	awaitPolls := func() {
		for range 3 {
			s.redis.Do(t, "config resetstat")
			testkit.Eventually(t, "the gateway polls", func() bool { return s.redis.Shows("commandstats", "cmdstat_smembers") })
		}
	}
	worker.stop()
	awaitPolls()
	s.redis.Do(t, "flushall")
	awaitPolls()
	n.request(http.MethodGet, "/_flash/sales/drop/orders/"+order, "").is(t, http.StatusServiceUnavailable, "unavailable")
}

func TestFaultOfOneMasterTouchesNoRouteOfAnothersSale(t *testing.T) {
	t.Parallel()
	for dead := range 2 {
		t.Run(fmt.Sprint("master ", dead), func(t *testing.T) {
			t.Parallel()
			cluster, s := testkit.RedisSetup{}.StartCluster(t), newEmbeddedSite(t)
			cluster.AddMaster(t)
			s.Redis = fmt.Sprintf("{url: %q, mode: cluster}", cluster.Settings().URL)
			var healthy, withRoom string
			for i := range 8 {
				id, room := fmt.Sprint("s", i), ""
				if cluster.MasterOf(id) != cluster.Nodes[dead] && healthy == "" {
					healthy = id
				} else if cluster.MasterOf(id) != cluster.Nodes[dead] {
					withRoom, room = id, "true"
				}
				s.Sales = append(s.Sales, saleYAML(id, 1000, "room", room, "rate_per_ip", "1000/1s"))
			}
			n := s.start()
			n.awaitState("s7", "open")
			// The others agree within seconds that it is gone, as they would in production.
			for _, master := range cluster.Nodes {
				master.Do(t, "config set cluster-node-timeout 3000")
			}
			cluster.Nodes[dead].Kill()

			for began, buyer := time.Now(), 0; time.Since(began) < 10*time.Second; buyer++ {
				name := fmt.Sprint("buyer-", buyer)
				n.sale(healthy).is(t, http.StatusOK, "")
				n.sale(withRoom).is(t, http.StatusOK, "")
				n.request(http.MethodGet, "/_flash/sales", "").has(t, `sales.#(id=="`+healthy+`").state`, "open")
				n.request(http.MethodGet, "/_flash/sales/"+healthy+"/page", "").is(t, http.StatusOK, "")
				order := n.buy(healthy, name).is(t, http.StatusAccepted, "").get("id")
				n.request(http.MethodGet, "/_flash/sales/"+healthy+"/orders", "", buyerHeader, name).has(t, "orders.0.id", order)
				n.awaitOrder(healthy, order, "confirmed")
				for _, path := range []string{"", "/audit", "/tally", "/orders", "/orders/" + order} {
					n.admin(http.MethodGet, "/api/sales/"+healthy+path, "").is(t, http.StatusOK, "")
				}
				for _, id := range []string{healthy, withRoom} {
					n.admin(http.MethodPost, "/api/sales/"+id+"/restock", fmt.Sprintf(`{"total": %d}`, 1001+buyer)).is(t, http.StatusOK, "")
				}
			}
			n.awaitLog("is not online", 1)
			n.request(http.MethodPost, "/_flash/rooms/"+withRoom+"/place", "", buyerHeader, "ann").has(t, "state", "admitted")
		})
	}
}
