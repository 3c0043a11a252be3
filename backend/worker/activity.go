package worker

import (
	"maps"
	"slices"
	"sync"
	"time"

	"flashgate/internal/sale"
)

// activeFor outlasts the pause of every loop that looks at the active sales.
const activeFor = 10 * time.Second

// activity knows the sales that have had orders lately. The loops look at those often, and at all sales only in a
// sweep, so that idle sales cost little.
type activity struct {
	mu        sync.Mutex
	until     map[string]time.Time
	unchecked map[string]bool // the sales in which to look for lost entries
}

func newActivity() *activity {
	return &activity{until: map[string]time.Time{}, unchecked: map[string]bool{}}
}

func (a *activity) touch(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, known := a.until[id]; known || len(a.until) < sale.MaxSales && sale.ValidID(id) {
		a.until[id] = time.Now().Add(activeFor)
	}
}

func (a *activity) list() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(a.until, func(_ string, until time.Time) bool { return until.Before(now) })
	return slices.Collect(maps.Keys(a.until))
}

func (a *activity) markUnchecked(id string) {
	a.touch(id)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unchecked[id] = true
}

func (a *activity) takeUnchecked(id string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(a.unchecked, id)
	return a.unchecked[id]
}

// A sweep takes its turn after a millisecond for each live sale. The bound leaves time to repair, within ten
// seconds, what a sweep finds.
const (
	sweepPerSale = time.Millisecond
	maxSweepGap  = 6 * time.Second
)

// sweep tells one loop when to look at all sales.
type sweep struct{ last time.Time }

func (w *Worker) sweepDue(s *sweep) bool {
	if time.Since(s.last) < min(time.Duration(len(*w.live.Load()))*sweepPerSale, maxSweepGap) {
		return false
	}
	s.last = time.Now()
	return true
}
