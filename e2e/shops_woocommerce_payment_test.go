//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

// events are what an order has set off: a charge, a paid status, downloads, a plugin's delivery and mails.
func (w *wooCommerce) events(t *testing.T, order string) string {
	return w.probe(t, "events", `"order": `+order).String()
}

func (w *wooCommerce) wantStopped(t *testing.T, order string) {
	t.Helper()
	w.wantStatus(t, order, "on-hold")
	if notes := w.rest(t, http.MethodGet, "/wc/v3/orders/"+order+"/notes", "").Raw; strings.Count(notes, "refund this order") != 1 {
		t.Errorf("order %s should have one note that asks for a refund: %s", order, notes)
	}
	if events := w.events(t, order); regexp.MustCompile(`paid-status|delivery|downloads|processing|completed`).MatchString(events) {
		t.Errorf("order %s has set off: %s", order, events)
	}
}

func (w *wooCommerce) wantStock(t *testing.T, product string, want int64) {
	t.Helper()
	if got := w.product(t, product).Get("stock_quantity").Int(); got != want {
		t.Errorf("product %s has %d in stock, and should have %d", product, got, want)
	}
}

// express makes and pays an order past every hook, by "completing", "status" or "authorising".
func (c *wooCustomer) express(product, by string) (order string) {
	return c.open("/wc-api/test_express/?product=" + product + "&by=" + by).Header.Get("Order-Id")
}

func (w *wooCommerce) webhook(t *testing.T, path, order string) {
	t.Helper()
	w.newDevice().send(http.MethodPost, path, `{"order": `+order+`}`, "Content-Type", "application/json").is(t, http.StatusOK, "")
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
	w.wantStopped(t, first)
	wantText(t, w.staff.open(wooSettings).Body, "paid without a reservation", ">#"+first+"</a>")
	w.setStatus(t, first, "refunded")
	if strings.Contains(w.staff.open(wooSettings).Body, ">#"+first+"</a>") {
		t.Error("a refunded order is still in the notice")
	}
}

func (w *wooCommerce) testStripe(t *testing.T) {
	c, r := w.newWinner(t)
	confirming := c.payInBlocks(t, "confirm").placed(t)
	w.age(t, confirming, time.Hour)
	w.wantStatus(t, confirming, "pending")
	w.webhook(t, "/?wc-api=wc_stripe&order="+confirming, confirming)
	w.awaitReservation(t, r, "paid", confirming)

	c, r = w.newWinner(t)
	unheard := c.payInClassic(t, "unheard").placed(t)
	w.age(t, unheard, time.Hour)
	w.awaitReservation(t, r, "paid", unheard)
	w.wantStatus(t, unheard, "processing")

	// The customer goes on at another device, and then confirms the first payment too.
	c, r = w.newWinner(t)
	first := c.payInClassic(t, "confirm").placed(t)
	phone := c.onNewDevice(t)
	phone.follow(t, r)
	w.awaitReservation(t, r, "paid", phone.payInBlocks(t, "pay").placed(t))
	w.wantStatus(t, first, "pending")
	w.webhook(t, "/?wc-api=wc_stripe&order="+first, first)
	w.wantStopped(t, first)
	w.setStatus(t, first, "refunded")

	c, r = w.newWinner(t)
	authorised := c.payInClassic(t, "authorise").placed(t)
	w.age(t, authorised, 48*time.Hour)
	w.wantStatus(t, authorised, "on-hold")
	w.setStatus(t, authorised, "processing")
	w.awaitReservation(t, r, "paid", authorised)
}

func (w *wooCommerce) testBankRedirect(t *testing.T) {
	product := w.addProduct(t, `"name": "Last one", "manage_stock": true, "stock_quantity": 1`)
	w.openDrop(t, product, "")
	c := w.newCustomer(t)
	r := c.winSpareUnit(t)
	c.follow(t, r)
	first := c.payInClassic(t, "ppcp-ideal").placed(t)
	w.wantStatus(t, first, "on-hold")

	// The customer cancels at the bank, tries again, and then leaves for good.
	c.follow(t, r)
	second := c.payInBlocks(t, "ppcp-ideal").placed(t)
	w.wantStatus(t, first, "cancelled")
	w.age(t, second, 25*time.Minute)
	w.wantStatus(t, second, "on-hold")
	w.age(t, second, 6*time.Minute)
	w.awaitReservation(t, r, "cancelled", second)
	w.wantStatus(t, second, "cancelled")

	c = w.newCustomer(t)
	r = c.winSpareUnit(t)
	c.follow(t, r)
	third := c.payInBlocks(t, "ppcp-ideal").placed(t)
	w.webhook(t, "/wp-json/paypal/v1/incoming", third)
	w.awaitReservation(t, r, "paid", third)
	w.webhook(t, "/wp-json/paypal/v1/incoming", second)
	w.wantStopped(t, second)
	w.wantStock(t, product, 0)
	w.setStatus(t, second, "refunded")
}

