package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/rules"
)

// errEndedEarly keeps a raffle from closing, which would tell winners that they have lost.
var errEndedEarly = errors.New("the sale has ended before all winners had their orders; extend it to serve them, or pause it to call the raffle off")

// serving is what a raffler remembers between its steps. It is dropped whenever Redis may have lost a winner's order.
type serving struct {
	epoch int64
	// awaited is how many orders the database must have before it can tell who has been served.
	awaited int64
	list    *raffle.List
	returns int64 // the sale's, when the list last got back what it had set aside
	rate    rules.Rate
	pace    *stock.Pace
}

// serve gives the units that are left to the next entries on the list.
func (r *Raffler) serve(ctx context.Context, status *sale.Status, stored ledger.Raffle) (time.Duration, error) {
	if err := r.prepareList(ctx, status, stored); err != nil || r.serving.list == nil {
		return shortPause, err
	}
	if status.Returns != r.serving.returns {
		r.serving.returns = status.Returns
		r.serving.list.PutBack()
	}
	remaining := map[string]int64{}
	for i, variant := range status.Terms.Variants {
		remaining[variant.ID] = status.Stocks[i].Remaining
	}
	next, wanted := r.serving.list.Next(remaining, pageSize), r.serving.list.Wanted()
	if len(next) == 0 && stored.Phase == sale.Serving {
		return goOn, r.Ledger.NoteServed(ctx, r.id)
	}
	if err := r.show(ctx, status, stored, func(variant string) bool { return wanted[variant] }); err != nil || len(next) == 0 || status.Paused {
		return longPause, err
	}
	if status.Ended {
		return longPause, errEndedEarly
	}
	if rate := status.Terms.Raffle.Rate; rate != r.serving.rate {
		r.serving.rate, r.serving.pace = rate, r.Stock.Pace("raffle:"+r.id, rate)
	}
	return r.award(ctx, status, next[:r.serving.pace.Take(ctx, int64(len(next)))])
}

func (r *Raffler) prepareList(ctx context.Context, status *sale.Status, stored ledger.Raffle) error {
	if r.serving.epoch != status.Epoch {
		r.serving = serving{epoch: status.Epoch, awaited: status.Won}
	} else if r.serving.list != nil {
		return nil
	}
	if head, err := r.Ledger.Sale(ctx, r.id); err != nil || head.OrderCount < r.serving.awaited {
		return err
	}
	packed, err := r.publish(ctx, stored)
	if err != nil {
		return err
	}
	text, err := raffle.Unpack(packed)
	if err != nil {
		return err
	}
	draw, drawErr := raffle.ParseDraw(text)
	served, servedErr := r.Ledger.Served(ctx, r.id)
	if err := cmp.Or(drawErr, servedErr); err != nil {
		return err
	}
	r.serving.list = draw.List(served)
	return nil
}

// award may be repeated after a lost answer, since an entry's order has a fixed id. An entrant who has used up the
// allowance on a released variant is passed over, until some order gives units back.
func (r *Raffler) award(ctx context.Context, status *sale.Status, numbers []int64) (time.Duration, error) {
	if len(numbers) == 0 {
		return shortPause, nil
	}
	found, err := r.Ledger.Entries(ctx, r.id, numbers)
	if err != nil {
		return 0, err
	}
	var winners []raffle.Entry
	for _, number := range numbers {
		if e := found[number]; e != nil {
			winners = append(winners, e.Entry)
		} else {
			r.serving.list.Remove(number) // its row was deleted by hand
		}
	}
	if len(winners) == 0 {
		return shortPause, nil
	}
	outcomes, err := r.inRedis.Award(status, winners)
	if err != nil {
		// Some of them may have their orders, and would keep others from units that they no longer wait for.
		r.serving = serving{}
		return 0, err
	}
	pause := shortPause
	for i, outcome := range outcomes {
		switch outcome {
		case stock.Accepted, stock.Repeated:
			r.serving.list.Remove(winners[i].Number)
		case stock.BuyerLimitReached:
			r.serving.list.SetAside(winners[i].Number)
		}
	}
	if len(numbers) == pageSize && outcomes[len(outcomes)-1] == stock.Accepted {
		pause = goOn
	}
	return pause, nil
}
