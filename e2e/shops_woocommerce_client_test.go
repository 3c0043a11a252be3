//go:build shops

package e2e

import (
	"archive/zip"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

const (
	wooSettings = "/wp-admin/admin.php?page=wc-settings&tab=integration&section=flashgate"
	wooCart     = "/warenkorb/"
	wooCheckout = "/kasse/"
	wooAccount  = "/mein-konto/"
	wooTimezone = "Europe/Berlin"
	storeAPI    = "/wp-json/wc/store/v1"
	wooAddress  = `{"first_name": "A", "last_name": "Customer", "address_1": "Hauptstraße 1", "city": "Berlin", "postcode": "10115", "country": "DE", "email": "a@shop.example"}`
)

// wooCommerce is a running site, which the test sets up through its pages and its REST API.
type wooCommerce struct {
	*manualDrop
	staff           *device
	restNonce       string
	run             string // makes names unique, since the site outlives the test
	marked, other   string // products
	classicCheckout string // a page's address
	classicCart     string
	customersSoFar  int
}

// openWooCommerce uploads the plugin into a German shop, whose pages are not where an English one has them.
func openWooCommerce(t *testing.T, plugin string) *wooCommerce {
	w := &wooCommerce{manualDrop: newManualDrop(t, strings.TrimRight(os.Getenv("WOOCOMMERCE_URL"), "/")), run: fmt.Sprint(time.Now().Unix())}
	w.staff = w.newDevice()
	w.staff.direct = true
	w.staff.signInToWordPress(t, os.Getenv("WOOCOMMERCE_USER"), os.Getenv("WOOCOMMERCE_PASSWORD"))
	w.restNonce = w.staff.open("/wp-admin/admin-ajax.php?action=rest-nonce").is(t, http.StatusOK, "").Body
	w.install(t, "flashgate/flashgate", plugin)
	w.install(t, "fixture/flashgate-fixture", fixtureZip(t))
	t.Cleanup(func() {
		w.rest(t, http.MethodPut, "/wp/v2/plugins/fixture/flashgate-fixture", `{"status": "inactive"}`)
	})
	t.Log(w.rest(t, http.MethodGet, "/wc/v3/system_status?_fields=environment,settings", "").
		Get("{environment.version,environment.wp_version,environment.php_version,settings.HPOS_enabled}"))

	w.setOptions(t, `"woocommerce_currency": "EUR", "woocommerce_default_country": "DE", "timezone_string": "`+wooTimezone+`",
		"woocommerce_calc_taxes": "no", "woocommerce_default_customer_address": "base", "woocommerce_enable_myaccount_registration": "no",
		"woocommerce_permalinks": {"product_base": "produkt"}`)
	for page, slug := range map[string]string{"cart": wooCart, "checkout": wooCheckout, "myaccount": wooAccount} {
		id := w.rest(t, http.MethodGet, "/wc/v3/settings/advanced/woocommerce_"+page+"_page_id", "").Get("value").String()
		w.rest(t, http.MethodPut, "/wp/v2/pages/"+id, `{"slug": "`+strings.Trim(slug, "/")+`"}`)
	}
	for _, gateway := range []string{"bacs", "cod"} {
		w.rest(t, http.MethodPut, "/wc/v3/payment_gateways/"+gateway, `{"enabled": true}`)
	}
	if w.rest(t, http.MethodGet, "/wc/v3/shipping/zones/0/methods", "").Get("#").Int() == 0 {
		w.rest(t, http.MethodPost, "/wc/v3/shipping/zones/0/methods", `{"method_id": "flat_rate", "settings": {"cost": "5"}}`)
	}
	w.classicCheckout = w.addPage(t, "[woocommerce_checkout]")
	w.classicCart = w.addPage(t, "[woocommerce_cart]")
	w.other = w.addProduct(t, `"name": "Socks"`)
	// The shop has no more than the sale, so that whatever holds its stock in vain is noticed.
	w.marked = w.addProduct(t, fmt.Sprintf(`"name": "Limited sneaker", "slug": "limited-sneaker-%s", "sku": "SNK-%[1]s", "manage_stock": true, "stock_quantity": %d`, w.run, dropUnits))
	return w
}

func builtPlugin(t *testing.T) string { return readFile(t, os.Getenv("WOOCOMMERCE_PLUGIN")) }

func fixtureZip(t *testing.T) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	if err := archive.AddFS(os.DirFS("../shops/woocommerce/tests/plugins")); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func (v *device) signInToWordPress(t *testing.T, name, password string) {
	t.Helper()
	got := v.submit("/wp-login.php", url.Values{"log": {name}, "pwd": {password}, "redirect_to": {"/license.txt"}})
	if got.Header.Get("Content-Location") != "/license.txt" {
		t.Fatalf("%s cannot sign in: %.2000s", name, got)
	}
}

// inPage returns the text of the pattern's one group.
func inPage(t *testing.T, page answer, pattern string) string {
	t.Helper()
	found := regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(page.Body)
	if found == nil {
		t.Fatalf("no %s at %s: %.1500s", pattern, page.Header.Get("Content-Location"), page)
	}
	return html.UnescapeString(found[1])
}

func fieldValue(t *testing.T, page answer, name string) string {
	t.Helper()
	return inPage(t, page, `name="`+name+`" value="([^"]*)"`)
}

func (w *wooCommerce) install(t *testing.T, plugin, archive string) {
	nonce := fieldValue(t, w.staff.open("/wp-admin/plugin-install.php?tab=upload"), "_wpnonce")
	body, kind := multipartForm("_wpnonce", nonce, "pluginzip", archive)
	inPage(t, w.staff.send(http.MethodPost, "/wp-admin/update.php?action=upload-plugin&overwrite=update-plugin", body, "Content-Type", kind), `Plugin (\w+) successfully`)
	w.rest(t, http.MethodPut, "/wp/v2/plugins/"+plugin, `{"status": "active"}`)
}

func (w *wooCommerce) rest(t *testing.T, method, route, body string) gjson.Result {
	t.Helper()
	got := w.staff.send(method, "/wp-json"+route, body, "Content-Type", "application/json", "X-WP-Nonce", w.restNonce)
	if got.Status/100 != 2 {
		t.Fatalf("%s %s: %s", method, route, got)
	}
	return gjson.Parse(got.Body)
}

func (w *wooCommerce) addPage(t *testing.T, content string) string {
	return w.rest(t, http.MethodPost, "/wp/v2/pages", fmt.Sprintf(`{"title": "Test", "status": "publish", "content": %q}`, content)).Get("link").String()
}

func (w *wooCommerce) addProduct(t *testing.T, fields string) string {
	return w.rest(t, http.MethodPost, "/wc/v3/products", `{"regular_price": "199", `+fields+`}`).Get("id").String()
}

// probe calls one of the fixture's routes.
func (w *wooCommerce) probe(t *testing.T, name, fields string) gjson.Result {
	t.Helper()
	return w.rest(t, http.MethodPost, "/fixture/"+name, "{"+fields+"}")
}

func (w *wooCommerce) setOptions(t *testing.T, fields string) { w.probe(t, "options", fields) }

// runJob runs a pending action of Action Scheduler's now.
func (w *wooCommerce) runJob(t *testing.T, hook string) {
	t.Helper()
	testkit.Eventually(t, hook+" is scheduled", func() bool { return w.probe(t, "run", `"hook": "`+hook+`"`).Int() > 0 })
}

// age makes an order's claim older, and has the plugin look at it.
func (w *wooCommerce) age(t *testing.T, order string, by time.Duration) {
	t.Helper()
	w.probe(t, "age", fmt.Sprintf(`"order": %s, "seconds": %.0f`, order, by.Seconds()))
	w.runJob(t, "flashgate_report_orders")
}

func (w *wooCommerce) product(t *testing.T, id string) gjson.Result {
	t.Helper()
	return w.rest(t, http.MethodGet, "/wc/v3/products/"+id, "")
}

func (w *wooCommerce) link(t *testing.T, product string) string {
	t.Helper()
	return w.product(t, product).Get("permalink").String()
}

func (w *wooCommerce) editPage(product string) answer {
	return w.staff.open("/wp-admin/post.php?action=edit&post=" + product)
}

// addSizes makes a product with a variation for each of the given fields, whose sizes are S and L.
func (w *wooCommerce) addSizes(t *testing.T, fields string, variations ...string) (product string, sizes []string) {
	product = w.addProduct(t, fields+`, "type": "variable", "attributes": [{"name": "Size", "variation": true, "options": ["S", "L"]}]`)
	for i, more := range variations {
		sizes = append(sizes, w.rest(t, http.MethodPost, "/wc/v3/products/"+product+"/variations",
			`{"attributes": [{"name": "Size", "option": "`+[]string{"S", "L"}[i]+`"}], `+more+`}`).Get("id").String())
	}
	return product, sizes
}

// shopTime is a time from now as the Drop tab takes it.
func shopTime(t *testing.T, fromNow time.Duration) string {
	zone, err := time.LoadLocation(wooTimezone)
	if err != nil {
		t.Fatal(err)
	}
	return time.Now().Add(fromNow).In(zone).Format("2006-01-02T15:04:05")
}

// saveDrop fills in the Drop tab for a drop that starts after the given time. More pairs replace its fields.
func (w *wooCommerce) saveDrop(t *testing.T, product string, start time.Duration, more ...string) answer {
	t.Helper()
	return w.saveProduct(t, product, "", append([]string{"flashgate[editing]", fieldValue(t, w.editPage(product), `flashgate\[editing\]`),
		"flashgate[start]", shopTime(t, start), "flashgate[end]", shopTime(t, 3*time.Hour), "flashgate[per_buyer]", "1", "flashgate[per_minute]", "600"}, more...)...)
}

// openDrop starts a drop now, which customers ask for until the test ends.
func (w *wooCommerce) openDrop(t *testing.T, product, variant string, more ...string) {
	t.Helper()
	sale, oldVariant := w.saleID, w.variant
	t.Cleanup(func() { w.saleID, w.variant = sale, oldVariant })
	w.saleID, w.variant = fieldValue(t, w.saveDrop(t, product, -time.Second, more...), `flashgate\[editing\]`), variant
	w.awaitState(w.saleID, "open")
}

// terms is flashgate's view of the sale that customers ask for.
func (w *wooCommerce) terms() answer { return w.admin(http.MethodGet, "/api/sales/"+w.saleID, "") }

// press follows one of the Drop tab's buttons, "end" or "release".
func (w *wooCommerce) press(t *testing.T, product, button string) answer {
	t.Helper()
	return w.staff.open(inPage(t, w.editPage(product), `flashgate-`+button+`" href="([^"]*)"`))
}

// saveProduct sends the product's form with more pairs of a name and a value, and returns the page that follows.
func (w *wooCommerce) saveProduct(t *testing.T, product, query string, pairs ...string) answer {
	now, page := w.product(t, product), w.editPage(product)
	form := url.Values{"action": {"editpost"}, "post_ID": {product}, "post_type": {"product"}, "_wpnonce": {fieldValue(t, page, "_wpnonce")},
		"woocommerce_meta_nonce": {fieldValue(t, page, "woocommerce_meta_nonce")}, "post_status": {"publish"}}
	for name, path := range map[string]string{"post_title": "name", "product-type": "type", "_sku": "sku", "_regular_price": "regular_price", "_stock": "stock_quantity", "_original_stock": "stock_quantity"} {
		form.Set(name, now.Get(path).String())
	}
	if now.Get("manage_stock").Bool() {
		form.Set("_manage_stock", "yes")
	}
	for i, attribute := range now.Get("attributes").Array() {
		for name, value := range map[string]string{"names": attribute.Get("name").String(), "position": "0", "variation": "1",
			"values": strings.NewReplacer(`["`, "", `"]`, "", `","`, "|").Replace(attribute.Get("options").Raw)} {
			form.Set(fmt.Sprintf("attribute_%s[%d]", name, i), value)
		}
	}
	return w.staff.submit("/wp-admin/post.php"+query, withPairs(form, "", pairs))
}

func withPairs(form url.Values, prefix string, pairs []string) url.Values {
	for i := 0; i < len(pairs); i += 2 {
		form.Set(prefix+pairs[i], pairs[i+1])
	}
	return form
}

// saveSettings takes pairs of a field and its value, and returns the settings page as it is afterwards.
func (w *wooCommerce) saveSettings(t *testing.T, pairs ...string) answer {
	form := url.Values{"save": {"Save"}, "_wpnonce": {fieldValue(t, w.staff.open(wooSettings), "_wpnonce")}}
	pairs = append([]string{"code", "", "minutes_to_pay", "30", "days_to_pay_offline", "7", "path_prefix", "/_flash"}, pairs...)
	return w.staff.submit(wooSettings, withPairs(form, "woocommerce_flashgate_", pairs))
}

func (w *wooCommerce) order(t *testing.T, id string) gjson.Result {
	t.Helper()
	return w.rest(t, http.MethodGet, "/wc/v3/orders/"+id, "")
}

func (w *wooCommerce) wantStatus(t *testing.T, order, want string) {
	t.Helper()
	if got := w.order(t, order).Get("status").String(); got != want {
		t.Fatalf("order %s is %s, and should be %s: %s", order, got, want, w.rest(t, http.MethodGet, "/wc/v3/orders/"+order+"/notes", "").Get("#.note"))
	}
}

func (w *wooCommerce) setStatus(t *testing.T, order, status string) {
	t.Helper()
	w.rest(t, http.MethodPut, "/wc/v3/orders/"+order, `{"manual_update": true, "status": "`+status+`"}`)
}

func (w *wooCommerce) paidUnits(t *testing.T) (units int64) {
	for _, order := range w.rest(t, http.MethodGet, "/wc/v3/orders?per_page=100&status=processing,completed&product="+w.marked, "").Array() {
		units += order.Get("line_items.#(product_id==" + w.marked + ").quantity").Int()
	}
	return units
}

func (w *wooCommerce) runCron() { w.staff.open("/wp-cron.php") }

type wooCustomer struct {
	*device
	shop     *wooCommerce
	id, name string
	address  string // as JSON
}

func (w *wooCommerce) newCustomer(t *testing.T) *wooCustomer { return w.newCustomerAt(t, wooAddress) }

func (w *wooCommerce) newCustomerAt(t *testing.T, address string) *wooCustomer {
	w.customersSoFar++
	c := &wooCustomer{shop: w, address: address, name: fmt.Sprintf("customer-%s-%d", w.run, w.customersSoFar)}
	c.id = w.rest(t, http.MethodPost, "/wc/v3/customers", fmt.Sprintf(`{"username": %q, "email": "%[1]s@shop.example", "password": %q, "billing": %s, "shipping": %[3]s}`,
		c.name, customerPassword, address)).Get("id").String()
	return c.onNewDevice(t)
}

func (c *wooCustomer) onNewDevice(t *testing.T) *wooCustomer {
	again := *c
	again.device = c.shop.newDevice()
	again.direct = c.shop.Process == nil
	again.signInToWordPress(t, c.name, customerPassword)
	again.direct = false
	return &again
}

// store calls a route of the Store API, with its nonce.
func (c *wooCustomer) store(method, path, body string) answer {
	return c.send(method, path, body, "Content-Type", "application/json", "Nonce", c.open(storeAPI+"/cart").Header.Get("Nonce"))
}

func (c *wooCustomer) add(t *testing.T, product string) {
	t.Helper()
	c.store(http.MethodPost, storeAPI+"/cart/add-item", `{"id": `+product+`, "quantity": 1}`).is(t, http.StatusCreated, "")
}

// smuggle empties the cart and puts a product there, past the check of what is added.
func (c *wooCustomer) smuggle(t *testing.T, product string) {
	t.Helper()
	c.submit("/?wc-ajax=wc_stripe_add_to_cart", url.Values{"product_id": {product}})
	c.wantCart(t, product, 1)
}

// wantCart takes pairs of a product and its quantity.
func (c *wooCustomer) wantCart(t *testing.T, pairs ...any) {
	t.Helper()
	c.open(storeAPI+"/cart").has(t, "items.#.[id,quantity]", "["+strings.TrimSuffix(fmt.Sprintf(strings.Repeat("[%v,%v],", len(pairs)/2), pairs...), ",")+"]")
}

// callsToFlashgate counts those that the customer's requests have caused.
func (c *wooCustomer) callsToFlashgate(t *testing.T) int64 {
	return c.shop.probe(t, "calls", `"customer": `+c.id).Int()
}

func (c *wooCustomer) follow(t *testing.T, r reservation) {
	t.Helper()
	if got := c.open(r.link); got.Header.Get("Content-Location") != wooCheckout {
		t.Fatalf("%s led to %s", r.link, got.Header.Get("Content-Location"))
	}
}

// checkoutResult is what came of a try: the order if it was placed, or else what the customer is told.
type checkoutResult struct{ order, told string }

func (p checkoutResult) placed(t *testing.T) string {
	t.Helper()
	if p.order == "" {
		t.Fatalf("the order was refused: %.2000s", p.told)
	}
	return p.order
}

func (p checkoutResult) refused(t *testing.T, texts ...string) {
	t.Helper()
	if p.order != "" {
		t.Fatalf("order %s was placed", p.order)
	}
	wantText(t, p.told, texts...)
}

// means is a payment method, or what the test card or Stripe's stand-in does.
func paymentMethod(means string) string {
	switch means {
	case "pay", "later", "decline":
		return "test_card"
	case "confirm", "unheard", "authorise":
		return "stripe"
	}
	return means
}

// payByStoreAPI is the block checkout's request. With an order's id in its route, it pays that order.
func (c *wooCustomer) payByStoreAPI(route, means string) checkoutResult {
	got := c.store(http.MethodPost, storeAPI+route, fmt.Sprintf(`{"billing_address": %s, "shipping_address": %[1]s, "payment_method": %q, "customer_note": %q}`,
		c.address, paymentMethod(means), means))
	return checkoutResult{got.get("order_id"), html.UnescapeString(got.get("message"))}
}

func (c *wooCustomer) payInBlocks(_ *testing.T, means string) checkoutResult {
	return c.payByStoreAPI("/checkout", means)
}

func (c *wooCustomer) payInClassic(t *testing.T, means string) checkoutResult {
	t.Helper()
	const nonce = "woocommerce-process-checkout-nonce"
	page := c.open(c.shop.classicCheckout)
	if !strings.Contains(page.Body, nonce) {
		return checkoutResult{told: errorIn(t, page)}
	}
	form := url.Values{nonce: {fieldValue(t, page, nonce)}, "payment_method": {paymentMethod(means)}, "order_comments": {means}}
	for name, value := range gjson.Parse(c.address).Map() {
		form.Set("billing_"+name, value.String())
	}
	got := c.submit("/?wc-ajax=checkout", form)
	return checkoutResult{got.get("order_id"), got.get("messages")}
}

func (c *wooCustomer) payOnPayPage(t *testing.T, order string) checkoutResult {
	t.Helper()
	const nonce = "woocommerce-pay-nonce"
	page := c.shop.order(t, order).Get("payment_url").String()
	got := c.submit(page, url.Values{nonce: {fieldValue(t, c.open(page), nonce)}, "woocommerce_pay": {"1"}, "payment_method": {"test_card"}})
	if strings.Contains(got.Header.Get("Content-Location"), "order-received") {
		return checkoutResult{order: order}
	}
	return checkoutResult{told: errorIn(t, got)}
}

func errorIn(t *testing.T, page answer) string {
	t.Helper()
	return inPage(t, page, `(?:is-error|woocommerce-error)" [^>]*role="alert"(.{0,1000})`)
}

// win adds a unit to the shop's stock, which the drop follows, and gets the customer a reservation.
func (c *wooCustomer) win(t *testing.T) reservation {
	t.Helper()
	w := c.shop
	w.rest(t, http.MethodPut, "/wc/v3/products/"+w.marked, fmt.Sprintf(`{"stock_quantity": %d}`, w.product(t, w.marked).Get("stock_quantity").Int()+1))
	return c.winSpareUnit(t)
}

// newWinner is a customer who has followed "Pay now".
func (w *wooCommerce) newWinner(t *testing.T) (*wooCustomer, reservation) {
	t.Helper()
	c := w.newCustomer(t)
	r := c.win(t)
	c.follow(t, r)
	return c, r
}
