package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

func (n *node) cancelWin(buyer string) {
	n.site.t.Helper()
	n.admin(http.MethodPost, "/api/sales/raffle/orders/"+n.awaitEntry(buyer, "won").get("order.id")+"/cancel", "").is(n.site.t, http.StatusOK, "")
}

func (n *node) endRaffle() {
	n.site.t.Helper()
	n.admin(http.MethodPost, "/api/sales/raffle/extend", `{"ends_at": "now"}`).is(n.site.t, http.StatusOK, "")
}

func TestAnEntryIsNotAnsweredBeforeTheDatabaseHasIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	worker, seller := s.startAs("worker"), s.startAs("gateway,backend")
	r := worker.declareRaffle(1)
	seller.awaitRaffle("open")
	seller.enterAll(1, "early-", "")
	worker.stop()
	for _, method := range []string{http.MethodPut, http.MethodGet} {
		seller.request(method, raffleEntryPath, "", buyerHeader, "ann").is(t, http.StatusServiceUnavailable, "unavailable")
	}
	seller.request(http.MethodGet, raffleEntryPath, "", buyerHeader, "early-0").is(t, http.StatusOK, "")
	worker.start()
	seller.awaitEntry("ann", "entered")
	r.await("entries", "2")
}

func TestEntriesOutlastADatabaseThatGoesBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := s.start()
	r := n.declareRaffle(1)
	n.awaitRaffle("open")
	seedHash := n.sale("raffle").get("raffle.seed_hash")
	n.enterAll(2, "early-", "")
	restore := s.backup()
	n.enterAll(3, "late-", "")
	n.entry(http.MethodDelete, "early-0", "").is(t, http.StatusNoContent, "")
	restore()
	testkit.Eventually(t, "the sale stops", func() bool { return n.admin(http.MethodGet, "/api/sales/raffle", "").get("state") == "stopped" })
	n.admin(http.MethodPost, "/api/sales/raffle/recover", "").is(t, http.StatusOK, "")
	r.await("[entries,seed_hash]", `[4,"`+seedHash+`"]`)
	if got := n.awaitEntry("late-2", "entered"); got.get("number") != "5" {
		t.Errorf("the last entry is now %s", got)
	}
	n.entry(http.MethodGet, "early-0", "").is(t, http.StatusNotFound, "no_entry")
}

func TestWinsOutlastADatabaseThatGoesBackToBeforeTheDraw(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := s.start()
	r := n.declareRaffle(1)
	n.awaitRaffle("open")
	restore := s.backup()
	entrants := n.enterAll(4, "fan-", "")
	r.start(0)
	n.awaitRaffle("drawn")
	order := n.drawn(entrants)
	r.await("won", "1")
	n.cancelWin(order[0])
	r.await("won", "2")

	restore()
	testkit.Eventually(t, "the sale stops", func() bool { return n.admin(http.MethodGet, "/api/sales/raffle", "").get("state") == "stopped" })
	// The backup lacks the start that the test has brought forward.
	if _, err := s.sqlite().Exec("UPDATE flashgate_sales SET terms = json_set(terms, '$.starts_at', json(?))", string(r.terms["starts_at"])); err != nil {
		t.Fatal(err)
	}
	n.admin(http.MethodPost, "/api/sales/raffle/recover", "").is(t, http.StatusOK, "")
	r.await("[state,entries,won]", `["drawn",4,2]`)
	n.cancelWin(order[1])
	n.awaitEntry(order[2], "won")
	n.awaitEntry(order[0], "won").has(t, "order.state", "cancelled")
	n.endRaffle()
	r.await("[won,waiting,lost]", "[3,0,1]")
	if events, last := r.events("0"); len(events) != 4 || last.get("done") != "true" {
		t.Errorf("the shop reads %s", last)
	}
}

func TestAChangeOfAnEntryThatWasHeldUpIsDropped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	relay := testkit.StartRelay(t, s.redis.Port)
	s.Redis = fmt.Sprintf("{url: %q, timeout: 1s}", "redis://"+testkit.Address(relay.Port))
	n := s.start()
	n.declareRaffle(1, "per_buyer", "2")
	n.awaitRaffle("open")
	n.enterAll(1, "early-", "") // so that Redis has the script
	_, deliver := relay.HoldRequest("2 1  ann")
	n.request(http.MethodPut, raffleEntryPath, `{"quantity": 2}`, buyerHeader, "ann").is(t, http.StatusServiceUnavailable, "unavailable")
	n.entry(http.MethodPut, "ann", "").has(t, "quantity", "1")
	deliver()
	n.enterAll(3, "late-", "")
	n.entry(http.MethodGet, "ann", "").has(t, "quantity", "1")
}

