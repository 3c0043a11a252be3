package e2e

import (
	"html"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"flashgate/room"
)

func TestABrowserThatWalksInKeepsItsAddressAndItsPass(t *testing.T) {
	t.Parallel()
	b, s := newBrowser(t, "en"), newRoomSite(t)
	if _, err := chromedp.Call(b.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: firefox}); err != nil {
		t.Fatal(err)
	}
	s.useShop(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Host, "www.") {
			http.Redirect(w, r, "http://www."+r.Host+r.RequestURI, http.StatusMovedPermanently)
			return
		}
		writePage(w, `<link rel="icon" href="data:,"><p id="shop">`+html.EscapeString(r.RequestURI)+`</p>`)
	})
	s.describe("capacity: 1")
	s.startBoth()
	_, port, _ := net.SplitHostPort(s.a.Address)
	page := "store.test:" + port + "/product?size=9#reviews"
	b.open("http://" + page)
	b.see("#shop", "/product?size=9")
	b.await("location.href", "http://www."+page)

	next := s.lineUp(1)[0]
	// An unconfirmed pass would end within this time.
	for began := time.Now(); time.Since(began) < 7*time.Second; time.Sleep(100 * time.Millisecond) {
		next.wantState(room.Waiting)
	}
	b.reload()
	b.see("#shop", "/product?size=9")
	s.a.admin(http.MethodGet, "/api/rooms/drop", "").has(t, "admitted", "1")
}
