//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// awaitAdmin waits until flashgate's view of the sale that customers ask for has a value.
func (w *wooCommerce) awaitAdmin(t *testing.T, field, want string) {
	t.Helper()
	var got answer
	defer func() {
		if got.get(field) != want {
			t.Logf("%s is %s in %s", field, got.get(field), got)
		}
	}()
	testkit.Eventually(t, field+" is "+want, func() bool {
		got = w.terms()
		return got.get(field) == want
	})
}

func (w *wooCommerce) change(t *testing.T, route, fields string) {
	t.Helper()
	w.rest(t, http.MethodPut, "/wc/v3/products/"+route, "{"+fields+"}")
}

func (w *wooCommerce) addImage(t *testing.T) (id string) {
	return w.staff.send(http.MethodPost, "/wp-json/wp/v2/media", readFile(t, "../docs/console.png"), "X-WP-Nonce", w.restNonce, "Content-Type", "image/png",
		"Content-Disposition", `attachment; filename="bild-`+w.run+`.png"`).is(t, http.StatusCreated, "").get("id")
}

func (w *wooCommerce) testFollowing(t *testing.T) {
	product := w.addProduct(t, `"name": "Boot", "sku": "BOOT-`+w.run+`", "manage_stock": true, "stock_quantity": 5`)
	w.openDrop(t, product, "", "flashgate[per_minute]", "120")
	w.terms().has(t, "[terms.title,terms.price,terms.currency,terms.room.rate,total]", `["Boot","199.00","EUR","4/2s",5]`)
	c := w.newCustomer(t)
	r := c.winSpareUnit(t)

	w.change(t, product, `"name": "Boot: \"${HOME}\" & <b>co</b>", "slug": "stiefel-`+w.run+`", "regular_price": "249", "sku": "", "images": [{"id": `+w.addImage(t)+`}]`)
	w.awaitAdmin(t, "terms.price", "249.00")
	wantText(t, w.terms().has(t, "terms.title", `Boot: "${HOME}" & co`).has(t, "terms.url", "/produkt/stiefel-"+w.run+"/").get("terms.image"), "/wp-content/uploads/", "bild-")
	w.change(t, product, `"images": []`)
	w.awaitAdmin(t, "terms.image", "")
	c.follow(t, r)
	w.awaitReservation(t, r, "paid", c.payInBlocks(t, "pay").placed(t))

	end := time.Now().Add(5 * time.Hour)
	w.saveDrop(t, product, 0, "flashgate[end]", shopTime(t, 5*time.Hour), "flashgate[per_minute]", "6", "flashgate[units]["+product+"]", "2")
	got, _ := time.Parse(time.RFC3339, w.terms().has(t, "[terms.room.rate,total]", `["1/10s",2]`).get("terms.ends_at"))
	if got.Sub(end).Abs() > time.Minute {
		t.Errorf("the sale ends at %s, and should at %s", got, end)
	}
}

func (w *wooCommerce) testPrices(t *testing.T) {
	rate := w.rest(t, http.MethodPost, "/wc/v3/taxes", `{"country": "DE", "rate": "19", "shipping": false}`).Get("id").String()
	defer w.rest(t, http.MethodDelete, "/wc/v3/taxes/"+rate+"?force=true", "")
	defer w.setOptions(t, `"woocommerce_calc_taxes": "no"`)
	product := w.addProduct(t, `"name": "Taxed", "manage_stock": true, "stock_quantity": 5`)
	w.openDrop(t, product, "")
	for _, each := range [][3]string{{"no", "incl", "236.81"}, {"yes", "excl", "167.23"}, {"no", "excl", "199.00"}, {"yes", "incl", "199.00"}} {
		w.setOptions(t, fmt.Sprintf(`"woocommerce_calc_taxes": "yes", "woocommerce_prices_include_tax": %q, "woocommerce_tax_display_shop": %q`, each[0], each[1]))
		w.runJob(t, "flashgate_sync_drops")
		w.terms().has(t, "terms.price", each[2])
	}

	w.change(t, product, `"sale_price": "150", "date_on_sale_from": "`+shopTime(t, 4*time.Second)+`"`)
	w.terms().has(t, "terms.price", "199.00")
	testkit.Eventually(t, "the scheduled price applies", func() bool { return w.product(t, product).Get("on_sale").Bool() })
	w.probe(t, "run", `"hook": "wc_product_start_scheduled_sale"`)
	w.awaitAdmin(t, "terms.price", "150.00")
}

