//go:build unix

package limit

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
	"flashgate/rules"
)

func awaitRedis(t *testing.T, l *Limit, key rules.Key) {
	t.Helper()
	testkit.Eventually(t, "Redis decides", func() bool { return l.Take(nil, key).Outage == nil })
}

func TestOnlyTheFirstRequestsWaitForAFailingRedis(t *testing.T) {
	server := testkit.StartRedis(t)
	settings := server.Settings()
	settings.LimitTimeout = 100 * ms
	l := open(t, settings).Limit(newRule(rules.TokenBucket, 1_000_000, time.Second))
	for _, fault := range []struct{ begin, end func() }{
		{func() { server.Signal(syscall.SIGSTOP) }, func() { server.Signal(syscall.SIGCONT) }},
		{func() { server.Kill() }, func() { server.Restart(t) }},
	} {
		awaitRedis(t, l, keyOf(0))
		fault.begin()
		began := time.Now()
		inParallel(50, func(worker int) {
			for l.Take(nil, keyOf(worker)).Outage == nil { // a signal takes a moment to arrive
				continue
			}
		})
		if took := time.Since(began); took >= settings.Timeout {
			t.Errorf("requests waited %v, which is the time-out of a purchase and not that of a limit", took)
		}
		for range 100 {
			if verdict := l.Take(nil, keyOf(0)); verdict.Refused || !errors.Is(verdict.Outage, redisconn.ErrBreakerOpen) {
				t.Fatalf("a later request got %+v, want a local pass with no call", verdict)
			}
		}
		fault.end()
		awaitRedis(t, l, keyOf(0))
	}
}

func TestOnACluster(t *testing.T) {
	t.Parallel()
	ctx := context.Background()
	cluster := testkit.RedisSetup{}.StartCluster(t)
	nodes, settings := cluster.Nodes, cluster.Settings()
	slotOf := func(l *Limit, key rules.Key) int64 {
		return nodes[0].Client.ClusterKeySlot(ctx, counter{limit: l, key: key}.name()).Val()
	}
	keyOn := func(l *Limit, node int64) rules.Key {
		for n := 0; ; n++ {
			if slotOf(l, keyOf(n))/testkit.HalfOfSlots == node {
				return keyOf(n)
			}
		}
	}

	t.Run("two gateways admit exactly the limit", func(t *testing.T) { admitExactly(t, settings) })

	t.Run("a hung node stops no limit on the other", func(t *testing.T) {
		quick := *settings
		quick.LimitTimeout = 200 * ms
		l := open(t, &quick).Limit(newRule(rules.TokenBucket, 1_000_000, time.Second))
		sound, hung := keyOn(l, 0), keyOn(l, 1)
		awaitRedis(t, l, hung)
		nodes[1].Signal(syscall.SIGSTOP)
		testkit.Eventually(t, "the node's breaker opens", func() bool { return errors.Is(l.Take(nil, hung).Outage, redisconn.ErrBreakerOpen) })
		awaitRedis(t, l, sound)
		if verdict := l.Take(nil, hung); !errors.Is(verdict.Outage, redisconn.ErrBreakerOpen) {
			t.Errorf("%+v", verdict)
		}
		nodes[1].Signal(syscall.SIGCONT)
		awaitRedis(t, l, hung)
	})

	t.Run("a moving slot is followed, and each request counts once", func(t *testing.T) {
		l := open(t, settings).Limit(newRule(rules.FixedWindow, 20, time.Hour))
		key := keyOn(l, 0)
		slot, from, to := slotOf(l, key), nodes[0].Client.ClusterMyID(ctx).Val(), nodes[1].Client.ClusterMyID(ctx).Val()
		var passed atomic.Int64
		take := func(int) {
			if verdict := l.Take(nil, key); verdict.Outage != nil {
				t.Error(verdict.Outage)
			} else if !verdict.Refused {
				passed.Add(1)
			}
		}
		nodes[1].Client.Do(ctx, "cluster", "setslot", slot, "importing", from)
		nodes[0].Client.Do(ctx, "cluster", "setslot", slot, "migrating", to)
		inParallel(8, take)
		for _, node := range nodes {
			node.Client.Do(ctx, "cluster", "setslot", slot, "node", to)
		}
		inParallel(30, take)
		if passed.Load() != 20 || nodes[1].Client.ClusterCountKeysInSlot(ctx, int(slot)).Val() == 0 {
			t.Errorf("%d passed a limit of 20, or the key did not move", passed.Load())
		}
	})
}

func TestAClusterThatIsDownFromTheStartOpensTheBreaker(t *testing.T) {
	server := testkit.StartRedis(t)
	settings := server.Settings()
	settings.Mode, settings.LimitTimeout = "cluster", 100*ms
	server.Kill()
	l := open(t, settings).Limit(newRule(rules.TokenBucket, 1, time.Hour))
	if first, second := l.Take(nil, keyOf(1)), l.Take(nil, keyOf(1)); first.Refused || !second.Refused || !errors.Is(second.Outage, redisconn.ErrBreakerOpen) {
		t.Errorf("%+v, then %+v", first, second)
	}
}
