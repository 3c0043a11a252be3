package limit

import (
	"context"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
	"flashgate/rules"
)

var algorithms = []rules.Algorithm{rules.TokenBucket, rules.FixedWindow, rules.SlidingWindow}

func open(t testing.TB, settings *config.Redis) *Limiters {
	t.Helper()
	st, err := redisconn.Open(settings, metrics.New(), zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(st.Close)
	return New(st)
}

var ruleCount atomic.Int64

// newRule makes a shared limit that no other test counts under.
func newRule(algorithm rules.Algorithm, count int64, per time.Duration) *rules.Rule {
	return &rules.Rule{
		Name: fmt.Sprint("rule", ruleCount.Add(1)), Rate: rules.Rate{Count: count, Per: per}, Burst: count,
		Algorithm: algorithm, Scope: rules.Shared, OnOutage: rules.OutageLocal,
	}
}

func keyOf(n int) (key rules.Key) {
	binary.BigEndian.PutUint64(key[8:], uint64(n))
	return key
}

func inParallel(workers int, work func(worker int)) {
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() { work(worker) })
	}
	all.Wait()
}

// callsOf is how often Redis has run a command, also from scripts.
func callsOf(t testing.TB, server *testkit.Redis, command string) int {
	t.Helper()
	info, err := server.Client.Info(context.Background(), "commandstats").Result()
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(`cmdstat_` + command + `:calls=(\d+)`).FindStringSubmatch(info)
	if found == nil {
		return 0
	}
	calls, _ := strconv.Atoi(found[1])
	return calls
}

// steered goes in front of a script's real text. It takes TIME, and the expiry of keys, from the hash "clock".
const steered = `
local real = redis
local clock = real.call('HMGET', 'clock', 'seconds', 'micros')
local moment = clock[1] * 1000000 + clock[2]
local redis = {call = function(command, ...)
  if command == 'TIME' then return clock end
  if command == 'SET' then
    local key, value, unit, seconds = ...
    assert(unit == 'EX' and tonumber(seconds) > 0)
    real.call('HSET', 'expiry', key, string.format('%.0f', moment + seconds * 1000000))
    return real.call('SET', key, value)
  end
  for _, key in ipairs(command == 'MGET' and {...} or {}) do
    if tonumber(real.call('HGET', 'expiry', key) or 0) <= moment then real.call('DEL', key) end
  end
  return real.call(command, ...)
end}
`

// rig runs a limit both locally and in a real Redis, on one clock that the test moves.
type rig struct {
	server        *testkit.Redis
	local, shared *Limiters
	now           micros
}

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Fatalf(format string, args ...any)
}

func newRig(t *testing.T) *rig {
	r := &rig{server: testkit.StartRedis(t), local: New(nil)}
	r.shared = open(t, r.server.Settings())
	r.local.now = func() micros { return r.now }
	r.shared.now = r.local.now
	return r
}

func (r *rig) setClock(t failer, since time.Duration) {
	r.now = 1_800_000_000_123_456 + since.Microseconds()
	if err := r.server.Client.HSet(context.Background(), "clock", "seconds", r.now/1e6, "micros", r.now%1e6).Err(); err != nil {
		t.Fatalf("%v", err)
	}
}

// limits are shadows, which report their wait instead of sleeping through it.
func (r *rig) limits(rule *rules.Rule) (local, shared *Limit) {
	rule.Shadow = true
	local, shared = r.local.Limit(rule), r.shared.Limit(rule)
	shared.script = newScript(steered + shared.script.source)
	return local, shared
}
