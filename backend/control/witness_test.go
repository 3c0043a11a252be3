package control_test

import (
	"testing"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/datadir"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

func TestWhateverTheDatabaseLosesIsSeenWhateverComesFirst(t *testing.T) {
	t.Parallel()
	type step func(r rig, order string)
	pay := func(r rig, order string) {
		_, err := r.ChangeOrder(ctx, saleID, order, sale.Paid)
		r.Must(err)
	}
	sell := func(r rig, order string) { r.reserve("buyer of "+order, 1); r.Drain() }
	pause := func(r rig, _ string) { r.Must(r.SetPaused(ctx, saleID, true)) }
	claim := func(r rig, order string) { r.expectClaimed(claimOf("1001", "ann", 1), order) }
	for name, c := range map[string]struct{ lost, next step }{
		"a payment":                         {pay, func(rig, string) {}},
		"a payment, before another":         {pay, pay},
		"a relayed payment, before another": {func(r rig, order string) { pay(r, order); r.relay() }, func(r rig, order string) { pay(r, order); r.relay() }},
		"a claim, before a payment":         {claim, pay},
		"an order, before another":          {sell, sell},
		"a pause, before a payment":         {pause, pay},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, r rig) {
				r.openReserving()
				first, second := r.reserve("ann", 1), r.reserve("bob", 1)
				r.Drain()
				restore := r.Database.Backup(t)
				c.lost(r, first)
				r.reconcile()
				r.expectStopped("")

				restore()
				r.Versions = r.NewVersions(datadir.Memory) // as in another worker, so that only Redis knows
				c.next(r, second)
				r.reconcile()
				r.expectStopped(sale.DatabaseBehind)
				if stopped := r.Status().Stopped; stopped != sale.DatabaseBehind {
					t.Errorf("Redis is stopped for %q", stopped)
				}

				_, err := r.Recover(ctx, saleID)
				r.Must(err)
				r.reconcile()
				r.expectStopped("")
			})
		})
	}
}

func TestAnOrderWhosePaymentWasLostIsNeitherClaimedAgainNorExpired(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		order := r.reserve("ann", 1)
		r.Drain()
		restore := r.Database.Backup(t)
		_, err := r.ChangeOrder(ctx, saleID, order, sale.Paid)
		r.Must(err)
		restore()

		_, err = r.claim(claimOf("1002", "ann", 1))
		r.expectRefusal(err, reply.Unavailable, "stopped")
		r.Pass(2 * payWithin)
		for more := true; more; {
			more, err = r.Expire(ctx)
			r.Must(err)
		}
		if r.expectStopped(sale.DatabaseBehind); r.Row(order).State != sale.Confirmed {
			t.Errorf("the order is %s", r.Row(order).State)
		}
		r.mend()
		r.expectStopped(sale.DatabaseBehind)
	})
}

func TestALostChangeIsSeenAlsoInASaleThatIsStoppedAlready(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(5))
		order := r.buyAndStore("ann")
		r.Must(r.Stop(ctx, saleID, sale.LostTooOften))
		restore := r.Database.Backup(t)
		r.change(order, sale.Paid)
		restore()
		r.reconcile()
		r.expectStopped(sale.DatabaseBehind)
	})
}

func TestAChangeThatRedisNeverHeardOfIsNoLoss(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(5))
		ids := r.Crowd(3)
		r.Drain()
		heard := r.Ledger.Committed
		r.Ledger.Committed = nil // as when a worker dies after its commit
		r.change(ids[0], sale.Paid)
		r.change(ids[1], sale.Paid)
		r.Ledger.Committed = heard
		_, err := r.Ledger.Change(ctx, saleID, []ledger.Change{{OrderID: ids[2], To: sale.Paid}}, false)
		r.Must(err)
		if r.expectStopped(""); r.Status().Version != r.stored().Version || r.Versions.Seen(saleID) != r.stored().Version {
			t.Error("a witness has not caught up")
		}
	})
}
