package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/room"
)

const (
	// falseAlarms is the probability that a fair draw fails one of its tests.
	falseAlarms = 1e-6

	// longestStall is how long a free slot may wait for its place, unless the grace is too short to tell by that.
	longestStall = 5 * time.Second

	// What Redis may be asked for a room, beside one call for each request that takes or gives up a place.
	callsPerPass   = 4
	callsPerSecond = 20
)

// roomTrial is what a rehearsal saw of its room. It is read once the crowd has gone.
type roomTrial struct {
	*lineRecord
	stock, capacity, gateways int
	// The first passes were held from the draw until released. ordered says that every other place had a rank by then.
	drawn, released time.Time
	ordered         bool
	calls           redisCalls
	// afterwards is the room once the crowd had gone, and walkIn what a newcomer's request for a token got then.
	afterwards room.Status
	walkIn     string
}

func judgeRoom(t *roomTrial) []Check {
	return checkAll([]promise{
		{"Speed gains nothing", t.speed},
		{"Nobody is overtaken", t.overtaking},
		{"Never too many", t.crowding},
		{"The line never stalls", t.stalls},
		{"Waiting is free", t.cost},
		{"No line, no room", t.emptyLine},
	})
}

const noOrder = "the order of the line, since the room did not fill or did not tell each place its ahead"

// line lists the places that stayed, in their order. Those of the first passes lead it, in no known order.
func (t *roomTrial) line() []*place {
	line := slices.DeleteFunc(slices.Clone(t.places), func(p *place) bool { return !p.kind.buys() || p.missed })
	slices.SortStableFunc(line, func(a, b *place) int { return cmp.Compare(a.rank, b.rank) })
	return line
}

func (t *roomTrial) speed(c *Check) {
	t.fairDraw(c)
	for _, p := range t.places {
		// Each buyer has one place however often it asks, so nobody can have more ahead than there are buyers.
		if p.firstAhead >= int64(len(t.places)) {
			c.breach("%s was told of %d places ahead, and only %d buyers asked for one", p.buyer, p.firstAhead, len(t.places))
		}
	}
	if !t.ordered {
		c.cannotTell(noOrder)
		return
	}
	line := t.line()
	for i, late := range line {
		if late.early {
			continue
		}
		if j := slices.IndexFunc(line[i:], func(p *place) bool { return p.rank > late.rank && !p.lapsed && p.taken.Before(late.asked) }); j >= 0 {
			c.breach("%s joined after the draw and after %s, and stood ahead of it", late.buyer, line[i+j].buyer)
		}
	}
}

// fairDraw asks whether a group got more than chance explains. A place that may have been away had less of a chance
// through no fault of the room, so only the others count.
func (t *roomTrial) fairDraw(c *Check) {
	entered := slices.DeleteFunc(t.line(), func(p *place) bool { return !p.early || p.lapsed })
	tooFew := "the draw, since chance explains any result for so small a crowd"
	if lapsed := countPlaces(t.places, func(p *place) bool { return p.early && p.lapsed }); lapsed > 0 {
		tooFew = fmt.Sprintf("the draw, since this machine did not let %d of its places ask within grace; give fewer --buyers", lapsed)
	}
	if len(entered) < 2 {
		c.cannotTell(tooFew)
		return
	}
	middleRank := entered[len(entered)/2].rank
	slices.SortStableFunc(entered, func(a, b *place) int { return a.taken.Compare(b.taken) })
	middleTime := entered[len(entered)/2].taken

	type subset struct {
		name string
		has  func(*place) bool
	}
	groups := []subset{
		{"scripts", func(p *place) bool { return p.kind == Script }},
		{"the first half to join", func(p *place) bool { return p.taken.Before(middleTime) }},
	}
	prizes := []subset{
		{"units", func(p *place) bool { return p.won }},
		{"places in the front half", func(p *place) bool { return t.ordered && p.rank < middleRank }},
	}
	couldFail := false
	for _, group := range groups {
		for _, prize := range prizes {
			members, drawn := countPlaces(entered, group.has), countPlaces(entered, prize.has)
			got := countPlaces(entered, func(p *place) bool { return group.has(p) && prize.has(p) })
			most := mostByChance(len(entered), members, drawn, falseAlarms/float64(len(groups)*len(prizes)))
			if most == min(members, drawn) {
				continue
			}
			couldFail = true
			finding := fmt.Sprintf("%s got %d of %d %s; a fair draw gives about %.0f, and at most %d",
				group.name, got, drawn, prize.name, float64(members*drawn)/float64(len(entered)), most)
			if got > most {
				c.breach("%s", finding)
			} else {
				c.note(finding)
			}
		}
	}
	if !couldFail {
		c.cannotTell(tooFew)
	}
}

