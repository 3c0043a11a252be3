package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// embedder is another site, with one page.
func embedder(t *testing.T, start func(http.Handler) *httptest.Server, host string, body *string) string {
	server := start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writePage(w, *body) }))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", host, 1)
}

func guestsFrom(origin string) func(*site) {
	return func(s *site) { s.Buyer, s.Extra = "{guest: true}", fmt.Sprintf("cors: {origins: [%q]}", origin) }
}

func TestAGuestBuysOnASecondOriginOverHTTPS(t *testing.T) {
	var body string
	origin := embedder(t, httptest.NewTLSServer, "blog.shop.test", &body)
	s := newStorefront(t, "", guestsFrom(origin))
	secure := httptest.NewTLSServer(s.to("http://" + s.Address))
	t.Cleanup(secure.Close)
	gateway := strings.Replace(secure.URL, "127.0.0.1", "www.shop.test", 1)
	body = `<flash-sale></flash-sale><flash-sale sale="drop"></flash-sale><script type="module" src="` + gateway + `/_flash/widget.js"></script>`

	b := newBrowser(t, "en")
	b.open(origin)
	const first, second = `document.querySelector("flash-sale")`, `document.querySelector("flash-sale + flash-sale")`
	b.await(second+`.shadowRoot.querySelector(".find").hidden`, "false")
	b.eval(first + `.setAttribute("sale", "drop")`)
	b.buy()
	b.await(shown(".pay")+".href", origin+"/pay/")
	b.eval(first + `.setAttribute("base", "` + gateway + `")`)
	b.await(shown(".pay")+".href", gateway+"/pay/")
	b.reload()
	b.await(second+`.shadowRoot.querySelector(".order").innerText`, "It's yours!")
}

func TestTheCardSaysWhenItCannotKeepAGuest(t *testing.T) {
	var body string
	origin := embedder(t, httptest.NewServer, "elsewhere.test", &body)
	s := newStorefront(t, "", guestsFrom(origin))
	body = strings.Replace(widgetTags, "/_flash", s.URL+"/_flash", 1)
	b := newBrowser(t, "en")
	_, release := s.hold(t, onMe)
	b.open(origin)
	b.buy() // before the card can know
	release()
	b.see(".own-page", "own page")
	b.see(".notice", "cannot remember you")
	s.wantBuyers(`[]`)
	b.fits("no-cookie")
	b.click(".own-page")
	b.await("location.pathname", "/_flash/sales/drop/page")
	b.buy()
	b.see(".order", "It's yours!")
}

func TestTextsReachTheirReaders(t *testing.T) {
	s := newStorefront(t, "", func(s *site) {
		s.Extra = `texts: {zh-Hant: {remaining: "剩{count}雙"}, fr-FR: {remaining: "reste {count}"}, ar: {remaining: بقي}, de-1996: {remaining: noch}}`
	})
	b := newBrowser(t, "zh-TW")
	b.open(s.page("drop"))
	b.see(".stock", "剩5雙")
	b.await("document.documentElement.lang", "zh-Hant")
	s.visit(b, "ann").see(".stock", "剩5雙")
	for _, c := range [][3]string{{"fr", "reste 5", "ltr"}, {"de", "noch", "ltr"}, {"ar-EG", "بقي", "rtl"}} {
		b.eval(`document.querySelector("flash-sale").lang = "` + c[0] + `"`)
		b.see(".stock", c[1])
		b.await("getComputedStyle("+shown(".card")+").direction", c[2])
	}
	b.fits("arabic")
}

func TestEveryRefusalOfANavigationIsAPage(t *testing.T) {
	s := newStorefront(t, "", func(s *site) {
		s.Extra = "log: {access: true}\nmax_body: 1KiB\nmax_inspect: 1KiB\nrules:\n" +
			"  - {name: closed, match: {path: /_flash/sales/drop/page}, action: deny}\n" +
			"  - {name: hourly, match: {path: /hourly}, limit: 1/1h}\n" +
			"  - {name: own, match: {path: /_flash/own}, action: deny, refusal: {body: Our own words, type: text/plain}}"
	})
	b, gateway := newBrowser(t, "en"), "http://"+s.Address
	b.open(gateway + "/hourly")
	for _, c := range []struct{ goThere, title, advice string }{
		{`location = "/_flash/sales/drop/page"`, "Access denied", "contact the shop"},
		{`location = "/_flash/sale/drop"`, "Page not found", "Check the address"},
		{`location = "/_flash/sales/drop/orders"`, "Access denied", "Sign in"},
		{`location = "/hourly"`, "busy here", "Try again in 60 minutes"},
		{`location = "/?" + "x".repeat(100_000)`, "too large", "too long an address"},
		{`const form = Object.assign(document.createElement("form"), {method: "post", action: "/upload"});
			form.append(Object.assign(document.createElement("input"), {name: "text", value: "x".repeat(5000)}));
			document.body.append(form); form.submit()`, "too large", "send less"},
	} {
		b.open(gateway + "/login")
		b.eval(c.goThere)
		b.see("main", c.advice)
		b.see("h1", c.title)
		s.awaitLog(`"request_id":"`+b.see("code", "")+`"`, 1)
		b.fits("refusal")
	}
	b.open(gateway + "/_flash/own")
	b.await("document.body.innerText", "Our own words")

	const javaDefault = "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"
	s.request(http.MethodPost, "/_flash/sales/drop/tokens", "", "Accept", javaDefault).is(t, http.StatusUnauthorized, "unauthenticated")
	s.request(http.MethodGet, "/", "", "Cookie", strings.Repeat("x", 70_000)).is(t, http.StatusRequestHeaderFieldsTooLarge, "headers_too_large")
	if page := s.request(http.MethodGet, "/_flash/x", "", "Accept", "text/html", "X-Request-Id", "<b>&"); !strings.Contains(page.Body, "&lt;b&gt;&amp;") {
		t.Errorf("a visitor's request id is not shown as text: %s", page)
	}
}

func TestAStorefrontOnAnotherOriginReadsARefusal(t *testing.T) {
	var body string
	origin := embedder(t, httptest.NewServer, "www.shop.test", &body)
	s := newEmbeddedSite(t)
	s.Extra = fmt.Sprintf("cors: {origins: [%q], headers: [traceparent]}\nrules: [{name: api, limit: 1/1h}]", origin)
	n, b := s.start(), newBrowser(t, "en")
	n.request(http.MethodGet, "/api", "")
	b.open(origin)
	for _, options := range []string{`{}`, `{method: "PATCH", credentials: "include", headers: {"Content-Type": "application/json", traceparent: "1"}}`} {
		b.eval(`window.got = ""; fetch("http://` + n.Address + `/api", ` + options + `).then(
			(r) => window.got = [r.status, r.headers.get("Retry-After") > 3000, r.headers.has("RateLimit")], (error) => window.got = error)`)
		b.await("window.got", "429,true,true")
	}
}
