package redisconn

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
	"go.uber.org/zap"

	"flashgate/internal/config"
)

// errURL stands in for go-redis's parse errors, which can quote the password.
var errURL = errors.New("redis.url is not a URL that redis.mode accepts; `flashgate check` says why")

// newClient turns go-redis's retries off as far as it allows: callers know which commands are safe to repeat,
// and a refused connection should fail at once. It reads only from masters, since a lagging replica would look like
// a Redis that has forgotten orders. The config warns of each option of the URL that is overwritten here.
func newClient(settings config.Redis) (redis.UniversalClient, error) {
	timeout := settings.Timeout
	quiet := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	switch settings.Mode {
	case config.Cluster:
		o, err := redis.ParseClusterURL(settings.URL)
		if err != nil {
			return nil, errURL
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = timeout, timeout, timeout, timeout
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, config.RedisPoolSize
		o.ClusterStateReloadInterval, o.MaintNotificationsConfig = time.Second, quiet
		o.ReadOnly, o.RouteByLatency, o.RouteRandomly = false, false, false
		if o.Dialer, err = tlsDialer(o.TLSConfig, settings); err != nil {
			return nil, err
		}
		return redis.NewClusterClient(o), nil
	case config.Sentinel:
		o, err := redis.ParseFailoverURL(settings.URL)
		if err != nil {
			return nil, errURL
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = timeout, timeout, timeout, timeout
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, config.RedisPoolSize
		o.ReplicaOnly = false
		if o.Dialer, err = tlsDialer(o.TLSConfig, settings); err != nil {
			return nil, err
		}
		return redis.NewFailoverClient(o), nil
	default:
		o, err := redis.ParseURL(settings.URL)
		if err != nil {
			return nil, errURL
		}
		o.DialTimeout, o.ReadTimeout, o.WriteTimeout, o.PoolTimeout = timeout, timeout, timeout, timeout
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, config.RedisPoolSize
		o.MaintNotificationsConfig = quiet
		if o.Dialer, err = tlsDialer(o.TLSConfig, settings); err != nil {
			return nil, err
		}
		return redis.NewClient(o), nil
	}
}

// RouteClientLog sends go-redis's own lines to log, at debug level: they repeat on every failed dial, and
// flashgate reports an outage once. It sets a global, so call it before any store is open.
func RouteClientLog(log *zap.Logger) { redis.SetLogger(clientLog{log.Sugar()}) }

type clientLog struct{ log *zap.SugaredLogger }

func (c clientLog) Printf(_ context.Context, format string, args ...any) {
	c.log.Debugf(format, args...)
}
