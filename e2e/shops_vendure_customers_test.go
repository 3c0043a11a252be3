//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

const vendureHouseholdRefusal = "is limited per household"

func (c *vendureCustomer) shipTo(t *testing.T, street, method string) {
	t.Helper()
	c.ask(t, `mutation { setOrderShippingAddress(input: {streetLine1: %q, city: "Berlin", countryCode: "DE"}) { __typename } }`, street)
	c.ask(t, `mutation { setOrderShippingMethod(shippingMethodId: [%q]) { __typename } }`, method)
}

// awaitMail returns the body of the customer's one email.
func (c *vendureCustomer) awaitMail(t *testing.T, subject string) string {
	t.Helper()
	var mails []gjson.Result
	testkit.Eventually(t, "an email has come", func() bool {
		files, _ := filepath.Glob(filepath.Join(c.shop.mailFolder, "*.json"))
		for _, file := range files {
			if mail := readFile(t, file); gjson.Valid(mail) && gjson.Get(mail, "recipient").String() == c.email {
				mails = append(mails, gjson.Parse(mail))
			}
		}
		return len(mails) > 0
	})
	if len(mails) != 1 || mails[0].Get("subject").String() != subject {
		t.Fatalf("want one email, %q, and have %d, the first %q", subject, len(mails), mails[0].Get("subject"))
	}
	return mails[0].Get("body").String()
}

func (v *vendure) testPresale(t *testing.T) {
	const message = "For the club only."
	product, variant := v.addProduct(t, "SCARF")
	club := v.asStaff(t, `mutation { createCustomerGroup(input: {name: "Club"}) { id } }`).Get("id").String()
	wantText(t, v.saveDrop(product, dropTimes(0, time.Hour)+`, flashgateMembers: "only"`), "Name the members' groups")
	sale := v.openDrop(t, product, fmt.Sprintf(`flashgatePerHousehold: 1, flashgateMembers: "only", flashgateMemberGroupsIds: [%s], flashgateMessage: %q`, club, message))
	v.declared(sale).has(t, "terms.tiers.#.name", `["new","members","others"]`)
	wantText(t, v.saveDrop(product, `flashgateNewLast: false`), "cannot change")
	pickup := v.asStaff(t, `mutation { createShippingMethod(input: {code: "counter", fulfillmentHandler: "manual-fulfillment", customFields: {flashgatePickup: true},
		checker: {code: "default-shipping-eligibility-checker", arguments: [{name: "orderMinimum", value: "0"}]}, translations: [{languageCode: en, name: "Counter"}],
		calculator: {code: "default-shipping-calculator", arguments: [{name: "rate", value: "0"}, {name: "includesTax", value: "auto"}, {name: "taxRate", value: "0"}]}}) { id } }`).Get("id").String()

	place := "/_flash/rooms/" + sale + "/place"
	customers := []*vendureCustomer{v.newCustomer(t), v.newCustomer(t)}
	awaitText(t, message, func() string { return customers[0].insist(t, http.MethodPost, place, "{}").Body })
	for _, c := range customers {
		v.asStaff(t, `mutation { addCustomersToGroup(customerGroupId: %s, customerIds: [%s]) { id } }`, club, c.id)
	}
	customers[0].cart(t)
	customers[1].open("/flashgate/renew").is(t, http.StatusNoContent, "")
	for _, c := range customers {
		c.insist(t, http.MethodPost, place, "{}").is(t, http.StatusOK, "")
	}
	for _, c := range customers {
		awaitText(t, "admitted", func() string { return c.insist(t, http.MethodGet, place, "").get("state") })
		c.order(t, sale, "{}")
		c.add(t, variant)
	}
	first, second := customers[0], customers[1]
	wantText(t, first.toPayment(t)+" "+first.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
	first.cart(t)
	first.account(t).has(t, "[orders,groups]", `[1,["`+club+`"]]`)

	second.shipTo(t, "HAUPT-STRASSE, 1.", "1")
	wantText(t, second.moveTo(t, "ArrangingPayment"), vendureHouseholdRefusal)
	wantText(t, second.try(`mutation { createStripePaymentIntent }`), vendureHouseholdRefusal)
	// Vendure takes another address at the payment step.
	second.shipTo(t, "Parkallee 3", "1")
	wantText(t, second.moveTo(t, "ArrangingPayment"), "ArrangingPayment")
	second.shipTo(t, "Hauptstraße 1", "1")
	wantText(t, second.try(`mutation { addPaymentToOrder(input: {method: "card", metadata: {}}) { __typename } }`), vendureHouseholdRefusal)
	second.shipTo(t, "Hauptstraße 1", pickup)
	wantText(t, second.moveTo(t, "ArrangingPayment")+" "+second.pay(t, "card", ""), "ArrangingPayment PaymentSettled")

	v.asStaff(t, `mutation { deleteCustomerGroup(id: %s) { result } }`, club)
	wantText(t, v.saveDrop(product, "flashgateWinnersPerMinute: 60"), "Saved.")
}

// The one unit goes to the customer whose account is older than the drop. A second raffle is called off meanwhile.
func (v *vendure) testRaffle(t *testing.T) {
	product, variant := v.addProduct(t, "R&B")
	v.changeVariant(t, variant, "customFields: {flashgateUnits: 1}")
	winner, loser, waiting := v.newCustomer(t), v.newCustomer(t), v.newCustomer(t)
	v.database.Exec(t, `UPDATE "user" SET "createdAt" = "createdAt" + interval '1 minute' WHERE identifier = '`+loser.email+`'`)
	loser.graphQL(t, "/shop-api?languageCode=de_AT", `{ activeCustomer { id } }`)
	// This browser has its cookie on the API's host, and not in the storefront.
	winner.send(http.MethodPost, "/shop-api", `{"query": "{ activeCustomer { id } }"}`, "Content-Type", "application/json", "Origin", v.storefront)
	poster, _ := v.addProduct(t, "POSTER")
	opens := fmt.Sprintf(", flashgateEntriesOpenAt: %q", time.Now().Add(-time.Minute).Format(time.RFC3339))
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)+opens), "Saved.")
	wantText(t, v.saveDrop(poster, dropTimes(time.Hour, 2*time.Hour)+opens), "Saved.")
	sale, calledOff := v.dropOf(t, product), v.dropOf(t, poster)
	loser.enter(t, sale)
	winner.enter(t, sale)
	waiting.enter(t, calledOff)
	v.saveDrop(poster, `flashgateAction: "ordinary"`)
	// An operator brings the draw forward, which spares the test a race with the clock.
	terms := v.declared(sale)
	v.admin(http.MethodPut, "/api/sales/"+sale, strings.Replace(terms.get("terms"), terms.get("terms.starts_at"), time.Now().Format(time.RFC3339), 1)).is(t, http.StatusOK, "")

	mail := answer{Body: winner.awaitMail(t, "You have won the raffle for R&B")}
	wantText(t, mail.Body, "R&amp;B × 1", "Pay by "+time.Now().Add(24*time.Hour).Format("January 2, 2006"))
	link := inPage(t, mail, `href="([^"]*flashgate/checkout[^"]*)"`)
	signIn, _ := url.Parse(v.newDevice().open(link).is(t, http.StatusSeeOther, "").Header.Get("Location"))
	if back := signIn.Query().Get("redirectTo"); back != link || !strings.HasPrefix(link, v.origin+"/") {
		t.Fatalf("the link is %s, and the sign-in leads back to %s", link, back)
	}
	elsewhere := winner.onNewDevice(t)
	elsewhere.follow(t, reservation{link: link})
	wantText(t, elsewhere.toPayment(t), "ArrangingPayment")

	// flashgate tells of the win again, as after a restore of its database. It has a deadline again once the order is released.
	v.admin(http.MethodDelete, "/api/checkouts/"+elsewhere.cart(t).Get("code").String(), "").is(t, http.StatusNoContent, "")
	v.database.Exec(t, `UPDATE flashgate_raffle SET "readTo" = '0' WHERE sale = '`+sale+`'`)
	v.saveDrop(product, `flashgateAction: "end"`)
	wantText(t, loser.awaitMail(t, "Die Verlosung für R&B ist beendet"), "hat nicht gewonnen")
	winner.awaitMail(t, "You have won the raffle for R&B")
	waiting.awaitMail(t, "The raffle for POSTER is over")
	wantText(t, v.saveDrop(product, dropTimes(3*time.Hour, 4*time.Hour)), "still has the last drop's time")
	elsewhere.moveTo(t, "AddingItems")
	wantText(t, elsewhere.toPayment(t)+" "+elsewhere.pay(t, "card", ""), "ArrangingPayment PaymentSettled")
}

