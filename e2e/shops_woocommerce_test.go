//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const wooRefusal = "You have no reservation of Limited sneaker"

func TestADropInWooCommerce(t *testing.T) {
	w := openWooCommerce(t)
	var customers []*wooCustomer
	var devices []*device
	for i := range dropCustomers {
		customers = append(customers, w.newCustomer(t))
		devices = append(devices, customers[i].device)
	}
	w.followManual(t)

	won := w.draw(t, devices)
	ways := []func(*wooCustomer, *testing.T, string) checkoutResult{(*wooCustomer).payInBlocks, (*wooCustomer).payInClassic}
	for i, c := range customers {
		if _, isWinner := won[i]; !isWinner {
			c.add(t, w.marked)
			ways[i%2](c, t, "pay").refused(t, wooRefusal, `<a href="`+w.origin+sneaker+`/page">`)
		}
	}
	for i, r := range won {
		customers[i].follow(t, r)
		id := ways[0](customers[i], t, "pay").placed(t)
		ways[0], ways[1] = ways[1], ways[0]
		if order := w.order(t, id); order.Get("shipping.city").String() != "Berlin" || order.Get("shipping_total").Float() <= 0 {
			t.Errorf("the order lacks its address or shipping: %s", order)
		}
		w.awaitReservation(t, r, "paid", id)
	}
	if paid := w.paidUnits(t); paid != dropUnits {
		t.Fatalf("the shop was paid for %d of %d units", paid, dropUnits)
	}
	w.wantSold(t, dropUnits)

	w.rest(t, http.MethodPut, "/wc/v3/products/"+w.marked, `{"stock_quantity": 1000}`)
	t.Run("every other way into the cart", w.testOtherWays)
	t.Run("the product's page", w.testProductPage)
	t.Run("the sign-in", w.testSignIn)
	t.Run("in a browser", w.testInBrowser)
	t.Run("a raised quantity", w.testRaisedQuantity)
	t.Run("a declined card, and a changed cart", w.testDeclinedCard)
	t.Run("a second device, and a late callback", w.testSecondDevice)
	t.Run("an order's pay page", w.testPayPage)
	t.Run("an express button", w.testExpress)
	t.Run("a refund, and a deleted order", w.testRefund)
	t.Run("variations", w.testVariations)
	t.Run("flashgate is down", w.testOutage)
	t.Run("an abandoned checkout", w.testAbandoned)
	t.Run("in Chinese", w.testTranslation)
	t.Run("wrong settings", w.testWrongSettings)
	w.wantSold(t, w.paidUnits(t))
}

// followManual takes the steps of docs/woocommerce.md after the plugin's upload.
func (w *wooCommerce) followManual(t *testing.T) {
	config := codeBlocks(t, "../docs/woocommerce.md", "yaml", 1)[0]
	buyerLines := inPage(t, w.staff.open(wooSettings), `<pre id="flashgate-buyer">(.*?)</pre>`)
	buyerSecret := inPage(t, answer{Body: buyerLines}, `secret: "(\w+)"`)
	t.Setenv("FLASHGATE_BUYER_SECRET", buyerSecret)
	wantText(t, config, strings.Replace(buyerLines, buyerSecret, "${FLASHGATE_BUYER_SECRET}", 1))
	example := inPage(t, answer{Body: config}, `sales:\n(.*?)\n +# The product's lines end here`)
	saleLines := w.mark(t, w.marked, " sneaker ")

	admin := "http://" + w.AdminAddress
	wantText(t, w.saveSettings(t, admin, paymentToken, "30").Body, "Not connected")
	w.configure("woocommerce.md", example, saleLines)
	w.serve()
	wantText(t, w.saveSettings(t, " "+admin+"/ ", " "+paymentToken+" ", "30").Body, "Connected. flashgate accepts the payment token.")
}

func (w *wooCommerce) testWrongSettings(t *testing.T) {
	admin := "http://" + w.AdminAddress
	for _, mistake := range [][4]string{
		{admin, "wrong", "30", "HTTP 401"},
		{admin, adminToken, "30", "Use the payment token."},
		{w.origin, paymentToken, "30", "Not connected"},
		{w.AdminAddress, paymentToken, "30", "Write the admin address as"},
		{admin, paymentToken, "half an hour", "Minutes to pay must be"},
	} {
		wantText(t, w.saveSettings(t, mistake[0], mistake[1], mistake[2]).Body, mistake[3])
	}
}

