package control

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	// leaseFor is how long a worker that dies in a rebuild keeps the others from it. Each page renews the lease.
	leaseFor = 5 * time.Second
	// stalledAfter is when a page is given up, so that a database that hangs is noticed.
	stalledAfter = 30 * time.Second
	// maxSilentNames bounds the nodes that a sale's record of its recovery names.
	maxSilentNames = 10
)

// authority says who has asked for a rebuild. Only an operator can accept a database that is behind.
type authority bool

const (
	byWorker   authority = false
	byOperator authority = true
)

// rebuilder stores what only Redis or a journal has of one stopped sale, and fills a new epoch from the database.
type rebuilder struct {
	*Control
	id      string
	inRedis *stock.Sale
	call    RollCall
	by      authority
	holder  string
	stalled *time.Timer

	hasRaffle   bool
	basePrice   string
	epoch       int64 // the database's
	latestEpoch int64 // that Redis, a backend or a journal has seen
	done        Recovery
}

func (c *Control) rebuild(ctx context.Context, id string, call RollCall, by authority) (Recovery, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &rebuilder{Control: c, id: id, inRedis: c.Stock.Sale(id), call: call, by: by, holder: rand.Text(), stalled: time.AfterFunc(stalledAfter, cancel)}
	defer r.stalled.Stop()
	defer func() { _ = r.inRedis.Lease(ctx, r.holder, 0) }()
	for _, step := range []func(context.Context) error{r.begin, r.salvage, r.fence, r.refill, r.reopen} {
		if err := step(ctx); errors.Is(err, stock.ErrFenced) || errors.Is(err, ledger.ErrFenced) {
			return r.done, ErrOvertaken
		} else if err != nil {
			return r.done, err
		}
	}
	return r.done, nil
}

func (r *rebuilder) renew(ctx context.Context) error {
	r.stalled.Reset(stalledAfter)
	return r.inRedis.Lease(ctx, r.holder, leaseFor)
}

// holdsCall fails if Redis may have lost what the journals handed in.
func (r *rebuilder) holdsCall(ctx context.Context) error {
	name, err := r.inRedis.RollCall(ctx)
	if err == nil && name != r.call.names[r.id] {
		return ErrOvertaken
	}
	return err
}

func (r *rebuilder) mayRebuild(s *ledger.Sale) bool {
	return s.Stopped.MendsItself() || s.Stopped != "" && r.by == byOperator
}

func (r *rebuilder) begin(ctx context.Context) error {
	if err := r.renew(ctx); err != nil {
		return err
	}
	stored, err := r.Ledger.Sale(ctx, r.id)
	if err != nil {
		return err
	} else if !r.mayRebuild(&stored) {
		return ErrOvertaken
	}
	r.epoch, r.hasRaffle = stored.Epoch, stored.Terms.Raffle != nil
	return r.holdsCall(ctx)
}

// salvage looks in the stream and in the orders hash, since Redis may have lost either. The journals' orders come last,
// so that those of a deposed master get only the units that are left.
func (r *rebuilder) salvage(ctx context.Context) error {
	stamp, err := r.inRedis.Stamp(ctx)
	if err != nil {
		return err
	}
	r.latestEpoch = max(stamp.Epoch, stamp.SeenEpoch)
	// What Redis holds of an older epoch was given up at the recovery that ended that epoch.
	if stamp.Epoch == 0 || stamp.Epoch >= r.epoch {
		if err := r.salvageOwn(ctx); err != nil {
			return err
		}
	}
	return r.eachFound(ctx, r.id, func(entries []stock.Entry) error {
		for i := range entries {
			r.latestEpoch = max(r.latestEpoch, entries[i].Epoch)
		}
		if r.latestEpoch > r.epoch && r.by == byWorker {
			return errors.Join(r.stopUnless(ctx, r.id, sale.DatabaseBehind, nil), ErrOvertaken)
		}
		return r.keep(ctx, ordersOf(entries))
	})
}

