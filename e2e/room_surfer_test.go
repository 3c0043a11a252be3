package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"testing"

	"flashgate/internal/testkit"
)

const (
	firefox   = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
	googlebot = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
)

// surfer follows redirects and keeps cookies by a browser's rules. Whatever the host, its requests go to one gateway.
type surfer struct {
	t       testing.TB
	gateway *node
	agent   string
	jar     http.CookieJar // nil for one that drops cookies

	redirects int    // of the last page
	address   string // of the last page
}

func newSurfer(t testing.TB, gateway *node) *surfer {
	jar, _ := cookiejar.New(nil)
	return &surfer{t: t, gateway: gateway, agent: firefox, jar: jar}
}

func (s *surfer) RoundTrip(r *http.Request) (*http.Response, error) {
	sent := r.Clone(r.Context())
	sent.Host, sent.URL.Host = r.URL.Host, s.gateway.Address
	return http.DefaultTransport.RoundTrip(sent)
}

func (s *surfer) open(address string) answer {
	s.t.Helper()
	s.redirects, s.address = 0, address
	client := http.Client{Transport: s, Jar: s.jar, Timeout: testkit.Timeout, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if s.redirects, s.address = len(before), next.URL.String(); s.redirects > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	request.Header = http.Header{"User-Agent": {s.agent}, "Accept": {"text/html,*/*;q=0.8"}}
	response, err := client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{Status: response.StatusCode, Header: response.Header, Body: string(body), Err: err}
}

// shopLog is a shop that keeps the requests that it gets, and answers each with its target.
type shopLog struct {
	mu       sync.Mutex
	requests []*http.Request
}

func (l *shopLog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, r)
	fmt.Fprint(w, r.RequestURI)
}

// take returns the requests since it was last called.
func (l *shopLog) take() (requests []*http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests, l.requests = l.requests, nil
	return requests
}

func startLoggedRoom(t *testing.T, keys string) (*roomSite, *shopLog) {
	s, shop := newRoomSite(t), new(shopLog)
	s.useShop(shop.ServeHTTP)
	s.describe(keys)
	return s.startBoth(), shop
}

// fillUp takes the room's one slot, and waits until both gateways know.
func (s *roomSite) fillUp() *roomVisitor {
	holder := s.inside()
	s.a.awaitOffer()
	s.b.awaitOffer()
	return holder
}
