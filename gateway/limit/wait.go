package limit

import "time"

// MaxWaiters bounds the requests that wait for a turn or a slot. Past it, a request that would wait is refused.
const MaxWaiters = 4096

// leaveCheck is how often a waiting request looks whether its visitor is still there.
const leaveCheck = 100 * time.Millisecond

// Waiter is a request that may have to wait under max_wait. Nil stands for one that holds nothing and never leaves.
type Waiter interface {
	// BeforeTurnWait is called when the request is about to wait for its turn under a rate.
	BeforeTurnWait()
	// Left reports whether the visitor has gone.
	Left() bool
}

// enterWait takes a place among the waiters, which leaveWait gives back.
func (ls *Limiters) enterWait() bool {
	if ls.waiters.Add(1) > MaxWaiters {
		ls.leaveWait()
		return false
	}
	return true
}

func (ls *Limiters) leaveWait() { ls.waiters.Add(-1) }

// await waits until turn is closed or limit has passed, and reports whether the visitor has stayed.
func await(waiter Waiter, turn <-chan struct{}, limit time.Duration) (stayed bool) {
	over, check := time.NewTimer(limit), time.NewTicker(leaveCheck)
	defer over.Stop()
	defer check.Stop()
	for waiting := true; waiting; {
		select {
		case <-check.C:
		case <-turn:
			waiting = false
		case <-over.C:
			waiting = false
		}
		if waiter != nil && waiter.Left() {
			return false
		}
	}
	return true
}
