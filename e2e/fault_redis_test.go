package e2e

import (
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/testkit"
	"flashgate/lua"
)

var redisFaults = []scenario{
	{name: "Redis slow", prepare: slowRedis},
	{name: "Redis frozen", prepare: freezeRedis},
	{name: "replies dropped", prepare: dropReplies},
	{name: "pubsub cut", prepare: cutPubSub, once: true},
	{name: "SCRIPT FLUSH", prepare: flushScripts},
	{name: "Redis out of memory", prepare: exhaustMemory},
	{name: "Redis restarted with AOF", prepare: restartWithAOF},
}

// slowRedis is late within the time-out, and then past it.
func slowRedis(r *trial) func() {
	relay := r.relayed()
	return func() {
		relay.Delay(150 * time.Millisecond)
		r.sell(20)
		r.felt(func() { relay.Delay(1200 * time.Millisecond) })
		r.linger()
		relay.Delay(0)
	}
}

// freezeRedis leaves purchases in Redis's sockets, which it runs long after their buyers were told to try again.
func freezeRedis(r *trial) func() {
	breakersOpen := func(operation string) float64 {
		series := `flashgate_redis_breakers_open{operation="` + operation + `"}`
		return r.nodes[0].metric(series) + r.nodes[1].metric(series)
	}
	return func() {
		r.felt(func() { r.redis.Signal(syscall.SIGSTOP) })
		testkit.Eventually(r.t, "the breakers open", func() bool { return breakersOpen("sale") > 0 && breakersOpen("limit") > 0 })
		r.linger()
		r.redis.Signal(syscall.SIGCONT)
		testkit.Eventually(r.t, "the breakers close", func() bool { return breakersOpen("sale")+breakersOpen("limit") == 0 })
	}
}

// dropReplies goes on until buyers have learnt of orders only by sending their tokens again.
func dropReplies(r *trial) func() {
	relay := r.relayed()
	neverTold202 := func() (orders int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, held := range r.winners {
			if !held.toldAccepted() {
				orders++
			}
		}
		return orders
	}
	return func() {
		for wanted := neverTold202() + 4; neverTold202() < wanted; {
			r.felt(func() { relay.DropReplies(redis.NewScript(lua.Source("purchase")).Hash(), 4) })
			r.sell(1)
		}
	}
}

// cutPubSub cuts the subscriptions, and then cuts them for good: the sell-out and the units that come back after
// it reach the gateways by polling alone.
func cutPubSub(r *trial) func() {
	subscribers := func(want int64) {
		testkit.Eventually(r.t, "the number of subscribers settles", func() bool {
			return r.redis.Client.PubSubNumSub(r.t.Context(), "flashgate:v1:changes").Val()["flashgate:v1:changes"] == want
		})
	}
	return func() {
		subscribers(2)
		r.redis.Do(r.t, "client kill type pubsub")
		r.sell(20)
		subscribers(2)
		r.redis.Do(r.t, "acl setuser default resetchannels")
		subscribers(0)
	}
}

func flushScripts(r *trial) func() {
	return func() {
		r.redis.Do(r.t, "config resetstat")
		for range 3 {
			r.redis.Do(r.t, "script flush")
			r.sell(10)
		}
		if !r.redis.Shows("errorstats", "errorstat_NOSCRIPT") {
			r.t.Error("no call missed its script")
		}
	}
}

func exhaustMemory(r *trial) func() {
	return func() {
		r.redis.Do(r.t, "config resetstat")
		r.felt(func() { r.redis.Do(r.t, "config set maxmemory 1") })
		testkit.Eventually(r.t, "Redis refuses a write", func() bool { return r.redis.Shows("errorstats", "errorstat_OOM") })
		r.linger()
		r.redis.Do(r.t, "config set maxmemory 0")
	}
}

func restartWithAOF(r *trial) func() {
	r.single("--appendonly", "yes", "--appendfsync", "always")
	return func() {
		r.felt(r.redis.Kill)
		r.linger()
		r.redis.Restart(r.t)
	}
}