func (w *wooCommerce) testOfflinePayment(t *testing.T) {
	w.rest(t, http.MethodPut, "/wc/v3/payment_gateways/cheque", `{"enabled": true}`)
	w.saveSettings(t, "days_to_pay_offline", "2")
	defer w.saveSettings(t)
	for _, method := range []string{"bacs", "cheque"} {
		c, r := w.newWinner(t)
		order, total := c.payInClassic(t, method).placed(t), w.terms().get("total")
		w.age(t, order, 47*time.Hour)
		w.wantStatus(t, order, "on-hold")
		w.runJob(t, "flashgate_sync_drops")
		w.terms().has(t, "total", total)
		w.age(t, order, 2*time.Hour)
		w.awaitReservation(t, r, "cancelled", order)
		w.wantStatus(t, order, "cancelled")
	}
}

func (w *wooCommerce) testHiddenButtons(t *testing.T) {
	c := w.newCustomer(t)
	c.direct = true
	want := func(path string, buttons int) {
		t.Helper()
		page := c.open(path).Body
		if got := regexp.MustCompile(`data-express="[^"]*"`).FindAllString(page, -1); len(got) != buttons || !strings.Contains(page, `data-method="paypal"`) {
			t.Errorf("%s should have PayPal as a method and %d express buttons, and has %s", path, buttons, got)
		}
	}
	c.add(t, w.other)
	want(w.link(t, w.other), 4)
	want(w.link(t, w.marked), 0)
	want(wooCart, 5)
	want(wooCheckout, 5)
	c.smuggle(t, w.marked)
	want(wooCart, 0)
	want(wooCheckout, 0)
}

func (w *wooCommerce) testPayPalButton(t *testing.T) {
	c, r := w.newWinner(t)
	loser := w.newCustomer(t)
	loser.smuggle(t, w.marked)
	refused := loser.submit("/?wc-ajax=ppc-approve-order", nil).has(t, "success", "false")
	wantText(t, refused.get("data.message"), wooRefusal)
	if events := w.events(t, refused.get("data.order")); events != "" {
		t.Errorf("a refused order has set off: %s", events)
	}
	order := c.submit("/?wc-ajax=ppc-approve-order", nil).has(t, "success", "true").get("data.order")
	w.awaitReservation(t, r, "paid", order)
	wantText(t, w.events(t, order), "charged")
}

func (w *wooCommerce) testExpress(t *testing.T) {
	c, stock := w.newCustomer(t), w.product(t, w.marked).Get("stock_quantity").Int()
	for _, by := range []string{"completing", "status", "authorising"} {
		unreserved := c.express(w.marked, by)
		for range 2 { // a callback that runs as a manager
			w.wantStopped(t, unreserved)
			w.rest(t, http.MethodPut, "/wc/v3/orders/"+unreserved, `{"status": "processing"}`)
		}
		w.webhook(t, "/wp-json/wc/v3/payments/webhook", unreserved)
		w.wantStopped(t, unreserved)
		w.wantStock(t, w.marked, stock)
		if events := w.events(t, unreserved); events != "" {
			t.Errorf("by %s, the order has set off: %s", by, events)
		}
		if w.order(t, unreserved).Get("transaction_id").String() == "" {
			t.Errorf("by %s, the order has no transaction to refund", by)
		}
		w.setStatus(t, unreserved, "processing")
		w.wantStatus(t, unreserved, "processing")
		w.wantStock(t, w.marked, stock-1)
		w.setStatus(t, unreserved, "cancelled")
	}

	r := c.win(t)
	order := c.express(w.marked, "completing")
	w.awaitReservation(t, r, "paid", order)
	wantText(t, w.events(t, order), "paid-status", "delivery", "downloads", "mail:customer_processing_order", "mail:new_order")
}

func (w *wooCommerce) testClosedOrder(t *testing.T) {
	c, r := w.newWinner(t)
	order := c.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, r, "paid", order)
	w.setStatus(t, order, "cancelled")
	w.awaitReservation(t, r, "cancelled", order)

	c, r = w.newWinner(t)
	order = c.payInBlocks(t, "later").placed(t)
	w.awaitReservation(t, r, "confirmed", order)
	w.rest(t, http.MethodDelete, "/wc/v3/orders/"+order+"?force=true", "")
	w.awaitReservation(t, r, "confirmed", "")
}

