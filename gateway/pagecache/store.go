package pagecache

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/prometheus/client_golang/prometheus"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

const (
	// itemOverhead covers an item's structs, and its places in a list and a map.
	itemOverhead = 768
	// popularPercent of the size is for items that have been asked for again. New ones have the rest.
	popularPercent = 75
	// maxRivals is how many popular items are looked at to make room for another.
	maxRivals = 8
)

// item is a page, a note that a page cannot be stored, or the list of the headers that a resource varies by.
type item struct {
	key, path  string
	page       *page
	unstorable unstorable
	vary       []string

	freshUntil, usableUntil time.Duration
	refreshAt               atomic.Int64 // no refresh starts before

	size int64
	hits int
}

// claimRefresh lets one caller refresh the page.
func (i *item) claimRefresh(now time.Duration) bool {
	due := i.refreshAt.Load()
	return int64(now) >= due && i.refreshAt.CompareAndSwap(due, math.MaxInt64)
}

// segment is items in the order of their last use, with their size.
type segment struct {
	*simplelru.LRU[string, *item]
	size int64
}

func newSegment() *segment {
	s := &segment{}
	s.LRU, _ = simplelru.NewLRU(math.MaxInt, func(_ string, gone *item) { s.size -= gone.size })
	return s
}

func (s *segment) add(i *item) {
	s.Add(i.key, i)
	s.size += i.size
}

// store is a segmented LRU cache. A new item pushes out only other new ones, and a popular one gives way only to one
// with as many hits. So a flood of distinct keys cannot evict the page that the crowd wants.
type store struct {
	mu              sync.Mutex
	recent, popular *segment
	maxSize         int64
	generation      uint64 // rises with each purge
	gauge           prometheus.Gauge
}

func newStore(gauge prometheus.Gauge) *store {
	return &store{recent: newSegment(), popular: newSegment(), gauge: gauge}
}

// find returns the request's item if it is usable, and what its resource varies by. It completes the key.
func (s *store) find(k *key, req *request.Request, now time.Duration) (found *item, vary []string, generation uint64) {
	s.mu.Lock()
	found, generation = s.use(k.variant(req, nil), now), s.generation
	s.mu.Unlock()
	if found == nil || found.vary == nil {
		return found, nil, generation
	}
	variant := k.variant(req, found.vary)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.use(variant, now), found.vary, s.generation
}

// touch counts a request that has waited for an item as a hit on it.
func (s *store) touch(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.use([]byte(key), http1.Now())
}

// peek returns a page or a note without counting a hit.
func (s *store) peek(key string) *item {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found, _ := s.locate(key); found != nil && found.vary == nil {
		return found
	}
	return nil
}

func (s *store) hasVariants(resource string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, _ := s.locate(resource)
	return found != nil && found.vary != nil && http1.Now() < found.usableUntil
}

func (s *store) locate(key string) (*item, *segment) {
	if found, ok := s.popular.Peek(key); ok {
		return found, s.popular
	}
	found, _ := s.recent.Peek(key)
	return found, s.recent
}

func (s *store) use(text []byte, now time.Duration) *item {
	key := unsafe.String(unsafe.SliceData(text), len(text)) // a lookup does not keep its key
	found, isPopular := s.popular.Get(key)
	if !isPopular {
		found, _ = s.recent.Get(key)
	}
	if found == nil || now >= found.usableUntil {
		return nil
	}
	if found.hits++; !isPopular && s.makeRoomAmongPopular(found, now) {
		s.recent.Remove(found.key)
		s.popular.add(found)
	}
	return found
}

func (s *store) makeRoomAmongPopular(candidate *item, now time.Duration) bool {
	fits := func() bool { return s.popular.size+candidate.size <= s.maxSize*popularPercent/100 }
	for spared := 0; spared < min(maxRivals, s.popular.Len()) && !fits(); {
		_, rival, _ := s.popular.GetOldest()
		if now < rival.usableUntil && rival.hits > candidate.hits {
			s.popular.Get(rival.key)
			spared++
			continue
		}
		s.popular.Remove(rival.key)
		if now < rival.usableUntil {
			s.recent.add(rival)
		}
	}
	return fits()
}

