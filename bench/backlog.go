package main

import (
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

// queueOrders opens a sale and leaves that many orders in Redis, with one unit still on sale.
func (l *lab) queueOrders(orders int) (m *market, saleID string) {
	sales := saleIDs(1)
	m = l.openMarket(l.startShop(), sales, orders+1).withoutWorker()
	// The orders go straight to the purchase script, in full batches, which is quicker than through the gateway.
	const atOnce = 256
	queue := stock.New(l.openStore(m.redis)).Sale(sales[0])
	var buyers errgroup.Group
	for first := range atOnce {
		buyers.Go(func() (err error) {
			for buyer := first; buyer < orders && err == nil; buyer += atOnce {
				err = queue.Purchase(purchaseOf(sales[0], buyer))
			}
			return err
		})
	}
	l.must(buyers.Wait())
	m.expectSold(sales[0], orders)
	return m, sales[0]
}

// storeBacklog starts a worker on a backlog that its own build's gateway made. Its start counts, and there is no webhook.
// It gets a third as many rounds, since each of its turns takes seconds.
func storeBacklog(l *lab) {
	const orders = 100_000
	sales := saleIDs(1)
	var builds []*server
	settingsOf := map[*server]settings{}
	for _, build := range l.builds(settings{Shop: l.startShop(), Sales: sales, Stock: orders + 1}) {
		// Each turn has servers of its own, so this one only stands for its build.
		s := &server{name: build.flashgateName()}
		builds, settingsOf[s] = append(builds, s), build
	}
	sides := l.alternate((l.rounds+2)/3, func(s *server, _ int) sample {
		return l.openMarketWith(settingsOf[s]).storeBacklog(sales[0], orders)
	}, builds...)
	l.note("Orders that one worker stores into PostgreSQL, from a backlog of 100,000", "**%s** a second", rounded(sides[0].median(sample.perSecond)))
	l.compareBuilds("An order that the worker stores from a backlog", baselineTarget, sides)
}

// storeBacklog includes the worker's start. The orders come through the market's own gateway, because another build
// may keep them in another form.
func (m *market) storeBacklog(saleID string, orders int) sample {
	l := m.lab
	m.withoutWorker()
	l.once(m.server, l.purchases(saleID, 0, orders), statuses{http.StatusAccepted: orders})
	m.expectSold(saleID, orders)
	l.stop(m.server)

	began, before := time.Now(), l.cpuOf(m.redis.PID())
	worker := l.startFlashgate(m.settings, "worker")
	defer l.stop(worker)
	m.awaitStored(saleID, orders)
	got := sample{replies: orders, began: began, took: time.Since(began), cpu: l.cpu(worker) - before}
	m.expectRows(saleID, orders)
	return got
}

// closeLargeSale sells the last of 1,000,000 units. Then it sends losers, one at a time, until the gateway has
// read all winners and refuses from memory.
func closeLargeSale(l *lab) {
	const (
		units = 1_000_000
		// fromMemory is how many refusals in a row must run no script.
		fromMemory = 20
	)
	m, saleID := l.queueOrders(units - 1)
	l.resetSlowLog(m.server)

	buyer := units - 1
	var slowestReply time.Duration
	buy := func(want int) {
		header := http.Header{sale.TokenHeader: {string(tokenOf(saleID, buyer))}, "X-Forwarded-For": {addressOf(buyer)}}
		buyer++
		sent := time.Now()
		status, body := ask(http.MethodPost, "http://"+m.address+"/_flash/sales/"+saleID+"/orders", header)
		if slowestReply = max(slowestReply, time.Since(sent)); status != want {
			l.Fatalf("a purchase at the close got %d %s", status, body)
		}
	}
	began := time.Now()
	buy(http.StatusAccepted)
	for settled := false; !settled; {
		if time.Since(began) > testkit.Timeout {
			l.Fatal("losers still reach Redis")
		}
		_, before := l.commands(m.server)
		for range fromMemory {
			buy(http.StatusConflict)
		}
		_, after := l.commands(m.server)
		settled = after == before
	}
	took := time.Since(began)
	m.expectSold(saleID, units)

	l.note("The sell-out of 1,000,000 units to as many buyers", "slowest Redis command **%s**, slowest reply **%s**; losers are refused from memory after %.1f s",
		milliseconds(l.slowestCommand(m.server)), milliseconds(slowestReply), took.Seconds())
}