func (r *rebuilder) salvageOwn(ctx context.Context) error {
	if err := r.inRedis.EachEntry(ctx, pageSize, func(batch stock.Batch) error { return r.keep(ctx, batch.Orders) }); err != nil {
		return err
	}
	return eachRecord(ctx, r.inRedis, sale.MaxStock*sale.MaxVariants, func(ids []string, records map[string]stock.Record) error {
		var missing []sale.Order
		for _, id := range ids {
			// An order that was stored once can be missing only from a database that is behind. In a raffle a closed one
			// matters too, since it shows that its entry has had its turn.
			if record, found := records[id]; record.Unstored || found && r.by == byOperator && (record.State.Live() || r.hasRaffle) {
				missing = append(missing, record.Order)
			}
		}
		return r.keep(ctx, missing)
	})
}

func (r *rebuilder) keep(ctx context.Context, orders []sale.Order) error {
	if len(orders) > 0 {
		stored, err := r.storeLate(ctx, r.id, r.epoch, orders)
		if r.done.Salvaged += stored.New; err != nil {
			return err
		}
	}
	return r.renew(ctx)
}

// fence begins the next epoch in the database, which then takes no order of an earlier one from the stream.
func (r *rebuilder) fence(ctx context.Context) error {
	if err := r.holdsCall(ctx); err != nil {
		return err
	}
	fenced, err := r.Ledger.Update(ctx, r.id, func(s *ledger.Sale) error {
		if s.Epoch != r.epoch || !r.mayRebuild(s) {
			return ErrOvertaken
		}
		s.Epoch, s.Seeded, s.Stopped = max(s.Epoch, r.latestEpoch)+1, true, sale.Rebuilding
		if r.by == byOperator {
			s.Version = max(s.Version, r.Versions.Seen(r.id), r.Now().UnixMicro())
			s.Vouched, s.Recovery.Losses = s.Version, nil
		}
		return nil
	})
	r.epoch, r.done.Epoch, r.basePrice = fenced.Epoch, fenced.Epoch, fenced.Terms.BasePrice()
	return err
}

// refill copies the database's orders. One that changes meanwhile has an outbox row, which waits until the epoch opens.
func (r *rebuilder) refill(ctx context.Context) error {
	if err := r.inRedis.Begin(ctx, r.epoch); err != nil {
		return err
	}
	_ = r.Stock.List(ctx, r.id) // the list may be on a node that is down, and the worker's sweep keeps it too
	return r.Ledger.EachPage(ctx, r.id, ledger.Page{Limit: pageSize}, func(rows []ledger.Order) error {
		orders := make([]sale.Order, len(rows))
		for i := range rows {
			if orders[i] = rows[i].Order; orders[i].UnitPrice == r.basePrice {
				orders[i].UnitPrice = ""
			}
		}
		r.done.Orders += len(orders)
		return errors.Join(r.inRedis.Restore(ctx, r.epoch, orders), r.renew(ctx))
	})
}

func (r *rebuilder) reopen(ctx context.Context) error {
	silent := slices.Compact(slices.Sorted(maps.Values(r.call.silent)))
	reopened, err := r.Ledger.Update(ctx, r.id, func(s *ledger.Sale) error {
		if s.Epoch != r.epoch || s.Stopped != sale.Rebuilding {
			return ErrOvertaken
		}
		s.Stopped, s.OrderCount = "", int64(r.done.Orders)
		s.Recovery.EndedAt, s.Recovery.Salvaged = r.Now().UTC().Truncate(time.Millisecond), r.done.Salvaged
		s.Recovery.Silent = silent[:min(len(silent), maxSilentNames)]
		r.advance(s, s.Revision)
		return r.push(ctx, s, false)
	})
	if cause := reopened.Recovery.Cause; err == nil && r.by == byWorker && (cause != sale.Restarted || r.done.Salvaged > 0) {
		r.Stock.Redis.Metrics.Recoveries.Inc()
		r.Log.Warn("a sale is recovered, and sells again", zap.String("sale", r.id), zap.String("reason", cause.Describe()),
			zap.Int("orders", r.done.Orders), zap.Int("salvaged", r.done.Salvaged), zap.Duration("took", reopened.Recovery.EndedAt.Sub(reopened.Recovery.StoppedAt)))
	}
	return err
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
