package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

// registerOpen adds a sale that ends in an hour by the ledger's clock.
func (b *books) registerOpen(id string, perBuyer int64, payWithin time.Duration) {
	terms := backendtest.Terms(sale.MaxStock)
	terms.ID, terms.PerBuyer, terms.PayWithin, terms.EndsAt = id, perBuyer, payWithin, b.now.Add(time.Hour)
	b.register(terms)
}

// confirmed stores a buyer's order, made at the given time, as a worker without a webhook does.
func (b *books) confirmed(saleID, buyer string, at time.Time) sale.Order {
	b.t.Helper()
	orders := b.orders(1)
	orders[0].Buyer, orders[0].CreatedAt = buyer, at
	stored, err := b.Store(ctx, ledger.Intake{SaleID: saleID, Epoch: 1, Orders: orders, Late: true})
	b.must(err)
	return stored.Orders[0]
}

func (b *books) erase(buyer string) ledger.Erased {
	b.t.Helper()
	done, err := b.Erase(ledger.WithAuthor(ctx, ledger.Author{Name: "dana", Action: "erase buyer"}), ledger.Erasure{Buyer: buyer, Asked: b.now})
	b.must(err)
	return done
}

func (b *books) wantBuyer(orderID, want string) {
	b.t.Helper()
	found, err := b.OrdersByID(ctx, []string{orderID})
	if b.must(err); found[orderID].Buyer != want {
		b.t.Fatalf("the buyer of order %s is %q, want %q", orderID, found[orderID].Buyer, want)
	}
}

func (b *books) wantUnpaid(buyer string, order sale.Order) {
	b.t.Helper()
	_, err := b.Erase(ctx, ledger.Erasure{Buyer: buyer, Asked: b.now})
	if problem, ok := errors.AsType[*reply.Problem](err); !ok || problem.Code != reply.Conflict || !strings.Contains(string(problem.Body()), `"id":"`+order.ID+`"}]`) {
		b.t.Fatalf("got %v, want a refusal that lists order %s last", err, order.ID)
	}
	b.wantBuyer(order.ID, buyer)
}

func TestAnErasureWaitsForPaymentsAndThenTakesAllOrdersOfOneBuyer(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.registerOpen(saleID, 5, 24*time.Hour)
		b.registerOpen("free", 1, 0)
		withDeadline := b.confirmed(saleID, "ann", b.now)
		lookalikes := []sale.Order{b.confirmed(saleID, "Ann", b.now), b.confirmed(saleID, "ann ", b.now)}
		b.wantUnpaid("ann", withDeadline)
		b.change(withDeadline.ID, sale.Paid)

		refused := b.orders(1)
		refused[0].Buyer = "ann"
		b.wantUnpaid("ann", b.store(refused)[0])
		b.must(b.Record(ctx, saleID, []ledger.Attempt{{Message: b.lease(1)[0], Verdict: ledger.Refused, Error: "HTTP 422 who is ann?"}}))

		neverPaid := b.confirmed("free", "ann", b.now)
		b.wantUnpaid("ann", neverPaid)
		b.wantBuyer(withDeadline.ID, "ann")
		b.pass(time.Hour)
		b.wantUnpaid("Ann", lookalikes[0])

		dry, err := b.Erase(ctx, ledger.Erasure{Buyer: "ann", Asked: b.now, DryRun: true})
		b.must(err)
		b.wantBuyer(neverPaid.ID, "ann")
		done := b.erase("ann")
		if len(done.Orders[saleID]) != 2 || len(done.Orders["free"]) != 1 || len(dry.Orders) != 2 || dry.Alias != done.Alias || !sale.IsAlias(done.Alias) {
			t.Fatalf("the erasure did %+v, and its dry run %+v", done, dry)
		}
		for _, order := range []sale.Order{withDeadline, refused[0], neverPaid} {
			b.wantBuyer(order.ID, done.Alias)
		}
		for _, order := range lookalikes {
			b.wantBuyer(order.ID, order.Buyer)
		}
		if failure := b.order(refused[0].ID).Failure; failure != "" {
			t.Errorf("the shop's words are kept: %q", failure)
		}
		if again := b.erase("ann"); len(again.Orders) != 0 || again.Earlier != 3 {
			t.Errorf("a repeat did %+v", again)
		}
		history, err := b.History(ctx, saleID, ledger.Cursor{}, 10)
		if b.must(err); len(history) != 1 || history[0].Author != "dana" || history[0].After.Facts["erased_orders"] != "2" {
			t.Errorf("the sale's history is %+v", history)
		}
		if needing := b.database.Number(t, `SELECT COUNT(*) FROM flashgate_sales WHERE terms LIKE '%"needs":["erasure"]%'`); needing != 2 {
			t.Errorf("%d sales keep older nodes away", needing)
		}
	})
}

