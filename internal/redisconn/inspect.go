package redisconn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/config"
)

// ErrTooOld marks a Redis that lacks commands which flashgate needs.
var ErrTooOld = errors.New("flashgate needs Redis 6.2 or later")

// Inspect lists the settings with which Redis can lose a sale. It reads INFO, because managed services block CONFIG.
func (c *Conn) Inspect(ctx context.Context) ([]string, error) {
	ctx, cancel := c.Within(ctx)
	defer cancel()
	var mu sync.Mutex
	var risks []string
	inspect := func(ctx context.Context, node *redis.Client) error {
		info, err := node.Info(ctx).Result()
		if redis.HasErrorPrefix(err, "NOPERM") || redis.HasErrorPrefix(err, "unknown command") {
			info, err = "", nil
		}
		if err != nil {
			return err
		}
		if c.Settings.Mode != config.Cluster && strings.Contains(info, "cluster_enabled:1") && sharesSlots(ctx, node) {
			// This is no risk for sales alone: it fails shared limits too.
			c.log.Error("redis.url names one node of a cluster, which refuses the keys of the other masters; set `mode: cluster` under redis")
		}
		found, err := judge(info)
		mu.Lock()
		defer mu.Unlock()
		risks = append(risks, found...)
		return err
	}

	var err error
	if cluster, ok := c.Client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, inspect)
	} else {
		err = inspect(ctx, c.Client.(*redis.Client))
	}
	slices.Sort(risks)
	return slices.Compact(risks), err
}

// sharesSlots reports whether a node's cluster has more than one master.
func sharesSlots(ctx context.Context, node *redis.Client) bool {
	masters := map[string]bool{}
	//nolint:staticcheck // its successor needs Redis 7.0, and 6.2 is supported
	for _, held := range node.ClusterSlots(ctx).Val() {
		if len(held.Nodes) > 0 {
			masters[held.Nodes[0].Addr] = true
		}
	}
	return len(masters) > 1
}

func judge(info string) (risks []string, err error) {
	fields := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	var major, minor int
	if _, err := fmt.Sscanf(fields["redis_version"], "%d.%d", &major, &minor); err != nil {
		return []string{"Redis does not show its settings; make sure that it is 6.2 or later, with appendonly yes and maxmemory-policy noeviction"}, nil
	}
	if major < 6 || major == 6 && minor < 2 {
		return nil, fmt.Errorf("%w, and this one is %s", ErrTooOld, fields["redis_version"])
	}
	if policy := fields["maxmemory_policy"]; policy != "" && policy != "noeviction" {
		risks = append(risks, "Redis's maxmemory-policy is "+policy+", so it can drop a sale's keys when memory is short; set it to noeviction")
	}
	if fields["aof_enabled"] == "0" {
		risks = append(risks, "Redis has no append-only file, so after a restart every sale must be rebuilt, and every room's line restored; set appendonly yes")
	}
	return risks, nil
}
