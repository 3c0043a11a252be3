package e2e

import (
	"net/http"
	"testing"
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

// stopTimers hides the page, and stands for a browser that slows its timers without bound from its first long poll on.
func (b *browser) stopTimers() {
	b.t.Helper()
	b.eval(`{
		const send = fetch;
		window.fetch = (address, options) => {
			if (String(address).endsWith("?wait=20")) window.setTimeout = function stopped() {};
			return send(address, options);
		};
	}`)
	b.newTab().show()
	b.await("setTimeout.name", "stopped")
}

func TestAHiddenPageNeedsNoTimerToTakeItsTurn(t *testing.T) {
	t.Parallel()
	t.Run("the waiting page", func(t *testing.T) {
		t.Parallel()
		b, s := newBrowser(t, "en"), newRoomfront(t, "")
		inside := s.fill()
		b.open(s.URL)
		b.stopTimers()
		s.awaitRoomStatus("drop", "waiting", "1")
		inside.leave()
		s.awaitRoomStatus("drop", "admitted", "2")
	})
	t.Run("the card", func(t *testing.T) {
		t.Parallel()
		s := newLinedStorefront(t)
		leave, b := s.holdTurn(""), s.browser("ann")
		b.buy()
		s.awaitRoomStatus("drop", "waiting", "1")
		b.stopTimers()
		leave()
		b.see(".order", "× 1")
	})
}
