package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

// TestFaultTimelinesOfARoom follows a few visitors through a fault, for what a crowd would meet only by chance.
func TestFaultTimelinesOfARoom(t *testing.T) {
	t.Parallel()
	timelines := []struct {
		name string
		play func(*testing.T)
	}{
		{"one gateway alone is cut off", oneGatewayCutOff},
		{"the first to return does not overtake", unevenReturn},
		{"a kept slot outlasts an outage", keptSlotInAnOutage},
		{"a sale's pass runs out in an outage", salePassInAnOutage},
		{"a token outlasts its ticket", tokenWithoutTicket},
		{"no number is given twice while its only witness is away", lossWithoutItsWitness},
		{"a pass that was given back runs out", passAfterALoss},
		{"newcomers in an outage", newcomersInAnOutage},
		{"a line with on_outage hold", lineThroughAnOutage("hold")},
		{"a line with on_outage allow", lineThroughAnOutage("allow")},
		{"an old ticket in a quiet shop", oldTicketInAQuietShop},
	}
	binary(t)
	inParallel(len(timelines), len(timelines), func(i int) { t.Run(timelines[i].name, timelines[i].play) })
}

// keepWaiting polls for a time, during which none of the places may be let in or lost.
func keepWaiting(t *testing.T, duration time.Duration, places ...*placeHolder) {
	t.Helper()
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		for i, place := range places {
			if got := place.poll(); got.get("state") != "waiting" {
				t.Fatalf("place %d should wait, and got %s", i+1, got)
			}
		}
	}
}

// showUp makes Redis know the places as present, which they are for only a few seconds after a poll.
func showUp(places ...*placeHolder) {
	for _, place := range places {
		place.poll()
	}
	for _, place := range places {
		place.node.awaitOffer()
	}
}

// awaitTurnBefore keeps both places present until the first is let in.
func awaitTurnBefore(t *testing.T, first, second *placeHolder) {
	t.Helper()
	testkit.Eventually(t, "the first in line is let in", func() bool {
		if got := second.poll(); got.get("state") != "waiting" {
			t.Fatalf("the second in line got %s", got)
		}
		return first.poll().get("state") == "admitted"
	})
}

// oneGatewayCutOff shows the limit that the manual states, and that the room comes right afterwards.
func oneGatewayCutOff(t *testing.T) {
	const patience = 7 * time.Second
	s := newSite(t).withShopRoom("idle: 5s, grace: 8s")
	lone, other := s.startBehindRelay(), s.start()
	inside, earlier, later := lone.holdPlace("shop").await("state", "admitted"), lone.holdPlace("shop"), other.holdPlace("shop")
	other.awaitRoomStatus("shop", "waiting", "2")

	showUp(earlier)
	cutAt := time.Now()
	lone.cutOff()
	testkit.Eventually(t, "the other gateway gives the slot away", func() bool {
		inside.visit().is(t, http.StatusOK, "")
		earlier.visit().is(t, http.StatusTooManyRequests, "in_line")
		return later.poll().get("state") == "admitted"
	})
	if waited := time.Since(cutAt); waited < patience {
		t.Errorf("the line waited only %v for a silent gateway", waited)
	} else {
		t.Logf("the line waited %v", waited)
	}
	inside.visit().is(t, http.StatusOK, "")
	if ready := send(http.MethodGet, "http://"+lone.AdminAddress+"/readyz", ""); ready.Status != http.StatusOK {
		t.Errorf("/readyz got %s", ready)
	}
	last := other.holdPlace("shop")

	lone.reconnect()
	inside.awaitEnd()
	other.awaitRoomStatus("shop", "waiting", "2")
	showUp(earlier)
	later.leave()
	awaitTurnBefore(t, earlier, last)
}

// unevenReturn ends an outage that is longer than grace, so that all offers in Redis have run out, at one gateway first.
func unevenReturn(t *testing.T) {
	s := newSite(t).withShopRoom("grace: 4s")
	slow, quick := s.startBehindRelay(), s.startBehindRelay()
	inside, first, second := quick.holdPlace("shop").await("state", "admitted"), slow.holdPlace("shop"), quick.holdPlace("shop")
	quick.awaitRoomStatus("shop", "waiting", "2")

	slow.cutOff()
	quick.cutOff()
	keepWaiting(t, 4500*time.Millisecond, first, second)
	quick.reconnect()
	inside.leave()
	keepWaiting(t, 500*time.Millisecond, first, second)
	slow.reconnect()
	awaitTurnBefore(t, first, second)
}

