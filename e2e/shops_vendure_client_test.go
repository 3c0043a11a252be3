//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

// vendure is the shop of shops/vendure/test/shop.ts, which ./scripts/shops has built.
type vendure struct {
	*manualDrop
	server         *testkit.Process
	port           int
	database       *testkit.Database
	staff          *device
	storefront     string // its origin
	code           string // the connection code
	mailFolder     string
	product        string
	marked, other  string // variants
	customersSoFar int
}

func newVendure(t *testing.T) *vendure {
	v := &vendure{port: testkit.FreePort(t), database: testkit.StartPostgres(t), storefront: "https://www.shop.example", mailFolder: t.TempDir()}
	v.manualDrop = newManualDrop(t, "http://"+testkit.Address(v.port))
	return v
}

// open starts the shop, signs its staff in, and adds an ordinary product.
func (v *vendure) open(t *testing.T) {
	v.start()
	v.staff = v.newDevice()
	v.staff.direct = true
	v.asStaff(t, `mutation { login(username: "admin", password: %q) { ... on CurrentUser { id } } }`, customerPassword)
	_, v.other = v.addProduct(t, "SOCK")
}

func (v *vendure) start(environment ...string) {
	command := exec.Command(testkit.Program(v.t, "nodejs", "node"), "../shops/vendure/build/test/shop.js")
	command.Env = append(append(os.Environ(), environment...), "VENDURE_DISABLE_TELEMETRY=true", "PORT="+strconv.Itoa(v.port), "DATABASE_URL="+v.database.URL(),
		"MAIL_FOLDER="+v.mailFolder)
	v.server = testkit.Start(v.t, command)
	testkit.Eventually(v.t, "Vendure has started", func() bool {
		if v.server.Exited() {
			v.t.Fatal("Vendure has exited")
		}
		return strings.Contains(v.server.Output(), "The shop is open.")
	})
}

// graphQL returns the result of the query's one field.
func (v *device) graphQL(t *testing.T, api, query string, values ...any) gjson.Result {
	t.Helper()
	return onlyField(t, v.send(http.MethodPost, api, fmt.Sprintf(`{"query": %q}`, fmt.Sprintf(query, values...)), "Content-Type", "application/json"))
}

// tryAt returns the whole reply, which may be an error.
func (v *device) tryAt(api, query string, values ...any) string {
	return v.send(http.MethodPost, api, fmt.Sprintf(`{"query": %q}`, fmt.Sprintf(query, values...)), "Content-Type", "application/json").Body
}

func onlyField(t *testing.T, got answer) gjson.Result {
	t.Helper()
	if got.Status != http.StatusOK || got.get("errors") != "" {
		t.Fatal(got)
	}
	return gjson.Get(got.Body, "data.*")
}

func (v *vendure) asStaff(t *testing.T, query string, values ...any) gjson.Result {
	t.Helper()
	return v.staff.graphQL(t, "/admin-api", query, values...)
}

func (v *vendure) addProduct(t *testing.T, sku string) (product, variant string) {
	product = v.asStaff(t, `mutation { createProduct(input: {translations: [{languageCode: en, name: %q, slug: %q, description: ""}]}) { id } }`, sku, sku).Get("id").String()
	return product, v.asStaff(t, `mutation { createProductVariants(input: [{productId: %q, sku: %q, price: 19900, stockOnHand: 1000,
		translations: [{languageCode: en, name: %[2]q}]}]) { id } }`, product, sku).Get("0.id").String()
}

func (v *vendure) mark(t *testing.T, product, sale string) {
	v.asStaff(t, `mutation { updateProduct(input: {id: %q, customFields: {flashgateSale: %q}}) { id } }`, product, sale)
}

func (v *vendure) order(t *testing.T, code string) gjson.Result {
	t.Helper()
	return v.asStaff(t, `{ orders(options: {filter: {code: {eq: %q}}}) { items { id state shippingWithTax shippingAddress { city } lines { id linePriceWithTax productVariant { id } }
		fulfillments { id } payments { id state } customFields { flashgateRefundDue } } } }`, code).Get("items.0")
}

// cancelLine restocks one unit, as the admin does for a refund that returns an item to stock.
func (v *vendure) cancelLine(t *testing.T, code, variant string) {
	t.Helper()
	order := v.order(t, code)
	wantText(t, v.asStaff(t, `mutation { cancelOrder(input: {orderId: %s, lines: [{orderLineId: %s, quantity: 1}]}) { __typename } }`,
		order.Get("id"), order.Get(`lines.#(productVariant.id=="`+variant+`").id`)).Raw, `"Order"`)
}

// webhook is a provider's callback, which fails if it throws.
func (v *vendure) webhook(t *testing.T, path string) {
	t.Helper()
	v.staff.send(http.MethodPost, "/payments/"+path, "").is(t, http.StatusCreated, "")
}

func (v *vendure) paidUnits(t *testing.T) int64 {
	return v.database.Number(t, `SELECT COALESCE(SUM(l.quantity), 0) FROM order_line l JOIN "order" o ON o.id = l."orderId"
		WHERE o.state = 'PaymentSettled' AND o."customFieldsFlashgaterefunddue" IS NOT TRUE AND l."productVariantId" = `+v.marked)
}

type vendureCustomer struct {
	*device
	shop      *vendure
	id, email string
}

