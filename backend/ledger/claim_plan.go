package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

func isPaid(o Order) bool   { return o.State == sale.Paid }
func isLive(o Order) bool   { return o.State.Live() }
func isOpen(o Order) bool   { return isLive(o) && !isPaid(o) }
func isClosed(o Order) bool { return !o.State.Live() }
func byAge(a, b Order) int  { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) }

func hasSKU(orders []Order, sku string) bool {
	return slices.ContainsFunc(orders, func(o Order) bool { return o.SKU == sku })
}

// isLost leaves out an order that a refund has closed, so that its checkout's claim and payment can still be repeated.
func isLost(o Order) bool { return isClosed(o) && o.Kept() > 0 }

// bearsOn reports whether one of the buyer's orders matters to the claim of a whole cart. One that is paid or closed
// only words a refusal, so it counts only in the SKU's latest sale.
func bearsOn(order Order, claim sale.Claim, offers []Offer) bool {
	if claim.Replaces != "" && order.Reference == claim.Replaces {
		return true
	}
	for _, offer := range offers {
		if offer.SKU == order.SKU && (offer.SaleID == order.SaleID || !isOpen(order)) {
			return offer.SaleID == order.SaleID
		}
	}
	return false
}

// narrow leaves a claim with only Units, to which it adds those other lines that a sale offers or the reference has.
func narrow(claim sale.Claim, offers []Offer, held []Order) (sale.Claim, error) {
	units := maps.Collect(maps.All(claim.Units))
	needsReservation := func(sku string) bool {
		return claim.Units[sku] > 0 || slices.ContainsFunc(offers, func(o Offer) bool { return o.SKU == sku }) || hasSKU(held, sku)
	}
	if at := slices.IndexFunc(claim.Uncounted, needsReservation); at >= 0 {
		return claim, refuseUncounted(claim.Uncounted[at])
	}
	for sku, quantity := range claim.Others {
		if needsReservation(sku) {
			units[sku] += quantity
		}
	}
	return sale.Claim{Buyer: claim.Buyer, Units: units, Replaces: claim.Replaces}, nil
}

// planClaim decides a claim, given the orders that its reference has and those of its buyer, both oldest first.
func planClaim(of sale.Checkout, claim sale.Claim, held, buyers []Order, now time.Time) (plan Claimed, _ error) {
	if slices.ContainsFunc(buyers, func(o Order) bool { return o.Reference == claim.Replaces && isPaid(o) }) {
		claim.Replaces = ""
	}
	reference, skus := of.Reference, slices.Sorted(maps.Keys(claim.Units))
	switch {
	case isRepeat(claim, held):
		plan.Orders = held
	case slices.ContainsFunc(held, isPaid):
		return plan, refuseClaimed(reference, "This order has been paid, and its items cannot change.")
	case len(skus) == 0:
	case claim.Buyer == "":
		return plan, reply.With(reply.New(reply.NotReserved, "This item can be bought only with a reservation. Sign in to use yours."), "sku", skus[0])
	case len(held) > 0 && !slices.ContainsFunc(held, isLive):
		// A late repeat of its paid or cancel would otherwise end the new claim.
		return plan, reply.New(reply.NotReserved, "This order has been cancelled. Please start a new one.")
	case len(held) > 0 && held[0].Buyer != claim.Buyer:
		return plan, refuseClaimed(reference, "This order holds another customer's reservation. Please start a new one.")
	default:
		for _, sku := range skus {
			ofSKU := slices.DeleteFunc(slices.Clone(buyers), func(o Order) bool { return o.SKU != sku })
			chosen, err := chooseOrders(reference, claim.Replaces, ofSKU, claim.Units[sku], now)
			if err != nil {
				return plan, reply.With(err, "sku", sku)
			}
			plan.Orders = append(plan.Orders, chosen...)
		}
		slices.SortFunc(plan.Orders, byAge)
	}

	kept := map[string]bool{}
	for i := range plan.Orders {
		order := &plan.Orders[i]
		if kept[order.ID] = true; order.Reference != reference {
			order.claim(of, now)
			plan.Rescheduled = append(plan.Rescheduled, *order)
		}
	}
	replaced := slices.DeleteFunc(slices.Clone(buyers), func(o Order) bool {
		return claim.Replaces == "" || claim.Replaces == reference || o.Reference != claim.Replaces || isClosed(o)
	})
	if !slices.ContainsFunc(held, isLive) {
		held = nil // a cancelled reference stays cancelled
	}
	for _, order := range slices.Concat(held, replaced) {
		if !kept[order.ID] {
			order.release(now)
			plan.Rescheduled = append(plan.Rescheduled, order)
		}
	}
	return plan, nil
}

