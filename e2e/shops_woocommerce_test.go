//go:build shops

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const wooRefusal = "You have no reservation of Limited sneaker"

func TestADropInWooCommerce(t *testing.T) {
	w := openWooCommerce(t, builtPlugin(t))
	code := w.serveFromInit("woocommerce")
	wantText(t, w.saveSettings(t, "code", " '"+code[:40]+"\r\n"+code[40:]+"' ").Body, "Connected to flashgate.")
	w.saleID = fieldValue(t, w.saveDrop(t, w.marked, time.Hour), `flashgate\[editing\]`)
	w.awaitState(w.saleID, "upcoming")
	w.testDraw(t)
	w.change(t, w.marked, `"stock_quantity": 1`) // so that what refuses a customer is not the stock

	t.Run("every other way into the cart", w.testOtherWays)
	t.Run("a cart that was filled unchecked", w.testFilledCart)
	t.Run("what calls flashgate", w.testCalls)
	t.Run("Pay now", w.testPayNow)
	t.Run("a raised quantity", w.testRaisedQuantity)
	t.Run("an order's pay page", w.testPayPage)
	t.Run("Pay now for what may not be added", w.testPayNowRefused)
	t.Run("an order that staff make", w.testStaffOrder)
	t.Run("in each language", w.testTranslation)

	t.Run("the product's page", w.testProductPage)
	t.Run("the cache", w.testCache)
	t.Run("geolocation", w.testGeolocation)
	t.Run("the sign-in", w.testSignIn)
	t.Run("limits and webhooks", w.testLimits)

	t.Run("a declined card, and a changed cart", w.testDeclinedCard)
	t.Run("a second device, and a late callback", w.testSecondDevice)
	t.Run("Stripe", w.testStripe)
	t.Run("PayPal's bank methods", w.testBankRedirect)
	t.Run("bank transfer and cheque", w.testOfflinePayment)
	t.Run("express buttons are hidden", w.testHiddenButtons)
	t.Run("PayPal's express button", w.testPayPalButton)
	t.Run("any other express button", w.testExpress)
	t.Run("a cancelled and a deleted order", w.testClosedOrder)
	t.Run("refunds", w.testRefunds)
	t.Run("refunds with no tracked stock", w.testUntrackedRefunds)
	t.Run("orders from before the drop", w.testEarlierOrders)

	t.Run("the sale follows the product", w.testFollowing)
	t.Run("tax and scheduled prices", w.testPrices)
	t.Run("the shop's stock", w.testStock)
	t.Run("variations", w.testVariations)
	t.Run("any attribute", w.testAnyAttribute)
	t.Run("the next drop, and ordinary sale", w.testNextDrop)
	t.Run("a copied, trashed and deleted product", w.testProductsLife)
	t.Run("mistakes in the tab", w.testMistakes)

	t.Run("flashgate is down", w.testOutage)
	t.Run("an abandoned checkout", w.testAbandoned)
	t.Run("the settings", func(t *testing.T) { w.testSettings(t, code) })
	w.wantSold(t, w.paidUnits(t))
}

func (w *wooCommerce) testDraw(t *testing.T) {
	var customers []*wooCustomer
	var devices []*device
	for i := range dropCustomers {
		customers = append(customers, w.newCustomer(t))
		devices = append(devices, customers[i].device)
		devices[i].join(t).has(t, "state", "before_draw")
	}
	w.saveDrop(t, w.marked, 5*time.Second)
	won := w.winners(t, devices)
	ways := []func(*wooCustomer, *testing.T, string) checkoutResult{(*wooCustomer).payInBlocks, (*wooCustomer).payInClassic}
	for i, c := range customers {
		if _, isWinner := won[i]; !isWinner {
			c.smuggle(t, w.marked)
			ways[i%2](c, t, "pay").refused(t, wooRefusal, `<a href="`+w.link(t, w.marked)+`">`)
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
	wantText(t, w.editPage(w.marked).Body, "Sold out.")
}

func (w *wooCommerce) testSettings(t *testing.T, code string) {
	connection, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(code, "fg1."))
	token, secret := gjson.GetBytes(connection, "token").String(), gjson.GetBytes(connection, "buyer_secret").String()
	codeFor := func(address, token string) string {
		return "fg1." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"admin_url": %q, "token": %q, "buyer_secret": %q}`, address, token, secret))
	}
	admin := "http://" + w.AdminAddress
	for _, mistake := range [][3]string{
		{"code", codeFor(admin, "wrong"), "HTTP 401"},
		{"code", codeFor(admin, w.token), "Connected with the admin token"},
		{"code", codeFor(w.origin, token), "Not connected"},
		{"code", code, "Connected to flashgate."},
		{"code", code[:len(code)-20], "not a whole connection code"},
		{"minutes_to_pay", "half an hour", "Minutes to pay must be"},
		{"days_to_pay_offline", "0", "or cheque must be"},
	} {
		page := w.saveSettings(t, mistake[0], mistake[1]).Body
		wantText(t, page, mistake[2])
		if strings.Contains(page, token) || strings.Contains(page, secret) || strings.Contains(page, code[:50]) {
			t.Errorf("the page shows a secret after %q", mistake[2])
		}
	}
	wantText(t, w.saveSettings(t).Body, "Connected to flashgate.", "New customers cannot join a draw.", "Cash on delivery is on")
	w.setOptions(t, `"woocommerce_enable_myaccount_registration": "yes"`)
	wantText(t, w.staff.open(wooSettings).Body, "Customers can register.")
	wantText(t, w.staff.open(wooSettings+"&old_woocommerce").Body, "needs WooCommerce 9.9")
	wantText(t, w.staff.open("/wp-admin/admin.php?page=wc-status&tab=action-scheduler&s=flashgate").Body, "flashgate_sync_drops", "flashgate_report_orders", "flashgate_send_raffle_emails")

	log := w.staff.open(inPage(t, w.staff.open("/wp-admin/admin.php?page=wc-status&tab=logs&source=flashgate"), `href="([^"]*file_id=flashgate[^"]*)"`))
	if log.is(t, http.StatusOK, ""); strings.Contains(log.Body, token) {
		t.Error("the log has the token")
	}
}
