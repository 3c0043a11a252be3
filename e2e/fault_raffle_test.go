package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
	"flashgate/tier"
)

const raffleEntrants, raffleStock = 240, 60

// The moments at which a fault can strike a raffle.
const (
	duringEntries = 1 << iota
	duringTheDraw
	duringServing
)

// raffleTrial is one raffle under one kind of fault.
type raffleTrial struct {
	*site
	t        *testing.T
	random   *rand.Rand
	database *testkit.Database
	nodes    []*node
	sale     *raffleSale
	// lockDraws keeps the draw from being stored until its transaction ends.
	lockDraws string
	numbers   [raffleEntrants]int64
	shown     sync.Map // a buyer to the id of the order that the buyer was shown
}

// raffleFault prepares a trial. Its strike returns what mends the fault.
type raffleFault struct {
	name    string
	moments int
	prepare func(*raffleTrial) (strike func() (mend func()))
}

// A sale that loses Redis three times waits for an operator, so those faults strike twice at most.
var raffleFaults = []raffleFault{
	{"Redis flushed", duringEntries | duringServing, func(r *raffleTrial) func() func() {
		r.withRedis()
		return func() func() {
			r.redis.Do(r.t, "flushall")
			return func() {}
		}
	}},
	{"Redis back at an old snapshot", duringEntries | duringServing, func(r *raffleTrial) func() func() {
		r.withRedis()
		return func() func() {
			r.redis.Do(r.t, "save")
			changes := func() string { return r.sale.status("[entries,won]") }
			before := changes()
			testkit.Eventually(r.t, "the raffle goes on past the snapshot", func() bool { return changes() != before })
			r.redis.Kill()
			return func() { r.redis.Restart(r.t) }
		}
	}},
	{"nodes and Redis killed", duringTheDraw | duringServing, func(r *raffleTrial) func() func() {
		r.withRedis()
		return func() func() {
			restartNodes := r.killNodes()
			r.redis.Kill()
			return func() {
				r.redis.Restart(r.t)
				restartNodes()
			}
		}
	}},
	{"nodes killed", duringEntries | duringTheDraw | duringServing, func(r *raffleTrial) func() func() {
		r.withRedis()
		return r.killNodes
	}},
	{"embedded store killed", duringEntries | duringTheDraw | duringServing, func(r *raffleTrial) func() func() { return r.killNodes }},
	{"PostgreSQL down", duringEntries | duringTheDraw | duringServing, func(r *raffleTrial) func() func() {
		r.withRedis()
		r.database, r.lockDraws = testkit.StartPostgres(r.t), "LOCK TABLE flashgate_draws"
		return func() func() {
			r.database.Stop(r.t)
			return func() { r.database.Restart(r.t) }
		}
	}},
}

func TestFaultsInRaffles(t *testing.T) {
	t.Parallel()
	inParallel(len(raffleFaults), trialsAtOnce, func(i int) { runFault(t, raffleFaults[i].name, true, raffleFaults[i].play) })
}

func TestFaultCheckerCatchesARaffleThatForgetsItsWinners(t *testing.T) {
	t.Parallel()
	found := raffleFault{prepare: func(r *raffleTrial) func() func() {
		r.withRedis()
		relay := testkit.StartRelay(r.t, r.redis.Port)
		relay.Rewrite("' 0 0  ' .. buyer", "' 0 0  ' .. id")
		r.Redis = redisYAML("redis://"+testkit.Address(relay.Port), "")
		return nil
	}}.play(t, 1, 0)
	if len(found.broken[otherWinners]) == 0 {
		t.Errorf("the checker found only %.2000v", found.broken)
	}
}

const otherWinners, wonTwice, entryLost = "other winners than the draw's", "a second win", "an answered entry lost"

func (r *raffleTrial) withRedis() {
	r.redis = testkit.StartRedis(r.t)
	r.Redis = fmt.Sprintf("{url: %q, timeout: 1s}", r.redis.URL())
	r.nodes = append(r.nodes, r.newNode())
}

func (r *raffleTrial) killNodes() (restart func()) {
	for _, n := range r.nodes {
		n.Kill()
	}
	return func() {
		for _, n := range r.nodes {
			n.start()
		}
	}
}

func (r *raffleTrial) orders() int64 {
	return r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_orders")
}

