package journal

import (
	"context"
	"errors"
	"time"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// maxWaiting bounds the batches that wait for the disk. A sale has at most two under way.
const maxWaiting = 1024

var (
	errStopping = errors.New("the node is stopping")
	errSlow     = errors.New("the disk is too slow")
)

// pending is a batch on its way to the disk.
type pending struct {
	record
	ids     []sale.OrderID
	written chan error
}

// Expect is part of stock.Journal. A comparison waits for the calls that began before it, so that it sees every order
// that an earlier Redis gave out.
func (j *Journals) Expect() (done func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.calls.Add(1)
	return j.calls.Done
}

// Keep is part of stock.Journal. It writes only the orders that the journal lacks, however often they are looked up.
func (j *Journals) Keep(saleID string, entries []stock.Entry) error {
	batch := &pending{
		record: record{saleID: saleID, entries: make([]byte, 0, 96*len(entries))},
		ids:    make([]sale.OrderID, 0, len(entries)), written: make(chan error, 1),
	}
	for i := range entries {
		if id, _ := sale.ParseOrderID(entries[i].Order.ID); !j.own.has(saleID, id) {
			batch.ids, batch.entries = append(batch.ids, id), append(entries[i].Append(batch.entries), '\n')
		}
	}
	if len(batch.ids) == 0 {
		return nil
	}
	err := j.await(batch)
	if err != nil {
		j.metrics.JournalFailures.Inc()
	}
	return err
}

func (j *Journals) await(batch *pending) error {
	if j.leaving.Load() {
		return errStopping
	}
	select {
	case j.waiting <- batch:
	default:
		return errSlow
	}
	select {
	case err := <-batch.written:
		return err
	case <-time.After(j.stock.Redis.Settings.Timeout):
		return errSlow
	}
}

// write has a goroutine of its own, so that a disk that hangs holds no request for longer than redis.timeout.
func (j *Journals) write(ctx context.Context) {
	var last int64
	for {
		var batches []*pending
		select {
		case first := <-j.waiting:
			batches = append(batches, first)
		case <-ctx.Done():
			return
		}
		for range len(j.waiting) {
			batches = append(batches, <-j.waiting)
		}
		records := make([]*record, len(batches))
		for i, batch := range batches {
			last++
			batch.number, records[i] = last, &batch.record
		}
		began := time.Now()
		err := j.own.file.write(records)
		j.metrics.JournalSeconds.Observe(time.Since(began).Seconds())
		for _, batch := range batches {
			if err == nil {
				j.own.add(batch.saleID, &row{number: batch.number, ids: batch.ids})
			}
			batch.written <- err
		}
	}
}
