package admin

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"go.uber.org/zap"

	"flashgate/admin/client"
	"flashgate/backend/control"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/rules"
)

const (
	adminToken   = "the-admin-token-for-tests"
	paymentToken = "the-payment-token-for-tests"
	shopToken    = "the-shop-token-for-tests"
	viewToken    = "the-viewers-token-for-tests"
	operateToken = "the-operators-token-for-tests"
	someOrder    = "0123456789abcdef0123456789abcdef"
)

// rig has no worker role, so a request that passes every check ends with 503.
type rig struct {
	http.Handler
	settings atomic.Pointer[config.Config]
}

func newRig(options Options) *rig {
	r := &rig{}
	r.settings.Store(&config.Config{Admin: &config.Admin{Token: adminToken, PaymentToken: paymentToken, Tokens: []config.NamedToken{
		{Name: "store", Token: shopToken, Role: config.ShopRole}, {Name: "desk", Token: viewToken, Role: config.ViewRole},
		{Name: "floor", Token: operateToken, Role: config.OperateRole},
	}}})
	options.Config, options.Metrics, options.Log = r.settings.Load, metrics.New(), zap.NewNop()
	r.Handler = New(options)
	return r
}

// ask takes a line such as "GET /api/sales".
func (r *rig) ask(line, token, body string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.RemoteAddr = "127.0.0.1:50000"
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response := httptest.NewRecorder()
	r.ServeHTTP(response, request)
	return response
}

func wantRefusal(t *testing.T, got *httptest.ResponseRecorder, code reply.Code, detail string) {
	t.Helper()
	body := gjson.Parse(got.Body.String())
	if got.Code != code.Status() || body.Get("code").Str != code.String() || !strings.Contains(body.Get("detail").Str, detail) ||
		got.Header().Get("Content-Type") != reply.ProblemType || got.Header().Get("Cache-Control") != "no-store" {
		t.Errorf("got %d %v %s; want %s with %q", got.Code, got.Header(), got.Body, code, detail)
	}
}

var (
	opensToPayments = regexp.MustCompile(`/paid$|/cancel$|/orders/.*/extend$|/checkouts/|/raffle/events$|/ping$`)
	opensToOwners   = regexp.MustCompile(`^GET /api/(rooms/[^/]+|series)$|/api/sales(/drop(/(pause|resume|restock|extend|raffle))?)?$`)
)

func TestEveryRouteNeedsItsToken(t *testing.T) {
	r := newRig(Options{Purge: func(context.Context, rules.Pattern) (client.Purged, error) { return client.Purged{}, nil }})
	for _, route := range routes {
		line := strings.NewReplacer("{id}", "drop", "{order}", someOrder).Replace(route.pattern)
		t.Run(line, func(t *testing.T) {
			for _, wrong := range []string{"", " ", adminToken[1:], adminToken + "x", strings.ToUpper(adminToken)} {
				wantRefusal(t, r.ask(line, wrong, ""), reply.Unauthenticated, "Bearer")
			}
			if got := r.ask(line, adminToken, ""); !route.anyProcess {
				wantRefusal(t, got, reply.Unavailable, "no worker role")
			} else if strings.Contains(line, "{room}") {
				body := map[string]string{"room capacity": `{"capacity": 1}`, "room message": `{"text": ""}`}[route.action]
				wantRefusal(t, r.ask(line, adminToken, body), reply.UnknownRoom, "no room")
			} else if got.Code != http.StatusOK {
				t.Errorf("got %d %s", got.Code, got.Body)
			}
			if opensToPayments.MatchString(line) || opensToOwners.MatchString(line) {
				wantRefusal(t, r.ask(line, shopToken, ""), reply.Unavailable, "no worker role")
			} else {
				wantRefusal(t, r.ask(line, shopToken, ""), reply.Denied, "its own sales")
			}
			if opensToPayments.MatchString(line) {
				wantRefusal(t, r.ask(line, paymentToken, ""), reply.Unavailable, "no worker role")
			} else {
				wantRefusal(t, r.ask(line, paymentToken, ""), reply.Denied, "only paid and cancel")
			}
		})
	}
}

