// Package pagecache answers requests for the shop's pages from memory. It stores only what it has fetched itself, as a
// new visitor, so a stored page can hold nothing of anybody's.
package pagecache

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"flashgate/gateway/guard"
	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/logging"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/rules"
)

// maxLookups lets a request wait for a fetch that shows what the page varies by, and then for that of its own variant.
const maxLookups = 3

// Cache is the pages of one gateway.
type Cache struct {
	store   *store
	flights singleflight.Group
	// Fetches and refreshes have a bound each, so that a flood of new paths cannot hold up a popular page's refresh.
	fetching, refreshing atomic.Int64
	compressing          chan struct{} // has an entry for each compression under way

	inUse    atomic.Bool // some rule caches
	shop     string      // the addresses that the pages came from
	metrics  *metrics.Metrics
	failures *zap.Logger
}

// New makes a cache that holds nothing until it is configured.
func New(m *metrics.Metrics, log *zap.Logger) *Cache {
	return &Cache{store: newStore(m.CacheBytes), compressing: make(chan struct{}, maxCompressions()), metrics: m, failures: logging.Sparse(log)}
}

// Configure takes on a config's bounds. Pages stay, unless they came from another shop or no rule caches any more.
func (c *Cache) Configure(cfg *config.Config) {
	shop := fmt.Sprint(cfg.Shop)
	if c.inUse.Store(cfg.Caches()); shop != c.shop || !cfg.Caches() {
		c.purgeAll()
	}
	c.shop = shop
	c.store.resize(cfg.Cache.MaxSize)
}

// Purge drops the pages whose path fits, and counts them. What a fetch under way brings is not stored.
func (c *Cache) Purge(pattern rules.Pattern) int { return c.store.purge(pattern.Matches) }

func (c *Cache) purgeAll() { c.store.purge(func(string) bool { return true }) }

// Result is what became of a request. With neither an answer nor a problem, it goes to the shop.
type Result struct {
	Answered bool
	Problem  *reply.Problem
	Waited   time.Duration // for a fetch that could not be made
}

// visit is one request's way through the cache.
type visit struct {
	*Cache
	request *request.Request
	policy  *Policy
	tally   *metrics.Tally
	limits  *guard.Evaluation // whose concurrency holds for a fetch that the request causes
	key     key
	status  []byte // the reply's Cache-Status
}

var visits = sync.Pool{New: func() any { return new(visit) }}

// Serve answers the request from the cache if it can, and in any case says in the reply's header what it did.
func (c *Cache) Serve(req *request.Request, policy *Policy, tally *metrics.Tally, limits *guard.Evaluation) Result {
	v := visits.Get().(*visit)
	v.Cache, v.request, v.policy, v.tally, v.limits, v.status = c, req, policy, tally, limits, append(v.status[:0], "flashgate; "...)
	if policy.rule.Action == rules.Cache {
		tally.Count(metrics.Passed) // a rule that also limits has counted it
	}
	result := v.serve()
	v.request, v.limits = nil, nil
	visits.Put(v)
	return result
}

func (v *visit) serve() Result {
	if why := v.key.read(v.request, v.policy); why != "" {
		return v.pass(metrics.CacheBypass, why.status())
	}
	began, causedFetch := http1.Now(), false
	for lookups := range maxLookups {
		found, vary, generation := v.store.find(&v.key, v.request, http1.Now())
		switch {
		case v.key.tooLong():
			return v.pass(metrics.CacheBypass, longKey.status())
		case found != nil && found.page != nil && lookups == 0:
			return v.hit(found, vary, generation)
		case found != nil:
			return v.miss(found, vary, causedFetch)
		}
		got, isOwn := v.await(vary, generation)
		causedFetch = causedFetch || isOwn
		switch {
		case got.lookAgain, got.causeIsBusy && !isOwn:
		case got.problem != nil:
			v.note(missOutcome(causedFetch), "fwd=miss; detail=failed")
			return Result{Problem: got.problem}
		case got.item == nil:
			v.note(metrics.CacheBypass, "fwd=miss; detail=busy")
			return Result{Waited: http1.Now() - began}
		case string(v.key.variant(v.request, got.vary)) == got.item.key:
			return v.miss(got.item, vary, causedFetch)
		}
	}
	return v.pass(metrics.CacheUnstorable, "fwd=miss; detail="+string(varies))
}

// hit answers at once. A stale page is refreshed behind the visitor's back.
func (v *visit) hit(found *item, vary []string, generation uint64) Result {
	now, outcome := http1.Now(), metrics.CacheHit
	if now >= found.freshUntil {
		outcome = metrics.CacheStale
		if found.claimRefresh(now) {
			go v.newFetch(vary, generation, found).run()
		}
	}
	v.compressIfIdle(found)
	v.status = strconv.AppendInt(append(v.status, "hit; ttl="...), floorSeconds(found.freshUntil-now), 10)
	return v.answer(found, outcome, "")
}

// miss answers a request that has waited for the page, or lets it go on if the page cannot be stored.
func (v *visit) miss(found *item, vary []string, causedFetch bool) Result {
	if found.page == nil {
		return v.pass(metrics.CacheUnstorable, "fwd=miss; detail="+string(found.unstorable))
	}
	status := "fwd=uri-miss"
	if len(vary) > 0 {
		status = "fwd=vary-miss"
	}
	if causedFetch {
		return v.answer(found, metrics.CacheMiss, status+"; stored")
	}
	v.store.touch(found.key)
	return v.answer(found, metrics.CacheCollapsed, status+"; collapsed")
}

// await waits for the one fetch of the request's page, and starts it if there is none. It runs in a goroutine of its own,
// and needs nothing more of the request.
func (v *visit) await(vary []string, generation uint64) (got fetched, isOwn bool) {
	f := v.newFetch(vary, generation, nil)
	shared := <-v.flights.DoChan(f.flightKey(), func() (any, error) {
		isOwn = true
		return f.load(), nil
	})
	return shared.Val.(fetched), isOwn
}

func (v *visit) answer(found *item, outcome metrics.Outcome, status string) Result {
	v.tally.Count(outcome)
	found.page.write(v.request, &v.key, append(v.status, status...))
	return Result{Answered: true}
}

func (v *visit) pass(outcome metrics.Outcome, status string) Result {
	v.note(outcome, status)
	return Result{}
}

var cacheStatus = []byte("Cache-Status")

func (v *visit) note(outcome metrics.Outcome, status string) {
	v.tally.Count(outcome)
	v.request.Ctx.Response.Header.SetCanonical(cacheStatus, append(v.status, status...))
}

func missOutcome(causedFetch bool) metrics.Outcome {
	if causedFetch {
		return metrics.CacheMiss
	}
	return metrics.CacheCollapsed
}

// floorSeconds makes any time past the end of freshness negative.
func floorSeconds(d time.Duration) int64 {
	if d <= 0 {
		d -= time.Second
	}
	return int64(d / time.Second)
}
