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
			if refusal := e.occupy(m, m.waited+waited); refusal != nil {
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

// FetchSlots are the slots that a request would take, for a fetch of the cache to take instead. They stay good after the
// request has ended.
type FetchSlots []wantedSlots

type wantedSlots struct {
	cap  *limit.Cap
	keys []rules.Key
	// personal says that they are the visitor's own, which others who wait for the fetch must not have to wait for.
	personal bool
}

// FetchSlots lists the request's slots.
func (e *Evaluation) FetchSlots() (all FetchSlots) {
	isPersonal := func(source rules.Source) bool { return source.Kind != rules.FromAll && source.Kind != rules.FromPath }
	for _, m := range e.met {
		if m.rule.cap != nil && !m.rule.Shadow {
			all = append(all, wantedSlots{m.rule.cap, slices.Clone(e.keys[m.first:m.end]), slices.ContainsFunc(m.rule.Key, isPersonal)})
		}
	}
	return all
}

// Take returns no release if a slot is lacking, and then says whether that is one of the visitor's own.
func (all FetchSlots) Take() (release func(), personal bool) {
	var slots []limit.Slot
	for _, wanted := range all {
		var spent time.Duration
		if wanted.personal {
			spent = rules.MaxWait
		}
		var ok bool
		if slots, ok = wanted.cap.Acquire(nil, slots, spent, wanted.keys...); !ok {
			limit.Release(slots)
			return nil, wanted.personal
		}
	}
	return func() { limit.Release(slots) }, false
}
