package main

import "fmt"

// target is the figure that a row must reach, and the one that it aims for. A miss is reported and does not fail the
// run, since the true figure is worth publishing either way.
type target struct {
	must, aim float64 // aim is 0 if there is none
	atMost    bool    // the figure is a cost, so lower is better
	format    string  // prints a figure with its unit
}

var (
	noTarget        = target{}
	localTarget     = target{must: 0.85, aim: 1, format: "%gx"}
	tlsTarget       = target{must: 0.8, aim: 1, format: "%gx"}
	http2Target     = target{must: 1, format: "%gx"}
	pageTarget      = target{must: 0.8, aim: 1, format: "%gx"}
	crowdTarget     = target{must: 0.8, aim: 1, format: "%gx"}
	idleTarget      = target{must: 200, aim: 100, atMost: true, format: "%g MiB"}
	sharedTarget    = target{must: 1.4, aim: 2, format: "%gx"}
	cacheTarget     = target{must: 1, aim: 1.5, format: "%gx"}
	pageBytesTarget = target{must: 0.99, atMost: true, format: "%gx"}
	patternsTarget  = target{must: 1.05, atMost: true, format: "%gx"}
	postTarget      = target{must: 0.8, aim: 1, format: "%gx"}
	baselineTarget  = target{must: 1.05, atMost: true, format: "%gx"}

	// These are against release 273d3ee, which has no journal.
	purchaseTarget       = target{must: 1.25, atMost: true, format: "%gx"}
	journalLatencyTarget = target{must: 10, atMost: true, format: "%g ms"}
	journalMemoryTarget  = target{must: 32, atMost: true, format: "%g MiB"}
	recoveryTarget       = target{must: 15, atMost: true, format: "%g s"}

	dropTarget         = target{must: 1.1, aim: 1.5, format: "%gx"}
	shopRequestsTarget = target{must: 2, atMost: true, format: "%g for each unit"}
	authTarget         = target{must: 1.2, atMost: true, format: "%gx"}
	pollTarget         = target{must: 1.5, aim: 1.1, atMost: true, format: "%gx"}
	passTarget         = target{must: 1.2, aim: 1.05, atMost: true, format: "%gx"}
	placeTarget        = target{must: 25, aim: 40, format: "%g,000"}
	tiersTarget        = target{must: 1.1, atMost: true, format: "%gx"}
	drawTarget         = target{must: 10, atMost: true, format: "%g ms"}
	lineMemoryTarget   = target{must: 128, atMost: true, format: "%g MiB"}
	lineRestoredTarget = target{must: 35, atMost: true, format: "%g s"}
	closedTabsTarget   = target{must: 0.7, format: "%gx"}
	dropRoomTarget     = target{must: 2.96, aim: 2, atMost: true, format: "%gx"}
	placeBytesTarget   = target{must: 150, atMost: true, format: "%g bytes"}
	claimTarget        = target{must: 50, atMost: true, format: "%g ms"}
	entryTarget        = target{must: 10, format: "%g,000"}
	raffleDrawTarget   = target{must: 30, atMost: true, format: "%g s"}
	raffleMemoryTarget = target{must: 256, atMost: true, format: "%g MiB"}

	// These three ask for no difference, and allow the tenth by which a ratio moves between two runs.
	sameCostTarget  = target{must: 1.1, atMost: true, format: "%gx"}
	sameCallsTarget = target{must: 1.1, atMost: true, format: "%gx"}
	sameSpeedTarget = target{must: 0.9, format: "%gx"}
)

// judge states the target and how the figure stands against it.
func (t target) judge(figure float64) string {
	if t == noTarget {
		return ""
	}
	verdict := "**missed**"
	switch {
	case t.aim != 0 && t.reaches(figure, t.aim):
		verdict = "both met"
	case t.reaches(figure, t.must):
		verdict = "met"
	}
	bounds := fmt.Sprintf(t.format, t.must)
	if t.atMost {
		bounds = "at most " + bounds
	}
	if t.aim != 0 {
		bounds += ", aim " + fmt.Sprintf(t.format, t.aim)
	}
	return bounds + ": " + verdict
}

func (t target) reaches(figure, bound float64) bool {
	if t.atMost {
		return figure <= bound
	}
	return figure >= bound
}
