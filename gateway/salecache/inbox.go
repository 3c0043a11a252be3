package salecache

import (
	"maps"
	"slices"
	"sync"
)

// inbox collects the ids of sales to read, so that a burst of them costs one read of each. Past its bound it drops them.
type inbox struct {
	bound  int
	posted chan struct{}

	mu   sync.Mutex
	ids  map[string]bool
	read chan struct{}
}

func newInbox(bound int) *inbox {
	return &inbox{bound: bound, posted: make(chan struct{}, 1), ids: map[string]bool{}, read: make(chan struct{})}
}

// post returns a channel that is closed when the sale has been read.
func (b *inbox) post(id string) (read <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.ids) < b.bound {
		b.ids[id] = true
	}
	select {
	case b.posted <- struct{}{}:
	default:
	}
	return b.read
}

// take empties the inbox. The caller closes read when it has read the sales.
func (b *inbox) take() (ids []string, read chan<- struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ids, read = slices.Collect(maps.Keys(b.ids)), b.read
	b.ids, b.read = map[string]bool{}, make(chan struct{})
	return ids, read
}

func (b *inbox) empty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.ids) == 0
}
