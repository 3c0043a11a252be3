package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

const overviewRoot = `document.querySelector("flash-sales").shadowRoot`

func overviewRow(id string) string { return `[data-sale="` + id + `"]` }

// seeRows waits until the overview shows these sales, in this order.
func (b *browser) seeRows(ids string) {
	b.t.Helper()
	b.await(`"<" + [...`+overviewRoot+`.querySelectorAll(".sale")].map((row) => row.dataset.sale) + ">"`, "<"+ids+">")
}

func saleFrom(id string, stock int, start time.Time, overrides ...string) string {
	return saleYAML(id, stock, append([]string{"starts_at", timeYAML(start), "ends_at", timeYAML(start.Add(2 * time.Hour))}, overrides...)...)
}

func TestTheOverviewSpeaksTheVisitorsLanguageAndTime(t *testing.T) {
	t.Parallel()
	// In Tokyo, these two fall on different days.
	evening := time.Date(2096, time.November, 11, 14, 30, 0, 0, time.UTC)
	s := newEmbeddedSite(t)
	s.Sales = []string{
		saleYAML("drop", 1, "currency", "EUR", "price", `"12990.5"`), saleYAML("secret", 5, "listed", "false"),
		saleFrom("late", 1200, evening, "title", strconv.Quote(hostile), "currency", "JPY", "price", `"1980.00"`, "image", "/shoe.png"),
		saleFrom("night", 0, evening.Add(time.Hour), "stock", "", "variants", `[{id: s, stock: 1}, {id: l, price: "250.00", stock: 1}]`),
	}
	n, b := s.start(), newBrowser(t, "de-AT,de")
	if _, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"}); err != nil {
		t.Fatal(err)
	}
	b.open("http://" + n.Address + "/_flash/page")
	b.eval(`Date.now = () => 0`)
	b.seeRows("drop,late,night")
	b.await("document.title + document.documentElement.lang", "Flash-Salesde")
	b.see(overviewRow("drop"), "€\u00a012.990,50")
	b.see(overviewRow("drop")+" .clock", "Endet in0")
	b.see(overviewRow("late"), hostile)
	b.see(overviewRow("night"), "Ab CN¥\u00a0199,00")
	b.see(".day:has("+overviewRow("late")+")", "Sonntag, 11. November 2096\n23:30")
	b.see(".day:has("+overviewRow("night")+")", "Montag, 12. November 2096\n0:30")
	b.fits("overview-de")

	b.do(chromedp.EmulateViewport(360, 740))
	for _, c := range [][3]string{{"es-MX", "Queda 1", "Quedan 1,200"}, {"fr-CA", "1 restant", "200 restants"}, {"ja", "残り1点", "残り1,200点"}} {
		b.eval(`document.querySelector("flash-sales").lang = "` + c[0] + `"`)
		b.seeOnly(overviewRow("drop")+" .stock", c[1])
		b.see(overviewRow("late")+" .stock", c[2])
		b.await(`document.documentElement.scrollWidth <= innerWidth`, "true")
	}
	b.see(overviewRow("late"), "￥1,980\n")
	b.fits("overview-ja")

	b.do(chromedp.KeyEvent("\t\t"))
	b.await(overviewRoot+".activeElement.textContent", hostile)
	b.do(chromedp.KeyEvent("\r"))
	b.await("location.pathname", "/_flash/sales/late/page")
	b.see(".stock", "Höchstens 1 pro Person")
}

