package control

import (
	"cmp"
	"context"
	"errors"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Recovery is what Recover did.
type Recovery struct {
	Epoch    int64 `json:"epoch"`
	Orders   int   `json:"orders"`   // copied from the database into Redis
	Salvaged int   `json:"salvaged"` // that only Redis had, and that were stored first
}

// Recover rebuilds a sale in Redis from the database, under a new epoch. The sale is stopped meanwhile, and
// stays so if this fails; running it again is safe.
func (c *Control) Recover(ctx context.Context, id string) (done Recovery, err error) {
	stopped, stamp, err := c.stopForRecovery(ctx, id)
	if err != nil {
		return done, refusal(err)
	}
	// What Redis holds of an older epoch was given up at the recovery that ended that epoch.
	if stamp.Epoch == 0 || stamp.Epoch >= stopped.Epoch {
		if done.Salvaged, err = c.salvage(ctx, id, stopped.Epoch); err != nil {
			return done, err
		}
	}
	fenced, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if s.Epoch != stopped.Epoch {
			return errOvertaken
		}
		s.Epoch, s.Seeded = max(s.Epoch, stamp.Epoch)+1, true
		return nil
	})
	if err != nil {
		return done, err
	}
	done.Epoch = fenced.Epoch
	if done.Orders, err = c.rebuild(ctx, id, fenced.Epoch); err != nil {
		return done, err
	}
	_, err = c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if s.Epoch != fenced.Epoch {
			return errOvertaken
		}
		s.Stopped, s.OrderCount = "", int64(done.Orders)
		c.advance(s, s.Revision)
		return c.push(ctx, s, false)
	})
	return done, refusal(err)
}

var errOvertaken = reply.New(reply.Conflict, "Another recovery of this sale has taken over.")

func (c *Control) stopForRecovery(ctx context.Context, id string) (stopped ledger.Sale, stamp sale.Stamp, err error) {
	if _, err := c.Sale(ctx, id); err != nil {
		return stopped, stamp, err
	}
	stopped, err = c.Ledger.Update(ctx, id, func(s *ledger.Sale) error {
		if c.Archived(s.Head) {
			return reply.Newf(reply.Conflict, "Sale %s is finished and archived; there is nothing to recover.", id)
		}
		s.Stopped = cmp.Or(s.Stopped, "a recovery has begun and not finished")
		inRedis := c.Stock.Sale(id)
		if stamp, err = inRedis.Stamp(ctx); err != nil || stamp.Epoch == 0 {
			return err
		}
		return inRedis.Stop(ctx, stamp.Epoch, s.Stopped)
	})
	return stopped, stamp, err
}

// salvage stores the orders that only Redis has. It looks in the stream and in the orders hash, since Redis
// may have lost either.
func (c *Control) salvage(ctx context.Context, id string, epoch int64) (salvaged int, err error) {
	keep := func(orders []sale.Order) error {
		stored, err := c.Ledger.Store(ctx, ledger.Intake{SaleID: id, Epoch: epoch, Orders: orders, Announce: c.Announce})
		salvaged += stored.New
		if errors.Is(err, ledger.ErrFenced) {
			return errOvertaken
		}
		return err
	}
	inRedis := c.Stock.Sale(id)
	if err := inRedis.EachEntry(ctx, pageSize, func(batch stock.Batch) error { return keep(batch.Orders) }); err != nil {
		return salvaged, err
	}
	err = eachRecord(ctx, inRedis, sale.MaxStock*sale.MaxVariants, func(ids []string, records map[string]stock.Record) error {
		var live []sale.Order
		for _, id := range ids {
			if records[id].State.Live() {
				live = append(live, records[id].Order)
			}
		}
		return keep(live)
	})
	return salvaged, err
}

// eachRecord shows visit a sale's first count orders in Redis, a page at a time.
func eachRecord(ctx context.Context, inRedis *stock.Sale, count int64, visit func([]string, map[string]stock.Record) error) error {
	for seen := int64(0); seen < count; seen += pageSize {
		ids, err := inRedis.Winners(ctx, seen, min(pageSize, count-seen))
		if err != nil || len(ids) == 0 {
			return err
		}
		records, err := inRedis.Records(ctx, ids)
		if err != nil {
			return err
		}
		if err := visit(ids, records); err != nil {
			return err
		}
	}
	return nil
}

// rebuild fills a new epoch. An order that changes meanwhile has an outbox row, which waits until the epoch opens.
func (c *Control) rebuild(ctx context.Context, id string, epoch int64) (restored int, err error) {
	inRedis := c.Stock.Sale(id)
	if err := inRedis.Begin(ctx, epoch); err != nil {
		return 0, err
	}
	_ = c.Stock.List(ctx, id) // the list may be on a node that is down, and the worker's sweep keeps it too
	err = c.Ledger.EachPage(ctx, id, ledger.Page{Limit: pageSize}, func(rows []ledger.Order) error {
		orders := make([]sale.Order, len(rows))
		for i := range rows {
			orders[i] = rows[i].Order
		}
		restored += len(orders)
		return inRedis.Restore(ctx, epoch, orders)
	})
	if errors.Is(err, stock.ErrFenced) {
		err = errOvertaken
	}
	return restored, err
}
