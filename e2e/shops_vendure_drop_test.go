//go:build shops

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

// addSizes makes a product with a size for each price, from 42 up, and five of each in stock.
func (v *vendure) addSizes(t *testing.T, name string, prices ...int) (product string, variants []string) {
	const named = `translations: [{languageCode: en, name: %q}]`
	slug := strings.ToLower(name)
	product = v.asStaff(t, `mutation { createProduct(input: {translations: [{languageCode: en, name: %q, slug: %q, description: ""}]}) { id } }`, name, slug).Get("id").String()
	group := v.asStaff(t, `mutation { createProductOptionGroup(input: {code: %q, options: [], `+named+`}) { id } }`, slug, "Size").Get("id")
	v.asStaff(t, `mutation { addOptionGroupToProduct(productId: %s, optionGroupId: %s) { id } }`, product, group)
	for i := range prices {
		v.asStaff(t, `mutation { createProductOption(input: {productOptionGroupId: %s, code: "%d", `+named+`}) { id } }`, group, 42+i, fmt.Sprint(42+i))
	}
	for i, price := range prices {
		option := v.asStaff(t, `{ productOptionGroup(id: %s) { options { id code } } }`, group).Get(fmt.Sprintf(`options.#(code=="%d").id`, 42+i))
		variants = append(variants, v.asStaff(t, `mutation { createProductVariants(input: [{productId: %s, sku: "", price: %d, stockOnHand: 5, optionIds: [%s], `+
			named+`}]) { id } }`, product, price, option, fmt.Sprint(name, " ", 42+i)).Get("0.id").String())
	}
	return product, variants
}

// saveDrop returns the reply to a save of the product's custom fields.
func (v *vendure) saveDrop(product, fields string) string {
	return v.staff.tryAt("/admin-api", `mutation { updateProduct(input: {id: %s, customFields: {%s}}) { customFields { flashgateDrop flashgateStatus } } }`, product, fields)
}

func dropTimes(start, end time.Duration) string {
	return fmt.Sprintf("flashgateStartsAt: %q, flashgateEndsAt: %q", time.Now().Add(start).Format(time.RFC3339), time.Now().Add(end).Format(time.RFC3339))
}

// openDrop starts a drop at once, and returns its id.
func (v *vendure) openDrop(t *testing.T, product, fields string) string {
	t.Helper()
	wantText(t, v.saveDrop(product, dropTimes(-time.Minute, time.Hour)+", flashgateWinnersPerMinute: 600, "+fields), "Saved.")
	sale := v.dropOf(t, product)
	v.awaitState(sale, "open")
	return sale
}

// dropOf asks as a storefront would.
func (v *vendure) dropOf(t *testing.T, product string) string {
	return v.staff.graphQL(t, "/shop-api", `{ product(id: %s) { customFields { flashgateDrop } } }`, product).Get("customFields.flashgateDrop").String()
}

func (v *vendure) changeVariant(t *testing.T, variant, fields string) {
	v.asStaff(t, `mutation { updateProductVariants(input: [{id: %s, %s}]) { id } }`, variant, fields)
}

// awaitText waits until what read returns has the text.
func awaitText(t *testing.T, text string, read func() string) {
	t.Helper()
	var last string
	defer func() {
		if !strings.Contains(last, text) {
			t.Logf("the last was %s", last)
		}
	}()
	testkit.Eventually(t, "there is "+text, func() bool { last = read(); return strings.Contains(last, text) })
}

func (v *vendure) awaitStatus(t *testing.T, product, text string) {
	t.Helper()
	awaitText(t, text, func() string {
		return v.asStaff(t, `{ product(id: %s) { customFields { flashgateStatus } } }`, product).Get("customFields.flashgateStatus").String()
	})
}

func (v *vendure) declared(sale string) answer {
	return v.admin(http.MethodGet, "/api/sales/"+sale, "")
}

func (v *vendure) awaitDeclared(t *testing.T, sale, path, want string) {
	t.Helper()
	awaitText(t, "<"+want+">", func() string { return "<" + v.declared(sale).get(path) + ">" })
}

// winIn gets a new customer a reservation in an open drop.
func (v *vendure) winIn(t *testing.T, sale, wish string) (*vendureCustomer, reservation) {
	t.Helper()
	c, place := v.newCustomer(t), "/_flash/rooms/"+sale+"/place"
	testkit.Eventually(t, "the customer has a place", func() bool { return c.insist(t, http.MethodPost, place, wish).Status == http.StatusOK })
	awaitText(t, "admitted", func() string { return c.insist(t, http.MethodGet, place, "").get("state") })
	return c, c.order(t, sale, wish)
}

