package control

import (
	"context"
	"errors"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// Claim gives a reference the reservations that pay for a cart, and returns them. The database alone decides it.
func (c *Control) Claim(ctx context.Context, saleID string, claim sale.Claim) ([]ledger.Order, error) {
	witnessed := c.witnessed(ctx, saleID)
	done, err := c.Ledger.Claim(ctx, saleID, claim, witnessed)
	if problem, refused := errors.AsType[*reply.Problem](err); refused && problem.Code != reply.Conflict && problem.Code != reply.Unavailable {
		// A worker may also have stored the buyer's order since that refusal, so the claim is tried again in any case.
		if err := c.storeBacklogOf(ctx, saleID, claim.Buyer); err != nil {
			return nil, err
		}
		done, err = c.Ledger.Claim(ctx, saleID, claim, witnessed)
	}
	if err != nil {
		return nil, refusal(err)
	}
	c.showAtOnce(ctx, saleID, done.Rescheduled...)
	return done.Orders, nil
}

// storeBacklogOf fails if Redis cannot tell whether the buyer has an order that the database lacks.
func (c *Control) storeBacklogOf(ctx context.Context, saleID, buyer string) error {
	stored, err := c.Sale(ctx, saleID)
	if err != nil || c.Archived(stored.Head) {
		return err
	}
	if err := c.refuseIfInDoubt(ctx, &stored); err != nil {
		return err
	}
	receipts, err := c.Stock.Sale(saleID).FindOrdersOf(buyer)
	for i := 0; err == nil && i < len(receipts); i++ {
		if receipts[i].State == sale.Queued {
			err = c.ensureStored(ctx, saleID, receipts[i].ID)
		}
	}
	return err
}

// Release gives a reference's reservations back to their buyer, with the deadline that they had.
func (c *Control) Release(ctx context.Context, saleID, reference string) error {
	released, err := c.Ledger.Release(ctx, saleID, reference)
	if err == nil {
		c.showAtOnce(ctx, saleID, released...)
	}
	return refusal(err)
}

// EndCheckout is ChangeOrder for all of a reference's orders.
func (c *Control) EndCheckout(ctx context.Context, saleID, reference string, to sale.OrderState) ([]ledger.Order, error) {
	orders, err := c.Ledger.EndCheckout(ctx, saleID, reference, to)
	if err != nil {
		return nil, refusal(err)
	}
	c.showAtOnce(ctx, saleID, orders...)
	return orders, nil
}

// ExtendOrder gives an order more time to be paid.
func (c *Control) ExtendOrder(ctx context.Context, saleID, orderID string, payBy time.Time) (ledger.Order, error) {
	if err := c.ensureStored(ctx, saleID, orderID); err != nil {
		return ledger.Order{}, err
	}
	order, err := c.Ledger.Extend(ctx, saleID, orderID, payBy)
	if err == nil {
		c.showAtOnce(ctx, saleID, order)
	}
	return order, refusal(err)
}
