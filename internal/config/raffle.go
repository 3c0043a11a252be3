package config

import (
	"time"

	"flashgate/internal/sale"
	"flashgate/rules"
)

// readRaffle follows the reading of the sale's other terms.
func readRaffle(s section, terms *sale.Terms, zone zoneSetting, hasGuests bool) *sale.Raffle {
	v := s.get("raffle")
	if !v.given() {
		return nil
	}
	own := v.section("opens_at", "rate")
	opens := own.need("opens_at", "2026-11-09T10:00:00+08:00")
	raffle := &sale.Raffle{OpensAt: opens.moment(zone), Rate: own.get("rate").rate(sale.DefaultRaffleRate)}
	switch {
	case terms.Room != nil:
		v.failf("cannot go together with room, since its entrants need not be there; remove room")
	case terms.Repeat != nil:
		v.failf("cannot go together with repeat; declare each raffle as a sale of its own")
	case hasGuests:
		v.failf("needs buyers whom the shop knows, since a guest could enter any number of times; set buyer.jwt, buyer.lookup or buyer.header in place of buyer.guest")
	case opens.usable() && s.get("starts_at").usable() && !raffle.OpensAt.Before(terms.StartsAt):
		opens.failf("is not before starts_at, when the entries are drawn; open the raffle earlier")
	}
	// A sale that has started may have been ended early, and must still take edits.
	took, lasts := raffle.TimeToServe(terms.Variants), terms.EndsAt.Sub(terms.StartsAt)
	if lasts > 0 && took > lasts && terms.StartsAt.After(time.Now()) {
		v.failf("would need %s to serve all winners at its rate, and the sale ends before that; raise rate, or end the sale later", rules.FormatPeriod(took))
	}
	if payWithin := s.get("pay_within"); payWithin.usable() && terms.PayWithin < sale.MinRafflePayWithin {
		payWithin.failf("is %s, but a raffle's winners are away; give them at least %s", payWithin.quoted(), rules.FormatPeriod(sale.MinRafflePayWithin))
	}
	if terms.PerBuyer > sale.MaxRafflePerBuyer {
		s.get("per_buyer").failf("is above %d, the most that an entry in a raffle can ask for; lower it", sale.MaxRafflePerBuyer)
	}
	return raffle
}
