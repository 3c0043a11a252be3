package buyer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/proxy"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
)

const lookupSettings = "buyer: {lookup: {path: /api/me, field: data.id, concurrency: 2}}"

func answering(status int, body string) Fetch {
	return func(context.Context, proxy.Question) (proxy.Fetched, error) {
		return proxy.Fetched{Status: status, Body: []byte(body)}, nil
	}
}

// slowShop takes a second, and knows each visitor by the whole Cookie header, except "s=out".
func slowShop(calls *atomic.Int64) Fetch {
	return func(_ context.Context, question proxy.Question) (proxy.Fetched, error) {
		header := question.Header
		calls.Add(1)
		time.Sleep(time.Second)
		if header.Get("Cookie") == "s=out" {
			return proxy.Fetched{Status: http.StatusUnauthorized}, nil
		}
		id := header.Get("Cookie") + header.Get("Authorization") + header.Get("X-Session")
		return proxy.Fetched{Status: http.StatusOK, Body: fmt.Appendf(nil, `{"data":{"id":%q}}`, id)}, nil
	}
}

func wantCalls(t *testing.T, calls *atomic.Int64, want int64) {
	t.Helper()
	if got := calls.Load(); got != want {
		t.Errorf("the shop was asked %d times, want %d", got, want)
	}
}

func TestLookupReadsTheShopsAnswer(t *testing.T) {
	for body, id := range map[string]string{
		`{"data":{"id":12345678901234567891}}`: "12345678901234567891",
		"\uFEFF" + `{"data":{"id":"\u5f20"}}`:  "张",
	} {
		wantBuyer(t, identifier(t, lookupSettings, answering(200, body)), newRequest("Cookie: s=1"), id)
	}
	for _, c := range []struct {
		status int
		body   string
		code   reply.Code
	}{
		{401, ``, reply.Unauthenticated},
		{302, `{"data":{"id":1}}`, reply.Unauthenticated},
		{200, `{"data":null}`, reply.Unauthenticated},
		{200, `{"data":{"id":0}}`, reply.Unauthenticated},
		{200, `{"data":{"id":false}}`, reply.Unauthenticated},
		{200, `{"data":{"id":{}}}`, reply.Unauthenticated},
		{200, `{"data":{"id":"a\u0000"}}`, reply.Unauthenticated},
		{200, `{"data":{"id":12`, reply.Unavailable},
		{404, ``, reply.Unavailable},
		{500, `{"data":{"id":1}}`, reply.Unavailable},
		{429, ``, reply.Busy},
	} {
		wantRefusal(t, identifier(t, lookupSettings, answering(c.status, c.body)), newRequest("Cookie: s=1"), c.code, "")
	}
}

func TestLookupPassesTheVisitorsCredentials(t *testing.T) {
	want := http.Header{
		"Accept": {"application/json"}, "Cookie": {"s=1"}, "Authorization": {"Bearer b"}, "User-Agent": {"phone"},
		"X-Forwarded-For": {"203.0.113.7"}, "X-Forwarded-Host": {"shop.example"}, "X-Forwarded-Proto": {"https"},
	}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "shop.example" || r.RequestURI != "/api/me" || !reflect.DeepEqual(r.Header, want) {
			t.Errorf("the shop got %s%s with %v", r.Host, r.RequestURI, r.Header)
		}
		fmt.Fprint(w, `{"data":{"id":1}}`)
	}))
	defer shop.Close()
	toShop := must(proxy.New(must(config.Parse("shop.yaml", []byte("listen: :0\nshop: "+shop.URL))), metrics.New(), zap.NewNop()))
	defer toShop.Close()
	i := identifier(t, lookupSettings, toShop.Fetch)
	wantBuyer(t, i, newRequest("Cookie: s=1", "Authorization: Bearer b", "User-Agent: phone", "X-Other: x",
		"X-Forwarded-For: 192.0.2.1, 203.0.113.7", "X-Forwarded-Proto: https"), "1")
}

