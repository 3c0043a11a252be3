//go:build shops

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	picture "image"
	"image/png"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

func TestADropInVendure(t *testing.T) {
	t.Run("a drop from the product's page", testVendureWithItsOwnDrops)
	t.Run("a sale in the file", testVendureWithASaleInTheFile)
}

func testVendureWithItsOwnDrops(t *testing.T) {
	wantText(t, readFile(t, "../shops/vendure/test/shop.ts"), codeBlocks(t, "../docs/vendure.md", "ts", 1)[0])
	v := newVendure(t)
	v.open(t)
	v.storefront = startStarter(t, v)
	v.code = v.serveFromInit("vendure", "--storefront", v.storefront)

	t.Run("in the browser", v.testInTheBrowser)
	v.paste(t, v.code) // so that the others can be run without the browser
	t.Run("the code", v.testCode)
	t.Run("a presale, with one unit for a household", v.testPresale)
	t.Run("a raffle", v.testRaffle)
	t.Run("a drop that is made with its product", v.testDropOfNewProduct)
	t.Run("a drop from before there were choices", v.testOlderDrop)
	t.Run("the form", v.testForm)
	t.Run("the terms follow the product", v.testTerms)
	t.Run("Stripe and Mollie", v.testIntents)
	t.Run("orders from before the drop", v.testEarlierOrders)
	t.Run("two drops in a row", v.testTwoDrops)
	t.Run("a mark is taken off", v.testUnmarking)
	t.Run("a drop after a mark", v.testDropAfterMark)
	t.Run("ordinary sale after a drop", v.testOrdinaryAfterDrop)
	t.Run("a second order, and a failing call", v.testTakeover)
	t.Run("the way back from the sign-in", v.testWayBack)
	t.Run("flashgate is down", v.testDropInAnOutage)
	contents, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(v.code, "fg1."))
	for _, secret := range []string{v.code[:40], gjson.GetBytes(contents, "token").String(), gjson.GetBytes(contents, "buyer_secret").String()} {
		if strings.Contains(v.server.Output(), secret) {
			t.Errorf("Vendure has logged the secret %q", secret)
		}
	}
}