// put stores what a fetch has brought, unless there has been a purge since it began. The key comes from the headers
// that the resource varies by, which it returns: those given, and those known from other fetches.
func (s *store) put(made *item, resource string, vary []string, keyOf func(vary []string) string, generation uint64) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := &item{key: resource, path: made.path, usableUntil: made.usableUntil}
	if known, _ := s.locate(resource); known != nil && known.vary != nil && http1.Now() < known.usableUntil {
		vary, index.usableUntil = slices.Concat(vary, known.vary), max(index.usableUntil, known.usableUntil)
	}
	index.vary = slices.Compact(slices.Sorted(slices.Values(vary)))
	if made.key = keyOf(index.vary); generation != s.generation || len(index.vary) > 2*maxVary {
		return index.vary
	}
	if index.vary != nil {
		s.replace(index)
	}
	if made.page != nil && !s.hasRoomFor(made) {
		made = &item{key: made.key, path: made.path, unstorable: tooLarge, freshUntil: made.freshUntil, usableUntil: made.freshUntil}
	}
	s.replace(made)
	s.evict()
	return index.vary
}

// hasRoomFor reports whether a page would stay, instead of pushing out all new items and then itself.
func (s *store) hasRoomFor(made *item) bool {
	for _, oldest, _ := s.popular.GetOldest(); oldest != nil && http1.Now() >= oldest.usableUntil; _, oldest, _ = s.popular.GetOldest() {
		s.popular.RemoveOldest()
	}
	return s.popular.Contains(made.key) || made.measure()+s.popular.size <= s.maxSize
}

func (i *item) measure() int64 {
	size := itemOverhead + int64(2*len(i.key)+len(i.path))
	for _, name := range i.vary {
		size += int64(2 * (len(name) + 16))
	}
	if i.page != nil {
		size += i.page.size()
	}
	return size
}

// replace keeps the place of an item that is renewed. It halves its hits, so that popularity fades.
func (s *store) replace(next *item) {
	next.size = next.measure()
	old, place := s.locate(next.key)
	if old != nil {
		if next.hits = old.hits; next.vary == nil {
			next.hits = (old.hits + 1) / 2
		}
		place.Remove(old.key)
	}
	place.add(next)
}

// remeasure counts what an item has gained since it was stored.
func (s *store) remeasure(grown *item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found, place := s.locate(grown.key); found == grown {
		size := grown.measure()
		place.size, grown.size = place.size+size-grown.size, size
		s.evict()
	}
}

func (s *store) evict() {
	now := http1.Now()
	for s.recent.size+s.popular.size > s.maxSize {
		_, oldest, _ := s.popular.GetOldest()
		if oldest != nil && (now >= oldest.usableUntil || s.popular.size > s.maxSize*popularPercent/100) {
			s.popular.RemoveOldest()
		} else {
			s.recent.RemoveOldest()
		}
	}
	s.gauge.Set(float64(s.recent.size + s.popular.size))
}

func (s *store) resize(maxSize int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxSize = maxSize
	s.evict()
}

// purge drops the items whose path fits, and counts the pages among them. It matches paths outside the lock.
func (s *store) purge(fits func(path string) bool) (pages int) {
	s.mu.Lock()
	s.generation++
	all := slices.Concat(s.recent.Values(), s.popular.Values())
	s.mu.Unlock()
	all = slices.DeleteFunc(all, func(i *item) bool { return !fits(i.path) })

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, doomed := range all {
		if found, place := s.locate(doomed.key); found != nil {
			if place.Remove(found.key); found.page != nil {
				pages++
			}
		}
	}
	s.evict()
	return pages
}