func (w *wooCommerce) testOtherWays(t *testing.T) {
	id, item := w.marked, `{"id": `+w.marked+`, "quantity": 1}`
	type way = func(*wooCustomer)
	request := func(method, path, form string) way {
		return func(c *wooCustomer) { c.send(method, path, form, "Content-Type", "application/x-www-form-urlencoded") }
	}
	store := func(path, body string) way { return func(c *wooCustomer) { c.store(http.MethodPost, path, body) } }
	ways := map[string]way{
		"a link":                 request(http.MethodGet, "/?add-to-cart="+id, ""),
		"a link to any page":     request(http.MethodGet, "/no-such-page/?add-to-cart="+id, ""),
		"a link to the drop":     request(http.MethodGet, "/product/limited-sneaker-"+w.run+"/?add-to-cart="+id, ""),
		"a form":                 request(http.MethodPost, "/shop/", "add-to-cart="+id),
		"HEAD":                   request(http.MethodHead, "/?add-to-cart="+id, ""),
		"PUT":                    request(http.MethodPut, "/index.php?add-to-cart="+id, ""),
		"a leading zero":         request(http.MethodGet, "/?add-to-cart=0"+id, ""),
		"a fraction":             request(http.MethodGet, "/?add-to-cart="+id+".5", ""),
		"an exponent":            request(http.MethodGet, "/?add-to-cart="+id+"e0", ""),
		"wc-ajax":                request(http.MethodPost, "/?wc-ajax=add_to_cart", "product_id="+id),
		"admin-ajax.php":         request(http.MethodPost, "/wp-admin/admin-ajax.php", "action=woocommerce_add_to_cart&product_id="+id),
		"the checkout link":      request(http.MethodGet, "/checkout-link/?products="+id, ""),
		"that link as a query":   request(http.MethodGet, "/?checkout-link=true&products="+id+":1", ""),
		"the Store API":          store(storeAPI+"/cart/add-item", item),
		"its list of items":      store(storeAPI+"/cart/items", item),
		"with no version":        store("/wp-json/wc/store/cart/add-item", item),
		"in capitals":            store("/wp-json/wc/store/v1/Cart/Add-Item", item),
		"by rest_route":          store("/?rest_route=/wc/store/v1/cart/add-item", item),
		"behind index.php":       store("/index.php?rest_route=/wc/store/v1/cart/add-item", item),
		"with the item in query": store(storeAPI+"/cart/add-item?quantity=1&id="+id, ""),
		"a multipart form": func(c *wooCustomer) {
			body, kind := multipartForm("add-to-cart", id)
			c.send(http.MethodPost, "/", body, "Content-Type", kind)
		},
		"a batch": func(c *wooCustomer) {
			c.store(http.MethodPost, storeAPI+"/batch", fmt.Sprintf(`{"requests": [{"path": "/wc/store/v1/cart/add-item", "body": %s, "headers": {"Nonce": %q}}]}`,
				item, c.open(storeAPI+"/cart").Header.Get("Nonce")))
		},
		"another device": func(c *wooCustomer) { c.onNewDevice(t).open("/?add-to-cart=" + id) },
	}
	c := w.newCustomer(t)
	for name, fill := range ways {
		t.Run(name, func(t *testing.T) {
			c.store(http.MethodDelete, storeAPI+"/cart/items", "").is(t, http.StatusOK, "")
			fill(c)
			c.open(storeAPI+"/cart").has(t, "items.#.[id,quantity]", "[["+id+",1]]")
			c.payInBlocks(t, "pay").refused(t, wooRefusal)
			c.payInClassic(t, "pay").refused(t, wooRefusal)
		})
	}
	guest := &wooCustomer{device: w.newDevice(), shop: w}
	guest.add(t, id)
	guest.payInBlocks(t, "pay").refused(t, "Sign in to buy Limited sneaker")
}