func (f raffleFault) play(t *testing.T, seed uint64, _ int) *verdict {
	r := &raffleTrial{site: newEmbeddedSite(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), database: testkit.SQLite(t), lockDraws: "DELETE FROM flashgate_draws"}
	binary(t)
	r.nodes = []*node{r.newNode()}
	strike := f.prepare(r)
	r.Database = r.database.URL()
	for _, n := range r.nodes {
		n.start()
	}
	r.sale = r.nodes[0].declareRaffle(raffleStock, "raffle", raffleJSON("25/1s"))
	for _, n := range r.nodes {
		n.awaitRaffle("open")
	}
	strikeAt := func(moment int, before func(), between func()) {
		if f.moments&moment != 0 {
			before()
			mend := strike()
			between()
			mend()
		}
	}

	var answered atomic.Int64
	var entering sync.WaitGroup
	entering.Go(func() {
		inParallel(raffleEntrants, 3, func(i int) {
			got := r.nodes[i%len(r.nodes)].entry(http.MethodPut, fmt.Sprint("fan-", i), "")
			if _, err := fmt.Sscan(got.get("number"), &r.numbers[i]); err != nil {
				t.Errorf("an entry got %s", got)
			}
			answered.Add(1)
			time.Sleep(10 * time.Millisecond) // so that the entries last long enough to be struck
		})
	})
	defer entering.Wait()
	strikeAt(duringEntries, func() {
		point := 10 + r.random.Int64N(raffleEntrants/4)
		testkit.Eventually(t, "entries are under way", func() bool { return answered.Load() >= point })
	}, func() {})
	entering.Wait()
	order := r.expectedOrder()

	r.sale.start(time.Second)
	var unlock func() error
	strikeAt(duringTheDraw, func() { unlock = r.holdTheDraw() }, func() { _ = unlock() })
	strikeAt(duringServing, func() {
		point := 3 + r.random.Int64N(raffleStock/4)
		testkit.Eventually(t, "winners are being served", func() bool { return r.orders() >= point })
		for _, buyer := range order[:point+2] {
			if got := r.nodes[0].entry(http.MethodGet, buyer, ""); got.get("state") == "won" {
				r.shown.Store(buyer, got.get("order.id"))
			}
		}
	}, func() {})
	return r.check(order)
}

// expectedOrder works the draw out ahead, from the seed and the numbers that the buyers were told.
func (r *raffleTrial) expectedOrder() (buyers []string) {
	var seed string
	if err := r.database.DB.QueryRow("SELECT seed FROM flashgate_raffles").Scan(&seed); err != nil {
		r.t.Fatal(err)
	}
	draw := raffle.NewDraw(&sale.Terms{}, seed)
	for _, number := range slices.Sorted(slices.Values(r.numbers[:])) {
		draw.Add(max(1, number), raffle.Wish{Quantity: 1, Chances: tier.One})
	}
	for _, number := range draw.Order() {
		buyers = append(buyers, fmt.Sprint("fan-", slices.Index(r.numbers[:], int64(number))))
	}
	if len(buyers) != raffleEntrants {
		r.t.Fatalf("%d buyers were told only %d different numbers", raffleEntrants, len(buyers))
	}
	return buyers
}

func (r *raffleTrial) holdTheDraw() (unlock func() error) {
	tx, err := r.database.DB.Begin()
	if err == nil {
		_, err = tx.Exec(r.lockDraws)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.nodes[0].awaitRaffle("drawing")
	time.Sleep(time.Duration(r.random.IntN(300)) * time.Millisecond)
	return tx.Rollback
}

// check also gives two units back, which must go to the next two on the list.
func (r *raffleTrial) check(order []string) *verdict {
	found := &verdict{broken: map[string][]string{}}
	r.sale.await("[state,won]", fmt.Sprintf(`["drawn",%d]`, raffleStock))
	for _, buyer := range order[:2] {
		id := r.nodes[0].entry(http.MethodGet, buyer, "").get("order.id")
		untilAnswered(r.site, func() answer { return r.nodes[0].admin(http.MethodPost, "/api/sales/raffle/orders/"+id+"/cancel", "") })
	}
	r.sale.await("won", fmt.Sprint(raffleStock+2))

	events, _ := r.sale.events("0")
	if orders := r.orders(); orders != raffleStock+2 || len(events) != raffleStock+2 {
		found.add(wonTwice, "%d units made %d orders and %d events", raffleStock+2, orders, len(events))
	}
	for position, buyer := range order {
		got, wins := r.nodes[position%len(r.nodes)].entry(http.MethodGet, buyer, ""), position < raffleStock+2
		var index int
		_, _ = fmt.Sscanf(buyer, "fan-%d", &index)
		if got.get("number") != fmt.Sprint(r.numbers[index]) {
			found.add(entryLost, "%s had the number %d, and now %s", buyer, r.numbers[index], got)
		}
		if wins != (got.get("state") == "won") || wins != (r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_orders WHERE buyer_id = '"+buyer+"'") > 0) {
			found.add(otherWinners, "%s was drawn at %d, and has %s", buyer, position+1, got)
		}
		if id, wasShown := r.shown.Load(buyer); wasShown && id != got.get("order.id") {
			found.add(wonTwice, "%s was shown the order %s, and now %s", buyer, id, got)
		}
	}
	if audit := untilAnswered(r.site, func() answer { return r.nodes[0].admin(http.MethodGet, "/api/sales/raffle/audit", "") }); audit.get("ok") != "true" {
		found.add(auditObjects, "%s", audit)
	}
	return found
}