func TestWinnersKeepTheirUnitsIfTheSaleEndsBeforeTheyAreServed(t *testing.T) {
	t.Parallel()
	n := newSite(t).start()
	r := n.declareRaffle(3, "raffle", raffleJSON("1/10m"))
	n.awaitRaffle("open")
	entrants := n.enterAll(3, "fan-", "")
	r.start(0)
	r.await("won", "1")
	n.admin(http.MethodPost, "/api/sales/raffle/extend", `{"ends_at": `+jsonTime(time.Now())+`}`).is(t, http.StatusOK, "")
	n.awaitLog("ended before all winners", 1)
	n.operate(0, "sale extend raffle", "sale", "show", "raffle")
	r.await("[won,lost]", "[1,0]")

	n.admin(http.MethodPost, "/api/sales/raffle/extend", `{"ends_at": `+string(r.terms["ends_at"])+`}`).is(t, http.StatusOK, "")
	r.edit("raffle", raffleJSON("off")).is(t, http.StatusOK, "")
	n.awaitEntry(n.drawn(entrants)[2], "won")
}

func TestEndingARaffleByHandCallsOffTheRest(t *testing.T) {
	t.Parallel()
	n := newSite(t).start()
	r := n.declareRaffle(2, "raffle", raffleJSON("1/10m"))
	n.awaitRaffle("open")
	n.enterAll(3, "fan-", "")
	r.start(0)
	r.await("won", "1")
	n.endRaffle()
	r.await("[won,lost]", "[1,2]")
	r.edit("title", `"Over"`, "ends_at", `"`+n.admin(http.MethodGet, "/api/sales/raffle", "").get("terms.ends_at")+`"`).is(t, http.StatusOK, "")
}

func TestAnEntrantAtTheLimitIsPassedOverOnlyForThatLong(t *testing.T) {
	t.Parallel()
	n := newSite(t).start()
	r := n.declareRaffle(0, "stock", "", "variants", `[{"id": "a", "stock": 0}, {"id": "b", "stock": 1}]`)
	n.awaitRaffle("open")
	entrants := n.enterAll(3, "fan-", `{"variant": "a"}`)
	r.start(0)
	n.awaitRaffle("drawn")
	order := n.drawn(entrants)
	testkit.Eventually(t, "b is released", func() bool { return n.sale("raffle").get("variants.1.entrants_only") == "" })
	other := n.purchase("raffle", n.token("raffle", order[0], "b"), "").is(t, http.StatusAccepted, "").get("id")
	n.admin(http.MethodPost, "/api/sales/raffle/restock", `{"variant": "a", "total": 1}`).is(t, http.StatusOK, "")
	r.await("won", "1")

	n.admin(http.MethodPost, "/api/sales/raffle/orders/"+other+"/cancel", "").is(t, http.StatusOK, "")
	n.cancelWin(order[1])
	r.await("won", "2")
	n.entry(http.MethodGet, order[0], "").has(t, "state", "won")
}

func TestARaffleEndsAlthoughTheWebhookTakesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	s.Orders = fmt.Sprintf(", keep_buyers: 1s, webhook: {url: %q, secret: whsec_%032d, attempts: 1}", receiver.URL, 0)
	n := s.start()
	r := n.declareRaffle(1)
	n.awaitRaffle("open")
	n.enterAll(3, "zoe-", "")
	r.start(0)
	awaitParked := func(want string) {
		testkit.Eventually(t, want+" events are parked", func() bool { return n.admin(http.MethodGet, "/api/sales/raffle", "").get("parked") == want })
	}
	awaitParked("1")
	n.admin(http.MethodPost, "/api/sales/raffle/pause", "").is(t, http.StatusOK, "")
	n.admin(http.MethodPost, "/api/sales/raffle/cancel-parked", "").has(t, "cancelled", "1")
	r.await("[won,lost]", "[0,1]")

	n.endRaffle()
	r.await("lost", "3")
	testkit.Eventually(t, "the entrants are erased", func() bool {
		return count(t, s.sqlite(), "SELECT COUNT(*) FROM flashgate_entries WHERE buyer_id LIKE 'zoe-%'") == 0
	})
	testkit.Eventually(t, "no loss is left to send", func() bool {
		n.admin(http.MethodPost, "/api/sales/raffle/cancel-parked", "").is(t, http.StatusOK, "")
		return count(t, s.sqlite(), "SELECT COUNT(*) FROM flashgate_outbox WHERE event = 'raffle.lost'") == 0
	})
}
