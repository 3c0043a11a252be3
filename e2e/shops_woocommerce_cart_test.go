//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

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
		"a link to the drop":     request(http.MethodGet, w.link(t, id)+"?add-to-cart="+id, ""),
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
	loser := w.newCustomer(t)
	winner, r := w.newWinner(t)
	for name, fill := range ways {
		t.Run(name, func(t *testing.T) {
			winner.store(http.MethodDelete, storeAPI+"/cart/items", "").is(t, http.StatusOK, "")
			fill(winner)
			winner.wantCart(t, id, 1)
			fill(loser)
			loser.wantCart(t)
		})
	}
	w.awaitReservation(t, r, "paid", winner.payInBlocks(t, "pay").placed(t))

	told, draw := w.newCustomer(t), `<a href="`+w.link(t, id)+`">`
	wantText(t, errorIn(t, told.open("/shop/?add-to-cart="+id)), wooRefusal, draw)
	wantText(t, told.store(http.MethodPost, storeAPI+"/cart/add-item", item).get("message"), wooRefusal, draw)
	wantText(t, errorIn(t, w.newDevice().open("/shop/?add-to-cart="+id)), "Sign in to buy Limited sneaker", draw)
}

func (w *wooCommerce) testFilledCart(t *testing.T) {
	c, draw := w.newCustomer(t), `<a href="`+w.link(t, w.marked)+`">`
	c.smuggle(t, w.marked)
	wantText(t, c.open(storeAPI+"/cart").has(t, "errors.#", "1").get("errors.0.message"), wooRefusal, draw)
	wantText(t, errorIn(t, c.open(w.classicCart)), wooRefusal, draw)
	c.payInClassic(t, "pay").refused(t, wooRefusal, draw)
	c.payInBlocks(t, "pay").refused(t, wooRefusal, draw)
	w.awaitReservation(t, c.win(t), "paid", c.payInBlocks(t, "pay").placed(t))

	guest := &wooCustomer{device: w.newDevice(), shop: w, address: wooAddress}
	guest.smuggle(t, w.marked)
	guest.payInBlocks(t, "pay").refused(t, "Sign in to buy Limited sneaker")
}

func (w *wooCommerce) testCalls(t *testing.T) {
	c := w.newCustomer(t)
	for _, pay := range []func(*testing.T, string) checkoutResult{c.payInBlocks, c.payInClassic} {
		c.add(t, w.other)
		c.open(wooCart)
		pay(t, "pay").placed(t)
	}
	if calls := c.callsToFlashgate(t); calls != 0 {
		t.Errorf("carts with no guarded product made %d calls", calls)
	}
	const tries = 10
	for range tries {
		c.submit("/?wc-ajax=add_to_cart", url.Values{"product_id": {w.marked}}).has(t, "error", "true")
	}
	if calls := c.callsToFlashgate(t); calls == 0 || calls > tries/2 {
		t.Errorf("%d tries of one who has lost made %d calls", tries, calls)
	}
}

func (w *wooCommerce) testPayNow(t *testing.T) {
	product := w.addProduct(t, `"name": "Pair", "manage_stock": true, "stock_quantity": 2`)
	w.openDrop(t, product, "", "flashgate[per_buyer]", "2")
	c := w.newCustomer(t)
	c.add(t, w.other)
	c.submit("/?wc-ajax=add_to_cart", url.Values{"product_id": {product}}).has(t, "error", "true")
	first := c.winSpareUnit(t)
	for range 2 {
		c.follow(t, first)
		c.wantCart(t, w.other, 1, product, 1)
	}
	second := c.winSpareUnit(t)
	for range 2 {
		c.follow(t, second)
		c.wantCart(t, w.other, 1, product, 2)
	}
	if got := w.newDevice().open(first.link).Header.Get("Content-Location"); !strings.HasPrefix(got, wooAccount) || !strings.Contains(got, "flashgate_pay") {
		t.Errorf("on a device that is signed out, the link led to %s", got)
	}
	order := c.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, first, "paid", order)
	w.awaitReservation(t, second, "paid", order)
}

