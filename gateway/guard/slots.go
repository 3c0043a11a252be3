package guard

import (
	"time"

	"flashgate/gateway/limit"
	"flashgate/gateway/visit"
)

// takeSlots takes the request's slots under one rule. It first reads as much of the body as the proxy will, so
// that a slow sender holds nothing.
func (p *Pass) takeSlots(m *met, waited time.Duration) (failure *form) {
	if _, problem := p.request.BodyStart(visit.BodyAhead); problem != nil {
		return p.unreadable(problem)
	}
	if p.slots, m.holdsSlots = m.rule.cap.Acquire(p, p.slots, waited, p.keys[m.first:m.end]...); !m.holdsSlots {
		return m.rule.replies.capped
	}
	return nil
}

// Release gives back the request's concurrency slots, if it holds any.
func (p *Pass) Release() {
	p.released = p.released || len(p.slots) > 0
	limit.Release(p.slots)
	p.slots = p.slots[:0]
}

// Retake takes again what Release gave back, and reports whether it got it all. It waits as the rules allow, unless
// calledOff reports true.
func (p *Pass) Retake(calledOff func() bool) bool {
	p.calledOff = calledOff
	full := p.retake()
	if full != nil {
		p.refuse(full, full.replies.capped, time.Second)
	}
	return full == nil
}

// retake returns the rule that has no slot free, if there is one.
func (p *Pass) retake() (full *rule) {
	if !p.released {
		return nil
	}
	p.released = false
	for i := range p.met {
		if m := &p.met[i]; m.holdsSlots {
			p.slots, m.holdsSlots = m.rule.cap.Acquire(p, p.slots, 0, p.keys[m.first:m.end]...)
			if !m.holdsSlots && !m.rule.Shadow {
				return m.rule
			}
		}
	}
	return nil
}

// BeforeTurnWait frees the slots of earlier rules, since a request that waits for its turn is not under way.
func (p *Pass) BeforeTurnWait() { p.Release() }

// Left reports whether there is no point in waiting any longer.
func (p *Pass) Left() bool { return p.request.Left() || p.calledOff != nil && p.calledOff() }
