package limit

import (
	"context"
	"encoding/base64"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
	"flashgate/rules"
)

const operation = "limit"

// router leads a shared check to the Redis node that holds its key. Each node has its own lane and breaker,
// so a dead one holds up no other.
type router struct {
	conn     *redisconn.Conn
	limiters *Limiters
	checks   sync.Pool

	only *node // nil on a cluster
	// oneKeyPerCall is true on a cluster, and once a single address has refused keys of several slots. Only that
	// refusal tells for sure, since a managed Redis can hide its settings.
	oneKeyPerCall atomic.Bool

	nodes    sync.Map           // address to *node
	topology *redisconn.Breaker // open while no node of the cluster tells where keys are
}

// check is one request's question to Redis, and the answer.
type check struct {
	counter
	verdict, thenVerdict Verdict
	err                  error
}

// counter is one key of one limit, as asked with one maxWait.
type counter struct {
	limit   *Limit
	then    *Limit // if not nil, counts those that limit lets through
	maxWait micros
	key     rules.Key
}

func (c counter) appendName(to []byte) []byte {
	return base64.RawURLEncoding.AppendEncode(append(to, c.limit.prefix...), c.key[:])
}

func (c counter) name() string { return string(c.appendName(nil)) }

func newRouter(st *redisconn.Conn, limiters *Limiters) *router {
	r := &router{conn: st, limiters: limiters, checks: sync.Pool{New: func() any { return new(check) }}}
	if _, cluster := st.Client.(*redis.ClusterClient); cluster {
		r.topology = st.NewBreaker(operation, st.Settings.LimitTimeout)
		r.oneKeyPerCall.Store(true)
	} else {
		r.only = newNode(r)
	}
	return r
}

// take asks for one turn under one key.
func (r *router) take(asked counter) (Verdict, error) {
	verdict, _, err := r.ask(asked)
	if crossedSlots(err) {
		verdict, _, err = r.ask(asked)
	}
	return verdict, err
}

// crossedSlots reports whether Redis refused a call, before it counted anything, for the slots of its keys.
func crossedSlots(err error) bool { return err != nil && redis.HasErrorPrefix(err, "CROSSSLOT") }

func (r *router) ask(asked counter) (verdict, thenVerdict Verdict, err error) {
	n, err := r.nodeOf(asked)
	if err != nil {
		return verdict, thenVerdict, err
	}
	if n.breaker.Open() {
		return verdict, thenVerdict, redisconn.ErrBreakerOpen
	}
	c := r.checks.Get().(*check)
	defer r.checks.Put(c)
	*c = check{counter: asked}
	if err := n.lane.Do(c); err != nil {
		return verdict, thenVerdict, err
	}
	return c.verdict, c.thenVerdict, c.err
}

func (r *router) nodeOf(c counter) (*node, error) {
	if r.only != nil {
		return r.only, nil
	}
	if r.topology.Open() {
		return nil, redisconn.ErrBreakerOpen
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.conn.Settings.LimitTimeout)
	defer cancel()
	name := c.name()
	master, err := r.conn.Master(ctx, name)
	if err != nil {
		// A master that the cluster has given up on must not stop the limits on the others.
		if !errors.Is(err, redis.ErrClusterTopologyUnhealthy) {
			r.topology.Report(name, err)
		}
		return nil, err
	}
	n, known := r.nodes.Load(master.Options().Addr)
	if !known {
		n, _ = r.nodes.LoadOrStore(master.Options().Addr, newNode(r))
	}
	return n.(*node), nil
}
