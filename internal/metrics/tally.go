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

	// Which of a sale's own rates refused it. They are counted beside rate_limited, for the console alone.
	OverRatePerIP
	OverRatePerProduct

	// What the cache did with a request that met a rule. They are counted beside passed.
	CacheHit        // it got a fresh page
	CacheStale      // it got a page that is being refreshed, or that the shop fails to give
	CacheMiss       // it caused a fetch, and got its result
	CacheCollapsed  // it waited for another's fetch, and got its result
	CacheBypass     // it went to the shop because of what it was
	CacheUnstorable // it went to the shop because of what the page is
	CacheFetch      // not a request: the cache asked the shop

	// OutcomeCount is the number of outcomes.
	OutcomeCount
)

// Refused is the outcome of a request that was refused with code.
func Refused(code reply.Code) Outcome { return Outcome(code) }

// OverRate is the outcome for a sale's rate, by its name in the file.
func OverRate(name string) Outcome {
	if name == OverRatePerIP.String() {
		return OverRatePerIP
	}
	return OverRatePerProduct
}

func (o Outcome) String() string {
	if o < Passed {
		return reply.Code(o).String()
	}
	return [...]string{
		"passed", "shadowed", "token_issued", "accepted", "repeated", "forwarded", "rate_per_ip", "rate_per_product",
		"cache_hit", "cache_stale", "cache_miss", "cache_collapsed", "cache_bypass", "cache_unstorable", "cache_fetch",
	}[o-Passed]
}

// Tally counts the outcomes of one rule or one sale. Counting takes no lock and allocates nothing.
type Tally struct {
	// Revision names the settings under which the requests were counted. It is empty but for a rule.
	Revision string

	counts *counts
	used   atomic.Bool
	// A metric goes on across revisions. Requests in flight still count in previous, so only those before it are summed.
	previous *counts
	earlier  [OutcomeCount]uint64
}

type counts [OutcomeCount]atomic.Uint64

// Count adds one request.
func (t *Tally) Count(outcome Outcome) {
	if t.counts[outcome].Add(1) == 1 {
		t.used.Store(true)
	}
}

// Value is the count so far.
func (t *Tally) Value(outcome Outcome) uint64 { return t.counts[outcome].Load() }

func (t *Tally) sinceStart(outcome Outcome) uint64 {
	if t.previous == nil {
		return t.Value(outcome)
	}
	return t.Value(outcome) + t.previous[outcome].Load() + t.earlier[outcome]
}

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
		t.byName[name] = &Tally{counts: new(counts)}
	}
	return t.byName[name]
}

// ForRevision is For, but starts from zero when the revision has changed.
func (t *Tallies) ForRevision(name, revision string) *Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	old := t.byName[name]
	if old != nil && old.Revision == revision {
		return old
	}
	next := &Tally{Revision: revision, counts: new(counts)}
	if old != nil {
		next.previous = old.counts
		for outcome := range OutcomeCount {
			next.earlier[outcome] = old.earlier[outcome]
			if old.previous != nil {
				next.earlier[outcome] += old.previous[outcome].Load()
			}
		}
	}
	t.byName[name] = next
	return next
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

// Used lists the tallies that have counted something.
func (t *Tallies) Used() map[string]*Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	used := map[string]*Tally{}
	for name, tally := range t.byName {
		if tally.used.Load() {
			used[name] = tally
		}
	}
	return used
}

// Describe implements prometheus.Collector.
func (t *Tallies) Describe(out chan<- *prometheus.Desc) { out <- t.description }

// Collect implements prometheus.Collector. Outcomes that never happened are left out, except for the two that
// alerts watch.
func (t *Tallies) Collect(out chan<- prometheus.Metric) {
	for name, tally := range t.All() {
		for outcome := range OverRatePerIP {
			if count := tally.sinceStart(outcome); count > 0 || outcome == Refused(reply.Unavailable) || outcome == Refused(reply.Busy) {
				out <- prometheus.MustNewConstMetric(t.description, prometheus.CounterValue, float64(count), name, outcome.String())
			}
		}
	}
}
