package main

import (
	"net/http"
	"slices"
	"time"
)

const (
	saleUnits  = 1_000
	saleBuyers = 100_000
)

// sellOut sells all units of a sale, and returns requests of buyers who come too late.
func (l *lab) sellOut(saleID string, markets ...*market) (winners, losers requests) {
	winners = l.purchases(saleID, 0, saleUnits)
	for _, m := range markets {
		m.sell(saleID, winners, saleUnits)
		m.await(saleID, "sold_out")
	}
	return winners, l.purchases(saleID, saleUnits, addresses)
}

// refuseSoldOut has 10,000 buyers with valid tokens ask again and again for a unit of a sold-out sale.
func refuseSoldOut(l *lab) {
	sales := saleIDs(1)
	builds := l.openMarkets(l.startShop(), sales, saleUnits)
	peer := l.openPeerMarket(builds[0])
	winners, losers := l.sellOut(sales[0], builds...)
	peer.sell(sales[0], winners, saleUnits)
	sides := l.alternateRepeating(losers, http.StatusConflict, append(serversOf(builds), peer.server)...)
	l.compare("Purchase request after the sell-out", noTarget, sides...)
}

// manySales is refuseSoldOut with 999 more open sales, whose polling counts.
func manySales(l *lab) {
	shop, sales := l.startShop(), saleIDs(1000)
	one, many := l.openMarket(shop, sales[:1], saleUnits), l.openMarket(shop, sales, saleUnits)
	many.name += ", 1,000 sales"
	_, losers := l.sellOut(sales[0], one, many)
	sides := l.alternateRepeating(losers, http.StatusConflict, one.server, many.server)
	l.note("CPU for a sold-out refusal with 1,000 open sales, their polling included, against one sale", "%s",
		ratiosOf(sample.perCPUSecond, sides[0], sides[1]))
}

// acceptPurchases sells a unit each to 10,000 buyers, past both rates. Each round has a sale of its own, with a unit to
// spare. One flashgate runs without the worker, and so does the peer's three steps. A second runs all roles, and is
// measured until the last order is in PostgreSQL.
func acceptPurchases(l *lab) {
	const buyers = 10_000
	shop, sales := l.startShop(), saleIDs(l.rounds)
	queueing, storing := l.openMarkets(shop, sales, buyers+1), l.openMarkets(shop, sales, buyers+1)
	for build := range queueing {
		queueing[build].withoutWorker()
		storing[build].name += ", until stored"
	}
	peer := l.openPeerMarket(storing[0])
	var loads []requests
	for _, id := range sales {
		loads = append(loads, l.purchases(id, 0, buyers))
	}
	sides := l.alternate(l.rounds, func(s *server, round int) sample {
		if m := marketOf(s, storing); m != nil {
			return m.sell(sales[round], loads[round], buyers)
		}
		if m := marketOf(s, queueing); m != nil {
			defer m.expectSold(sales[round], buyers)
			return l.once(s, loads[round], statuses{http.StatusAccepted: buyers})
		}
		return peer.sell(sales[round], loads[round], buyers)
	}, slices.Concat(serversOf(queueing), serversOf(storing), []*server{peer.server})...)
	storingAt, peerAt := len(queueing), len(sides)-1
	l.compareWithBoth("Accepted purchase, both rates on", noTarget, purchaseTarget, sides[:storingAt], sides[peerAt])
	l.compareLatency("an accepted purchase", sides[:storingAt])
	l.compareWithBoth("The same, with flashgate's worker storing each order", noTarget, purchaseTarget, sides[storingAt:peerAt], sides[peerAt])
}

// wholeSale has each buyer send one purchase request. flashgate's time ends when the last reply is sent and the last row
// is stored, and the peer's with its last reply. By the clock, wrk can be what limits flashgate.
func wholeSale(l *lab) {
	sales := saleIDs((l.rounds + 2) / 3)
	builds := l.openMarkets(l.startShop(), sales, saleUnits)
	ours, peer := builds[0], l.openPeerMarket(builds[0])
	var loads []requests
	for _, id := range sales {
		loads = append(loads, l.purchases(id, 0, saleBuyers))
	}
	perUnit := map[*server][]float64{}
	sides := l.alternate(len(sales), func(s *server, round int) sample {
		sell := peer.sell
		if m := marketOf(s, builds); m != nil {
			sell = m.sell
		}
		before, _ := l.commands(s)
		got := sell(sales[round], loads[round], saleUnits)
		after, _ := l.commands(s)
		perUnit[s] = append(perUnit[s], float64(after-before)/saleUnits)
		return got
	}, append(serversOf(builds), peer.server)...)
	peerSide := sides[len(builds)]

	seconds := func(of sample) float64 { return of.took.Seconds() }
	l.compareWithBoth("Whole sale: 100,000 buyers, 1,000 units", noTarget, baselineTarget, sides[:len(builds)], peerSide)
	l.note("Whole sale by the clock", "%s: %.1f s until the last reply and the last row, against %.1f s until the peer's last reply",
		ratiosOf(seconds, peerSide, sides[0]), sides[0].median(seconds), peerSide.median(seconds))
	l.note("Redis commands in that sale for each unit sold, those within scripts included", "**%.1f**, against the peer's %.0f",
		median(perUnit[ours.server]), median(perUnit[peer.server]))
	l.countLateBuyers(ours, sales[0])
}

// countLateBuyers tells what buyers cause from the polling that goes on without them.
func (l *lab) countLateBuyers(m *market, saleID string) {
	late := l.purchases(saleID, saleBuyers, saleBuyers)
	began := time.Now()
	before, scriptsBefore := l.commands(m.server)
	l.once(m.server, late, statuses{http.StatusConflict: late.count})
	busy, scriptsAfter := l.commands(m.server)
	time.Sleep(time.Since(began))
	idle, _ := l.commands(m.server)
	l.note("Redis during 100,000 more buyers after the sell-out", "**%d scripts**; %d commands of polling, and %d in the same time with no buyers",
		scriptsAfter-scriptsBefore, busy-before, idle-busy)
}

// millionBuyers runs a small sale before and after the large one, each on a new process.
func millionBuyers(l *lab) {
	shop, sales := l.startShop(), saleIDs(1)
	run := func(buyers int) (cost, memory float64) {
		m := l.openMarket(shop, sales, saleUnits)
		defer l.stop(m.server)
		got := m.sell(sales[0], l.purchases(sales[0], 0, buyers), saleUnits)
		return got.microsecondsEach(), l.peakMiB(m.server)
	}
	costBefore, memoryBefore := run(saleBuyers)
	cost, memory := run(10 * saleBuyers)
	costAfter, memoryAfter := run(saleBuyers)
	l.note("The sale with 1,000,000 buyers", "**%.1f µs** of CPU a buyer and **%.0f MiB** at the peak; with 100,000, %.1f µs and %.0f MiB",
		cost, memory, (costBefore+costAfter)/2, (memoryBefore+memoryAfter)/2)
}
