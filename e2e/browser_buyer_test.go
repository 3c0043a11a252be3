package e2e

import (
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"flashgate/internal/testkit"
)

func TestAnOrderLeavesTheCardWithItsBuyer(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("alice")
	b.buy()
	b.see(".pay", "Pay now")
	b.fits("own-order")

	s.visit(b, "").see(".sign-in", "Sign in to buy")
	b.gone(".order")

	s.set(onMe, answerWith(http.StatusTooManyRequests))
	s.visit(b, "bob").see(".notice", "not clear yet who is signed in")
	b.gone(".order")
	s.visit(b, "alice").see(".notice", "not clear yet who is signed in")
	b.gone(".order")
	s.set(onMe, nil)
	b.see(".pay", "Pay now")
	b.noNotice()
}

func TestAnOrderIsFiledUnderWhoeverBoughtIt(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("carol")
	b.see(".find", "Find my order")
	b.eval(`fetch("/as/dave").then(() => window.signedIn = true)`) // nothing tells the card
	b.await("window.signedIn", "true")
	b.buy()
	b.see(".order", "It's yours!")
	s.wantBuyers(`["dave"]`)

	// The card learns of the next change by the return to its tab.
	other := b.newTab()
	s.visit(other, "carol").see(".buy", "Buy now")
	other.gone(".order")
	b.await("document.visibilityState", "hidden")
	_, release := s.hold(t, onMe)
	b.show()
	b.gone(".order")
	release()
	b.see(".buy", "Buy now")
	s.visit(b, "dave").see(".order", "It's yours!")
}

func TestBackAfterSigningInOrOutShowsTheNewBuyer(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("")
	b.eval("window.wasCached = true")
	b.click(".sign-in")
	b.see("#login", "Sign in")
	b.await("location.search", "?next="+url.QueryEscape(s.URL+"/product"))
	b.open(s.URL + "/as/alice")
	b.eval("history.go(-2)")
	b.buy()
	b.see(".order", "It's yours!")

	b.open(s.URL + "/as/")
	b.eval("history.back()")
	b.see(".sign-in", "Sign in to buy")
	b.gone(".order")
	b.await("window.wasCached", "true")
}

func TestATokenIsSentOnlyForItsBuyersClick(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("alice")
	s.set(onPurchase, loseRequest)
	b.buy()
	b.see(".notice", "Checking")
	b.open(s.URL + "/as/")
	s.set(onPurchase, nil)
	b.open(s.URL + "/product")
	b.see(".sign-in", "Sign in to buy")
	s.visit(b, "bob").see(".find", "Find my order")
	b.see(".buy", "Buy now")
	s.wantBuyers(`[]`)

	s.site.Extra = "rules: [{name: no, match: {methods: POST, path: /_flash/sales/drop/orders}, action: deny, refusal: {status: 503, body: '{}'}}]"
	s.reload()
	b.buy()
	b.see(".notice", "does not allow this purchase")
	s.site.Extra = ""
	s.reload()
	b.reload()
	b.click(".find")
	b.see(".notice", "no order")
	s.wantBuyers(`[]`)

	s.visit(b, "alice").see(".order", "It's yours!")
	s.wantBuyers(`["alice"]`)
}

func TestANewBearerKeepsTheFormAndThePurchase(t *testing.T) {
	s := newStorefront(t, saleYAML("drop", 0, "stock", "", "variants", "[{id: s, stock: 5}, {id: m, stock: 5}]", "per_buyer", "3"),
		func(s *site) { s.Buyer = "{jwt: {secret: " + secret + "-jwt}}" })
	b := s.browser("")
	b.setBearer(bearerOf("ann"))
	b.see(".buy", "Buy now")
	b.click("[value=m]")
	b.set("[name=quantity]", "2")
	b.setBearer(bearerOf("ann"))
	arrived, release := s.hold(t, onPurchase)
	b.buy()
	testkit.Eventually(t, "the purchase is on its way", arrived)
	b.eval("window.jwt = " + bearerOf("ann"))
	b.setBearer("() => window.jwt")
	release()
	b.see(".order", "m × 2")

	b.eval("window.jwt = " + bearerOf("dave"))
	b.gone(".order")
	b.setBearer(`() => { throw new Error("expired") }`)
	b.see(".notice", "sign-in could not be read")
	b.buy()
	b.see(".buy", "Buy now")
	b.see(".notice", "sign-in could not be read")
	s.wantBuyers(`["ann"]`)
}

