package worker_test

import (
	"testing"

	"flashgate/backend/backendtest"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

func TestOrdersWhoseEntriesAreGoneAreStoredFromTheirRecords(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(*rig){
		"trimmed": func(r *rig) { r.Redis.Do(r.T, "xtrim "+r.Keys.Stream+" maxlen 3") },
		"deleted": func(r *rig) { r.Redis.Do(r.T, "del "+r.Keys.Stream) },
		"trimmed after a worker took some": func(r *rig) {
			r.Take(20)
			r.Redis.Do(r.T, "xtrim "+r.Keys.Stream+" maxlen 1190")
		},
		"one from the middle": func(r *rig) {
			r.Redis.Do(r.T, "xdel "+r.Keys.Stream+" "+r.Redis.Client.XRange(ctx, r.Keys.Stream, "-", "+").Val()[700].ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testkit.SQLite(t), backendtest.Terms(1200))
			ids := r.Crowd(1200)
			damage(r)
			r.start()
			r.await(sale.Confirmed, ids...)
			r.awaitLog("lost their stream entries")
			r.ExpectSound(0)
		})
	}
}

func TestAnOrderThatCannotBeReadAtAllStartsARecovery(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{"new nonsense", "nonsense", "deleted"} {
		r := newRig(t, testkit.SQLite(t), backendtest.Terms(3))
		r.Buy("bob")
		id := r.Buy("ann")
		if r.Must(r.Redis.Client.HSet(ctx, r.Keys.Orders, id, damage).Err()); damage == "deleted" {
			r.Must(r.Redis.Client.HDel(ctx, r.Keys.Orders, id).Err())
		}
		r.Redis.Do(t, "xtrim "+r.Keys.Stream+" maxlen 0")
		r.start()
		r.awaitLog("a sale is recovered")
		r.ExpectSound(2)
	}
}

// New orders would take the forgotten ones' units, and the process that sells them never saw those.
func TestARedisThatHasGoneBackSellsNothingUntilItIsRecovered(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]string{"with INFO": nil, "without": {"--rename-command", "INFO", "withheld"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &rig{Rig: backendtest.New(t, testkit.SQLite(t), options...)}
			r.orders.Database = r.Database.URL()
			r.Open(backendtest.Terms(10))
			r.Redis.Do(t, "save")
			r.Buy("ann")
			r.Drain()
			r.Redis.Restart(t)
			r.Stock = r.NewStock()
			if _, outcome, err := r.Try("bob", "", 1); err != nil || outcome != stock.Stopped {
				t.Fatalf("a buyer met outcome %d and %v", outcome, err)
			}
			r.start()
			r.awaitLog("a sale is recovered")
			r.Crowd(3)
			testkit.Eventually(t, "the orders are stored", func() bool { return r.Count(sale.Confirmed) == 4 })
			r.ExpectSound(6)
		})
	}
}

func TestAFullRedisIsDrainedAlsoWithReplicasToWaitFor(t *testing.T) {
	t.Parallel()
	r := newRig(t, testkit.SQLite(t), backendtest.Terms(30))
	ids := r.Crowd(20)
	r.Redis.StartReplica(t)
	r.WaitReplicas = 1
	r.Redis.Do(t, "config set maxmemory 1")
	r.start()
	r.await(sale.Confirmed, ids...)
	r.Must(r.SetPaused(ctx, saleID, true))
	r.ExpectSound(10)
}
