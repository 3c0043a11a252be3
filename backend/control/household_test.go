package control_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

func perHousehold(limit int64) func(*sale.Terms) {
	return func(terms *sale.Terms) { terms.PerHousehold = limit }
}

// marked gives a claim one mark for each letter. They must be in order.
func marked(claim request, letters string) request {
	claim.Marks = append([]string{}, strings.Split(letters, "")...)
	return claim
}

// expectRoomAt asks with a dry run whether a newcomer with these marks could claim one unit.
func (r rig) expectRoomAt(letters string, want bool) {
	r.T.Helper()
	buyer := fmt.Sprint("newcomer ", r.Status().Won)
	r.reserveIn(saleID, buyer, 1)
	dry := marked(claimOf("dry", buyer, 1), letters)
	dry.DryRun = true
	if _, err := r.claim(dry); want {
		r.Must(err)
	} else {
		r.expectRefusal(err, reply.HouseholdLimitReached, "per household")
	}
}

func (r rig) expectMarks(want int64) {
	r.T.Helper()
	if got := r.Database.Number(r.T, "SELECT COUNT(*) FROM flashgate_marks"); got != want {
		r.T.Fatalf("%d marks are stored, want %d", got, want)
	}
}

func (r rig) expectOver(claim request) {
	r.T.Helper()
	r.expectRefused(claim, reply.HouseholdLimitReached, "per household", "")
}

func TestAClaimsMarksFollowItUntilItIsPaid(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering(saleID, "SNK", "", perHousehold(1))
		anns, bobs := r.reserveIn(saleID, "ann", 1), r.reserveIn(saleID, "bob", 1)
		ann, bob := claimOf("1", "ann", 1), claimOf("2", "bob", 1)
		r.expectClaimed(marked(ann, "ap"), anns)
		r.expectOver(marked(bob, "bp"))
		r.expectHeld("2", 0)
		r.expectRoomAt("b", true)
		r.expectRoomAt("A", true)
		r.expectClaimed(marked(bob, "b"), bobs)

		r.expectOver(marked(bob, "a"))
		r.expectRoomAt("b", false)
		version := r.stored().Version
		r.expectClaimed(marked(ann, "ap"), anns)
		r.expectClaimed(ann, anns)
		if r.stored().Version != version {
			t.Error("a repeat changed the sale")
		}
		r.expectClaimed(marked(ann, "cp"), anns)
		if r.stored().Version == version {
			t.Error("a database that lost the new marks would not be noticed")
		}
		r.expectRoomAt("a", true)
		r.expectRoomAt("c", false)

		r.expectClaimed(replacing("1", claimOf("3", "ann", 1)), anns)
		r.expectRoomAt("c", false)
		r.expectOver(replacing("3", marked(claimOf("4", "ann", 1), "b")))
		r.expectClaimed(replacing("3", marked(claimOf("4", "ann", 1), "dp")), anns)
		r.expectRoomAt("c", true)
		r.expectClaimed(marked(bob, ""), bobs)
		r.expectRoomAt("b", true)
		r.expectClaimed(marked(bob, "b"), bobs)

		r.Must(r.end("4", sale.Paid))
		for _, letters := range []string{"dp", "b", "e", ""} {
			r.expectClaimed(marked(claimOf("4", "ann", 1), letters), anns)
			r.expectRoomAt("d", false)
		}
		r.expectMarks(3)
	})
}

func TestWhateverEndsAClaimFreesItsHousehold(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering(saleID, "SNK", "", perHousehold(2))
		refund := func(buyer, id string) error {
			_, err := r.Refund(ctx, inSale(buyer), sale.Refund{ID: id, Units: units{"SNK": 1}})
			return err
		}
		for buyer, end := range map[string]func(buyer, order string) error{
			"released":  func(buyer, _ string) error { return r.Release(ctx, wholeCart(buyer)) },
			"cancelled": func(buyer, _ string) error { return r.end(buyer, sale.Cancelled) },
			"emptied": func(buyer, _ string) error {
				_, err := r.claim(marked(cartOf(buyer, buyer, units{"socks": 1}), "a"))
				return err
			},
			"cancelled by staff": func(_, order string) error {
				_, err := r.ChangeOrder(ctx, saleID, order, sale.Cancelled)
				return err
			},
			"refunded": func(buyer, _ string) error {
				r.Must(errors.Join(r.end(buyer, sale.Paid), refund(buyer, "first")))
				r.expectRoomAt("a", true)
				r.expectMarks(1)
				return refund(buyer, "second")
			},
			"erased": func(buyer, _ string) error {
				r.Must(r.end(buyer, sale.Paid))
				_, err := r.EraseBuyer(ctx, buyer, false)
				r.Must(err)
				_, err = r.claim(marked(claimOf(buyer, buyer, 2), "a"))
				return err
			},
		} {
			t.Log(buyer)
			order := r.reserveIn(saleID, buyer, 2)
			r.expectClaimed(marked(claimOf(buyer, buyer, 2), "a"), order)
			r.expectRoomAt("a", false)
			r.Must(end(buyer, order))
			r.expectRoomAt("a", true)
			r.expectMarks(0)
		}

		old, refused := r.reserveIn(saleID, "old", 2), r.reserveIn(saleID, "refused", 1)
		r.expectClaimed(marked(claimOf("1", "old", 2), "a"), old)
		r.expectOver(marked(claimOf("2", "refused", 1), "a"))
		r.Drain()
		r.expireAfter(2 * payWithin)
		if r.expectMarks(1); r.Row(refused).State != sale.Expired {
			t.Errorf("the refused reservation is %s", r.Row(refused).State)
		}
		r.Must(r.end("1", sale.Paid))
		_, _, err := r.Ledger.EraseOld(ctx, time.Minute, ledger.Cursor{})
		r.Must(err)
		r.expectMarks(0)
	})
}

