package stock_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/token"
)

// model is the design's rules for a purchase, written the slow and obvious way.
type model struct {
	terms         sale.Terms
	paused, ended bool
	rounds        map[string]int64
	released      map[string]bool // by the sale's raffle
	orders        map[string]*sale.Order
}

func (m *model) sum(counts func(*sale.Order) int64) (total int64) {
	for _, order := range m.orders {
		if order.State.Live() {
			total += counts(order)
		}
	}
	return total
}

func when(holds bool, value int64) int64 {
	if holds {
		return value
	}
	return 0
}

func (m *model) sold(variant string) int64 {
	return m.sum(func(o *sale.Order) int64 { return when(o.Variant == variant, o.Quantity) })
}

func (m *model) remaining(variant string) int64 {
	return m.terms.Variants[m.terms.VariantIndex(variant)].Stock - m.sold(variant)
}

func (m *model) queued() int64 {
	return m.sum(func(o *sale.Order) int64 { return when(o.State == sale.Queued, 1) })
}

func (m *model) purchase(claims *token.Claims, quantity int64, late, ofWinner bool) stock.Outcome {
	id, variant, buyer := claims.Order().String(), string(claims.Variant()), string(claims.Buyer())
	switch {
	case m.orders[id] != nil:
		return stock.Repeated
	case m.ended:
		return stock.Ended
	case m.paused:
		return stock.Paused
	case m.remaining(variant) == 0:
		return stock.SoldOut
	case claims.Round() != m.rounds[variant] || claims.ExpiresAt().Before(time.Now()):
		return stock.TokenExpired
	case m.terms.Raffle != nil && !m.released[variant] && !ofWinner:
		return stock.EntrantsOnly
	case quantity+m.sum(func(o *sale.Order) int64 { return when(o.Buyer == buyer, o.Quantity) }) > m.terms.PerBuyer:
		return stock.BuyerLimitReached
	case quantity > m.remaining(variant):
		return stock.NotEnoughStock
	case m.queued() >= m.terms.MaxQueued:
		return stock.Busy
	case late:
		return stock.Late
	}
	price := m.terms.PriceOf(m.terms.Variants[m.terms.VariantIndex(variant)])
	m.orders[id] = &sale.Order{ID: id, Variant: variant, Buyer: buyer, Quantity: quantity, State: sale.Queued, UnitPrice: price}
	return stock.Accepted
}

// machine does each step to both the model and the real scripts.
type machine struct {
	model
	real     *stock.Sale
	raffle   *stock.Raffle
	revision int64
	tokens   []token.Claims
	// lost holds the tokens that a gateway could have refused from memory at some time.
	lost map[sale.OrderID]bool
	seen map[stock.Outcome]int
}

var (
	variants = []string{"41", "42"}
	buyers   = []string{"aB", "Ab", "with space", "买家", "0 0"}
)

func (m *machine) revise(t *rapid.T) {
	m.revision++
	if err := m.real.Revise(context.Background(), stock.Revision{Epoch: 1, Number: m.revision, Terms: m.terms, Paused: m.paused}); err != nil {
		t.Fatal(err)
	}
}

func (m *machine) nextRounds() {
	for variant := range m.rounds {
		m.rounds[variant]++
	}
}

func (m *machine) buy(t *rapid.T) {
	purchases := make([]*stock.Purchase, rapid.IntRange(1, 5).Draw(t, "batch"))
	for i := range purchases {
		pick := rapid.IntRange(0, 2*len(m.tokens)+1).Draw(t, "token")
		if pick >= len(m.tokens) || rapid.Bool().Draw(t, "fresh") {
			m.issue(t)
			pick = len(m.tokens) - 1
		}
		purchases[i] = &stock.Purchase{Claims: m.tokens[pick], Quantity: rapid.Int64Range(1, 3).Draw(t, "quantity"), Began: time.Now()}
		if rapid.IntRange(0, 7).Draw(t, "late") == 0 {
			purchases[i].Began = time.Now().Add(-time.Hour)
		}
	}
	if err := m.real.PurchaseAll(purchases); err != nil {
		t.Fatal(err)
	}
	for _, got := range purchases {
		want := m.purchase(&got.Claims, got.Quantity, time.Since(got.Began) >= time.Hour, false)
		if m.seen[want]++; got.Outcome != want {
			t.Fatalf("the script's outcome is %d, and the model's %d", got.Outcome, want)
		}
		order := m.orders[got.Claims.Order().String()]
		if order != nil && (got.Receipt != order.Receipt(m.terms.ID, "0.10", "EUR") || m.lost[got.Claims.Order()]) {
			t.Fatalf("got %+v for %+v; proven lost before: %v", got.Receipt, order, m.lost[got.Claims.Order()])
		}
	}
}

