package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"flashgate/internal/testkit"
)

// openConsole signs in as the sales floor, through a line on which a test can hold or fail requests.
func (b *browser) openConsole(n *node) *badLine {
	b.t.Helper()
	line := newBadLine(b.t, "http://"+n.AdminAddress)
	b.open(line.URL + "/#token=" + floorToken)
	return line
}

func databaseIsDown(w http.ResponseWriter, _ func(http.ResponseWriter)) {
	http.Error(w, `{"detail": "The database is down."}`, http.StatusServiceUnavailable)
}

func cancelOf(order string) string { return "#order-" + order + " .cancel" }

func (b *browser) hasFocusOn(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.activeElement.matches(%q) ? "has the focus" : document.activeElement.outerHTML.slice(0, 200)`, selector), "has the focus")
}

// tap touches the screen with a finger.
func (b *browser) tap(x, y float64) {
	b.t.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}}, {Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch); err != nil {
			b.t.Fatal(err)
		}
	}
}

// holdEnter repeats the key, as the system does while it stays down.
func (b *browser) holdEnter() {
	b.t.Helper()
	repeat := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13, AutoRepeat: new(true)}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, repeat); err != nil {
		b.t.Fatal(err)
	}
}

func TestTheConsoleChangesOnlyWhatIsStillAsItWasShown(t *testing.T) {
	withEachHands(t, func(t *testing.T, b *browser, h hands) {
		n, orders := startWithStaff(newEmbeddedSite(t), map[string]string{"ann": "1001", "cy": "1003"})
		line := b.openConsole(n)

		h.write("#order-buyer", "ann ")
		b.gone("#order-" + orders["cy"])
		h.press(cancelOf(orders["ann"]))
		b.see("#dialog-warning", "The shop has claimed it as 1001")
		n.asShop(http.MethodPost, checkouts+"1001/paid", "").is(t, http.StatusOK, "")
		b.see("#dialog-error", "It was: confirmed, claimed as 1001. It is now: paid")
		b.see("#dialog-warning", "It is paid")
		b.await(shown("#dialog-confirm")+".disabled", "true")
		h.check("console-dialog-out-of-date")
		h.press("#dialog-renew")
		h.press("#dialog-confirm")
		n.awaitOrder("drop", orders["ann"], "cancelled")

		// The other change comes while this one is on its way, so only the API can notice it.
		line.set("POST restock", func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
			n.admin(http.MethodPost, "/api/sales/drop/restock", `{"total": 200}`)
			forward(w)
		})
		h.press("#restock")
		h.press("#dialog-confirm")
		b.see("#dialog-error", "It was: a total of 100. It is now: a total of 200.")
		h.check("console-restock-out-of-date")
		n.admin(http.MethodGet, "/api/sales/drop", "").has(t, "total", "200")
	})
}

func TestTheConsolesRowsHoldStillUnderThePointerAndTheFocus(t *testing.T) {
	withEachHands(t, func(t *testing.T, b *browser, h hands) {
		n, orders := startWithStaff(newEmbeddedSite(t), map[string]string{"ann": ""})
		ann, bob := orders["ann"], n.orderOf("bob")
		b.openConsole(n)
		b.see("#order-"+bob, "Confirmed")

		// press goes to where Cancel was before the other orders came.
		press := chromedp.KeyEvent(kb.Enter)
		if keys, byKeyboard := h.(keyboard); byKeyboard {
			keys.tabTo(cancelOf(ann))
		} else {
			press = chromedp.MouseClickXY(b.pointAt(cancelOf(ann)))
			b.await(`document.querySelector("#orders tr:hover")?.id`, ann)
		}
		for i := range 25 { // which push both orders off the page that the console fetches
			n.orderOf(fmt.Sprint("later-", i))
		}
		n.awaitAdmin("drop", "orders.confirmed", "27")
		b.see("#orders-behind", "newer rows")
		n.asShop(http.MethodPut, checkouts+"1002", claimBody("bob", 1, "")).is(t, http.StatusOK, "")
		b.see("#order-"+bob, "Claimed as 1002") // which makes the row above taller
		b.accessible("rows that hold still")
		b.do(press)
		b.see("#dialog-text", "by ann")
		h.check("console-cancel")
		h.press("#dialog-confirm")
		n.awaitOrder("drop", ann, "cancelled")
		if _, byKeyboard := h.(keyboard); byKeyboard {
			b.see("#order-"+ann, "Cancelled")
			b.hasFocusOn("#order-" + ann)
		}
		b.pointAt("#title")
		b.eval("document.activeElement.blur()")
		b.see("#orders .buyer", "later-")
	})
}

func TestASecondTapOrKeyConfirmsNoDialog(t *testing.T) {
	t.Parallel()
	n, orders := startWithStaff(newEmbeddedSite(t), map[string]string{"ann": "", "bob": ""})
	b := newBrowser(t, "en")
	b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
	cancels := b.openConsole(n).tally("POST cancel")
	x, y := b.find(cancelOf(orders["ann"]))

	// The page's clock stands still between the taps, so that no machine is too slow for the test.
	b.eval(`{const stopped = Date.now(); window.runningClock = Date.now; Date.now = () => stopped}`)
	b.tap(x, y)
	b.eval(`addEventListener("pointerup", ({target}) => window.tapped = target.closest("dialog")?.id)`)
	_, _ = fmt.Sscan(b.await(`(({x, y}) => (x + 9) + " " + (y + 9))(`+shown("#dialog-confirm")+`.getBoundingClientRect())`, ""), &x, &y)
	b.tap(x, y)
	b.await("window.tapped", "dialog")
	b.eval(`Date.now = runningClock`)
	keyboard{b}.check("console-tapped-twice")
	x, y = b.find("#dialog-confirm")
	if cancels.Load() > 0 {
		t.Fatal("the second tap confirmed the dialog")
	}
	b.tap(x, y)
	n.awaitOrder("drop", orders["ann"], "cancelled")
	b.gone("#dialog")

	keys := keyboard{b}
	keys.press(cancelOf(orders["bob"]))
	b.do(chromedp.KeyEvent(kb.Enter)) // which is on Back
	b.hasFocusOn(cancelOf(orders["bob"]))
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("#dialog-text", "by bob")
	keys.tabTo("#dialog-confirm")
	b.holdEnter()
	keys.check("console-pressed-twice")
	if cancels.Load() > 1 {
		t.Fatal("a second or a held key confirmed the dialog")
	}
	keys.press("#dialog-confirm")
	n.awaitOrder("drop", orders["bob"], "cancelled")
}

func TestTheConsolesDialogKeepsWhatWasTypedAndStaysUntilItIsAnswered(t *testing.T) {
	withEachHands(t, func(t *testing.T, b *browser, h hands) {
		s := newEmbeddedSite(t)
		s.Admin, s.Sales = staffYAML, []string{saleYAML("drop", 0, "stock", "", "variants", "[{id: s, stock: 10}, {id: m, stock: 20}]")}
		n := s.start()
		n.awaitState("drop", "open")
		line := b.openConsole(n)

		arrived, release := line.hold(t, "POST restock")
		h.press("#restock")
		h.write("#dialog-total", "77")
		h.pick("#dialog-variant", "m")
		b.await(shown("#dialog-total")+".value", "77")
		h.press("#dialog-confirm")
		testkit.Eventually(t, "the restock is on its way", arrived)
		b.do(chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.Escape))
		b.see("#dialog-effect", "Waiting for the answer")
		b.await(shown("#dialog-back")+".disabled", "true")
		h.check("console-dialog-waiting")
		release()
		b.see("#variant-stocks", "77 of 77")
		b.hasFocusOn("#restock")

		line.set("POST pause", databaseIsDown)
		h.press("#pause")
		h.press("#dialog-confirm")
		b.see("#dialog-error", "The database is down.")
		line.set("POST pause", nil)
		h.press("#dialog-confirm")
		b.hasFocusOn("#resume")
	})
}

func TestTheConsoleKeepsNoRateWhileTheDatabaseIsDown(t *testing.T) {
	t.Parallel()
	s, database := newSite(t), testkit.StartPostgres(t)
	s.Database = database.URL()
	n, _ := startWithStaff(s, nil)
	b := newBrowser(t, "en")
	b.do(chromedp.EmulateViewport(360, 740))
	keys := keyboard{b}
	b.open("http://" + n.AdminAddress)
	keys.write("#token", deskToken+kb.Enter)
	testkit.Eventually(t, "the console shows the traffic", func() bool {
		n.token("drop", "ann", "")
		return !slices.Contains([]string{"", "0", "–"}, b.see("#rate", ""))
	})
	database.Stop(t)
	b.see("#trouble", "database")
	b.see("#rate", "–")
	keys.check("console-without-database")
	database.Restart(t)
	b.seeOnly("#rate", "0")
}