func (t *roomTrial) overtaking(c *Check) {
	lapsed := countPlaces(t.places, func(p *place) bool { return p.lapsed })
	away := lapsed + countPlaces(t.places, func(p *place) bool { return !p.kind.buys() })
	passes := countPlaces(t.places, func(p *place) bool { return !p.admitted.IsZero() })
	for _, p := range t.places {
		if p.admittedAgain {
			c.breach("%s was let in again after its order, with a copy of its waiting ticket", p.buyer)
		}
		if p.missed && !p.lapsed {
			c.breach("%s lost its place for missed turns, although it always asked within grace", p.buyer)
		}
		if p.aheadGrew {
			c.breach("the number of places ahead of %s grew", p.buyer)
		}
		if !p.admitted.IsZero() && p.admitted.Before(t.released) && p.firstAhead >= int64(t.capacity+away) {
			c.breach("%s had %d places ahead, at most %d of them away, and got one of the first %d passes", p.buyer, p.firstAhead, away, t.capacity)
		}
	}
	if t.afterwards.Admitted > int64(passes) {
		c.breach("the room gave out %d passes, and only %d places were let in", t.afterwards.Admitted, passes)
	}
	if lapsed > 0 {
		c.note(fmt.Sprintf("%d places are left out, since this machine did not let them ask within grace", lapsed))
	}
	if !t.ordered {
		c.cannotTell(noOrder)
		return
	}
	line := t.line()
	first := slices.IndexFunc(line, func(p *place) bool { return p.admitted.IsZero() && !p.lapsed })
	if first < 0 {
		c.cannotTell("who goes without, since all who stayed were let in; give less --stock")
		return
	}
	for _, p := range line[first:] {
		if loser := line[first]; !p.admitted.IsZero() && p.rank > loser.rank {
			c.breach("%s was let in with %d ahead, and %s, present with %d ahead, never was", p.buyer, p.rank, loser.buyer, loser.rank)
		}
	}
}

func (t *roomTrial) crowding(c *Check) {
	var starts, ends []time.Time
	for _, p := range t.places {
		if !p.buying.IsZero() {
			starts, ends = append(starts, p.admitted), append(ends, p.buying)
		}
		if p.refusal != "" {
			c.breach("%s held a pass and was told %s", p.buyer, p.refusal)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)
	most := 0
	for i, start := range starts {
		ended, _ := slices.BinarySearchFunc(ends, start, time.Time.Compare)
		most = max(most, i+1-ended)
	}
	if most > t.capacity {
		c.breach("%d passes were held at once, and the capacity is %d", most, t.capacity)
	}
	if len(starts) > t.stock {
		c.breach("%d places were let in for %d units", len(starts), t.stock)
	}
	for _, p := range t.places {
		// A unit that is only set aside may come back, so the sale is not sold out before the last purchase has begun.
		if begun, _ := slices.BinarySearchFunc(ends, p.toldSoldOut, time.Time.Compare); !p.toldSoldOut.IsZero() && begun < t.stock {
			c.breach("%s was told sold_out when at most %d of %d units were sold", p.buyer, begun, t.stock)
		}
	}
}

// stalls works out when each place's turn came if only those who stayed count. A slot that is kept for a place that
// is away costs a whole grace, so a part of that is a stall.
func (t *roomTrial) stalls(c *Check) {
	limit := min(t.grace*2/3, longestStall)
	var freed []time.Time
	firstPasses := 0
	for _, p := range t.places {
		if !p.bought.IsZero() {
			freed = append(freed, p.bought)
		}
		if !p.admitted.IsZero() && p.admitted.Before(t.released) {
			firstPasses++
		}
	}
	slices.SortFunc(freed, time.Time.Compare)
	if firstPasses < t.capacity {
		c.breach("%s after the draw, %d of %d slots were used", t.released.Sub(t.drawn).Round(time.Second), firstPasses, t.capacity)
	}
	if !t.ordered {
		c.cannotTell(noOrder)
		return
	}
	line := t.line()
	someLapsed := slices.ContainsFunc(line, func(p *place) bool { return p.lapsed })
	for i, p := range line[:min(len(line), t.stock, t.capacity+len(freed))] {
		turn := t.drawn
		if i >= t.capacity {
			turn = freed[i-t.capacity]
		} else if someLapsed { // it may have got the slot of one that was present at the draw
			continue
		}
		if late := p.toldToWait.Sub(turn); late > limit && !p.lapsed {
			c.breach("%s was still told to wait %s after a slot was free for it", p.buyer, late.Round(time.Millisecond))
		}
	}
}

func (t *roomTrial) cost(c *Check) {
	const shop = "the shop's own requests are not counted, since the crowd asks only for flashgate's routes"
	if t.calls.unknown != "" {
		c.cannotTell(t.calls.unknown)
		return
	}
	requests := func(step Step) (count int) {
		for _, outcomes := range t.Outcomes[step] {
			count += outcomes
		}
		return count
	}
	polls := requests(Poll) + t.Outcomes[Token][reply.InLine.String()]
	passes := countPlaces(t.places, func(p *place) bool { return !p.admitted.IsZero() })
	allowed := requests(Join) + requests(Leave) + callsPerPass*passes + int(callsPerSecond*t.Took.Seconds())*(1+t.calls.otherRooms)
	finding := fmt.Sprintf("the admin listener's process made %d Redis calls for the room; places, passes and time explain up to %d, and the crowd polled %d times",
		t.calls.count, allowed, polls)
	switch {
	case t.calls.count > allowed:
		c.breach("%s", finding)
	case polls/t.gateways <= allowed:
		c.cannotTell(fmt.Sprintf("the cost of a poll, since a gateway had too few to stand out from %d other Redis calls; give more --scripts", allowed))
	default:
		c.note(finding)
	}
	c.note(shop)
}

func (t *roomTrial) emptyLine(c *Check) {
	if t.afterwards.Waiting > 0 || t.afterwards.Inside > 0 {
		c.breach("long after the crowd had gone, the room counted %d waiting and %d inside", t.afterwards.Waiting, t.afterwards.Inside)
	}
	if t.walkIn != Issued {
		c.breach("a unit was free and nobody waited, and a newcomer's request for a token got %s", t.walkIn)
	}
}
