package limit

import (
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/rules"
)

func TestAChainCountsOnlyWhatItsFirstLimitLetsThrough(t *testing.T) {
	server := testkit.StartRedis(t)
	gateways := []*Limiters{open(t, server.Settings()), open(t, server.Settings())}
	for _, total := range []int64{70, 130} {
		each, all := newRule(rules.TokenBucket, 10, rules.MaxRatePer), newRule(rules.TokenBucket, total, rules.MaxRatePer)
		firsts := []*Limit{gateways[0].Limit(each), gateways[1].Limit(each)}
		seconds := []*Limit{gateways[0].Limit(all), gateways[1].Limit(all)}
		var passedFirst, passedBoth atomic.Int64
		inParallel(32, func(worker int) {
			for i := range 30 {
				first, second := firsts[worker%2].TakeThen(keyOf(i%10), seconds[worker%2])
				if first.Outage != nil {
					t.Error(first.Outage)
				}
				if !first.Refused {
					passedFirst.Add(1)
				}
				if !first.Refused && !second.Refused {
					passedBoth.Add(1)
				}
			}
		})
		if passedFirst.Load() != 100 || passedBoth.Load() != min(100, total) {
			t.Errorf("%d passed ten keys of 10, and %d also a limit of %d", passedFirst.Load(), passedBoth.Load(), total)
		}
		want := max(0, total-100)
		if got := seconds[0].Take(nil, rules.Key{}); got.Refused != (want == 0) || got.Remaining != max(0, want-1) {
			t.Errorf("with %d turns left, the second limit alone answers %+v", want, got)
		}
	}
}

func TestAChainIsOneCallAndOutlastsRedis(t *testing.T) {
	server := testkit.StartRedis(t)
	limiters := open(t, server.Settings())
	each, all := limiters.Limit(newRule(rules.TokenBucket, 1, time.Hour)), limiters.Limit(newRule(rules.TokenBucket, 2, time.Hour))
	each.TakeThen(keyOf(1), all) // loads the script
	before := callsOf(t, server, "evalsha")
	each.TakeThen(keyOf(2), all)
	if calls := callsOf(t, server, "evalsha") - before; calls != 1 || !all.Peek(rules.Key{}).Refused {
		t.Errorf("the last turn took %d calls, and left %+v in memory", calls, all.Peek(rules.Key{}))
	}

	server.Kill()
	for i, step := range []struct {
		key           int
		first, second bool
	}{{3, false, false}, {3, true, false}, {4, false, false}, {5, false, true}} {
		first, second := each.TakeThen(keyOf(step.key), all)
		if first.Outage == nil || first.Refused != step.first || second.Refused != step.second {
			t.Errorf("step %d, counted locally: %+v, %+v", i, first, second)
		}
	}
}