func (w *wooCommerce) testStock(t *testing.T) {
	product := w.addProduct(t, `"name": "Scarce", "manage_stock": true, "stock_quantity": 3`)
	w.openDrop(t, product, "", "flashgate[units]["+product+"]", "10")
	w.terms().has(t, "total", "3")
	wantText(t, w.editPage(product).Body, "Lowered to the shop")
	c := w.newCustomer(t)
	c.follow(t, c.winSpareUnit(t))
	c.payInBlocks(t, "pay").placed(t)
	w.runJob(t, "flashgate_sync_drops")
	w.terms().has(t, "[total,remaining]", "[3,2]")

	w.newCustomer(t).winSpareUnit(t)
	w.change(t, product, `"stock_quantity": 0`)
	w.awaitAdmin(t, "[total,remaining]", "[2,0]")
	wantText(t, w.editPage(product).Body, "Add 1 to the stock")
	w.change(t, product, `"stock_quantity": 50`)
	w.awaitAdmin(t, "total", "10")
}

func (w *wooCommerce) testVariations(t *testing.T) {
	other, r := w.newWinner(t)
	sneakers := w.saleID
	product, sizes := w.addSizes(t, `"name": "Cap: \"${HOME}\" & <b>co</b>", "manage_stock": true, "stock_quantity": 5`, `"regular_price": "80"`, `"regular_price": "95"`)
	w.openDrop(t, product, sizes[0])
	w.terms().has(t, "terms.variants.#.[title,price,stock]", `[["S","80.00",3],["L","95.00",2]]`)

	capReservation := other.winSpareUnit(t)
	wantText(t, other.store(http.MethodPost, storeAPI+"/cart/add-item", `{"id": `+sizes[1]+`}`).get("message"), "You have no reservation of Cap: &quot;${HOME}&quot; &amp; co")
	other.follow(t, capReservation)
	other.wantCart(t, w.marked, 1, sizes[0], 1)
	order := other.payInClassic(t, "pay").placed(t)
	w.awaitReservation(t, capReservation, "paid", order)
	w.awaitOrder(sneakers, r.id, "paid")
	w.runJob(t, "flashgate_sync_drops")
	w.terms().has(t, "variants.#.[total,remaining]", "[[3,2],[2,2]]")

	w.rest(t, http.MethodDelete, "/wc/v3/products/"+product+"/variations/"+sizes[1]+"?force=true", "")
	w.awaitAdmin(t, "variants.#.[total,remaining]", "[[5,4],[0,0]]")
}

func (w *wooCommerce) testAnyAttribute(t *testing.T) {
	product, _ := w.addSizes(t, `"name": "Scarf"`)
	anySize := w.rest(t, http.MethodPost, "/wc/v3/products/"+product+"/variations", `{"regular_price": "20"}`).Get("id").String()
	w.openDrop(t, product, anySize, "flashgate[units]["+anySize+"]", "2")
	c := w.newCustomer(t)
	r := c.winSpareUnit(t)
	form := c.open(r.link)
	wantText(t, form.Body, `<select name="attribute_size" required>`, `<option value="L">`)
	c.submit(inPage(t, form, `flashgate-choices" method="post" action="([^"]*)"`), url.Values{"attribute_size": {"L"}})
	c.follow(t, r)
	order := c.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, r, "paid", order)
	wantText(t, w.order(t, order).Get(`line_items.0.meta_data.#(key=="size").value`).String(), "L")
}

