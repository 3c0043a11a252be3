package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

// raffleSale is the sale "raffle", which the admin API declares. Its draw waits until the test asks for it.
type raffleSale struct {
	worker *node
	terms  map[string]json.RawMessage
}

const raffleEntryPath = "/_flash/sales/raffle/entry"

func jsonTime(at time.Time) string { return `"` + at.UTC().Format(time.RFC3339Nano) + `"` }

// declareRaffle takes pairs of a key and its JSON; an empty value leaves the key out.
func (n *node) declareRaffle(stock int, overrides ...string) *raffleSale {
	n.site.t.Helper()
	r := &raffleSale{worker: n, terms: map[string]json.RawMessage{}}
	r.edit(append([]string{
		"title", `"Limited sneaker"`, "price", `"199.00"`, "currency", `"EUR"`, "stock", fmt.Sprint(stock), "rate_per_ip", `"off"`, "rate_per_product", `"off"`,
		"starts_at", jsonTime(testsBegan.Add(5 * time.Hour)), "ends_at", jsonTime(testsBegan.Add(6 * time.Hour)), "raffle", raffleJSON("100/1s"),
	}, overrides...)...).is(n.site.t, http.StatusCreated, "")
	return r
}

func raffleJSON(rate string) string {
	return fmt.Sprintf(`{"opens_at": %s, "rate": %q}`, jsonTime(testsBegan.Add(-time.Hour)), rate)
}

// edit keeps the changed terms only if they are taken.
func (r *raffleSale) edit(overrides ...string) answer {
	terms := maps.Clone(r.terms)
	for i := 0; i < len(overrides); i += 2 {
		if terms[overrides[i]] = json.RawMessage(overrides[i+1]); overrides[i+1] == "" {
			delete(terms, overrides[i])
		}
	}
	body, _ := json.Marshal(terms)
	got := r.worker.admin(http.MethodPut, "/api/sales/raffle", string(body))
	if got.Status/100 == 2 {
		r.terms = terms
	}
	return got
}

// start brings the draw forward to in a moment.
func (r *raffleSale) start(in time.Duration) {
	r.worker.site.t.Helper()
	untilAnswered(r.worker.site, func() answer { return r.edit("starts_at", jsonTime(time.Now().Add(in))) }).is(r.worker.site.t, http.StatusOK, "")
}

func (r *raffleSale) status(path string) string {
	return r.worker.admin(http.MethodGet, "/api/sales/raffle", "").get("raffle_status." + path)
}

func (r *raffleSale) await(path, want string) {
	r.worker.site.t.Helper()
	testkit.Eventually(r.worker.site.t, "the raffle's "+path+" is "+want, func() bool { return r.status(path) == want })
}

// events reads all that follow a cursor, and returns the last page too.
func (r *raffleSale) events(after string) (events []gjson.Result, last answer) {
	for more := true; more; more, after = last.get("more") == "true", last.get("after") {
		last = r.worker.admin(http.MethodGet, "/api/sales/raffle/raffle/events?after="+after, "").is(r.worker.site.t, http.StatusOK, "")
		events = append(events, gjson.Get(last.Body, "events").Array()...)
	}
	return events, last
}

// untilAnswered repeats a request as the manual tells clients to.
func untilAnswered(s *site, ask func() answer) (got answer) {
	for began := time.Now(); time.Since(began) < testkit.Timeout; time.Sleep(20 * time.Millisecond) {
		if got = ask(); got.Status != 0 && got.Status != http.StatusServiceUnavailable {
			return got
		}
	}
	s.t.Errorf("a request got no definite answer: %s", got)
	return got
}

func (n *node) entry(method, buyer, body string) answer {
	return untilAnswered(n.site, func() answer { return n.request(method, raffleEntryPath, body, buyerHeader, buyer) })
}

func (n *node) awaitRaffle(state string) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, "the gateway shows the raffle as "+state, func() bool {
		shown := n.sale("raffle")
		return shown.get("raffle.state") == state && shown.get("raffle.seed_hash") != ""
	})
}

func (n *node) awaitEntry(buyer, state string) (got answer) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, "the entry of "+buyer+" is "+state, func() bool {
		got = n.entry(http.MethodGet, buyer, "")
		return got.get("state") == state
	})
	return got
}
