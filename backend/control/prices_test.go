package control_test

import (
	"testing"

	"flashgate/backend/backendtest"
	"flashgate/internal/sale"
)

func TestAnOrderKeepsThePriceAtWhichItWasMade(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		terms := backendtest.Terms(0)
		terms.PerBuyer, terms.Price = 2, "80.00"
		terms.Variants = []sale.Variant{{ID: "s", Stock: 20}, {ID: "xl", Stock: 20, Price: "95.00"}}
		totals := map[string]string{}
		sell := func(small, large string) {
			if ignored := r.Open(terms).Ignored; ignored != "" {
				t.Fatal(ignored)
			}
			for variant, total := range map[string]string{"s": small, "xl": large} {
				totals[r.reserveOf(variant+total+terms.Title, variant, 2)] = total
			}
		}
		// No worker runs, so each order is stored only after all changes.
		sell("160.00", "190.00")
		terms.Price, terms.Title = "249", "Dearer"
		sell("498", "190.00")
		terms.Price, terms.Title, terms.Variants = "0.5", "Swapped", []sale.Variant{{ID: "s", Stock: 20, Price: "80.00"}, {ID: "xl", Stock: 20}}
		sell("160.00", "1.0")
		// A variant that the declaration drops stays on sale, at the price that it had.
		terms.Price, terms.Variants = "7", terms.Variants[:1]
		r.Open(terms)
		totals[r.reserveOf("last", "xl", 2)] = "1.0"

		expectTotals := func() {
			for id, want := range totals {
				parsed, _ := sale.ParseOrderID(id)
				receipts, err := r.Stock.Sale(saleID).FindOrder(parsed)
				if r.Must(err); receipts[0].Total != want || r.Row(id).Total != want {
					t.Errorf("an order made for %s shows %s, and is stored as %s", want, receipts[0].Total, r.Row(id).Total)
				}
			}
			r.ExpectSound(26)
		}
		r.Drain()
		expectTotals()
		r.redis("FLUSHALL")
		_, err := r.Recover(ctx, saleID)
		r.Must(err)
		expectTotals()
	})
}
