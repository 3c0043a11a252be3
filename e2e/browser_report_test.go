package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestTheReportsPageChartsASaleAsItRuns(t *testing.T) {
	t.Parallel()
	s := startSaleRoom(t, "open", 0, "stock", "", "title", strconv.Quote(hostile),
		"variants", fmt.Sprintf(`[{id: "41", stock: 3}, {id: "42", title: %q, stock: 1}]`, hostile))
	page := "http://" + s.a.AdminAddress + "/report#"
	b := newBrowser(t, "en")
	b.open(page + "drop")
	b.see("#signed-out", "Sign in to the console")
	b.accessible("the report without a token")
	b.eval(fmt.Sprintf(`sessionStorage.setItem("flashgate.token", %q)`, adminToken))
	b.reload()
	b.see("#title", hostile)
	b.see("#headlines", "Sold out\nNo\nUnits left: 4")

	order := s.admitAnn(`{"variant": "42"}`).buy().get("id")
	s.a.admin(http.MethodPost, "/api/sales/drop/orders/"+order+"/paid", "").is(t, http.StatusOK, "")
	for i := range 3 {
		s.waitingFor(fmt.Sprint("buyer-", i), `{"variant": "42"}`)
	}
	s.signedIn("too late").askToken(`{"variant": "42"}`).is(t, http.StatusConflict, "sold_out")
	b.see("#units", hostile+"\t1\t1\t0\t0\t0\t0\t5\t4\t")
	b.see("#units", "41\t3\t0\t0\t0\t0\t3\t0\t0\tnot sold out")
	b.see("#line", "Longest\n3\n")
	b.see("#refusals", "No units were left sold_out\n1")
	b.see("#timeline .arrivals", "for the first time: 5.")
	b.see("#timeline .waiting", "with 3 waiting")
	b.await(`document.querySelector("#timeline .ordered .values").getBoundingClientRect().height > 20`, "true")

	b.do(chromedp.EmulateViewport(360, 740))
	keyboard{b}.press("#timeline summary")
	b.see("#timeline-table", "From\tArrivals\tWaiting\tRequests\tRefused\tUnits ordered")
	b.fits("report")

	b.do(chromedp.EmulateViewport(700, 990))
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	b.gone("#print")
	b.await(`getComputedStyle(document.body).color + (document.querySelector("#units").getBoundingClientRect().right <= innerWidth)`, "rgb(0, 0, 0)true")
	b.accessible("the printed report")

	b.eval(`location.hash = "other"`)
	b.see("#problem", "There is no sale with this id.")
	b.gone("#report")
}
