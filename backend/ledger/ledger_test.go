package ledger_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

func TestNodesThatStartAtOnceAgreeOnOneDatabase(t *testing.T) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) {
		ids := make([]string, 6)
		var nodes sync.WaitGroup
		for i := range ids {
			nodes.Go(func() {
				var err error
				if ids[i], err = prepare(database.URL()); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		if len(slices.Compact(ids)) != 1 {
			t.Errorf("the nodes read the ids %q", ids)
		}
		database.Exec(t, "INSERT INTO flashgate_schema (version_id, is_applied) VALUES (99, true)")
		if _, err := prepare(database.URL()); err == nil || !strings.Contains(err.Error(), "run a newer flashgate") {
			t.Errorf("newer tables gave %v", err)
		}
	})
}

func TestMoneyAndTimesAreExact(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		for price, total := range map[string]string{
			"0.10": "99999.90", "5": "4999995", "0.00000001": "0.00999999", "99999999999999.99999999": "99999899999999999999.99000001",
		} {
			terms, orders := backendtest.Terms(sale.MaxStock), b.orders(50)
			terms.Price, terms.PerBuyer, orders[0].Quantity, orders[1].Quantity = price, sale.MaxPerBuyer, 999_999, 999_999
			b.register(terms)
			// A lone order and a large batch are written in different ways.
			for _, order := range []sale.Order{b.store(orders[:1])[0], b.store(orders[1:])[0]} {
				got := b.order(order.ID)
				if got.UnitPrice != price || got.Total != total || got.CreatedAt != order.CreatedAt || got.UpdatedAt != b.now || !got.PayBy.IsZero() {
					t.Errorf("at %s: %+v", price, got)
				}
			}
			_, err := b.Update(ctx, saleID, func(s *ledger.Sale) error { s.Terms.Rehearsal, s.ExpiresAt = true, b.now; return nil })
			b.must(errors.Join(err, b.Delete(ctx, saleID)))
		}
	})
}

func TestSalesTakeTurnsAtTheWebhook(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		for id, orders := range map[string]int{"a": 40, "b": 1, "c": 40, "d": 0} {
			terms := backendtest.Terms(100)
			terms.ID = id
			b.register(terms)
			_, err := b.Store(ctx, ledger.Intake{SaleID: id, Epoch: 1, Orders: b.orders(orders), Announce: true})
			b.must(err)
		}
		var round ledger.Round
		for _, want := range []string{"a", "b", "c", "a", "cacaca", "ccccaaaa"} {
			leased, err := b.Lease(ctx, &round, int64(len(want)), time.Minute)
			b.must(err)
			var got string
			for _, message := range leased {
				got += message.Order.SaleID
			}
			if len(got) != len(want) || strings.Count(got, "a") != strings.Count(want, "a") || strings.Count(got, "b") != strings.Count(want, "b") {
				t.Fatalf("leased events of the sales %q, want %q in any order", got, want)
			}
		}
		if rest := b.lease(100); len(rest) != 81-18 {
			t.Errorf("a claim with room for all found %d", len(rest))
		}
	})
}

func TestAnOrdersEventsGoOneAtATimeInOrder(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.register(backendtest.Terms(1))
		id := b.store(b.orders(1))[0].ID
		next := func(want ...ledger.Event) []ledger.Message {
			t.Helper()
			leased := b.lease(10)
			if !slices.EqualFunc(leased, want, func(m ledger.Message, e ledger.Event) bool { return m.Event == e }) {
				t.Fatalf("leased %+v, want %v", leased, want)
			}
			return leased
		}
		next(ledger.OrderCreated)
		next()
		b.pass(time.Minute) // the lease
		b.record(ledger.TryAgain, next(ledger.OrderCreated)...)
		next()
		b.pass(time.Hour) // the back-off
		underWay := next(ledger.OrderCreated)
		b.change(id, sale.Cancelled)
		next()
		b.record(ledger.Park, underWay...)
		b.record(ledger.Delivered, next(ledger.OrderCancelled)...)
		// The answer of a worker whose lease ran out.
		b.record(ledger.Delivered, underWay...)
		next()
		if got := b.order(id); got.State != sale.Cancelled || got.Parked {
			t.Errorf("the order ends as %+v", got)
		}
	})
}

func TestPagesListEachOrderOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.register(backendtest.Terms(20))
		orders := b.store(b.orders(11))
		b.record(ledger.Park, b.lease(11)...)
		orders = append(orders, b.store(b.orders(9))...)
		b.change(orders[0].ID, sale.Paid)
		for page, want := range map[ledger.Page][]sale.Order{
			{}: orders, {State: sale.Queued}: orders[1:], {Parked: true}: orders[:11], {Parked: true, State: sale.Paid}: orders[:1],
		} {
			var got []ledger.Order
			page.Limit = 4
			b.must(b.EachPage(ctx, saleID, page, func(some []ledger.Order) error { got = append(got, some...); return nil }))
			if !slices.EqualFunc(got, want, func(a ledger.Order, b sale.Order) bool { return a.ID == b.ID && a.Parked == (a.ID <= orders[10].ID) }) {
				t.Errorf("%+v listed %+v", page, got)
			}
		}
	})
}

func TestASilentWorkerLosesTheSalesLock(t *testing.T) {
	defer func(before int) { *ledger.SilenceSeconds = before }(*ledger.SilenceSeconds)
	for _, database := range []*testkit.Database{testkit.SharedPostgres(t), testkit.SharedMariaDB(t)} {
		*ledger.SilenceSeconds = 30
		other := open(t, database)
		other.register(backendtest.Terms(1))
		*ledger.SilenceSeconds = 1
		silent, err := ledger.New(database.URL(), time.Now)
		other.must(err)
		_, err = silent.Update(ctx, saleID, func(*ledger.Sale) error {
			*ledger.SilenceSeconds = 30
			other.store(other.orders(1))
			return nil
		})
		if err == nil || errors.Is(err, ledger.ErrUnknownSale) {
			t.Errorf("%s: the silent worker's change gave %v", database.Kind, err)
		}
		other.must(silent.Close())
	}
}