func TestEachSaleOfACartCountsItsOwnHouseholds(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering("caps", "CAP", "", perHousehold(2))
		r.openOffering(saleID, "SNK", "", perHousehold(1))
		r.openOffering("free", "PIN", "")
		var anns, bobs []string
		for _, id := range []string{"caps", "free", saleID} {
			anns, bobs = append(anns, r.reserveIn(id, "ann", 1)), append(bobs, r.reserveIn(id, "bob", 1))
		}
		all := units{"CAP": 1, "PIN": 1, "SNK": 1}
		r.expectCart(marked(cartOf("1", "ann", all), "a"), anns...)
		r.expectOver(marked(cartOf("2", "bob", all), "a"))
		r.expectHeld("2", 0)
		r.expectMarks(2)
		r.expectCart(marked(cartOf("2", "bob", units{"CAP": 1, "PIN": 1}), "a"), bobs[:2]...)

		// A claim counts against itself, and keeps its marks when it grows.
		r.reserveIn(saleID, "ann", 1)
		r.expectOver(cartOf("1", "ann", units{"SNK": 2}))
		r.expectHeld("1", 3)
	})
}

func TestNoOrderOfClaimsTakesAChainPastTheLimit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering(saleID, "SNK", "", perHousehold(3))
		chain := []string{"ab", "bc", "cd", "de"}
		for _, link := range chain {
			r.reserveIn(saleID, link, 1)
		}
		random := rand.New(rand.NewPCG(25, 0))
		for range 12 {
			random.Shuffle(len(chain), func(i, j int) { chain[i], chain[j] = chain[j], chain[i] })
			for _, link := range chain[:3] {
				_, err := r.claim(marked(claimOf(link, link, 1), link))
				r.Must(err)
			}
			r.expectOver(marked(claimOf(chain[3], chain[3], 1), chain[3]))
			r.ExpectSound(96)
			for _, link := range chain {
				r.Must(r.Release(ctx, inSale(link)))
			}
		}

		for _, link := range chain {
			_, err := r.claim(marked(claimOf(link, link, 1), link[:1]))
			r.Must(err)
		}
		r.Database.Exec(t, "INSERT INTO flashgate_marks (order_id, mark, sale_id) SELECT id, SUBSTR(buyer_id, 2), sale_id FROM flashgate_orders")
		audit, err := r.Audit(ctx, saleID)
		if r.Must(err); len(audit.Mismatches) != 1 || !strings.Contains(audit.Mismatches[0], "holds 4 units, and per_household is 3") {
			t.Errorf("the audit found %q", audit.Mismatches)
		}
	})
}

func TestRacingClaimsOfOneHouseholdGetExactlyItsUnits(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering(saleID, "SNK", "", perHousehold(2))
		for _, home := range []string{"x", "y", "z"} {
			claims := make([]request, 12)
			for i := range claims {
				buyer := fmt.Sprint(home, i)
				r.reserveIn(saleID, buyer, 1)
				claims[i] = []request{claimOf(buyer, buyer, 1), cartOf(buyer, buyer, units{"SNK": 1})}[i%2]
				// Some have claimed under other marks, and race to change them.
				if claims[i].Marks = []string{buyer}; i%3 == 0 {
					_, err := r.claim(claims[i])
					r.Must(err)
				}
				claims[i].Marks = []string{home, buyer}
			}
			r.Drain()
			results := make([]error, len(claims))
			var racers sync.WaitGroup
			for i := range claims {
				racers.Go(func() { _, results[i] = r.claim(claims[i]) })
			}
			racers.Wait()
			refusals := slices.DeleteFunc(results, func(err error) bool { return err == nil })
			for _, err := range refusals {
				r.expectRefusal(err, reply.HouseholdLimitReached, "limited to 2")
			}
			if len(refusals) != len(claims)-2 {
				t.Fatalf("%d of %d claims were refused", len(refusals), len(claims))
			}
		}
		r.ExpectSound(64)
	})
}

func TestHouseholdsOutlastTheLossOfRedis(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r rig) {
		r.openOffering(saleID, "SNK", "", perHousehold(1))
		order, ann := r.reserveIn(saleID, "ann", 1), claimOf("1", "ann", 1)
		r.expectClaimed(marked(ann, "a"), order)
		r.redis("FLUSHALL")
		r.reconcile()
		r.expectCart(marked(ann, "a"), order)
		r.expectRefused(marked(ann, "b"), reply.Unavailable, "being recovered", "")
		r.mend()
		r.expectRoomAt("a", false)
		if needs := r.Status().Needs; !strings.Contains(needs, "per_household") {
			t.Errorf("the sale needs only %q", needs)
		}
	})
}
