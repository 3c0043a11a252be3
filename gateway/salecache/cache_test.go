package salecache

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"flashgate/gateway/guard"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
	"flashgate/internal/token"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is one sale on real Redis, and a cache that polls only when told to.
type rig struct {
	t *testing.T
	*Cache
	server *testkit.Redis
	sale   *stock.Sale
	terms  sale.Terms
	signer *token.Signer
}

func newRig(t *testing.T, units int64) *rig {
	r := &rig{t: t, server: testkit.StartRedis(t), signer: token.NewSigner([]string{"any secret"})}
	st, err := redisconn.Open(r.server.Settings(), metrics.New(), zap.NewNop())
	r.must(err)
	t.Cleanup(st.Close)
	sales := stock.New(st)
	r.Cache = New(sales, func(string, sale.Rates) (_, _ *guard.SaleRate) { return nil, nil }, zap.NewNop())
	r.sale = sales.Sale("a")
	r.terms = sale.Terms{
		ID: "a", Price: "1", Currency: "EUR", Variants: []sale.Variant{{}}, PerBuyer: 1, MaxQueued: sale.MaxQueued,
		StartsAt: time.Now().Add(-time.Hour), EndsAt: time.Now().Add(time.Hour),
	}
	r.must(r.sale.Begin(t.Context(), 1))
	r.must(sales.List(t.Context(), "a"))
	r.restock(1, units)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) restock(epoch, total int64) {
	r.terms.Variants[0].Stock = total
	r.must(r.sale.Revise(r.t.Context(), stock.Revision{Epoch: epoch, Number: total, Terms: r.terms}))
}

func (r *rig) token(buyer string, round int64) *token.Claims {
	text, _ := r.signer.Issue(nil, "a", token.Grant{Buyer: buyer, Epoch: 1, Round: round, ExpiresAt: time.Now().Add(time.Hour)})
	claims := new(token.Claims)
	r.signer.Verify("a", text, claims)
	return claims
}

func (r *rig) win(buyer string, round int64) *token.Claims {
	purchase := stock.Purchase{Claims: *r.token(buyer, round), Quantity: 1}
	if err := r.sale.Purchase(&purchase); err != nil || purchase.Outcome != stock.Accepted {
		r.t.Errorf("%s got outcome %d, %v", buyer, purchase.Outcome, err)
	}
	return &purchase.Claims
}

func (r *rig) expect(when string, claims *token.Claims, lost bool) {
	r.t.Helper()
	cached := r.Find([]byte("a"))
	if got := cached.Lost(cached.View(), claims); got != lost {
		r.t.Errorf("%s: lost is %v", when, got)
	}
}

func TestOnlyLosersOfClosedRoundsAreRefused(t *testing.T) {
	r := newRig(t, 2)
	first, loser := r.win("first", 1), r.token("loser", 1)
	r.Poll(t.Context())
	r.expect("while the round is open", loser, false)

	second := r.win("second", 1)
	r.expect("a winner that the gateway has not heard of", second, false)
	r.Poll(t.Context())
	r.expect("after the sell-out", loser, true)
	r.expect("the last winner", second, false)

	r.restock(1, 3)
	third := r.win("third", 2)
	r.expect("a winner of a round that the gateway has not heard of", third, false)
	r.Poll(t.Context())
	for _, winner := range []*token.Claims{first, second, third} {
		r.expect("a winner of either round", winner, false)
	}
	r.expect("a loser of the first round", loser, true)
	r.expect("a loser of the second round", r.token("another", 2), true)

	r.must(r.sale.Stop(t.Context(), 1, "a test"))
	r.Poll(t.Context())
	r.expect("while the sale is stopped", loser, false)
}

func TestALongListOfWinnersIsReadInPages(t *testing.T) {
	const units = 2*winnersPage + 1
	r := newRig(t, units)
	winners := make([]*token.Claims, units)
	var buying sync.WaitGroup
	for i := range winners {
		buying.Go(func() { winners[i] = r.win(fmt.Sprint("buyer-", i), 1) })
	}
	buying.Wait()
	r.Poll(t.Context())
	r.loaders.Wait()
	r.expect("a loser", r.token("loser", 1), true)
	for _, winner := range winners {
		r.expect("a winner", winner, false)
	}
}