func (w *wooCommerce) testProductPage(t *testing.T) {
	link := func(product string) string {
		return w.rest(t, http.MethodGet, "/wc/v3/products/"+product, "").Get("permalink").String()
	}
	inBlock := func(product string) string {
		return w.addPage(t, `<!-- wp:woocommerce/single-product {"productId":`+product+`} --><div><!-- wp:woocommerce/add-to-cart-with-options /--></div><!-- /wp:woocommerce/single-product -->`)
	}
	visitor := w.newDevice()
	for _, product := range []string{w.marked, w.other} {
		for _, path := range []string{link(product), link(product) + "?classic_theme", inBlock(product)} {
			page := visitor.open(path).Body
			widget := strings.Contains(page, `<flash-sale sale="sneaker"`) && strings.Contains(page, w.origin+"/_flash/widget.js")
			if button := strings.Contains(page, `name="add-to-cart"`); widget != (product == w.marked) || button == widget {
				t.Errorf("%s has the widget: %t, and the button: %t", path, widget, button)
			}
			if strings.Contains(page, `id="classic-theme"`) != strings.HasSuffix(path, "classic_theme") {
				t.Errorf("%s has the wrong theme", path)
			}
		}
	}
	for _, list := range []string{"/shop/?orderby=date", "/shop/?orderby=date&classic_theme"} {
		if page := visitor.open(list).Body; !strings.Contains(page, "Go to the sale") || strings.Contains(page, "add-to-cart="+w.marked+`"`) {
			t.Errorf("%s does not lead to the sale", list)
		}
	}
	customer := w.newCustomer(t)
	visitor.open(link(w.marked)) // a page is fetched when it is asked for again
	wantText(t, customer.open(link(w.marked)).Header.Get("Cache-Status"), "flashgate; hit")
}

func (w *wooCommerce) testSignIn(t *testing.T) {
	c := w.newCustomer(t)
	c.open("/_flash/me").has(t, "buyer_id", c.id)

	// A customer who signed in before the plugin was installed follows the card's link, and is back at once.
	site, _ := url.Parse(w.origin)
	c.client.Jar.SetCookies(site, []*http.Cookie{{Name: "flashgate_buyer", Path: "/", MaxAge: -1}})
	c.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")
	c.open("/my-account/?flashgate_return="+url.QueryEscape(w.origin+"/_flash/me")).has(t, "buyer_id", c.id)
	if got := c.open("/my-account/?flashgate_return=https://elsewhere.example/"); got.Header.Get("Content-Location") != "/" {
		t.Errorf("a return to another site gave %.300s", got)
	}

	c.open(inPage(t, c.open("/my-account/"), `href="([^"]*customer-logout[^"]*_wpnonce[^"]*)"`))
	c.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")
}

func (w *wooCommerce) testInBrowser(t *testing.T) {
	c := w.newCustomer(t)
	w.restock(t)
	b := newBrowser(t, "en", chromedp.Flag("host-resolver-rules", "MAP "+strings.TrimPrefix(w.origin, "http://")+" "+w.Address+", MAP * ~NOTFOUND"))
	b.open(w.origin + "/product/limited-sneaker-" + w.run + "/")
	b.click(`a[href*="flashgate_return"]`)
	b.set("#username", c.name)
	b.set("#password", customerPassword)
	b.await("document.readyState", "complete")
	b.click(`button[name="login"]`)
	b.see(".buy", "")
	placeOrder := func() {
		b.click(`input[value="cod"]`)
		b.await(`!document.querySelector(".wc-block-components-skeleton, .wc-block-components-spinner")`, "true")
		b.click(".wc-block-components-checkout-place-order-button")
	}

	b.open(w.origin + "/checkout-link/?products=" + w.marked)
	placeOrder()
	b.see(".wc-block-components-notice-banner", wooRefusal)
	b.click(".wc-block-components-notice-banner a")
	b.buy()
	b.click(`a[href*="checkout-link"]`)
	placeOrder()
	order := b.await("location.pathname", "/order-received/")
	c.open(sneaker+"/orders").has(t, "orders.#", "1")
	w.awaitReservation(t, reservation{id: c.open(sneaker + "/orders").get("orders.0.id")}, "paid", strings.Split(order, "/")[3])
}

