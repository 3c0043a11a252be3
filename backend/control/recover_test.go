package control_test

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"flashgate/backend/backendtest"
	"flashgate/backend/control"
	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

func (r rig) expectRecovery(want control.Recovery) {
	r.T.Helper()
	if got, err := r.Recover(ctx, saleID); err != nil || got != want {
		r.T.Fatalf("the recovery gave %+v and %v, want %+v", got, err, want)
	}
	r.reconcile()
}

func TestAForgottenSaleIsNeverSeededAfresh(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(5)
		r.Open(terms)
		r.buyAndStore("ann")
		cancelled := r.buyAndStore("bob")
		r.Buy("eve")
		held := r.Take(1)
		r.redis("FLUSHALL")
		r.move(cancelled, sale.Cancelled)
		r.Open(terms)
		r.reconcile()
		if _, _, err := r.Try("zoe", "", 1); !errors.Is(err, stock.ErrMissing) || r.stored().Stopped == "" {
			t.Fatalf("the sale was seeded afresh, or not stopped: %v", err)
		}
		r.expectRecovery(control.Recovery{Epoch: 2, Orders: 2})
		if _, err := r.Store(ctx, saleID, held); !errors.Is(err, ledger.ErrFenced) {
			t.Fatalf("a batch of the old epoch gave %v", err)
		}
		r.relay()
		r.ExpectSound(4)
		r.expectOutcome("ann", stock.BuyerLimitReached)
		r.buyAndStore("bob")
		r.ExpectSound(3)
	})
}

func TestRecoverySalvagesWhatOnlyRedisHas(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(5))
		paid := r.buyAndStore("ann")
		_, err := r.ChangeOrder(ctx, saleID, paid, sale.Paid)
		r.Must(err)
		r.Buy("bob")
		r.redis("DEL", r.Keys.Stream)
		r.redis("HDEL", r.Keys.Orders, r.Buy("eve"))
		// As after restoring a backup.
		for _, statement := range []string{
			"DELETE FROM flashgate_orders", "DELETE FROM flashgate_outbox",
			"UPDATE flashgate_stock SET remaining = total", "UPDATE flashgate_sales SET highest_number = 0",
		} {
			r.Database.Exec(t, statement)
		}
		r.reconcile()
		if reason := r.Status().Stopped; reason != sale.DatabaseBehind {
			t.Fatalf("the sale is stopped by %q", reason)
		}
		r.expectRecovery(control.Recovery{Epoch: 2, Orders: 3, Salvaged: 3})
		r.expectRecovery(control.Recovery{Epoch: 3, Orders: 3})
		if r.ExpectSound(2); r.Row(paid).State != sale.Paid {
			t.Errorf("the paid order is %+v", r.Row(paid))
		}
	})
}

func TestARecoveryBeginsAgainIfRedisLosesWhatWasHandedIn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(5))
		entries := []stock.Entry{{Epoch: 1, Order: r.Record(r.Buy("ann")).Order}}
		r.redis("FLUSHALL")
		r.reconcile()
		r.Must(r.Stock.Sale(saleID).HandIn(ctx, entries))
		call, err := r.CallJournals(ctx, []string{saleID})
		r.Must(err)
		r.redis("FLUSHALL")
		if err := r.Mend(ctx, saleID, call); !errors.Is(err, control.ErrOvertaken) {
			t.Fatalf("the recovery went on without the order: %v", err)
		}
		r.Must(r.Stock.Sale(saleID).HandIn(ctx, entries))
		r.mend()
		r.ExpectSound(4)
	})
}

func TestAWorkerOnADeposedMasterLeavesTheSaleToTheNewOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(5))
		r.buyAndStore("ann")
		onNew := rig{backendtest.New(t, r.Database)}
		onNew.mend()
		r.Buy("bob")

		r.mend()
		onNew.reconcile()
		r.expectOutcome("eve", stock.Stopped)
		onNew.buyAndStore("eve")
		onNew.ExpectSound(3)

		// The new master is gone, and the old one is all that is left.
		r.Must(r.TakeBack(ctx, saleID))
		r.mend()
		r.ExpectSound(3)
	})
}

func TestOrdersThatTurnUpAfterTheSaleIsArchivedAreStored(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(1))
		order := r.Record(r.Buy("ann")).Order
		r.redis("FLUSHALL")
		_, err := r.Ledger.Update(ctx, saleID, func(s *ledger.Sale) error {
			s.ExpiresAt = r.Now()
			return nil
		})
		r.Must(err)
		inRedis := r.Stock.Sale(saleID)
		r.Must(inRedis.HandIn(ctx, []stock.Entry{{Epoch: 1, Order: order}}))
		r.Must(r.AdmitLate(ctx, saleID))
		if traced, err := inRedis.Trace(ctx, []string{order.ID}); err != nil || traced[0] != stock.DealtWith || r.Row(order.ID).State != sale.Confirmed {
			t.Errorf("its journal is told %v and %v", traced, err)
		}
	})
}

func TestTheAuditIsRightWhileOrdersAndGiveBacksAreInFlight(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(1000)
		terms.PerBuyer = 1000
		r.Open(terms)
		var traffic errgroup.Group
		audited := make(chan struct{})
		repeat := func(step func(int) error) {
			traffic.Go(func() error {
				for i := 0; ; i++ {
					select {
					case <-audited:
						return nil
					default:
					}
					if err := step(i); err != nil {
						return err
					}
				}
			})
		}
		repeat(func(i int) error {
			id, outcome, err := r.Try(fmt.Sprint("buyer-", i%7), "", 2)
			if err == nil && outcome == stock.Accepted && i%2 == 0 {
				_, err = r.ChangeOrder(ctx, saleID, id, sale.Paid)
				if err == nil {
					_, err = r.Ledger.Change(ctx, saleID, []ledger.Change{{OrderID: id, To: sale.Cancelled}}, false)
				}
			}
			return err
		})
		repeat(func(int) error { _, err := r.Relay(ctx); return err })
		repeat(func(int) error {
			batch, err := r.Stock.Sale(saleID).Take(ctx, "test", 2)
			if err != nil || batch.Empty() {
				return err
			}
			orders, err := r.Store(ctx, saleID, batch)
			return errors.Join(err, r.Stock.Sale(saleID).Acknowledge(ctx, batch, orders))
		})
		for audits := 0; audits < 5000 && !t.Failed() && r.Status().Returns < 25; audits++ {
			if audit, err := r.Audit(ctx, saleID); err != nil || !audit.OK {
				t.Errorf("the audit gave %+v, %v", audit, err)
			}
		}
		close(audited)
		r.Must(traffic.Wait())
	})
}
