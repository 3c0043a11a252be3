package rooms

import (
	"fmt"
	"slices"
	"time"

	"flashgate/gateway/guard"
	"flashgate/gateway/page"
	"flashgate/internal/metrics"
)

// Admit decides a request to the shop, which needs a pass for each room whose rule it meets.
func (g *Guest) Admit() (_ metrics.Outcome, answered bool) {
	c := g.call
	if len(c.Config.Rooms) == 0 {
		return metrics.Passed, false
	}
	var refusal *guard.Refusal
	if g.rules, refusal = c.Rules.AppendRooms(g.rules[:0]); refusal != nil {
		return c.RefuseByRule(refusal)
	}
	if len(c.Config.Shops) > 0 {
		g.rules = slices.DeleteFunc(g.rules, func(rule guard.RoomRule) bool { return c.Config.Room(rule.Room()) == nil })
	}
	if c.Trace != nil {
		g.explain()
		return metrics.Passed, false
	}
	g.usePasses()
	for _, rule := range g.rules {
		outcome, answered := g.admitTo(rule.Room())
		if rule.Count(outcome); answered {
			c.Rule = rule.Name()
			return outcome, true
		}
	}
	g.finishVisits(c.Rules)
	// The second ends the wait of a browser without JavaScript that had sent a form into a line.
	return metrics.Passed, g.sendBack() || page.ReturnToForm(c.Request)
}

func (g *Guest) admitTo(roomID string) (_ metrics.Outcome, answered bool) {
	req := g.call.Request
	switch {
	case g.isOff(roomID):
		return metrics.Passed, false
	case isPreflight(req) && g.call.CORS.Consent(req):
		return metrics.Passed, true
	case neverWaits(g.call.Config, req):
		g.passAnonymously(roomID)
		return metrics.Passed, false
	}
	verdict := g.enterShop(roomID)
	if !verdict.Refuses() && !verdict.Answered {
		return metrics.Passed, false
	}
	defer ForbidStoring(req)
	g.call.Room = roomID
	return g.Refuse(verdict), true
}

// explain supposes that the visitor has a pass.
func (g *Guest) explain() {
	c := g.call
	for _, rule := range g.rules {
		switch settings := c.Config.Room(rule.Room()); {
		case settings.Off(time.Now()):
			c.Trace.Step(rule.Title(), "room "+settings.ID+" is off at present, so everybody passes")
		case neverWaits(c.Config, c.Request):
			c.Trace.Step(rule.Title(), "never waits in room "+settings.ID+"; without a pass, the shop gets none of its credentials")
		default:
			c.Trace.Step(rule.Title(), fmt.Sprintf("needs a pass for room %s, which has %d", settings.ID, settings.Capacity))
			c.Trace.Rooms++
			if settings.Tiers.Excludes() {
				c.Trace.Step(rule.Title(), "the room's tiers refuse some buyers, so a pass takes a sign-in even while there is no line")
			}
		}
	}
}
