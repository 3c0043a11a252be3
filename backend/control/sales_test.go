package control_test

import (
	"strings"
	"testing"
	"time"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

func TestRestockUpAndDown(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(2)
		r.Open(terms)
		r.Crowd(2)
		r.Drain()
		for range 2 {
			r.Must(r.Restock(ctx, saleID, "", 10))
		}
		r.Open(terms) // a restart
		r.ExpectSound(8)
		r.Crowd(3) // not in the database yet
		r.expectRefusal(r.Restock(ctx, saleID, "", 4), reply.Conflict, "already sold: 5")
		r.expectRefusal(r.Restock(ctx, saleID, "42", 9), reply.BadRequest, "no variants")
		r.Must(r.Restock(ctx, saleID, "", 5))
		r.expectOutcome("ann", stock.SoldOut)
		r.Drain()
		r.reconcile()
		r.ExpectSound(0)
	})
}

func TestEditsApplyOnlyUntilTheSaleOpens(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		opened, early := backendtest.Terms(5), backendtest.Terms(0)
		early.StartsAt, early.Price = opened.EndsAt.Add(-time.Minute), "1.00"
		early.Variants = []sale.Variant{{ID: "42", Stock: 1}}
		if !r.Open(early).Created || !r.Open(opened).Edited || r.Row(r.buyAndStore("ann")).Total != "199.00" {
			t.Fatal("the edit before the opening did not apply")
		}
		late := opened
		late.Variants, late.EndsAt, late.PerBuyer = []sale.Variant{{Stock: 9}}, opened.EndsAt.Add(time.Hour), 2
		late.Rates.PerIP.Count = 7
		advice := r.Open(late).Ignored
		for _, words := range []string{"sale restock drop --total 9", "sale extend drop --ends-at", "new id"} {
			if !strings.Contains(advice, words) {
				t.Errorf("the advice %q lacks %q", advice, words)
			}
		}
		if got := r.Status().Terms; got.PerBuyer != 1 || !got.EndsAt.Equal(opened.EndsAt) || got.Rates != late.Rates {
			t.Errorf("the terms are now %+v", got)
		}
		if advice := r.Open(early).Ignored; !strings.Contains(advice, "never reused") || r.Status().Terms.Price != "199.00" {
			t.Errorf("a reused id gave %q, and the terms %+v", advice, r.Status().Terms)
		}
		r.ExpectSound(4)
	})
}

func (r rig) buyAndStore(buyer string) string {
	r.T.Helper()
	id := r.Buy(buyer)
	r.Drain()
	return id
}

func TestKeysExpireOnlyWhenEveryOrderIsFinished(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(2)
		terms.PayWithin = time.Hour
		r.Open(terms)
		id := r.Buy("ann")
		expect := func(when string, want bool) {
			t.Helper()
			r.Must(r.Finish(ctx, saleID))
			for _, key := range r.Keys.All()[:5] {
				life := r.Redis.Client.TTL(ctx, key).Val()
				if want && (life-sale.Retention).Abs() > 5*time.Minute || !want && life != -1 {
					t.Fatalf("%s, %s has %s to live", when, key, life)
				}
			}
		}
		r.Must(r.Extend(ctx, saleID, time.Now()))
		expect("with an order in the stream", false)
		r.Drain()
		expect("with an unpaid order", false)
		r.move(id, sale.Paid)
		expect("with a change in the outbox", false)
		r.relay()
		expect("when finished", true)
		r.Must(r.Extend(ctx, saleID, terms.EndsAt))
		expect("when open again", false)

		_, err := r.Ledger.Update(ctx, saleID, func(s *ledger.Sale) error { s.ExpiresAt = terms.StartsAt; return nil })
		r.Must(err)
		r.redis("FLUSHALL")
		r.Open(terms)
		_, err = r.ChangeOrder(ctx, saleID, id, sale.Cancelled)
		r.Must(err)
		r.relay()
		r.expectRefusal(r.Restock(ctx, saleID, "", 9), reply.Conflict, "archived")
		if keys, left := r.Redis.Client.DBSize(ctx).Val(), r.Database.Number(t, "SELECT COUNT(*) FROM flashgate_outbox"); keys != 0 || left != 0 {
			t.Errorf("a refund of an archived sale left %d keys and %d outbox rows", keys, left)
		}
	})
}

func TestAnEditChangesOnlyTheKeysThatItChanged(t *testing.T) {
	t.Parallel()
	for name, afterDeclaring := range map[string]string{
		"declared by this build": "UPDATE flashgate_sales SET paused = paused", "under SQL schema 3": "UPDATE flashgate_sales SET declared_terms = NULL",
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, r rig) {
				terms := backendtest.Terms(0)
				terms.StartsAt, terms.Variants = terms.EndsAt.Add(-time.Minute), []sale.Variant{{ID: "s", Stock: 1}, {ID: "m", Stock: 2}}
				r.Open(terms)
				r.Database.Exec(t, afterDeclaring)
				extended := terms.EndsAt.Add(time.Hour)
				r.Must(r.Extend(ctx, saleID, extended))
				r.Must(r.Restock(ctx, saleID, "s", 10))
				r.Must(r.Restock(ctx, saleID, "m", 20))
				expect := func(s, m int64, end time.Time) {
					t.Helper()
					r.Open(terms)
					if got := r.Status().Terms; got.Title != terms.Title || got.Variants[0].Stock != s || got.Variants[1].Stock != m || !got.EndsAt.Equal(end) {
						t.Fatalf("the terms are %+v", got)
					}
					r.ExpectSound(s + m)
				}

				terms.Title = "Another title"
				expect(10, 20, extended)
				terms.Variants = []sale.Variant{{ID: "s", Stock: 1}, {ID: "m", Stock: 3}}
				expect(10, 3, extended)
				terms.EndsAt = terms.EndsAt.Add(time.Minute)
				expect(10, 3, terms.EndsAt)
			})
		})
	}
}

func TestASaleWhoseOrdersMayLieElsewhereIsNotDeleted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(5)
		r.Open(terms)
		r.Must(r.End(ctx, saleID))
		_, err := r.Ledger.Update(ctx, saleID, func(s *ledger.Sale) error { s.Recovery.Silent = []string{"node"}; return nil })
		r.Must(err)
		r.expectRefusal(r.Discard(ctx, saleID), reply.Conflict, "journal")

		r.Must(r.Extend(ctx, saleID, terms.EndsAt))
		_, err = r.Ledger.Update(ctx, saleID, func(s *ledger.Sale) error { s.Recovery.Silent = nil; return nil })
		r.Must(err)
		order := r.Buy("ann")
		r.Must(r.End(ctx, saleID))
		r.expectRefusal(r.Discard(ctx, saleID), reply.Conflict, "has orders")

		// The database is restored from before the sale, which is then declared again.
		for _, table := range []string{"flashgate_sales", "flashgate_stock", "flashgate_versions"} {
			r.Database.Exec(t, "DELETE FROM "+table)
		}
		_, _ = r.Declare(ctx, terms, ledger.Source{})
		r.expectRefusal(r.Discard(ctx, saleID), reply.Unavailable, "stopped")
		if r.Record(order).Buyer != "ann" {
			t.Error("Redis has lost the order")
		}
	})
}
