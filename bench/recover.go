package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"flashgate/internal/testkit"
)

// recoverBacklog fills a journal with orders that no worker may store, and then has Redis lose them. The memory is the
// growth of the node's peak, less the baseline's.
func recoverBacklog(l *lab) {
	const orders = 100_000
	sales := saleIDs(1)
	load := l.purchases(sales[0], 0, orders)
	var growth []float64
	var ours *market
	for _, build := range l.builds(settings{Shop: l.startShop(), Sales: sales, Stock: orders + 1, OrdersRate: "1/1h"}) {
		m := l.openMarketWith(build)
		before := l.peakMiB(m.server)
		l.once(m.server, load, statuses{http.StatusAccepted: orders})
		m.expectSold(sales[0], orders)
		if growth = append(growth, l.peakMiB(m.server)-before); build.isBaseline {
			l.stop(m.server)
		} else {
			ours = m
		}
	}
	if len(growth) > 1 {
		l.judge("Memory that a journal of 100,000 orders adds to the node", mebibytes(growth[0]-growth[1]), journalMemoryTarget.judge(growth[0]-growth[1]),
			"The peak grows by %s, and the baseline's by %s", mebibytes(growth[0]), mebibytes(growth[1]))
	}

	ours.redis.Do(l, "flushall")
	began := time.Now()
	testkit.Eventually(l, "the sale is recovered", func() bool {
		return ours.database.Number(l, "SELECT COUNT(*) FROM flashgate_sales WHERE epoch > 1 AND stopped = ''") == 1
	})
	ours.await(sales[0], "open")
	took := time.Since(began).Seconds()
	ours.expectRows(sales[0], orders)
	ours.expectSold(sales[0], orders)
	l.judge("From `FLUSHALL` until that sale is open again", fmt.Sprintf("%.1f s", took), recoveryTarget.judge(took),
		"All 100,000 orders came from the journal. The node's peak was %s", mebibytes(l.peakMiB(ours.server)))
}

// compareLatency reports what flashgate adds to the baseline's p99, beside the time that the disk takes for a sync.
func (l *lab) compareLatency(work string, builds []side) {
	if l.baseline == "" {
		return
	}
	p99 := func(of sample) float64 { return float64(of.p99) }
	added := time.Duration(builds[0].median(p99) - builds[1].median(p99))
	usual, slow := l.syncTimes()
	l.judge("p99 that the journal adds to "+work, milliseconds(added), journalLatencyTarget.judge(added.Seconds()*1000),
		"%s against %s. A sync of 4 KiB on its disk takes %s, and %s at p99", builds[0].p99(), builds[1].p99(), milliseconds(usual), milliseconds(slow))
}

func (l *lab) syncTimes() (median, p99 time.Duration) {
	file, err := os.Create(filepath.Join(l.TempDir(), "synced"))
	l.must(err)
	defer file.Close()
	took := make([]time.Duration, 500)
	for i := range took {
		began := time.Now()
		_, err := file.Write(make([]byte, 4096))
		l.must(err)
		l.must(file.Sync())
		took[i] = time.Since(began)
	}
	slices.Sort(took)
	return took[len(took)/2], took[len(took)*99/100]
}
