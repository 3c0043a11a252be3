package e2e

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"flashgate/room"
)

func TestWhatAProviderSaysOfASolution(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"a solution counts only where it was meant": solutionsOfOthers,
		"a provider's 429 costs the visitor no try": overloadedProvider,
	})
}

// answerWith has the provider accept any solution, and say more about it.
func (p *siteverify) answerWith(more map[string]any) {
	more["success"] = true
	p.change(func() {
		p.broken = func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(more) }
	})
}

func solutionsOfOthers(t *testing.T) {
	provider, challenge := startSiteverify(t, room.Turnstile)
	s := newRoomSite(t)
	s.describe("capacity: 1, draw_at: " + timeYAML(time.Now().Add(time.Hour)) + ", " + challenge)
	s.Extra += "cors: {origins: ['https://app.example:8443']}\ncookie_domain: brand.example"
	s.a.start()
	for _, test := range []struct {
		hostname, action string
		ofTestKey, good  bool
	}{
		{hostname: "store.example", action: "flashgate_room", good: true},
		{hostname: "WWW.store.example", good: true},
		{hostname: "app.example", good: true},
		{hostname: "eu.brand.example", good: true},
		{hostname: "not-provided", good: true},
		{hostname: "example.com", action: "test", ofTestKey: true, good: true},
		{hostname: "store.example", action: "login"},
		{hostname: "otherstore.example", action: "flashgate_room"},
	} {
		provider.answerWith(map[string]any{"hostname": test.hostname, "action": test.action, "metadata": map[string]bool{"result_with_testing_key": test.ofTestKey}})
		got := s.visitor().via(s.a).send(http.MethodPost, dropPlace, `{"challenge": "solved"}`, "X-Forwarded-Host", "store.example:443")
		if got.setsTicket() != test.good || !test.good && got.code() != "challenge_failed" {
			t.Errorf("%+v got %s", test, got)
		}
	}
	s.a.awaitLog("solved for another host or action", 1)
}

func overloadedProvider(t *testing.T) {
	provider, challenge := startSiteverify(t, room.Turnstile)
	s := startShopRoom(t, "capacity: 1, rate_per_ip: 1/24h, draw_at: "+timeYAML(time.Now().Add(time.Hour))+", "+challenge)
	provider.change(func() {
		provider.broken = func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"success": false}`, http.StatusTooManyRequests)
		}
	})
	v := s.visitor()
	for range 4 {
		v.join(provider.solve(challengeSiteKey)).is(t, http.StatusServiceUnavailable, "unavailable")
	}
	v.gateway.awaitLog("HTTP 429; check the quota", 1)
	provider.change(func() { provider.broken = nil })
	v.join(provider.solve(challengeSiteKey)).has(t, "state", string(room.BeforeDraw))
}
