package journal

import (
	"context"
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
}

// compare drops the orders that are stored, hands Redis those that it lacks, and notes both in the journal's report.
func (j *Journals) compare(ctx context.Context, of *journal) {
	of.report.Unreached, of.report.HandedIn = nil, nil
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
	whole := server != last.server || stamp.Epoch != last.epoch || time.Since(last.at) > c.wholeEvery()
	if !whole {
		met, err := c.page(ctx, rows[len(rows)-1:])
		if err != nil {
			return err
		}
		rows, whole = rows[:len(rows)-1], met[stock.Lacking] > 0
	}
	// Until it is known to be whole, an error must not leave the comparison looking recent.
	if whole {
		*last = comparison{handedIn: c.handed > 0}
	}
	for size := 1; len(rows) > 0; size = pageSize {
		var page []*row
		page, rows = cutPage(rows, size)
		met, err := c.page(ctx, page)
		if err != nil {
			return err
		}
		if met[stock.Lacking] > 0 && !whole {
			whole, *last = true, comparison{handedIn: true}
		}
		if !whole && met[stock.Stored] == 0 && met[stock.Waiting]+met[stock.HandedIn] > 0 {
			break
		}
	}
	if whole {
		last.server, last.epoch, last.at = server, stamp.Epoch, time.Now()
	}
	return nil
}

// wholeEvery is short while the node waits to stop, so that an order which is stuck hides none behind it.
func (j *Journals) wholeEvery() time.Duration {
	if j.leaving.Load() {
		return time.Second
	}
	return wholeEvery
}

// cutPage takes the first rows that together have size orders.
func cutPage(rows []*row, size int) (page, rest []*row) {
	end := 0
	for ; end < len(rows) && size > 0; end++ {
		size -= len(rows[end].ids)
	}
	return rows[:end], rows[end:]
}

// page compares the orders of some rows, and counts them by their whereabouts.
func (c *comparer) page(ctx context.Context, rows []*row) (met map[stock.Whereabouts]int, _ error) {
	var ids []string
	for _, r := range rows {
		for _, id := range r.ids {
			ids = append(ids, id.String())
		}
	}
	traced, err := c.inRedis.Trace(ctx, ids)
	if err != nil {
		return nil, err
	}
	met = map[stock.Whereabouts]int{}
	lacking := map[string]bool{}
	for i, whereabouts := range traced {
		if met[whereabouts]++; whereabouts == stock.Lacking {
			lacking[ids[i]] = true
		}
	}
	numbers := make([]int64, len(rows))
	for i, r := range rows {
		c.of.dropIDs(c.shelf, r, func(sale.OrderID) (stored bool) {
			stored, traced = traced[0] == stock.Stored, traced[1:]
			return stored
		})
		if numbers[i] = r.number; len(r.ids) == 0 {
			c.emptied = append(c.emptied, r.number)
		}
	}
	if met[stock.Lacking]+met[stock.HandedIn] > 0 {
		c.shelf.compared.handedIn = true
	}
	if len(lacking) == 0 {
		return met, nil
	}
	return met, c.handIn(ctx, numbers, lacking)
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
