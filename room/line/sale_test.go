package line

import (
	"errors"
	"testing"
	"time"

	"flashgate/room"
)

// newSaleRig has a sale that is open, with one unit of each variant.
func newSaleRig(t *testing.T) *rig {
	r := newRig(t, room.Settings{OfSale: true, ByBuyer: true, Terms: room.Terms{Stay: 4 * time.Second, Grace: time.Minute}})
	r.settings.DrawAt = r.now.Add(-time.Minute)
	r.beginSale(1)
	return r
}

func one(variant string) room.Want { return room.Want{Variant: room.VariantOf(variant), Quantity: 1} }

func (r *rig) joinAs(l *Line, buyer string, want room.Want) *Visit {
	r.t.Helper()
	v := new(Visit)
	must(r.t, l.Take(v, Newcomer{Address: r.nextAddress(), Buyer: buyer, Want: want, MayWait: true}))
	r.ask(l, v)
	r.sync(l)
	return v
}

func TestAnOldTicketDoesNotWinWhatItsPlaceNoLongerWants(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	has41 := r.joinAs(l, "has-41", one("41"))
	r.joinAs(l, "has-42", one("42"))
	fickle, patient := r.joinAs(l, "fickle", one("41")), r.joinAs(l, "patient", one("41"))
	old := *fickle
	must(t, l.Change(fickle, "fickle", one("42")))
	for range 20 { // so that a new gateway does not find the change in the log
		must(t, l.Leave(&r.joinAs(l, "passer-by", one("43")).Ticket))
	}
	late := r.gateway()
	r.settle(late)
	r.expect(late, &old, Waiting, "the old ticket")

	must(t, l.Leave(&has41.Ticket))
	r.settle(late, l)
	r.expect(l, patient, Inside, "the next who wants the unit")
	if r.expect(late, &old, Waiting, "the old ticket"); old.Ticket.Want != one("42") {
		t.Errorf("the old ticket still wants %s", old.Ticket.Want.Variant)
	}
}

func TestAPassThatRunsOutWhileTheSaleIsPausedKeepsItsPlace(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	holder := r.joinAs(l, "holder", one("41"))
	first, second := r.joinAs(l, "first", one("41")), r.joinAs(l, "second", one("41"))
	must(t, l.Leave(&holder.Ticket))
	r.settle(l)
	r.expect(l, first, Inside, "the first")

	r.paused = true
	must(t, r.revise())
	r.passSyncing(r.settings.Stay+time.Second, l)
	r.paused = false
	must(t, r.revise())
	r.settle(l)
	r.expect(l, second, Waiting, "the second, after the pause")
	r.expect(l, first, Inside, "the first, after the pause")
}

func TestAPlaceChangesItsWantOnlySoOften(t *testing.T) {
	t.Parallel()
	r := newSaleRig(t)
	l := r.gateway()
	two := room.Want{Variant: room.VariantOf("41"), Quantity: 2}
	v := r.joinAs(l, "fickle", two)
	for range room.MaxWantChanges {
		two.Quantity = 5 - two.Quantity
		must(t, l.Change(v, "fickle", two))
	}
	if err := l.Change(v, "fickle", one("42")); !errors.Is(err, ErrTooOften) || v.Ticket.Want != two {
		t.Errorf("one more change got %v, and the place wants %d", err, v.Ticket.Want.Quantity)
	}
}