func (w *wooCommerce) testRaisedQuantity(t *testing.T) {
	c, r := w.newWinner(t)
	c.add(t, w.marked)
	c.payInBlocks(t, "pay").refused(t, "Change the quantity of Limited sneaker")
	c.payInClassic(t, "pay").refused(t, "Change the quantity of Limited sneaker")
	c.follow(t, r)
	w.awaitReservation(t, r, "paid", c.payInClassic(t, "pay").placed(t))
	c.follow(t, r)
	c.payInBlocks(t, "pay").refused(t, "already used by another order")
}

func (w *wooCommerce) testDeclinedCard(t *testing.T) {
	for _, pay := range []func(*wooCustomer, *testing.T, string) checkoutResult{(*wooCustomer).payInBlocks, (*wooCustomer).payInClassic} {
		c, r := w.newWinner(t)
		pay(c, t, "decline").refused(t, "The card was declined.")
		first := w.reservationNow(r).get("reference")
		w.wantStatus(t, first, "failed")
		c.add(t, w.other)
		second := pay(c, t, "pay").placed(t)
		w.awaitReservation(t, r, "paid", second)
		w.wantStatus(t, first, "cancelled")
	}
}

func (w *wooCommerce) testSecondDevice(t *testing.T) {
	c, r := w.newWinner(t)
	first := c.payInClassic(t, "later").placed(t)
	phone := c.onNewDevice(t)
	phone.follow(t, r)
	w.awaitReservation(t, r, "paid", phone.payInBlocks(t, "pay").placed(t))
	w.wantStatus(t, first, "cancelled")

	for range 2 { // providers repeat their callbacks
		w.newDevice().open("/wc-api/test_card/?order=" + first)
		w.wantStatus(t, first, "on-hold")
	}
	wantText(t, w.rest(t, http.MethodGet, "/wc/v3/orders/"+first+"/notes", "").Raw, "refund this order")
	wantText(t, w.staff.open(wooSettings).Body, "paid without a reservation", ">#"+first+"</a>")
	w.setStatus(t, first, "refunded")
	if strings.Contains(w.staff.open(wooSettings).Body, ">#"+first+"</a>") {
		t.Error("a refunded order is still in the notice")
	}
}

func (w *wooCommerce) testPayPage(t *testing.T) {
	c := w.newCustomer(t)
	order := w.rest(t, http.MethodPost, "/wc/v3/orders", fmt.Sprintf(`{"customer_id": %s, "line_items": [{"product_id": %s, "quantity": 1}], "billing": %s, "shipping": %[3]s,
		"shipping_lines": [{"method_id": "flat_rate", "total": "5"}]}`, c.id, w.marked, wooAddress)).Get("id").String()
	c.payOnPayPage(t, order).refused(t, wooRefusal, sneaker+"/page")
	c.payByStoreAPI("/checkout/"+order, "pay").refused(t, wooRefusal)
	r := c.win(t)
	w.awaitReservation(t, r, "paid", c.payOnPayPage(t, order).placed(t))
}

func (w *wooCommerce) testExpress(t *testing.T) {
	c := w.newCustomer(t)
	express := func(more string) string {
		return c.open("/wc-api/test_express/?product=" + w.marked + more).Header.Get("Order-Id")
	}
	for _, unreserved := range []string{express(""), express("&authorize")} {
		for range 2 { // a callback that runs as a manager
			w.wantStatus(t, unreserved, "on-hold")
			w.rest(t, http.MethodPut, "/wc/v3/orders/"+unreserved, `{"status": "processing"}`)
		}
		w.wantStatus(t, unreserved, "on-hold")
		w.setStatus(t, unreserved, "processing")
		w.wantStatus(t, unreserved, "processing")
		w.setStatus(t, unreserved, "cancelled")
	}

	r := c.win(t)
	w.awaitReservation(t, r, "paid", express(""))
}

func (w *wooCommerce) testRefund(t *testing.T) {
	c, r := w.newWinner(t)
	order := c.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, r, "paid", order)
	w.setStatus(t, order, "refunded")
	w.awaitReservation(t, r, "cancelled", order)

	c, r = w.newWinner(t)
	order = c.payInBlocks(t, "later").placed(t)
	w.awaitReservation(t, r, "confirmed", order)
	w.rest(t, http.MethodDelete, "/wc/v3/orders/"+order+"?force=true", "")
	w.awaitReservation(t, r, "confirmed", "")
}

