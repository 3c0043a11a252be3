// Package journal keeps each order that a backend has shown to a buyer on that backend's own disk, until the database
// has it. It needs only Redis: there it learns which orders are stored, and hands back those that Redis has lost.
package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/datadir"
	"flashgate/internal/logging"
	"flashgate/internal/metrics"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	roundEvery = 250 * time.Millisecond
	// roundsPerSearch is how many rounds pass between two searches for abandoned journals.
	roundsPerSearch = 4
)

// Journals are those of one process: its own, which takes orders, and the abandoned ones that it has adopted.
type Journals struct {
	dir         datadir.Dir
	stock       *stock.Stock
	metrics     *metrics.Metrics
	log, sparse *zap.Logger

	own       *journal
	waiting   chan *pending
	announced chan struct{}
	leaving   atomic.Bool
	asked     scrubRequest // only Run uses it

	mu    sync.Mutex
	calls *sync.WaitGroup // those to Redis that began since the last round did
	open  []*journal      // only Run changes it
}

// journal is one file, with its place in the rounds.
type journal struct {
	file *file
	index
	report stock.Report
	// began is Redis's moment from before the comparison that the report tells of.
	began string
	// mayHoldStored is true if the file may show an order that the index has dropped.
	mayHoldStored bool
	// leftInDoubt are the sales that were in doubt at the latest scrub.
	leftInDoubt []string
}

// Open makes this process's journal, and has sales keep their orders in it. Run must follow.
func Open(dir datadir.Dir, sales *stock.Stock, log *zap.Logger) (*Journals, error) {
	own, err := createFile(dir)
	if err != nil {
		return nil, err
	}
	j := &Journals{
		dir: dir, stock: sales, metrics: sales.Redis.Metrics, log: log, sparse: logging.Sparse(log),
		waiting: make(chan *pending, maxWaiting), announced: make(chan struct{}), calls: new(sync.WaitGroup),
	}
	j.own = j.newJournal(own)
	j.open = []*journal{j.own}
	sales.SetJournal(j)
	return j, nil
}

func (j *Journals) newJournal(f *file) *journal {
	node, _ := os.Hostname()
	return &journal{file: f, index: index{sales: map[string]*shelf{}}, report: stock.Report{Node: node, InMemory: j.dir == datadir.Memory}}
}

// Announced is closed after the first try at listing the folder's journals in Redis.
func (j *Journals) Announced() <-chan struct{} { return j.announced }

// Run writes, compares and adopts until ctx ends. Then it closes the files.
func (j *Journals) Run(ctx context.Context) {
	var writer sync.WaitGroup
	writer.Go(func() { j.write(ctx) })
	for round := 0; ctx.Err() == nil; round++ {
		if round%roundsPerSearch == 0 && !j.leaving.Load() {
			j.adopt()
		}
		j.round(ctx, round == 0)
		// Workers hear of a comparison when the next round begins, and a start waits for the first.
		if round > 0 {
			select {
			case <-time.After(roundEvery):
			case <-ctx.Done():
			}
		}
	}
	writer.Wait()
	for _, each := range j.open {
		_ = each.file.close(false)
	}
}

// round tells workers what the last one found, and compares each journal anew.
func (j *Journals) round(ctx context.Context, first bool) {
	leaving := j.leaving.Load()
	for _, each := range slices.Clone(j.open) {
		if each.report.Retired {
			j.finishRetiring(ctx, each)
		} else {
			// While Redis cannot be reached, the comparison and the calls that buyers wait for say so.
			each.began, _ = j.stock.Announce(ctx, each.file.id, each.began, each.report)
		}
	}
	if first {
		close(j.announced)
	}

	// A lookup that is under way may be about to write an order that has been erased since.
	j.listenForScrub(ctx)
	j.mu.Lock()
	earlier := j.calls
	j.calls = new(sync.WaitGroup)
	j.mu.Unlock()
	earlier.Wait()

	for _, each := range j.open {
		if each.report.Retired {
			continue
		}
		if upToDate := j.compare(ctx, each); upToDate && j.owesScrub(each) {
			j.scrub(each)
		}
		if each.count() == 0 && (leaving || each != j.own) {
			j.retire(ctx, each)
		}
	}
	orders, _ := j.left()
	j.metrics.JournalOrders.Set(float64(orders))
}

func (j *Journals) left() (orders, journals int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, each := range j.open {
		orders += each.count()
	}
	return orders, len(j.open)
}

// adopt takes over the journals of the folder's processes that have ended.
func (j *Journals) adopt() {
	ids, err := fileIDs(j.dir)
	for _, id := range ids {
		if !slices.ContainsFunc(j.open, func(each *journal) bool { return each.file.id == id }) {
			if adoptErr := j.adoptOne(id); adoptErr != nil && !errors.Is(adoptErr, datadir.ErrLocked) {
				err = errors.Join(err, fmt.Errorf("%s%s%s: %w", filePrefix, id, fileSuffix, adoptErr))
			}
		}
	}
	if err != nil {
		j.sparse.Error("a journal in data_dir cannot be read, and is left as it is", zap.String("data_dir", string(j.dir)), zap.Error(err))
	}
}

func (j *Journals) adoptOne(id string) error {
	f, err := adoptFile(j.dir, id)
	if err != nil {
		return err
	}
	adopted := j.newJournal(f)
	adopted.mayHoldStored = true
	err = f.each(nil, func(number int64, saleID string, entries []stock.Entry) {
		r := &row{number: number, ids: make([]sale.OrderID, len(entries))}
		for i := range entries {
			r.ids[i], _ = sale.ParseOrderID(entries[i].Order.ID)
		}
		adopted.add(saleID, r)
	})
	if err != nil {
		return errors.Join(err, f.close(false))
	}
	j.log.Info("a journal that another process left is adopted", zap.String("journal", id), zap.Int("orders", adopted.count()))
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open = append(j.open, adopted)
	return nil
}
