package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"flashgate/internal/testkit"
)

type preparation = func(*trial) (strike func())

// lossFaults are those in which Redis loses orders that buyers were told of. Each strikes once, since a sale stops at
// its third loss.
func lossFaults() (all []scenario) {
	add := func(name string, prepare preparation) {
		all = append(all, scenario{name: "loss by " + name, prepare: prepare, once: true})
	}
	// These come first because they wait half a minute for a journal.
	add("two masters", twoMasters("gateway,backend", "worker"))
	add("two masters with a second backend", twoMasters("gateway,backend", ""))
	add("two masters with a backlog", withBacklog(twoMasters("", "")))
	add("a kill on the embedded store", alone(rebuilt(killEmbedded)))
	add("a kill on the embedded store with a backlog", withBacklog(alone(rebuilt(killEmbedded))))
	for _, fault := range []struct {
		name    string
		prepare preparation
	}{
		{"FLUSHALL", flushRedis},
		{"a restart without AOF", restartWithoutAOF},
		{"a Sentinel failover to a lagging replica", sentinelFailover(0)},
		{"node and Redis dying together", killNodeAndRedis},
	} {
		add(fault.name, alone(rebuilt(fault.prepare)))
		add(fault.name+" with a second backend", rebuilt(fault.prepare))
		add(fault.name+" with a backlog", withBacklog(rebuilt(fault.prepare)))
	}
	return all
}

func alone(prepare preparation) preparation {
	return func(r *trial) func() {
		r.roles = []string{""}
		return prepare(r)
	}
}

// rebuilt expects a fault to end in a recovery for which every journal has answered.
func rebuilt(prepare preparation) preparation {
	return func(r *trial) func() {
		strike := prepare(r)
		return func() {
			epoch := r.epoch()
			strike()
			r.awaitRecovery(epoch)
			if silent := r.shown().get("recovery.silent"); silent != "" {
				r.t.Errorf("the recovery waited in vain for %s", silent)
			}
		}
	}
}

// withBacklog stores next to nothing until the fault is over, and the sale has gone on. Then it restarts the nodes
// without orders.rate.
func withBacklog(prepare preparation) preparation {
	const slow = ", rate: 1/1h"
	return func(r *trial) func() {
		r.ordersFields, r.gatewaysDie = slow, true
		strike := prepare(r)
		return func() {
			r.sell(40)
			if stored := r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_orders"); stored > 1 {
				r.t.Errorf("there is no backlog: %d orders are stored", stored)
			}
			strike()
			r.sell(10)
			r.Orders = strings.TrimSuffix(r.Orders, slow)
			for _, n := range r.nodes {
				n.Kill()
				n.start()
			}
		}
	}
}

func killEmbedded(r *trial) func() {
	r.embedded, r.gatewaysDie = true, true
	return func() {
		r.felt(r.nodes[0].Kill)
		r.linger()
		r.nodes[0].start()
	}
}

func flushRedis(r *trial) func() {
	return func() { r.felt(func() { r.redis.Do(r.t, "flushall") }) }
}

// perhapsSave lets the seed choose between a Redis that comes back empty, and one that comes back with an old snapshot.
func (r *trial) perhapsSave() {
	if r.random.IntN(2) == 0 {
		r.redis.Do(r.t, "save")
		r.sell(2 * headroom)
	}
}

func restartWithoutAOF(r *trial) func() {
	return func() {
		r.perhapsSave()
		r.stir()
		r.felt(r.redis.Kill)
		r.linger()
		r.redis.Restart(r.t)
	}
}

func killNodeAndRedis(r *trial) func() {
	r.gatewaysDie = true
	return func() {
		r.perhapsSave()
		r.stir()
		r.felt(func() { r.nodes[0].Kill(); r.redis.Kill() })
		comeBack := []func(){func() { r.redis.Restart(r.t) }, func() { r.nodes[0].start() }}
		if r.random.IntN(2) == 0 {
			slices.Reverse(comeBack)
		}
		for _, start := range comeBack {
			r.linger()
			start()
			r.linger()
			r.linger()
		}
	}
}

// twoMasters promotes a lagging replica for the second node, while the first goes on selling on the old master. If the
// second sells too, it sells all that it has before the first joins it.
func twoMasters(first, second string) preparation {
	return func(r *trial) func() {
		old := testkit.StartRedis(r.t)
		promoted, link := old.StartReplica(r.t)
		relays := []*testkit.Relay{testkit.StartRelay(r.t, old.Port), testkit.StartRelay(r.t, old.Port)}
		r.roles, r.topology, r.ownURLs = []string{first, second}, promoted.Settings(), map[int]string{}
		for i, relay := range relays {
			r.ownURLs[i] = "redis://" + testkit.Address(relay.Port)
		}
		return func() {
			epoch, everywhere := r.epoch(), r.gateways.Load()
			link.Hold()
			r.sell(2 * headroom)
			promoted.Do(r.t, "replicaof no one")
			relays[1].Redirect(promoted.Port)

			bothSell := first != "" && second == ""
			if r.gateways.Store(new(r.nodes[:1])); first != "" {
				r.sell(60) // with no worker, the old master hears of nothing
			}
			r.awaitRecovery(epoch)
			if r.gateways.Store(new(r.nodes[1:])); bothSell {
				r.sellOut()
			} else if r.gateways.Store(everywhere); first == "" {
				r.sell(10)
			}

			old.Do(r.t, fmt.Sprint("replicaof 127.0.0.1 ", promoted.Port))
			relays[0].Redirect(promoted.Port)
			r.awaitLateOrders()
			r.gateways.Store(everywhere)
			if failed := r.shown().get("overbooked"); (failed != "0") != bothSell {
				r.t.Errorf("%s orders are failed", failed)
			}
		}
	}
}

// awaitLateOrders waits until Redis has each order that a buyer was told of, and all gateways know that it has.
func (r *trial) awaitLateOrders() {
	r.mu.Lock()
	winners := slices.Clone(r.winners)
	r.mu.Unlock()
	for _, held := range winners {
		for _, gateway := range r.nodes {
			testkit.Eventually(r.t, "a late order is known", func() bool {
				return gateway.Roles == "worker" || gateway.purchase(faultSale, held.token, "").won()
			})
		}
	}
	testkit.Eventually(r.t, "the failed ones are stored", func() bool {
		return r.store.HLen(r.t.Context(), faultKeys.Found).Val() <= 1 // which is the roll call's name
	})
	r.splitUntil = time.Now()
}
