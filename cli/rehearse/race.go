package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"

	"flashgate/admin/client"
	"flashgate/internal/reply"
)

const (
	// People click within this time of a sale's start. Scripts know the time better, and ask at the start itself.
	clickWithin = time.Second
	// retryEarly is the wait of a buyer whose request came just before the start.
	retryEarly = 10 * time.Millisecond
)

// rehearseRace sends the people and the scripts at a sale without a room, to show what a room changes.
func (s Stage) rehearseRace(ctx context.Context, plan Plan, crowd Crowd, created client.Sale) (*Report, error) {
	c := newCrowdOf(newRush(crowd, plainSteps), Habits{OwnAddresses: s.TrustsCrowd})
	defer c.client.CloseIdleConnections()
	if err := c.awaitSale(ctx); err != nil {
		return nil, err
	}
	start, err := s.startIn(ctx, created, 2*settling)
	if err != nil {
		return nil, err
	}

	racers, running := errgroup.WithContext(ctx)
	enter := func(kind Kind, name string, from netip.Addr, at time.Time) {
		c.record.arrive(kind)
		w := c.newWaiter(kind, name, from)
		racers.Go(func() error { return w.race(running, at) })
	}
	for script := range plan.Scripts {
		from := c.newAddress()
		for account := range AccountsPerScript {
			enter(Script, fmt.Sprintf("%d-%d", script+1, account+1), from, start)
		}
	}
	for person := range plan.Buyers {
		enter(Person, fmt.Sprint(person+1), c.newAddress(), start.Add(rand.N(clickWithin)))
	}
	if err := cmp.Or(racers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	c.record.Took = time.Since(start)

	report, err := s.reportOn(ctx, c, created.ID, plan)
	if err != nil {
		return nil, err
	}
	report.Scripts, report.Groups = plan.Scripts, c.Shares()
	return report, nil
}

// reportOn has the winners of a crowd that has finished ask again, and holds what all were told against the books.
func (s Stage) reportOn(ctx context.Context, c *RoomCrowd, saleID string, plan Plan) (*Report, error) {
	if err := c.recheck(ctx); err != nil {
		return nil, err
	}
	kept, err := s.readBooks(ctx, saleID, plan.Stock)
	if err != nil {
		return nil, err
	}
	return newReport(saleID, plan, c.record, kept), nil
}

// race tries to buy at the given time. For the shares, each buyer who tried counts as one place.
func (w *waiter) race(ctx context.Context, at time.Time) error {
	for wait := time.Until(at); ; wait = retryEarly {
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		outcome, err := w.order(ctx)
		if err != nil {
			return err
		}
		if outcome != reply.NotStarted.String() {
			w.crowd.line.locked(func() { w.place.taken, w.place.won = at, madeOrder(outcome) })
			return nil
		}
		if time.Since(at) > w.crowd.RetryFor {
			return fmt.Errorf("%s after the sale's start, a gateway still answered %s", w.crowd.RetryFor, outcome)
		}
	}
}
