package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

func TestStartWarnsOfARedisThatCanLoseASale(t *testing.T) {
	t.Parallel()
	const eviction, noAOF, hidden = "maxmemory-policy is volatile-lru", "no append-only file", "does not show its settings"
	for name, c := range map[string]struct{ options, want string }{
		"sound":          {"--appendonly yes", ""},
		"evicting":       {"--appendonly yes --maxmemory-policy volatile-lru", eviction},
		"CONFIG blocked": {"--rename-command CONFIG withheld", noAOF},
		"INFO blocked":   {"--rename-command INFO withheld", hidden},
		"INFO forbidden": {"--user default on nopass ~* &* +@all -@dangerous", hidden},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, strings.Fields(c.options)...)
			s.Sales = []string{saleYAML("a", 1)}
			gateway := s.start()
			gateway.awaitLog(c.want, 1)
			gateway.awaitState("a", "open")
			gateway.buy("a", "ann").is(t, http.StatusAccepted, "")
			for _, warning := range []string{eviction, noAOF, hidden} {
				if warning != c.want && strings.Contains(gateway.Output(), warning) {
					t.Errorf("it warns: %s", warning)
				}
			}
		})
	}
}

func TestStartRefusesARedisThatIsTooOld(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	relay := testkit.StartRelay(t, s.redis.Port)
	relay.Rewrite("redis_version:"+s.redis.Client.InfoMap(t.Context(), "server").Item("Server", "redis_version"), "redis_version:6.0.9")
	s.Redis = redisYAML("redis://"+testkit.Address(relay.Port), "")
	n := s.newNode()
	n.write()
	if _, errOut, code := run(t, "serve", "-c", n.ConfigPath); code != 1 || !strings.Contains(errOut, "needs Redis 6.2 or later, and this one is 6.0.9") {
		t.Errorf("exit %d: %s", code, errOut)
	}
}

func TestAWorkerRefusesAForeignDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{saleYAML("a", 2)}
	first, own := s.start(), s.sqlite()
	first.awaitState("a", "open")
	first.stop()

	ownURL := s.Database
	s.Database = "sqlite:" + filepath.Join(t.TempDir(), "other.db")
	stranger := s.start()
	stranger.awaitLog("this Redis belongs to another database", 1)
	stranger.awaitState("a", "open")
	made := stranger.buy("a", "ann").is(t, http.StatusAccepted, "")
	stranger.admin(http.MethodPost, "/api/sales/a/recover", "").is(t, http.StatusServiceUnavailable, "unavailable")
	foreign := s.sqlite()

	s.Database = ownURL
	s.start()
	if stored := storedBuyers(t, own, 1); stored[made.get("id")] != "ann" {
		t.Errorf("the right database has %v", stored)
	}
	if rows := count(t, foreign, "SELECT (SELECT COUNT(*) FROM flashgate_orders) + (SELECT COUNT(*) FROM flashgate_sales)"); rows != 0 {
		t.Errorf("the foreign database got %d rows", rows)
	}
}

func TestFaultOfBothStoresLetsTheGatewayStartAndServeTheShop(t *testing.T) {
	t.Parallel()
	s, database := newSite(t), testkit.StartPostgres(t)
	s.redis.Kill()
	database.Stop(t)
	s.Database, s.Sales = database.URL(), []string{saleYAML("a", 1)}
	s.Extra = "rules: [{name: few, match: {path: /few}, limit: 1/1h}]"
	gateway, backend, worker := s.start(), s.newNode(), s.newNode()
	backend.Roles, backend.Extra, worker.Roles = "backend", "backend: {listen: "+testkit.FreeAddress(t)+"}", "worker"

	for n, ready := range map[*node]int{gateway: 200, backend.start(): 503, worker.start(): 503} {
		if n.probe("/healthz") != http.StatusOK || n.probe("/readyz") != ready {
			t.Errorf("roles %q: /healthz is %d and /readyz %d", n.Roles, n.probe("/healthz"), n.probe("/readyz"))
		}
	}
	gateway.request(http.MethodGet, "/few", "").is(t, http.StatusOK, "")
	gateway.request(http.MethodGet, "/few", "").is(t, http.StatusTooManyRequests, "rate_limited")
	gateway.buy("a", "ann").is(t, http.StatusServiceUnavailable, "unavailable")

	s.redis.Restart(t)
	database.Restart(t)
	gateway.awaitState("a", "open")
	gateway.buy("a", "ann").is(t, http.StatusAccepted, "")
	storedBuyers(t, database.DB, 1)
	gateway.awaitLog("no append-only file", 1)
	testkit.Eventually(t, "all are ready", func() bool { return backend.probe("/readyz") == 200 && worker.probe("/readyz") == 200 })
}