func (m *machine) issue(t *rapid.T) {
	variant := rapid.SampledFrom(variants).Draw(t, "variant")
	life := rapid.SampledFrom([]time.Duration{time.Hour, time.Hour, time.Hour, -time.Minute}).Draw(t, "life")
	m.tokens = append(m.tokens, claimsFor(m.terms.ID, token.Grant{
		Variant: variant, Buyer: rapid.SampledFrom(buyers).Draw(t, "buyer"), Epoch: 1, Round: m.rounds[variant], ExpiresAt: time.Now().Add(life),
	}))
}

// award makes a winner's order, or makes it again.
func (m *machine) award(t *rapid.T) {
	if m.terms.Raffle == nil {
		return
	}
	m.issue(t)
	known := m.tokens[rapid.IntRange(max(0, len(m.tokens)-2), len(m.tokens)-1).Draw(t, "entry")]
	entry := raffle.Entry{
		Wish: raffle.Wish{Variant: string(known.Variant()), Quantity: rapid.Int64Range(1, 2).Draw(t, "quantity")}, Buyer: string(known.Buyer()), OrderID: known.Order().String(),
	}
	// No gateway has a token with an entry's id, and so none can have refused it.
	m.tokens = slices.DeleteFunc(m.tokens, func(claims token.Claims) bool { return claims.Order() == known.Order() })
	grant := token.Grant{Variant: entry.Variant, Buyer: entry.Buyer, Epoch: 1, Round: m.rounds[entry.Variant], ExpiresAt: time.Now().Add(time.Hour)}
	claims := grant.Claims(known.Order())
	got, err := m.raffle.Award(m.status(t), []raffle.Entry{entry})
	if want := m.purchase(&claims, entry.Quantity, false, true); err != nil || got[0] != want {
		t.Fatalf("a winner's outcome is %d (%v), and the model's %d", got, err, want)
	} else if m.orders[entry.OrderID] != nil {
		delete(m.lost, claims.Order())
		m.tokens = append(m.tokens, claims)
	}
}

func (m *machine) release(t *rapid.T) {
	if m.terms.Raffle == nil {
		return
	}
	variant := rapid.SampledFrom(variants).Draw(t, "variant")
	if err := m.raffle.Show(context.Background(), 0, 1, sale.Waiting, "hash", []string{variant}); err != nil {
		t.Fatal(err)
	}
	m.released[variant] = true
}

// settle copies any state to Redis, also one that is late or repeated.
func (m *machine) settle(t *rapid.T) {
	if len(m.tokens) == 0 {
		return
	}
	id := m.tokens[rapid.IntRange(0, len(m.tokens)-1).Draw(t, "token")].Order().String()
	state := rapid.SampledFrom(sale.OrderStates).Draw(t, "state")
	if err := m.real.Settle(context.Background(), []sale.Order{{ID: id, State: state}}); err != nil {
		t.Fatal(err)
	}
	if order := m.orders[id]; order != nil && state.Rank() > order.State.Rank() {
		if !state.Live() && m.remaining(order.Variant) == 0 {
			m.rounds[order.Variant]++
		}
		order.State = state
	}
}

// refund copies a paid order of three units to Redis, after any refund, also an earlier one or one that it had.
func (m *machine) refund(t *rapid.T) {
	if len(m.tokens) == 0 {
		return
	}
	id := m.tokens[rapid.IntRange(0, len(m.tokens)-1).Draw(t, "token")].Order().String()
	copied := sale.Order{ID: id, State: sale.Paid, Quantity: 3, Refunded: rapid.Int64Range(1, 2).Draw(t, "refunded")}
	if err := m.real.Settle(context.Background(), []sale.Order{copied}); err != nil {
		t.Fatal(err)
	}
	if order := m.orders[id]; order != nil && order.State.Live() {
		if copied.Kept() < order.Quantity && m.remaining(order.Variant) == 0 {
			m.rounds[order.Variant]++
		}
		order.State, order.Quantity = sale.Paid, min(order.Quantity, copied.Kept())
	}
}

func (m *machine) reprice(t *rapid.T) {
	m.terms.Variants[rapid.IntRange(0, 1).Draw(t, "variant")].Price = rapid.SampledFrom([]string{"", "0.10", "95", "80.50"}).Draw(t, "price")
	m.revise(t)
}

