package journal

import (
	"maps"
	"slices"
	"sync"

	"flashgate/internal/sale"
)

// index is what a process keeps of a journal in memory: the ids of its orders, by sale and row. So a sale's share is
// bounded by its max_queued.
type index struct {
	mu    sync.Mutex
	sales map[string]*shelf
}

// shelf is one sale's part of an index.
type shelf struct {
	rows []*row // oldest first
	ids  map[sale.OrderID]struct{}
	// Only the comparison uses this.
	compared comparison
}

// row has the ids of a record that are not known to be stored, and that no earlier row has.
type row struct {
	number int64
	ids    []sale.OrderID
}

func (x *index) add(saleID string, added *row) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := x.sales[saleID]
	if s == nil {
		s = &shelf{ids: map[sale.OrderID]struct{}{}}
		x.sales[saleID] = s
	}
	added.ids = slices.DeleteFunc(added.ids, func(id sale.OrderID) bool {
		_, known := s.ids[id]
		s.ids[id] = struct{}{}
		return known
	})
	s.rows = append(s.rows, added)
}

func (x *index) has(saleID string, id sale.OrderID) (known bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if s := x.sales[saleID]; s != nil {
		_, known = s.ids[id]
	}
	return known
}

func (x *index) shelves() map[string]*shelf {
	x.mu.Lock()
	defer x.mu.Unlock()
	return maps.Clone(x.sales)
}

func (x *index) rowsOf(s *shelf) []*row {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(s.rows)
}

// dropIDs forgets those of a row's orders that are stored.
func (x *index) dropIDs(s *shelf, r *row, stored func(sale.OrderID) bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	r.ids = slices.DeleteFunc(r.ids, func(id sale.OrderID) bool {
		if stored(id) {
			delete(s.ids, id)
			return true
		}
		return false
	})
}

// dropRows forgets the rows with these numbers, which are sorted.
func (x *index) dropRows(saleID string, s *shelf, numbers []int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool {
		_, dropped := slices.BinarySearch(numbers, r.number)
		return dropped
	})
	if len(s.rows) == 0 {
		delete(x.sales, saleID)
	}
}

func (x *index) count() (orders int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range x.sales {
		orders += len(s.ids)
	}
	return orders
}
