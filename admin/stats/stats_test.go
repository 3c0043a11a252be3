package stats

import (
	"context"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/reply"
	"flashgate/internal/testkit"
)

type gateway struct {
	*Publisher
	Reader
	t *testing.T
}

func newGateway(t *testing.T, server *testkit.Redis) gateway {
	s, err := redisconn.Open(server.Settings(), metrics.New(), zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return gateway{NewPublisher(s), Reader{s, s.Metrics}, t}
}

func (g gateway) accept(times int) {
	for range times {
		g.Metrics.Sales.For("s").Count(metrics.Accepted)
	}
}

func (g gateway) flush() {
	g.t.Helper()
	if err := g.Flush(g.t.Context()); err != nil {
		g.t.Fatal(err)
	}
}

func (g gateway) wantSale(want Counts) {
	g.t.Helper()
	if got, err := g.Sale(g.t.Context(), "s"); err != nil || !maps.Equal(got, want) {
		g.t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

// onPipeline is a go-redis hook for pipelines alone.
type onPipeline func(next redis.ProcessPipelineHook) redis.ProcessPipelineHook

func (onPipeline) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (onPipeline) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (h onPipeline) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return h(next)
}

func TestCountsAreSummedOverGateways(t *testing.T) {
	server := testkit.StartRedis(t)
	a, b := newGateway(t, server), newGateway(t, server)
	for _, g := range []gateway{a, b, a} {
		g.accept(2)
		g.Metrics.Sales.For("s").Count(metrics.Refused(reply.SoldOut))
		g.Metrics.Rules.ForRevision("search.v2", "1").Count(metrics.Shadowed)
		g.flush()
	}
	b.wantSale(Counts{"accepted": 6, "sold_out": 3})
	if rules, err := b.Rules(t.Context()); err != nil || len(rules) != 1 || !maps.Equal(rules[RuleKey("search.v2", "1")], Counts{"shadowed": 3}) {
		t.Errorf("got %v, %v", rules, err)
	}
	if life := server.Client.TTL(t.Context(), a.Redis.Keys.SaleTally("s")).Val(); life < keep-time.Hour || life > keep {
		t.Errorf("the tally lasts %s", life)
	}

	// A reload that drops a rule and brings it back starts a fresh local count.
	a.Metrics.Rules.Forget("search.v2")
	a.Metrics.Rules.ForRevision("search.v2", "1").Count(metrics.Shadowed)
	a.flush()
	if rules, _ := b.Rules(t.Context()); rules[RuleKey("search.v2", "1")]["shadowed"] != 4 {
		t.Errorf("got %v after a reload", rules)
	}
}

func TestABatchThatIsSentAgainCountsOnce(t *testing.T) {
	g := newGateway(t, testkit.StartRedis(t))
	losing := true
	g.Redis.Client.AddHook(onPipeline(func(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
		return func(ctx context.Context, commands []redis.Cmder) error {
			if err := next(ctx, commands); err != nil || !losing || commands[0].Name() != "eval" {
				return err
			}
			commands[0].SetErr(errors.New("the reply was lost"))
			return commands[0].Err()
		}
	}))
	for range 3 {
		g.accept(5)
		if g.Flush(t.Context()) == nil {
			t.Fatal("no reply was lost")
		}
	}
	g.wantSale(Counts{"accepted": 5})
	losing = false
	g.flush()
	g.flush()
	g.wantSale(Counts{"accepted": 15})
}

func TestCountsWaitOutAnOutageAndAnIdleGatewaySendsNothing(t *testing.T) {
	server := testkit.StartRedis(t)
	g := newGateway(t, server)
	server.Kill()
	g.accept(4)
	if g.Flush(t.Context()) == nil {
		t.Fatal("a flush succeeded without Redis")
	}
	server.Restart(t)
	testkit.Eventually(t, "a flush succeeds", func() bool { return g.Flush(t.Context()) == nil })
	g.wantSale(Counts{"accepted": 4})

	server.Kill()
	g.flush()
}

func TestNothingStaleStaysInRedis(t *testing.T) {
	server := testkit.StartRedis(t)
	g := newGateway(t, server)
	key := g.Redis.Keys.SaleTally("s")
	server.Client.HSet(t.Context(), key, "@gone", time.Now().Add(-2*keep).UnixMilli(), "@alive", time.Now().UnixMilli())
	g.accept(1)
	g.flush()
	if fields := server.Client.HGetAll(t.Context(), key).Val(); fields["@gone"] != "" || fields["@alive"] == "" {
		t.Errorf("the tally has %v", fields)
	}

	g.Metrics.Sales.Forget("s")
	g.flush()
	if keys := server.Client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("a sale that is gone left %v", keys)
	}
}

func TestAStoppingGatewayFlushes(t *testing.T) {
	g := newGateway(t, testkit.StartRedis(t))
	g.accept(3)
	g.wantSale(Counts{})
	ended, end := context.WithCancel(t.Context())
	end()
	g.Run(ended, zap.NewNop())
	testkit.Eventually(t, "the counts arrive", func() bool {
		counts, _ := g.Sale(t.Context(), "s")
		return counts["accepted"] == 3
	})
}
