package control_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const payWithin = 10 * time.Minute

// openReserving has a webhook, which reservations must not reach, and 20 units in all.
func (r rig) openReserving() {
	r.Announce = true
	terms := backendtest.Terms(0)
	terms.PerBuyer, terms.PayWithin, terms.CheckoutURL = 10, payWithin, "/cart/{sku}?n={quantity}&order={order}"
	terms.Variants = []sale.Variant{{ID: "s", SKU: "S &/小", Stock: 10}, {ID: "m", Stock: 10, CheckoutURL: "https://shop.example/m"}}
	r.Open(terms)
}

// reserve makes an order of the variant m, whose SKU is the sale's. Each is made in a later millisecond than the last.
func (r rig) reserve(buyer string, quantity int64) string {
	r.T.Helper()
	return r.reserveOf(buyer, "m", quantity)
}

func (r rig) reserveOf(buyer, variant string, quantity int64) string {
	r.T.Helper()
	time.Sleep(2 * time.Millisecond)
	id, outcome, err := r.Try(buyer, variant, quantity)
	if err != nil || outcome != stock.Accepted {
		r.T.Fatalf("%q could not buy: outcome %d, error %v", buyer, outcome, err)
	}
	return id
}

// request is a claim with the checkout that makes it.
type request struct {
	sale.Checkout
	sale.Claim
}

func inSale(reference string) sale.Checkout {
	return sale.Checkout{SaleID: saleID, Reference: reference}
}

func (r rig) claim(it request) ([]ledger.Order, error) { return r.Claim(ctx, it.Checkout, it.Claim) }

func claimOf(reference, buyer string, quantity int64) request {
	return request{inSale(reference), sale.Claim{Buyer: buyer, Units: map[string]int64{"SNK": quantity}}}
}

func replacing(old string, claim request) request {
	claim.Replaces = old
	return claim
}

func (r rig) expectClaimed(claim request, want ...string) {
	r.T.Helper()
	orders, err := r.claim(claim)
	r.Must(err)
	var got []string
	for _, order := range orders {
		if got = append(got, order.ID); r.Row(order.ID).Reference != claim.Reference || !order.PayBy.IsZero() || !r.Record(order.ID).PayBy.IsZero() {
			r.T.Errorf("after %+v an order is %+v, and in Redis %+v", claim, r.Row(order.ID), r.Record(order.ID))
		}
	}
	if !slices.Equal(got, want) {
		r.T.Fatalf("%+v got %v, want %v", claim, got, want)
	}
}

func (r rig) expectRefused(claim request, code reply.Code, words, holder string) {
	r.T.Helper()
	_, err := r.claim(claim)
	r.expectRefusal(err, code, words)
	if problem, _ := errors.AsType[*reply.Problem](err); gjson.GetBytes(problem.Body(), "reference").Str != holder {
		r.T.Errorf("the refusal %s should name %q", problem.Body(), holder)
	}
}

func (r rig) expectUnclaimed(id string, payBy time.Time) {
	r.T.Helper()
	if row := r.Row(id); row.Reference != "" || !row.ClaimedAt.IsZero() || !row.PayBy.Equal(payBy) || !r.Record(id).PayBy.Equal(payBy) {
		r.T.Errorf("the order is %+v, and in Redis %+v; want the deadline %v", row, r.Record(id), payBy)
	}
}

func (r rig) end(reference string, to sale.OrderState) error {
	_, err := r.EndCheckout(ctx, inSale(reference), to)
	return err
}

func (r rig) expireAfter(period time.Duration) {
	r.T.Helper()
	r.Pass(period)
	_, err := r.Expire(ctx)
	r.Must(err)
	r.relay()
}

func TestAReservationHasItsLinkAndNeverReachesTheWebhook(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		small, medium := r.reserveOf("ann", "s", 2), r.reserve("ann", 1)
		r.Drain()
		for id, want := range map[string]string{small: "/cart/S%20%26%2F%E5%B0%8F?n=2&order=" + small, medium: "https://shop.example/m"} {
			if record := r.Record(id); record.State != sale.Confirmed || record.PaymentURL != want || record.PayBy.IsZero() {
				t.Errorf("got %+v, want the link %s", record, want)
			}
		}
		_, err := r.ChangeOrder(ctx, saleID, small, sale.Cancelled)
		r.Must(err)
		r.expireAfter(payWithin)
		if events, err := r.Ledger.Undelivered(ctx); err != nil || len(events) > 0 {
			t.Errorf("the webhook is to get %v, %v", events, err)
		}
		r.ExpectSound(20)
	})
}

