package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

const hostile = `<img src=x onerror="alert(1)"><b>&amp;`

func (n *node) page(saleID string) string {
	return "http://" + n.Address + "/_flash/sales/" + saleID + "/page"
}

func TestABrowserWalksAnOrdersLifeInTheDemo(t *testing.T) {
	d, shopper := startDemo(t), newBrowser(t, "en")
	line := newBadLine(t, d.shop)
	d.api(http.MethodPost, "sales/sneaker/restock", `{"total":1}`).is(t, http.StatusOK, "")
	shopper.open(line.URL)
	shopper.see(".stock", "1 left")
	shopper.fits("shop")

	// The last unit is won, and no reply says so until after a reload.
	line.set(onPurchase, loseReply)
	shopper.buy()
	shopper.see(".notice", "Checking whether your order went through")
	if guests := line.strangers.Load(); guests != 1 {
		t.Fatalf("the page's two widgets were made %d guests", guests)
	}
	shopper.reload()
	shopper.see(".notice", "Checking whether your order went through")
	line.set(onPurchase, nil)
	shopper.see(".order", "It's yours!")
	if tokens, _ := line.purchases(); len(tokens) < 3 || len(slices.Compact(tokens)) != 1 {
		t.Errorf("the page sent %q, want one token again and again", tokens)
	}
	shopper.see(".deadline", "Pay by")
	shopper.fits("won")

	shopper.click(".pay")
	shopper.see(".checkout", "Pay 199.00 USD")
	shopper.fits("pay")
	shopper.click(".checkout button")
	shopper.see(".order", "Paid")
	paid := d.api(http.MethodGet, "sales/sneaker/orders", "").get("orders.0.id")
	if page := send(http.MethodGet, d.shop+"/pay/"+paid, ""); strings.Contains(page.Body, "<button") || !strings.Contains(page.Body, "is paid") {
		t.Errorf("the shop's page for a paid order is %s", page)
	}
	if orders := d.api(http.MethodGet, "sales/sneaker/orders", ""); orders.get("orders.#.state") != `["paid"]` {
		t.Fatalf("want one paid order, got %s", orders)
	}

	operator := newBrowser(t, "en")
	operator.open(d.shop)
	operator.see(".buy", "Sold out")
	operator.see(".notice", "keeps watching")
	operator.open(d.consoleLink)
	operator.see("#state", "Sold out")
	operator.await("location.hash === '' && localStorage.length === 0", "true")
	operator.click("#restock")
	operator.enter("#dialog input", "0")
	operator.see("#dialog-error", "already sold")
	operator.fits("restock")
	operator.enter("#dialog input", "5")
	operator.see("#remaining", "4")

	shopper.click(".another") // with no reload
	shopper.buy()
	shopper.see(".order", "It's yours!")
	operator.see("#remaining", "3")
	shopper.await(shown("form"), "undefined") // the allowance is used up

	shopper.await("(localStorage.clear(), 'cleared')", "cleared")
	shopper.reload()
	shopper.click(".find")
	shopper.see(`.order[data-state="paid"]`, "Paid")
	shopper.see(`.order[data-state="confirmed"]`, "Pay now")
}

func saleOnABadLine(t *testing.T) (*node, *badLine) {
	s := newSite(t)
	s.Buyer, s.Sales = "{guest: true}", []string{saleYAML("drop", 5, "per_buyer", "3")}
	n := s.start()
	n.awaitState("drop", "open")
	return n, newBadLine(t, "http://"+n.Address)
}

