package console

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"flashgate/admin/stats"
	"flashgate/internal/metrics"
	"flashgate/rules"
)

// mostListed bounds the entries that are shown of one part of a match.
const mostListed = 5

// rule is a rule of this process's file, with what all gateways have counted under its present limit.
type rule struct {
	Name        string       `json:"name"`
	Action      rules.Action `json:"action"`
	Match       []string     `json:"match"`
	Key         []string     `json:"key"`
	Limit       string       `json:"limit,omitempty"`
	Concurrency int          `json:"concurrency,omitempty"`
	Shadow      bool         `json:"shadow"`
	Passed      uint64       `json:"passed"`
	Refused     uint64       `json:"refused"`
	Shadowed    uint64       `json:"shadowed"`
}

func (p Process) showRules(w http.ResponseWriter, r *http.Request) {
	counts, err := p.Counts.Rules(r.Context())
	shown := []rule{}
	for _, given := range p.Config().Rules {
		row := rule{Name: given.Name, Action: given.Action, Concurrency: given.Concurrency, Shadow: given.Shadow}
		row.Match, row.Key = describeMatch(&given.Match), spell(given.Key)
		if !given.Rate.Off() {
			row.Limit = given.Rate.String()
		}
		for outcome, count := range counts[stats.RuleKey(given.Name, given.Revision())] {
			switch outcome {
			case metrics.Passed.String():
				row.Passed = count
			case metrics.Shadowed.String():
				row.Shadowed = count
			default:
				row.Refused += count
			}
		}
		shown = append(shown, row)
	}
	answer(w, map[string][]rule{"rules": shown}, err)
}

// describeMatch has a line for each part. It leaves out the values under where, which can be keys and passwords.
func describeMatch(match *rules.Match) []string {
	lines := []string{}
	for _, entries := range [][]string{match.Methods, spell(match.Hosts), spell(match.Paths), spell(match.IPs)} {
		if len(entries) > mostListed {
			entries = append(entries[:mostListed:mostListed], fmt.Sprintf("and %d more", len(entries)-mostListed))
		}
		if len(entries) > 0 {
			lines = append(lines, strings.Join(entries, ", "))
		}
	}
	for _, condition := range match.Where {
		lines = append(lines, "where "+condition.Source.String())
	}
	return lines
}

func spell[T rules.Host | rules.Pattern | rules.Source | netip.Prefix](values []T) []string {
	spelt := make([]string, len(values))
	for i, value := range values {
		spelt[i] = fmt.Sprint(value)
	}
	return spelt
}
