//go:build unix

package limit

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/config"
	"flashgate/internal/testkit"
	"flashgate/rules"
)

func overTLS(t *testing.T) testkit.RedisSetup {
	files, roots := testkit.CertificateFor(t, "127.0.0.1")
	return testkit.RedisSetup{TLS: files, TLSRoots: roots}
}

func withOption(settings *config.Redis, option string) *config.Redis {
	changed, separator := *settings, "?"
	if strings.Contains(settings.URL, "?") {
		separator = "&"
	}
	changed.URL += separator + option
	return &changed
}

func TestATLSConnectionThatRedisClosedIsNoOutage(t *testing.T) {
	t.Parallel()
	setup := overTLS(t)
	server, slotted := setup.Start(t), setup.StartWithSlots(t)
	cluster := slotted.Settings()
	cluster.Mode = config.Cluster
	for name, c := range map[string]struct {
		server   *testkit.Redis
		settings *config.Redis
	}{
		"single":            {server, server.Settings()},
		"RESP2":             {server, withOption(server.Settings(), "protocol=2")},
		"spare connections": {server, withOption(server.Settings(), "min_idle_conns=2&pipeline_min_idle_conns=2")},
		"sentinel":          {server, testkit.StartSentinel(t, server).Settings()},
		"cluster":           {slotted, cluster},
	} {
		t.Run(name, func(t *testing.T) {
			limiters := open(t, c.settings)
			l := limiters.Limit(newRule(rules.TokenBucket, 1000, time.Hour))
			for range 3 {
				if verdict := l.Take(nil, keyOf(1)); verdict.Outage != nil {
					t.Fatalf("a command: %v", verdict.Outage)
				}
				// Pipelines have a pool of their own.
				pipeline := limiters.redis.conn.Client.Pipeline()
				_ = pipeline.Process(t.Context(), sendOnce{redis.NewStringCmd(t.Context(), "echo", "text")})
				if _, err := pipeline.Exec(t.Context()); err != nil {
					t.Fatalf("a pipeline: %v", err)
				}
				// Redis closes these just as it does when its timeout setting runs out.
				c.server.Do(t, "client kill type normal")
			}
		})
	}
}

// Under TLS 1.3 the server sends session tickets after the handshake, and they wait on a connection not yet used.
func TestASoundTLSConnectionIsKept(t *testing.T) {
	t.Parallel()
	server := overTLS(t).Start(t)
	limiters := open(t, withOption(server.Settings(), "min_idle_conns=1"))
	client := limiters.redis.conn.Client
	testkit.Eventually(t, "the spare connection is made", func() bool {
		return client.PoolStats().IdleConns == 1 && server.Shows("clients", "connected_clients:2")
	})
	l := limiters.Limit(newRule(rules.TokenBucket, 1000, time.Hour))
	for range 50 {
		if verdict := l.Take(nil, keyOf(1)); verdict.Outage != nil {
			t.Fatal(verdict.Outage)
		}
	}
	if stats := client.PoolStats(); stats.StaleConns > 0 || stats.Misses > 0 {
		t.Errorf("%+v", stats)
	}
}
