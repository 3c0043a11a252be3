package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/sale"
)

// mishap stands in for the gateway. forward passes the request on.
type mishap func(w http.ResponseWriter, forward func(http.ResponseWriter))

// The requests that a mishap can befall, by their method and the end of their path.
const (
	onPurchase = "POST orders"
	onToken    = "POST tokens"
	onList     = "GET orders"
	onSale     = "GET drop"
	onMe       = "GET me"
	onAll      = "*"
)

// badLine stands between a browser and a gateway, and lets mishaps befall requests.
type badLine struct {
	URL string
	// strangers counts the requests for the visitor's identity that had no cookie.
	strangers atomic.Int64

	mu      sync.Mutex
	mishaps map[string]mishap
	tokens  []string
	times   []time.Time
}

func newBadLine(t *testing.T, gateway string) *badLine {
	line := &badLine{mishaps: map[string]mishap{}}
	server := httptest.NewServer(line.to(gateway))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() }) // Close alone would wait for a held poll
	line.URL = server.URL
	return line
}

func (l *badLine) to(gateway string) http.Handler {
	target, _ := url.Parse(gateway)
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target); r.SetXForwarded() },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/_flash/me" && len(r.Cookies()) == 0 {
			l.strangers.Add(1)
		}
		l.mu.Lock()
		if token := r.Header.Get(sale.TokenHeader); token != "" {
			l.tokens, l.times = append(l.tokens, token), append(l.times, time.Now())
		}
		befalls := l.mishaps[r.Method+" "+path.Base(r.URL.Path)]
		if befalls == nil {
			befalls = l.mishaps[onAll]
		}
		l.mu.Unlock()
		if befalls == nil {
			proxy.ServeHTTP(w, r)
			return
		}
		befalls(w, func(w http.ResponseWriter) { proxy.ServeHTTP(w, r) })
	})
}

// set lets a mishap befall some requests from now on. Nil ends it.
func (l *badLine) set(requests string, m mishap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mishaps[requests] = m
}

// purchases lists the token and the time of each purchase request so far.
func (l *badLine) purchases() ([]string, []time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tokens), slices.Clone(l.times)
}

// hold keeps requests waiting until release is called, which also ends the mishap. arrived reports whether one waits.
func (l *badLine) hold(t *testing.T, requests string) (arrived func() bool, release func()) {
	var waiting atomic.Bool
	released := make(chan struct{})
	l.set(requests, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		waiting.Store(true)
		<-released
		forward(w)
	})
	release = sync.OnceFunc(func() { l.set(requests, nil); close(released) })
	t.Cleanup(release)
	return waiting.Load, release
}

func loseReply(_ http.ResponseWriter, forward func(http.ResponseWriter)) {
	forward(httptest.NewRecorder())
	panic(http.ErrAbortHandler)
}

func loseRequest(http.ResponseWriter, func(http.ResponseWriter)) { panic(http.ErrAbortHandler) }

func answerWith(status int) mishap {
	return func(w http.ResponseWriter, _ func(http.ResponseWriter)) { w.WriteHeader(status) }
}
