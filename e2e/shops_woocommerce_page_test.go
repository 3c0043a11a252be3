//go:build shops

package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

func (w *wooCommerce) testProductPage(t *testing.T) {
	inBlock := func(product string) string {
		return w.addPage(t, `<!-- wp:woocommerce/single-product {"productId":`+product+`} --><div><!-- wp:woocommerce/add-to-cart-with-options /--></div><!-- /wp:woocommerce/single-product -->`)
	}
	visitor := w.newDevice()
	for _, product := range []string{w.marked, w.other} {
		for _, path := range []string{w.link(t, product), w.link(t, product) + "?classic_theme", inBlock(product)} {
			page := visitor.open(path).Body
			widget := strings.Contains(page, `<flash-sale sale="`+w.saleID+`"`) && strings.Contains(page, w.origin+"/_flash/widget.js")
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
}

func fromCache(page answer) bool {
	return strings.Contains(page.Header.Get("Cache-Status"), "flashgate; hit")
}

func (v *device) awaitCached(t *testing.T, path string) {
	t.Helper()
	testkit.Eventually(t, path+" comes from the cache", func() bool { return fromCache(v.open(path)) })
}

func (w *wooCommerce) testCache(t *testing.T) {
	product := w.addProduct(t, `"name": "Crowded", "manage_stock": true, "stock_quantity": 5`)
	drop, early, shopper, visitor := w.link(t, product), w.newCustomer(t), w.newDevice(), w.newDevice()
	wantText(t, strings.Join(shopper.open(w.link(t, w.other)).Header.Values("Set-Cookie"), " "), "wp_woocommerce_session_", "woocommerce_recently_viewed")
	w.saveDrop(t, product, time.Hour)
	if cookies := visitor.open(drop).Header.Values("Set-Cookie"); len(cookies) > 0 {
		t.Errorf("the drop's page sets %q", cookies)
	}
	visitor.awaitCached(t, drop)

	// One who signed in before the drop was scheduled, or who has a session, costs the shop one view.
	early.open(drop)
	shopper.open(drop)
	early.awaitCached(t, drop)
	late := w.newCustomer(t)
	for name, each := range map[string]*device{"early": early.device, "late": late.device, "shopper": shopper} {
		if page := each.open(drop); !fromCache(page) || strings.Contains(page.Body, "customer-"+w.run) || !strings.Contains(page.Body, "<flash-sale") {
			t.Errorf("%s gets a page that is not the shared one: %s", name, page.Header.Get("Cache-Status"))
		}
	}

	late.add(t, w.other)
	for range 4 {
		for _, path := range []string{wooCart, wooCheckout, wooAccount} {
			if got := visitor.open(path); fromCache(got) {
				t.Errorf("%s came from the cache", path)
			}
		}
		for _, path := range []string{"/", w.link(t, w.other), wooCart, wooCheckout, wooAccount} {
			if got := late.open(path); fromCache(got) {
				t.Errorf("a customer's %s came from the cache", path)
			}
		}
	}
	wantText(t, late.open(wooAccount).Body, "customer-logout")

	w.press(t, product, "end")
	w.press(t, product, "release")
	testkit.Eventually(t, "the customer has the ordinary page, as the shop makes it", func() bool {
		return strings.Contains(late.open(drop).Header.Get("Cache-Status"), "detail=cookie")
	})
}

func (w *wooCommerce) testGeolocation(t *testing.T) {
	w.setOptions(t, `"woocommerce_default_customer_address": "geolocation_ajax"`)
	defer w.setOptions(t, `"woocommerce_default_customer_address": "base"`)
	visitor := w.newDevice()
	visitor.direct = true
	wantText(t, visitor.open(w.link(t, w.other)).Header.Get("Content-Location"), "?v=")
	if got := visitor.open(w.link(t, w.marked)); strings.Contains(got.Header.Get("Content-Location"), "?") || strings.Contains(got.Body, "wc-geolocation") {
		t.Errorf("the drop's page is geolocated, at %s", got.Header.Get("Content-Location"))
	}
	w.newDevice().awaitCached(t, w.link(t, w.marked)+"?v=from-a-link")
}

func (w *wooCommerce) testSignIn(t *testing.T) {
	c := w.newCustomer(t)
	c.open("/_flash/me").has(t, "buyer_id", c.id)

	// A customer who signed in before the plugin was installed follows the card's link, and is back at once.
	site, _ := url.Parse(w.origin)
	c.client.Jar.SetCookies(site, []*http.Cookie{{Name: "flashgate_buyer", Path: "/", MaxAge: -1}})
	c.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")
	c.open("/?flashgate_return="+url.QueryEscape(w.origin+"/_flash/me")).has(t, "buyer_id", c.id)
	if got := c.open("/?flashgate_return=https://elsewhere.example/"); got.Header.Get("Content-Location") != "/" {
		t.Errorf("a return to another site gave %.300s", got)
	}

	c.open(inPage(t, c.open(wooAccount), `href="([^"]*customer-logout[^"]*_wpnonce[^"]*)"`))
	c.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")

	form := c.open("/?flashgate_return=" + url.QueryEscape(w.origin+"/_flash/me?a=1&b=2"))
	got := c.submit(form.Header.Get("Content-Location"), url.Values{"username": {c.name}, "password": {customerPassword}, "login": {"1"},
		"woocommerce-login-nonce": {fieldValue(t, form, "woocommerce-login-nonce")}, "_wp_http_referer": {fieldValue(t, form, "_wp_http_referer")}})
	if got.has(t, "buyer_id", c.id); got.Header.Get("Content-Location") != "/_flash/me?a=1&b=2" {
		t.Errorf("the sign-in led to %s", got.Header.Get("Content-Location"))
	}
}

func (w *wooCommerce) testLimits(t *testing.T) {
	c, guesser := w.newCustomer(t), w.newDevice()
	form := url.Values{"username": {c.name}, "password": {"wrong"}, "login": {"1"}, "woocommerce-login-nonce": {fieldValue(t, guesser.open(wooAccount), "woocommerce-login-nonce")}}
	paths := []string{"/", wooAccount, "/no/such/page/", "/?wc-api=any", "/wp-json/"}
	for try := 0; guesser.submit(paths[try%len(paths)], form).Status != http.StatusTooManyRequests; try++ {
		if try > 20 {
			t.Fatal("tries to sign in are not limited")
		}
	}
	form.Set("password", customerPassword)
	guesser.submit("/wp-admin/admin-ajax.php", form)
	// PHP's own server gives all below /wp-admin/ to the admin. In capitals, a path reaches the front, as it does elsewhere.
	guesser.direct = true
	guesser.submit("/WP-ADMIN/nothing", form)
	guesser.direct = false
	guesser.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")

	body, kind := multipartForm("file", strings.Repeat("x", 2<<20))
	w.newDevice().send(http.MethodPost, "/", body, "Content-Type", kind).is(t, http.StatusOK, "")

	for _, webhook := range []string{"/?wc-api=wc_stripe", "/wc-api/other/", "/wp-json/paypal/v1/incoming", "/wp-json/wc/v3/payments/webhook"} {
		w.operate(0, "nothing limits it", "explain", http.MethodPost, w.origin+webhook)
	}
	w.operate(0, "unless a limit above is used up", "explain", http.MethodPost, w.origin+storeAPI+"/checkout")
}
