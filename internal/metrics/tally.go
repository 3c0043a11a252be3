package metrics

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"flashgate/internal/reply"
)

// Outcome is how a request ended: a refusal's code, or one of the constants below.
type Outcome uint8

// The outcomes that are not refusals.
const (
	Passed      = Outcome(reply.CodeCount) + iota // a rule let it go on, or the shop answered it
	Shadowed                                      // a shadow rule would have refused it
	TokenIssued                                   // it got a token
	Accepted                                      // it made an order
	Repeated                                      // it got the order that its token had made before
	Forwarded                                     // it reached the backend; counted beside its final outcome

	// OutcomeCount is the number of outcomes.
	OutcomeCount
)

// Refused is the outcome of a request that was refused with code.
func Refused(code reply.Code) Outcome { return Outcome(code) }

func (o Outcome) String() string {
	if o < Passed {
		return reply.Code(o).String()
	}
	return [...]string{"passed", "shadowed", "token_issued", "accepted", "repeated", "forwarded"}[o-Passed]
}

// Tally counts the outcomes of one rule or one sale. Counting takes no lock and allocates nothing.
type Tally struct {
	counts [OutcomeCount]atomic.Uint64
}

// Count adds one request.
func (t *Tally) Count(outcome Outcome) { t.counts[outcome].Add(1) }

// Value is the count so far.
func (t *Tally) Value(outcome Outcome) uint64 { return t.counts[outcome].Load() }

// Tallies is a family of tallies by name. Names come from the config or from stored sales, never from a
// request, which bounds the labels.
type Tallies struct {
	description *prometheus.Desc
	mu          sync.Mutex
	byName      map[string]*Tally
}

func newTallies(metric, help, label string) *Tallies {
	return &Tallies{
		description: prometheus.NewDesc(metric, help, []string{label, "outcome"}, nil),
		byName:      map[string]*Tally{},
	}
}

// For finds or starts a tally. Callers keep the result instead of asking on each request.
func (t *Tallies) For(name string) *Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName[name] == nil {
		t.byName[name] = &Tally{}
	}
	return t.byName[name]
}

// Forget drops the tally of a rule or sale that is gone.
func (t *Tallies) Forget(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byName, name)
}

// All lists the present tallies.
func (t *Tallies) All() map[string]*Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.byName)
}

// Describe implements prometheus.Collector.
func (t *Tallies) Describe(out chan<- *prometheus.Desc) { out <- t.description }

// Collect implements prometheus.Collector. Outcomes that never happened are left out, except for the two that
// alerts watch.
func (t *Tallies) Collect(out chan<- prometheus.Metric) {
	for name, tally := range t.All() {
		for outcome := range OutcomeCount {
			if count := tally.Value(outcome); count > 0 || outcome == Refused(reply.Unavailable) || outcome == Refused(reply.Busy) {
				out <- prometheus.MustNewConstMetric(t.description, prometheus.CounterValue, float64(count), name, outcome.String())
			}
		}
	}
}
