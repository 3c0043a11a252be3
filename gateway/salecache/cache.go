// Package salecache keeps the state of every sale in a gateway's memory, so that losers cost Redis nothing.
// Changes arrive by pub/sub, and polling covers what that loses.
package salecache

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.uber.org/zap"

	"flashgate/gateway/guard"
	"flashgate/gateway/page"
	"flashgate/internal/logging"
	"flashgate/internal/metrics"
	"flashgate/internal/report"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// pollEvery leaves room within the second in which a returned unit must be on sale again.
const pollEvery = 400 * time.Millisecond

// Sale is one cached sale.
type Sale struct {
	ID    string
	Tally *metrics.Tally
	// Meter counts for the sale's report.
	Meter report.Meter

	view     atomic.Pointer[View]
	known    atomic.Pointer[sale.Status]
	verdicts atomic.Pointer[verdicts]
	asked    atomic.Bool // a token has come since the last poll
	evicted  atomic.Bool
	loading  atomic.Bool

	wanted  atomic.Bool // any request has come since the last poll
	resting atomic.Bool

	// Only the cache uses these. keepUntil is how long the sale is remembered if Redis stops listing it.
	keepUntil, restsFrom time.Time
}

// View is the latest that the gateway knows.
func (s *Sale) View() *View { return s.view.Load() }

// LastKnown is the latest status that Redis has shown, also after Redis has lost the sale. It is nil if there was none.
func (s *Sale) LastKnown() *sale.Status { return s.known.Load() }

// Limits makes the limiters for a sale's rates.
type Limits func(saleID string, rates sale.Rates) (perIP, perProduct *guard.SaleRate)

// Cache follows all sales.
type Cache struct {
	stock  *stock.Stock
	limits Limits
	log    *zap.Logger
	cache  *soldOutCache

	sales    atomic.Pointer[map[string]*Sale]
	dates    atomic.Pointer[map[string][]*Sale] // those of the sales, by series
	declared atomic.Pointer[map[string]sale.Terms]
	listed   atomic.Bool

	draws       *lru.Cache[string, page.Document] // by the hash of the seed
	readingDraw sync.Mutex

	news      *inbox // sales that have changed or are waking
	sought    *inbox // unknown ids
	listFails atomic.Bool
	lastSweep atomic.Pointer[sweep] // nil when the next one is due at once

	// polling lets one poll run at a time.
	polling    sync.Mutex
	emptySince time.Time // under polling
	loaders    sync.WaitGroup
}

// New watches nothing until Poll or Run is called.
func New(sales *stock.Stock, limits Limits, log *zap.Logger) *Cache {
	c := &Cache{stock: sales, limits: limits, log: logging.Sparse(log), cache: newSoldOutCache(), news: newInbox(sale.MaxSales), sought: newInbox(maxSought)}
	c.draws, _ = lru.New[string, page.Document](cachedDraws)
	c.sales.Store(&map[string]*Sale{})
	c.dates.Store(&map[string][]*Sale{})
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
	c.lastSweep.Store(nil)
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
	c.loaders.Go(func() { c.stock.Follow(ctx, func(id string) { c.news.post(id) }) })

	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.pollDue(ctx)
		case <-c.news.posted:
			c.readNews(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (c *Cache) readNews(ctx context.Context) {
	ids, read := c.news.take()
	defer close(read)
	if unknown := slices.IndexFunc(ids, func(id string) bool { return c.Find([]byte(id)) == nil }); unknown >= 0 {
		c.sought.post(ids[unknown])
		c.Poll(ctx)
	} else {
		c.polling.Lock()
		defer c.polling.Unlock()
		c.refreshAll(ctx, ids)
	}
	for _, id := range ids {
		if s := c.Find([]byte(id)); s != nil && s.wanted.Load() {
			s.resting.Store(false)
		}
	}
}
