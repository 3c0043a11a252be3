//go:build fixtures

package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

var release = flag.String("release", "", "the name of the release that -binary was built from")

// TestWriteFixtures is run once for each release, with its binary:
//
//	go test ./e2e -tags fixtures -run WriteFixtures -binary PATH -release NAME
func TestWriteFixtures(t *testing.T) {
	if *release == "" || *prebuilt == "" {
		t.Fatal("give -binary and -release")
	}
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		redis := testkit.StartRedis(t)
		buyers := sellHalfway(t, redis, database)
		redis.Do(t, "save")
		listed, _ := json.MarshalIndent(buyers, "", "  ")
		folder := filepath.Join("testdata/releases", *release, database.Kind)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			t.Fatal(err)
		}
		for name, content := range map[string]string{
			"buyers.json": string(listed) + "\n", "dump.rdb": readFile(t, filepath.Join(redis.Folder, "dump.rdb")), "database.sql": dump(t, database),
		} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func sellHalfway(t *testing.T, redis *testkit.Redis, database *testkit.Database) buyersOfARelease {
	n := fixtureSite(t, redis, database, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if body, _ := io.ReadAll(request.Body); strings.Contains(string(body), `"buyer_id":"parked"`) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})).start()
	n.awaitState("drop", "open")
	line := lineUpHalfway(t, n)
	tokens := map[string]string{"has not bought": n.token("drop", "has not bought", "")}
	buy := func(buyer string) string {
		tokens[buyer] = n.token("drop", buyer, "")
		return n.purchase("drop", tokens[buyer], "").is(t, http.StatusAccepted, "").get("id")
	}
	n.awaitOrder("drop", buy("confirmed"), "confirmed")
	for buyer, command := range map[string]string{"paid": "paid", "cancelled": "cancel"} {
		order := buy(buyer)
		n.awaitOrder("drop", order, "confirmed")
		n.operate(0, "", "orders", command, "drop", order)
	}
	buy("parked")
	n.awaitAdmin("drop", "parked", "1")
	testkit.Eventually(t, "only the parked event is left", func() bool { return database.Number(t, "SELECT COUNT(*) FROM flashgate_outbox") == 1 })
	n.stop()

	n.Roles = "gateway,backend"
	n.start().awaitState("drop", "open")
	buy("taken")
	redis.Do(t, "xreadgroup group workers dead-worker streams "+faultKeys.Stream+" >")
	buy("in the stream")
	n.stop()
	return buyersOfARelease{Written: time.Now().UTC(), Tokens: tokens, Line: line}
}

// lineUpHalfway holds a draw. The first who is let in buys and goes to the checkout, and the second only takes a token.
func lineUpHalfway(t *testing.T, n *node) *lineOfARelease {
	n.admin(http.MethodPut, "/api/sales/"+linedSale, `{"title": "Lined", "sku": "SNK", "price": "1", "currency": "EUR", "stock": 30, "per_buyer": 2,
		"pay_within": "10m", "checkout_url": "/cart", "rate_per_ip": "off", "rate_per_product": "off",
		"room": {"capacity": 1, "stay": "10m", "rate_per_ip": "off", "draw_per_ip": 100},
		"starts_at": `+timeYAML(time.Now().Add(5*time.Second))+`, "ends_at": "2199-01-01T00:00:00Z"}`).is(t, http.StatusCreated, "")
	n.awaitState(linedSale, "upcoming")
	var places []*storedPlace
	for i := range 8 {
		places = append(places, n.takeStoredPlace(fmt.Sprint("early ", i), 1+i%2, "before_draw"))
	}
	first, places := n.awaitNextTurn(places)
	n.purchase(linedSale, n.tokenOfPass(first), first.wish()).is(t, http.StatusAccepted, "")
	line := &lineOfARelease{Claim: "2001"}
	n.asShop(http.MethodPut, "/api/sales/"+linedSale+"/checkouts/"+line.Claim, claimBody(first.Buyer, first.Quantity, "")).is(t, http.StatusOK, "")

	line.Pass, places = n.awaitNextTurn(places)
	line.Token = n.tokenOfPass(line.Pass)
	ahead := map[*storedPlace]int64{}
	for _, place := range places {
		ahead[place] = gjson.Get(n.pollStored(place).has(t, "state", "waiting").Body, "ahead").Int()
	}
	line.Waiting = slices.SortedFunc(slices.Values(places), func(a, b *storedPlace) int { return cmp.Compare(ahead[a], ahead[b]) })
	if slices.Equal(line.Waiting, places) {
		t.Fatal("the draw kept the order of arrival, so the fixture would not show that it is kept; run this again")
	}
	line.Waiting = append(line.Waiting, n.takeStoredPlace("late", 1, "waiting"))
	return line
}

// dump uses each database's own tool, and keeps only the statements that make and fill tables.
func dump(t *testing.T, database *testkit.Database) string {
	address, _ := url.Parse(database.URL())
	command := map[string][]string{
		"sqlite":   {"sqlite3", strings.TrimPrefix(database.URL(), "sqlite:"), ".dump"},
		"postgres": {"pg_dump", "--inserts", "--no-owner", database.URL()},
		"mariadb":  {"mariadb-dump", "--compact", "--skip-extended-insert", "-uroot", "-h127.0.0.1", "-P" + address.Port(), strings.TrimPrefix(address.Path, "/")},
	}[database.Kind]
	text, err := exec.Command(command[0], command[1:]...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(regexp.MustCompile(`(?ms)^(CREATE|ALTER|INSERT|SELECT pg_catalog.setval)\b.*?;\n`).FindAllString(string(text), -1), "")
}