func TestOrdersStoredAfterAnErasureShareTheAllowanceAndOnlyOlderOnesAreErased(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.registerOpen(saleID, 3, 0)
		b.registerOpen("unheard", 1, 0)
		before := b.now
		b.change(b.confirmed(saleID, "ann", before).ID, sale.Paid)
		b.pass(time.Minute)
		alias := b.erase("ann").Alias
		b.pass(time.Minute)

		b.wantBuyer(b.confirmed(saleID, "ann", b.now).ID, "ann")
		b.wantBuyer(b.confirmed(saleID, "bob", before).ID, "bob")
		b.wantBuyer(b.confirmed(saleID, "ann", before).ID, alias)
		b.wantBuyer(b.confirmed("unheard", "ann", before).ID, alias)
		for _, id := range []string{saleID, "unheard"} {
			if over := b.confirmed(id, "ann", b.now); !over.Overbooked {
				t.Errorf("sale %s took an order past the allowance: %+v", id, over)
			}
		}
	})
}

func TestErasingByAgeGoesInPagesAndSkipsWhatIsUnfinished(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.registerOpen(saleID, 1, 0)
		waiting := b.store(b.orders(2))
		b.change(waiting[1].ID, sale.Cancelled) // the shop has yet to be told
		old := b.orders(501)
		_, err := b.Store(ctx, ledger.Intake{SaleID: saleID, Epoch: 1, Orders: old})
		b.must(err)
		young := b.confirmed(saleID, "young", b.now.Add(time.Minute))
		pass := func() (pages []int) {
			for cursor := (ledger.Cursor{}); len(pages) == 0 || cursor.ID != ""; {
				var erased int
				erased, cursor, err = b.EraseOld(ctx, time.Hour, cursor)
				b.must(err)
				pages = append(pages, erased)
			}
			return pages
		}
		b.pass(30 * time.Minute)
		whileOpen := pass()
		b.pass(30 * time.Minute)
		if got := fmt.Sprint(whileOpen, pass(), pass()); got != "[0 0] [498 3] [0]" {
			t.Fatalf("the pages erased %s orders while the sale was open, after its end, and once more", got)
		}
		key, err := b.ErasureKey(ctx)
		b.must(err)
		b.wantBuyer(old[500].ID, key.Alias("buyer-503"))
		for _, order := range append(waiting, young) {
			b.wantBuyer(order.ID, order.Buyer)
		}
	})
}

func TestAScrubLeavesNoErasedIDInSQLitesFiles(t *testing.T) {
	t.Parallel()
	b := open(t, testkit.SQLite(t))
	b.registerOpen(saleID, 1, 0)
	orders := b.orders(600)
	for i := range orders {
		orders[i].Buyer = fmt.Sprintf("%03d-findable", i*7919%len(orders)) // out of order, so that pages of the index split
	}
	_, err := b.Store(ctx, ledger.Intake{SaleID: saleID, Epoch: 1, Orders: orders})
	b.must(err)
	b.pass(2 * time.Hour)
	_, next, err := b.EraseOld(ctx, time.Hour, ledger.Cursor{})
	b.must(err)
	_, _, err = b.EraseOld(ctx, time.Hour, next)
	b.must(err)

	inFiles := func() (found int) {
		for _, suffix := range []string{"", "-wal"} {
			content, err := os.ReadFile(strings.TrimPrefix(b.database.URL(), "sqlite:") + suffix)
			b.must(err)
			found += bytes.Count(content, []byte("findable"))
		}
		return found
	}
	away, calls := errors.New("Redis is away"), 0
	if _, err := b.Scrub(ctx, func(context.Context) error { return away }); !errors.Is(err, away) || inFiles() == 0 {
		t.Fatalf("a scrub that was cut short gave %v, and left %d ids", err, inFiles())
	}
	for range 2 {
		_, err = b.Scrub(ctx, func(context.Context) error { calls++; return nil })
		b.must(err)
	}
	if found := inFiles(); found > 0 || calls != 1 {
		t.Errorf("%d scrubs left %d ids", calls, found)
	}
}

