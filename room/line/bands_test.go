package line

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"flashgate/room"
	"flashgate/tier"
)

func (r *rig) joinWith(l *Line, chances tier.Chances) *Visit {
	r.t.Helper()
	return r.take(l, Newcomer{Address: r.nextAddress(), Buyer: fmt.Sprint("buyer-", r.joined), Chances: chances})
}

func (r *rig) take(l *Line, newcomer Newcomer) *Visit {
	r.t.Helper()
	v := new(Visit)
	newcomer.MayWait = true
	must(r.t, l.Take(v, newcomer))
	v.Done(l.now)
	r.ask(l, v)
	return v
}

// turns lets all through a room for one, and returns them in that order. Each asks at the gateway that at gives.
func (r *rig) turns(waiting []*Visit, at func(*Visit) *Line, gateways ...*Line) (order []*Visit) {
	r.t.Helper()
	for waiting = slices.Clone(waiting); len(waiting) > 0; {
		r.settle(gateways...)
		next := slices.IndexFunc(waiting, func(v *Visit) bool { return r.ask(at(v), v) == Inside })
		if next < 0 {
			r.t.Fatalf("the line stands still with %d places", len(waiting))
		}
		must(r.t, at(waiting[next]).Leave(&waiting[next].Ticket))
		order, waiting = append(order, waiting[next]), slices.Delete(waiting, next, next+1)
	}
	return order
}

func byAhead(visits []*Visit) []*Visit {
	return slices.SortedFunc(slices.Values(visits), func(a, b *Visit) int { return int(a.Place.Ahead - b.Place.Ahead) })
}

var allChances = []tier.Chances{tier.Last, tier.One, 3, 40, tier.First}

func TestBandsHoldForTheDrawAndForLatecomersOverTwoGateways(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(time.Second)
	gateways, random := []*Line{r.gateway(), r.gateway()}, rand.New(rand.NewPCG(1, 2))
	at := func(v *Visit) *Line { return gateways[v.Ticket.Number%2] }
	r.steer(SetPaused(true))
	var all []*Visit
	join := func(count int) {
		for range count {
			all = append(all, r.joinWith(gateways[(len(all)+1)%2], allChances[random.IntN(len(allChances))]))
		}
	}
	const early = 30
	join(early)
	r.passSyncing(2500*time.Millisecond, gateways...)
	join(20)
	r.settle(gateways...)
	for _, v := range all {
		r.ask(at(v), v)
	}
	told := byAhead(all)
	for i, v := range told {
		if v.Place.Ahead != int64(i) {
			t.Fatalf("place %d of the line is told of %d ahead", i, v.Place.Ahead)
		}
	}

	r.steer(SetPaused(false))
	order := r.turns(all, at, gateways...)
	if !slices.Equal(order, told) {
		t.Error("the turns did not come in the order that the places were told")
	}
	for i := 1; i < len(order); i++ {
		before, after := &order[i-1].Ticket, &order[i].Ticket
		isSameBand := before.Chances.Band() == after.Chances.Band()
		if before.Chances.Band() > after.Chances.Band() || isSameBand && before.Number > early && before.Number > after.Number {
			t.Errorf("place %d with chances %s came before place %d with %s", before.Number, before.Chances, after.Number, after.Chances)
		}
	}
}

func TestALineThatHasReachedTheLastBandStillCountsLatecomers(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	l := r.gateway()
	inside := r.join(l)
	served, last := r.joinWith(l, tier.Last), r.joinWith(l, tier.Last)
	must(t, l.Leave(&inside.Ticket))
	r.settle(l)
	r.expect(l, served, Inside, "the last band, with nobody else there")
	if r.ask(l, last); last.Place.Ahead != 0 {
		t.Fatalf("the next of that band is told of %d ahead", last.Place.Ahead)
	}
	customers := []*Visit{r.joinWith(l, tier.One), r.joinWith(l, 5), r.joinWith(l, tier.One)}
	if r.ask(l, last); customers[2].Place.Ahead != 2 || last.Place.Ahead != 3 {
		t.Errorf("the third customer is told of %d ahead, and the last place of %d", customers[2].Place.Ahead, last.Place.Ahead)
	}
	must(t, l.Leave(&served.Ticket))
	if order := r.turns(append(customers, last), func(*Visit) *Line { return l }, l); !slices.Equal(order[:3], customers) {
		t.Error("the last place came before a latecomer")
	}
}

func TestAPlaceKeepsItsChancesWhenItsBuyerAsksWithOthers(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	as := func(buyer string, chances tier.Chances) *Visit {
		return r.take(l, Newcomer{Address: r.nextAddress(), Buyer: buyer, Want: one("41"), Chances: chances})
	}
	inside, scalper, customer := as("inside", tier.One), as("scalper", tier.Last), as("customer", tier.One)
	again := as("scalper", tier.First)
	must(t, l.Change(again, "scalper", room.Want{Variant: room.VariantOf("41"), Quantity: 1}))
	if again.Ticket.Number != scalper.Ticket.Number || again.Ticket.Chances != tier.Last || as("customer", tier.Last).Ticket.Chances != 0 {
		t.Fatalf("asking again gave %+v", again.Ticket)
	}
	must(t, l.Leave(&inside.Ticket))
	r.settle(l)
	r.expect(l, again, Waiting, "the place that was taken as last")
	r.expect(l, customer, Inside, "the customer")
	must(t, l.Leave(&customer.Ticket))
	r.settle(l)
	r.expect(l, again, Inside, "the last place, once it is alone")
	if got := as("scalper", tier.First).Ticket; got.Pass != again.Ticket.Pass || got.Chances != tier.Last {
		t.Errorf("a pass that may go back in line is found as %+v", got)
	}
	// After a loss, passes come back before the buyers' places.
	must(t, r.conn.Client.Del(t.Context(), r.keys().Places).Err())
	if got := as("scalper", tier.Last).Ticket; got.Pass != again.Ticket.Pass || got.Chances != tier.Last {
		t.Errorf("without its place's record, the pass is found as %+v", got)
	}
}

