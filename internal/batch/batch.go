// Package batch folds the calls of concurrent requests into one: a lone call goes at once,
// and calls that arrive while one is under way go together in the next.
package batch

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
)

// ErrFull refuses a call because too many already wait.
var ErrFull = errors.New("too many calls are waiting")

// errAbandoned is what the other callers of a batch get when its run panics.
var errAbandoned = errors.New("the batch was abandoned")

// Lane runs one batch at a time. It has no goroutine of its own: the first waiter runs the batch for all.
type Lane[T any] struct {
	run        func(items []*T) error
	maxBatch   int
	maxWaiting int
	// MaxDelay, if it is set before the first call, also refuses calls while more than a batch waits and the oldest has
	// waited this long. Otherwise a slow run would leave every call too old to be of use.
	MaxDelay time.Duration

	mu      sync.Mutex
	running bool
	waiting []*waiter[T]
	// crowd is how many calls the next batch waits for, if the last run asked to gather them.
	crowd    int
	gathered chan struct{}

	// Only the leader touches these.
	taken       []*waiter[T]
	items       []*T
	gatherFor   time.Duration
	gatherUntil time.Time

	spare sync.Pool
}

type waiter[T any] struct {
	item  *T
	err   error
	since time.Time // only under MaxDelay, and only if it came behind a whole batch
	wake  chan bool // true: lead the next batch; false: the item is done
}

// NewLane makes a lane whose run gets up to maxBatch items in order of arrival and writes each result into
// its item. An error from run goes to every caller of that batch.
func NewLane[T any](maxBatch, maxWaiting int, run func(items []*T) error) *Lane[T] {
	return &Lane[T]{run: run, maxBatch: maxBatch, maxWaiting: maxWaiting, gathered: make(chan struct{}, 1)}
}

// Do waits until item has been run.
func (l *Lane[T]) Do(item *T) error {
	self, _ := l.spare.Get().(*waiter[T])
	if self == nil {
		self = &waiter[T]{wake: make(chan bool, 1)}
	}
	self.item = item

	l.mu.Lock()
	full, first := len(l.waiting) >= l.maxWaiting, !l.running
	if l.MaxDelay > 0 && len(l.waiting) >= l.maxBatch {
		self.since = time.Now()
		oldest := l.waiting[0].since
		full = full || !oldest.IsZero() && self.since.Sub(oldest) > l.MaxDelay
	}
	if !full {
		l.waiting = append(l.waiting, self)
		l.running = true
		if len(l.waiting) == l.crowd {
			l.crowd = 0
			l.gathered <- struct{}{}
		}
	}
	l.mu.Unlock()

	switch {
	case full:
		self.err = ErrFull
	case first || <-self.wake:
		l.lead()
	}
	err := self.err
	self.item, self.err, self.since = nil, nil, time.Time{}
	l.spare.Put(self)
	return err
}

// Gather is for a run that has been costly. The next batch then waits, for up to that long, until it has as many calls as
// this one and those that waited behind it. So a lone caller is never held. Only run may call it.
func (l *Lane[T]) Gather(longest time.Duration) { l.gatherFor = longest }

func (l *Lane[T]) awaitCrowd() {
	if l.gatherUntil.IsZero() {
		return
	}
	select {
	case <-l.gathered:
	case <-time.After(time.Until(l.gatherUntil)):
	}
}

// lead runs the next batch, whose first item is the caller's own, and hands the lane on.
func (l *Lane[T]) lead() {
	l.awaitCrowd()
	// Requests that are already runnable get to join. With none, this returns at once.
	runtime.Gosched()

	l.mu.Lock()
	l.crowd, l.gatherFor, l.gatherUntil = 0, 0, time.Time{}
	if len(l.gathered) > 0 {
		<-l.gathered
	}
	size := min(len(l.waiting), l.maxBatch)
	l.taken = append(l.taken[:0], l.waiting[:size]...)
	l.waiting = slices.Delete(l.waiting, 0, size)
	l.mu.Unlock()

	l.items = l.items[:0]
	for _, w := range l.taken {
		l.items = append(l.items, w.item)
	}
	err := errAbandoned
	defer func() { l.finish(err) }()
	err = l.run(l.items)
}

func (l *Lane[T]) finish(err error) {
	l.mu.Lock()
	if l.gatherFor > 0 && len(l.waiting) < l.maxBatch {
		l.crowd, l.gatherUntil = min(len(l.taken)+len(l.waiting), l.maxBatch), time.Now().Add(l.gatherFor)
	}
	l.mu.Unlock()

	l.taken[0].err = err
	for _, w := range l.taken[1:] {
		w.err = err
		w.wake <- false
	}
	clear(l.items)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running = len(l.waiting) > 0; l.running {
		l.waiting[0].wake <- true
	}
}