func TestTheOverviewStaysCurrentAndHoldsStill(t *testing.T) {
	t.Parallel()
	tomorrow := time.Now().Add(24 * time.Hour)
	s := newEmbeddedSite(t)
	s.Sales = []string{saleYAML("drop", 5, "listed", "false")}
	n, b := s.start(), newBrowser(t, "en")
	line := newBadLine(t, "http://"+n.Address)
	change := func(sales ...string) { s.Sales = sales; n.reload() }
	b.open(line.URL + "/_flash/page")
	b.hurry()
	b.see(".notice", "No sale is on or coming up")
	b.accessible("an empty overview")

	change(saleYAML("drop", 5), saleFrom("later", 7, tomorrow))
	b.seeRows("drop,later")
	b.noNotice()
	n.buy("drop", "ann").is(t, http.StatusAccepted, "")
	b.see(overviewRow("drop"), "4 left")
	n.admin(http.MethodPost, "/api/sales/drop/pause", "").is(t, http.StatusOK, "")
	b.see(overviewRow("drop"), "Paused")

	x, y := b.find(overviewRow("later") + " a")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.eval(shown(overviewRow("later")+" a") + ".focus()")
	topOfRow := func() string { return b.await(shown(overviewRow("later"))+".getBoundingClientRect().top", "") }
	top := topOfRow()
	change(saleYAML("drop", 5, "listed", "false"), saleFrom("sooner", 1, tomorrow.Add(-time.Hour)), saleFrom("later", 8, tomorrow), saleFrom("last", 1, tomorrow.Add(time.Hour)))
	b.seeRows("drop,later,last")
	b.see(overviewRow("drop"), "Ended")
	b.see(overviewRow("later"), "8 left")
	line.set(onAll, answerWith(http.StatusBadGateway))
	b.see(".notice", "The sales cannot be reached")
	if now := topOfRow(); now != top {
		t.Errorf("the row under the pointer moved from %s to %s", top, now)
	}
	b.accessible("an overview that is offline")

	line.set(onAll, nil)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.seeRows("sooner,later,last")
	b.noNotice()
	b.await(overviewRoot+".activeElement.href", "/_flash/sales/later/page")
}

func TestTheOverviewOfAThousandSalesDrawsOnlyTheCountdownsInView(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 1000 {
		s.Sales = append(s.Sales, saleFrom(fmt.Sprint("sale-", i), 5, testsBegan.Add(time.Duration(i/4+1)*time.Hour)))
	}
	n, b := s.start(), newBrowser(t, "en")
	b.do(chromedp.EmulateViewport(360, 740))
	n.awaitState("sale-999", "upcoming")
	testkit.Eventually(t, "the gateway lists them all", func() bool { return n.request(http.MethodGet, "/_flash/overview", "").get("remaining.#") == "1000" })
	b.open("http://" + n.Address + "/_flash/page")
	b.await(overviewRoot+`.querySelectorAll(".sale").length`, "1000")
	// A task that a frame's callback starts runs once that frame is painted.
	b.eval(`requestAnimationFrame(() => setTimeout(() => window.painted = Math.round(performance.now()) + " ms"))`)
	t.Logf("all rows were painted %s after the navigation began", b.await("window.painted", "ms"))
	b.await("document.documentElement.scrollWidth <= innerWidth", "true")
	b.eval(`new MutationObserver((changes) => window.isLight ||= changes.length < 100).observe(` + overviewRoot + `, {subtree: true, childList: true})`)
	b.await("window.isLight", "true")

	// A row that comes into view counts the seconds again.
	last := overviewRow("sale-999") + " .clock"
	b.find(overviewRow("sale-999") + " a")
	for range 2 {
		b.await(fmt.Sprintf("%s.innerText !== %q", shown(last), b.see(last, "Starts in")), "true")
	}
}

func TestTheOverviewWorksInsideAnotherSite(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	n := s.newNode()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writePage(w, `<flash-sales sale-url="/drops/{id}"></flash-sales><script type="module" src="http://`+n.Address+`/_flash/widget.js"></script>`)
	}))
	t.Cleanup(server.Close)
	front := server.URL
	s.Sales, s.Extra = []string{saleYAML("drop", 5)}, "cors: {origins: ["+strconv.Quote(front)+"]}"
	n.start()
	b := newBrowser(t, "en")
	b.open(front)
	b.see(overviewRow("drop"), "5 left")
	b.accessible("an embedded overview")
	b.click(overviewRow("drop") + " a")
	b.await("location.href", front+"/drops/drop")
}

func TestTheDemoLeadsToAnOverviewWithTheDatesOfItsSeries(t *testing.T) {
	t.Parallel()
	b, d := newBrowser(t, "en"), startDemo(t)
	b.open(d.shop)
	keyboard{b}.press(`footer a[href="/_flash/page"]`) // a click could miss, since each card that arrives pushes the link down
	b.see(overviewRow("sneaker"), "1,000 left")
	b.see(`[data-sale^="today@"]`, "Starts in")
	b.fits("overview-demo")
	b.click(`[data-sale^="today@"] a`)
	b.see(".title", "Shirt of the day")
}
