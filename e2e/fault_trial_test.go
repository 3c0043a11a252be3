package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

const (
	// stretch is the number of orders that belong to one strike. It comes within the first third.
	stretch = 300
	// headroom keeps purchases in flight while a fault strikes.
	headroom = 15
)

var faultKeys = redisconn.NewKeys("flashgate").Sale(faultSale)

// trial is one sale under one kind of fault.
type trial struct {
	*site
	crowd
	t      *testing.T
	random *rand.Rand
	stock  int

	// A scenario's preparation may change these.
	embedded bool
	topology *config.Redis // a single server unless set
	// ownURLs gives some nodes, by their index, another way to Redis.
	ownURLs      map[int]string
	database     *testkit.Database
	roles        []string // one node each
	saleFields   []string
	ordersFields string
	rule         string
	firstState   sale.State

	// stir lets the crowd go on a little, so that requests are under way while a fault strikes.
	stir func()

	nodes []*node
	shop  webhookLog
	store redis.UniversalClient // nil on the embedded store
	// splitUntil, unless zero, is when there were last two masters.
	splitUntil time.Time
	cancelled  []string
}

func newTrial(t *testing.T, seed uint64, stock int) *trial {
	r := &trial{
		site: newEmbeddedSite(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), stock: stock,
		database: testkit.SQLite(t), roles: []string{"", ""},
		rule: "{name: everyone, key: [all], limit: 100000/1s}", firstState: sale.Open,
	}
	r.stir = func() { r.allowed.Store(r.won.Load() + headroom) }
	return r
}

// scenario prepares a trial, and returns its strike. The strike makes sure that the fault had an effect, and mends it.
type scenario struct {
	name    string
	prepare func(*trial) (strike func())
	// once marks a fault that cannot strike the same sale again.
	once bool
}

// play runs a whole sale with that many strikes, and checks it.
func (s scenario) play(t *testing.T, seed uint64, strikes int) *verdict {
	r := newTrial(t, seed, strikes*stretch+100)
	// Drawn first, so that the schedule depends on the seed alone.
	points := make([]int64, strikes)
	for i := range points {
		points[i] = int64(i*stretch + 10 + r.random.IntN(stretch/3))
	}
	binary(t) // A build can take minutes, which no server should spend waiting.
	strike := s.prepare(r)
	r.open()

	ctx, giveUp := context.WithCancel(context.Background())
	defer r.leave()
	defer giveUp()
	r.arrive(ctx, seed)
	for _, point := range points {
		r.sell(point - r.won.Load())
		r.allowed.Add(headroom)
		strike()
		if r.soldOut.Load() && r.splitUntil.IsZero() {
			t.Fatalf("the sale was over before the strike at %d orders", point)
		}
	}
	if r.sellOut() && r.cancelSome() && r.sellOut() {
		r.leave()
		r.sendAllAgain()
	}
	giveUp()
	r.leave()

	found := check(r.evidence())
	t.Logf("struck at %v orders: %d tokens, %d orders, %d unknown outcomes, %d shop visits, %d orders failed late",
		points, len(r.tickets), r.won.Load(), r.unknown.Load(), r.visits.Load(), found.failedLate)
	return found
}

// single gives the trial one Redis, started with the given flags.
func (r *trial) single(options ...string) {
	r.redis = testkit.StartRedis(r.t, options...)
	r.topology = r.redis.Settings()
}

// relayed puts a relay between flashgate and its Redis.
func (r *trial) relayed() *testkit.Relay {
	r.single()
	relay := testkit.StartRelay(r.t, r.redis.Port)
	r.topology.URL = "redis://" + testkit.Address(relay.Port)
	return relay
}

// open starts the nodes. Their Redis time-outs are short, since the crowd copes with any that a slow machine trips.
func (r *trial) open() {
	if r.topology == nil && !r.embedded {
		r.single()
	}
	receiver := httptest.NewServer(&r.shop)
	r.t.Cleanup(receiver.Close)
	if !r.embedded {
		r.Redis = r.redisAt(r.topology.URL)
	}
	r.Database = r.database.URL()
	r.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%032d, timeout: 2s, backoff: 50ms, attempts: 1000}", receiver.URL, 0) + r.ordersFields
	r.Extra += "\nrules: [" + r.rule + "]"
	r.declare(r.stock)

	backend := testkit.FreeAddress(r.t)
	var gateways []*node
	for i, roles := range r.roles {
		n := r.newNode()
		if url, own := r.ownURLs[i]; own {
			n.Redis = r.redisAt(url)
		}
		if n.Roles = roles; roles == "gateway" || roles == "backend" {
			n.Extra = fmt.Sprintf("backend: {listen: %q, url: \"http://%s\"}", backend, backend)
		}
		if r.nodes = append(r.nodes, n.start()); roles == "" || strings.Contains(roles, "gateway") {
			gateways = append(gateways, n)
		}
	}
	for _, gateway := range gateways {
		gateway.awaitState(faultSale, string(r.firstState))
	}
	r.gateways.Store(&gateways)
	if r.embedded {
		return
	}
	own, err := redisconn.Open(r.topology, metrics.New(), zap.NewNop())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(own.Close)
	r.store = own.Client
}

func (r *trial) redisAt(url string) string {
	return fmt.Sprintf("{url: %q, mode: %s, wait_replicas: %d, timeout: 1s}", url, r.topology.Mode, r.topology.WaitReplicas)
}

func (r *trial) declare(stock int) {
	fields := []string{"per_buyer", fmt.Sprint(perBuyer), "rate_per_ip", "100000/1s", "rate_per_product", "100000/1s"}
	r.Sales = []string{saleYAML(faultSale, stock, append(fields, r.saleFields...)...)}
}

