package webhook_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"flashgate/backend/ledger"
	"flashgate/backend/webhook"
	"flashgate/internal/config"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

var key = []byte("twenty-four bytes or more")

func send(t *testing.T, timeout time.Duration, shop http.HandlerFunc) ledger.Attempt {
	server := httptest.NewServer(shop)
	defer server.Close()
	sender := webhook.New(config.Webhook{URL: server.URL + "/hook?key=hunter2", Key: key, Timeout: timeout, Parallel: 1})
	defer sender.Close()
	at := time.Date(2040, 11, 11, 2, 0, 0, 0, time.UTC)
	return sender.Send(t.Context(), ledger.Message{Event: ledger.OrderCreated, At: at, Order: ledger.Order{
		Order:  sale.Order{ID: "0a1b", Variant: "42", Buyer: "张三", Quantity: 2, UnitPrice: "0.10", State: sale.Queued, CreatedAt: at},
		SaleID: "0101", SKU: "SNK-42", Title: "👟", Total: "0.20", Currency: "CNY", UpdatedAt: at,
	}})
}

func TestTheStandardLibraryAcceptsTheSignature(t *testing.T) {
	const want = `{"type":"order.created","timestamp":"2040-11-11T02:00:00Z","data":{"id":"0a1b","sale_id":"0101","variant":"42",` +
		`"sku":"SNK-42","title":"👟","buyer_id":"张三","quantity":2,"unit_price":"0.10","total":"0.20","currency":"CNY",` +
		`"state":"queued","created_at":"2040-11-11T02:00:00Z","updated_at":"2040-11-11T02:00:00Z"}}`
	verifier, err := standardwebhooks.NewWebhook("whsec_" + base64.StdEncoding.EncodeToString(key))
	if err != nil {
		t.Fatal(err)
	}
	attempt := send(t, testkit.Timeout, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil || string(body) != want || r.Header.Get("Webhook-Id") != "msg_0a1b_created" {
			t.Errorf("verified with %v: %v %s", err, r.Header, body)
		}
	})
	if attempt.Verdict != ledger.Delivered {
		t.Errorf("got %+v", attempt)
	}
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		status      int
		body        string
		verdict     ledger.Verdict
		link, words string
	}{
		{200, "OK", ledger.Delivered, "", ""},
		{204, "", ledger.Delivered, "", ""},
		{200, `{"payment_url":null}`, ledger.Delivered, "", ""},
		{201, `{"payment_url":"https:\/\/pay.example\/a b?x=1"}`, ledger.Delivered, "https://pay.example/a%20b?x=1", ""},
		{200, "\uFEFF{\"payment_url\":\"/pay/1\"}\r\n", ledger.Delivered, "/pay/1", ""},
		{200, `{"payment_url":"javascript:alert(1)"}`, ledger.Delivered, "", "http or https"},
		{200, `{"payment_url":"/` + strings.Repeat("a", 2048) + `"}`, ledger.Delivered, "", "2048 bytes"},
		{200, `Warning: undefined index {"payment_url":"/pay/1"}`, ledger.Delivered, "", "valid JSON"},
		{422, "no\x00such\n\xffbuyer", ledger.Refused, "", "HTTP 422 no such ?buyer"},
		{302, "", ledger.TryAgain, "", "HTTP 302"},
		{307, "", ledger.TryAgain, "", "HTTP 307"},
		{400, "", ledger.TryAgain, "", "HTTP 400"},
		{409, "", ledger.TryAgain, "", "HTTP 409"},
		{500, strings.Repeat("x", 1<<20), ledger.TryAgain, "", "HTTP 500 xxx"},
	} {
		got := send(t, testkit.Timeout, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/hook" {
				w.Header().Set("Location", "/login")
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}
		})
		if got.Verdict != c.verdict || got.PaymentURL != c.link || !strings.Contains(got.Error, c.words) ||
			(got.Error == "") != (c.words == "") || len(got.Error) > 300 {
			t.Errorf("%d %.50q: verdict %d, link %q, error %q", c.status, c.body, got.Verdict, got.PaymentURL, got.Error)
		}
	}
}

func TestSilenceIsUnknownAndNamesNoURL(t *testing.T) {
	for _, headFirst := range []bool{false, true} {
		got := send(t, 100*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if headFirst {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		if got.Verdict != ledger.TryAgain || got.Error == "" || strings.Contains(got.Error, "hunter2") {
			t.Errorf("verdict %d, error %q", got.Verdict, got.Error)
		}
	}
}
