package guard

import (
	"slices"
	"time"

	"flashgate/gateway/limit"
	"flashgate/internal/metrics"
	"flashgate/rules"
)

// FindCache returns the place in the file of the first cache rule that the request meets. From then on Limit leaves
// concurrency out, since a page from memory occupies nothing: call Occupy or Spare once the cache has had its turn.
func (e *Evaluation) FindCache() (place int, tally *metrics.Tally, found bool) {
	for i := 0; e.guard.caches && i < len(e.candidates); i++ {
		candidate := e.candidates[i]
		r := e.guard.rules[candidate.Rule]
		if r.Cache == nil {
			continue
		}
		if meets, _ := e.probe.Meets(candidate); meets {
			e.postponed = true
			return candidate.Rule, r.tally, true
		}
		if e.trace != nil && r.Action == rules.Cache {
			e.trace.exemption(r, candidate)
		}
	}
	return 0, nil, false
}

// Occupy applies the concurrency limits that were left out, to a request that goes to the shop after all.
func (e *Evaluation) Occupy(waited time.Duration) *Refusal {
	for i := 0; e.postponed && i < len(e.met); i++ {
		if m := &e.met[i]; m.rule.cap != nil {
			if refusal := e.occupy(m, waited); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// Spare ends the evaluation of a request that the cache has answered.
func (e *Evaluation) Spare() {
	for i := range e.met {
		if r := e.met[i].rule; r.cap != nil && r.rate != nil {
			r.count(metrics.Passed)
		}
	}
}

// FetchSlots returns the way for a fetch of the cache to take the slots that this request would. It stays good after
// the request has ended.
func (e *Evaluation) FetchSlots() (take func() (release func(), ok bool)) {
	type wanted struct {
		cap  *limit.Cap
		keys []rules.Key
	}
	var all []wanted
	for _, m := range e.met {
		if m.rule.cap != nil && !m.rule.Shadow {
			all = append(all, wanted{m.rule.cap, slices.Clone(e.keys[m.first:m.end])})
		}
	}
	return func() (release func(), ok bool) {
		var slots []limit.Slot
		for _, w := range all {
			if slots, ok = w.cap.Acquire(nil, slots, 0, w.keys...); !ok {
				limit.Release(slots)
				return nil, false
			}
		}
		return func() { limit.Release(slots) }, true
	}
}
