package line

import "flashgate/room"

// queue has the ranks of the places with one want that have asked at this gateway, as a heap with the lowest on top.
// A place that has gone, or wants something else now, stays in it until it reaches the top.
type queue struct {
	queueKey
	ranks []int32
}

// queueKey has an address only for places that were set aside while theirs was barred, so that no offer has to go through
// them again.
type queueKey struct {
	want    room.Want
	address Address
}

func (q *queue) top() int64 { return int64(q.ranks[0]) }

func (q *queue) push(rank int64) {
	q.ranks = append(q.ranks, int32(rank))
	for heap, i := q.ranks, len(q.ranks)-1; i > 0 && heap[i] < heap[(i-1)/2]; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (q *queue) pop() {
	last := len(q.ranks) - 1
	q.ranks[0] = q.ranks[last]
	q.ranks = q.ranks[:last]
	for heap, i := q.ranks, 0; 2*i+1 < last; {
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
