package limit

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flashgate/internal/testkit"
	"flashgate/rules"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

const (
	us = time.Microsecond
	ms = time.Millisecond
)

// moment sends requests until one is refused.
type moment struct {
	at    time.Duration
	waits []time.Duration // of those that pass
	retry time.Duration   // of the one that is refused
}

func atOnce(count int) []time.Duration { return make([]time.Duration, count) }

func TestTimelines(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		name      string
		algorithm rules.Algorithm
		burst     int64
		maxWait   time.Duration
		moments   []moment
	}{
		{"a bucket refills evenly, and no higher than its burst", rules.TokenBucket, 6, 0, []moment{
			{0, atOnce(6), 250 * ms}, {250*ms - us, nil, us}, {250 * ms, atOnce(1), 250 * ms},
			{900 * ms, atOnce(2), 100 * ms}, {time.Hour, atOnce(6), 250 * ms},
		}},
		{"a bucket spaces out those who wait", rules.TokenBucket, 1, 500 * ms, []moment{
			{0, []time.Duration{0, 250 * ms, 500 * ms}, 250 * ms}, {300 * ms, []time.Duration{450 * ms}, 200 * ms},
		}},
		{"a fixed window starts with its first request", rules.FixedWindow, 4, 0, []moment{
			{0, atOnce(4), time.Second}, {time.Second - us, nil, us}, {time.Second, atOnce(4), time.Second},
			{2500 * ms, atOnce(4), time.Second},
		}},
		{"those who wait fill the next fixed window", rules.FixedWindow, 4, 300 * ms, []moment{
			{0, atOnce(4), 700 * ms}, {800 * ms, []time.Duration{200 * ms, 200 * ms, 200 * ms, 200 * ms}, 900 * ms},
			{1100 * ms, nil, 600 * ms}, {2 * time.Second, atOnce(4), 700 * ms},
		}},
		{"a sliding window lets the one before fade", rules.SlidingWindow, 4, 0, []moment{
			{0, atOnce(4), time.Second + us}, {1100 * ms, atOnce(1), 150*ms + us}, {1600 * ms, atOnce(2), 150*ms + us},
			{2100 * ms, atOnce(2), 233334 * us}, {time.Hour, atOnce(4), time.Second + us},
		}},
		{"those who wait follow the fading window", rules.SlidingWindow, 4, 500 * ms, []moment{
			{0, atOnce(4), 500*ms + us}, {900 * ms, []time.Duration{100*ms + us, 350*ms + us}, 100*ms + us},
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			rule := newRule(c.algorithm, 4, time.Second)
			rule.Burst, rule.MaxWait = c.burst, c.maxWait
			local, shared := r.limits(rule)
			for _, m := range c.moments {
				r.setClock(t, m.at)
				for form, l := range map[string]*Limit{"local": local, "shared": shared} {
					for i, wait := range m.waits {
						if got := l.Take(nil, keyOf(1)); got.Refused || got.Wait != wait || got.Outage != nil {
							t.Fatalf("%s, request %d at %v: %+v, want a wait of %v", form, i, m.at, got, wait)
						}
					}
					if got := l.Take(nil, keyOf(1)); got != refusal(m.retry) {
						t.Fatalf("%s, last request at %v: %+v, want a refusal for %v", form, m.at, got, m.retry)
					}
				}
			}
		})
	}
}

func drawRule(t *rapid.T) *rules.Rule {
	rule := newRule(rapid.SampledFrom(algorithms).Draw(t, "algorithm"),
		rapid.SampledFrom([]int64{1, 2, 3, 7, 10, 5000, rules.MaxRateCount}).Draw(t, "count"),
		rapid.SampledFrom([]time.Duration{ms, 7 * ms, time.Second, time.Minute, rules.MaxRatePer}).Draw(t, "per"))
	if rule.Algorithm == rules.TokenBucket {
		rule.Burst = rapid.Int64Range(1, 11).Draw(t, "burst")
	}
	rule.MaxWait = min(rules.MaxWait, rule.Rate.Per/2*time.Duration(rapid.IntRange(0, 5).Draw(t, "half periods of wait")))
	return rule
}

