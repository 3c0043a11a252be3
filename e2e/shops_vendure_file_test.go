//go:build shops

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

const vendureRefusal = "You have no reservation of the sale's product"

// testVendureWithASaleInTheFile sets the shop up as the first release's manual says: with its options, a mark, and its config.
func testVendureWithASaleInTheFile(t *testing.T) {
	v := newVendure(t)
	v.variant = "42"
	t.Setenv("FLASHGATE_BUYER_SECRET", jwtSecret)
	t.Setenv("FLASHGATE_ADMIN_URL", "http://"+v.AdminAddress)
	v.open(t)
	v.product, v.marked = v.addProduct(t, "SNK-42")
	v.mark(t, v.product, " sneaker ")
	var customers []*vendureCustomer
	var devices []*device
	for i := range dropCustomers {
		customers = append(customers, v.newCustomer(t))
		devices = append(devices, customers[i].device)
	}
	v.writeText(t, strings.NewReplacer("127.0.0.1:8080", v.Address, "127.0.0.1:9090", v.AdminAddress, "http://127.0.0.1:3000", v.origin,
		"redis://127.0.0.1:6379", v.site.redis.URL(), "stock: 200", fmt.Sprint("stock: ", dropUnits),
	).Replace(readFile(t, "testdata/vendure-sale-in-file.yaml")))
	v.serve()

	won := v.draw(t, devices)
	for i, c := range customers {
		r, isWinner := won[i]
		if !isWinner {
			c.add(t, v.marked)
			wantText(t, c.toPayment(t), vendureRefusal, v.origin+sneaker+"/page")
			continue
		}
		code := c.follow(t, r)
		wantText(t, c.toPayment(t)+" "+c.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
		if order := v.order(t, code); order.Get("shippingAddress.city").String() != "Berlin" || order.Get("shippingWithTax").Int() < 500 {
			t.Errorf("the order lacks its address or shipping: %s", order)
		}
		v.awaitReservation(t, r, "paid", code)
	}
	if paid := v.paidUnits(t); paid != dropUnits {
		t.Fatalf("the shop was paid for %d of %d units", paid, dropUnits)
	}
	v.wantSold(t, dropUnits)

	t.Run("every other way into the cart", v.testOtherWays)
	t.Run("the cart link", v.testCartLink)
	t.Run("the sign-in", v.testSignIn)
	t.Run("a raised quantity, and a declined card", v.testRaisedQuantity)
	t.Run("a second device, and a second order", v.testSecondDevice)
	t.Run("a guest with a winner's address", v.testGuest)
	t.Run("a bank transfer, and a cancellation", v.testTransfer)
	t.Run("a payment that passed no claim", v.testUnclaimedPayment)
	t.Run("a provider that charges for a cart", v.testChargedCart)
	t.Run("flashgate is down, and the shop dies", v.testOutage)
	t.Run("an abandoned checkout", v.testAbandoned)
	t.Run("claims that the first release left open", v.testReleasedClaims)
	v.wantSold(t, v.paidUnits(t))
}

func (v *vendure) testOtherWays(t *testing.T) {
	post := func(c *vendureCustomer, body string) answer {
		return c.send(http.MethodPost, "/shop-api", body, "Content-Type", "application/json")
	}
	add := fmt.Sprintf(`addItemToOrder(productVariantId: %s, quantity: 1) { __typename }`, v.marked)
	persisted := fmt.Sprintf(`"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "%x"}}`, sha256.Sum256([]byte("mutation { "+add+" }")))
	for name, fill := range map[string]func(*vendureCustomer) answer{
		"an inline literal": func(c *vendureCustomer) answer { return post(c, `{"query": "mutation { `+add+` }"}`) },
		"an alias":          func(c *vendureCustomer) answer { return post(c, `{"query": "mutation { harmless: `+add+` }"}`) },
		"any variable name": func(c *vendureCustomer) answer {
			return post(c, `{"query": "mutation($x: ID!) { addItemToOrder(productVariantId: $x, quantity: 1) { __typename } }", "variables": {"x": `+v.marked+`}}`)
		},
		"a list of items": func(c *vendureCustomer) answer {
			return post(c, `{"query": "mutation { addItemsToOrder(inputs: [{productVariantId: `+v.marked+`, quantity: 1}]) { __typename } }"}`)
		},
		"multipart": func(c *vendureCustomer) answer {
			body, kind := multipartForm("operations", `{"query": "mutation { `+add+` }"}`, "map", "{}")
			return c.send(http.MethodPost, "/shop-api", body, "Content-Type", kind, "Apollo-Require-Preflight", "true")
		},
		"a persisted query": func(c *vendureCustomer) answer {
			post(v.newCustomer(t), `{"query": "mutation { `+add+` }", `+persisted+`}`)
			return post(c, "{"+persisted+"}")
		},
		"a guest's cart, merged at the sign-in": func(c *vendureCustomer) answer {
			c.device = v.newDevice()
			c.add(t, v.marked)
			return post(c, fmt.Sprintf(`{"query": %q}`, fmt.Sprintf(`mutation { login(username: %q, password: %q) { __typename } }`, c.email, customerPassword)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := v.newCustomer(t)
			if onlyField(t, fill(c)); c.cart(t).Get("totalQuantity").Int() != 1 {
				t.Fatal("this way does not fill the cart")
			}
			wantText(t, c.toPayment(t), vendureRefusal)
			wantText(t, c.pay(t, "card", ""), "ORDER_PAYMENT_STATE_ERROR")
		})
	}
}

func (v *vendure) testCartLink(t *testing.T) {
	c := v.newCustomer(t)
	const link = "/flashgate/checkout?sku=SNK-42&quantity="
	wantText(t, v.newDevice().open(link+"1").is(t, http.StatusSeeOther, "").Header.Get("Location"), v.storefront+"/sign-in?redirectTo="+url.QueryEscape(v.origin+link+"1"))
	for _, wrong := range []string{link + "0", link + "1.5", link + "1&quantity=2", link + "1&sku=SOCK", "/flashgate/checkout?sku=SOCK&quantity=1", "/flashgate/checkout"} {
		c.open(wrong).is(t, http.StatusBadRequest, "")
	}
	c.add(t, v.other)
	for _, quantity := range []string{"3", "1", "1"} {
		c.open(link+quantity).is(t, http.StatusSeeOther, "")
	}
	if cart := c.cart(t); cart.Get("totalQuantity").Int() != 2 {
		t.Errorf("want one unit beside what was in the cart, and have %s", cart)
	}
	c.toPayment(t)
	wantText(t, c.graphQL(t, "/shop-api?languageCode=zh_Hans",
		`mutation { transitionOrderToState(state: "ArrangingPayment") { ... on OrderStateTransitionError { transitionError } } }`).Raw, "您没有预留")
}

func (v *vendure) testSignIn(t *testing.T) {
	c := v.newCustomer(t)
	c.open("/_flash/me").has(t, "buyer_id", c.id)
	token := c.ask(t, `{ flashgateToken }`).String()
	v.newDevice().send(http.MethodGet, "/_flash/me", "", "Cookie", "flashgate_buyer="+token).has(t, "buyer_id", c.id)
	c.ask(t, `mutation { logout { success } }`)
	c.open("/_flash/me").is(t, http.StatusUnauthorized, "unauthenticated")
	if token := c.ask(t, `{ flashgateToken }`).Raw; token != "null" {
		t.Errorf("a guest gets the token %s", token)
	}
}

func (v *vendure) testRaisedQuantity(t *testing.T) {
	c, r, code := v.newWinner(t)
	wantText(t, c.pay(t, "card", "shouldDecline: true"), "PAYMENT_DECLINED_ERROR")
	c.moveTo(t, "AddingItems")
	c.add(t, v.marked)
	wantText(t, c.toPayment(t), "Change the quantity")
	v.reservationNow(r).has(t, "reference", code)
	c.follow(t, r)
	wantText(t, c.toPayment(t)+" "+c.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
	v.awaitReservation(t, r, "paid", code)

	c.follow(t, r)
	wantText(t, c.toPayment(t), "already used by another order")
}

func (v *vendure) testSecondDevice(t *testing.T) {
	c, r, first := v.newWinner(t)
	if second := c.onNewDevice(t).follow(t, r); second != first {
		t.Fatalf("the second device has the cart %s, and the first %s", second, first)
	}

	// Vendure keeps one cart for a customer, but a draft order becomes a second.
	draft, reply := c.draftToPayment(t, v.marked)
	wantText(t, reply, `"Order"`)
	v.payByHand(t, draft)
	v.awaitReservation(t, r, "paid", draft.Get("code").String())
	wantText(t, v.order(t, first).Get("state").String(), "Cancelled")
}

func (v *vendure) testGuest(t *testing.T) {
	c := v.newCustomer(t)
	r := c.win(t)
	guest := &vendureCustomer{device: v.newDevice()}
	guest.add(t, v.marked)
	wantText(t, guest.ask(t, `mutation { setCustomerForOrder(input: {emailAddress: %q, firstName: "A", lastName: "Guest"}) { __typename } }`, c.email).Raw, `"Order"`)
	wantText(t, guest.toPayment(t), "Sign in")
	v.reservationNow(r).has(t, "reference", "")
}

func (v *vendure) testTransfer(t *testing.T) {
	c, r, code := v.newWinner(t)
	wantText(t, c.pay(t, "transfer", ""), "PaymentAuthorized")
	order := v.order(t, code)
	v.mark(t, v.product, "next-sale")
	defer v.mark(t, v.product, "sneaker")
	v.asStaff(t, `mutation { settlePayment(id: %s) { __typename } }`, order.Get("payments.0.id"))
	v.awaitReservation(t, r, "paid", code)
	v.asStaff(t, `mutation { cancelOrder(input: {orderId: %s}) { __typename } }`, order.Get("id"))
	v.awaitReservation(t, r, "cancelled", code)
}

// ship returns the fulfilment's state, or why it cannot move on. Vendure keeps one that was refused, as Created.
func (v *vendure) ship(t *testing.T, code string) string {
	const outcome = "{ ... on Fulfillment { state } ... on FulfillmentStateTransitionError { transitionError } }"
	order := v.order(t, code)
	if created := order.Get("fulfillments.0.id"); created.Exists() {
		return v.asStaff(t, `mutation { transitionFulfillmentToState(id: %s, state: "Pending") %s }`, created, outcome).Raw
	}
	return v.asStaff(t, `mutation { addFulfillmentToOrder(input: {lines: [{orderLineId: %s, quantity: 1}], handler: {code: "manual-fulfillment",
		arguments: [{name: "method", value: "Parcel"}, {name: "trackingCode", value: "1"}]}}) %s }`, order.Get("lines.0.id"), outcome).Raw
}

func (v *vendure) awaitFlag(t *testing.T, code string) {
	t.Helper()
	testkit.Eventually(t, "the order is flagged", func() bool { return v.order(t, code).Get("customFields.flashgateRefundDue").Bool() })
}

func (v *vendure) testUnclaimedPayment(t *testing.T) {
	c, stopped := v.newCustomer(t), v.newCustomer(t)
	v.mark(t, v.product, "")
	for _, each := range []*vendureCustomer{c, stopped} {
		each.add(t, v.marked)
		wantText(t, each.toPayment(t), "ArrangingPayment")
	}
	code := c.cart(t).Get("code").String()
	v.mark(t, v.product, "sneaker")

	wantText(t, stopped.try(`mutation { addPaymentToOrder(input: {method: "card", metadata: {}}) { __typename } }`), vendureRefusal)
	wantText(t, stopped.pay(t, "card", ""), "ORDER_PAYMENT_STATE_ERROR")

	v.webhook(t, code+"?method=transfer")
	wantText(t, v.ship(t, code), "paid without a reservation")
	v.awaitFlag(t, code)
	wantText(t, v.ship(t, code), "paid without a reservation")
	v.asStaff(t, `mutation { setOrderCustomFields(input: {id: %s, customFields: {flashgateRefundDue: false}}) { id } }`, v.order(t, code).Get("id"))
	wantText(t, v.ship(t, code), "Pending")
}

func (v *vendure) testChargedCart(t *testing.T) {
	charge := func(c *vendureCustomer) string {
		c.add(t, v.marked)
		c.ask(t, `mutation { setOrderShippingMethod(shippingMethodId: ["1"]) { __typename } }`)
		code := c.cart(t).Get("code").String()
		v.newDevice().send(http.MethodPost, "/payments/"+code, "").is(t, http.StatusCreated, "")
		return code
	}
	winner := v.newCustomer(t)
	r := winner.win(t)
	paid, unreserved := charge(winner), charge(v.newCustomer(t))
	v.awaitReservation(t, r, "paid", paid)
	v.awaitFlag(t, unreserved)
}

func (v *vendure) testOutage(t *testing.T) {
	paying, paid, code := v.newWinner(t)
	late, other := v.newCustomer(t), v.newCustomer(t)
	late.follow(t, late.win(t))
	v.Kill()
	paying.direct, late.direct, other.direct = true, true, true

	if refusal := late.toPayment(t); !strings.Contains(refusal, "cannot be ordered just now") || strings.Contains(refusal, v.AdminAddress) {
		t.Errorf("while flashgate is down, a winner is told %q", refusal)
	}
	other.add(t, v.other)
	wantText(t, other.toPayment(t)+" "+other.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
	wantText(t, paying.pay(t, "card", ""), "PaymentSettled")

	v.server.Kill()
	v.serve()
	v.start()
	v.awaitReservation(t, paid, "paid", code)
	wantText(t, v.server.Output(), "Connected. flashgate accepts the payment token.")
	wantText(t, late.toPayment(t)+" "+late.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
}

func (v *vendure) testAbandoned(t *testing.T) {
	v.server.Kill()
	v.start("MINUTES_TO_PAY=0.2")
	transferring, kept, keptCode := v.newWinner(t)
	wantText(t, transferring.pay(t, "transfer", ""), "PaymentAuthorized")
	shopping, released, _ := v.newWinner(t)
	shopping.moveTo(t, "AddingItems")
	_, abandoned, code := v.newWinner(t)
	slow, _, slowCode := v.newWinner(t)
	slow.pay(t, "slow", "")

	v.awaitFlag(t, slowCode)
	v.awaitReservation(t, abandoned, "cancelled", code)
	wantText(t, v.order(t, code).Get("state").String(), "Cancelled")
	v.awaitReservation(t, released, "confirmed", "")
	wantText(t, shopping.cart(t).Get("state").String(), "AddingItems")
	v.reservationNow(kept).has(t, "[state,reference]", `["confirmed","`+keptCode+`"]`)
}

// The first release claimed under each sale, and had a row for each sale of an order, without the columns "sales" and "marks".
func (v *vendure) testReleasedClaims(t *testing.T) {
	capProduct, capVariant := v.addProduct(t, "CAP")
	v.admin(http.MethodPut, "/api/sales/cap", fmt.Sprintf(`{"title": "Cap", "sku": "CAP", "price": "9", "currency": "EUR", "stock": 5, "pay_within": "10m",
		"checkout_url": "/flashgate/checkout?sku={sku}&quantity={quantity}", "starts_at": %q, "ends_at": "2099-01-01T00:00:00Z"}`,
		time.Now().Add(-time.Minute).Format(time.RFC3339))).is(t, http.StatusCreated, "")
	v.awaitState("cap", "open")
	c := v.newCustomer(t)
	shoes, hat := c.win(t), c.order(t, "cap", "{}")

	// The order reaches the payment step unmarked, so that this release makes no claim of its own.
	v.mark(t, v.product, "")
	c.add(t, v.marked)
	c.add(t, capVariant)
	wantText(t, c.toPayment(t), "ArrangingPayment")
	code := c.cart(t).Get("code").String()
	loser := v.newCustomer(t)
	loser.add(t, capVariant)
	unclaimed := loser.cart(t).Get("code").String()
	wantText(t, loser.toPayment(t)+" "+loser.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
	v.mark(t, v.product, "sneaker")
	v.mark(t, capProduct, "cap")

	v.server.Kill()
	v.database.Exec(t, `ALTER TABLE flashgate_claim DROP COLUMN sales, DROP COLUMN marks`)
	v.database.Exec(t, `ALTER TABLE global_settings DROP COLUMN "customFieldsFlashgatehouseholdkey"`)
	v.database.Exec(t, `DROP TABLE flashgate_drop, flashgate_raffle, flashgate_raffle_notice`)
	for sale, sku := range map[string]string{"sneaker": "SNK-42", "cap": "CAP"} {
		v.admin(http.MethodPut, "/api/sales/"+sale+"/checkouts/"+code, fmt.Sprintf(`{"buyer_id": %q, "items": [{"sku": %q, "quantity": 1}]}`, c.id, sku)).is(t, http.StatusOK, "")
		v.database.Exec(t, fmt.Sprintf(`INSERT INTO flashgate_claim (reference, sale, skus, since, "dueAt", payment, revision)
			VALUES ('%s', '%s', '["%s"]', now(), now() + interval '30 minutes', 'unreported', 'a revision')`, code, sale, sku))
	}
	// An order that was placed without a claim had a row with no SKUs.
	v.database.Exec(t, `INSERT INTO flashgate_claim (reference, sale, skus, since, "dueAt", payment, revision)
		VALUES ('`+unclaimed+`', 'cap', '[]', now(), now() - interval '1 day', 'unreported', 'a revision')`)
	v.start()

	v.awaitFlag(t, unclaimed)
	wantText(t, c.pay(t, "card", ""), "PaymentSettled")
	v.awaitReservation(t, shoes, "paid", code)
	v.awaitOrder("cap", hat.id, "paid")
	v.cancelLine(t, code, capVariant)
	v.awaitOrder("cap", hat.id, "cancelled")
	v.reservationNow(shoes).has(t, "state", "paid")
}
