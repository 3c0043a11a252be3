package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"

	"flashgate/internal/testkit"
)

// client never repeats a request by itself, so every answer that a test sees is the only one.
var client = &fasthttp.Client{MaxConnsPerHost: 4096, MaxIdemponentCallAttempts: 1, DisablePathNormalizing: true}

// answer is one reply. Status is 0 if none came, and Err says why.
type answer struct {
	Status int
	Header http.Header
	Body   string
	Err    error
}

// get reads a JSON path of the body as text.
func (a answer) get(path string) string { return gjson.Get(a.Body, path).String() }

func (a answer) code() string { return a.get("code") }

// won reports whether a purchase returned an order.
func (a answer) won() bool { return a.Status == http.StatusAccepted || a.Status == http.StatusOK }

func (a answer) String() string {
	if a.Err != nil {
		return a.Err.Error()
	}
	return fmt.Sprintf("%d %s", a.Status, strings.TrimSpace(a.Body))
}

// is fails the test unless the answer has this status and, for a refusal, this code.
func (a answer) is(t testing.TB, status int, code string) answer {
	t.Helper()
	if a.Status != status || a.code() != code {
		t.Fatalf("got %s; want %d %s", a, status, code)
	}
	return a
}

// send makes one request. Headers are pairs of a name and a value.
func send(method, url, body string, headers ...string) answer {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(method)
	request.SetRequestURI(url)
	request.SetBodyString(body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	if err := client.DoTimeout(request, response, testkit.Timeout); err != nil {
		return answer{Err: err}
	}
	got := answer{Status: response.StatusCode(), Header: http.Header{}, Body: string(response.Body())}
	for name, value := range response.Header.All() {
		got.Header.Add(string(name), string(value))
	}
	return got
}

// request goes to the node's gateway.
func (n *node) request(method, path, body string, headers ...string) answer {
	return send(method, "http://"+n.Address+path, body, headers...)
}

// admin goes to the node's admin listener, with the admin token.
func (n *node) admin(method, path, body string) answer {
	return send(method, "http://"+n.AdminAddress+path, body, "Authorization", "Bearer "+adminToken, "Content-Type", "application/json")
}

func (n *node) sale(id string) answer { return n.request(http.MethodGet, "/_flash/sales/"+id, "") }

// awaitState waits until the node's gateway shows the sale in a state.
func (n *node) awaitState(id, state string) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, "sale "+id+" is "+state, func() bool { return n.sale(id).get("state") == state })
}

// askToken requests a token; variant may be empty.
func (n *node) askToken(saleID, buyer, variant string) answer {
	body := ""
	if variant != "" {
		body = `{"variant":` + strconv.Quote(variant) + `}`
	}
	return n.request(http.MethodPost, "/_flash/sales/"+saleID+"/tokens", body, buyerHeader, buyer)
}

// token is askToken for a request that must succeed.
func (n *node) token(saleID, buyer, variant string) string {
	n.site.t.Helper()
	return n.askToken(saleID, buyer, variant).is(n.site.t, http.StatusCreated, "").get("token")
}

// purchase sends a token; body may be empty.
func (n *node) purchase(saleID, token, body string) answer {
	return n.request(http.MethodPost, "/_flash/sales/"+saleID+"/orders", body, "Flash-Token", token)
}

// buy takes a token and sends it, and returns the first refusal or the order.
func (n *node) buy(saleID, buyer string) answer {
	issued := n.askToken(saleID, buyer, "")
	if issued.Status != http.StatusCreated {
		return issued
	}
	return n.purchase(saleID, issued.get("token"), "")
}

// metric reads one series, named as /metrics spells it. An absent one is 0.
func (n *node) metric(series string) float64 {
	for line := range strings.Lines(send(http.MethodGet, "http://"+n.AdminAddress+"/metrics", "").Body) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			return value
		}
	}
	return 0
}

// inParallel calls do for 0 to total-1, from width goroutines.
func inParallel(total, width int, do func(i int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range width {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < total; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	all.Wait()
}