func TestAClaimTakesWholeOrdersOldestFirstOrNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		three, two, otherTwo, small := r.reserve("ann", 3), r.reserve("ann", 2), r.reserve("ann", 2), r.reserveOf("ann", "s", 1)
		r.reserve("bob", 1)
		r.Drain()
		payBy := r.Row(three).PayBy
		r.expectRefused(claimOf("1", "cat", 1), reply.NotReserved, "only with a reservation", "")
		r.expectRefused(claimOf("1", "bob", 2), reply.WrongQuantity, "reserved 1 of this item, and the cart has 2", "")
		r.expectRefused(claimOf("1", "ann", 6), reply.WrongQuantity, "cannot be split", "")
		r.expectRefused(request{inSale("1"), sale.Claim{Buyer: "ann", Units: map[string]int64{"SNK": 3, "other": 1}}}, reply.NotReserved, "", "")
		r.expectUnclaimed(three, payBy)

		r.expectClaimed(claimOf("1", "ann", 4), two, otherTwo)
		r.expectClaimed(claimOf("1", "ann", 4), two, otherTwo)
		r.expectRefused(claimOf("2", "ann", 2), reply.AlreadyClaimed, "another order", "1")
		r.expectRefused(claimOf("1", "ann", 8), reply.WrongQuantity, "", "")
		r.expectClaimed(request{inSale("1"), sale.Claim{Buyer: "ann", Units: map[string]int64{"SNK": 5, "S &/小": 1}}}, three, two, small)
		r.expectUnclaimed(otherTwo, payBy)
		r.expectClaimed(claimOf("2", "ann", 2), otherTwo)
		r.relay()
		r.ExpectSound(11)
	})
}

func TestAClaimedOrderIsEndedOnlyByTheShop(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		paid, cancelled, released := r.reserve("ann", 1), r.reserve("bob", 1), r.reserve("cat", 1)
		r.reserve("dan", 1)
		r.Drain()
		payBy := r.Row(released).PayBy
		r.expectClaimed(claimOf("paid", "ann", 1), paid)
		r.expectClaimed(claimOf("cancelled", "bob", 1), cancelled)
		r.expectClaimed(claimOf("released", "cat", 1), released)
		r.expireAfter(2 * time.Hour)
		r.ExpectSound(17)
		r.expectRefused(claimOf("late", "dan", 1), reply.NotReserved, "has run out", "")

		for range 2 {
			r.Must(errors.Join(r.end("paid", sale.Paid), r.end("cancelled", sale.Cancelled)))
			r.expectClaimed(claimOf("paid", "ann", 1), paid)
		}
		if old, err := r.Ledger.OldClaims(ctx, time.Hour); err != nil || old[saleID] != 1 {
			t.Errorf("the old claims are %v, %v", old, err)
		}
		r.expectRefused(claimOf("paid", "ann", 2), reply.AlreadyClaimed, "has been paid", "paid")
		r.expectRefused(replacing("paid", claimOf("again", "ann", 1)), reply.AlreadyClaimed, "already bought", "paid")
		r.expectRefusal(r.Release(ctx, inSale("paid")), reply.Conflict, "is paid")
		r.expectRefusal(r.end("cancelled", sale.Paid), reply.OrderClosed, "cancelled")
		again := r.reserve("bob", 1)
		r.expectRefused(claimOf("cancelled", "bob", 1), reply.NotReserved, "has been cancelled", "")
		r.expectRefused(claimOf("released", "bob", 1), reply.AlreadyClaimed, "another customer", "released")
		_, err := r.ChangeOrder(ctx, saleID, again, sale.Cancelled)
		r.Must(err)
		second := r.reserve("dan", 1)
		r.expectClaimed(claimOf("second", "dan", 1), second)
		r.Must(r.end("second", sale.Paid))
		r.expectRefused(claimOf("third", "dan", 1), reply.AlreadyClaimed, "already bought", "second")
		r.Must(r.end("second", sale.Cancelled))

		r.Must(errors.Join(r.Release(ctx, inSale("released")), r.Release(ctx, inSale("released"))))
		r.expectUnclaimed(released, payBy)
		r.expectRefusal(r.end("released", sale.Paid), reply.UnknownCheckout, "")
		r.expectRefused(claimOf("released", "cat", 1), reply.NotReserved, "has run out", "") // before a worker has expired it
		r.expireAfter(0)
		r.ExpectSound(19)
		r.Must(r.end("paid", sale.Cancelled)) // a refund
		r.ExpectSound(20)
	})
}

