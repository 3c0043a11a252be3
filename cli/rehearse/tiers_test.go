package rehearse

import (
	"math"
	"testing"
	"time"

	"flashgate/tier"
)

func TestTheChecksOfTiersNoticeAnUnfairDraw(t *testing.T) {
	for name, test := range map[string]struct {
		newChances  tier.Chances
		won         [3]int // by members, new accounts and others
		expectedNew float64
		broken      [2]bool
	}{
		"fair":                           {tier.Last, [3]int{480, 0, 520}, 0, [2]bool{}},
		"one unit for a last account":    {tier.Last, [3]int{480, 1, 519}, 0, [2]bool{true, false}},
		"weights that count for nothing": {tier.Last, [3]int{250, 0, 750}, 0, [2]bool{false, true}},
		"new accounts first":             {tier.First, [3]int{0, 1000, 0}, 1000, [2]bool{}},
	} {
		line := &lineRecord{Record: newRecord(roomSteps)}
		for i, places := range []int{2500, 5000, 7500} {
			for number := range places {
				p := line.newPlace("buyer", tierKinds[i])
				if p.taken, p.won = time.Now(), number < test.won[i]; p.won {
					p.admitted = p.taken
				}
			}
		}
		shares := tierShares(line, Plan{Stock: 1000, NewChances: test.newChances})
		checks := judgeTiers(line, shares)
		if got := [2]bool{checks[0].Breaches > 0, checks[1].Breaches > 0}; got != test.broken || math.Abs(shares[1].Expected-test.expectedNew) > 0.01 {
			t.Errorf("%s: the checks are %+v, of %+v", name, checks, shares)
		}
	}
}
