package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"flashgate/internal/testkit"
)

// loseRedis empties Redis, and waits until the sale is recovered.
func (s storefront) loseRedis() {
	s.t.Helper()
	recoveries := strings.Count(s.Output(), "a sale is recovered")
	s.site.redis.Do(s.t, "flushall")
	s.awaitLog("a sale is recovered", recoveries+1)
}

var unavailable = refuseWith(http.StatusServiceUnavailable, "unavailable")

// duringRecovery draws a recovery out, as the browser sees it, until meanwhile returns. It ends any mishap of the sale's routes.
func (s storefront) duringRecovery(meanwhile func()) {
	s.t.Helper()
	routes := []string{onSale, onToken, onPurchase, onList}
	for _, requests := range routes {
		s.set(requests, unavailable)
	}
	s.loseRedis()
	meanwhile()
	for _, requests := range routes {
		s.set(requests, nil)
	}
}

// awaitRefusals answers some requests with "unavailable", and waits until that many have come.
func (s storefront) awaitRefusals(requests string, count int64) {
	s.t.Helper()
	var refused atomic.Int64
	s.set(requests, func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		refused.Add(1)
		unavailable(w, forward)
	})
	testkit.Eventually(s.t, "the card keeps sending "+requests, func() bool { return refused.Load() >= count })
}

// forbidLoss fails the test if this page's card tells of a loss, however briefly.
func (b *browser) forbidLoss() {
	b.t.Helper()
	b.see(".card", "")
	b.eval(`{
		const card = ` + shown(".card") + `;
		const loss = /did not work|no order|without an order|could not take|keeps watching|no such sale/;
		new MutationObserver((_, observer) => {
			if (!loss.test(card.innerText)) return;
			console.error("the card shows a loss: " + JSON.stringify(card.innerText));
			observer.disconnect();
		}).observe(card, {subtree: true, childList: true, characterData: true, attributes: true});
	}`)
}

// hurry lets this page's timers run twenty times as fast.
func (b *browser) hurry() {
	b.t.Helper()
	b.eval(`{const wait = setTimeout; window.setTimeout = (step, milliseconds) => wait(step, milliseconds / 20)}`)
}

func TestOneClickMakesOneOrderThroughARecovery(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(storefront, *browser){
		"the click comes during a long one": func(s storefront, b *browser) {
			b.hurry()
			s.duringRecovery(func() {
				b.see(".notice", "cannot be reached")
				b.buy()
				s.awaitRefusals(onToken, 15) // more than a card tries for any other reason
			})
		},
		"the card notices none": func(s storefront, b *browser) {
			arrived, release := s.hold(s.t, onToken)
			b.buy()
			testkit.Eventually(s.t, "the token request is on its way", arrived)
			s.loseRedis()
			s.awaitState("drop", "open")
			release()
		},
		"the token has made no order, and the page is reloaded": func(s storefront, b *browser) {
			s.set(onPurchase, loseRequest)
			b.buy()
			b.see(".notice", "Checking")
			s.duringRecovery(func() {
				b.reload()
				b.forbidLoss()
				b.see(".notice", "Checking")
			})
		},
		"the token has made its order": func(s storefront, b *browser) {
			s.set(onPurchase, loseReply)
			b.buy()
			s.awaitAdmin("drop", "orders.confirmed", "1")
			s.duringRecovery(func() { s.awaitRefusals(onPurchase, 1) })
		},
		"the order is shown, and the page is reloaded": func(s storefront, b *browser) {
			b.buy()
			b.see(".order", "It's yours!")
			s.duringRecovery(func() {
				b.reload()
				b.forbidLoss()
				s.awaitRefusals(onList, 1)
			})
		},
	} {
		for kind, room := range map[string]string{"without a room": "", "with a room": "{capacity: 1}"} {
			t.Run(name+" "+kind, func(t *testing.T) {
				t.Parallel()
				s := newStorefront(t, saleYAML("drop", 5, "per_buyer", "2", "room", room))
				b := s.browser("ann")
				b.see(".find", "Find my order")
				b.forbidLoss()
				play(s, b)
				b.see(".order", "It's yours!")
				b.see(".another", "Buy another") // so it neither buys nor waits in line any more
				b.noNotice()
				s.wantBuyers(`["ann"]`)
			})
		}
	}
}

func TestAPlaceInLineOutlastsARecovery(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "per_buyer", "2")
	leave := s.holdTurn("")
	b := s.browser("ann")
	b.forbidLoss()
	b.set("[name=quantity]", "2")
	b.buy()
	b.see(".ahead", "Ahead of you")
	joins := s.tally(onJoin)
	s.duringRecovery(func() { b.see(".notice", "cannot be reached") })
	leave()
	b.see(".order", "× 2")
	if joins.Load() != 0 {
		t.Errorf("the card took %d more places", joins.Load())
	}
	s.wantBuyers(`["ann"]`)
}

// A recovery need not empty the room, and a pass can then end before the card has tried again.
func TestATurnThatMetAnOutageIsNotMissed(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t)
	b := s.browser("ann")
	b.forbidLoss()
	s.set(onToken, unavailable)
	b.buy()
	b.see(".notice", "cannot be reached")
	b.endPlace()
	s.set(onToken, nil)
	b.see(".order", "It's yours!")
	s.wantBuyers(`["ann"]`)
}