// worker is a node that serves the admin API.
func (r *trial) worker() *node { return r.nodes[len(r.nodes)-1] }

// sell waits until the crowd has won that many more orders.
func (r *trial) sell(orders int64) {
	r.t.Helper()
	target := r.won.Load() + orders
	r.allowed.Store(target + headroom)
	testkit.Eventually(r.t, "more orders are made", func() bool { return r.won.Load() >= target })
}

// felt causes a fault, and waits until it has left buyers without a definite answer.
func (r *trial) felt(cause func()) {
	r.t.Helper()
	before := r.unknown.Load()
	cause()
	r.stir()
	testkit.Eventually(r.t, "buyers feel the fault", func() bool { return r.unknown.Load() > before })
}

// linger lets a fault last for a time that the seed chooses.
func (r *trial) linger() { time.Sleep(time.Duration(r.random.IntN(800)) * time.Millisecond) }

// stopped reports whether the sale waits for an operator.
func (r *trial) stopped() bool {
	var cause sale.Cause
	if err := r.database.DB.QueryRow("SELECT stopped FROM flashgate_sales WHERE id = '" + faultSale + "'").Scan(&cause); err != nil {
		r.t.Fatal(err)
	}
	return cause.NeedsOperator()
}

func (r *trial) shown() answer { return r.worker().admin(http.MethodGet, "/api/sales/"+faultSale, "") }

// awaitRecovery waits until the sale has been rebuilt since it was in that epoch, with no command.
func (r *trial) awaitRecovery(epoch int64) {
	r.t.Helper()
	testkit.Eventually(r.t, "the sale is recovered", func() bool {
		return r.database.Number(r.t, fmt.Sprintf("SELECT COUNT(*) FROM flashgate_sales WHERE id = '%s' AND stopped = '' AND epoch > %d", faultSale, epoch)) == 1
	})
}

func (r *trial) epoch() int64 {
	return r.database.Number(r.t, "SELECT epoch FROM flashgate_sales WHERE id = '"+faultSale+"'")
}

// sellOut lets the crowd loose until nothing is left and nothing is under way. It reports false if the sale stops.
func (r *trial) sellOut() (soldOut bool) {
	r.t.Helper()
	r.allowed.Store(int64(2 * r.stock))
	if r.embedded {
		return r.sellOutEmbedded()
	}
	state := func() string {
		return fmt.Sprint(r.store.HMGet(r.t.Context(), faultKeys.State, "remaining:", "won", "returns").Val())
	}
	testkit.Eventually(r.t, "the sale is sold out and at rest", func() bool {
		before := state()
		remaining, err := r.store.HGet(r.t.Context(), faultKeys.State, "remaining:").Int()
		backlog, backlogErr := r.store.XLen(r.t.Context(), faultKeys.Stream).Result()
		soldOut = err == nil && remaining <= 0 && backlogErr == nil && backlog == 0 &&
			r.allChecked() && r.outboxSize() == 0 && state() == before
		return soldOut || r.stopped()
	})
	return soldOut && !r.stopped()
}

func (r *trial) sellOutEmbedded() bool {
	testkit.Eventually(r.t, "the sale is sold out and at rest", func() bool {
		before := r.shown().get("[remaining,backlog,orders]")
		return strings.HasPrefix(before, "[0,0,") && r.outboxSize() == 0 && r.shown().get("[remaining,backlog,orders]") == before || r.stopped()
	})
	return !r.stopped()
}

// allChecked reports whether a worker has found each order stored, which an empty stream does not prove.
func (r *trial) allChecked() bool {
	counts := r.store.HMGet(r.t.Context(), faultKeys.State, "checked", "won").Val()
	return len(counts) == 2 && counts[0] == counts[1]
}

func (r *trial) outboxSize() int64 {
	return r.database.Number(r.t, "SELECT COUNT(*) FROM flashgate_outbox")
}

// cancelSome gives units back after the sell-out, which every gateway must notice. It reports whether it could.
func (r *trial) cancelSome() bool {
	left := 3
	for id, stored := range r.rows() {
		if stored.state == sale.Confirmed && left > 0 {
			r.cancel(id)
			left--
		}
	}
	return left == 0
}

func (r *trial) rows() map[string]row {
	result, err := r.database.DB.Query("SELECT id, buyer_id, quantity, state FROM flashgate_orders")
	if err != nil {
		r.t.Fatal(err)
	}
	defer result.Close()
	rows := map[string]row{}
	for result.Next() {
		var id string
		var stored row
		if err := result.Scan(&id, &stored.buyer, &stored.quantity, &stored.state); err != nil {
			r.t.Fatal(err)
		}
		rows[id] = stored
	}
	if err := result.Err(); err != nil {
		r.t.Fatal(err)
	}
	return rows
}

func (r *trial) evidence() evidence {
	e := evidence{
		stock: r.stock, tickets: r.tickets, misled: r.misled, rows: r.rows(), webhooks: r.shop.read(), cancelled: r.cancelled,
		remaining: int(r.database.Number(r.t, "SELECT remaining FROM flashgate_stock")), stopped: r.stopped(), splitUntil: r.splitUntil,
	}
	if !r.embedded {
		e.inRedis = r.store.HGetAll(r.t.Context(), faultKeys.Orders).Val()
	}
	// An audit that timed out prints no report, and is run again.
	testkit.Eventually(r.t, "the audit reports", func() bool {
		report, _, code := run(r.t, "sale", "audit", faultSale, "-c", r.worker().ConfigPath)
		if code != 0 {
			e.audit = report
		}
		return report != ""
	})
	return e
}