func (v *vendure) newCustomer(t *testing.T) *vendureCustomer {
	v.customersSoFar++
	c := &vendureCustomer{shop: v, email: fmt.Sprintf("customer-%d@shop.example", v.customersSoFar)}
	c.id = v.asStaff(t, `mutation { createCustomer(input: {emailAddress: %q, firstName: "A", lastName: "Customer"}, password: %q) { ... on Customer { id } } }`,
		c.email, customerPassword).Get("id").String()
	return c.onNewDevice(t)
}

func (c *vendureCustomer) onNewDevice(t *testing.T) *vendureCustomer {
	again := *c
	again.device = c.shop.newDevice()
	again.direct = c.shop.Process == nil
	wantText(t, again.ask(t, `mutation { login(username: %q, password: %q) { __typename } }`, c.email, customerPassword).Raw, "CurrentUser")
	again.direct = false
	return &again
}

func (c *vendureCustomer) ask(t *testing.T, query string, values ...any) gjson.Result {
	t.Helper()
	return c.graphQL(t, "/shop-api", query, values...)
}

func (c *vendureCustomer) try(query string, values ...any) string {
	return c.tryAt("/shop-api", query, values...)
}

// order makes a reservation in any sale, once that lets the customer buy.
func (c *vendureCustomer) order(t *testing.T, sale, wish string) reservation {
	t.Helper()
	path := "/_flash/sales/" + sale
	token := c.insist(t, http.MethodPost, path+"/tokens", wish).is(t, http.StatusCreated, "").get("token")
	id := c.insist(t, http.MethodPost, path+"/orders", gjson.Get(wish, "{quantity}").Raw, "Flash-Token", token).get("id")
	c.shop.awaitOrder(sale, id, "confirmed")
	return reservation{id, c.insist(t, http.MethodGet, path+"/orders/"+id, "").get("payment_url")}
}

func (c *vendureCustomer) add(t *testing.T, variant string) {
	t.Helper()
	wantText(t, c.ask(t, `mutation { addItemToOrder(productVariantId: %q, quantity: 1) { __typename } }`, variant).Raw, `"Order"`)
}

func (c *vendureCustomer) cart(t *testing.T) gjson.Result {
	t.Helper()
	return c.ask(t, `{ activeOrder { id code state totalQuantity lines { id } } }`)
}

// follow opens "Pay now", and returns the cart's code.
func (c *vendureCustomer) follow(t *testing.T, r reservation) string {
	t.Helper()
	if got := c.open(r.link); got.Header.Get("Location") != c.shop.storefront+"/checkout" {
		t.Fatalf("%s gave %s", r.link, got)
	}
	return c.cart(t).Get("code").String()
}

// moveTo returns the order's new state, or why it was refused.
func (c *vendureCustomer) moveTo(t *testing.T, state string) string {
	t.Helper()
	got := c.ask(t, `mutation { transitionOrderToState(state: %q) { ... on Order { state } ... on OrderStateTransitionError { transitionError } } }`, state)
	return got.Get("state").String() + got.Get("transitionError").String()
}

func (c *vendureCustomer) giveAddress(t *testing.T) {
	t.Helper()
	c.ask(t, `mutation { setOrderShippingAddress(input: {streetLine1: "Hauptstraße 1", city: "Berlin", countryCode: "DE"}) { __typename } }`)
	c.ask(t, `mutation { setOrderShippingMethod(shippingMethodId: ["1"]) { __typename } }`)
}

// toPayment gives an address and a shipping method, and moves on as moveTo does.
func (c *vendureCustomer) toPayment(t *testing.T) string {
	t.Helper()
	c.giveAddress(t)
	return c.moveTo(t, "ArrangingPayment")
}

// pay returns the order's new state, or an error's code.
func (c *vendureCustomer) pay(t *testing.T, method, metadata string) string {
	t.Helper()
	got := c.ask(t, `mutation { addPaymentToOrder(input: {method: %q, metadata: {%s}}) { ... on Order { state } ... on ErrorResult { errorCode } } }`, method, metadata)
	return got.Get("state").String() + got.Get("errorCode").String()
}

// draftToPayment has staff make a second order for the customer. It returns the order, and the reply to its last step.
func (c *vendureCustomer) draftToPayment(t *testing.T, variant string) (draft gjson.Result, reply string) {
	t.Helper()
	draft = c.shop.asStaff(t, `mutation { createDraftOrder { id code } }`)
	for _, step := range []string{
		`setCustomerForDraftOrder(orderId: %q, customerId: ` + c.id + `)`,
		`addItemToDraftOrder(orderId: %q, input: {productVariantId: ` + variant + `, quantity: 1})`,
		`setDraftOrderShippingMethod(orderId: %q, shippingMethodId: 1)`,
		`transitionOrderToState(id: %q, state: "ArrangingPayment")`,
	} {
		reply = c.shop.asStaff(t, "mutation { "+step+" { __typename } }", draft.Get("id").String()).Raw
	}
	return draft, reply
}

func (v *vendure) payByHand(t *testing.T, order gjson.Result) {
	t.Helper()
	wantText(t, v.asStaff(t, `mutation { addManualPaymentToOrder(input: {orderId: %s, method: "card", metadata: {}}) { __typename } }`, order.Get("id")).Raw, `"Order"`)
}

// newWinner is a customer who has brought a reservation to the payment step.
func (v *vendure) newWinner(t *testing.T) (c *vendureCustomer, r reservation, code string) {
	t.Helper()
	c = v.newCustomer(t)
	r = c.win(t)
	code = c.follow(t, r)
	wantText(t, c.toPayment(t), "ArrangingPayment")
	return c, r, code
}