func TestThePageObeysRetryAfterAndRenewsItsToken(t *testing.T) {
	n, line := saleOnABadLine(t)
	b := newBrowser(t, "en")
	line.set(onPurchase, func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		// Reopening starts a round in which the token that the page holds is no good.
		line.set(onPurchase, nil)
		n.admin(http.MethodPost, "/api/sales/drop/pause", "")
		n.admin(http.MethodPost, "/api/sales/drop/resume", "")
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	b.open(line.URL + "/_flash/sales/drop/page")
	b.see(".buy", "Buy now")
	b.enter("[name=quantity]", "2")
	b.see(".order", "× 2 · CN¥398.00")

	tokens, times := line.purchases()
	if len(tokens) < 3 || tokens[0] != tokens[1] || tokens[0] == tokens[len(tokens)-1] || times[1].Sub(times[0]) < 2*time.Second {
		t.Errorf("the page sent %q at %v", tokens, times)
	}
	if got := n.admin(http.MethodGet, "/api/sales/drop", ""); got.get("remaining") != "3" {
		t.Errorf("got %s", got)
	}
}

func TestTwoTabsRenewAClicksTokenOnce(t *testing.T) {
	n, line := saleOnABadLine(t)
	first := newBrowser(t, "en")
	line.set(onPurchase, answerWith(http.StatusBadGateway))
	first.open(line.URL + "/_flash/sales/drop/page")
	first.buy()
	first.see(".notice", "Checking")
	second := first.newTab()
	second.open(line.URL + "/_flash/sales/drop/page")
	second.see(".notice", "Checking")

	n.admin(http.MethodPost, "/api/sales/drop/pause", "").is(t, http.StatusOK, "")
	n.admin(http.MethodPost, "/api/sales/drop/resume", "").is(t, http.StatusOK, "")
	line.set(onPurchase, nil)
	second.see(".order", "It's yours!")
	second.await(shown(".notice")+".innerText === ''", "true")
	first.show()
	first.see(".order", "It's yours!")
	if got := n.admin(http.MethodGet, "/api/sales/drop", ""); got.get("remaining") != "4" {
		t.Errorf("one click left %s of 5 units", got.get("remaining"))
	}
}

func TestThePageCountsDownInChineseOnTheGatewaysClock(t *testing.T) {
	s := newEmbeddedSite(t)
	variants := fmt.Sprintf(`[{id: a, title: %q, stock: 0}, {id: b, title: 42 码, stock: 2}, {id: c, stock: 9}]`, hostile)
	sale := func(start time.Duration) []string {
		return []string{saleYAML("drop", 0, "stock", "", "variants", variants, "title", strconv.Quote(hostile), "starts_at", timeYAML(time.Now().Add(start)))}
	}
	s.Buyer, s.Sales = "{guest: true}", sale(2*time.Hour+30*time.Minute)
	s.Extra = "texts: {zh-CN: {buy: <马上抢>}}\nrules: [{name: private, match: {path: /private}, action: deny}]"
	n, b := s.start(), newBrowser(t, "zh-CN,zh")
	n.awaitState("drop", "upcoming")
	b.open(n.page("drop"))
	b.await("(Date.now = () => 0, 'wrong clock')", "wrong clock")
	b.see(".state", "即将开抢")
	b.see(".clock", "距开始02:2")
	b.see("h1", hostile)
	b.see(".choice", hostile)
	b.await("document.title", hostile)
	b.fits("upcoming")

	s.Sales = sale(3 * time.Second)
	n.reload()
	testkit.Eventually(t, "the start is near", func() bool {
		start, _ := time.Parse(time.RFC3339, n.sale("drop").get("starts_at"))
		return time.Until(start) < time.Minute
	})
	b.reload()
	b.see(".buy", "<马上抢>")
	b.await("("+shown(".choice input:enabled")+".focus(), 'focused')", "focused")
	b.do(chromedp.KeyEvent(" \t\r"))
	b.see(".order", "抢购成功")
	b.see(".order", "42 码 × 1")

	b.open("http://" + n.Address + "/private")
	b.see("h1", "无法访问")
	b.fits("refusal")
	b.open(n.page("nothing"))
	b.see("p", "该抢购活动不存在")
}

func TestTheWidgetWorksOnAnotherOriginWithABearer(t *testing.T) {
	s := newSite(t)
	n := s.newNode()
	gateway := "http://" + n.Address
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; img-src data:; script-src %s; connect-src %[1]s; require-trusted-types-for 'script'", gateway))
		fmt.Fprintf(w, `<!doctype html><link rel="icon" href="data:,"><flash-sale sale="drop"></flash-sale><script src="%s/_flash/widget.js" defer></script>`, gateway)
	}))
	t.Cleanup(shop.Close)
	s.Buyer, s.Sales = "{jwt: {secret: "+secret+"-jwt}, login_url: /login}", []string{saleYAML("drop", 5)}
	s.Extra = "cors: {origins: [" + strconv.Quote(shop.URL) + "]}"
	n.start().awaitState("drop", "open")
	b := newBrowser(t, "en")
	signIn := func(buyer string) {
		signed := signedJWT(buyer)
		b.await(`document.querySelector("flash-sale").bearer = async () => `+strconv.Quote(signed), signed)
	}

	b.open(shop.URL)
	b.await(shown(".sign-in")+".href", shop.URL+"/login")
	b.await("getComputedStyle("+shown(".card")+").display", "flex")

	// Without an order, an open page costs Redis nothing.
	signIn("ann")
	commands, _ := redisCommands(t, s.redis, func() {
		b.await("(performance.clearResourceTimings(), 'cleared')", "cleared")
		b.await(`performance.getEntriesByName("`+gateway+`/_flash/sales/drop").length > 0`, "true")
		signIn("ann")
		b.see(".buy", "Buy now")
	})
	if len(commands) > 0 {
		t.Errorf("an open page caused %q", commands)
	}

	b.await(`(addEventListener("flash-order", (event) => window.told = event.detail.state), "listening")`, "listening")
	b.buy()
	b.await("window.told", "confirmed")
	if got := n.admin(http.MethodGet, "/api/sales/drop/orders", ""); got.get("orders.#.buyer_id") != `["ann"]` {
		t.Errorf("got %s", got)
	}

	// The next buyer at this browser neither sees that order nor is held back by it.
	signIn("bob")
	b.gone(".order")
	b.click(".find")
	if card := b.see(".card", "You have no order"); strings.Contains(card, "yours") || !strings.Contains(card, "Buy now") {
		t.Errorf("the next buyer sees %q", card)
	}
}
