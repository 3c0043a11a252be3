package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// dailyTrial is a gateway and a worker. The worker reaches Redis through a relay, so a fault can strike at a chosen request.
type dailyTrial struct {
	*site
	t               *testing.T
	relay           *testkit.Relay
	gateway, worker *node
	fault           func(*dailyTrial)
}

// Each fault is over when it returns. Redis's snapshot is from just before the work that is cut short.
var dailyFaults = []struct {
	name   string
	strike func(*dailyTrial)
}{
	{"worker killed", func(r *dailyTrial) { r.worker.Kill(); r.worker.start() }},
	{"Redis flushed", func(r *dailyTrial) { r.redis.Do(r.t, "flushall"); r.relay.Cut() }},
	{"worker killed and Redis back from a snapshot", func(r *dailyTrial) {
		r.worker.Kill()
		r.redis.Kill()
		r.redis.Restart(r.t)
		r.worker.start()
	}},
}

// TestFaultsInDailyWork cuts an erasure, the dates of a series and a report's counts short. Nobody repeats the call.
func TestFaultsInDailyWork(t *testing.T) {
	t.Parallel()
	jobs := []struct {
		name string
		play func(*dailyTrial)
	}{{"new dates", makeDates}, {"withdrawn dates", withdrawDates}, {"erasure", eraseBuyer}, {"report", countForReport}}
	inParallel(len(jobs)*len(dailyFaults), 2*trialsAtOnce, func(i int) {
		job, fault := jobs[i/len(dailyFaults)], dailyFaults[i%len(dailyFaults)]
		t.Run(job.name+", "+fault.name, func(t *testing.T) {
			r := &dailyTrial{site: newSite(t), t: t, fault: fault.strike}
			r.Extra, r.Sales = "timezone: UTC", []string{saleYAML("drop", 5, "pay_within", "1h")}
			r.relay, r.worker = testkit.StartRelay(t, r.redis.Port), r.newNode()
			r.worker.Roles, r.worker.Redis = "worker", redisYAML("redis://"+testkit.Address(r.relay.Port), "")
			r.worker.start()
			r.gateway = r.startAs("gateway,backend")
			r.gateway.awaitState("drop", "open")
			job.play(r)
		})
	})
}

// cutShort begins some work, and strikes when the worker is about to send Redis a request with the marker. That one never arrives.
func (r *dailyTrial) cutShort(marker string, begin func()) {
	r.t.Helper()
	r.redis.Do(r.t, "save")
	arrived, _ := r.relay.HoldRequest(marker)
	ended := make(chan struct{})
	go func() { defer close(ended); begin() }()
	select {
	case <-arrived:
	case <-time.After(30 * time.Second):
		r.t.Fatalf("no request had %q", marker)
	}
	r.fault(r)
	<-ended
}

func eraseBuyer(r *dailyTrial) {
	order := r.gateway.orderOf(forgettable)
	r.worker.operate(0, "", "orders", "paid", "drop", order)
	r.cutShort("erased:", func() { r.worker.admin(http.MethodPost, "/api/buyers/erase", eraseBody) })
	testkit.Eventually(r.t, "the buyer is at the limit", func() bool {
		got := r.gateway.buy("drop", forgettable)
		if got.won() {
			r.t.Fatalf("the erased buyer bought again: %s", got)
		}
		return got.code() == "buyer_limit_reached"
	})
	r.awaitNoTrace(r.gateway, r.worker)
	r.awaitSound("drop", 4)
}

func (r *dailyTrial) declareSeries() {
	r.worker.admin(http.MethodPut, "/api/sales/deal", seriesJSON("Deal", ""))
}

func makeDates(r *dailyTrial) {
	r.cutShort("{"+dateOf("deal", 3)+"}", r.declareSeries)
	r.worker.awaitSeries("series.0.dates.#", "8")
	for day := range 8 {
		r.awaitSound(dateOf("deal", day), 3)
	}
	r.gateway.awaitState(dateOf("deal", 7), "upcoming")
	r.gateway.awaitState("deal", "open")
	r.gateway.buy(dateOf("deal", 0), "ann").is(r.t, http.StatusAccepted, "")
}

func withdrawDates(r *dailyTrial) {
	r.declareSeries()
	r.gateway.awaitState(dateOf("deal", 7), "upcoming")
	r.gateway.buy(dateOf("deal", 0), "ann").is(r.t, http.StatusAccepted, "")
	r.cutShort("{"+dateOf("deal", 3)+"}:deleted", func() { r.worker.admin(http.MethodDelete, "/api/sales/deal", "") })
	testkit.Eventually(r.t, "only the open date is left, in both stores", func() bool {
		return count(r.t, r.sqlite(), "SELECT (SELECT COUNT(*) FROM flashgate_sales) + (SELECT COUNT(*) FROM flashgate_series)") == 2 &&
			len(r.redis.Client.Keys(r.t.Context(), "*{deal@*:state").Val()) == 1
	})
	for day := 1; day < 8; day++ {
		testkit.Eventually(r.t, fmt.Sprint("date ", day, " is unknown"), func() bool { return r.gateway.sale(dateOf("deal", day)).code() == "unknown_sale" })
	}
	r.awaitSound(dateOf("deal", 0), 2)
}

// countForReport strikes when the database has a parcel, and its sender has not been told.
func countForReport(r *dailyTrial) {
	crowd := &countedCrowd{refusals: map[string]int64{}}
	r.cutShort("hdel\r\n$26\r\nflashgate:v1:tally:parcels", func() { crowd.rush("early-", 40, "", r.gateway) })
	r.awaitSound("drop", 0)
	r.gateway.awaitState("drop", "sold_out")
	crowd.rush("late-", 10, "", r.gateway)
	crowd.wantIn(r.worker)
	r.worker.awaitReport("[buyers,units.ordered]", "[50,5]")
}

// awaitSound waits until a sale has that many units left, and its audit passes.
func (r *dailyTrial) awaitSound(id string, remaining int) {
	r.t.Helper()
	testkit.Eventually(r.t, id+" is sound", func() bool {
		return r.worker.admin(http.MethodGet, "/api/sales/"+id+"/audit", "").get("[ok,variants.0.database.remaining,variants.0.redis.remaining]") ==
			fmt.Sprintf("[true,%d,%[1]d]", remaining)
	})
}
