package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// side is a server with what each round cost it.
type side struct {
	*server
	samples []sample
}

// alternate gives each server a turn in every round, and moves the first turn on, since the machine's speed drifts.
func (l *lab) alternate(rounds int, turn func(s *server, round int) sample, servers ...*server) []side {
	sides := make([]side, len(servers))
	for round := range rounds {
		for i := range servers {
			at := (round + i) % len(servers)
			sides[at] = side{servers[at], append(sides[at].samples, turn(servers[at], round))}
		}
	}
	for _, s := range sides {
		l.Logf("%-28s %7.0f per CPU-second, %7.0f per second, p99 %s", s.name, s.median(sample.perCPUSecond),
			s.median(sample.perSecond), s.p99())
	}
	return sides
}

// alternateRepeating compares servers that give every request of a load the same status, after a round to warm up.
func (l *lab) alternateRepeating(load requests, status int, servers ...*server) []side {
	for _, s := range servers {
		l.repeat(s, load, status)
	}
	return l.alternate(l.rounds, func(s *server, _ int) sample { return l.repeat(s, load, status) }, servers...)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (s side) median(of func(sample) float64) float64 {
	var values []float64
	for _, one := range s.samples {
		values = append(values, of(one))
	}
	return median(values)
}

func (s side) p99() string {
	return milliseconds(time.Duration(s.median(func(of sample) float64 { return float64(of.p99) })))
}

// ratios divide a figure of one side by the other's, round by round.
type ratios []float64

func ratiosOf(of func(sample) float64, ours, theirs side) (r ratios) {
	for round := range ours.samples {
		r = append(r, of(ours.samples[round])/of(theirs.samples[round]))
	}
	return r
}

func (r ratios) String() string {
	return fmt.Sprintf("**%.2fx** (%.2f to %.2f)", median(r), slices.Min(r), slices.Max(r))
}

// compare reports flashgate, which is the first side, against the peer that does best beside it. The baseline may be second.
func (l *lab) compare(work string, goal target, sides ...side) {
	ours, peers := sides[0], sides[1:]
	if peers[0].configured.isBaseline {
		l.compareBuilds(work, baselineTarget, sides)
		peers = peers[1:]
	}
	best := slices.MinFunc(peers, func(a, b side) int {
		return cmp.Compare(median(ratiosOf(sample.perCPUSecond, ours, a)), median(ratiosOf(sample.perCPUSecond, ours, b)))
	})
	against := best.name
	for _, other := range peers {
		if other.server != best.server {
			against += fmt.Sprintf(" (%s: %s)", other.name, rounded(other.median(sample.perCPUSecond)))
		}
	}
	ratio := ratiosOf(sample.perCPUSecond, ours, best)
	l.report.comparisons = append(l.report.comparisons, []string{
		work, ratio.String(), goal.judge(median(ratio)),
		rounded(ours.median(sample.perCPUSecond)), rounded(best.median(sample.perCPUSecond)), against, ours.p99(), best.p99(),
	})
}

// judge reports a figure of the drop, a room or the journal, with its verdict and what lies behind it.
func (l *lab) judge(what, figure, verdict, detailFormat string, args ...any) {
	l.report.rooms = append(l.report.rooms, []string{what, figure, verdict, fmt.Sprintf(detailFormat, args...)})
}

// compareCost reports the CPU time for each reply of one side, as a ratio of the other's.
func (l *lab) compareCost(what string, goal target, ours, theirs side) {
	ratio := ratiosOf(sample.microsecondsEach, ours, theirs)
	l.judge(what, ratio.String(), goal.judge(median(ratio)), "%s against %s",
		microseconds(ours.median(sample.microsecondsEach)), microseconds(theirs.median(sample.microsecondsEach)))
}

// note reports a figure that has no peer.
func (l *lab) note(what, format string, args ...any) {
	l.report.notes = append(l.report.notes, []string{what, fmt.Sprintf(format, args...)})
}