// The admin's form for a new product sends each box unticked.
func (v *vendure) testDropOfNewProduct(t *testing.T) {
	product := v.asStaff(t, `mutation { createProduct(input: {translations: [{languageCode: en, name: "Pin", slug: "pin", description: ""}],
		customFields: {%s, flashgateNewLast: false}}) { id } }`, dropTimes(time.Hour, 2*time.Hour)).Get("id").String()
	v.asStaff(t, `mutation { createProductVariants(input: [{productId: %s, sku: "PIN", price: 100, stockOnHand: 1, translations: [{languageCode: en, name: "Pin"}]}]) { id } }`, product)
	v.awaitDeclared(t, v.dropOf(t, product), "terms.tiers.#.chances", `["last"]`)
}

// The migration leaves such a drop's choices empty, and ticks its product's box.
func (v *vendure) testOlderDrop(t *testing.T) {
	product, _ := v.addProduct(t, "OLD")
	wantText(t, v.saveDrop(product, dropTimes(time.Hour, 2*time.Hour)+", flashgateNewLast: false"), "Saved.")
	sale := v.dropOf(t, product)
	v.database.Exec(t, `UPDATE flashgate_drop SET choices = NULL WHERE sale = '`+sale+`'`)
	wantText(t, v.saveDrop(product, "flashgatePerHousehold: 1"), "goes without them")
	wantText(t, v.saveDrop(product, "flashgateNewLast: true, flashgatePerBuyer: 2"), "Saved.")
	v.awaitDeclared(t, sale, "[terms.per_buyer,terms.tiers]", "[2]")
}
