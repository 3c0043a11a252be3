package limit

import (
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"flashgate/rules"
)

const slotShards = 64

// slotShard knows only keys with a request under way, which bounds it.
type slotShard struct {
	sync.Mutex
	keys map[uint64]occupancy
}

type occupancy struct {
	held  int
	queue []chan struct{}
}

// Cap bounds the requests under way in this process.
type Cap struct {
	limiters *Limiters
	id       uint64
	size     int
	maxWait  time.Duration
}

// Slot is one request's place under a cap.
type Slot struct {
	limiters    *Limiters
	fingerprint uint64
	size        int
}

// Cap gives the concurrency of a rule. Its slots belong to the rule's name and key, so requests under way
// still count after its size changes.
func (ls *Limiters) Cap(rule *rules.Rule) *Cap {
	c := &Cap{limiters: ls, id: maphash.String(ls.seed, fmt.Sprint("cap ", rule.Name, rule.Key)), size: rule.Concurrency}
	if !rule.Shadow {
		c.maxWait = rule.MaxWait
	}
	return c
}

func (c *Cap) slot(key rules.Key) Slot {
	return Slot{limiters: c.limiters, fingerprint: c.limiters.fingerprint(c.id, key), size: c.size}
}

func (s Slot) lock() *slotShard {
	shard := &s.limiters.slots[s.fingerprint%slotShards]
	shard.Lock()
	return shard
}

// Full reports whether Acquire would refuse one of the keys at once.
func (c *Cap) Full(keys ...rules.Key) bool {
	return c.maxWait == 0 && slices.ContainsFunc(keys, func(key rules.Key) bool {
		slot := c.slot(key)
		shard := slot.lock()
		defer shard.Unlock()
		return shard.keys[slot.fingerprint].held >= c.size
	})
}

// Acquire appends a slot for each key to held, or none at all. It waits in line for up to the rule's
// max_wait, less what the request has spent of it.
func (c *Cap) Acquire(waiter Waiter, held []Slot, spent time.Duration, keys ...rules.Key) (_ []Slot, ok bool) {
	first := len(held)
	for _, key := range keys {
		slot := c.slot(key)
		waited, ok := slot.acquire(waiter, c.maxWait-spent)
		if !ok {
			Release(held[first:])
			return held[:first], false
		}
		held, spent = append(held, slot), spent+waited
	}
	return held, true
}

func (s Slot) acquire(waiter Waiter, maxWait time.Duration) (waited time.Duration, ok bool) {
	shard := s.lock()
	if shard.keys == nil {
		shard.keys = map[uint64]occupancy{}
	}
	o := shard.keys[s.fingerprint]
	var turn chan struct{}
	if ok = o.held < s.size; ok {
		o.held++
	} else if maxWait > 0 && s.limiters.enterWait() {
		defer s.limiters.leaveWait()
		turn = make(chan struct{})
		o.queue = append(o.queue, turn)
	}
	shard.keys[s.fingerprint] = o
	shard.Unlock()
	if turn == nil {
		return 0, ok
	}

	began := time.Now()
	stayed := await(waiter, turn, maxWait)
	handed := !s.leave(turn)
	if handed && !stayed {
		Release([]Slot{s})
	}
	return time.Since(began), handed && stayed
}

// leave takes a waiter out of the queue. It fails if the waiter has been handed a slot.
func (s Slot) leave(turn chan struct{}) bool {
	shard := s.lock()
	defer shard.Unlock()
	o := shard.keys[s.fingerprint]
	place := slices.Index(o.queue, turn)
	if place >= 0 {
		o.queue = slices.Delete(o.queue, place, place+1)
		shard.keys[s.fingerprint] = o
	}
	return place >= 0
}

// Release gives slots back, each to the first in line.
func Release(slots []Slot) {
	for _, s := range slots {
		shard := s.lock()
		o := shard.keys[s.fingerprint]
		if len(o.queue) > 0 && o.held <= s.size {
			close(o.queue[0])
			o.queue = o.queue[1:]
		} else {
			o.held--
		}
		if o.held == 0 {
			delete(shard.keys, s.fingerprint)
		} else {
			shard.keys[s.fingerprint] = o
		}
		shard.Unlock()
	}
}
