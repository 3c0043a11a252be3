package raffle

import (
	"container/heap"
	"maps"
	"slices"
)

// List holds the entries that have yet to win, in the order of the draw.
type List struct {
	draw   *Draw
	order  []uint32
	queues []queue  // one for each wish
	aside  []uint32 // positions
}

// queue has the positions in the order of the entries with one wish.
type queue struct {
	Wish
	positions []uint32
}

// List leaves out the entries that have had their turn.
func (d *Draw) List(served map[int64]bool) *List {
	l := &List{draw: d, order: d.Order(), queues: make([]queue, len(d.Wishes))}
	for i, wish := range d.Wishes {
		l.queues[i].Wish = wish
	}
	for position, number := range l.order {
		if q := l.queueOf(int64(number)); !served[int64(number)] {
			q.positions = append(q.positions, uint32(position))
		}
	}
	return l
}

func (l *List) queueOf(number int64) *queue { return &l.queues[l.draw.Entries[number-1]-1] }

// Next names up to limit entries that win the units which each variant has left. One that wants more than is left is passed
// over, and keeps its position.
func (l *List) Next(remaining map[string]int64, limit int) (numbers []int64) {
	remaining = maps.Clone(remaining)
	var fronts byFront
	for _, q := range l.queues {
		if len(q.positions) > 0 && q.Quantity <= remaining[q.Variant] {
			fronts = append(fronts, q)
		}
	}
	for heap.Init(&fronts); len(fronts) > 0 && len(numbers) < limit; {
		if q := &fronts[0]; q.Quantity > remaining[q.Variant] {
			heap.Pop(&fronts)
		} else {
			numbers = append(numbers, int64(l.order[q.positions[0]]))
			remaining[q.Variant] -= q.Quantity
			if q.positions = q.positions[1:]; len(q.positions) == 0 {
				heap.Pop(&fronts)
			} else {
				heap.Fix(&fronts, 0)
			}
		}
	}
	return numbers
}

// Remove takes the entries that Next has named, in that order. One behind an entry that stays is named again later.
func (l *List) Remove(number int64) { l.take(number) }

// SetAside is Remove for an entry that cannot win at present.
func (l *List) SetAside(number int64) { l.aside = append(l.aside, l.take(number)...) }

func (l *List) take(number int64) (positions []uint32) {
	if q := l.queueOf(number); int64(l.order[q.positions[0]]) == number {
		positions, q.positions = q.positions[:1], q.positions[1:]
	}
	return positions
}

// PutBack gives the entries that were set aside their positions again.
func (l *List) PutBack() {
	for _, position := range l.aside {
		q := l.queueOf(int64(l.order[position]))
		at, _ := slices.BinarySearch(q.positions, position)
		q.positions = slices.Insert(q.positions, at, position)
	}
	l.aside = nil
}

// Wanted tells for which variants somebody is still waiting.
func (l *List) Wanted() map[string]bool {
	wanted := map[string]bool{}
	for _, q := range l.queues {
		if len(q.positions) > 0 {
			wanted[q.Variant] = true
		}
	}
	return wanted
}

// byFront is a heap of queues, of which none is empty.
type byFront []queue

func (h byFront) Len() int           { return len(h) }
func (h byFront) Less(i, j int) bool { return h[i].positions[0] < h[j].positions[0] }
func (h byFront) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byFront) Push(q any)        { *h = append(*h, q.(queue)) }

func (h *byFront) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
