package ledger_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

const saleID = backendtest.SaleID

var ctx = context.Background()

// books is a ledger whose clock moves only when a test says so.
type books struct {
	*ledger.Ledger
	t        *testing.T
	database *testkit.Database
	now      time.Time
	made     int
}

func open(t *testing.T, database *testkit.Database) *books {
	t.Helper()
	b := &books{t: t, database: database, now: time.Date(2040, 11, 11, 10, 0, 0, 0, time.UTC)}
	var err error
	b.Ledger, err = ledger.New(database.URL(), func() time.Time { return b.now })
	b.must(err)
	t.Cleanup(func() { _ = b.Close() })
	_, err = b.Prepare(ctx)
	b.must(err)
	return b
}

func eachDatabase(t *testing.T, test func(*testing.T, *books)) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) { test(t, open(t, database)) })
}

func (b *books) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *books) pass(period time.Duration) { b.now = b.now.Add(period) }

func (b *books) register(terms sale.Terms) {
	b.t.Helper()
	_, err := b.Register(ctx, terms, "", ledger.Source{File: true})
	b.must(err)
}

// orders makes up orders of new buyers. Their ids rise, and three share each millisecond.
func (b *books) orders(count int) []sale.Order {
	orders := make([]sale.Order, count)
	for i := range orders {
		b.made++
		orders[i] = sale.Order{
			ID: fmt.Sprintf("%032x", b.made), Buyer: fmt.Sprint("buyer-", b.made), Quantity: 1, State: sale.Queued,
			CreatedAt: time.Date(2040, 11, 11, 9, 0, 0, 0, time.UTC).Add(time.Duration(b.made/3) * time.Millisecond),
		}
	}
	return orders
}

// store writes orders that wait for the webhook.
func (b *books) store(orders []sale.Order) []sale.Order {
	b.t.Helper()
	registered, err := b.Sale(ctx, saleID)
	b.must(err)
	stored, err := b.Store(ctx, ledger.Intake{SaleID: saleID, Epoch: registered.Epoch, Orders: orders, Announce: true})
	b.must(err)
	return stored.Orders
}

func (b *books) change(id string, to sale.OrderState) {
	b.t.Helper()
	_, err := b.Change(ctx, saleID, []ledger.Change{{OrderID: id, To: to}}, true)
	b.must(err)
}

func (b *books) order(id string) ledger.Order {
	b.t.Helper()
	order, err := b.Order(ctx, saleID, id)
	b.must(err)
	return order
}

func (b *books) lease(limit int64) []ledger.Message {
	b.t.Helper()
	leased, err := b.Lease(ctx, new(ledger.Round), limit, time.Minute)
	b.must(err)
	return leased
}

func (b *books) record(verdict ledger.Verdict, messages ...ledger.Message) {
	b.t.Helper()
	attempts := make([]ledger.Attempt, len(messages))
	for i, message := range messages {
		attempts[i] = ledger.Attempt{Message: message, Verdict: verdict, Error: "HTTP 500 故障", RetryIn: time.Hour}
	}
	b.must(b.Record(ctx, saleID, attempts))
}