func TestANewCartTakesOverTheClaimOfTheOld(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		first, second, bobs := r.reserve("ann", 1), r.reserve("ann", 1), r.reserve("bob", 1)
		r.Drain()
		payBy := r.Row(second).PayBy
		r.expectClaimed(claimOf("old", "ann", 2), first, second)
		claimedAt := r.Row(first).ClaimedAt
		r.expectClaimed(replacing("old", claimOf("bob's", "bob", 1)), bobs)
		r.expectRefused(replacing("old", claimOf("new", "ann", 3)), reply.WrongQuantity, "", "")
		r.expectClaimed(claimOf("old", "ann", 2), first, second)

		r.Pass(time.Minute)
		for range 2 {
			r.expectClaimed(replacing("old", claimOf("new", "ann", 1)), first)
		}
		if got := r.Row(first).ClaimedAt; !got.Equal(claimedAt) {
			t.Errorf("the first claim was at %v, and is now said to be at %v", claimedAt, got)
		}
		r.expectUnclaimed(second, payBy)
		r.expectRefusal(r.end("old", sale.Paid), reply.UnknownCheckout, "")
		r.expectRefusal(r.end("old", sale.Cancelled), reply.UnknownCheckout, "")

		// If an operator cancels one of a checkout's orders, the shop must not be told that all are paid.
		r.expectClaimed(claimOf("new", "ann", 2), first, second)
		_, err := r.ChangeOrder(ctx, saleID, second, sale.Cancelled)
		r.Must(err)
		r.expectRefusal(r.end("new", sale.Paid), reply.OrderClosed, second)
		r.expectRefused(claimOf("new", "ann", 2), reply.WrongQuantity, "", "")
		r.expectClaimed(claimOf("new", "ann", 1), first)
		r.Must(r.end("new", sale.Paid))
		r.relay()
		r.ExpectSound(18)
	})
}

func TestAClaimFindsAnOrderInTheBacklogOrSaysThatItCannotTell(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		waiting := r.reserve("ann", 1)
		r.expectClaimed(claimOf("1", "ann", 1), waiting)
		stored := r.reserve("bob", 1)
		r.Drain()
		r.expectClaimed(claimOf("1", "ann", 1), waiting)
		r.ExpectSound(18)

		r.reserve("cat", 1)
		r.Redis.Kill()
		if orders, err := r.claim(claimOf("2", "bob", 1)); err != nil || orders[0].ID != stored {
			t.Errorf("without Redis, the claim of a stored order got %v, %v", orders, err)
		}
		if _, err := r.claim(claimOf("3", "cat", 1)); err == nil || errors.As(err, new(*reply.Problem)) {
			t.Errorf("without Redis, the claim of an order in its backlog got %v", err)
		}
	})
}

func TestAClaimThatTheDatabaseForgotIsNotGivenAgain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		r.reserve("bob", 1)
		id := r.reserve("ann", 1)
		r.Drain()
		r.expectClaimed(claimOf("1", "ann", 1), id)
		r.relay()
		r.Database.Exec(t, "DELETE FROM flashgate_orders WHERE buyer_id = 'ann'")
		r.Database.Exec(t, "UPDATE flashgate_stock SET remaining = remaining + 1 WHERE variant = 'm'")
		r.Database.Exec(t, "UPDATE flashgate_sales SET stopped = 'restored'")
		r.expectRefused(claimOf("2", "bob", 1), reply.Unavailable, "is stopped", "")

		_, err := r.Recover(ctx, saleID)
		r.Must(err)
		r.expireAfter(2 * time.Hour)
		r.expectRefused(claimOf("3", "ann", 1), reply.AlreadyClaimed, "another order", ledger.LostReference)
		if old, err := r.Ledger.OldClaims(ctx, time.Hour); err != nil || old[saleID] != 1 {
			t.Errorf("the old claims are %v, %v", old, err)
		}
		r.ExpectSound(19)
	})
}

