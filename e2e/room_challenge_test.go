package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/room"
)

const (
	challengeSecret  = "the secret & its=punctuation"
	challengeSiteKey = "the-site-key"
)

// siteverify stands in for one provider. It takes a form by POST, answers in JSON, and accepts each solution once.
type siteverify struct {
	provider room.Provider

	mu        sync.Mutex
	secret    string
	solutions map[string]*solution
	addresses []string // of each call
	broken    http.HandlerFunc
}

type solution struct {
	siteKey string
	used    bool
}

func startSiteverify(t *testing.T, provider room.Provider) (_ *siteverify, yaml string) {
	p := &siteverify{provider: provider, secret: challengeSecret, solutions: map[string]*solution{}}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return p, fmt.Sprintf("challenge: {provider: %s, site_key: %s, secret: %q, verify_url: %q}", provider, challengeSiteKey, challengeSecret, server.URL)
}

// solve returns the body of a request for a place. Its token is as long as Turnstile's longest.
func (p *siteverify) solve(siteKey string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	token := fmt.Sprintf("solved+%04d&=", len(p.solutions)) + strings.Repeat("x", 2035)
	p.solutions[token] = &solution{siteKey: siteKey}
	return fmt.Sprintf(`{"challenge": %q}`, token)
}

func (p *siteverify) change(how func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	how()
}

func (p *siteverify) calls() (addresses string) {
	p.change(func() { addresses = strings.Join(p.addresses, " ") })
	return addresses
}

func (p *siteverify) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.addresses = append(p.addresses, r.PostFormValue("remoteip")); p.broken != nil {
		p.broken(w, r)
		return
	}
	verdict := struct {
		Success  bool     `json:"success"`
		SolvedAt string   `json:"challenge_ts,omitempty"`
		Hostname string   `json:"hostname,omitempty"`
		Codes    []string `json:"error-codes,omitempty"`
	}{Success: true, SolvedAt: time.Now().UTC().Format(time.RFC3339), Hostname: "127.0.0.1"}
	w.Header().Set("Content-Type", "application/json")
	if code := p.fault(r); code != "" {
		verdict.Success, verdict.SolvedAt, verdict.Hostname, verdict.Codes = false, "", "", []string{code}
		if p.provider == room.Turnstile && code != "timeout-or-duplicate" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	_ = json.NewEncoder(w).Encode(verdict)
}

func (p *siteverify) fault(r *http.Request) (code string) {
	solved, expectedKey := p.solutions[r.PostFormValue("response")], r.PostFormValue("sitekey")
	switch {
	case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/x-www-form-urlencoded":
		return "bad-request"
	case r.PostFormValue("secret") == "":
		return "missing-input-secret"
	case r.PostFormValue("secret") != p.secret:
		return "invalid-input-secret"
	case r.PostFormValue("response") == "":
		return "missing-input-response"
	// One secret of hCaptcha serves all of an account's sites, which it tells apart only if the call names one.
	case solved == nil, solved.siteKey != challengeSiteKey && (p.provider != room.HCaptcha || expectedKey == challengeSiteKey):
		return "invalid-input-response"
	case solved.used && p.provider == room.HCaptcha:
		return "already-seen-response"
	case solved.used:
		return "timeout-or-duplicate"
	}
	solved.used = true
	return ""
}

func TestARoomWithAChallenge(t *testing.T) {
	subtests := map[string]func(*testing.T){
		"a provider that fails gives nobody a place": failingProvider,
		"made-up solutions cannot use up the calls":  madeUpSolutions,
		"a sale's room asks it before the draw":      challengeOfASale,
	}
	for _, provider := range []room.Provider{room.Turnstile, room.HCaptcha, room.ReCaptcha} {
		subtests[string(provider)] = func(t *testing.T) { oneSolutionToAPlace(t, provider) }
	}
	sideBySide(t, subtests)
}

