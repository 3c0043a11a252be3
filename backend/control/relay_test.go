package control_test

import (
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
		r.mend()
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
