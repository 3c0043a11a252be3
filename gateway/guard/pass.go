package guard

import (
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"flashgate/gateway/limit"
	"flashgate/gateway/visit"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
	"flashgate/rules"
)

// Pass takes one request through the rules: Screen, then Limit, and always End.
type Pass struct {
	guard      *Guard
	request    request
	probe      rules.Probe
	candidates []rules.Candidate
	exempt     bool

	met       []met
	keys      []rules.Key
	slots     []limit.Slot
	released  bool // slots were given back, and not taken again
	calledOff func() bool
	quotas    quotas
	refusal   Refusal
	bodyForm  form
}

var passes = sync.Pool{New: func() any { return new(Pass) }}

// Begin starts a request's pass. buyer returns "" for a visitor who is not identified. It is called at most
// once, and only if a rule needs the buyer.
func (g *Guard) Begin(v *visit.Visit, buyer func(*visit.Visit) string) *Pass {
	p := passes.Get().(*Pass)
	p.begin(g, v, buyer)
	return p
}

func (p *Pass) begin(g *Guard, v *visit.Visit, buyer func(*visit.Visit) string) {
	p.guard, p.exempt, p.released, p.calledOff = g, false, false, nil
	p.request = request{Visit: v, maxInspect: g.maxInspect, identify: buyer}
	p.candidates = p.probe.Begin(g.set, &p.request)
}

// Screen applies the first allow or deny that the request meets.
func (p *Pass) Screen() *Refusal {
	for _, candidate := range p.candidates {
		r := p.guard.rules[candidate.Rule]
		if r.Action == rules.Limit {
			continue
		}
		var refusal *Refusal
		switch meets, err := p.probe.Meets(candidate); {
		case err != nil:
			refusal = p.refuse(r, p.unreadable(err), 0)
		case !meets:
		case r.Action == rules.Deny:
			refusal = p.refuse(r, r.replies.denied, 0)
		default:
			r.count(metrics.Passed)
			p.exempt = true
			return nil
		}
		if refusal != nil {
			return refusal
		}
	}
	return nil
}

// End gives back the slots. The pass and its refusal must not be used again.
func (p *Pass) End() {
	p.Release()
	p.guard, p.request = nil, request{}
	passes.Put(p)
}

// refuse counts a refusal and returns it, or for a shadow rule, nil.
func (p *Pass) refuse(r *rule, form *form, retryAfter time.Duration) *Refusal {
	if r.Shadow {
		r.count(metrics.Shadowed)
		if r.shadows.due() {
			p.guard.log.Info("A shadow rule would have refused a request", zap.String("rule", r.Name),
				zap.Stringer("code", form.problem.Code), zap.Stringer("ip", p.request.IP()),
				zap.Uint64("so_far", r.tally.Value(metrics.Shadowed)))
		}
		return nil
	}
	r.count(metrics.Refused(form.problem.Code))
	p.Release()
	p.refusal = Refusal{Problem: form.problem, RetryAfter: retryAfter, Rule: r.replies.name, form: form, quotas: &p.quotas}
	return &p.refusal
}

// unreadable is the refusal of a request from which a rule cannot read what it needs.
func (p *Pass) unreadable(err error) *form {
	if problem, ok := errors.AsType[*reply.Problem](err); ok {
		p.bodyForm = *plainForm(problem)
		return &p.bodyForm
	}
	switch {
	case errors.Is(err, rules.ErrTooManyKeys):
		return tooManyKeys
	case errors.Is(err, rules.ErrCompressed):
		return compressed
	}
	return badForm
}

// request shows a visit to the rules.
type request struct {
	*visit.Visit
	maxInspect int64
	identify   func(*visit.Visit) string // nil once it has been asked
	buyer      string
}

func (r *request) Body() ([]byte, error) {
	body, problem := r.Visit.Body(r.maxInspect)
	if problem != nil {
		return nil, problem
	}
	return body, nil
}

func (r *request) Buyer() string {
	if r.identify != nil {
		r.buyer, r.identify = r.identify(r.Visit), nil
	}
	return r.buyer
}
