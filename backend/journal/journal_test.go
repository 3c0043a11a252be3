package journal_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/goleak"

	"flashgate/backend/backendtest"
	"flashgate/backend/journal"
	"flashgate/internal/datadir"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

var ctx = context.Background()

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*backendtest.Rig
	dir datadir.Dir
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{backendtest.New(t, testkit.SQLite(t)), datadir.Dir(t.TempDir())}
	r.Open(backendtest.Terms(100_000))
	return r
}

// start stands for a new process on the folder.
func (r rig) start() (stop func()) {
	r.Stock = r.NewStock()
	journals, err := journal.Open(r.dir, r.Stock, r.Log)
	r.Must(err)
	return r.Background(journals.Run)
}

func (r rig) awaitOrders(want float64) {
	r.T.Helper()
	testkit.Eventually(r.T, fmt.Sprint("the journal has ", want, " orders"), func() bool {
		return testutil.ToFloat64(r.Stock.Redis.Metrics.JournalOrders) == want
	})
}

func (r rig) awaitHandedIn(ids ...string) {
	r.T.Helper()
	testkit.Eventually(r.T, "the orders are handed in", func() bool {
		traced, err := r.Stock.Sale(backendtest.SaleID).Trace(ctx, ids)
		for _, whereabouts := range traced {
			if whereabouts != stock.HandedIn {
				return false
			}
		}
		return err == nil
	})
}

func TestAnEntryGoesOnlyWhenItsVeryIDIsStored(t *testing.T) {
	r := newRig(t)
	r.Redis.Do(t, "save")
	stop := r.start()
	forgotten := r.Crowd(3)
	stop()

	// Other orders take those numbers and are stored, as when this journal was not waited for.
	r.Redis.Restart(t)
	r.Redis.Do(t, "hdel "+r.Keys.State+" server")
	r.Stock = r.NewStock()
	r.Crowd(5)
	r.Drain()

	r.start()
	r.awaitHandedIn(forgotten...)
	r.awaitOrders(3)
	if stopped := r.Status().Stopped; !stopped.IsLoss() {
		t.Errorf("the sale is stopped for %q", stopped)
	}
}

func TestOrdersGoAsTheyAreStoredAndABacklogCostsFewLookups(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Crowd(5000)
	r.awaitOrders(5000)
	batch := r.Take(1234)
	orders, err := r.Store(ctx, backendtest.SaleID, batch)
	r.Must(err)
	r.Must(r.Stock.Sale(backendtest.SaleID).Acknowledge(ctx, batch, orders))
	r.awaitOrders(5000 - 1234)

	r.Redis.Do(t, "config resetstat")
	testkit.Eventually(t, "four rounds have passed", func() bool {
		return r.Redis.Shows("commandstats", "cmdstat_time:calls=5") || r.Redis.Shows("commandstats", "cmdstat_time:calls=6")
	})
	var read int
	_, _ = fmt.Sscan(r.Redis.Client.InfoMap(ctx, "stats").Item("Stats", "total_net_input_bytes"), &read)
	if once := 32 * (5000 - 1234); read == 0 || read > once {
		t.Errorf("Redis was sent %d bytes, and asking once for all orders takes %d", read, once)
	}

	r.Drain()
	r.awaitOrders(0)
}

func TestAllThatRedisLosesIsHandedInEachTime(t *testing.T) {
	r := newRig(t)
	r.start()
	ids := append(r.Crowd(1500), r.Buy("a buyer with spaces, 买家"))
	for range 2 {
		r.Redis.Do(t, "flushall")
		r.awaitHandedIn(ids...)
	}
	buyers := map[string]bool{}
	r.Must(r.Stock.Sale(backendtest.SaleID).EachFound(ctx, 100, func(entries []stock.Entry) error {
		for _, entry := range entries {
			buyers[entry.Order.Buyer] = entry.Epoch == 1 && entry.Order.Quantity == 1 && !entry.Order.CreatedAt.IsZero()
		}
		return nil
	}))
	if len(buyers) != len(ids) || !buyers["a buyer with spaces, 买家"] {
		t.Errorf("Redis has the orders of %d buyers", len(buyers))
	}
}