func oneSolutionToAPlace(t *testing.T, name room.Provider) {
	provider, challenge := startSiteverify(t, name)
	s := startShopRoom(t, "capacity: 1, "+challenge)
	holder := s.inside() // with no line, nothing is asked
	s.awaitCounts(0, 1)

	v := s.visitor()
	if got := v.open("/").is(t, http.StatusTooManyRequests, "in_line"); got.setsTicket() {
		t.Errorf("a request took a place without a solution: %v", got.Header)
	}
	asked := v.join("").is(t, http.StatusForbidden, "challenge_required")
	asked.has(t, "challenge.[provider,site_key]", fmt.Sprintf(`["%s","%s"]`, name, challengeSiteKey))
	if provider.calls() != "" || !strings.HasPrefix(asked.get("challenge.script_url"), "https://") || strings.Contains(asked.Body, "punctuation") {
		t.Errorf("the provider was called for %q, and the visitor was told %s", provider.calls(), asked)
	}

	v.join(`{"challenge": "made up"}`).is(t, http.StatusForbidden, "challenge_failed")
	v.join(provider.solve("another-site")).is(t, http.StatusForbidden, "challenge_failed")
	solved := provider.solve(challengeSiteKey)
	v.join(solved).has(t, "[state,ahead]", `["waiting",0]`)
	v.join(solved).has(t, "[state,ahead]", `["waiting",0]`)
	v.join("").has(t, "[state,ahead]", `["waiting",0]`)
	other := s.visitor()
	other.join(solved).is(t, http.StatusForbidden, "challenge_failed")
	if want := strings.Repeat(v.address+" ", 3) + other.address; provider.calls() != want {
		t.Errorf("the provider was called for %q, want %q", provider.calls(), want)
	}

	holder.leave()
	v.awaitTurn()
	v.open("/").is(t, http.StatusOK, "")
}

func failingProvider(t *testing.T) {
	provider, challenge := startSiteverify(t, room.Turnstile)
	s := startShopRoom(t, "capacity: 1, draw_at: "+timeYAML(time.Now().Add(time.Hour))+", "+challenge)
	wantNoPlace := func() {
		t.Helper()
		if got := s.visitor().via(s.a).join(provider.solve(challengeSiteKey)).is(t, http.StatusServiceUnavailable, "unavailable"); got.setsTicket() {
			t.Errorf("the refusal has %v", got.Header)
		}
	}
	provider.change(func() { provider.secret = "a new one" })
	wantNoPlace()
	s.a.awaitLog("invalid-input-secret; check challenge.secret", 1)

	for _, broken := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>success</html>") },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{}`) },
		func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"success": true}`, http.StatusBadGateway)
		},
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, s.Shop, http.StatusTemporaryRedirect)
		},
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		provider.change(func() { provider.broken = broken })
		wantNoPlace()
	}
	if log := s.a.Output(); s.shopRequests.Load() > 0 || strings.Contains(log, "punctuation") || strings.Contains(log, "solved+") {
		t.Errorf("the secret or a solution went to the shop (%d requests), or to the log:\n%s", s.shopRequests.Load(), log)
	}
}

func madeUpSolutions(t *testing.T) {
	provider, challenge := startSiteverify(t, room.Turnstile)
	s := startShopRoom(t, "capacity: 1, rate_per_ip: 2/24h, draw_at: "+timeYAML(time.Now().Add(time.Hour))+", "+challenge)
	script := s.visitor()
	for range 4 {
		script.join(`{"challenge": "made up"}`).is(t, http.StatusForbidden, "challenge_failed")
	}
	script.join(`{"challenge": "made up"}`).is(t, http.StatusTooManyRequests, "rate_limited")
	script.join(`{"challenge": "`+strings.Repeat("x", 17<<10)+`"}`).is(t, http.StatusRequestEntityTooLarge, "body_too_large")
	if calls := strings.Fields(provider.calls()); len(calls) != 4 {
		t.Errorf("the provider was called for %v", calls)
	}
	s.visitor().join(provider.solve(challengeSiteKey)).has(t, "state", string(room.BeforeDraw))
}

func challengeOfASale(t *testing.T) {
	provider, challenge := startSiteverify(t, room.HCaptcha)
	s := startSaleRoom(t, "upcoming", 1, "starts_at", timeYAML(time.Now().Add(time.Hour)), "room", "{"+challenge+"}")
	ann := s.signedIn("ann")
	if got := ann.askToken("").is(t, http.StatusTooManyRequests, "in_line"); got.setsTicket() {
		t.Errorf("a request for a token took a place without a solution: %v", got.Header)
	}
	ann.join("").is(t, http.StatusForbidden, "challenge_required")
	ann.join(provider.solve(challengeSiteKey)).has(t, "state", string(room.BeforeDraw))
	s.signedIn("ann").join("").has(t, "state", string(room.BeforeDraw)) // her place is not a new one
	for _, shown := range []answer{s.a.sale("drop"), s.a.admin(http.MethodGet, "/api/sales/drop", ""), s.a.admin(http.MethodGet, "/api/rooms/drop", "")} {
		if shown.is(t, http.StatusOK, ""); strings.Contains(shown.Body, "punctuation") {
			t.Errorf("the challenge's secret is in %s", shown)
		}
	}
}
