package stock_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
	"flashgate/internal/token"
	"flashgate/lua"
)

func open(t *testing.T, settings *config.Redis) *stock.Stock {
	t.Helper()
	st, err := redisconn.Open(settings, metrics.New(), zap.NewNop())
	must(t, err)
	t.Cleanup(st.Close)
	return stock.New(st)
}

func onBothStores(t *testing.T, test func(*testing.T, *stock.Stock)) {
	t.Run("redis", func(t *testing.T) { test(t, open(t, testkit.StartRedis(t).Settings())) })
	t.Run("embedded", func(t *testing.T) { test(t, open(t, nil)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTerms(id string, units int64) sale.Terms {
	return sale.Terms{
		ID: id, Price: "0.10", Currency: "EUR", Variants: []sale.Variant{{Stock: units}}, PerBuyer: 1, MaxQueued: 1000,
		StartsAt: time.Now().Add(-time.Hour), EndsAt: time.Now().Add(time.Hour),
	}
}

func seed(t *testing.T, sales *stock.Stock, terms sale.Terms) *stock.Sale {
	t.Helper()
	s := sales.Sale(terms.ID)
	must(t, s.Begin(t.Context(), 1))
	must(t, s.Revise(t.Context(), stock.Revision{Epoch: 1, Number: 1, Terms: terms}))
	return s
}

var signer = token.NewSigner([]string{"any secret"})

func claimsFor(saleID string, grant token.Grant) (claims token.Claims) {
	text, _ := signer.Issue(nil, saleID, grant)
	signer.Verify(saleID, text, &claims)
	return claims
}

func attempt(buyer string) *stock.Purchase {
	return &stock.Purchase{Quantity: 1, Claims: claimsFor("a", token.Grant{Buyer: buyer, Epoch: 1, Round: 1, ExpiresAt: time.Now().Add(time.Hour)})}
}

func expect(t *testing.T, s *stock.Sale, purchase *stock.Purchase, want stock.Outcome) {
	t.Helper()
	if must(t, s.Purchase(purchase)); purchase.Outcome != want {
		t.Fatalf("the outcome is %d; want %d", purchase.Outcome, want)
	}
}

func TestSeedingAgainRefillsNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, sales *stock.Stock) {
		expect(t, seed(t, sales, openTerms("a", 1)), attempt("first"), stock.Accepted)
		expect(t, seed(t, sales, openTerms("a", 1)), attempt("second"), stock.SoldOut)
	})
}

func TestTheWindowIsJudgedByRedis(t *testing.T) {
	onBothStores(t, func(t *testing.T, sales *stock.Stock) {
		terms := openTerms("a", 1)
		terms.StartsAt = time.Now().Add(time.Minute)
		expect(t, seed(t, sales, terms), attempt("early"), stock.NotStarted)
	})
}

func TestASaleThatIsStillBeingBuiltIsMissing(t *testing.T) {
	onBothStores(t, func(t *testing.T, sales *stock.Stock) {
		s := sales.Sale("a")
		for range 2 {
			if err := s.Purchase(attempt("anyone")); !errors.Is(err, stock.ErrMissing) {
				t.Fatalf("got %v", err)
			}
			must(t, s.Begin(t.Context(), 1))
		}
	})
}

func TestATryFromBeforeUnitsCameBackIsLate(t *testing.T) {
	terms := openTerms("a", 3)
	terms.PerBuyer = 2
	s := seed(t, open(t, testkit.StartRedis(t).Settings()), terms)
	try := func(buyer string, quantity int64, began time.Time) *stock.Purchase {
		purchase := attempt(buyer)
		purchase.Quantity, purchase.Began = quantity, began
		return purchase
	}
	first := try("ann", 2, time.Now())
	expect(t, s, first, stock.Accepted)
	before := time.Now().Add(-time.Millisecond)
	overLimit, overStock := try("ann", 1, before), try("bob", 2, before)
	expect(t, s, overLimit, stock.BuyerLimitReached)
	expect(t, s, overStock, stock.NotEnoughStock)

	must(t, s.Settle(t.Context(), []sale.Order{{ID: first.Receipt.ID, State: sale.Cancelled}}))
	expect(t, s, overLimit, stock.Late)
	expect(t, s, overStock, stock.Late)
	expect(t, s, try("cat", 1, before), stock.Accepted)
	for _, refused := range []*stock.Purchase{overLimit, overStock} {
		refused.Quantity, refused.Began = 1, time.Now()
		expect(t, s, refused, stock.Accepted)
	}
}

func TestOnlyTheOrderThatBeginsABacklogIsAnnounced(t *testing.T) {
	server := testkit.StartRedis(t)
	s := seed(t, open(t, server.Settings()), openTerms("a", 3))
	subscription := server.Client.Subscribe(t.Context(), "flashgate:v1:arrivals")
	defer subscription.Close()
	_, err := subscription.Receive(t.Context())
	must(t, err)
	expect(t, s, attempt("ann"), stock.Accepted)
	expect(t, s, attempt("bob"), stock.Accepted)
	server.Do(t, "publish flashgate:v1:arrivals end")
	if first, second := <-subscription.Channel(), <-subscription.Channel(); first.Payload != "a" || second.Payload != "end" {
		t.Errorf("heard %v and %v", first, second)
	}
}

func TestABuyersNewestOrdersAreListed(t *testing.T) {
	terms := openTerms("a", 2*lua.MaxListedOrders)
	terms.PerBuyer = lua.MaxListedOrders + 5
	s := seed(t, open(t, testkit.StartRedis(t).Settings()), terms)
	var ids []string
	for range terms.PerBuyer {
		purchase := attempt("collector")
		expect(t, s, purchase, stock.Accepted)
		ids = append(ids, purchase.Receipt.ID)
	}
	expect(t, s, attempt("collector"), stock.BuyerLimitReached)
	found, err := s.FindOrdersOf("collector")
	if must(t, err); len(found) != lua.MaxListedOrders || found[0].ID != ids[5] || found[len(found)-1].ID != ids[len(ids)-1] {
		t.Errorf("%d orders are listed, or not the newest", len(found))
	}
}

func TestASaleWithTheMostVariantsOpens(t *testing.T) {
	terms := openTerms("a", 0)
	terms.Variants = nil
	for i := range sale.MaxVariants {
		terms.Variants = append(terms.Variants, sale.Variant{ID: fmt.Sprint("v", i), Stock: sale.MaxStock})
	}
	status, err := seed(t, open(t, testkit.StartRedis(t).Settings()), terms).Status(t.Context())
	if must(t, err); status.Remaining() != sale.MaxVariants*sale.MaxStock {
		t.Errorf("%d units remain", status.Remaining())
	}
}

func TestOutOfMemoryAPurchaseChangesNothing(t *testing.T) {
	server := testkit.StartRedis(t)
	s := seed(t, open(t, server.Settings()), openTerms("a", 5))
	won, refused := attempt("first"), attempt("second")
	expect(t, s, won, stock.Accepted)

	must(t, server.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	if err := s.Purchase(refused); err == nil {
		t.Fatal("the purchase did not fail")
	}
	expect(t, s, won, stock.Repeated)
	status, err := s.Status(t.Context())
	if must(t, err); status.Remaining() != 4 || status.Won != 1 || status.Backlog != 1 {
		t.Errorf("the failed purchase left its mark: %+v", status)
	}
	must(t, server.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	must(t, server.Client.ScriptFlush(t.Context()).Err())
	expect(t, s, refused, stock.Accepted)
}

func TestARedisThatLostDataStopsTheSale(t *testing.T) {
	const keys = "flashgate:v1:sale:{a}:"
	for name, loss := range map[string][]any{
		"evicted buyers":   {"DEL", keys + "buyers"},
		"evicted orders":   {"DEL", keys + "orders"},
		"a lagged replica": {"HSET", keys + "state", "won", 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := testkit.StartRedis(t)
			s := seed(t, open(t, server.Settings()), openTerms("a", 5))
			expect(t, s, attempt("first"), stock.Accepted)
			must(t, server.Client.Do(t.Context(), loss...).Err())

			next := attempt("first")
			expect(t, s, next, stock.Stopped)
			if _, err := s.FindOrder(next.Claims.Order()); !errors.Is(err, stock.ErrInDoubt) {
				t.Errorf("looking for an order got %v", err)
			}
		})
	}
}

func TestReadsOfManySalesFailCleanlyWithoutRedis(t *testing.T) {
	server := testkit.StartRedis(t)
	sales := open(t, server.Settings())
	seed(t, sales, openTerms("a", 1))
	server.Kill()
	for range 2 { // on a broken connection, then with none to be had
		if stamps, err := sales.Stamps(t.Context(), []string{"a", "b"}); err == nil || len(stamps) > 0 {
			t.Fatalf("got %v, %v", stamps, err)
		}
	}
}
