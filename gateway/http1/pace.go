package http1

import (
	"sync/atomic"
	"time"
)

const (
	// slowestPace is what a peer must move in a second to count as going on. It is less than a 2G phone manages.
	slowestPace = 4 << 10
	// maxCredit is how many times the patience a peer can earn by being faster. Readers take their bytes in bursts.
	maxCredit = 5
)

// Pace is how a peer keeps up.
type Pace int32

// The paces.
const (
	Doubtful Pace = iota // something waits for the peer, but not yet for long
	Keeping              // nothing waits for it, or it has shown that it goes on
	Stalled              // something has waited for longer than the patience, and it has moved next to nothing
)

// pacer judges a peer by samples, so that a read or write that does not wait needs no clock.
type pacer struct {
	waits   atomic.Int32 // reads and writes that wait for the peer
	moved   atomic.Int64 // bytes, in both directions
	pace    atomic.Int32
	sampled atomic.Bool // the owner has been asked for samples

	// Only the goroutine that samples uses these.
	samples int // in a row that found a wait
	seen    int64
	lag     time.Duration // behind slowestPace; negative if the peer is ahead
}

// BeginWait says that the peer owes the bytes that are read until EndWait. Writes say so by themselves.
func (s *Socket) BeginWait() {
	if s.waits.Add(1); s.Owner != nil && !s.sampled.Swap(true) {
		s.Owner.WantsSamples()
	}
}

// EndWait undoes BeginWait.
func (p *pacer) EndWait() { p.waits.Add(-1) }

// StopSamples reports whether samples are no longer needed. If so, the next wait asks for them again.
func (p *pacer) StopSamples() bool {
	if p.samples > 0 {
		return false
	}
	p.sampled.Store(false)
	return p.waits.Load() == 0 || p.sampled.Swap(true)
}

// Pace is the finding of the latest samples. Any goroutine may call it.
func (p *pacer) Pace() Pace {
	if p.waits.Load() == 0 {
		return Keeping
	}
	return Pace(p.pace.Load())
}

// SamplePace is called by one goroutine, once in each period.
func (s *Socket) SamplePace(period, patience time.Duration) {
	if s.waits.Load() == 0 || s.moved.Load() == 0 {
		if s.samples > 0 {
			s.samples, s.lag = 0, min(s.lag, 0)
			s.judge(patience)
		}
		return
	}
	// The kernel wakes a writer only when much of its buffer is free, so its queue shows the progress sooner.
	moved := max(s.seen, s.moved.Load()-int64(s.Unacknowledged()))
	earned := time.Duration(moved-s.seen) * (time.Second / slowestPace)
	if s.samples == 1 {
		earned = min(earned, period) // the peer's kernel may still be confirming what only filled its buffer
	}
	if s.samples > 0 {
		s.lag = min(max(s.lag+period-earned, -maxCredit*patience), maxCredit*patience)
	}
	s.samples, s.seen = s.samples+1, moved
	s.judge(patience)
}

func (p *pacer) judge(patience time.Duration) {
	pace := Doubtful
	if p.lag < 0 {
		pace = Keeping
	} else if p.lag >= patience {
		pace = Stalled
	}
	p.pace.Store(int32(pace))
}