func isRepeat(claim sale.Claim, held []Order) bool {
	units := map[string]int64{}
	for _, order := range held {
		if order.Buyer != claim.Buyer || isLost(order) {
			return false
		}
		units[order.SKU] += order.Quantity
	}
	return maps.Equal(units, claim.Units)
}

// chooseOrders picks from a buyer's orders of one SKU. Its refusals are worded for the shopper.
func chooseOrders(reference, replaces string, orders []Order, units int64, now time.Time) ([]Order, *reply.Problem) {
	var open, elsewhere, paid []Order
	ranOut := false
	for _, order := range orders {
		switch {
		case order.State == sale.Expired || order.overdue(now):
			ranOut = true
		case isClosed(order):
		case isPaid(order):
			paid, ranOut = append(paid, order), false // the newer of the two is what the shopper needs to hear
		case order.Reference == "" || order.Reference == reference || order.Reference == replaces:
			open = append(open, order)
		default:
			elsewhere = append(elsewhere, order)
		}
	}
	if chosen := addingUpTo(units, open); chosen != nil {
		return chosen, nil
	}
	switch {
	case len(elsewhere) > 0 && (len(open) == 0 || addingUpTo(units, slices.Concat(open, elsewhere)) != nil):
		return nil, refuseClaimed(elsewhere[0].Reference, "Your reservation of this item is in another order. Pay or cancel that order first.")
	case len(open) > 0:
		return nil, reply.Newf(reply.WrongQuantity, "You have reserved %s of this item, and the cart has %d. Change the quantity to match.", spell(open), units)
	case ranOut:
		return nil, reply.New(reply.NotReserved, "Your reservation of this item has run out. You can try for a new one on the sale's page.")
	case len(paid) > 0:
		return nil, refuseClaimed(paid[len(paid)-1].Reference, "You have already bought what you reserved of this item.")
	default:
		return nil, reply.New(reply.NotReserved, "This item can be bought only with a reservation. Get one on the sale's page.")
	}
}

func refuseUncounted(sku string) *reply.Problem {
	return reply.Newf(reply.BadRequest, "The quantity of %q must be a whole number from 1 to %d, since a sale has it.", sku, sale.MaxPerBuyer)
}

func refuseClaimed(holder, detail string) *reply.Problem {
	return reply.With(reply.New(reply.AlreadyClaimed, detail), "reference", holder)
}

func spell(orders []Order) string {
	var total int64
	for _, order := range orders {
		total += order.Quantity
	}
	if len(orders) == 1 {
		return fmt.Sprint(total)
	}
	return fmt.Sprintf("%d, in %d reservations that cannot be split,", total, len(orders))
}

// addingUpTo returns whole orders with exactly that many units, or nil. It takes each earlier order if the later ones can
// still make up the rest.
func addingUpTo(units int64, orders []Order) (chosen []Order) {
	orders = orders[:min(len(orders), sale.MaxClaimOrders)]
	// Bit n of sums[i] says that some of the orders from i on add up to n.
	sums := make([]big.Int, len(orders)+1)
	sums[len(orders)].SetInt64(1)
	for i, order := range slices.Backward(orders) {
		sums[i].Or(sums[i].Lsh(&sums[i+1], uint(order.Quantity)), &sums[i+1])
	}
	for i, order := range orders {
		if rest := units - order.Quantity; rest >= 0 && sums[i+1].Bit(int(rest)) == 1 {
			chosen, units = append(chosen, order), rest
		}
	}
	return chosen
}