// keptSlotInAnOutage has a visitor go on asking for a slot that was kept just before Redis went, for longer than grace.
func keptSlotInAnOutage(t *testing.T) {
	s := newSite(t).withShopRoom("grace: 5s")
	n := s.startBehindRelay()
	inside, first, second := n.holdPlace("shop").await("state", "admitted"), n.holdPlace("shop"), n.holdPlace("shop")
	n.awaitRoomStatus("shop", "waiting", "2")
	first.poll()
	inside.leave()
	second.await("ahead", "0")

	n.cutOff()
	keepWaiting(t, 5500*time.Millisecond, first, second)
	n.reconnect()
	// The slot must also last while its visitor is between two polls.
	keepWaiting(t, 1500*time.Millisecond, second)
	awaitTurnBefore(t, first, second)
}

// startSaleOfOne opens a sale of one unit, whose room has these keys.
func startSaleOfOne(t *testing.T, keys string) relayedNode {
	s := newSite(t)
	s.Sales = []string{saleYAML(faultSale, 1, "room", "{"+keys+"}")}
	n := s.startBehindRelay()
	n.awaitState(faultSale, "open")
	return n
}

func salePassInAnOutage(t *testing.T) {
	n := startSaleOfOne(t, "stay: 4s")
	inside := n.holdPlace(faultSale, buyerHeader, "ann").await("state", "admitted")
	first, second := n.holdPlace(faultSale, buyerHeader, "bob"), n.holdPlace(faultSale, buyerHeader, "cat")
	inside.leave()
	first.await("state", "admitted")

	n.cutOff()
	n.buy(faultSale, "dan").is(t, http.StatusServiceUnavailable, "unavailable")
	keepWaiting(t, 4500*time.Millisecond, second)
	n.reconnect()
	awaitTurnBefore(t, first, second)
	testkit.Eventually(t, "the first in line buys", func() bool { return n.buy(faultSale, "bob").won() })
	second.await("sold_out", "true")
}

// tokenWithoutTicket is an app that knows nothing of rooms, and so never sends the ticket of its pass back.
func tokenWithoutTicket(t *testing.T) {
	const pastUnconfirmed = 6 * time.Second
	n := startSaleOfOne(t, "stay: 1m")
	issued := n.askToken(faultSale, "ann", "").is(t, http.StatusCreated, "")
	time.Sleep(min(pastUnconfirmed, time.Until(gjson.Get(issued.Body, "expires_at").Time())/2))
	n.purchase(faultSale, issued.get("token"), "").is(t, http.StatusAccepted, "")
}

// lossWithoutItsWitness has Redis go back to a snapshot, while the only gateway that knows of a later place is cut off.
func lossWithoutItsWitness(t *testing.T) {
	s := newSite(t).withShopRoom("idle: 5m, grace: 5s")
	witness := s.startBehindRelay()
	inside := witness.holdPlace("shop").await("state", "admitted")
	s.redis.Do(t, "save")
	earlier := witness.holdPlace("shop")
	witness.cutOff()
	s.redis.Restart(t)

	fresh := s.start()
	later := fresh.holdPlace("shop")
	if before, after := readFaultTicket("shop", earlier.ticket), readFaultTicket("shop", later.ticket); before.Epoch != after.Epoch || before.Number >= after.Number {
		t.Fatalf("the place %+v was followed by %+v", before, after)
	}
	earlier.node = fresh
	keepWaiting(t, presenceDelay, earlier, later)

	witness.reconnect()
	witness.awaitLog(lossLogLine, 1)
	showUp(earlier)
	inside.leave()
	awaitTurnBefore(t, earlier, later)
}

// passAfterALoss leaves a pass unused, so that its slot must come free although Redis never gave it out.
func passAfterALoss(t *testing.T) {
	const idle = 5 * time.Second
	s := newSite(t).withShopRoom("grace: 2s, idle: " + idle.String())
	n := s.start()
	inside, waiting := n.holdPlace("shop").await("state", "admitted"), n.holdPlace("shop")
	usedAt := time.Now()
	inside.visit().is(t, http.StatusOK, "")
	s.redis.Do(t, "flushall")
	waiting.await("state", "admitted")
	if lasted := time.Since(usedAt); lasted < idle {
		t.Errorf("the pass lasted only %v after its last use", lasted)
	}
	inside.poll().is(t, http.StatusNotFound, "no_place")
}
