package e2e

import (
	"fmt"
	"net/http"
	"syscall"
	"time"

	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

// repairFaults are those after which the sale must put itself right.
var repairFaults = []scenario{
	{name: "Redis back to a snapshot", prepare: restoreSnapshot},
	{name: "stream trimmed", prepare: trimStream},
	{name: "purchase held up", prepare: holdPurchaseUp},
	{name: "other master frozen", prepare: freezeOtherMaster},
	{name: "backlog in a full Redis", prepare: drainWhenFull},
}

// cancel returns when the database has the cancellation.
func (r *trial) cancel(order string) {
	r.t.Helper()
	testkit.Eventually(r.t, "an order is cancelled", func() bool {
		return r.worker().admin(http.MethodPost, "/api/sales/"+faultSale+"/orders/"+order+"/cancel", "").Status == http.StatusOK
	})
	r.cancelled = append(r.cancelled, order)
}

func (r *trial) confirmedOrder() (id string) {
	r.t.Helper()
	testkit.Eventually(r.t, "an order is confirmed", func() bool {
		return r.database.DB.QueryRow("SELECT id FROM flashgate_orders WHERE state = 'confirmed' LIMIT 1").Scan(&id) == nil
	})
	return id
}

func (r *trial) awaitInRedis(order string, state sale.OrderState) {
	r.t.Helper()
	testkit.Eventually(r.t, "Redis has an order as "+string(state), func() bool {
		var found sale.OrderState
		_, _ = fmt.Sscan(r.store.HGet(r.t.Context(), faultKeys.Orders, order).Val(), &found)
		return found == state
	})
}

func (r *trial) backlog() int64 { return r.store.XLen(r.t.Context(), faultKeys.Stream).Val() }

// restoreSnapshot makes Redis forget changes of orders, and no order.
func restoreSnapshot(r *trial) func() {
	return func() {
		r.allowed.Store(0)
		testkit.Eventually(r.t, "no purchase is under way", func() bool { return r.shopping.Load() == 0 })
		order := r.confirmedOrder()
		r.redis.Do(r.t, "save")
		r.cancel(order)
		testkit.Eventually(r.t, "all changes have reached Redis", func() bool { return r.outboxSize() == 0 })
		r.redis.Restart(r.t)
		r.awaitInRedis(order, sale.Cancelled)
	}
}

func trimStream(r *trial) func() {
	r.roles = rolesApart
	return func() {
		r.worker().Kill()
		r.sell(40)
		r.redis.Do(r.t, fmt.Sprint("xtrim ", faultKeys.Stream, " maxlen ", r.random.IntN(10)))
		r.worker().start().awaitLog("lost their stream entries", 1)
	}
}

// holdPurchaseUp lets a try arrive after its repeat was refused, and after the reason for that has gone.
func holdPurchaseUp(r *trial) func() {
	relay := r.relayed()
	return func() {
		buyer := fmt.Sprint("collector-", r.buyers.Add(1))
		earlier, late := r.takeToken(buyer), r.takeToken(buyer)
		r.purchase(earlier, perBuyer)

		arrived, deliver := relay.HoldRequest(late.order)
		answered := make(chan answer, 1)
		go func() {
			got := r.nodes[0].purchase(faultSale, late.token, "")
			for ; len(arrived) == 0; got = r.nodes[0].purchase(faultSale, late.token, "") {
				time.Sleep(10 * time.Millisecond) // an open breaker kept it from leaving
			}
			answered <- got
		}()
		testkit.Eventually(r.t, "the try is held up", func() bool { return len(arrived) > 0 })
		r.record(late, func(*node) answer { return r.nodes[1].purchase(faultSale, late.token, "") }).is(r.t, http.StatusConflict, "buyer_limit_reached")
		r.cancel(earlier.order)
		r.awaitInRedis(earlier.order, sale.Cancelled)
		deliver()
		if got := <-answered; got.won() || r.store.HExists(r.t.Context(), faultKeys.Orders, late.order).Val() {
			r.t.Errorf("the held try made an order after its repeat was refused; it was told %s", got)
		}
	}
}

// freezeOtherMaster stops the master that has all keys but the sale's.
func freezeOtherMaster(r *trial) func() {
	cluster, keys := testkit.RedisSetup{}.StartCluster(r.t), redisconn.NewKeys("flashgate")
	other := cluster.Nodes[0]
	if other == cluster.MasterOf(faultKeys.State) {
		other = cluster.Nodes[1]
	}
	for _, key := range []string{keys.Sales(), keys.Database(), keys.Changes(), keys.Arrivals(), keys.Pace("store"), keys.Pace("webhook")} {
		cluster.Assign(r.t, key, other)
	}
	r.topology, r.ordersFields = cluster.Settings(), ", rate: 5000/1s"
	return func() {
		other.Signal(syscall.SIGSTOP)
		defer other.Signal(syscall.SIGCONT)
		r.sell(30)
		stored := r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_orders")
		r.sell(60)
		testkit.Eventually(r.t, "orders are stored", func() bool {
			return r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_orders") >= stored+60
		})
		order := r.confirmedOrder()
		r.cancel(order)
		testkit.Eventually(r.t, "changes reach Redis and the shop", func() bool { return r.outboxSize() == 0 })
	}
}

func drainWhenFull(r *trial) func() {
	r.roles, r.ordersFields = rolesApart, ", rate: 5000/1s"
	return func() {
		r.worker().Kill()
		r.sell(40)
		r.redis.Do(r.t, "xgroup destroy "+faultKeys.Stream+" workers")
		r.felt(func() { r.redis.Do(r.t, "config set maxmemory 1") })
		r.worker().start()
		testkit.Eventually(r.t, "the backlog is stored and confirmed", func() bool { return r.backlog() == 0 && r.outboxSize() == 0 })
		r.redis.Do(r.t, "config set maxmemory 0")
	}
}