func (m *machine) restock(t *rapid.T) {
	index, total := rapid.IntRange(0, 1).Draw(t, "variant"), rapid.Int64Range(0, 8).Draw(t, "total")
	variant, before := variants[index], m.terms.Variants[index].Stock
	wasSoldOut := m.remaining(variant) == 0
	if m.terms.Variants[index].Stock = total; total < m.sold(variant) {
		err := m.real.Revise(context.Background(), stock.Revision{Epoch: 1, Number: m.revision + 1, Terms: m.terms, Paused: m.paused})
		if !errors.Is(err, stock.SoldError{Units: m.sold(variant)}) {
			t.Fatalf("a total below the sold units got %v", err)
		}
		m.terms.Variants[index].Stock = before
		return
	}
	if wasSoldOut && m.remaining(variant) > 0 {
		m.rounds[variant]++
	}
	m.revise(t)
}

func (m *machine) togglePause(t *rapid.T) {
	if m.paused {
		m.nextRounds()
	}
	m.paused = !m.paused && rapid.Bool().Draw(t, "pause")
	m.revise(t)
}

func (m *machine) toggleEnd(t *rapid.T) {
	if m.ended {
		m.nextRounds()
	}
	m.ended = !m.ended && rapid.Bool().Draw(t, "end")
	if m.terms.EndsAt = time.Now().Add(time.Hour); m.ended {
		m.terms.EndsAt = time.Now().Add(-time.Minute)
	}
	m.revise(t)
}

func (m *machine) status(t *rapid.T) *sale.Status {
	status, err := m.real.Status(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	return status
}

func (m *machine) check(t *rapid.T) {
	status := m.status(t)
	for i, variant := range variants {
		want := sale.VariantStock{Total: m.terms.Variants[i].Stock, Remaining: m.remaining(variant), Round: m.rounds[variant], Released: m.released[variant]}
		if status.Stocks[i] != want {
			t.Fatalf("variant %s is %+v; want %+v", variant, status.Stocks[i], want)
		}
	}
	if made := int64(len(m.orders)); status.Won != made || status.Backlog != made || status.Queued != m.queued() || status.Ended != m.ended {
		t.Fatalf("the status is %+v; want %d orders, %d queued", status, made, m.queued())
	}
	for _, claims := range m.tokens {
		closed := status.RoundClosed(1, m.terms.VariantIndex(string(claims.Variant())), claims.Round())
		if closed && m.orders[claims.Order().String()] == nil {
			m.lost[claims.Order()] = true
		}
	}
}

func TestTheScriptsAgreeWithAModel(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1111")
	}
	onBothStores(t, func(t *testing.T, sales *stock.Stock) {
		if sales.Redis.Embedded && flag.Lookup("rapid.checks").Value.String() == "100" {
			// The embedded store starts a Lua interpreter for each script.
			_ = flag.Set("rapid.checks", "30")
			defer func() { _ = flag.Set("rapid.checks", "100") }()
		}
		var runs atomic.Int64
		seen := map[stock.Outcome]int{}
		rapid.Check(t, func(t *rapid.T) {
			terms := openTerms(fmt.Sprint("run-", runs.Add(1)), 0)
			terms.PerBuyer, terms.MaxQueued = rapid.Int64Range(1, 4).Draw(t, "per_buyer"), rapid.Int64Range(2, 8).Draw(t, "max_queued")
			terms.Variants = []sale.Variant{{ID: "41", Stock: 2}, {ID: "42", Stock: 6}}
			if rapid.IntRange(0, 3).Draw(t, "raffle") == 3 {
				terms.Raffle = &sale.Raffle{OpensAt: terms.StartsAt.Add(-time.Hour)}
			}
			m := &machine{
				model: model{terms: terms, rounds: map[string]int64{"41": 1, "42": 1}, released: map[string]bool{}, orders: map[string]*sale.Order{}},
				real:  sales.Sale(terms.ID), raffle: sales.Sale(terms.ID).Raffle(), lost: map[sale.OrderID]bool{}, seen: seen,
			}
			if err := m.real.Begin(context.Background(), 1); err != nil {
				t.Fatal(err)
			}
			m.revise(t)
			t.Repeat(map[string]func(*rapid.T){
				"": m.check, "buy": m.buy, "buy again": m.buy, "settle": m.settle, "refund": m.refund, "reprice": m.reprice,
				"restock": m.restock, "pause or resume": m.togglePause, "end or extend": m.toggleEnd, "award": m.award, "release": m.release,
			})
		})
		for outcome := stock.Accepted; outcome <= stock.Repeated; outcome++ {
			if seen[outcome] == 0 && outcome != stock.Stopped && outcome != stock.NotStarted {
				t.Errorf("no generated purchase had outcome %d", outcome)
			}
		}
	})
}
