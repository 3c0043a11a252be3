// Package salecache keeps the state of every sale in a gateway's memory, so that losers cost Redis nothing.
// Changes arrive by pub/sub, and polling covers what that loses.
package salecache

import (
	"context"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/guard"
	"flashgate/internal/logging"
	"flashgate/internal/metrics"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// pollEvery leaves room within the second in which a returned unit must be on sale again.
const pollEvery = 400 * time.Millisecond

// Sale is one cached sale.
type Sale struct {
	ID    string
	Tally *metrics.Tally

	view     atomic.Pointer[View]
	verdicts atomic.Pointer[verdicts]
	asked    atomic.Bool // a token has come since the last poll
	evicted  atomic.Bool
	loading  atomic.Bool

	// keepUntil is how long the sale is remembered if Redis stops listing it. Only the cache uses it.
	keepUntil time.Time
}

// View is the latest that the gateway knows.
func (s *Sale) View() *View { return s.view.Load() }

// Limits makes the limiters for a sale's rates.
type Limits func(saleID string, rates sale.Rates) (perIP, perProduct *guard.SaleRate)

// Cache follows all sales.
type Cache struct {
	stock  *stock.Stock
	limits Limits
	log    *zap.Logger
	cache  *soldOutCache

	sales    atomic.Pointer[map[string]*Sale]
	declared atomic.Pointer[map[string]sale.Terms]
	listed   atomic.Bool

	// polling lets one poll run at a time.
	polling sync.Mutex
	loaders sync.WaitGroup
}

// New watches nothing until Poll or Run is called.
func New(sales *stock.Stock, limits Limits, log *zap.Logger) *Cache {
	c := &Cache{stock: sales, limits: limits, log: logging.Sparse(log), cache: newSoldOutCache()}
	c.sales.Store(&map[string]*Sale{})
	c.Declare(nil)
	return c
}

// Declare takes the file's sales. The next poll applies their rates, which win over the stored ones.
func (c *Cache) Declare(sales []sale.Terms) {
	declared := make(map[string]sale.Terms, len(sales))
	for _, terms := range sales {
		declared[terms.ID] = terms
	}
	c.declared.Store(&declared)
}

// Find returns nil for a sale that the gateway has not heard of.
func (c *Cache) Find(id []byte) *Sale { return (*c.sales.Load())[string(id)] }

// All lists the sales in no order.
func (c *Cache) All() iter.Seq[*Sale] { return maps.Values(*c.sales.Load()) }

// Complete reports whether Redis has listed its sales at least once. Until then an unknown id may yet exist.
func (c *Cache) Complete() bool { return c.listed.Load() }

// Run follows Redis until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	defer c.loaders.Wait()
	var news newsboard
	news.posted = make(chan struct{}, 1)
	c.loaders.Go(func() { c.stock.Follow(ctx, news.post) })

	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.Poll(ctx)
		case <-news.posted:
			c.follow(ctx, news.take())
		case <-ctx.Done():
			return
		}
	}
}

// follow reads the sales that were said to have changed.
func (c *Cache) follow(ctx context.Context, ids []string) {
	for _, id := range ids {
		if c.Find([]byte(id)) == nil {
			c.Poll(ctx)
			return
		}
	}
	c.polling.Lock()
	defer c.polling.Unlock()
	c.refreshAll(ctx, ids)
}

// newsboard collects the ids of changed sales, so that a burst of changes costs one read of each.
type newsboard struct {
	mu     sync.Mutex
	ids    map[string]bool
	posted chan struct{}
}

func (n *newsboard) post(id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ids == nil {
		n.ids = map[string]bool{}
	}
	if len(n.ids) < sale.MaxSales {
		n.ids[id] = true
	}
	select {
	case n.posted <- struct{}{}:
	default:
	}
}

func (n *newsboard) take() (ids []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id := range n.ids {
		ids = append(ids, id)
	}
	n.ids = nil
	return ids
}