func TestTheLastBandYieldsToAPlaceWhoseAddressIsBarred(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(4))
	l, office := r.gateway(), netip.MustParseAddr("192.0.2.1")
	var inside []*Visit
	for range 3 {
		inside = append(inside, r.joinFrom(l, office, ""))
	}
	barred := r.joinFrom(l, office, "")
	r.settle(l)
	r.expect(l, barred, Waiting, "the address's fourth")
	last := r.joinWith(l, tier.Last)
	r.settle(l)
	r.expect(l, last, Waiting, "the last place")
	must(t, l.Leave(&inside[0].Ticket))
	r.settle(l)
	r.expect(l, barred, Inside, "the place that was barred")
	r.expect(l, last, Inside, "the last place, with nobody else waiting")
}

func TestLastPlacesUnseatNoNeighbourInTheDraw(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt, r.settings.DrawPerIP = r.now.Add(time.Second), 2
	l, carrier := r.gateway(), netip.MustParseAddr("192.0.2.1")
	var customers []*Visit
	for i := range 42 {
		if i%20 == 10 {
			customers = append(customers, r.take(l, Newcomer{Address: carrier}))
		} else {
			r.take(l, Newcomer{Address: carrier, Chances: tier.Last})
		}
	}
	r.passSyncing(2*time.Second, l)
	late := &l.places.late
	if late.count(0, 100) != 38 || late.has(customers[0].Ticket.Number) || late.has(customers[1].Ticket.Number) {
		t.Errorf("behind the draw are %v", slices.Collect(late.all()))
	}
}

func TestTiersOutliveALoss(t *testing.T) {
	t.Parallel()
	for name, isDrawn := range map[string]bool{"before the draw": false, "after it": true} {
		t.Run(name, func(t *testing.T) {
			eachLoss(t, 1, func(t *testing.T, r *rig, lose func(*Line) *Line) {
				r.settings.DrawAt = r.now.Add(2500 * time.Millisecond)
				l, weights := r.gateway(), byChances{3: {}, 40: {}}
				r.steer(SetPaused(true))
				var all []*Visit
				for i := range 20 {
					v := r.joinWith(l, allChances[i%len(allChances)])
					if all = append(all, v); v.Ticket.Chances.Weight() > 1 {
						weights[v.Ticket.Chances].set(v.Ticket.Number, true)
					}
				}
				if r.sync(l); isDrawn {
					r.passAsking(3*time.Second, all, l)
				}
				l = lose(l)
				r.passAsking(comeBack+2*time.Second, all, l)

				// This gateway has only Redis's word for the draw and the bands.
				fresh := r.gateway()
				r.settle(fresh)
				want := newDraw(fresh.view.seed, fresh.view.early, &bitset{}, weights)
				if !slices.Equal(fresh.places.draw.indexAt, want.indexAt) || !slices.Equal(l.places.draw.indexAt, want.indexAt) || len(want.indexAt) < len(all) {
					t.Error("a gateway's draw is not the one with the places' weights")
				}
				if last, first := fresh.places.bands.members[tier.Back].count(0, 100), fresh.places.bands.members[tier.Front].count(0, 100); last != 4 || first != 4 {
					t.Errorf("Redis knows of %d last places and %d first ones", last, first)
				}
				if again := r.take(fresh, Newcomer{Address: r.nextAddress(), Buyer: "buyer-1", Chances: tier.First}); again.Ticket.Chances != tier.Last {
					t.Errorf("the buyer of a last place is given %+v", again.Ticket)
				}
				r.steer(SetPaused(false))
				order := r.turns(all, func(*Visit) *Line { return l }, l, fresh)
				if !slices.IsSortedFunc(order, func(a, b *Visit) int { return int(a.Ticket.Chances.Band()) - int(b.Ticket.Chances.Band()) }) {
					t.Error("the bands were mixed")
				}
			})
		})
	}
}

func TestAWeightThatComesBackAfterTheDrawChangesNoOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, shopRoom(1))
	r.settings.DrawAt = r.now.Add(5 * time.Second)
	l, cutOff := r.gateway(), r.gateway()
	var here []*Visit
	for range 10 {
		r.joinWith(cutOff, 100)
		here = append(here, r.join(l))
	}
	r.sync(l, cutOff)
	r.flush()
	r.passAsking(comeBack+5*time.Second, here, l)
	r.settle(cutOff, l)
	fresh := r.gateway()
	r.settle(fresh)
	if len(l.places.draw.indexAt) < 20 || !slices.Equal(fresh.places.draw.indexAt, l.places.draw.indexAt) {
		t.Error("two gateways have different orders")
	}
}