func (w *wooCommerce) testRefunds(t *testing.T) {
	product := w.addProduct(t, `"name": "Trio", "manage_stock": true, "stock_quantity": 3`)
	w.openDrop(t, product, "", "flashgate[per_buyer]", "3")
	c := w.newCustomer(t)
	for range 3 {
		c.follow(t, c.winSpareUnit(t))
	}
	order := c.payInBlocks(t, "pay").placed(t)
	want := func(left int64) {
		t.Helper()
		w.age(t, order, 0)
		w.runJob(t, "flashgate_sync_drops")
		w.awaitAdmin(t, "[total,remaining]", fmt.Sprintf("[3,%d]", left))
		w.wantStock(t, product, left)
	}
	refund := func(restock bool) {
		w.rest(t, http.MethodPost, "/wc/v3/orders/"+order+"/refunds", fmt.Sprintf(`{"amount": "199", "api_refund": false, "api_restock": %t,
			"line_items": [{"id": %s, "quantity": 1, "refund_total": 199}]}`, restock, w.order(t, order).Get("line_items.0.id")))
	}
	want(0)
	refund(true)
	w.wantStatus(t, order, "processing")
	want(1)
	refund(false)
	want(1)
	w.setStatus(t, order, "refunded") // which restocks nothing
	want(1)

	c = w.newCustomer(t)
	r := c.winSpareUnit(t)
	c.follow(t, r)
	order = c.payInClassic(t, "pay").placed(t)
	refund(true)
	w.setStatus(t, order, "refunded")
	w.awaitReservation(t, r, "cancelled", order)
	want(1)
	w.operate(0, "", "sale", "audit", w.saleID)
}

func (w *wooCommerce) testUntrackedRefunds(t *testing.T) {
	product := w.addProduct(t, `"name": "Uncounted"`)
	w.openDrop(t, product, "", "flashgate[units]["+product+"]", "1")
	c := w.newCustomer(t)
	r := c.winSpareUnit(t)
	c.follow(t, r)
	order := c.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, r, "paid", order)
	w.setStatus(t, order, "refunded")
	w.age(t, order, 0)
	w.reservationNow(r).has(t, "state", "paid")
	w.setStatus(t, order, "cancelled")
	w.awaitReservation(t, r, "cancelled", order)
}

func (w *wooCommerce) testEarlierOrders(t *testing.T) {
	product := w.addProduct(t, `"name": "Classic", "manage_stock": true, "stock_quantity": 3`)
	transferring, leaving := w.newCustomer(t), w.newCustomer(t)
	transferring.add(t, product)
	transfer := transferring.payInClassic(t, "bacs").placed(t)
	leaving.add(t, product)
	pending := leaving.payInClassic(t, "later").placed(t)
	w.openDrop(t, product, "")

	r := transferring.winSpareUnit(t)
	w.setStatus(t, transfer, "processing")
	w.wantStatus(t, transfer, "processing")
	w.reservationNow(r).has(t, "state", "confirmed").has(t, "reference", "")

	// An order that had taken no stock is no way past the draw.
	leaving.payOnPayPage(t, pending).refused(t, "You have no reservation of Classic")
	w.newDevice().open("/wc-api/test_card/?order=" + pending)
	w.wantStopped(t, pending)
	w.setStatus(t, pending, "refunded")
	w.wantStock(t, product, 2)
}

func (w *wooCommerce) testOutage(t *testing.T) {
	paying, paid := w.newWinner(t)
	order := paying.payInBlocks(t, "later").placed(t)
	late, lateReservation := w.newWinner(t)
	other, hasty := w.newCustomer(t), w.newCustomer(t)
	hastyReservation := hasty.win(t)
	next := w.addProduct(t, `"name": "Next", "manage_stock": true, "stock_quantity": 4`)
	w.Kill()
	paying.direct, late.direct, other.direct, hasty.direct = true, true, true, true

	late.payInBlocks(t, "pay").refused(t, "cannot be ordered just now")
	late.payInClassic(t, "pay").refused(t, "cannot be ordered just now")
	other.add(t, w.other)
	other.payInBlocks(t, "pay").placed(t)
	paying.open("/wc-api/test_card/?order=" + order)
	w.wantStatus(t, order, "processing")
	express, unreserved := hasty.express(w.marked, "completing"), other.express(w.marked, "completing")
	w.wantStatus(t, express, "on-hold")

	tab := w.saveDrop(t, next, time.Hour)
	wantText(t, tab.Body, "flashgate cannot be reached, and the plugin tries again")
	other.smuggle(t, next)
	other.payInClassic(t, "pay").refused(t, "cannot be ordered just now")

	w.serve()
	w.runJob(t, "flashgate_sync_drops")
	w.awaitState(fieldValue(t, tab, `flashgate\[editing\]`), "upcoming")
	w.awaitReservation(t, lateReservation, "paid", late.payInClassic(t, "pay").placed(t))
	w.age(t, order, 0)
	w.awaitReservation(t, paid, "paid", order)
	w.age(t, express, 0)
	w.awaitReservation(t, hastyReservation, "paid", express)
	w.wantStatus(t, express, "processing")
	w.age(t, unreserved, 0)
	w.wantStopped(t, unreserved)
	w.setStatus(t, unreserved, "cancelled")
}

func (w *wooCommerce) testAbandoned(t *testing.T) {
	w.saveSettings(t, "minutes_to_pay", "1")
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
