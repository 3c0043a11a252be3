package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

var rolesApart = []string{"gateway", "gateway", "backend", "worker"}

var processFaults = []scenario{
	{name: "rolling restart", prepare: rollingRestart},
	{name: "worker killed", prepare: killWorker},
	{name: "PostgreSQL down", prepare: databaseDown(testkit.StartPostgres)},
	{name: "MariaDB down", prepare: databaseDown(testkit.StartMariaDB)},
	{name: "gateway killed", prepare: killOneOf(rolesApart, 0, 1)},
	{name: "backend killed", prepare: killOneOf(rolesApart, 2)},
	{name: "whole node killed", prepare: killOneOf([]string{"", ""}, 0, 1)},
	{name: "clock 30s behind", prepare: clockOff(-30 * time.Second), once: true},
	{name: "clock 30s ahead", prepare: clockOff(30 * time.Second), once: true},
}

func killOneOf(roles []string, victims ...int) func(*trial) func() {
	return func(r *trial) func() {
		r.roles, r.gatewaysDie = roles, roles[victims[0]] != "backend"
		return func() {
			victim := r.nodes[victims[r.random.IntN(len(victims))]]
			r.felt(victim.Kill)
			r.linger()
			victim.start()
		}
	}
}

// killWorker strikes while the shop has calls that the worker will never hear the answer to.
func killWorker(r *trial) func() {
	r.roles = rolesApart
	return func() {
		before := r.shop.unanswered.Load()
		r.shop.silent.Store(true)
		r.sell(10)
		testkit.Eventually(r.t, "a webhook call is under way", func() bool { return r.shop.unanswered.Load() > before })
		r.worker().Kill()
		r.shop.silent.Store(false)

		r.sell(30)
		if r.store.XLen(r.t.Context(), faultKeys.Stream).Val() == 0 {
			r.t.Error("no order waited for the worker")
		}
		r.worker().start()
	}
}

func databaseDown(start func(testing.TB) *testkit.Database) func(*trial) func() {
	return func(r *trial) func() {
		r.database = start(r.t)
		return func() {
			r.database.Stop(r.t)
			r.sell(60)
			testkit.Eventually(r.t, "the metrics show the outage", func() bool {
				return r.worker().metric("flashgate_worker_up") == 0 &&
					r.worker().metric(`flashgate_backlog_orders{sale="`+faultSale+`"}`) >= 20 &&
					r.worker().metric(`flashgate_backlog_age_seconds{sale="`+faultSale+`"}`) > 0
			})
			r.linger()
			r.database.Restart(r.t)
		}
	}
}

// rollingRestart plays the load balancer, which goes by /readyz. The new file signs with another secret, has
// another rule, and claims more stock.
func rollingRestart(r *trial) func() {
	secrets := []string{secret, "another-" + secret}
	r.Secret, r.Extra = fmt.Sprintf("[%s, %s]", secrets[0], secrets[1]), "shutdown: {delay: 2s}"
	return func() {
		slices.Reverse(secrets)
		r.Secret = fmt.Sprintf("[%s, %s]", secrets[0], secrets[1])
		r.Extra = fmt.Sprintf("shutdown: {delay: 2s}\nrules: [{name: everyone, limit: %d/1s}]", 100_000+r.random.IntN(1000))
		r.declare(2 * r.stock)
		for i, n := range r.nodes {
			n.Signal(syscall.SIGTERM)
			testkit.Eventually(r.t, "the node is no longer ready", func() bool { return n.probe("/readyz") != http.StatusOK })
			r.gateways.Store(new(slices.Delete(slices.Clone(r.nodes), i, i+1)))
			r.sell(10)
			if code := n.ExitCode(r.t); code != 0 {
				r.t.Errorf("a node exited with %d", code)
			}
			// Unlike a load balancer, the tests' client does not notice that its idle connections were closed.
			client.CloseIdleConnections()
			n.start()
			testkit.Eventually(r.t, "the node is ready", func() bool { return n.probe("/readyz") == http.StatusOK })
			r.gateways.Store(&r.nodes)
			n.awaitLog("the stored terms win", 1)
			r.sell(10)
		}
	}
}

// clockOff puts the nodes' clock off from Redis's, by moving Redis's the other way. By a clock that is behind,
// the sale has not begun, and either clock would misjudge a token's 20 seconds.
func clockOff(by time.Duration) func(*trial) func() {
	return func(r *trial) func() {
		r.redis = startShiftedRedis(r.t, -by)
		r.topology, r.Extra = r.redis.Settings(), "token_ttl: 20s"
		r.saleFields = []string{"starts_at", timeYAML(time.Now().Add(-by))}
		return func() {
			for _, n := range r.nodes {
				testkit.Eventually(r.t, "the gateway tells Redis's time", func() bool {
					told, _ := time.Parse(time.RFC3339, n.sale(faultSale).get("now"))
					expires, _ := time.Parse(time.RFC3339, n.askToken(faultSale, "curious", "").get("expires_at"))
					return (time.Since(told)-by).Abs() < 2*time.Second && (expires.Sub(told)-20*time.Second).Abs() < 2*time.Second
				})
			}
		}
	}
}

// startShiftedRedis starts a Redis whose clock is that far ahead.
func startShiftedRedis(t *testing.T, ahead time.Duration) *testkit.Redis {
	if runtime.GOOS != "linux" {
		testkit.Skip(t, "Redis's clock is shifted with LD_PRELOAD")
	}
	library := filepath.Join(t.TempDir(), "shifted_clock.so")
	compiler := exec.Command(testkit.Program(t, "gcc", "gcc"), "-shared", "-fPIC", "-o", library, "testdata/shifted_clock.c")
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return testkit.RedisSetup{Environment: []string{"LD_PRELOAD=" + library, fmt.Sprint("CLOCK_SHIFT=", int64(ahead.Seconds()))}}.Start(t)
}

// probe is the status of a health endpoint, or 0.
func (n *node) probe(path string) int {
	return send(http.MethodGet, "http://"+n.AdminAddress+path, "").Status
}
