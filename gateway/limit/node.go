package limit

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"flashgate/internal/batch"
	"flashgate/internal/redisconn"
)

const (
	maxBatch  = 1024
	maxQueued = 64 * maxBatch
)

// node sends the checks for one Redis node, a batch in one round trip.
type node struct {
	*router
	lane    *batch.Lane[check]
	breaker *redisconn.Breaker
	latency prometheus.Observer

	plan plan // of the batch under way
}

func newNode(r *router) *node {
	n := &node{
		router:  r,
		breaker: r.conn.NewBreaker(operation, r.conn.Settings.LimitTimeout),
		latency: r.conn.Metrics.RedisSeconds.WithLabelValues(operation),
		plan:    plan{places: map[counter]int{}},
	}
	n.lane = batch.NewLane(maxBatch, maxQueued, n.run)
	return n
}

func (n *node) run(checks []*check) error {
	// Those who queued behind the batch that opened the breaker have waited long enough.
	if n.breaker.Open() {
		return redisconn.ErrBreakerOpen
	}
	ctx, cancel := context.WithTimeout(context.Background(), n.conn.Settings.LimitTimeout)
	defer cancel()
	n.plan.callPerKey = n.oneKeyPerCall.Load()
	calls := n.plan.fold(checks)
	client := n.conn.Client
	if n.topology != nil {
		master, err := n.conn.Master(ctx, checks[0].name())
		if err != nil {
			return err
		}
		client = master
	}

	sent, began := n.limiters.now(), time.Now()
	send(ctx, client, calls, false)
	var unrun []*call
	for _, c := range calls {
		if notRun(c.command.Err()) {
			unrun = append(unrun, c)
		}
	}
	send(ctx, n.conn.Client, unrun, true)
	n.latency.Observe(time.Since(began).Seconds())

	for _, c := range calls {
		if err := c.command.Err(); crossedSlots(err) {
			n.oneKeyPerCall.Store(true)
		} else if err != nil {
			n.breaker.Report(c.counters[0].name(), err)
		}
		c.read()
	}
	n.plan.answer(checks, sent)
	return nil
}

// notRun reports whether Redis said that it did not run a script, which alone makes a second sending safe.
func notRun(err error) bool {
	return err != nil &&
		(redis.HasErrorPrefix(err, "NOSCRIPT") || redis.HasErrorPrefix(err, "MOVED ") || redis.HasErrorPrefix(err, "ASK "))
}

// send leaves each call's result in its command.
func send(ctx context.Context, client redis.UniversalClient, calls []*call, withSource bool) {
	switch len(calls) {
	case 0:
	case 1:
		_ = client.Process(ctx, calls[0].prepare(ctx, withSource))
	default:
		pipeline := client.Pipeline()
		for _, c := range calls {
			_ = pipeline.Process(ctx, c.prepare(ctx, withSource))
		}
		_, _ = pipeline.Exec(ctx)
	}
}
