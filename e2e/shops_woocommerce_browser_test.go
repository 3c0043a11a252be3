//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"flashgate/internal/testkit"
)

// wooBrowser reaches the shop's address through flashgate.
type wooBrowser struct {
	*browser
	shop *wooCommerce
}

func (w *wooCommerce) newBrowser(t *testing.T) wooBrowser {
	// The admin's animation between two pages throws an exception when a busy browser skips it.
	b := newBrowser(t, "en", chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("host-resolver-rules", "MAP "+strings.TrimPrefix(w.origin, "http://")+" "+w.Address+", MAP * ~NOTFOUND"))
	b.do(chromedp.EmulateViewport(1280, 2000)) // the admin rearranges its pages when they scroll
	t.Cleanup(func() {
		if t.Failed() {
			wooBrowser{b, w}.picture(fmt.Sprintf("failed-%p", b))
		}
	})
	return wooBrowser{b, w}
}

// click waits until the element has stopped moving.
func (b wooBrowser) click(selector string) {
	b.t.Helper()
	var x, y float64
	testkit.Eventually(b.t, selector+" stands still", func() bool {
		lastX, lastY := x, y
		b.eval("window.painted = false; requestAnimationFrame(() => requestAnimationFrame(() => window.painted = true))")
		b.await("window.painted !== false", "true")
		x, y = b.find(selector)
		return x == lastX && y == lastY
	})
	b.do(chromedp.MouseClickXY(x, y))
}

// leaveBy clicks, agrees if it is asked, and waits for the next page.
func (b wooBrowser) leaveBy(selector string) {
	b.t.Helper()
	b.await("document.readyState", "complete")
	b.eval("window.left = false; window.confirm = () => true")
	b.click(selector)
	b.await("window.left + document.readyState", "undefinedcomplete")
}

