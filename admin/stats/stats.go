// Package stats sums the outcomes of sales and rules over all gateways, for the console.
package stats

import (
	"context"
	"strconv"
	"strings"

	"flashgate/internal/metrics"
	"flashgate/internal/redisconn"
)

// A rule's fields are NAME@REVISION:OUTCOME. A name can hold neither sign.
const ruleSeparator = ":"

// RuleKey names the counts of one revision of a rule.
func RuleKey(name, revision string) string { return name + "@" + revision }

// Counts are requests by the name of their outcome. Outcomes that never happened are left out.
type Counts map[string]uint64

// Shared reports whether other gateways may count too. If not, nothing needs publishing.
func Shared(s *redisconn.Conn) bool { return s != nil && !s.Embedded }

// Reader reads the sums.
type Reader struct {
	Redis   *redisconn.Conn // nil in a process that has none
	Metrics *metrics.Metrics
}

// Sale counts a sale's token and purchase requests.
func (r Reader) Sale(ctx context.Context, id string) (Counts, error) {
	if !Shared(r.Redis) {
		return countsOf(r.Metrics.Sales.All()[id]), nil
	}
	counts, err := r.read(ctx, r.Redis.Keys.SaleTally(id))
	if err == nil {
		// On a cluster these may lie on a master that is down, which must not hide the others.
		earlier, _ := r.read(ctx, r.Redis.Keys.UntaggedSaleTally(id))
		for outcome, count := range earlier {
			counts[outcome] += count
		}
	}
	return counts, err
}

// Rules counts the requests that met each rule, by RuleKey.
func (r Reader) Rules(ctx context.Context) (map[string]Counts, error) {
	byRule := map[string]Counts{}
	if !Shared(r.Redis) {
		for name, tally := range r.Metrics.Rules.All() {
			byRule[RuleKey(name, tally.Revision)] = countsOf(tally)
		}
		return byRule, nil
	}
	fields, err := r.read(ctx, r.Redis.Keys.RuleTally())
	for field, count := range fields {
		name, outcome, _ := strings.Cut(field, ruleSeparator)
		if byRule[name] == nil {
			byRule[name] = Counts{}
		}
		byRule[name][outcome] = count
	}
	return byRule, err
}

func (r Reader) read(ctx context.Context, key string) (Counts, error) {
	ctx, cancel := r.Redis.Within(ctx)
	defer cancel()
	fields, err := r.Redis.Client.HGetAll(ctx, key).Result()
	counts := Counts{}
	for field, text := range fields {
		if !strings.HasPrefix(field, "@") {
			counts[field], _ = strconv.ParseUint(text, 10, 64)
		}
	}
	return counts, err
}

func countsOf(tally *metrics.Tally) Counts {
	counts := Counts{}
	for outcome := range metrics.OutcomeCount {
		if tally != nil && tally.Value(outcome) > 0 {
			counts[outcome.String()] = tally.Value(outcome)
		}
	}
	return counts
}
