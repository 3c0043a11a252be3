package guard

import (
	"errors"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/limit"
	"flashgate/internal/metrics"
	"flashgate/internal/store"
	"flashgate/rules"
)

// met is a limit that the request meets, and the part of Pass.keys under which it counts.
type met struct {
	rule       *rule
	first, end int
	holdsSlots bool // or did, until Release
}

// Limit applies every limit that the request meets, in file order, and then those of a sale's rates, per address
// and per product, that are given and not nil.
// A refusal that is known from memory comes before anything is counted, so it costs no Redis command.
func (p *Pass) Limit(extra ...*SaleRate) *Refusal {
	if p.exempt {
		return nil
	}
	if refusal := p.gather(extra); refusal != nil {
		return refusal
	}
	p.quotas.reset()
	singly, bothRates := p.met, len(extra) == 2 && extra[0] != nil && extra[1] != nil
	if bothRates {
		singly = singly[:len(singly)-2]
	}
	for i := range singly {
		if refusal := p.count(&singly[i]); refusal != nil {
			return refusal
		}
	}
	if bothRates {
		if refusal := p.countBoth(extra[0].rule, extra[1].rule); refusal != nil {
			return refusal
		}
	}
	p.quotas.write(&p.request.Ctx.Response)
	return nil
}

// gather fills p.met. It stops at a known refusal, before a later rule reads the body or asks for the buyer.
func (p *Pass) gather(extra []*SaleRate) *Refusal {
	p.met, p.keys = p.met[:0], p.keys[:0]
	for i, candidate := range p.candidates {
		r := p.guard.rules[candidate.Rule]
		if r.Action != rules.Limit {
			continue
		}
		first := len(p.keys)
		meets, err := p.probe.Meets(candidate)
		if meets {
			p.keys, err = p.probe.AppendKeys(p.keys, candidate)
		}
		var refusal *Refusal
		if err != nil {
			refusal = p.refuse(r, p.unreadable(err), 0)
		} else if meets {
			refusal = p.meet(r, first, i == len(p.candidates)-1 && len(extra) == 0)
		}
		if refusal != nil {
			return refusal
		}
	}
	for i, rate := range extra {
		if rate == nil {
			continue
		}
		var key rules.Key
		if rate.rule.Key[0].Kind == rules.FromIP {
			key = rules.IPKey(p.request.IP())
		}
		p.keys = append(p.keys, key)
		if refusal := p.meet(rate.rule, len(p.keys)-1, i == len(extra)-1); refusal != nil {
			return refusal
		}
	}
	return nil
}

// meet adds a limit whose keys start at first, and returns its refusal if memory holds one.
func (p *Pass) meet(r *rule, first int, last bool) *Refusal {
	p.met = append(p.met, met{rule: r, first: first, end: len(p.keys)})
	keys := p.keys[first:]
	// Counting starts with the same look at memory, so a lone rate under a lone key needs none before.
	if r.Shadow || last && len(p.keys) == 1 && r.cap == nil {
		return nil
	}
	if r.rate != nil {
		if verdict := r.rate.Peek(keys...); verdict.Refused {
			return p.refuse(r, r.replies.limited, verdict.Reset)
		}
	}
	if r.cap != nil && r.cap.Full(keys...) {
		return p.refuse(r, r.replies.capped, time.Second)
	}
	return nil
}

func (p *Pass) count(m *met) *Refusal {
	r := m.rule
	var waited time.Duration
	if r.rate != nil {
		verdict := r.rate.Take(p, p.keys[m.first:m.end]...)
		if refusal := p.heed(r, &verdict); verdict.Refused {
			return refusal
		}
		if full := p.retake(); full != nil {
			return p.refuse(full, full.replies.capped, time.Second)
		}
		waited = verdict.Wait
	}
	if r.cap != nil {
		if failure := p.takeSlots(m, waited); failure == r.replies.capped {
			return p.refuse(r, failure, time.Second)
		} else if failure != nil {
			return p.refuse(r, failure, 0)
		}
	}
	r.count(metrics.Passed)
	return nil
}

// countBoth counts a sale's two rates in one round trip.
func (p *Pass) countBoth(perIP, perProduct *rule) *Refusal {
	first, second := perIP.rate.TakeThen(rules.IPKey(p.request.IP()), perProduct.rate)
	if refusal := p.heed(perIP, &first); first.Refused {
		return refusal
	}
	return p.heed(perProduct, &second)
}

// heed turns a verdict into a refusal, or into the quota that the reply shows.
func (p *Pass) heed(r *rule, verdict *limit.Verdict) *Refusal {
	if verdict.Outage != nil {
		p.guard.noteOutage(r, verdict.Outage)
	}
	switch {
	case verdict.Refused && verdict.Uncounted:
		return p.refuse(r, unavailable, verdict.Reset)
	case verdict.Refused:
		return p.refuse(r, r.replies.limited, verdict.Reset)
	case r.Headers && !r.Shadow && !verdict.Uncounted:
		p.quotas.add(r.replies.limited.quota, verdict.Remaining, verdict.Reset)
	}
	return nil
}

// noteOutage tells of failures that open no breaker, such as a Redis that is out of memory or read-only.
func (g *Guard) noteOutage(r *rule, cause error) {
	if !errors.Is(cause, store.ErrBreakerOpen) && g.outages.due() {
		g.log.Warn("Redis did not count a shared limit, so its on_outage applied",
			zap.String("rule", r.Name), zap.String("on_outage", string(r.OnOutage)), zap.Error(cause))
	}
}
