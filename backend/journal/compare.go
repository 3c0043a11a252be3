package journal

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	// pageSize is about how many orders one command asks for.
	pageSize = 500
	// wholeEvery is how often all of a sale's orders are compared although nothing suggests that Redis has lost any.
	wholeEvery = 30 * time.Second
)

// comparison is the latest one that covered all of a sale's orders.
type comparison struct {
	server   string
	epoch    int64
	at       time.Time
	handedIn bool
	stopped  bool // or not in Redis
}

// compare drops the orders that are stored, hands Redis those that it lacks, and notes both in the journal's report. It
// reports whether every order has been compared since the latest request for a scrub.
func (j *Journals) compare(ctx context.Context, of *journal) (upToDate bool) {
	of.report.Unreached, of.report.HandedIn, upToDate = nil, nil, true
	for saleID, s := range of.shelves() {
		c := &comparer{Journals: j, of: of, saleID: saleID, shelf: s, inRedis: j.stock.Sale(saleID)}
		if err := c.run(ctx); err != nil && ctx.Err() == nil {
			of.report.Unreached = append(of.report.Unreached, saleID)
			j.sparse.Warn("could not compare the journal with Redis", zap.String("sale", saleID), zap.Error(err))
		}
		if c.handed > 0 {
			// This is no warning, since a rehearsal that has just been deleted leaves such orders too.
			j.log.Info("Redis lacks orders of the journal, which has handed them in", zap.String("sale", saleID), zap.Int("orders", c.handed))
		}
		upToDate = upToDate && s.compared.at.After(j.asked.heard)
		if s.compared.handedIn {
			of.report.HandedIn = append(of.report.HandedIn, saleID)
		}
		if len(c.emptied) == 0 {
			continue
		}
		slices.Sort(c.emptied)
		if err := of.file.delete(c.emptied); err != nil {
			j.sparse.Warn("could not delete stored orders from the journal", zap.Error(err))
			continue
		}
		of.dropRows(saleID, s, c.emptied)
	}
	return upToDate
}

// comparer compares one sale of one journal, once.
type comparer struct {
	*Journals
	of      *journal
	saleID  string
	shelf   *shelf
	inRedis *stock.Sale

	emptied []int64 // the rows whose orders are all stored
	handed  int
}

// run asks for few orders while Redis is the one that had them all: the newest, which it would lose first, and the
// oldest, which are stored first. So a long backlog costs no more than a short one.
func (c *comparer) run(ctx context.Context) error {
	stamp, server, err := c.inRedis.Check(ctx)
	if err != nil {
		return err
	}
	if stamp.Epoch > 0 && !stamp.Ready() && !stamp.Moved {
		return nil // a worker is rebuilding the sale, and has heard the journals for that
	}
	rows, last := c.of.rowsOf(c.shelf), &c.shelf.compared
	if server == last.server && stamp.Epoch == last.epoch && time.Since(last.at) < c.wholeEvery() && last.at.After(c.asked.heard) {
		if lacks, err := c.dropOldest(ctx, rows); err != nil || !lacks {
			return err
		}
	}
	// An error must not leave the comparison looking recent.
	*last = comparison{}
	for page := range pages(rows) {
		if _, err := c.page(ctx, page); err != nil {
			return err
		}
	}
	last.server, last.epoch, last.at, last.stopped = server, stamp.Epoch, time.Now(), !stamp.Selling()
	return nil
}

// dropOldest goes on for as long as it finds orders that are stored. It gives up when Redis lacks one.
func (c *comparer) dropOldest(ctx context.Context, rows []*row) (lacks bool, _ error) {
	if oldest, newest := rows[0].ids, rows[len(rows)-1].ids; len(oldest) > 0 && len(newest) > 0 {
		ends, err := c.inRedis.Trace(ctx, []string{oldest[0].String(), newest[len(newest)-1].String()})
		if lacks := slices.Contains(ends, stock.Lacking); err != nil || lacks || !isDone(ends[0]) && !isDone(ends[1]) {
			return lacks, err
		}
	}
	for page := range pages(rows) {
		traced, err := c.page(ctx, page)
		if lacks := slices.Contains(traced, stock.Lacking); err != nil || lacks || len(traced) > 0 && !slices.ContainsFunc(traced, isDone) {
			return lacks, err
		}
	}
	return false, nil
}

func isDone(whereabouts stock.Whereabouts) bool {
	return whereabouts == stock.Stored || whereabouts == stock.DealtWith
}

// wholeEvery is short while the node waits to stop, so that an order which is stuck hides none behind it.
func (j *Journals) wholeEvery() time.Duration {
	if j.leaving.Load() {
		return time.Second
	}
	return wholeEvery
}

// pages cuts rows into runs of about pageSize orders.
func pages(rows []*row) iter.Seq[[]*row] {
	return func(yield func([]*row) bool) {
		for len(rows) > 0 {
			end := 0
			for size := 0; end < len(rows) && size < pageSize; end++ {
				size += len(rows[end].ids)
			}
			if !yield(rows[:end]) {
				return
			}
			rows = rows[end:]
		}
	}
}

// page compares the orders of some rows, and returns their whereabouts.
func (c *comparer) page(ctx context.Context, rows []*row) ([]stock.Whereabouts, error) {
	var ids, dealtWith []string
	for _, r := range rows {
		for _, id := range r.ids {
			ids = append(ids, id.String())
		}
	}
	traced, err := c.inRedis.Trace(ctx, ids)
	if err != nil {
		return nil, err
	}
	lacking := map[string]bool{}
	for i, whereabouts := range traced {
		switch whereabouts {
		case stock.DealtWith:
			dealtWith = append(dealtWith, ids[i])
		case stock.Lacking:
			lacking[ids[i]] = true
			fallthrough
		case stock.HandedIn:
			c.shelf.compared.handedIn = true
		}
	}
	c.of.mayHoldStored = c.of.mayHoldStored || slices.ContainsFunc(traced, isDone)
	rest, numbers := traced, make([]int64, len(rows))
	for i, r := range rows {
		c.of.dropIDs(c.shelf, r, func(sale.OrderID) (done bool) {
			done, rest = isDone(rest[0]), rest[1:]
			return done
		})
		if numbers[i] = r.number; len(r.ids) == 0 {
			c.emptied = append(c.emptied, r.number)
		}
	}
	if len(lacking) > 0 {
		err = c.handIn(ctx, numbers, lacking)
	}
	return traced, errors.Join(err, c.inRedis.Withdraw(ctx, dealtWith))
}

func (c *comparer) handIn(ctx context.Context, numbers []int64, lacking map[string]bool) error {
	var entries []stock.Entry
	err := c.of.file.each(numbers, func(_ int64, _ string, ofRow []stock.Entry) {
		entries = append(entries, slices.DeleteFunc(ofRow, func(entry stock.Entry) bool { return !lacking[entry.Order.ID] })...)
	})
	if err != nil {
		return err
	}
	// A row of lookups can be long, and a script takes only some thousand arguments.
	for page := range slices.Chunk(entries, pageSize) {
		if err := c.inRedis.HandIn(ctx, page); err != nil {
			return err
		}
		c.handed += len(page)
	}
	return nil
}
