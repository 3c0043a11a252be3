package limit

import (
	"slices"

	"flashgate/rules"
)

// plan folds a batch of checks into few script calls: one for each limit, with each key once. Where a
// script must stay within one slot, it is one for each key. Its buffers are reused.
type plan struct {
	callPerKey bool

	calls  []*call
	places map[counter]int // into seats
	seats  []seat          // by check
}

// seat is where a check's key is among the calls.
type seat struct {
	call  *call
	index int
}

func (p *plan) fold(checks []*check) []*call {
	p.calls, p.seats = p.calls[:0], p.seats[:0]
	for i, c := range checks {
		if earlier, seen := p.places[c.counter]; seen {
			p.seats = append(p.seats, p.seats[earlier])
		} else {
			call := p.callFor(c.counter)
			p.places[c.counter] = i
			p.seats = append(p.seats, seat{call, len(call.counters)})
			call.counters = append(call.counters, wanted{counter: c.counter})
		}
		p.seats[i].call.counters[p.seats[i].index].turns++
	}
	// Clearing would cost as much as the largest batch there ever was.
	for _, c := range checks {
		delete(p.places, c.counter)
	}
	return p.calls
}

func (p *plan) callFor(c counter) *call {
	if !p.callPerKey {
		for _, call := range p.calls {
			if first := &call.counters[0]; first.limit == c.limit && first.then == c.then && first.maxWait == c.maxWait {
				return call
			}
		}
	}
	last := len(p.calls)
	p.calls = slices.Grow(p.calls, 1)[:last+1]
	if p.calls[last] == nil {
		p.calls[last] = &call{}
	}
	p.calls[last].counters = p.calls[last].counters[:0]
	return p.calls[last]
}

// answer deals out each key's turns in order of arrival, and remembers the keys that have none left. It dates
// Redis's reading to when the batch was sent, so that a remembered refusal lifts early rather than late.
func (p *plan) answer(checks []*check, sent micros) {
	for i, c := range checks {
		call := p.seats[i].call
		if c.err = call.err; c.err != nil {
			continue
		}
		w := &call.counters[p.seats[i].index]
		c.verdict = c.limit.meter.take(&w.state, call.now, c.maxWait)
		if w.turns--; w.turns == 0 && c.verdict.Remaining == 0 {
			c.limit.remember(c.key, sent+c.limit.meter.next(w.state, call.now), sent)
		}
		if c.then == nil || c.verdict.Refused {
			continue
		}
		if c.thenVerdict = c.then.meter.take(&call.thenState, call.now, 0); c.thenVerdict.Remaining == 0 {
			c.then.remember(rules.Key{}, sent+c.then.meter.next(call.thenState, call.now), sent)
		}
	}
}