// Browsers hold what the card of release 76d8c24 stored: order addresses, some without a buyer and some under the wrong one.
func TestWhatAnEarlierCardStoredIsShownOnlyToItsBuyer(t *testing.T) {
	s := newStorefront(t, "")
	s.buyElsewhere("dave", "")
	s.awaitAdmin("drop", "orders.confirmed", "1")
	address := "/_flash/sales/drop/orders/" + s.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.0.id")
	b := s.browser("")
	b.eval(`localStorage.setItem("flashgate:` + s.URL + `/_flash/:drop",
		JSON.stringify([{url: "` + address + `", buyer: "carol", at: 1}, {url: "` + address + `", buyer: null, at: 1}]))`)
	s.visit(b, "carol").click(".find")
	b.see(".notice", "no order")
	b.gone(".order")
	s.visit(b, "dave").see(".order", "It's yours!")
}

// A click on a window without focus also makes the card ask who the buyer is, which stops its look at the orders.
func TestALookAtTheOrdersOutlastsAQuestionAboutTheBuyer(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("ann")
	focusAfter := func(click func()) {
		arrived, release := s.hold(t, onList)
		click()
		testkit.Eventually(t, "the card asks for the orders", arrived)
		b.eval(`dispatchEvent(new Event("focus"))`)
		release()
	}
	focusAfter(func() { b.click(".find") })
	b.see(".notice", "no order")

	s.set(onList, loseRequest)
	b.click(".find")
	b.see(".notice", "cannot be read")
	focusAfter(func() {})
	b.see(".notice", "no order")

	s.buyElsewhere("ann", "")
	focusAfter(b.buy)
	b.see(".order", "It's yours!")
}

func TestAPageThatComesBackSendsNothingForItsLastBuyer(t *testing.T) {
	s := newStorefront(t, "")
	b := s.browser("alice")
	s.set(onPurchase, loseRequest)
	b.buy()
	b.see(".notice", "Checking")
	b.eval("window.wasCached = true")
	b.open(s.URL + "/as/bob")
	var refused atomic.Int64
	s.set(onMe, func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		refused.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	s.set(onPurchase, nil)
	b.eval("history.back()")
	b.await("window.wasCached", "true")
	// The question about the buyer is repeated at the pace of a purchase, which has so had its turns.
	testkit.Eventually(t, "the card has asked again and again", func() bool { return refused.Load() >= 5 })
	s.set(onMe, nil)
	b.see(".buy", "Buy now")
	s.wantBuyers(`[]`)
}

func TestAClickFromBeforeAReloadDoesNotFollowANewOne(t *testing.T) {
	s := newStorefront(t, saleYAML("drop", 5, "per_buyer", "2"))
	b := s.browser("ann")
	b.see(".find", "Find my order")
	arrived, _ := s.hold(t, onToken)
	b.buy()
	testkit.Eventually(t, "the token request is on its way", arrived)
	s.set(onToken, nil)
	s.set(onMe, answerWith(http.StatusTooManyRequests))
	b.reload()
	b.see(".notice", "not clear yet")
	b.buy()
	b.see(".pay", "Pay now")
	s.set(onMe, nil)
	b.eval(`dispatchEvent(new Event("online"))`)
	b.see(".another", "Buy another")
	s.wantBuyers(`["ann"]`)
}
