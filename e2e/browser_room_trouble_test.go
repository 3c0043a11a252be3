package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"flashgate/internal/testkit"
)

func TestTheWaitingPageSaysThatTheLineIsHeldUp(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t, "en"), newRoomfront(t, "")
	s.fill()
	b.open(s.URL)
	s.awaitRoomStatus("drop", "waiting", "1")
	s.site.redis.Kill()
	for range 2 {
		b.see("#held", "The line is held up. Your place is safe.")
		b.gone("#ahead")
		b.reload()
	}
	b.fits("waiting-held-up")
}

func TestTheWaitingPageTellsOfAMissedTurnAndAnEndedPlace(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t, "en"), newRoomfront(t, "")
	s.fill()
	b.open(s.URL)
	s.awaitRoomStatus("drop", "waiting", "1")
	joins := s.losePlace(b, "missed")
	b.see("#missed", "You missed three turns")

	s.set(onPoll, standAt(5, 60))
	b.see("#ahead", "Ahead of you: 5")
	b.endPlace()
	s.set(onPoll, nil)
	b.see("#ended", "Your place has ended")
	b.gone("#cookie")
	if joins.Load() != 1 {
		t.Errorf("the page took %d places", joins.Load())
	}
}

func TestTheCardWarnsOfASignInThatRanOutAndKeepsTheTurn(t *testing.T) {
	t.Parallel()
	s := newLinedStorefront(t, "per_buyer", "2")
	leave, b := s.holdTurn(""), s.browser("ann")
	b.buy()
	b.see(".ahead", "Ahead of you")
	// The cookie goes behind the card's back, and half a minute passes.
	b.eval(`document.cookie = "session=; max-age=0; path=/"; {const now = performance.now.bind(performance); performance.now = () => now() + 30000}`)
	b.see(".lapse", "Sign in again before your turn comes")
	b.gone(".line, [name=quantity]")
	b.reload()
	b.see(".lapse", "Sign in again before your turn comes")

	leave()
	b.see(".lapse", "It's your turn")
	b.see(".held", "Held for you for 00:01:")
	b.see(".sign-in", "Sign in")
	b.fits("card-signed-out")
	s.visit(b, "ann").see(".order", "It's yours!")
	s.wantBuyers(`["ann"]`)
}

func TestAPlaceThatAnAddressMayNotTakeNamesTheSharedNetwork(t *testing.T) {
	t.Parallel()
	const limit = "rate_per_ip: 1/24h"
	b := newBrowser(t, "en")
	shop := newRoomfront(t, ", "+limit)
	shop.fill()
	shop.request(http.MethodPost, dropPlace, "")
	b.open(shop.URL)
	b.see("main", "your network, which you share with others. Try again in")

	sale := newLinedStorefront(t, "room", "{capacity: 1, "+limit+"}")
	sale.holdTurn("")
	sale.request(http.MethodPost, dropPlace, "", "Cookie", "session="+signedJWT("neighbour"))
	sale.visit(b, "ann").buy()
	b.see(".card", "your network, which you share with others")
}

// stopTimers stands for a browser that slows a hidden page's timers without bound. It waits until the page is hidden and
// has a long poll under way, which the line then holds until release answers it as the gateway does at the turn.
func (l *badLine) stopTimers(b *browser) (release func()) {
	b.t.Helper()
	var isHeld atomic.Bool
	turn := make(chan struct{})
	b.eval(`{
		const send = fetch;
		window.fetch = (address, options) => {
			if (!String(address).endsWith("?wait=20")) return send(address, options);
			window.setTimeout = () => 0;
			window.fetch = send;
			return send(String(address).replace("/place?", "/held?"), options);
		};
	}`)
	l.set("GET held", func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		isHeld.Store(true)
		select {
		case <-turn:
			fmt.Fprint(w, `{"state": "waiting", "poll_seconds": 0, "ahead": 0, "sold_out": false}`)
		case <-b.t.Context().Done():
		}
	})
	b.newTab().show()
	testkit.Eventually(b.t, "the hidden page asks for a held poll", isHeld.Load)
	return func() { close(turn) }
}

func TestAHiddenPageNeedsNoTimerToTakeItsTurn(t *testing.T) {
	t.Parallel()
	t.Run("the waiting page", func(t *testing.T) {
		t.Parallel()
		b, s := newBrowser(t, "en"), newRoomfront(t, "")
		inside := s.fill()
		b.open(s.URL)
		release := s.stopTimers(b)
		inside.leave()
		s.awaitRoomStatus("drop", "[waiting,inside]", "[0,1]")
		release()
		s.awaitRoomStatus("drop", "admitted", "2")
	})
	t.Run("the card", func(t *testing.T) {
		t.Parallel()
		s := newLinedStorefront(t)
		leave, b := s.holdTurn(""), s.browser("ann")
		b.buy()
		s.awaitRoomStatus("drop", "waiting", "1")
		release := s.stopTimers(b)
		leave()
		s.awaitRoomStatus("drop", "[waiting,inside]", "[0,1]")
		release()
		b.see(".order", "× 1")
	})
}