func drawPause(t *rapid.T, rate rules.Rate) time.Duration {
	unit := rapid.SampledFrom([]time.Duration{0, us, rate.Per / time.Duration(rate.Count), rate.Per / 10, rate.Per}).Draw(t, "unit")
	return unit * time.Duration(rapid.IntRange(0, 3).Draw(t, "units"))
}

// Batches go straight to the node, past the memory of refusals, so that the script sees every request.
func TestLuaAndLocalFormsAgreeOnGeneratedTimelines(t *testing.T) {
	r := newRig(t)
	rapid.Check(t, func(t *rapid.T) {
		rule := drawRule(t)
		local, shared := r.limits(rule)
		var at time.Duration
		for range 12 {
			at += drawPause(t, rule.Rate)
			r.setClock(t, at)
			var checks []*check
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 16).Draw(t, "keys") {
				checks = append(checks, &check{counter: counter{limit: shared, maxWait: shared.maxWait, key: keyOf(n)}})
			}
			if err := r.shared.redis.only.run(checks); err != nil {
				t.Fatal(err)
			}
			for i, c := range checks {
				if want := local.Take(nil, c.key); c.err != nil || c.verdict != want {
					t.Fatalf("request %d at %v: Redis says %+v (%v), the local form %+v", i, at, c.verdict, c.err, want)
				}
			}
			for _, c := range checks {
				fingerprint := r.local.fingerprint(local.countID, c.key)
				shard := r.local.table.lock(fingerprint)
				want := shard.find(fingerprint).state
				shard.Unlock()
				stored, err := r.server.Client.Get(context.Background(), c.name()).Bytes()
				if err != nil || readState(stored) != want {
					t.Fatalf("at %v Redis holds %x (%v), the local form %+v", at, stored, err, want)
				}
				if got, want := shared.Peek(c.key), local.Peek(c.key); got != want {
					t.Fatalf("at %v the remembered answer is %+v, the true one %+v", at, got, want)
				}
			}
		}
	})
}

func TestARefusalLiftsExactlyWhenItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rule := drawRule(t)
		l := New(nil).Limit(rule)
		var s state
		now := micros(1)
		for range 200 {
			now += drawPause(t, rule.Rate).Microseconds() / 16
			verdict := l.meter.take(&s, now, l.maxWait)
			if !verdict.Refused {
				continue
			}
			lifts := now + verdict.Reset.Microseconds()
			if early, due := s, s; !l.meter.take(&early, lifts-1, l.maxWait).Refused || l.meter.take(&due, lifts, l.maxWait).Refused {
				t.Fatalf("%+v, refused at %d, does not lift at %d", s, now, lifts)
			}
		}
	})
}

func TestOnRedisOwnClockTurnsComeBackAndKeysHaveAnExpiry(t *testing.T) {
	server := testkit.StartRedis(t)
	limiters := open(t, server.Settings())
	for _, algorithm := range algorithms {
		l := limiters.Limit(newRule(algorithm, 1, 50*ms))
		began, passed := time.Now(), 0
		testkit.Eventually(t, "four requests have passed", func() bool {
			if verdict := l.Take(nil, keyOf(1)); !verdict.Refused && verdict.Outage == nil {
				passed++
			}
			return passed == 4
		})
		if took := time.Since(began); took < 150*ms {
			t.Errorf("%s at 1/50ms passed four requests in %v", algorithm, took)
		}
		left, err := server.Client.PTTL(context.Background(), counter{limit: l, key: keyOf(1)}.name()).Result()
		if err != nil || left <= 0 || left > 6*time.Second {
			t.Errorf("%s left a key that expires in %v (%v)", algorithm, left, err)
		}
	}
	if writes := callsOf(t, server, "set") + callsOf(t, server, "setrange"); writes != 12 {
		t.Errorf("Redis made %d writes for 12 turns", writes)
	}
}