func TestEachRoleOfTheStaffOpensItsRoutesAndNoOthers(t *testing.T) {
	r := newRig(Options{Purge: func(context.Context, rules.Pattern) (client.Purged, error) { return client.Purged{}, nil }})
	steers := regexp.MustCompile(`^POST /api/(cache|rooms)/|/export$|/raffle/events$|/drop/(orders/\w+/)?(pause|resume|restock|extend|retry|cancel|cancel-parked)$`)
	for _, route := range routes {
		line := strings.NewReplacer("{id}", "drop", "{order}", someOrder).Replace(route.pattern)
		reads := strings.HasPrefix(line, "GET ") && !steers.MatchString(line)
		for token, opens := range map[string]bool{viewToken: reads, operateToken: reads || steers.MatchString(line)} {
			if got := r.ask(line, token, ""); !opens {
				wantRefusal(t, got, reply.Denied, "the call needs the role")
			} else if got.Code == http.StatusForbidden || got.Code == http.StatusUnauthorized {
				t.Errorf("%s with %s got %d", line, token, got.Code)
			}
		}
	}
}

func TestMetricsNeedATokenFromOutside(t *testing.T) {
	r := newRig(Options{})
	for _, test := range []struct {
		peer, header string
		minor, want  int
	}{
		{"127.0.0.1:1", "", 1, 200}, {"[::1]:1", "", 1, 200}, {"10.1.2.3:1", "", 1, 200}, {"[::ffff:192.168.0.9]:1", "", 1, 200},
		{"100.64.3.4:1", "", 1, 200}, {"[fd00::1]:1", "", 1, 200},
		{"203.0.113.9:1", "", 1, 401}, {"[2001:db8::1]:1", "", 1, 401}, {"127.0.0.1:1", "", 0, 401},
		{"127.0.0.1:1", "X-Forwarded-For", 1, 401}, {"127.0.0.1:1", "Forwarded", 1, 401}, {"10.1.2.3:1", "Via", 1, 401},
		{"10.1.2.3:1", "X-Real-IP", 1, 401}, {"10.1.2.3:1", "CF-Connecting-IP", 1, 401},
	} {
		for token, want := range map[string]int{"wrong": test.want, adminToken: 200, paymentToken: 200, shopToken: map[int]int{200: 200, 401: 403}[test.want]} {
			request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
			request.RemoteAddr, request.ProtoMinor = test.peer, test.minor
			request.Header.Set("Authorization", "Bearer "+token)
			if test.header != "" {
				request.Header.Set(test.header, "10.0.0.1")
			}
			if r.ServeHTTP(response, request); response.Code != want {
				t.Errorf("%+v with the token %q got %d", test, token, response.Code)
			}
		}
	}
}

func TestTokensFollowAReload(t *testing.T) {
	r := newRig(Options{})
	r.settings.Store(&config.Config{Admin: &config.Admin{Token: "the-next-admin-token"}})
	for _, old := range []string{adminToken, paymentToken, shopToken, "", " "} {
		wantRefusal(t, r.ask("POST /api/sales/drop/orders/"+someOrder+"/paid", old, ""), reply.Unauthenticated, "")
	}
	wantRefusal(t, r.ask("GET /api/sales", "the-next-admin-token", ""), reply.Unavailable, "no worker role")
}

func TestMistakenRequestsAreNamed(t *testing.T) {
	r := newRig(Options{})
	for _, test := range []struct {
		line, body string
		code       reply.Code
		detail     string
	}{
		{"GET /", "", reply.NotFound, "no such route"},
		{"GET /api/sale", "", reply.NotFound, "no such route"},
		{"POST /metrics", "", reply.MethodNotAllowed, "takes GET."},
		{"POST /api/sales/drop", "", reply.MethodNotAllowed, "GET, PUT, DELETE"},
		{"GET /api/sales/a%00b", "", reply.UnknownSale, ""},
		{"GET /api/sales/drop/orders/17", "", reply.UnknownOrder, ""},
		{"GET /api/sales/drop/orders?status=paid", "", reply.BadRequest, `"status"`},
		{"GET /api/sales/drop/orders?state=paid&state=failed", "", reply.BadRequest, "repeated"},
		{"POST /api/sales/drop/restock", `{"totl": 5}`, reply.BadRequest, "takes: total, variant"},
		{"POST /api/sales/drop/restock", `{"total": 5, "total": 500}`, reply.BadRequest, "repeated"},
		{"POST /api/sales/drop/restock", `{"total": 5}{}`, reply.BadRequest, "one valid JSON object"},
		{"POST /api/sales/drop/restock", `total=5`, reply.BadRequest, "one valid JSON object"},
		{"POST /api/sales/drop/pause", `{"variant": "42"}`, reply.BadRequest, "takes no field"},
		{"PUT /api/sales/drop", strings.Repeat(" ", maxBody+1), reply.BodyTooLarge, "4 MiB"},
	} {
		t.Run(test.line, func(t *testing.T) { wantRefusal(t, r.ask(test.line, adminToken, test.body), test.code, test.detail) })
	}
}