func TestWinnersAreReadAgainWhenRedisRewritesItsHistory(t *testing.T) {
	r := newRig(t, 1)
	r.win("forgotten", 1)
	r.Poll(t.Context())

	replacement := r.token("replacement", 1)
	r.must(r.server.Client.LSet(t.Context(), "flashgate:v1:sale:{a}:winners", 0, replacement.Order().String()).Err())
	r.restock(1, 2)
	r.Poll(t.Context())
	r.expect("the winner in the new history", replacement, false)
	r.expect("a loser", r.token("loser", 1), true)
}

func TestAnEvictedSaleIsForwardedAndComesBackOnDemand(t *testing.T) {
	r := newRig(t, 1)
	r.win("first", 1)
	r.Poll(t.Context())
	r.cache.put(&Sale{}, &verdicts{winners: make([]uint64, cachedWinners)})
	r.Poll(t.Context())

	loser := r.token("loser", 1)
	r.expect("after the eviction", loser, false)
	r.Poll(t.Context())
	r.expect("once a token has asked", loser, true)
}

func TestASaleThatRedisForgetsIsUnavailableRatherThanUnknown(t *testing.T) {
	r := newRig(t, 1)
	r.Poll(t.Context()) // one sight of it is enough
	r.must(r.server.Client.FlushAll(t.Context()).Err())
	r.Poll(t.Context())
	r.Poll(t.Context())
	if cached := r.Find([]byte("a")); cached == nil || cached.View().Selling() {
		t.Errorf("the sale is %+v", cached)
	}
}

func TestADeletedSaleIsUnknownAtOnceAndItsSuccessorCanStillBeLost(t *testing.T) {
	for _, inFile := range []bool{false, true} {
		r := newRig(t, 1)
		if inFile {
			r.Declare([]sale.Terms{r.terms})
		}
		r.Poll(t.Context())
		r.Poll(t.Context())
		r.must(r.stock.Delete(t.Context(), "a", 1))
		r.news.post("a")
		r.readNews(t.Context())
		for range 2 {
			if cached := r.Ask([]byte("a")); cached != nil {
				t.Fatalf("the deleted sale is %+v", cached.View())
			}
			r.Poll(t.Context())
		}

		r.must(r.sale.Begin(t.Context(), 2))
		r.must(r.stock.List(t.Context(), "a"))
		r.restock(2, 1)
		r.Poll(t.Context())
		r.Poll(t.Context())
		r.must(r.stock.Discard(t.Context(), "a"))
		r.Poll(t.Context())
		r.Poll(t.Context())
		if cached := r.Ask([]byte("a")); cached == nil || cached.View().Selling() {
			t.Errorf("the lost sale is %+v", cached)
		}
	}
}

func TestARoundThatAFailoverReopensIsNoLongerRefused(t *testing.T) {
	r := newRig(t, 2)
	waiting := r.token("waiting", 1)
	r.must(r.sale.Revise(t.Context(), stock.Revision{Epoch: 1, Number: 3, Terms: r.terms, Paused: true}))
	r.Poll(t.Context())
	r.expect("while the sale is paused", waiting, true)

	r.must(r.server.Client.HSet(t.Context(), "flashgate:v1:sale:{a}:state", "paused", 0, "revision", 2).Err())
	r.Poll(t.Context())
	r.expect("after Redis forgot the pause", waiting, false)
}

func TestARestingSaleCostsNoPollAndIsReadForItsNextRequest(t *testing.T) {
	r := newRig(t, 2)
	for i := range 5000 {
		r.server.Client.SAdd(t.Context(), r.stock.Redis.Keys.Sales(), fmt.Sprint("idle-", i))
	}
	r.Poll(t.Context())
	r.server.Do(t, "config resetstat")
	r.pollDue(t.Context())
	if r.server.Shows("commandstats", "cmdstat_hmget") {
		t.Error("sales that nobody asked for were polled")
	}

	r.win("unannounced", 1)
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() {
		<-r.news.posted
		r.readNews(t.Context())
	})
	began := time.Now()
	if left := r.Ask([]byte("a")).View().Status.Remaining(); left != 1 && time.Since(began) < maxWake {
		t.Errorf("a request found %d units left", left)
	}
	reading.Wait()
	r.win("last", 1)
	r.pollDue(t.Context())
	if left := r.Find([]byte("a")).View().Status.Remaining(); left != 0 {
		t.Errorf("a sale that was asked for is not polled: %d units left", left)
	}
}