func TestLookupReadsAHeaderOfTheShopsReply(t *testing.T) {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["user-id"] = strings.Fields(strings.TrimPrefix(r.Header.Get("Cookie"), "s="))
		fmt.Fprint(w, "no JSON")
	}))
	defer shop.Close()
	toShop := must(proxy.New(must(config.Parse("shop.yaml", []byte("listen: :0\nshop: "+shop.URL))), metrics.New(), zap.NewNop()))
	defer toShop.Close()
	i := identifier(t, "buyer: {lookup: {path: /cart, header: User-ID}}", toShop.Fetch)
	wantBuyer(t, i, newRequest("Cookie: s=17"), "17")
	wantBuyer(t, i, newRequest("Cookie: s=17 17"), "17")
	wantRefusal(t, i, newRequest("Cookie: s=0"), reply.Unauthenticated, "header User-ID")
	wantRefusal(t, i, newRequest("Cookie: s="), reply.Unauthenticated, "header User-ID")
	wantRefusal(t, i, newRequest("Cookie: s=17 18"), reply.Unavailable, "")
}

func TestLookupSendsAndRemembersOnlyWhatNamesASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		i := identifier(t, `buyer: {lookup: {path: /me, field: data.id, cookies: ["logged_in_*", s], forward: [x-session]}}`, slowShop(&calls))
		wantRefusal(t, i, newRequest("Cookie: visits=1; xs=1; logged_in=1", "X-Other: 1"), reply.Unauthenticated, "are missing")
		wantCalls(t, &calls, 0)
		wantBuyer(t, i, newRequest("Cookie: visits=1; logged_in_a=ann; s=1"), "logged_in_a=ann; s=1")
		wantBuyer(t, i, newRequest("Cookie: logged_in_a=ann;visits=2", "Cookie: s=1"), "logged_in_a=ann; s=1")
		wantCalls(t, &calls, 1)
		wantBuyer(t, i, newRequest("Cookie: logged_in_a=bob; s=1"), "logged_in_a=bob; s=1")
		wantBuyer(t, i, newRequest("X-Session: cat"), "cat")
		wantBuyer(t, i, newRequest("X-Session: dan"), "dan")
		wantBuyer(t, i, newRequest("Authorization: dan"), "dan")
		wantCalls(t, &calls, 5)
	})
}

func TestLookupRemembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		i := identifier(t, lookupSettings, slowShop(&calls))
		wantRefusal(t, i, newRequest(), reply.Unauthenticated, "are missing")
		wantRefusal(t, i, newRequest("Authorization: a", "Authorization: b"), reply.Unauthenticated, "more than once")
		if i.Known(newRequest("Cookie: s=1")) != "" {
			t.Error("known before any lookup")
		}
		wantCalls(t, &calls, 0)

		askAll := func() {
			wantBuyer(t, i, newRequest("Cookie: s=1"), "s=1")
			wantBuyer(t, i, newRequest("Cookie: s=1", "Authorization: b"), "s=1b")
			wantRefusal(t, i, newRequest("Cookie: s=out"), reply.Unauthenticated, "does not know")
		}
		askAll()
		askAll()
		wantCalls(t, &calls, 3)
		time.Sleep(rememberRefusal)
		askAll()
		wantCalls(t, &calls, 4)
		time.Sleep(5 * time.Minute)
		askAll()
		wantCalls(t, &calls, 7)
	})
}

func TestLookupsFoldAndAreCapped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		i := identifier(t, lookupSettings, slowShop(&calls))
		for n := range 100 {
			cookie := fmt.Sprint("s=", n%2)
			go wantBuyer(t, i, newRequest("Cookie: "+cookie), cookie)
		}
		synctest.Wait()
		wantRefusal(t, i, newRequest("Cookie: s=2"), reply.Busy, "try again")
		time.Sleep(2 * time.Second)
		wantCalls(t, &calls, 2)
		wantBuyer(t, i, newRequest("Cookie: s=2"), "s=2")
	})
}

func TestLookupGivesUpOnAShopThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		i := identifier(t, lookupSettings, func(ctx context.Context, _ proxy.Question) (proxy.Fetched, error) {
			calls.Add(1)
			<-ctx.Done()
			return proxy.Fetched{}, ctx.Err()
		})
		for range 3 {
			wantRefusal(t, i, newRequest("Cookie: s=1"), reply.Unavailable, "cannot say")
		}
		wantCalls(t, &calls, 3)
	})
}

func TestMemoryIsBounded(t *testing.T) {
	const capacity = 4 * shardCount
	m, kept := newMemory(capacity), 0
	for n := range 20 * capacity {
		m.put(sha256.Sum256(fmt.Append(nil, n)), answer{id: "a"}, time.Hour)
	}
	for _, shard := range m {
		kept += shard.Len()
	}
	if kept != capacity {
		t.Errorf("kept %d, want %d", kept, capacity)
	}
}