func TestProbesAreOpen(t *testing.T) {
	var trouble error
	r := newRig(Options{
		Ready:   func() error { return trouble },
		Control: func() (*control.Control, error) { return nil, errors.New("the database is down") },
	})
	for line, want := range map[string]string{"GET /healthz": "ok", "GET /readyz": "ok", "GET /metrics": "flashgate_panics_total 0"} {
		if got := r.ask(line, "", ""); got.Code != http.StatusOK || !strings.Contains(got.Body.String(), want) {
			t.Errorf("%s: got %d %s", line, got.Code, got.Body)
		}
	}
	trouble = errors.New("the node is stopping")
	wantRefusal(t, r.ask("GET /readyz", "", ""), reply.Unavailable, "stopping")
	got := r.ask("GET /api/sales", adminToken, "")
	if wantRefusal(t, got, reply.Unavailable, "the database is down"); got.Header().Get("Retry-After") != "1" {
		t.Errorf("a 503 has the headers %v", got.Header())
	}
}

func TestExtraRoutesUnderAPINeedTheAdminToken(t *testing.T) {
	say := func(text string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
	}
	r := newRig(Options{Extra: map[string]http.Handler{"GET /": say("page"), "GET /api/funnel": say("funnel")}})
	if page, funnel := r.ask("GET /console", "", ""), r.ask("GET /api/funnel", adminToken, ""); page.Body.String() != "page" || funnel.Body.String() != "funnel" {
		t.Errorf("got %q and %q", page.Body, funnel.Body)
	}
	wantRefusal(t, r.ask("GET /api/funnel", "", ""), reply.Unauthenticated, "")
	wantRefusal(t, r.ask("GET /api/funnel", paymentToken, ""), reply.Denied, "")
	wantRefusal(t, r.ask("GET /api/other", "", ""), reply.Unauthenticated, "")
	wantRefusal(t, r.ask("GET /api/other", adminToken, ""), reply.NotFound, "")
}

func TestAPanicCostsOneRequestAndNoSeat(t *testing.T) {
	r := newRig(Options{Extra: map[string]http.Handler{
		"GET /api/broken": http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("broken") }),
	}})
	for range maxRequests + 1 {
		wantRefusal(t, r.ask("GET /api/broken", adminToken, ""), reply.Internal, "")
	}
	if got := r.ask("GET /metrics", "", "").Body.String(); !strings.Contains(got, "flashgate_panics_total 129\n") {
		t.Error("the panics were not counted")
	}
}

func TestARushOfPaymentsLeavesRoomForTheOperator(t *testing.T) {
	const pay = "POST /api/sales/drop/orders/" + someOrder + "/paid"
	var entered, finished sync.WaitGroup
	var calls atomic.Int64
	release := make(chan struct{})
	r := newRig(Options{Control: func() (*control.Control, error) {
		if calls.Add(1) <= maxRequests {
			entered.Done()
			<-release
		}
		return nil, errors.New("reached the worker")
	}})
	entered.Add(maxRequests)
	for range maxRequests {
		finished.Go(func() { r.ask(pay, paymentToken, "") })
	}
	entered.Wait()
	wantRefusal(t, r.ask(pay, paymentToken, ""), reply.Busy, "")
	wantRefusal(t, r.ask("POST /api/sales/drop/pause", adminToken, ""), reply.Unavailable, "reached the worker")
	close(release)
	finished.Wait()
	wantRefusal(t, r.ask(pay, paymentToken, ""), reply.Unavailable, "reached the worker")
}
