package control

import (
	"context"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
)

// RetryParked sends the events of all parked orders again, and counts those orders. One that is parked anew
// meanwhile is not met twice.
func (c *Control) RetryParked(ctx context.Context, saleID string) (retried int, err error) {
	err = c.eachParked(ctx, saleID, func(orders []ledger.Order) error {
		ids := make([]string, len(orders))
		for i := range orders {
			ids[i] = orders[i].ID
		}
		retried += len(ids)
		return c.Ledger.Retry(ctx, saleID, ids...)
	})
	if err != nil {
		return retried, err
	}
	losses, err := c.Ledger.RetryLosses(ctx, saleID)
	return retried + losses, err
}

// CancelParked cancels the parked orders that the shop never took. It leaves those that were paid or closed all the same.
// It also gives up a raffle's parked losses.
func (c *Control) CancelParked(ctx context.Context, saleID string) (cancelled, left int, err error) {
	err = c.eachParked(ctx, saleID, func(orders []ledger.Order) error {
		changes := make([]ledger.Change, len(orders))
		for i := range orders {
			changes[i] = ledger.Change{OrderID: orders[i].ID, From: sale.Queued, To: sale.Cancelled}
		}
		results, err := c.Ledger.Change(ctx, saleID, changes, c.Announce)
		for i := range results {
			if results[i].Moved {
				cancelled++
			} else {
				left++
			}
		}
		return err
	})
	if err == nil {
		err = c.Ledger.DropLosses(ctx, saleID)
	}
	return cancelled, left, err
}

func (c *Control) eachParked(ctx context.Context, saleID string, visit func([]ledger.Order) error) error {
	if _, err := c.Sale(ctx, saleID); err != nil {
		return err
	}
	return refusal(c.Ledger.EachPage(ctx, saleID, ledger.Page{Parked: true, Limit: pageSize}, visit))
}
