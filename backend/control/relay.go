package control

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/metrics"
	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// relayPause is how long the changes of a sale that Redis cannot take stay out of the way of other sales.
const relayPause = 500 * time.Millisecond

var errOutOfTurn = errors.New("another worker has relayed meanwhile, or Redis has forgotten a relay")

// Relay copies one page of changed orders from the outbox to Redis, and reports whether there may be more.
func (c *Control) Relay(ctx context.Context) (more bool, err error) {
	due, err := c.Ledger.DueForRedis(ctx, pageSize)
	bySale := map[string][]ledger.Message{}
	for _, message := range due {
		bySale[message.Order.SaleID] = append(bySale[message.Order.SaleID], message)
	}
	for saleID, messages := range bySale {
		relayErr := c.relay(ctx, saleID, messages)
		if errors.Is(relayErr, errOutOfTurn) {
			relayErr = c.Replay(ctx, saleID) // the messages come round again
		}
		if relayErr != nil {
			err = errors.Join(err, c.postpone(ctx, saleID, messages, relayErr))
		}
	}
	return err == nil && len(due) == pageSize, err
}

func (c *Control) relay(ctx context.Context, saleID string, messages []ledger.Message) error {
	var orders []sale.Order
	var erased []raffle.Entry
	var hasStraggler bool
	for _, message := range messages {
		hasStraggler = hasStraggler || message.Event == ledger.StragglerErased
		if message.Outcome != nil {
			erased = append(erased, message.Outcome.Entry)
		} else if !message.Moot() {
			orders = append(orders, message.Order.Order)
		}
	}
	// Read before the lock is taken, which on SQLite would keep all sales waiting for a Redis that is away.
	inRedis := c.Stock.Sale(saleID)
	stamp, err := inRedis.Stamp(ctx)
	if err == nil {
		err = inRedis.EraseEntries(ctx, erased)
	}
	if err != nil {
		return err
	}
	return c.Ledger.Relay(ctx, saleID, messages, func(head ledger.Head) (int64, error) {
		switch {
		case !stamp.Ready() || stamp.Epoch != head.Epoch:
			return 0, stock.ErrMissing
		case stamp.Relayed < head.Relayed:
			return 0, errOutOfTurn
		}
		err := inRedis.Relay(ctx, stamp.Epoch, stamp.Relayed, stamp.Relayed+1, orders)
		if errors.Is(err, stock.ErrFenced) {
			err = errOutOfTurn
		} else if err == nil && hasStraggler {
			// The journal that brought a straggler can tell only now that it is stored.
			err = c.Stock.AskForScrub(ctx)
		}
		return stamp.Relayed + 1, err
	})
}

// postpone returns cause, unless the messages are no longer needed: a refund can come long after the sale has left Redis.
func (c *Control) postpone(ctx context.Context, saleID string, messages []ledger.Message, cause error) error {
	if stored, err := c.Ledger.Sale(ctx, saleID); err == nil && c.Archived(stored.Head) {
		return c.Ledger.Drop(ctx, messages)
	}
	return errors.Join(cause, c.Ledger.Postpone(ctx, messages, relayPause))
}

// Replay sends Redis again the relays that it has forgotten, if there are any. Its cost depends only on those.
func (c *Control) Replay(ctx context.Context, saleID string) error {
	// The database is read first. It notes a relay only after Redis has it, so a Redis that is behind has forgotten.
	stored, err := c.Ledger.Sale(ctx, saleID)
	if err != nil {
		return err
	}
	inRedis := c.Stock.Sale(saleID)
	stamp, err := inRedis.Stamp(ctx)
	if err != nil || !stamp.Ready() || stamp.Epoch != stored.Epoch {
		return err
	}
	replayed := 0
	defer func() {
		if replayed > 0 {
			c.Stock.Redis.Metrics.Repairs.WithLabelValues(string(metrics.ForgottenChange)).Add(float64(replayed))
			c.Log.Warn("Redis had forgotten changes of orders, and has been given them again", zap.String("sale", saleID), zap.Int("orders", replayed))
		}
	}()
	for at := stamp.Relayed; at < stored.Relayed; {
		run, err := c.Ledger.RelayedAfter(ctx, saleID, at, pageSize)
		if err != nil || run.Last == 0 {
			return err
		}
		if err := inRedis.Relay(ctx, stamp.Epoch, at, run.Last, run.Orders); errors.Is(err, stock.ErrFenced) {
			return nil // another worker is replaying
		} else if err != nil {
			return err
		}
		at, replayed = run.Last, replayed+len(run.Orders)
	}
	return nil
}
