package control_test

import (
	"fmt"
	"strings"
	"testing"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/sale"
)

func (r rig) change(id string, to sale.OrderState) {
	r.T.Helper()
	_, err := r.Ledger.Change(ctx, saleID, []ledger.Change{{OrderID: id, To: to}}, false)
	r.Must(err)
}

// A later relay must not hide the gap by taking the forgotten one's number.
func TestARelayFirstReplaysThoseThatRedisForgot(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(120))
		ids := r.Crowd(120)
		r.Drain()
		r.change(ids[0], sale.Cancelled)
		r.relay()
		r.Redis.Do(t, "save")
		for _, id := range ids[1:61] {
			r.change(id, sale.Cancelled)
			r.relay()
		}
		r.Redis.Restart(t)

		r.change(ids[61], sale.Cancelled)
		r.relay()
		r.relay()
		r.ExpectSound(62)
		if logged := r.Logs.FilterMessageSnippet("had forgotten").All(); len(logged) != 1 || logged[0].ContextMap()["orders"] != int64(60) {
			t.Errorf("logged %v, want one line about the 60 forgotten orders", logged)
		}

		r.Redis.Do(t, "config resetstat")
		r.reconcile()
		if r.Redis.Shows("commandstats", "cmdstat_eval") {
			t.Error("a comparison that finds nothing wrong ran a script")
		}
	})
}

func TestADatabaseThatHasLostAPaymentStopsTheSale(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Open(backendtest.Terms(2))
		id := r.Buy("ann")
		r.Drain()
		r.relay()
		before := r.stored().Relayed
		r.change(id, sale.Paid)
		r.relay()
		r.reconcile()
		if stopped := r.stored().Stopped; stopped != "" {
			t.Fatal(stopped)
		}
		for _, undo := range []string{"UPDATE flashgate_orders SET state = 'confirmed'", "DELETE FROM flashgate_relays", fmt.Sprint("UPDATE flashgate_sales SET relayed = ", before)} {
			r.Database.Exec(t, undo)
		}
		r.reconcile()
		r.reconcile()
		if stopped := r.stored().Stopped; !strings.Contains(stopped, "lost changes") {
			t.Fatalf("the sale is stopped for %q", stopped)
		}
		_, err := r.Recover(ctx, saleID)
		r.Must(err)
		r.reconcile()
		r.ExpectSound(1)
	})
}