// picture saves the page in the folder that FLASHGATE_TEST_SCREENSHOTS names.
func (b wooBrowser) picture(name string) {
	if folder := os.Getenv("FLASHGATE_TEST_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, "woocommerce-"+name+".png"), picture, 0o600)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b wooBrowser) openTab(product, tab string) {
	b.t.Helper()
	b.open(b.shop.origin + "/wp-admin/post.php?action=edit&post=" + product)
	// WooCommerce goes back to its first tab while the page sets itself up.
	b.await("document.readyState + jQuery.active", "complete0")
	b.await(`((tab) => tab.matches(".active") || tab.querySelector("a").click())(document.querySelector(".`+tab+`_tab"))`, "true")
}

func (b wooBrowser) schedule(start time.Duration, state string) {
	b.t.Helper()
	b.set("#flashgate_start", shopTime(b.t, start))
	b.set("#flashgate_end", shopTime(b.t, 2*time.Hour)[:16])
	b.leaveBy(".flashgate-save")
	b.see(".flashgate-state", state)
}

func (b wooBrowser) choose(variant, price string) {
	b.t.Helper()
	b.click(`.choice:has([value="` + variant + `"])`)
	b.see(".card .price", price)
}

// pay follows "Pay now", and returns the order.
func (b wooBrowser) pay() string {
	b.t.Helper()
	b.leaveBy("a.pay")
	b.placeOrder()
	return b.placedOrder()
}

func (b wooBrowser) placeOrder() {
	b.t.Helper()
	b.click(`input[value="cod"]`)
	b.await(`!document.querySelector(".wc-block-components-skeleton, .wc-block-components-spinner")`, "true")
	b.click(".wc-block-components-checkout-place-order-button")
}

func (b wooBrowser) placedOrder() string {
	b.t.Helper()
	return strings.Split(b.await("location.pathname", "/order-received/"), "/")[3]
}

// signIn fills in the form of the account page.
func (b wooBrowser) signIn(c *wooCustomer) {
	b.t.Helper()
	b.set("#username", c.name)
	b.set("#password", customerPassword)
	b.leaveBy(`button[name="login"]`)
}

func (w *wooCommerce) newOwner(t *testing.T) wooBrowser {
	owner := w.newBrowser(t)
	owner.open(w.origin + "/wp-login.php?redirect_to=/license.txt")
	owner.set("#user_login", os.Getenv("WOOCOMMERCE_USER"))
	owner.set("#user_pass", os.Getenv("WOOCOMMERCE_PASSWORD"))
	owner.leaveBy("#wp-submit")
	return owner
}

// All that an owner and two customers do happens in a browser, and nothing edits a file.
func TestAnOwnersDropsInWooCommerce(t *testing.T) {
	w := openWooCommerce(t, builtPlugin(t))
	product, sizes := w.addSizes(t, `"name": "Limited jacket", "slug": "夹克-`+w.run+`", "images": [{"id": `+w.addImage(t)+`}]`,
		`"regular_price": "80", "manage_stock": true, "stock_quantity": 4`, `"regular_price": "95", "manage_stock": true, "stock_quantity": 1`)
	page := w.link(t, product)
	code := w.serveFromInit("woocommerce")
	file := readFile(t, w.ConfigPath)

	owner := w.newOwner(t)
	owner.open(w.origin + wooSettings)
	owner.enter("#woocommerce_flashgate_code", code)
	owner.see(`[data-check="connection"]`, "Connected to flashgate.")
	owner.see(`[data-check="buyer"]`, "it knows who is signed in")

	owner.openTab(product, "flashgate")
	owner.picture("new-drop")
	owner.set("#flashgate_units_"+sizes[0], "2")
	owner.schedule(time.Hour, "Scheduled.")
	owner.open(w.origin + wooSettings)
	owner.see(`[data-check="cache"]`, "The page of Limited jacket comes from flashgate's cache.")
	owner.picture("settings")

	customers := []wooBrowser{w.newBrowser(t), w.newBrowser(t)}
	for _, b := range customers {
		b.open(w.origin + "/shop/?add-to-cart=" + w.other)
		b.open(page)
		b.leaveBy("a.sign-in")
		b.signIn(w.newCustomer(t))
		b.choose(sizes[0], "80")
		b.choose(sizes[1], "95")
		b.buy()
		b.see(".card", "Leave the line")
	}
	// A customer who is signed in gets the page from the cache, and a view of it asks WordPress for nothing but files.
	customers[0].await(`"asked:" + performance.getEntriesByType("resource").map(({name}) => new URL(name))
		.filter((url) => url.origin === location.origin && !/^\/(_flash|wp-content|wp-includes|favicon)/.test(url.pathname)) + "."`, "asked:.")
	customers[0].await(`(fetch(location.href, {cache: "no-store"}).then(({headers}) => window.cached = headers.get("Cache-Status")), window.cached)`, "flashgate; hit")

	owner.openTab(product, "variations")
	row := `.woocommerce_variation:has(.variable_post_id[value="` + sizes[1] + `"]) `
	owner.click(row + ".edit_variation")
	owner.see(row+".variable_pricing", "")
	owner.eval(`jQuery('` + row + `[name^="variable_regular_price"]').val("105").trigger("change")`)
	owner.click(".save-variation-changes")
	customers[0].see(".card .price", "105")
	customers[0].await(`((image) => image.naturalWidth > 0 && image.checkVisibility({opacityProperty: true}))(document.querySelector(".wp-post-image"))`, "true")
	customers[0].picture("card")
	owner.openTab(product, "flashgate")
	owner.schedule(-time.Second, "")

	var winner, loser wooBrowser
	testkit.Eventually(t, "one of the two has won", func() bool {
		winner, loser, customers[0], customers[1] = customers[0], customers[1], customers[1], customers[0]
		return strings.Contains(winner.see(".card", ""), "Pay now")
	})
	winner.see(".card .price", "105")
	order := winner.pay()
	if got := w.order(t, order).Get("line_items.#.[name,total]").Raw; got != `[["Socks","199.00"],["Limited jacket - L","105.00"]]` {
		t.Errorf("the order has %s", got)
	}

	loser.await(`[...document.querySelector("flash-sale").shadowRoot.querySelectorAll("button")].find((it) => it.innerText === "Leave the line")?.click()
		?? document.querySelector("flash-sale").shadowRoot.querySelector(".buy").checkVisibility()`, "true")
	loser.open(w.origin + "/shop/?add-to-cart=" + sizes[1])
	loser.see(".is-error", "You have no reservation of Limited jacket")
	loser.leaveBy(".is-error a")
	loser.await("location.href", page)
	loser.eval(`fetch("/?wc-ajax=wc_stripe_add_to_cart", {method: "POST", body: new URLSearchParams({product_id: ` + sizes[0] + `})}).then(() => window.filled = true)`)
	loser.await("window.filled", "true")
	for _, path := range []string{wooCart, wooCheckout} {
		loser.open(w.origin + path)
		loser.see(".is-error", "You have no reservation of Limited jacket")
		loser.see(".is-error a", "Go to the sale")
	}
	loser.picture("refusal")

	figures := `[...document.querySelectorAll('[data-offer="` + sizes[1] + `"] td')].map((cell) => cell.textContent)`
	owner.openTab(product, "flashgate")
	owner.await(figures, "1,1,0,0")
	owner.picture("open-drop")
	owner.open(w.origin + "/wp-admin/post.php?action=edit&post=" + order)
	owner.click("button.refund-items")
	item := `tr[data-order_item_id="` + w.order(t, order).Get("line_items.1.id").String() + `"] .refund_order_item_qty`
	owner.see("button.do-manual-refund", "")
	owner.eval(`jQuery('` + item + `').val(1).trigger("change")`)
	owner.await(`jQuery(":animated").length`, "0")
	owner.leaveBy("button.do-manual-refund")
	owner.openTab(product, "flashgate")
	owner.await(figures, "1,0,0,1")

	owner.leaveBy(".flashgate-end")
	owner.see(".flashgate-state", "Ended.")
	owner.picture("ended-drop")
	owner.schedule(-time.Second, "Open until")
	w.saleID = owner.await(`document.querySelector('[name="flashgate[editing]"]').value`, "wc-")
	testkit.Eventually(t, "the page has the second drop", func() bool {
		loser.open(page)
		return loser.await(`document.querySelector("flash-sale").getAttribute("sale")`, "wc-") == w.saleID
	})
	loser.choose(sizes[0], "80")
	loser.buy()
	second := loser.pay()
	w.awaitAdmin(t, `variants.#(id=="`+sizes[0]+`").paid`, "1")
	w.admin(http.MethodGet, "/api/sales/"+w.saleID+"/orders", "").has(t, "orders.#.[reference,unit_price]", `[["`+second+`","80.00"]]`)
	if readFile(t, w.ConfigPath) != file {
		t.Error("flashgate's file has changed")
	}
}
