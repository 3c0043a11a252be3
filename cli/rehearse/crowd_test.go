package rehearse

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/reply"
)

const someToken = "a-token-that-is-as-long-as-a-real-one"

// loneBuyer is a crowd of one, at a gateway whose purchase route the test writes.
func loneBuyer(t *testing.T, purchase http.HandlerFunc) Crowd {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /sales/drop", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"per_buyer": 1}`) })
	mux.HandleFunc("POST /sales/drop/tokens", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token": %q, "order_url": "/sales/drop/orders/a"}`, someToken)
	})
	mux.Handle("POST /sales/drop/orders", purchase)
	gateway := httptest.NewServer(mux)
	t.Cleanup(gateway.Close)
	return Crowd{Gateways: []string{gateway.URL}, SaleID: "drop", Buyers: 1, Identify: func(http.Header, string) {}}
}

func refuseWith(w http.ResponseWriter, code reply.Code, retryAfter string) {
	w.Header().Set("Retry-After", retryAfter)
	w.WriteHeader(code.Status())
	_, _ = w.Write(reply.New(code, "").Body())
}

func TestABuyerWaitsAsToldAndSendsTheSameToken(t *testing.T) {
	var calls atomic.Int64
	var refusedAt atomic.Pointer[time.Time]
	record, err := Send(t.Context(), loneBuyer(t, func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Flash-Token"); token != someToken {
			t.Errorf("the buyer sent %q", token)
		}
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			refusedAt.Store(new(time.Now()))
			refuseWith(w, reply.RateLimited, "1")
		default:
			if waited := time.Since(*refusedAt.Load()); waited < time.Second {
				t.Errorf("the buyer came back after %s", waited)
			}
			fmt.Fprint(w, `{"id": "a", "quantity": 1}`)
		}
	}))
	if got := fmt.Sprint(record.Outcomes[Purchase]); err != nil || record.Orders() != 1 || got != "map[no_answer:1 rate_limited:1 repeated:1]" {
		t.Errorf("got %d orders, %s, %v", record.Orders(), got, err)
	}
}

func TestACrowdGivesUpAndSaysWhy(t *testing.T) {
	for code, want := range map[reply.Code]string{reply.Denied: "answered denied", reply.Busy: "could not be settled within 1m0s"} {
		_, err := Send(t.Context(), loneBuyer(t, func(w http.ResponseWriter, _ *http.Request) { refuseWith(w, code, "3600") }))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", code, err, want)
		}
	}
}
