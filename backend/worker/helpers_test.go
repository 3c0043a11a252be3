package worker_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/goleak"

	"flashgate/backend/backendtest"
	"flashgate/backend/webhook"
	"flashgate/backend/worker"
	"flashgate/internal/config"
	"flashgate/internal/datadir"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

const saleID = backendtest.SaleID

var ctx = context.Background()

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*backendtest.Rig
	orders config.Orders
	sales  []sale.Terms
}

func newRig(t testing.TB, database *testkit.Database, terms sale.Terms) *rig {
	r := &rig{Rig: backendtest.New(t, database), orders: config.Orders{Database: database.URL()}, sales: []sale.Terms{terms}}
	r.Open(terms)
	return r
}

func (r *rig) start() (w *worker.Worker, stop func()) {
	w, err := worker.New(&config.Config{Orders: r.orders, Sales: r.sales}, r.NewStock(), r.NewVersions(datadir.Memory), r.Log)
	r.Must(err)
	stop = r.Background(w.Run)
	<-w.Started()
	return w, stop
}

func (r *rig) await(state sale.OrderState, ids ...string) {
	r.T.Helper()
	for _, id := range ids {
		testkit.Eventually(r.T, fmt.Sprintf("order %s is %s in Redis", id, state), func() bool { return r.Record(id).State == state })
	}
}

func (r *rig) awaitLog(words string) {
	r.T.Helper()
	testkit.Eventually(r.T, "the log says "+words, func() bool { return r.Logs.FilterMessageSnippet(words).Len() > 0 })
}

// shop verifies each request, and lets answer reply. The result lists the events of an order so far.
func (r *rig) shop(attempts int, answer func(http.ResponseWriter, webhook.Data)) (eventsOf func(id string) []string) {
	key := []byte("twenty-four bytes or more")
	verifier, err := standardwebhooks.NewWebhookRaw(key)
	r.Must(err)
	var mu sync.Mutex
	events := map[string][]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		var event webhook.Payload
		if verifier.Verify(body, request.Header) != nil || json.Unmarshal(body, &event) != nil {
			r.T.Errorf("the shop cannot trust %s", body)
		}
		mu.Lock()
		events[event.Data.ID] = append(events[event.Data.ID], string(event.Type))
		mu.Unlock()
		answer(w, event.Data)
	}))
	r.T.Cleanup(server.Close)
	r.Announce = true
	r.orders.Webhook = &config.Webhook{URL: server.URL, Key: key, Timeout: testkit.Timeout, Attempts: attempts, Backoff: time.Millisecond, Parallel: 4}
	return func(id string) []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(events[id])
	}
}
