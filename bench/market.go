package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"flashgate/internal/redisconn"
	"flashgate/internal/testkit"
)

// market is flashgate with its own Redis and PostgreSQL, and open sales of equal stock.
type market struct {
	*server
	lab      *lab
	settings settings
	database *testkit.Database
}

func saleIDs(count int) (ids []string) {
	for number := range count {
		ids = append(ids, fmt.Sprint("drop-", number))
	}
	return ids
}

func (l *lab) openMarket(shop string, sales []string, stock int) *market {
	return l.openMarketWith(settings{Shop: shop, Sales: sales, Stock: stock})
}

// openMarkets opens one market for each build.
func (l *lab) openMarkets(shop string, sales []string, stock int) (markets []*market) {
	for _, build := range l.builds(settings{Shop: shop, Sales: sales, Stock: stock}) {
		markets = append(markets, l.openMarketWith(build))
	}
	return markets
}

func (l *lab) openMarketWith(with settings) *market {
	m := l.startMarket(with)
	m.awaitOpen()
	return m
}

// startMarket does not wait for the sales.
func (l *lab) startMarket(with settings) *market {
	m := &market{lab: l, settings: with, database: testkit.StartPostgres(l)}
	m.database.DB.SetMaxIdleConns(1)
	m.settings.Redis, m.settings.Database = testkit.StartRedis(l), m.database.URL()
	m.server = l.startFlashgate(m.settings)
	return m
}

func serversOf(markets []*market) (servers []*server) {
	for _, m := range markets {
		servers = append(servers, m.server)
	}
	return servers
}

// marketOf returns nil for a server that is none of the markets.
func marketOf(s *server, markets []*market) *market {
	for _, m := range markets {
		if m.server == s {
			return m
		}
	}
	return nil
}

// withoutWorker starts flashgate again as gateway and backend only, so that orders stay in Redis.
func (m *market) withoutWorker() *market {
	m.lab.stop(m.server)
	m.server = m.lab.startFlashgate(m.settings, "gateway", "backend")
	m.awaitOpen()
	return m
}

func (m *market) awaitOpen() {
	for _, id := range m.settings.Sales {
		m.await(id, "open")
	}
}

func (m *market) await(saleID, state string) {
	c := m.lab.newConnection(m.server)
	defer c.close()
	testkit.Eventually(m.lab, saleID+" is "+state, func() bool {
		m.lab.must(c.send(0, http.MethodGet, "/_flash/sales/"+saleID, ""))
		return c.got(http.StatusOK, `"state":"`+state+`"`)
	})
}

// awaitStored returns when the database has that many of the sale's orders.
func (m *market) awaitStored(saleID string, orders int) {
	// The stock's row changes in the orders' transaction, and is much cheaper to ask than their count.
	query := fmt.Sprintf("SELECT total - remaining FROM flashgate_stock WHERE sale_id = '%s'", saleID)
	testkit.Eventually(m.lab, "the orders are stored", func() bool { return m.database.Number(m.lab, query) >= int64(orders) })
}

// sell sends each request once, and goes on measuring until the orders among them are stored.
func (m *market) sell(saleID string, load requests, orders int) sample {
	before := m.lab.cpu(m.server)
	got := m.lab.once(m.server, load, outcome(load, orders))
	m.awaitStored(saleID, orders)
	got.took, got.cpu = time.Since(got.began), m.lab.cpu(m.server)-before
	m.expectRows(saleID, orders)
	m.expectSold(saleID, orders)
	return got
}

// outcome is the statuses of a load of which some make orders, and the rest come too late.
func outcome(load requests, orders int) statuses {
	want := statuses{http.StatusAccepted: orders}
	if load.count > orders {
		want[http.StatusConflict] = load.count - orders
	}
	return want
}

func (m *market) expectRows(saleID string, orders int) {
	for _, count := range []string{"count(*)", "count(DISTINCT buyer_id)"} {
		if got := m.database.Number(m.lab, fmt.Sprintf("SELECT %s FROM flashgate_orders WHERE sale_id = '%s'", count, saleID)); got != int64(orders) {
			m.lab.Fatalf("the database has %d as %s of %s, not %d", got, count, saleID, orders)
		}
	}
}

func (m *market) expectSold(saleID string, units int) {
	m.lab.expectNoOutage(m.server)
	left, err := m.redis.Client.HGet(context.Background(), redisconn.NewKeys("flashgate").Sale(saleID).State, "remaining:").Int()
	m.lab.must(err)
	if sold := m.settings.Stock - left; sold != units {
		m.lab.Fatalf("%s sold %d units of %s, not %d", m.name, sold, saleID, units)
	}
}

// peerMarket is nginx with Lua, selling the same.
type peerMarket struct {
	*server
	lab   *lab
	stock int
}

func (l *lab) openPeerMarket(like *market) *peerMarket {
	return l.stockPeer(l.startNginxWithLua(like.settings), like)
}

func (l *lab) stockPeer(peer *server, like *market) *peerMarket {
	p := &peerMarket{peer, l, like.settings.Stock}
	for _, id := range like.settings.Sales {
		l.must(p.redis.Client.Set(context.Background(), id+":stock", p.stock, 0).Err())
	}
	return p
}

func (p *peerMarket) sell(saleID string, load requests, orders int) sample {
	got := p.lab.once(p.server, load, outcome(load, orders))
	p.expectSold(saleID, orders)
	return got
}

func (p *peerMarket) expectSold(saleID string, orders int) {
	left, err := p.redis.Client.Get(context.Background(), saleID+":stock").Int()
	p.lab.must(err)
	if queued := p.redis.Client.XLen(context.Background(), saleID+":orders").Val(); p.stock-left != orders || queued != int64(orders) {
		p.lab.Fatalf("%s sold %d units and queued %d orders, not %d", p.name, p.stock-left, queued, orders)
	}
}
