package main

// builds returns the settings for flashgate, and then those for the baseline if the run has one.
func (l *lab) builds(with settings) []settings {
	if l.baseline == "" {
		return []settings{with}
	}
	earlier := with
	earlier.isBaseline = true
	return []settings{with, earlier}
}

func (s settings) flashgateName() string {
	if s.isBaseline {
		return "baseline"
	}
	return "flashgate"
}

// compareBuilds reports flashgate's CPU time as a ratio of the baseline's. The sides are in the order of builds.
func (l *lab) compareBuilds(work string, goal target, builds []side) {
	if l.baseline == "" {
		return
	}
	ours, baseline := builds[0], builds[1]
	ratio := ratiosOf(sample.microsecondsEach, ours, baseline)
	l.report.baselines = append(l.report.baselines, []string{
		work, ratio.String(), goal.judge(median(ratio)),
		microseconds(ours.median(sample.microsecondsEach)), microseconds(baseline.median(sample.microsecondsEach)),
	})
}

// compareWithBoth reports flashgate against the Lua peer and against the baseline.
func (l *lab) compareWithBoth(work string, goal, againstBaseline target, builds []side, peer side) {
	l.compare(work, goal, builds[0], peer)
	l.compareBuilds(work, againstBaseline, builds)
}