func (w *wooCommerce) testRaisedQuantity(t *testing.T) {
	c, r := w.newWinner(t)
	c.add(t, w.marked)
	c.payInBlocks(t, "pay").refused(t, "Change the quantity of Limited sneaker")
	c.payInClassic(t, "pay").refused(t, "Change the quantity of Limited sneaker")
	c.follow(t, r)
	w.awaitReservation(t, r, "paid", c.payInClassic(t, "pay").placed(t))
	wantText(t, c.open(r.link).Body, "already used by another order")
	c.smuggle(t, w.marked)
	c.payInBlocks(t, "pay").refused(t, "already used by another order")
}

func (w *wooCommerce) testPayPage(t *testing.T) {
	c := w.newCustomer(t)
	order := w.rest(t, http.MethodPost, "/wc/v3/orders", fmt.Sprintf(`{"customer_id": %s, "line_items": [{"product_id": %s, "quantity": 1}], "billing": %s, "shipping": %[3]s,
		"shipping_lines": [{"method_id": "flat_rate", "total": "5"}]}`, c.id, w.marked, wooAddress)).Get("id").String()
	c.payOnPayPage(t, order).refused(t, wooRefusal, w.link(t, w.marked))
	c.payByStoreAPI("/checkout/"+order, "pay").refused(t, wooRefusal)
	r := c.win(t)
	w.awaitReservation(t, r, "paid", c.payOnPayPage(t, order).placed(t))
}

func (w *wooCommerce) testPayNowRefused(t *testing.T) {
	c := w.newCustomer(t)
	if got := c.open("/?flashgate_pay=" + w.other).Header.Get("Content-Location"); w.origin+got != w.link(t, w.other) {
		t.Errorf("the link for an ordinary product led to %s", got)
	}
	c.wantCart(t)

	product := w.addProduct(t, `"name": "Secret", "manage_stock": true, "stock_quantity": 1`)
	w.openDrop(t, product, "")
	r := c.winSpareUnit(t)
	w.saveProduct(t, product, "", "visibility", "password", "post_password", "sesame")
	wantText(t, c.open(r.link).Body, "This product is protected")
	c.wantCart(t)
}

func (w *wooCommerce) testStaffOrder(t *testing.T) {
	product, c := w.addProduct(t, `"name": "Gift", "virtual": true, "manage_stock": true, "stock_quantity": 2`), w.newCustomer(t)
	w.openDrop(t, product, "")
	order := w.rest(t, http.MethodPost, "/wc/v3/orders", fmt.Sprintf(`{"created_via": "admin", "customer_id": %s, "line_items": [{"product_id": %s, "quantity": 1}], "billing": %s}`,
		c.id, product, wooAddress)).Get("id").String()
	w.wantStatus(t, c.payOnPayPage(t, order).placed(t), "processing")
	if calls := c.callsToFlashgate(t); calls != 0 {
		t.Errorf("the payment made %d calls", calls)
	}
	w.runJob(t, "flashgate_sync_drops")
	w.terms().has(t, "total", "1")
}

func (w *wooCommerce) testTranslation(t *testing.T) {
	c := w.newCustomer(t)
	c.smuggle(t, w.marked)
	for locale, texts := range map[string][]string{
		"de_DE": {"Sie haben keine Reservierung für Limited sneaker", "Neue Konten zuletzt"},
		"de_AT": {"Sie haben keine Reservierung für Limited sneaker", "Neue Konten zuletzt"},
		"es_MX": {"No tienes una reserva de Limited sneaker", "Cuentas nuevas al final"},
		"fr_FR": {"Vous n’avez pas de réservation pour Limited sneaker", "Nouveaux comptes en dernier"},
		"ja":    {"Limited sneaker の予約がないか", "新規アカウントを最後にする"},
		"zh_CN": {"您没有预留 Limited sneaker", "新账号排在最后"},
		"it_IT": {wooRefusal, "New accounts last"},
	} {
		c.payByStoreAPI("/checkout?in_locale="+locale, "pay").refused(t, texts[0])
		wantText(t, w.editPage(w.marked+"&in_locale="+locale).Body, texts[1])
	}
	c.payByStoreAPI("/checkout?in_locale=zh_CN", "pay").refused(t, "前往抢购")
}
