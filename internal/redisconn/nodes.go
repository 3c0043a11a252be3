package redisconn

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"
)

// nodeBreaker fails the commands for one node of a cluster at once while that node does not answer. Without it, each
// pipeline that has a key there waits for the time-out, and then go-redis fails its other commands too.
type nodeBreaker struct {
	conn    *Conn
	node    *redis.Client
	probing atomic.Bool
	// refusal is nil while the breaker is closed.
	refusal atomic.Pointer[error]
}

// isProbe marks the context of the one command that passes an open breaker.
type isProbe struct{}

func (c *Conn) guardNodes(cluster *redis.ClusterClient) {
	c.Metrics.BreakersOpen.WithLabelValues("node")
	cluster.OnNewNode(func(node *redis.Client) { node.AddHook(&nodeBreaker{conn: c, node: node}) })
}

func (b *nodeBreaker) DialHook(next redis.DialHook) redis.DialHook { return next }

func (b *nodeBreaker) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if refusal := b.refusal.Load(); refusal != nil && ctx.Value(isProbe{}) == nil {
			return *refusal
		}
		return b.observe(next(ctx, command))
	}
}

func (b *nodeBreaker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if refusal := b.refusal.Load(); refusal != nil && ctx.Value(isProbe{}) == nil {
			return *refusal
		}
		return b.observe(next(ctx, commands))
	}
}

// observe leaves the verdict to a probe, since the call may have had a much shorter time-out than others have.
func (b *nodeBreaker) observe(err error) error {
	if unanswered(err) && b.probing.CompareAndSwap(false, true) {
		go b.probeUntilAnswered()
	}
	return err
}

func (b *nodeBreaker) probeUntilAnswered() {
	defer b.probing.Store(false)
	err := b.probe()
	if err == nil {
		return
	}
	log, gauge := b.conn.log.With(zap.String("node", b.node.Options().Addr)), b.conn.Metrics.BreakersOpen.WithLabelValues("node")
	log.Warn("a node of the cluster does not answer; the others go on without it", zap.Error(err))
	b.refusal.Store(new(fmt.Errorf("%w: %s", ErrBreakerOpen, err.Error())))
	gauge.Inc()
	for ; err != nil; err = b.probe() {
		time.Sleep(probeEvery)
	}
	b.refusal.Store(nil)
	gauge.Dec()
	log.Info("a node of the cluster answers again, or has left it")
}

// probe returns nil also when there is nothing left to wait for.
func (b *nodeBreaker) probe() error {
	ctx, cancel := b.conn.Within(context.WithValue(b.conn.life, isProbe{}, true))
	defer cancel()
	if err := b.node.Ping(ctx).Err(); unanswered(err) && !errors.Is(err, redis.ErrClosed) && b.conn.life.Err() == nil {
		return err
	}
	return nil
}