func (w *wooCommerce) testVariations(t *testing.T) {
	product := w.addProduct(t, `"name": "Cap: \"${HOME}\" & <b>co</b>", "type": "variable", "sku": "CAP-`+w.run+`", "attributes": [{"name": "Size", "variation": true, "options": ["S", "L"]}]`)
	var sizes []string
	for _, size := range []string{"S", "L"} {
		sizes = append(sizes, w.rest(t, http.MethodPost, "/wc/v3/products/"+product+"/variations",
			`{"regular_price": "20", "manage_stock": true, "stock_quantity": 5, "attributes": [{"name": "Size", "option": "`+size+`"}]}`).Get("id").String())
	}
	w.edit(t, "sales:\n", "sales:\n"+w.mark(t, product, "cap")+"\n    starts_at: 2020-01-01 10:00\n    ends_at: 2120-01-01 10:00\n    pay_within: 10m\n")
	w.awaitState("cap", "open")
	w.sale("cap").has(t, "title", `Cap: "${HOME}" & <b>co</b>`)

	c, r := w.newWinner(t)
	token := c.insist(t, http.MethodPost, "/_flash/sales/cap/tokens", `{"variant": "`+sizes[0]+`"}`).get("token")
	id := c.insist(t, http.MethodPost, "/_flash/sales/cap/orders", "", "Flash-Token", token).get("id")
	w.awaitOrder("cap", id, "confirmed")
	c.add(t, sizes[1])
	c.payInBlocks(t, "pay").refused(t, `You have no reservation of Cap: "${HOME}" & co`, "/sales/cap/page")

	c.follow(t, reservation{link: c.open("/_flash/sales/cap/orders/" + id).get("payment_url")})
	c.add(t, w.marked)
	w.awaitReservation(t, r, "paid", c.payInClassic(t, "pay").placed(t))
	w.awaitOrder("cap", id, "paid")
}

func (w *wooCommerce) testOutage(t *testing.T) {
	paying, paid := w.newWinner(t)
	order := paying.payInBlocks(t, "later").placed(t)
	late, lateReservation := w.newWinner(t)
	other := w.newCustomer(t)
	w.Kill()
	paying.direct, late.direct, other.direct = true, true, true

	late.payInBlocks(t, "pay").refused(t, "cannot be ordered just now")
	late.payInClassic(t, "pay").refused(t, "cannot be ordered just now")
	other.add(t, w.other)
	other.payInBlocks(t, "pay").placed(t)
	paying.open("/wc-api/test_card/?order=" + order)
	w.wantStatus(t, order, "processing")

	w.serve()
	w.awaitReservation(t, lateReservation, "paid", late.payInClassic(t, "pay").placed(t))
	w.awaitReservation(t, paid, "paid", order, w.runCron)
}

func (w *wooCommerce) testAbandoned(t *testing.T) {
	w.saveSettings(t, "http://"+w.AdminAddress, paymentToken, "1")
	transferring, kept := w.newWinner(t)
	transfer := transferring.payInClassic(t, "bacs").placed(t)
	declined, lost := w.newWinner(t)
	declined.payInClassic(t, "decline").refused(t, "declined")
	failed := w.reservationNow(lost).get("reference")
	leaving, abandoned := w.newWinner(t)
	pending := leaving.payInBlocks(t, "later").placed(t)

	w.awaitReservation(t, abandoned, "cancelled", pending, w.runCron)
	w.awaitReservation(t, lost, "cancelled", failed, w.runCron)
	w.wantStatus(t, failed, "cancelled")
	w.newDevice().open("/wc-api/test_card/?order=" + pending)
	w.wantStatus(t, pending, "on-hold")

	w.wantStatus(t, transfer, "on-hold")
	w.setStatus(t, transfer, "processing")
	w.awaitReservation(t, kept, "paid", transfer)
}

func (w *wooCommerce) testTranslation(t *testing.T) {
	c := w.newCustomer(t)
	c.add(t, w.marked)
	c.payByStoreAPI("/checkout?in_chinese", "pay").refused(t, "您没有预留 Limited sneaker", "前往抢购")
}
