// Package redisconn connects to Redis in any of its topologies, or runs the embedded stand-in.
package redisconn

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/zap"

	"flashgate/internal/config"
	"flashgate/internal/metrics"
)

// Conn is one process's way to Redis.
type Conn struct {
	Client   redis.UniversalClient
	Keys     Keys
	Clock    *Clock
	Settings config.Redis
	// Embedded is true when the data lives in this process. Limits are then counted locally.
	Embedded bool
	Metrics  *metrics.Metrics

	log *zap.Logger
	// life ends with Close, and with it the breakers' probes.
	life  context.Context
	close func()
}

// Open prepares a store without waiting for Redis, which may be down. Nil settings start the embedded store.
func Open(settings *config.Redis, m *metrics.Metrics, log *zap.Logger) (*Conn, error) {
	if settings == nil {
		return openEmbedded(m, log)
	}
	client, err := newClient(*settings)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	c := &Conn{
		Client: client, Keys: NewKeys(settings.Prefix), Clock: &Clock{}, Settings: *settings, Metrics: m, log: log,
		life: life, close: func() { end(); _ = client.Close() },
	}
	if cluster, ok := client.(*redis.ClusterClient); ok {
		c.guardNodes(cluster)
	}
	return c, nil
}

// Close ends all connections.
func (c *Conn) Close() { c.close() }

// Within bounds one call by the configured time-out.
func (c *Conn) Within(parent context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(parent, c.Settings.Timeout)
}

// Master is the client of the node that holds key: commands in one of its pipelines share a connection.
func (c *Conn) Master(ctx context.Context, key string) (*redis.Client, error) {
	if cluster, ok := c.Client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, key)
	}
	return c.Client.(*redis.Client), nil
}

// Unroutable fails for a key whose master the cluster has given up on. One such key in a pipeline makes go-redis refuse
// all its commands, so whoever sends one for several masters asks this first.
func (c *Conn) Unroutable(ctx context.Context, key string) error {
	if _, err := c.Master(ctx, key); errors.Is(err, redis.ErrClusterTopologyUnhealthy) {
		return err
	}
	return nil
}

// clockTries is enough to come upon a working node of a cluster, of which go-redis asks any.
const clockTries = 16

// SyncClock measures how far Redis's clock is from this machine's.
func (c *Conn) SyncClock(ctx context.Context) error {
	ctx, cancel := c.Within(ctx)
	defer cancel()
	for tries := 1; ; tries++ {
		sent := time.Now()
		theirs, err := c.Client.Time(ctx).Result()
		if err == nil {
			c.Clock.observe(theirs, sent, time.Since(sent))
		}
		if !errors.Is(err, ErrBreakerOpen) || tries == clockTries {
			return err
		}
	}
}
