package redisconn

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"
)

// ErrBreakerOpen stands for a call that was not made because Redis is failing.
var ErrBreakerOpen = errors.New("redis is failing, so the call was not made")

const probeEvery = 100 * time.Millisecond

// Breaker keeps requests from waiting on a Redis that does not answer. No request is spent on finding out
// whether it is back: a probe does that.
type Breaker struct {
	conn      *Conn
	operation string
	timeout   time.Duration
	open      atomic.Bool
}

// NewBreaker makes a closed breaker. Once open, it closes when a probe is answered within timeout.
func (c *Conn) NewBreaker(operation string, timeout time.Duration) *Breaker {
	c.Metrics.BreakersOpen.WithLabelValues(operation)
	return &Breaker{conn: c, operation: operation, timeout: timeout}
}

// Open reports whether calls should fail at once.
func (b *Breaker) Open() bool { return b.open.Load() }

// Report takes the result of a call that used key. An error that Redis itself sent leaves the breaker closed,
// since that answer was quick.
func (b *Breaker) Report(key string, err error) {
	if !unanswered(err) || !b.open.CompareAndSwap(false, true) {
		return
	}
	gauge := b.conn.Metrics.BreakersOpen.WithLabelValues(b.operation)
	gauge.Inc()
	b.conn.log.Warn("Redis does not answer; requests no longer wait for it", zap.String("operation", b.operation), zap.Error(err))
	go func() {
		defer gauge.Dec()
		for !b.answers(key) {
			select {
			case <-time.After(probeEvery):
			case <-b.conn.life.Done():
				return
			}
		}
		b.open.Store(false)
		b.conn.log.Info("Redis answers again", zap.String("operation", b.operation))
	}()
}

func (b *Breaker) answers(key string) bool {
	ctx, cancel := context.WithTimeout(b.conn.life, b.timeout)
	defer cancel()
	return b.conn.Client.Exists(ctx, key).Err() == nil
}

func unanswered(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return err != nil && !answered
}
