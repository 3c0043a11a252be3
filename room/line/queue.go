package line

import "flashgate/room"

// queue has the positions of the places with one want that have asked at this gateway, as a heap with the lowest on top.
// A place that has gone, or wants something else now, stays in it until it reaches the top.
type queue struct {
	queueKey
	positions []uint32
}

// queueKey has an address only for places that were set aside while theirs was barred, so that no offer has to go through
// them again.
type queueKey struct {
	want    room.Want
	address Address
}

func (q *queue) top() int64 { return int64(q.positions[0]) }

func (q *queue) push(position int64) {
	q.positions = append(q.positions, uint32(position))
	for heap, i := q.positions, len(q.positions)-1; i > 0 && heap[i] < heap[(i-1)/2]; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (q *queue) pop() {
	last := len(q.positions) - 1
	q.positions[0] = q.positions[last]
	q.positions = q.positions[:last]
	for heap, i := q.positions, 0; 2*i+1 < last; {
		child := 2*i + 1
		if child+1 < last && heap[child+1] < heap[child] {
			child++
		}
		if heap[i] <= heap[child] {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}