func TestOfClaimsThatRaceExactlyOneWinsAndTheOthersAreToldWhich(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		for round := range 8 {
			buyer := fmt.Sprint("buyer-", round)
			id := r.reserve(buyer, 1)
			answers := make([]error, 4)
			var racers sync.WaitGroup
			for i := range answers {
				racers.Go(func() { _, answers[i] = r.claim(claimOf(fmt.Sprint(round, "-", i), buyer, 1)) })
			}
			racers.Wait()
			winner := r.Row(id).Reference
			for i, err := range answers {
				problem, _ := errors.AsType[*reply.Problem](err)
				if won := winner == fmt.Sprint(round, "-", i); won != (err == nil) || !won && (problem == nil || gjson.GetBytes(problem.Body(), "reference").Str != winner) {
					t.Fatalf("%q holds the order, and the answers are %v", winner, answers)
				}
			}
		}
	})
}

func TestAnOrderThatWasListedAsOverdueDoesNotExpireOnceItHasMoreTime(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		claimed, extended := r.reserve("ann", 1), r.reserve("bob", 1)
		r.Drain()
		r.expectClaimed(claimOf("1", "ann", 1), claimed) // at a worker whose clock is behind
		r.Pass(payWithin)
		_, err := r.ExtendOrder(ctx, saleID, extended, time.Now().Add(time.Hour))
		r.Must(err)
		_, err = r.Ledger.Change(ctx, saleID, []ledger.Change{
			{OrderID: claimed, To: sale.Expired, IfOverdue: true}, {OrderID: extended, To: sale.Expired, IfOverdue: true},
		}, true)
		r.Must(err)
		r.relay()
		r.ExpectSound(18)
	})
}

func TestTheBuyerSeesTheLatestDeadlineWhicheverCopyComesLast(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openReserving()
		id := r.reserve("ann", 1)
		r.Drain()
		copies := []sale.Order{r.Row(id).Order}
		r.expectClaimed(claimOf("1", "ann", 1), id)
		copies = append(copies, r.Row(id).Order)
		later := time.Now().Add(time.Hour).Truncate(time.Millisecond)
		if order, err := r.ExtendOrder(ctx, saleID, id, later); err != nil || !order.PayBy.IsZero() {
			t.Fatalf("a claimed order got the deadline %v, %v", order.PayBy, err)
		}
		r.relay()

		// Only the outbox tells Redis of this release.
		_, err := r.Ledger.Release(ctx, inSale("1"))
		r.Must(err)
		r.relay()
		for _, late := range copies {
			r.Must(r.Stock.Sale(saleID).Settle(ctx, []sale.Order{late}))
			r.expectUnclaimed(id, later)
		}

		r.expectClaimed(claimOf("1", "ann", 1), id)
		_, err = r.Recover(ctx, saleID)
		r.Must(err)
		r.Must(r.Release(ctx, inSale("1")))
		r.expectUnclaimed(id, later)
	})
}

func TestAShopMayExtendWhileItAnswersTheWebhook(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.Announce = true
		terms := backendtest.Terms(1)
		terms.PayWithin = payWithin
		r.Open(terms)
		id, inThreeDays := r.Buy("ann"), time.Now().Add(72*time.Hour).Truncate(time.Millisecond)
		for _, payBy := range []time.Time{inThreeDays, inThreeDays, time.Now().Add(time.Hour)} {
			if order, err := r.ExtendOrder(ctx, saleID, id, payBy); err != nil || !order.PayBy.Equal(inThreeDays) {
				t.Fatalf("got %v, %v", order.PayBy, err)
			}
		}
		r.expectRefused(claimOf("1", "ann", 1), reply.Conflict, "no checkout_url", "")
		r.Drain()
		r.move(id, sale.Confirmed)
		r.expireAfter(71 * time.Hour)
		r.expectUnclaimed(id, inThreeDays)
		r.ExpectSound(0)
		r.expireAfter(2 * time.Hour)
		r.ExpectSound(1)
		_, err := r.ExtendOrder(ctx, saleID, id, inThreeDays.Add(time.Hour))
		r.expectRefusal(err, reply.OrderClosed, "expired")
	})
}
