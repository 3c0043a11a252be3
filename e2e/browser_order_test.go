package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

func TestASecondOrderTakesADeliberateStep(t *testing.T) {
	s := newStorefront(t, saleYAML("drop", 5, "per_buyer", "2"))
	b := s.browser("ann")
	b.see(".find", "Find my order")
	b.eval(shown(".buy") + ".focus()")
	b.do(chromedp.KeyEvent("\r"))
	b.await(shown(".order")+" !== undefined", "true")
	b.do(chromedp.KeyEvent("\r\r"))
	b.see(".pay", "Pay now")
	b.gone("form")
	s.wantBuyers(`["ann"]`)

	b.click(".another")
	b.buy()
	b.see(".order:nth-child(2)", "It's yours!")
	s.awaitAdmin("drop", "orders.confirmed", "2")
	b.reload()
	b.see(".order", s.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.1.id")) // the newest is first
	s.wantBuyers(`["ann","ann"]`)
}

func TestAClickOutlivesAReloadAndNothingElse(t *testing.T) {
	s := newStorefront(t, "")
	b := newBrowser(t, "en")
	for buyer, comeBack := range map[string]func(){
		"ann": func() { b.reload(); b.see(".order", "It's yours!") },
		"bob": func() { b.open(s.URL + "/again"); b.see(".notice", "interrupted, and made no order") },
	} {
		s.visit(b, buyer).see(".find", "Find my order")
		arrived, _ := s.hold(t, onToken)
		b.buy()
		testkit.Eventually(t, "the token request is on its way", arrived)
		s.set(onToken, nil)
		comeBack()
	}
	s.wantBuyers(`["ann"]`)
}

func TestTheCardFollowsAnOrderToItsEnd(t *testing.T) {
	s := newStorefront(t, saleYAML("drop", 5, "pay_within", "3s"))
	b := s.browser("ann")
	b.buy()
	b.see(".pay", "Pay now")
	s.set(onList, loseRequest) // so only the clock can take the link away
	b.see(".order", "The time to pay is over")
	b.gone(".pay")
	s.set(onList, nil)
	b.see(".order", "not paid in time")
	b.reload()
	b.see(".order", "not paid in time")

	b.buy()
	b.see(".pay", "Pay now")
	s.changeOrder("paid")
	b.see(".order", "Paid")
	s.changeOrder("cancel")
	b.see(".order", "cancelled")
}

func TestNoticesFollowWhatIsTrue(t *testing.T) {
	s := newStorefront(t, saleYAML("drop", 0, "stock", "", "variants", "[{id: s, stock: 1}, {id: m, stock: 5}]"))
	b := s.browser("ann")
	b.click(".find")
	b.see(".notice", "no order")
	s.set(onAll, loseRequest)
	b.see(".notice", "cannot be reached")

	// The chosen size goes while the click waits for the line to come back.
	b.click("[value=s]")
	b.buy()
	b.see(".buy", "In line")
	if notice := b.see(".notice", ""); !strings.Contains(notice, "cannot be reached") {
		t.Errorf("offline, the card says %q", notice)
	}
	s.buyElsewhere("bob", `{"variant": "s"}`)
	s.set(onAll, nil)
	b.see(".notice", "Your choice has sold out")

	s.buyElsewhere("ann", `{"variant": "m"}`)
	b.click("[value=m]")
	b.buy()
	b.see(".order", "It's yours!")
	b.see(".notice", "more than the limit")
	s.changeOrder("cancel")
	b.see(".order", "cancelled")
	b.noNotice()

	s.site.Extra = "rules: [{name: slow, match: {path: /_flash/sales/drop/tokens}, limit: 1/1h, refusal: {status: 200}}]"
	s.reload()
	s.request(http.MethodPost, "/_flash/sales/drop/tokens", `{"variant": "m"}`, "Cookie", "session="+signedJWT("eve"))
	b.buy()
	b.see(".notice", "asked too often. Try again from")
}

func TestAReloadDuringAPurchaseWithRedisDown(t *testing.T) {
	s := newStorefront(t, "", func(s *site) {
		s.redis = testkit.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
		s.Redis = redisYAML(s.redis.URL(), "")
	})
	b := s.browser("ann")
	b.do(chromedp.EmulateViewport(375, 260))
	s.set(onPurchase, loseRequest)
	b.buy()
	b.see(".notice", "Checking")
	s.site.redis.Kill()
	s.set(onPurchase, nil)
	testkit.Eventually(t, "the gateway has no sale to show", func() bool { return s.sale("drop").code() == "unavailable" })
	b.reload()
	b.see(".notice", "Checking")
	b.see(".title", "Flash sale")
	b.gone("form")
	b.accessible("a card without its sale")

	b.eval("scrollTo(0, 0)")
	s.site.redis.Restart(t)
	b.see(".order", "It's yours!")
	b.await(`((box) => box.top > -1 && box.bottom < innerHeight + 1)(`+shown(".order")+`.getBoundingClientRect())`, "true")
	s.wantBuyers(`["ann"]`)
}