const addToCart = `mutation { addItemToOrder(productVariantId: %s, quantity: 1) { __typename ... on ErrorResult { message } } }`

func (v *vendure) testCode(t *testing.T) {
	const read = `{ globalSettings { customFields { flashgateConnectionCode } } }`
	role := v.asStaff(t, `mutation { createRole(input: {code: "clerk", description: "", permissions: [ReadSettings, UpdateSettings]}) { id } }`).Get("id")
	v.asStaff(t, `mutation { createAdministrator(input: {firstName: "A", lastName: "Clerk", emailAddress: "clerk@shop.example", password: %q, roleIds: [%s]}) { id } }`, customerPassword, role)
	clerk := v.newDevice()
	clerk.graphQL(t, "/admin-api", `mutation { login(username: "clerk@shop.example", password: %q) { __typename } }`, customerPassword)
	wantText(t, clerk.tryAt("/admin-api", read), `"flashgateConnectionCode":null`)
	wantText(t, clerk.tryAt("/admin-api", `mutation { updateGlobalSettings(input: {customFields: {flashgateConnectionCode: ""}}) { __typename } }`), "permission")
	wantText(t, v.asStaff(t, read).Raw, "fg1.")
	const paste = `mutation { updateGlobalSettings(input: {customFields: {flashgateConnectionCode: %q}}) { ... on GlobalSettings { customFields { flashgateConnection } } } }`
	wantText(t, v.staff.tryAt("/admin-api", paste, v.code[:40]), "This is no connection code")
	wrongToken := fmt.Sprintf(`{"admin_url": "http://%s", "token": "another", "buyer_secret": %q}`, v.AdminAddress, jwtSecret)
	wantText(t, v.asStaff(t, paste, "fg1."+base64.RawURLEncoding.EncodeToString([]byte(wrongToken))).Raw, "Not connected", "HTTP 401")
	wantText(t, v.asStaff(t, paste, v.code).Raw, `"Connected."`)

	schema := v.newDevice().tryAt("/shop-api", `{ __schema { types { fields { name } inputFields { name } } } }`)
	wantText(t, schema, "flashgateDrop")
	shown := v.newDevice().tryAt("/shop-api", `{ product(slug: "sneaker") { variants { customFields } } }`)
	wantText(t, shown, `"variants":[`)
	for _, private := range []string{"flashgateConnection", "flashgateStatus", "flashgateUnits"} {
		if strings.Contains(schema+shown, private) {
			t.Errorf("the Shop API shows %s", private)
		}
	}
}

func (v *vendure) testForm(t *testing.T) {
	product, variant := v.addProduct(t, "HAT")
	for fields, refusal := range map[string]string{
		`flashgateStartsAt: "2099-01-01T00:00:00Z"`: "needs a start and an end",
		dropTimes(2*time.Hour, time.Hour):           "must end after its start",
		dropTimes(-2*time.Hour, -time.Hour):         "must be in the future",
		"flashgatePerBuyer: 0":                      "less than the minimum",
	} {
		wantText(t, v.saveDrop(product, fields), refusal)
	}
	c := v.newCustomer(t)
	c.add(t, variant)

	// A page that was opened earlier sends empty times, which lift no guard.
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)), "Saved.")
	sale := v.dropOf(t, product)
	wantText(t, v.saveDrop(product, "flashgateStartsAt: null, flashgateEndsAt: null"), sale)
	wantText(t, c.try(addToCart, variant), vendureRefusal)
	wantText(t, c.try(`mutation { adjustOrderLine(orderLineId: %s, quantity: 2) { ... on ErrorResult { message } } }`, c.cart(t).Get("lines.0.id")), vendureRefusal)
	wantText(t, c.toPayment(t), vendureRefusal)
	wantText(t, v.newDevice().tryAt("/shop-api?languageCode=zh_Hans", addToCart, variant), "请先登录再购买抢购商品：http", sale)
	v.awaitDeclared(t, sale, "[terms.stock,terms.price,terms.per_buyer,terms.room.rate]", `[1000,"236.81",1,"2/2s"]`)

	copied := v.asStaff(t, `mutation { duplicateEntity(input: {entityName: "Product", entityId: %s, duplicatorInput: {code: "product-duplicator",
		arguments: [{name: "includeVariants", value: "true"}]}}) { ... on DuplicateEntitySuccess { newEntityId } } }`, product).Get("newEntityId")
	wantText(t, v.asStaff(t, `{ product(id: %s) { customFields { flashgateDrop flashgateStartsAt } } }`, copied).Raw, `{"flashgateDrop":null,"flashgateStartsAt":null}`)

	v.saveDrop(product, `flashgateAction: "end"`)
	v.awaitDeclared(t, sale, "code", "unknown_sale")
	wantText(t, c.toPayment(t), vendureRefusal)

	sale = v.openDrop(t, product, "")
	wantText(t, v.saveDrop(product, "flashgatePerBuyer: 2"), "The drop has started")
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)), "The drop has started")
	v.saveDrop(product, `flashgateEndsAt: "2099-01-01T00:00:00Z"`)
	v.awaitDeclared(t, sale, "terms.ends_at", "2099-01-01T00:00:00Z")
	v.operate(0, "", "sale", "extend", sale, "--ends-at", "now")
	v.awaitStatus(t, product, "Ended.")
	wantText(t, v.saveDrop(product, `flashgateEndsAt: "2099-01-01T00:00:00Z"`), "give it a new start")
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)+`, flashgateAction: "end"`), "To schedule a drop")

	wantText(t, v.saveDrop(product, `flashgateAction: "ordinary"`), `"flashgateDrop":null`)
	wantText(t, c.toPayment(t)+" "+c.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
}

