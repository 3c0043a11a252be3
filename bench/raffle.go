package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	adminclient "flashgate/admin/client"
	"flashgate/internal/sale"
	"flashgate/internal/testkit"
)

// holdRaffle has 1,000,000 buyers enter, in ten rounds, and then starts the sale. An entry is answered only once PostgreSQL
// has it, so its CPU time includes the worker's. The draw lasts from the start until the first winner's order is stored.
func holdRaffle(l *lab) {
	const id, rounds, units = "raffle", 10, 100
	perRound, ctx := 100_000/l.shrink, context.Background()
	m := l.openMarket(l.startShop(), saleIDs(1), 1)
	admin := adminclient.New("http://"+m.configured.Admin, "admin-"+secret)
	defer admin.Close()
	terms := adminclient.Terms{
		Title: "Sneaker", Price: "199.00", Currency: "CNY", Stock: new(int64(units)), RatePerIP: "100/1s",
		StartsAt: distantDraw(), EndsAt: distantDraw().Add(time.Hour), Raffle: &adminclient.Raffle{OpensAt: time.Now()},
	}
	_, err := admin.Declare(ctx, id, terms)
	l.must(err)
	testkit.Eventually(l, "the raffle takes entries", func() bool {
		status, _ := ask(http.MethodGet, "http://"+m.address+"/_flash/sales/"+id+"/entry", http.Header{"X-Buyer": {"nobody"}})
		_, shown := ask(http.MethodGet, "http://"+m.address+"/_flash/sales/"+id, http.Header{})
		return status == http.StatusNotFound && strings.Contains(shown, `"seed_hash":"`)
	})

	entering := l.alternate(rounds, func(s *server, round int) sample {
		load := l.writeRequests(perRound, func(number int) string {
			return fmt.Sprintf("PUT /_flash/sales/%s/entry HTTP/1.1\r\nContent-Length: 0\r\nX-Buyer: %s\r\n", id, buyerID(round*perRound+number))
		})
		load.mark = `"state":"entered"`
		return l.once(s, load, statuses{http.StatusOK: perRound})
	}, m.server)[0]
	rate, entries := entering.median(sample.perCPUSecond), rounds*perRound
	l.judge("Entries in a raffle, per CPU-second", "**"+rounded(rate)+"**", entryTarget.judge(rate/1000),
		"%s a second, p99 %s. Each takes %d bytes in Redis", rounded(entering.median(sample.perSecond)), entering.p99(), l.redisBytes(m.server)/int64(entries))

	terms.StartsAt = time.Now().Add(time.Second)
	_, err = admin.Declare(ctx, id, terms)
	l.must(err)
	m.awaitStored(id, 1)
	took, peak := time.Since(terms.StartsAt).Seconds(), l.peakMiB(m.server)
	testkit.Eventually(l, "the winners are served", func() bool {
		shown, err := admin.Sale(ctx, id)
		l.must(err)
		return shown.RaffleStatus.State == sale.RaffleDrawn && shown.RaffleStatus.Won == units && shown.RaffleStatus.Entries == int64(entries)
	})
	m.expectRows(id, units)
	l.judge("The draw of "+grouped(entries)+" entries", fmt.Sprintf("%.1f s", took), raffleDrawTarget.judge(took), "Until the first winner's order is stored")
	l.judge("Memory of the node that draws them", mebibytes(peak), raffleMemoryTarget.judge(peak), "Its peak, with all roles")
}
