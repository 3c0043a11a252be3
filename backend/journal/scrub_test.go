package journal_test

import (
	"testing"
	"time"

	"flashgate/backend/backendtest"
	"flashgate/backend/journal"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

func TestAScrubTakesAStoredOrderOutOfARowAndKeepsTheOthers(t *testing.T) {
	r := newRig(t)
	var entries []stock.Entry
	for _, buyer := range []string{"first-waiting", "to-be-erased", "last-waiting"} {
		entries = append(entries, stock.Entry{Epoch: 1, Order: sale.Order{ID: r.Buy(buyer), Buyer: buyer, Quantity: 1, CreatedAt: time.Now()}})
	}
	journals, err := journal.Open(r.dir, r.Stock, r.Log)
	r.Must(err)
	stop := r.Background(journals.Run)
	r.Must(journals.Keep(backendtest.SaleID, entries))
	_, err = r.ChangeOrder(ctx, backendtest.SaleID, entries[1].Order.ID, sale.Paid)
	r.Must(err)
	_, err = r.EraseBuyer(ctx, "to-be-erased", false)
	r.Must(err)
	testkit.Eventually(t, "no file names the buyer", func() bool { return len(testkit.FilesWith(t, "to-be-erased", string(r.dir))) == 0 })

	stop()
	r.Redis.Do(t, "flushall")
	r.start()
	r.awaitOrders(2)
	r.awaitHandedIn(entries[0].Order.ID, entries[2].Order.ID)
}

func TestAScrubIsRepeatedForAnErasedOrderThatRedisHadLost(t *testing.T) {
	r := newRig(t)
	order := sale.Order{ID: r.Buy("to-be-erased"), Buyer: "to-be-erased", Quantity: 1, CreatedAt: time.Now()}
	_, err := r.ChangeOrder(ctx, backendtest.SaleID, order.ID, sale.Paid)
	r.Must(err)
	_, err = r.EraseBuyer(ctx, order.Buyer, false)
	r.Must(err)

	// The journal has not yet heard that the order is stored, and now cannot.
	r.Redis.Do(t, "flushall")
	journals, err := journal.Open(r.dir, r.Stock, r.Log)
	r.Must(err)
	r.Background(journals.Run)
	r.Must(journals.Keep(backendtest.SaleID, []stock.Entry{{Epoch: 1, Order: order}}))
	r.awaitHandedIn(order.ID)
	r.Must(r.Stock.AskForScrub(ctx))
	asked, err := r.Stock.AskedScrub(ctx)
	r.Must(err)
	testkit.Eventually(t, "the journal has scrubbed its file", func() bool {
		roll, err := r.Stock.Roll(ctx)
		r.Must(err)
		for _, line := range roll.Journals {
			return line.Scrubbed == asked
		}
		return false
	})

	_, err = r.Recover(ctx, backendtest.SaleID)
	r.Must(err)
	r.awaitOrders(0)
	testkit.Eventually(t, "no file names the buyer", func() bool { return len(testkit.FilesWith(t, order.Buyer, string(r.dir))) == 0 })
}
