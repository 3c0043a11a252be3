package rehearse

import (
	"context"
	"fmt"
	"math"
	"time"

	"flashgate/admin/client"
	"flashgate/rules"
	"flashgate/tier"
)

const (
	// One in so many of the people is a member.
	peoplePerMember = 4
	memberChances   = 3
	newAccountAge   = 7 * 24 * time.Hour
)

// TierShare is what the buyers of one tier got.
type TierShare struct {
	Name    string       `json:"tier"`
	Chances tier.Chances `json:"chances"`
	Share
	// Expected is the number of units that a fair draw gives them on average.
	Expected float64 `json:"expected_units"`
}

func (p Plan) tiers() tier.List {
	return tier.List{
		{Name: "members", Where: map[string]tier.Test{"claim:orders": {AtLeast: new(2.0)}}, Chances: memberChances},
		{Name: "new", Where: map[string]tier.Test{"claim:created_at": {NewerThan: newAccountAge}}, Chances: p.NewChances},
		{Name: "others", Chances: tier.One},
	}
}

// tierKinds are the visitors whose claims fit each of those tiers.
var tierKinds = []Kind{Member, NewAccount, Person}

func claimsByKind(now time.Time) map[Kind]string {
	claims := func(orders int, age time.Duration) string {
		return fmt.Sprintf(`{"orders":%d,"created_at":%d}`, orders, now.Add(-age).Unix())
	}
	return map[Kind]string{Member: claims(5, 50*newAccountAge), NewAccount: claims(0, time.Hour), Person: claims(1, 2*newAccountAge)}
}

// rehearseTiers sends a scalper's new accounts into a draw, each from an address of its own, and then the shop's customers.
func (s Stage) rehearseTiers(ctx context.Context, plan Plan, crowd Crowd, created client.Sale) (*Report, error) {
	grace, err := rules.ParsePeriod(created.Terms.Room.Grace)
	if err != nil {
		return nil, fmt.Errorf("the grace of the rehearsal's room: %w", err)
	}
	c := NewRoomCrowd(crowd, Habits{OwnAddresses: s.TrustsCrowd})
	c.line.grace, c.claims, c.isOver = grace, claimsByKind(created.Now), func(w *waiter) bool { return w.soldOut }
	close(c.mayBuy)
	began := time.Now()
	if err := c.run(ctx, func(ctx context.Context) error { return s.drawWithTiers(ctx, plan, c, created) }); err != nil {
		return nil, err
	}
	c.record.Took = time.Since(began)
	report, err := s.reportOn(ctx, c, created.ID, plan)
	if err != nil {
		return nil, err
	}
	report.Scalper, report.Tiers = plan.Scalper, tierShares(c.line, plan)
	report.add(judgeTiers(c.line, report.Tiers))
	return report, nil
}

func (s Stage) drawWithTiers(ctx context.Context, plan Plan, c *RoomCrowd, created client.Sale) error {
	plan.announce("joining")
	members, joined := plan.Buyers/peoplePerMember, 0
	for _, group := range []struct {
		kind  Kind
		count int
	}{{NewAccount, plan.Scalper}, {Member, members}, {Person, plan.Buyers - members}} {
		c.sendPeople(ctx, group.kind, group.count, time.Duration(group.count)*time.Second/joinsPerSecond)
		joined += group.count
		if err := await(ctx, func() bool { return c.line.count(func(p *place) bool { return !p.presentAt.IsZero() }) == joined }); err != nil {
			return err
		}
	}
	plan.announce("waiting for the draw")
	drawAt, err := s.startIn(ctx, created, earlyPlaceDelay)
	if err != nil {
		return err
	}
	defer c.nudge()
	defer plan.announce("buying")
	return sleep(ctx, time.Until(drawAt))
}

func tierShares(line *lineRecord, plan Plan) (shares []TierShare) {
	tiers := plan.tiers()
	for i, share := range line.shares(tierKinds...) {
		shares = append(shares, TierShare{Name: tiers[i].Name, Chances: tiers[i].Chances, Share: share})
	}
	units := float64(plan.Stock)
	for band := tier.Front; band <= tier.Back; band++ {
		units -= expectInBand(shares, band, units)
	}
	return shares
}

// expectInBand shares the units out among a band's tiers, and returns how many they take. A place with weight w goes
// without with a probability close to tʷ, for the one t at which the winners come to the units.
func expectInBand(shares []TierShare, band tier.Band, units float64) (taken float64) {
	for low, high := 0.0, 1.0; high-low > 1e-12; {
		t := (low + high) / 2
		taken = 0
		for i := range shares {
			if share := &shares[i]; share.Chances.Band() == band {
				share.Expected = float64(share.Places) * (1 - math.Pow(t, float64(share.Chances.Weight())))
				taken += share.Expected
			}
		}
		if taken > units {
			low = t
		} else {
			high = t
		}
	}
	return taken
}

func judgeTiers(line *lineRecord, shares []TierShare) []Check {
	return checkAll([]promise{
		{"No tier passes a better one", func(c *Check) { checkBands(c, line, shares) }},
		{"Each tier gets its share", func(c *Check) { checkShares(c, line, shares) }},
	})
}

func checkBands(c *Check, line *lineRecord, shares []TierShare) {
	for _, better := range shares {
		left := line.count(func(p *place) bool { return p.kind == better.Kind && p.admitted.IsZero() && !p.lapsed })
		for _, worse := range shares {
			if worse.Chances.Band() > better.Chances.Band() && worse.Units > 0 && left > 0 {
				c.breach("the tier %s got %d units, and %d of the tier %s waited and got none", worse.Name, worse.Units, left, better.Name)
			}
		}
	}
}

func checkShares(c *Check, line *lineRecord, shares []TierShare) {
	if lapsed := line.count(func(p *place) bool { return p.lapsed }); lapsed > 0 {
		c.cannotTell(fmt.Sprintf("the shares, since this machine did not let %d places ask within grace; give fewer --buyers", lapsed))
		return
	}
	for _, share := range shares {
		// A tier's count varies less than if each place won by itself. This is five of those standard deviations, and
		// a little more for a count near its bounds.
		margin := 5*math.Sqrt(share.Expected*(1-share.Expected/float64(max(share.Places, 1)))) + 3
		if math.Abs(float64(share.Units)-share.Expected) > margin {
			c.breach("the tier %s got %d units; a fair draw gives it about %.0f, give or take %.0f", share.Name, share.Units, share.Expected, margin)
		}
	}
}
