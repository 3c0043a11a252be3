package main

import (
	"context"
	"net/http"
	"slices"
	"time"

	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

// idleSales measures a node with all roles while nobody asks for its sales, and then sends some a first order.
func idleSales(l *lab) {
	const (
		count = 5000
		// period holds several of each loop's sweeps over all sales.
		period      = 30 * time.Second
		firstOrders = 20
	)
	m := l.startMarket(settings{Shop: l.startShop(), Sales: saleIDs(count), Stock: 1})
	for seeded := int64(0); seeded < count; {
		before := seeded
		testkit.Eventually(l, "more sales are opened", func() bool {
			time.Sleep(time.Second)
			seeded = m.redis.Client.SCard(context.Background(), "flashgate:v1:sales").Val()
			return seeded > before
		})
	}
	m.await(m.settings.Sales[count-1], "open")

	began, before := time.Now(), l.cpu(m.server)
	time.Sleep(period)
	share := (l.cpu(m.server) - before).Seconds() / time.Since(began).Seconds()

	var waits []time.Duration
	for buyer := range firstOrders {
		id, sent := m.settings.Sales[buyer*count/firstOrders], time.Now()
		header := http.Header{sale.TokenHeader: {string(tokenOf(id, buyer))}}
		if status, body := ask(http.MethodPost, "http://"+m.address+"/_flash/sales/"+id+"/orders", header); status != http.StatusAccepted {
			l.Fatalf("a first order got %d %s", status, body)
		}
		m.awaitStored(id, 1)
		waits = append(waits, time.Since(sent))
	}
	l.note("5,000 open sales that nobody asks for", "**%.1f%%** of a core for the node and Redis; the slowest of %d first orders is stored after **%s**",
		100*share, firstOrders, milliseconds(slices.Max(waits)))
}
