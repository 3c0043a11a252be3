package salecache

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/token"
)

// Bounds of the sold-out cache. A sale that is not in it loses only speed: its tokens go to the backend.
const (
	cachedSales   = 4096
	cachedWinners = 8 << 20 // 8 bytes each
	// winnersPage is the most ids that one command reads, which keeps Redis free for others.
	winnersPage = 2000
)

// verdicts are a status together with every order that had been made by then. For a round that the status shows
// closed, they settle each token for good.
type verdicts struct {
	view *View
	// winners holds the first 8 bytes of each order id, sorted. A chance match only sends a loser to the backend.
	winners []uint64
	lastID  string
}

func fingerprint(id sale.OrderID) uint64 { return binary.BigEndian.Uint64(id[:]) }

// Lost reports whether memory proves that the token has made no order and never will.
func (s *Sale) Lost(view *View, claims *token.Claims) bool {
	if !s.asked.Load() {
		s.asked.Store(true)
	}
	known := s.verdicts.Load()
	if known == nil || !known.holdFor(view) {
		return false
	}
	variant, exists := known.view.Variant(claims.Variant())
	if !exists || !known.view.Status.RoundClosed(claims.Epoch(), variant, claims.Round()) {
		return false
	}
	_, won := slices.BinarySearch(known.winners, fingerprint(claims.Order()))
	return !won
}

// holdFor is false once Redis has been rebuilt or has gone back in time.
func (v *verdicts) holdFor(view *View) bool {
	return view.Selling() && view.Status.Epoch == v.view.Status.Epoch && view.Status.Won >= v.view.Status.Won
}

// soldOutCache decides which sales keep their verdicts. Requests never touch it: they read a sale's pointer and
// leave a mark, which the cache turns into recency.
type soldOutCache struct {
	mu      sync.Mutex
	sales   *simplelru.LRU[*Sale, int]
	winners int
}

func newSoldOutCache() *soldOutCache {
	c := &soldOutCache{}
	c.sales, _ = simplelru.NewLRU(cachedSales, func(s *Sale, winners int) {
		c.winners -= winners
		s.verdicts.Store(nil)
		s.evicted.Store(true)
	})
	return c
}

func (c *soldOutCache) put(s *Sale, known *verdicts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, _ := c.sales.Peek(s)
	c.winners += len(known.winners) - before
	s.verdicts.Store(known)
	s.evicted.Store(false)
	c.sales.Add(s, len(known.winners))
	for c.winners > cachedWinners {
		c.sales.RemoveOldest()
	}
}

func (c *soldOutCache) touch(s *Sale) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sales.Get(s)
}

func (c *soldOutCache) remove(s *Sale) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sales.Remove(s)
	s.evicted.Store(false)
}

var errRewound = errors.New("the sale in Redis changed its history while its winners were read")

// readVerdicts extends earlier verdicts, which may be nil, to the moment of view.
func readVerdicts(ctx context.Context, from *stock.Sale, view *View, earlier *verdicts) (*verdicts, error) {
	next := &verdicts{view: view}
	var old []uint64
	if earlier != nil && len(earlier.winners) > 0 {
		// After a failover the list can be as long as before and hold other orders.
		last, err := from.Winners(ctx, int64(len(earlier.winners)-1), 1)
		if err != nil {
			return nil, err
		}
		if slices.Equal(last, []string{earlier.lastID}) {
			old, next.lastID = earlier.winners, earlier.lastID
		}
	}

	fresh := make([]uint64, 0, view.Status.Won-int64(len(old)))
	for have := int64(len(old)); have < view.Status.Won; have = int64(len(old) + len(fresh)) {
		ids, err := from.Winners(ctx, have, min(winnersPage, view.Status.Won-have))
		if err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			return nil, errRewound
		}
		for _, text := range ids {
			id, _ := sale.ParseOrderID(text)
			fresh = append(fresh, fingerprint(id))
		}
		next.lastID = ids[len(ids)-1]
	}

	// This also waits for the replicas, so that a failover cannot reopen a round that is taken as closed.
	after, err := from.ReplicatedStamp(ctx)
	if err != nil {
		return nil, err
	}
	if after.Epoch != view.Status.Epoch || after.Won < view.Status.Won || after.Revision < view.Status.Revision {
		return nil, errRewound
	}
	slices.Sort(fresh)
	next.winners = merge(old, fresh)
	return next, nil
}

// merge joins two sorted lists, and changes neither: requests may be reading the first.
func merge(a, b []uint64) []uint64 {
	if len(b) == 0 {
		return a
	}
	if len(a) == 0 {
		return b
	}
	merged := make([]uint64, 0, len(a)+len(b))
	for _, value := range b {
		before, _ := slices.BinarySearch(a, value)
		merged, a = append(append(merged, a[:before]...), value), a[before:]
	}
	return append(merged, a...)
}