func (v *vendure) testTerms(t *testing.T) {
	product, sizes := v.addSizes(t, "Boot", 10000, 20000, 30000)
	v.changeVariant(t, sizes[1], "customFields: {flashgateUnits: 9}")
	v.changeVariant(t, sizes[2], "trackInventory: FALSE")
	sale := v.openDrop(t, product, "flashgatePerBuyer: 3")
	v.awaitDeclared(t, sale, "variants.#.total", "[5,5,0]")
	v.awaitStatus(t, product, "Boot 44 has no units, because its stock is not tracked")

	c, r := v.winIn(t, sale, `{"variant": "variant-`+sizes[0]+`", "quantity": 3}`)
	v.changeVariant(t, sizes[0], `sku: "EDITED", price: 5000, translations: [{languageCode: en, name: "Small\nboot"}]`)
	v.changeVariant(t, sizes[1], "stockOnHand: 2")
	v.changeVariant(t, sizes[2], "customFields: {flashgateUnits: 7}")
	v.asStaff(t, `mutation { updateProduct(input: {id: %s, featuredAssetId: %s, translations: [{languageCode: en, name: "Winter boot", slug: "winter"}]}) { id } }`,
		product, v.upload(t, "boot.png"))
	code := c.follow(t, r)
	wantText(t, c.toPayment(t)+" "+c.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
	// The shop has two left of the first size, and the drop has taken three.
	v.awaitStatus(t, product, "Small boot: 5 units, 2 left, 0 reserved, 0 at payment, 3 paid\nBoot 43: 2 units")
	v.awaitDeclared(t, sale, "[terms.title,terms.url,terms.image,terms.variants.0.price,variants.2.total]",
		`["Winter boot","`+v.storefront+`/product/winter","`+v.origin+`/assets/boot__preview.png","59.50",7]`)

	v.cancelLine(t, code, sizes[0])
	v.awaitDeclared(t, sale, "variants.0.[total,remaining,paid]", "[5,3,2]")
	v.cancelLine(t, code, sizes[0])
	v.awaitDeclared(t, sale, "variants.0.[total,remaining,paid]", "[5,4,1]")

	v.winIn(t, sale, `{"variant": "variant-`+sizes[0]+`"}`)
	v.changeVariant(t, sizes[0], "stockOnHand: 1")
	v.changeVariant(t, sizes[1], "enabled: false")
	v.awaitStatus(t, product, "Small boot: winners hold 1 more than the shop can give")
	v.awaitDeclared(t, sale, "variants.#.total", "[2,0,7]")

	v.asStaff(t, `mutation { deleteProduct(id: %s) { result } }`, product)
	v.awaitState(sale, "ended")
}

func (v *vendure) testIntents(t *testing.T) {
	const stripe, mollie = "createStripePaymentIntent", "createMolliePaymentIntent"
	product, variant := v.addProduct(t, "BAG")
	// These have filled their carts before the drop was scheduled. Every second one has reached the payment step.
	var losers []*vendureCustomer
	for i := range 4 {
		c := v.newCustomer(t)
		c.add(t, variant)
		if c.giveAddress(t); i%2 == 1 {
			wantText(t, c.moveTo(t, "ArrangingPayment"), "ArrangingPayment")
		}
		losers = append(losers, c)
	}
	sale := v.openDrop(t, product, "")
	for i, intent := range []string{stripe, stripe, mollie, mollie} {
		wantText(t, losers[i].try("mutation { %s }", intent), vendureRefusal, "/_flash/sales/"+sale+"/page")
		wantText(t, losers[i].pay(t, "card", ""), "ORDER_PAYMENT_STATE_ERROR")
	}

	reservations := map[string]reservation{}
	for _, way := range []struct {
		intent   string
		moved    bool // to ArrangingPayment, by the storefront
		webhooks []string
	}{
		{stripe, false, []string{"stripe/%s"}},
		{stripe, true, []string{"stripe/%s"}},
		{mollie, false, []string{"mollie/%s/paid"}},
		{mollie, false, []string{"mollie/%s/authorized", "mollie/%s/paid"}},
		{mollie, true, []string{"mollie/%s/authorized", "mollie/%s/paid"}},
	} {
		c, r := v.winIn(t, sale, "{}")
		code := c.follow(t, r)
		if c.giveAddress(t); way.moved {
			wantText(t, c.moveTo(t, "ArrangingPayment"), "ArrangingPayment")
		}
		wantText(t, c.try("mutation { %s }", way.intent), "intent of "+code)
		if v.declared(sale).get("variants.0.claimed") == "0" {
			t.Errorf("%+v: the customer can be charged before the claim", way)
		}
		for _, path := range way.webhooks {
			v.webhook(t, fmt.Sprintf(path, code))
		}
		reservations[code] = r
	}
	for code, r := range reservations {
		v.awaitOrder(sale, r.id, "paid")
		wantText(t, v.order(t, code).Get("[state,customFields.flashgateRefundDue]").Raw, `["PaymentSettled",null]`)
	}
}

// On the API's own origin, a storefront that signs in from the browser gets a whole address to return to.
func (v *vendure) testWayBack(t *testing.T) {
	const page = "/_flash/sales/a/page?b=c"
	leadsTo := func(visitor *device, to string) string {
		visitor.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return visitor.open("/flashgate/sign-in?to="+url.QueryEscape(to)).is(t, http.StatusSeeOther, "").Header.Get("Location")
	}
	c := v.newCustomer(t)
	for _, each := range []struct{ to, signedIn, signedOut string }{
		{v.origin + page, page, v.origin + page},
		{v.storefront + "/product/hat", v.storefront + "/product/hat", "/product/hat"},
		{"https://other.example/a", "/a", v.origin + "/a"},
		{v.origin + "//other.example/a", "/other.example/a", v.origin + "/other.example/a"},
	} {
		if got := leadsTo(c.device, each.to); got != each.signedIn {
			t.Errorf("from %s, a customer is led to %s", each.to, got)
		}
		if got := leadsTo(v.newDevice(), each.to); got != v.storefront+"/sign-in?redirectTo="+url.QueryEscape(each.signedOut) {
			t.Errorf("from %s, a guest is led to %s", each.to, got)
		}
	}
}

func (v *vendure) testDropInAnOutage(t *testing.T) {
	product, variant := v.addProduct(t, "COAT")
	c, other := v.newCustomer(t), v.newCustomer(t)
	v.Kill()
	c.direct, other.direct = true, true
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)), "Saved.")
	v.awaitStatus(t, product, "flashgate is not up to date: connect ECONNREFUSED")
	c.add(t, variant)
	wantText(t, c.toPayment(t), "cannot be ordered just now")
	wantText(t, c.try(`mutation { createStripePaymentIntent }`), "cannot be ordered just now")
	other.add(t, v.other)
	wantText(t, other.try(`mutation { createStripePaymentIntent }`), "intent of")
	wantText(t, other.toPayment(t)+" "+other.pay(t, "card", ""), "ArrangingPayment PaymentSettled")

	v.serve()
	v.awaitStatus(t, product, "Scheduled.")
	wantText(t, c.toPayment(t), vendureRefusal)
}
