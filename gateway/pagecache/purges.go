package pagecache

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/redisconn"
	"flashgate/rules"
)

const (
	purgePoll  = 400 * time.Millisecond
	keptPurges = 100
)

// Purges carries purges between the gateways on one Redis. They are polled rather than published, so that a gateway
// which was cut off still learns of them.
type Purges struct {
	conn *redisconn.Conn
	self string
	// last is the id of the latest purge that was seen, or "" if there was none. It counts only once known is true.
	last  string
	known bool
}

// NewPurges needs no Redis until it is used.
func NewPurges(conn *redisconn.Conn) *Purges { return &Purges{conn: conn, self: rand.Text()} }

// Announce tells the other gateways of a purge.
func (p *Purges) Announce(ctx context.Context, pattern rules.Pattern) error {
	ctx, cancel := p.conn.Within(ctx)
	defer cancel()
	return p.conn.Client.XAdd(ctx, &redis.XAddArgs{
		Stream: p.conn.Keys.Purges(), MaxLen: keptPurges, Values: []string{"v1", pattern.String(), "by", p.self},
	}).Err()
}

// Follow applies the purges of others to the cache until ctx ends. While no rule caches, it asks Redis nothing.
func (p *Purges) Follow(ctx context.Context, cache *Cache) {
	ticker := time.NewTicker(purgePoll)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if cache.inUse.Load() {
			p.poll(ctx, cache)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// poll leaves a failure to the next one, and to the limits and sales to report.
func (p *Purges) poll(ctx context.Context, cache *Cache) {
	ctx, cancel := p.conn.Within(ctx)
	defer cancel()
	latest, err := p.conn.Client.XRevRangeN(ctx, p.conn.Keys.Purges(), "+", "-", 1).Result()
	if err == nil && len(latest) == 0 {
		p.last, p.known = "", true
	}
	if err != nil || len(latest) == 0 || latest[0].ID == p.last {
		return
	}
	all, err := p.conn.Client.XRange(ctx, p.conn.Keys.Purges(), "-", "+").Result()
	if err != nil || len(all) == 0 {
		return
	}
	seen := slices.IndexFunc(all, func(entry redis.XMessage) bool { return entry.ID == p.last })
	if mayHaveMissed := seen < 0 && (!p.known || p.last != "" || len(all) >= keptPurges); mayHaveMissed {
		cache.purgeAll()
		seen = len(all) - 1
	}
	for _, entry := range all[seen+1:] {
		text, _ := entry.Values["v1"].(string)
		if pattern, err := rules.ParsePattern(text); err != nil {
			cache.purgeAll()
		} else if entry.Values["by"] != p.self {
			cache.Purge(pattern)
		}
	}
	p.last, p.known = all[len(all)-1].ID, true
}
