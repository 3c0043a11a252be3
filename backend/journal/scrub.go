package journal

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// A stored order stays readable in its journal for a while: beside others of its row that are not stored yet, in free
// pages, and in SQLite's log. After an erasure a worker asks for a scrub, which removes all three. A journal need not know
// who was erased, since only orders that are stored can be.

// scrubRequest is the latest one that a process has heard of.
type scrubRequest struct {
	name  string
	heard time.Time
}

// listenForScrub leaves the request as it was while Redis is away.
func (j *Journals) listenForScrub(ctx context.Context) {
	if name, err := j.stock.AskedScrub(ctx); err == nil && name != j.asked.name {
		j.asked = scrubRequest{name, time.Now()}
	}
}

// owesScrub is true after a new request, and once more for each sale whose stored orders the latest scrub could not tell.
func (j *Journals) owesScrub(of *journal) bool {
	inDoubt := of.salesInDoubt()
	return of.report.Scrubbed != j.asked.name || slices.ContainsFunc(of.leftInDoubt, func(id string) bool { return !slices.Contains(inDoubt, id) })
}

// salesInDoubt are those of which Redis may have forgotten that an order is stored.
func (of *journal) salesInDoubt() (ids []string) {
	for id, s := range of.shelves() {
		if s.compared.handedIn || s.compared.stopped {
			ids = append(ids, id)
		}
	}
	return ids
}

// scrub must follow a comparison of all the journal's orders that began after the request was heard.
func (j *Journals) scrub(of *journal) {
	if of.mayHoldStored {
		if err := of.dropStored(); err != nil {
			j.sparse.Warn("could not clear the journal's file of stored orders, so it may still name an erased buyer", zap.Error(err))
			return
		}
	}
	of.mayHoldStored, of.report.Scrubbed, of.leftInDoubt = false, j.asked.name, of.salesInDoubt()
}

func (of *journal) dropStored() error {
	for _, s := range of.shelves() {
		for page := range pages(of.rowsOf(s)) {
			if err := of.trim(page); err != nil {
				return err
			}
		}
	}
	return of.file.compact()
}

// trim rewrites those of the rows that hold a stored order.
func (of *journal) trim(rows []*row) error {
	numbers, wanted := make([]int64, len(rows)), make(map[int64][]sale.OrderID, len(rows))
	for i, r := range rows {
		numbers[i], wanted[r.number] = r.number, r.ids
	}
	trimmed := map[int64][]byte{}
	err := of.file.each(numbers, func(number int64, _ string, entries []stock.Entry) {
		if len(entries) == len(wanted[number]) {
			return
		}
		trimmed[number] = []byte{}
		for i := range entries {
			if id, _ := sale.ParseOrderID(entries[i].Order.ID); slices.Contains(wanted[number], id) {
				trimmed[number] = append(entries[i].Append(trimmed[number]), '\n')
			}
		}
	})
	for number, entries := range trimmed {
		if err == nil {
			err = of.file.replace(number, entries)
		}
	}
	return err
}

func (f *file) replace(number int64, entries []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.exec("UPDATE batches SET entries = ? WHERE number = ?", entries, number)
}

// compact writes the file anew, and empties its log. The copy is made in memory, since data_dir may be the only place to write.
func (f *file) compact() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.exec("PRAGMA temp_store = MEMORY; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
}
