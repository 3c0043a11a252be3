package limit

import (
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/testkit"
	"flashgate/rules"
)

func TestOnASingleRedisThatEnforcesSlots(t *testing.T) {
	t.Parallel()
	server := testkit.RedisSetup{}.StartWithSlots(t)

	t.Run("two gateways admit exactly the limit", func(t *testing.T) { admitExactly(t, server.Settings()) })

	t.Run("a chain counts each request once", func(t *testing.T) {
		limiters := open(t, server.Settings())
		each, all := limiters.Limit(newRule(rules.TokenBucket, 1, time.Hour)), limiters.Limit(newRule(rules.TokenBucket, 20, time.Hour))
		var passed atomic.Int64
		inParallel(32, func(worker int) {
			first, second := each.TakeThen(keyOf(worker), all)
			if first.Refused || first.Outage != nil || second.Outage != nil {
				t.Errorf("%+v, %+v", first, second)
			}
			if !second.Refused {
				passed.Add(1)
			}
		})
		if passed.Load() != 20 {
			t.Errorf("%d passed a limit of 20", passed.Load())
		}
	})
}