// Prices are entered without the shop's 19% of tax, and shown with it.
func (v *vendure) testInTheBrowser(t *testing.T) {
	product, sizes := v.addSizes(t, "Sneaker", 10000, 20000)
	v.asStaff(t, `mutation { updateProduct(input: {id: %s, featuredAssetId: %s}) { id } }`, product, v.upload(t, "sneaker.png"))
	owner := v.openAdmin(t)

	owner.visit("/settings/global-settings", "flashgateConnectionCode")
	owner.set(customField("flashgateConnectionCode", "input"), ` "`+v.code[:40]+" "+v.code[40:]+`" `)
	owner.save()
	owner.reload()
	owner.await(shown(customField("flashgateConnection", "textarea"))+".value", "Connected.")

	owner.openProduct(product)
	owner.pickDay("flashgateStartsAt", 2)
	owner.pickDay("flashgateEndsAt", 4)
	owner.set(customField("flashgateWinnersPerMinute", "input"), "600")
	owner.save()
	owner.openVariant(product, sizes[1])
	owner.set(customField("flashgateUnits", "input"), "1")
	owner.save()
	owner.awaitState(product, "Scheduled.\nSneaker 42: 5 units, 5 left, 0 reserved, 0 at payment, 0 paid\nSneaker 43: 1 units")
	first := v.dropOf(t, product)

	// Both customers have socks in the cart, and want the one pair of size 43.
	shoppers := []*browser{v.signInFromTheCard(t, first), v.signInFromTheCard(t, first)}
	for _, b := range shoppers {
		b.click(sizeChoice(sizes[0]))
		b.see(".price", "119.00")
		b.click(sizeChoice(sizes[1]))
		b.see(".price", "238.00")
		b.await(shown("img")+".naturalWidth", "8")
		b.await(shown(`a[href*="/product/"]`)+".href", v.storefront+"/product/sneaker")
		b.buy()
		b.see(".wish", "Sneaker 43 × 1")
	}
	owner.openVariant(product, sizes[1])
	owner.set("vdr-currency-input input", "300")
	owner.save()
	for _, b := range shoppers {
		b.see(".price", "357.00")
	}
	owner.awaitState(product, "In the draw or the line: 2")
	owner.pickDay("flashgateStartsAt", -2)
	owner.save()

	var winner, loser *browser
	testkit.Eventually(t, "one has won", func() bool {
		for i, b := range shoppers {
			if b.await("Boolean("+shown(".pay")+")", "e") == "true" {
				winner, loser = b, shoppers[1-i]
			}
		}
		return winner != nil
	})
	trying := loser.newTab()
	trying.open(v.storefront + "/product/sneaker")
	arriveAt(trying, "/product/")
	trying.click(`[value="` + sizes[1] + `"]`)
	trying.see("main", vendureRefusal+", or it has run out: "+v.storefront+"/_flash/sales/"+first+"/page")
	loser.show()
	code := payInTheStarter(winner, "SOCK: 236.81\n\nSneaker 43: 357.00")
	owner.awaitState(product, "Sneaker 43: 1 units, 0 left, 0 reserved, 0 at payment, 1 paid")

	// The refunded pair goes to the one who has waited.
	owner.refundLine(v.order(t, code).Get("id").String(), 2)
	payInTheStarter(loser, "Sneaker 43: 357.00")
	wantText(t, v.order(t, code).Get("state").String(), "PaymentSettled")

	owner.openProduct(product)
	owner.choose(customField("flashgateAction", "select"), "End the drop now")
	owner.save()
	owner.awaitState(product, "Ended.")
	v.awaitState(first, "ended")
	owner.pickDay("flashgateStartsAt", -1)
	owner.pickDay("flashgateEndsAt", 3)
	owner.save()
	owner.awaitState(product, "Open.")
	second := v.dropOf(t, product)
	if second == first {
		t.Fatal("the second drop has the first one's id")
	}
	loser.open(v.storefront + "/_flash/sales/" + second + "/page")
	loser.click(sizeChoice(sizes[0]))
	loser.buy()
	payInTheStarter(loser, "Sneaker 42: 119.00")
	v.awaitStatus(t, product, "Sneaker 42: 5 units, 4 left, 0 reserved, 0 at payment, 1 paid")
	for _, sale := range []string{first, second} {
		v.operate(0, "", "sale", "audit", sale)
	}
}

func sizeChoice(variant string) string { return `[value="variant-` + variant + `"]` }

// signInFromTheCard leaves a new customer on the sale's page, with socks in the cart.
func (v *vendure) signInFromTheCard(t *testing.T, sale string) *browser {
	c := v.newCustomer(t)
	c.add(t, v.other)
	page := v.storefront + "/_flash/sales/" + sale + "/page"
	b := newBrowser(t, "en")
	b.open(page)
	b.click(".sign-in")
	arriveAt(b, "/sign-in?redirectTo=%2F")
	b.enter("[name=email]", c.email)
	arriveAt(b, page)
	b.see(".buy", "Join the draw")
	return b
}

// arriveAt waits for a page's first paint, before which the browser drops all input.
func arriveAt(b *browser, address string) {
	b.t.Helper()
	b.await(`performance.getEntriesByType("paint").length > 0 && location.href`, address)
}

// payInTheStarter follows "Pay now" to a checkout with the given lines, and returns the paid order's code.
func payInTheStarter(b *browser, lines string) string {
	b.t.Helper()
	b.click(".pay")
	arriveAt(b, "/checkout")
	b.see("main", lines)
	b.click("#place")
	b.see("main", "PaymentSettled")
	return b.see("#code", "")
}

// upload returns the id of a new picture, which is 8 pixels wide.
func (v *vendure) upload(t *testing.T, name string) string {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("operations", `{"query": "mutation($file: Upload!) { createAssets(input: [{file: $file}]) { ... on Asset { id } } }", "variables": {"file": null}}`)
	_ = form.WriteField("map", `{"0": ["variables.file"]}`)
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {fmt.Sprintf(`form-data; name="0"; filename=%q`, name)}, "Content-Type": {"image/png"},
	})
	_ = png.Encode(file, picture.NewGray(picture.Rect(0, 0, 8, 8)))
	_ = form.Close()
	return onlyField(t, v.staff.send(http.MethodPost, "/admin-api", body.String(), "Content-Type", form.FormDataContentType())).Get("0.id").String()
}