func TestAScrubAfterErasingByAgeWaitsForARushButNotForEver(t *testing.T) {
	t.Parallel()
	b := open(t, testkit.SQLite(t))
	b.now = time.Now().UTC().Truncate(time.Second)
	terms := backendtest.Terms(sale.MaxStock)
	terms.EndsAt = b.now.Add(100 * time.Hour)
	b.register(terms)
	eraseByAge := func(buyer string) {
		b.change(b.confirmed(saleID, buyer, b.now.Add(-2*time.Hour)).ID, sale.Paid)
		_, _, err := b.EraseOld(ctx, time.Hour, ledger.Cursor{})
		b.must(err)
	}
	sell := func(count int) {
		orders := b.orders(count)
		for i := range orders {
			orders[i].CreatedAt = b.now
		}
		b.store(orders)
	}
	wantScrub := func(when, buyer string, want bool) {
		t.Helper()
		heldUp, err := b.Scrub(ctx, func(context.Context) error { return nil })
		b.must(err)
		found := testkit.FilesWith(t, buyer, filepath.Dir(strings.TrimPrefix(b.database.URL(), "sqlite:")))
		if heldUp > 0 != want || want && len(found) > 0 {
			t.Fatalf("%s, writers were held up for %v, and %s is in %v", when, heldUp, buyer, found)
		}
	}

	eraseByAge("ann-findable")
	sell(49)
	wantScrub("with few orders", "ann-findable", true)
	eraseByAge("bob-findable")
	sell(1)
	wantScrub("in a rush", "bob-findable", false)
	terms.ID, terms.StartsAt = "next", b.now.Add(30*time.Minute)
	b.register(terms)
	for _, when := range []string{"before an opening", "after an opening"} {
		b.pass(20 * time.Minute)
		wantScrub(when, "bob-findable", false)
	}
	b.pass(20 * time.Minute)
	wantScrub("after the rush", "bob-findable", true)

	for _, hours := range []time.Duration{0, 23, 1} {
		b.pass(hours * time.Hour)
		sell(50)
		eraseByAge(fmt.Sprint("cy-findable-", int(hours)))
		wantScrub("in a rush that lasts", "cy-findable", hours == 1)
	}
	eraseByAge("dee-findable")
	b.erase("dee-findable")
	eraseByAge("eve-findable")
	wantScrub("when an operator has asked", "dee-findable", true)
}

func TestASaleThatWasArchivedWhileStoppedHoldsNoErasureUp(t *testing.T) {
	eachDatabase(t, func(t *testing.T, b *books) {
		b.registerOpen(saleID, 1, 0)
		order := b.store(b.orders(1))[0]
		b.change(order.ID, sale.Paid)
		_, err := b.Update(ctx, saleID, func(s *ledger.Sale) error {
			s.Stopped, s.ExpiresAt = sale.DatabaseBehind, b.now.Add(time.Hour)
			return nil
		})
		b.must(err)
		if _, err := b.Erase(ctx, ledger.Erasure{Buyer: order.Buyer, Asked: b.now}); err == nil {
			t.Fatal("a stopped sale let its buyer be erased")
		}
		b.pass(2 * time.Hour)
		if done, err := b.Erase(ctx, ledger.Erasure{Buyer: order.Buyer, Asked: b.now}); err != nil || len(done.Orders[saleID]) != 1 {
			t.Errorf("got %+v, %v", done, err)
		}
	})
}