func (w *wooCommerce) testNextDrop(t *testing.T) {
	product := w.addProduct(t, `"name": "Twice", "manage_stock": true, "stock_quantity": 3`)
	calledOff := fieldValue(t, w.saveDrop(t, product, time.Hour), `flashgate\[editing\]`)
	staleButton := inPage(t, w.editPage(product), `flashgate-end" href="([^"]*)"`)
	w.press(t, product, "end")
	w.admin(http.MethodGet, "/api/sales/"+calledOff, "").is(t, http.StatusNotFound, "unknown_sale")
	wantText(t, w.staff.open(w.link(t, product)).Body, "not on sale just now")

	w.openDrop(t, product, "")
	w.staff.open(staleButton).is(t, http.StatusForbidden, "")
	slow, loser := w.newCustomer(t), w.newCustomer(t)
	loser.open(inPage(t, w.editPage(product), `flashgate-end" href="([^"]*)"`)).is(t, http.StatusForbidden, "")
	r, first := slow.winSpareUnit(t), w.saleID
	wantText(t, w.press(t, product, "end").Body, "Ended.", "Schedule the next drop")
	w.awaitState(first, "ended")
	wantText(t, loser.store(http.MethodPost, storeAPI+"/cart/add-item", `{"id": `+product+`}`).get("message"), "You have no reservation")

	// The first drop's winner has yet to pay, and that unit is neither for ordinary sale nor for a later drop.
	wantText(t, w.press(t, product, "release").Body, "Winners can still pay", "Ended.")
	w.openDrop(t, product, "")
	w.terms().has(t, "total", "2")
	slow.follow(t, r)
	unpaid := slow.payInBlocks(t, "later").placed(t)
	w.press(t, product, "end")
	wantText(t, w.press(t, product, "release").Body, "Winners can still pay", "Ended.")
	w.openDrop(t, product, "")
	w.terms().has(t, "total", "2")
	w.newDevice().open("/wc-api/test_card/?order=" + unpaid)
	w.awaitOrder(first, r.id, "paid")
	w.runJob(t, "flashgate_sync_drops")
	w.terms().has(t, "total", "2")

	w.admin(http.MethodPost, "/api/sales/"+w.saleID+"/extend", `{"ends_at": "now"}`).is(t, http.StatusOK, "")
	wantText(t, w.press(t, product, "release").Body, "On ordinary sale.")
	w.terms().has(t, "state", "ended")
	loser.add(t, product)
	loser.payInClassic(t, "pay").placed(t)
}

func (w *wooCommerce) testProductsLife(t *testing.T) {
	product := w.addProduct(t, `"name": "Mortal", "manage_stock": true, "stock_quantity": 3`)
	w.openDrop(t, product, "")
	wantText(t, w.staff.open(inPage(t, w.editPage(product), `class="submitduplicate duplication" href="([^"]*)"`)).Body, "Mortal (Copy)", "On ordinary sale.")

	w.rest(t, http.MethodDelete, "/wc/v3/products/"+product, "")
	w.awaitAdmin(t, "total", "0")
	w.change(t, product, `"status": "publish"`)
	w.awaitAdmin(t, "total", "3")
	w.rest(t, http.MethodDelete, "/wc/v3/products/"+product+"?force=true", "")
	w.awaitAdmin(t, "state", "ended")
}

func (w *wooCommerce) testMistakes(t *testing.T) {
	product, c := w.addProduct(t, `"name": "Mistaken"`), w.newCustomer(t)
	old := w.saveProduct(t, product, "?old_woocommerce", "flashgate[start]", shopTime(t, time.Hour), "flashgate[end]", shopTime(t, 2*time.Hour))
	wantText(t, old.Body, "needs WooCommerce 9.9", "On ordinary sale.")

	units := "flashgate[units][" + product + "]"
	wantText(t, w.saveDrop(t, product, time.Hour, units, "").Body, "Give one wherever the shop does not track", "Nobody can buy this product.")
	wantText(t, c.store(http.MethodPost, storeAPI+"/cart/add-item", `{"id": `+product+`}`).get("message"), "You have no reservation")
	page := w.saveDrop(t, product, 4*time.Hour, units, `"><b>7`).Body
	wantText(t, page, "The end must be", `value="&quot;&gt;&lt;b&gt;7"`)

	sale := fieldValue(t, w.saveDrop(t, product, time.Hour, units, "7"), `flashgate\[editing\]`)
	stale := w.saveDrop(t, product, time.Hour, units, "9", "flashgate[editing]", "")
	if wantText(t, stale.Body, "has ended or changed since"); !strings.Contains(stale.Body, `value="`+sale+`"`) {
		t.Error("a page from before the drop has replaced it")
	}
	w.admin(http.MethodGet, "/api/sales/"+sale, "").has(t, "total", "7")
}
