package rooms

import "flashgate/tier"

// tiersOf takes a sale's from the sale as it stands, since its room's settings follow a moment later.
func (g *Guest) tiersOf(of *Room) tier.List {
	if view := g.saleOf(of); view != nil && view.Status != nil {
		return view.Status.Terms.Tiers
	}
	return of.Settings().Tiers
}

// isRestricted reports whether some buyers may not enter at all. Then nobody passes unidentified, even while there is no
// line or Redis is away, since signing out would get round the tiers.
func (g *Guest) isRestricted(of *Room) bool { return g.tiersOf(of).Excludes() }

// chancesOf is for a visitor who has been identified, or refused. One who may only walk in yields to every band.
func (g *Guest) chancesOf(v *Visit, refusal *Verdict) (chances tier.Chances) {
	tiers := g.tiersOf(v.Room)
	if len(tiers) == 0 || v.hasPlace() {
		return tier.One
	}
	if !refusal.Refuses() {
		chances, refusal.Problem = g.call.Chances(tiers, g.call.Now())
	}
	if refusal.Refuses() {
		return tier.Last
	}
	return chances
}
