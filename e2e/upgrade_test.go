package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// A fixture is what one release left behind in the middle of a sale: a folder under testdata/releases with Redis's
// dump.rdb, the database as database.sql, and buyers.json. upgrade_write_test.go makes them.

// buyersOfARelease is buyers.json.
type buyersOfARelease struct {
	Written time.Time
	// Tokens are by buyer. A buyer is named for what became of the order.
	Tokens map[string]string
	// Line is nil for a release that had no rooms.
	Line *lineOfARelease
}

// fixtureSite has the settings under which each fixture was written.
func fixtureSite(t *testing.T, redis *testkit.Redis, database *testkit.Database, webhook http.Handler) *site {
	receiver := httptest.NewServer(webhook)
	t.Cleanup(receiver.Close)
	s := newEmbeddedSite(t)
	s.redis, s.Redis, s.Database = redis, redisYAML(redis.URL(), ""), database.URL()
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%032d, attempts: 1}", receiver.URL, 0)
	s.Sales = []string{saleYAML("drop", 10, "starts_at", "2020-01-01T00:00:00Z", "ends_at", "2199-01-01T00:00:00Z")}
	return s
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/releases/*")
	if len(releases) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Parallel()
			testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
				openFixture(t, filepath.Join(release, database.Kind), database)
			})
		})
	}
}

func openFixture(t *testing.T, folder string, database *testkit.Database) {
	var buyers buyersOfARelease
	if err := json.Unmarshal([]byte(readFile(t, folder+"/buyers.json")), &buyers); err != nil {
		t.Fatal(err)
	}
	for statement := range strings.SplitSeq(strings.TrimSuffix(readFile(t, folder+"/database.sql"), ";\n"), ";\n") {
		database.Exec(t, statement)
	}
	// Redis's clock is put back to the fixture's time, at which its tokens are still good.
	redis := startShiftedRedis(t, time.Until(buyers.Written))
	redis.Kill()
	if err := os.WriteFile(filepath.Join(redis.Folder, "dump.rdb"), []byte(readFile(t, folder+"/dump.rdb")), 0o600); err != nil {
		t.Fatal(err)
	}
	redis.Restart(t)
	var shop webhookLog
	n := fixtureSite(t, redis, database, &shop).start()
	n.awaitState("drop", "open")

	orderOf := func(buyer string) string {
		return n.purchase("drop", buyers.Tokens[buyer], "").is(t, http.StatusOK, "").get("id")
	}
	n.awaitAdmin("drop", "parked", "1")
	n.awaitOrder("drop", orderOf("parked"), "queued")
	n.operate(0, "", "orders", "retry", "drop", orderOf("parked"))
	for buyer, state := range map[string]string{
		"confirmed": "confirmed", "paid": "paid", "cancelled": "cancelled", "parked": "confirmed", "taken": "confirmed", "in the stream": "confirmed",
	} {
		n.awaitOrder("drop", orderOf(buyer), state)
	}
	n.buy("drop", "paid").is(t, http.StatusConflict, "buyer_limit_reached")
	n.awaitOrder("drop", n.purchase("drop", buyers.Tokens["has not bought"], "").is(t, http.StatusAccepted, "").get("id"), "confirmed")
	n.operate(0, "", "orders", "cancel", "drop", orderOf("confirmed"))
	n.awaitAdmin("drop", "remaining", "5")
	n.awaitAdmin("drop", "waiting_events", "0")
	n.operate(0, "", "sale", "audit", "drop")
	if calls := shop.read(); len(calls) != 5 {
		t.Errorf("the shop was told %+v, want four new orders and a cancellation", calls)
	}

	// The migrated tables take reservations.
	n.admin(http.MethodGet, "/api/sales/drop/orders/"+orderOf("paid"), "").has(t, "[state,reference,claimed_at]", `["paid","",null]`)
	n.admin(http.MethodPut, "/api/sales/next", `{"title": "Next", "sku": "SNK", "price": "1", "currency": "EUR", "stock": 1, "pay_within": "10m",
		"checkout_url": "/cart", "starts_at": "2020-01-01T00:00:00Z", "ends_at": "2199-01-01T00:00:00Z"}`).is(t, http.StatusCreated, "")
	n.awaitState("next", "open")
	n.buy("next", "ann").is(t, http.StatusAccepted, "")
	n.asShop(http.MethodPut, "/api/sales/next/checkouts/1001", claimBody("ann", 1, "")).is(t, http.StatusOK, "")
	n.asShop(http.MethodPost, "/api/sales/next/checkouts/1001/paid", "").has(t, "orders.0.[state,reference]", `["paid","1001"]`)

	if buyers.Line != nil {
		openLine(t, n, buyers.Line)
	}
}
