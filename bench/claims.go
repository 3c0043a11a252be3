package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	reservations = 20_000
	// checkoutsAtOnce is how many of the shop's own workers are waiting for a claim at any time.
	checkoutsAtOnce = 4
	claimingTime    = 5 * time.Second
)

// checkouts is a shop that claims one buyer's reservation after another.
type checkouts struct {
	market *market
	http   *http.Client
	next   atomic.Int64
}

// claimReservations has four callers claim one reservation after another, while wrk sends the load of refuseSoldOut to the
// same process, and then with no crowd. Each claim is a whole cart, and the shop has 999 other sales.
func claimReservations(l *lab) {
	sales := saleIDs(1000)
	m := l.openMarketWith(settings{Shop: l.startShop(), Sales: sales, Stock: reservations, Reserves: true})
	m.sell(sales[0], l.purchases(sales[0], 0, reservations), reservations)
	m.await(sales[0], "sold_out")
	losers := l.purchases(sales[0], reservations, addresses)
	shop := &checkouts{market: m, http: &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: checkoutsAtOnce}}}

	var crowd sample
	amid := shop.claimDuring(func() { crowd = l.wrk(m.server, claimingTime, losers, "repeat") })
	l.expect(m.server, crowd, statuses{http.StatusConflict: crowd.replies})
	alone := shop.claimDuring(func() { time.Sleep(claimingTime) })
	if claimed := m.database.Number(l, "SELECT count(DISTINCT reference) FROM flashgate_orders WHERE reference <> ''"); claimed != int64(amid.replies+alone.replies) {
		l.Fatalf("the database has %d references after %d claims", claimed, amid.replies+alone.replies)
	}
	l.judge("p99 of a claim while the crowd is refused", "**"+milliseconds(amid.p99)+"**", claimTarget.judge(amid.p99.Seconds()*1000),
		"%s claims a second beside %s refusals; with no crowd %s a second, p99 %s",
		rounded(amid.perSecond()), rounded(crowd.perSecond()), rounded(alone.perSecond()), milliseconds(alone.p99))
}

func (c *checkouts) claimDuring(meanwhile func()) sample {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var workers errgroup.Group
	var mu sync.Mutex
	var times []time.Duration
	began := time.Now()
	for range checkoutsAtOnce {
		workers.Go(func() error {
			for ctx.Err() == nil {
				sent := time.Now()
				if err := c.claim(int(c.next.Add(1) - 1)); err != nil {
					return err
				}
				mu.Lock()
				times = append(times, time.Since(sent))
				mu.Unlock()
			}
			return nil
		})
	}
	meanwhile()
	stop()
	c.market.lab.must(workers.Wait())
	slices.Sort(times)
	return sample{replies: len(times), took: time.Since(began), p99: times[len(times)*99/100]}
}

func (c *checkouts) claim(buyer int) error {
	url := fmt.Sprintf("http://%s/api/checkouts/%d", c.market.configured.Admin, buyer)
	cart := fmt.Sprintf(`{"buyer_id": %q, "items": [{"sku": %q, "quantity": 1}, {"sku": "SOCKS", "quantity": 2}]}`, buyerID(buyer), c.market.settings.Sales[0])
	request, err := http.NewRequest(http.MethodPut, url, strings.NewReader(cart))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer admin-"+secret)
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("claim %d got %d %s", buyer, response.StatusCode, body)
	}
	return err
}
