package gateway

import (
	"flashgate/gateway/guard"
	"flashgate/gateway/page"
	"flashgate/internal/metrics"
)

// shopStages are the way of a request to a shop route. The first stage that answers ends it.
var shopStages = []stage{
	{run: (*call).screen},
	{run: (*call).admit},
	{run: (*call).returnToForm},
	{run: (*call).limit},
	{run: (*call).serveCached},
	{run: (*call).occupy},
	{run: (*call).forward, destination: "the shop"},
}

type stage struct {
	run func(*call) (_ metrics.Outcome, answered bool)
	// destination names where the stage sends the request. Explain stops before such a stage, and runs the others.
	destination string
}

func (r *call) serveShop() (outcome metrics.Outcome) {
	for i, answered := 0, false; !answered; i++ {
		outcome, answered = shopStages[i].run(r)
	}
	return outcome
}

func (r *call) screen() (metrics.Outcome, bool) { return r.answerIfRefused(r.rules.Screen()) }

// returnToForm ends the wait of a browser without JavaScript that had sent a form into a line.
func (r *call) returnToForm() (metrics.Outcome, bool) {
	return metrics.Passed, len(r.cfg.Rooms) > 0 && r.trace == nil && page.ReturnToForm(r.Request)
}

func (r *call) limit() (metrics.Outcome, bool) {
	if place, tally, found := r.rules.FindCache(); found {
		r.caching, r.cacheTally = r.policies[place], tally
	}
	return r.answerIfRefused(r.rules.Limit())
}

func (r *call) serveCached() (metrics.Outcome, bool) {
	switch {
	case r.caching == nil:
		return metrics.Passed, false
	case r.trace != nil:
		r.trace.Step(r.caching.Explain(r.Request))
		return metrics.Passed, false
	}
	result := r.cache.Serve(r.Request, r.caching, r.cacheTally, r.rules)
	if r.waited, r.passage = result.Waited, result.Passage; !result.Answered && result.Problem == nil {
		return metrics.Passed, false
	}
	r.rules.Spare()
	if result.Problem != nil {
		return r.refuse(result.Problem), true
	}
	return metrics.Passed, true
}

// occupy applies the concurrency limits of a request that met a cache rule. For any other, limit has done so.
func (r *call) occupy() (metrics.Outcome, bool) { return r.answerIfRefused(r.rules.Occupy(r.waited)) }

func (r *call) forward() (metrics.Outcome, bool) {
	shopReply, problem := r.proxy.Forward(r.Request, r.rules)
	if r.passage.Heard(shopReply, problem); problem != nil {
		return r.refuse(problem), true
	}
	shopReply.Write(r.Request)
	return metrics.Passed, true
}

func (r *call) answerIfRefused(refusal *guard.Refusal) (_ metrics.Outcome, answered bool) {
	if refusal == nil {
		return metrics.Passed, false
	}
	return r.refuseByRule(refusal), true
}
