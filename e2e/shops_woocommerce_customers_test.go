//go:build shops

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"flashgate/internal/testkit"
)

const (
	wooHouseholdRefusal = "is limited per household"
	wooRaffleJob        = "flashgate_send_raffle_emails"
)

func wooHome(street, email, phone string) string {
	return fmt.Sprintf(`{"first_name": "A", "last_name": "Customer", "address_1": %q, "city": "Berlin", "postcode": "10115", "country": "DE", "email": %q, "phone": %q}`,
		street, email, phone)
}

func TestRealCustomersInWooCommerce(t *testing.T) {
	w := openWooCommerce(t, builtPlugin(t))
	wantText(t, w.saveSettings(t, "code", w.serveFromInit("woocommerce")).Body, "Connected to flashgate.")
	t.Run("the cookie follows the account", w.testAccount)
	t.Run("a presale, with one unit for a household", w.testPresale)
	t.Run("a household on every way to payment", w.testHouseholds)
	t.Run("a raffle", w.testRaffle)
	t.Run("a raffle that is called off", w.testRaffleCalledOff)
	t.Run("a raffle whose product is deleted, on a German site", w.testRaffleOfDeletedProduct)
}

func (c *wooCustomer) change(t *testing.T, fields string) {
	c.shop.rest(t, http.MethodPut, "/wp/v2/users/"+c.id, "{"+fields+"}")
}

// visitDrop signs in from the card of a product's page.
func (c *wooCustomer) visitDrop(t *testing.T, product string) wooBrowser {
	b := c.shop.newBrowser(t)
	b.open(c.shop.link(t, product))
	b.leaveBy("a.sign-in")
	b.signIn(c)
	return b
}

// raffleMails runs the job, and returns the customer's emails about a raffle.
func (c *wooCustomer) raffleMails(t *testing.T) (mails []gjson.Result) {
	c.shop.runJob(t, wooRaffleJob)
	for _, mail := range c.shop.probe(t, "inbox", `"of": "`+c.name+`@shop.example"`).Array() {
		if subject := mail.Get("subject").String(); strings.Contains(subject, "raffle") || strings.Contains(subject, "Verlosung") {
			mails = append(mails, mail)
		}
	}
	return mails
}

func (c *wooCustomer) awaitRaffleMail(t *testing.T, subject string) (body string) {
	t.Helper()
	var mails []gjson.Result
	testkit.Eventually(t, "an email has come", func() bool { mails = c.raffleMails(t); return len(mails) > 0 })
	if len(mails) != 1 || mails[0].Get("subject").String() != subject {
		t.Fatalf("want one email, %q, and have %d, the first %q", subject, len(mails), mails[0].Get("subject"))
	}
	return mails[0].Get("message").String()
}

func (w *wooCommerce) testAccount(t *testing.T) {
	before := time.Now().Unix()
	c := w.newCustomer(t)
	if made := gjson.Get(c.account(t).Body, "created_at").Int(); made < before || made > time.Now().Unix() {
		t.Errorf("an account of %d is said to be of %d", before, made)
	}
	want := func(facts string) {
		t.Helper()
		c.open(wooAccount)
		c.account(t).has(t, "[orders,roles]", facts)
	}
	c.add(t, w.other)
	order := c.payInBlocks(t, "bacs").placed(t)
	c.add(t, w.addProduct(t, `"name": "Free", "virtual": true, "sale_price": "0"`))
	w.wantStatus(t, c.payInBlocks(t, "pay").placed(t), "processing")
	c.add(t, w.other)
	w.wantStatus(t, c.payInBlocks(t, "cod").placed(t), "processing")
	want(`[0,["customer"]]`)
	w.setStatus(t, order, "completed")
	c.change(t, `"roles": ["customer", "subscriber"]`)
	want(`[1,["customer","subscriber"]]`)
	w.setStatus(t, order, "refunded")
	want(`[0,["customer","subscriber"]]`)
	w.setStatus(t, order, "completed")
	want(`[1,["customer","subscriber"]]`)
	w.rest(t, http.MethodDelete, "/wc/v3/orders/"+order, "")
	want(`[0,["customer","subscriber"]]`)
}

func (w *wooCommerce) testPresale(t *testing.T) {
	const message = "Members of the <b>club</b> only. It's free to join."
	product := w.addProduct(t, `"name": "Club scarf", "manage_stock": true, "stock_quantity": 2`)
	member, flatmate := w.newCustomerAt(t, wooHome("Hauptstraße 1a", "ann@one.example", "")), w.newCustomerAt(t, wooHome("HAUPT-STRASSE  1 A.", "bob@two.example", ""))
	member.change(t, `"roles": ["subscriber"]`)

	owner := w.newOwner(t)
	owner.openTab(product, "flashgate")
	owner.set("#flashgate_per_household", "1")
	owner.eval(`document.querySelector("#flashgate_members").value = "only"`)
	owner.click(`.flashgate-roles [value="subscriber"]`)
	owner.set("#flashgate_message", message)
	owner.schedule(-time.Second, "Open until")
	w.saleID = owner.await(`document.querySelector('[name="flashgate[editing]"]').value`, "wc-")
	w.terms().has(t, "terms.tiers.#.name", `["new","members","others"]`)
	owner.picture("presale")
	// Another save sends none of the fields that are fixed by now.
	owner.leaveBy(".flashgate-save")
	owner.await(`[flashgate_members.value, flashgate_new_last.checked, flashgate_new_last.disabled]`, "only,true,true")

	second := flatmate.visitDrop(t, product)
	second.see(".card", message)
	second.picture("not-eligible")
	first := member.visitDrop(t, product)
	first.buy()
	w.wantStatus(t, first.pay(), "processing")

	flatmate.change(t, `"roles": ["subscriber"]`)
	second.open(w.origin + wooAccount)
	second.open(w.link(t, product))
	second.buy()
	second.leaveBy("a.pay")
	second.placeOrder()
	second.see(".is-error", "Club scarf "+wooHouseholdRefusal)
	second.picture("household")
	w.wantStock(t, product, 1)
	w.wantSold(t, 1)
}

func (w *wooCommerce) testHouseholds(t *testing.T) {
	product := w.addProduct(t, `"name": "Console", "manage_stock": true, "stock_quantity": 9`)
	w.openDrop(t, product, "", "flashgate[per_household]", "1")
	winner := func(street, email, phone string) (*wooCustomer, reservation) {
		c := w.newCustomerAt(t, wooHome(street, email, phone))
		r := c.winSpareUnit(t)
		c.follow(t, r)
		return c, r
	}
	first, r := winner("Lindenweg 2", "ann.lee@one.example", "+49 30 9018 2044")
	paid := first.payInBlocks(t, "pay").placed(t)
	w.awaitReservation(t, r, "paid", paid)

	c, r := winner("lindenweg, 2", "bob@two.example", "")
	c.payInBlocks(t, "pay").refused(t, wooHouseholdRefusal)
	c.address = wooHome("Parkallee 3", "AnnLee+2@one.example", "")
	c.payInClassic(t, "pay").refused(t, wooHouseholdRefusal)
	order := w.rest(t, http.MethodGet, "/wc/v3/orders?status=pending&customer="+c.id, "").Get("0.id").String()
	c.payOnPayPage(t, order).refused(t, wooHouseholdRefusal)
	c.address = wooHome("Parkallee 3", "bob@two.example", "030/90182044")
	c.payByStoreAPI("/checkout/"+order, "pay").refused(t, wooHouseholdRefusal)
	wantText(t, c.submit("/?wc-ajax=ppc-approve-order", nil).has(t, "success", "false").get("data.message"), wooHouseholdRefusal)
	w.newDevice().open("/wc-api/test_card/?order=" + order)
	w.wantStopped(t, order)
	w.setStatus(t, order, "refunded")

	// Two who leave the phone empty are strangers, and so are two who fetch their parcels at one counter.
	c.address = wooHome("Parkallee 3", "bob@two.example", "")
	c.follow(t, r)
	w.awaitReservation(t, r, "paid", c.payInClassic(t, "pay").placed(t))
	for i := range 2 {
		c, r = winner(fmt.Sprint("Am Markt ", i), fmt.Sprintf("cy%d@three.example", i), "")
		order = w.rest(t, http.MethodPost, "/wc/v3/orders", fmt.Sprintf(`{"customer_id": %s, "line_items": [{"product_id": %s, "quantity": 1}], "billing": %s, "shipping": %s,
			"shipping_lines": [{"method_id": "local_pickup", "total": "0"}]}`, c.id, product, c.address, wooHome("Ladenstraße 9", "", "030 5550199"))).Get("id").String()
		w.awaitReservation(t, r, "paid", c.payOnPayPage(t, order).placed(t))
	}

	// The claim passes with another address, and the order gets the household's while the customer is at the bank.
	c, _ = winner("Umweg 7", "eve@five.example", "")
	order = c.payInBlocks(t, "later").placed(t)
	c.address = wooHome("Lindenweg 2", "eve@five.example", "")
	c.payByStoreAPI("/checkout/"+order, "later").refused(t, wooHouseholdRefusal)
	wantText(t, w.order(t, order).Get("shipping.address_1").String(), "Lindenweg 2")
	w.newDevice().open("/wc-api/test_card/?order=" + order)
	w.wantStopped(t, order)
	w.setStatus(t, order, "refunded")

	c, r = winner("Lindenweg 2", "dee@four.example", "")
	c.payInClassic(t, "pay").refused(t, wooHouseholdRefusal)
	w.setStatus(t, paid, "cancelled")
	w.awaitReservation(t, r, "paid", c.payInClassic(t, "pay").placed(t))
	w.wantSold(t, 4)
}

// The one unit goes to the customer whose account is older than the drop.
func (w *wooCommerce) testRaffle(t *testing.T) {
	product := w.addProduct(t, `"name": "Rock & roll boot", "manage_stock": true, "stock_quantity": 1`)
	customer, owner := w.newCustomer(t), w.newOwner(t)
	entrant := w.newBrowser(t)
	entrant.open(w.origin + wooAccount)
	entrant.signIn(customer)
	owner.openTab(product, "flashgate")
	owner.set("#flashgate_entries_open", shopTime(t, -time.Minute))
	owner.schedule(45*time.Second, "Scheduled.")
	w.saleID = owner.await(`document.querySelector('[name="flashgate[editing]"]').value`, "wc-")
	w.terms().has(t, "terms.tiers.#.chances", `["last"]`)
	w.setOptions(t, `"fixture_mail_down": true`)
	t.Cleanup(func() { w.setOptions(t, `"fixture_mail_down": false`) })

	entrant.open(w.link(t, product))
	entrant.see(".buy", "Enter the raffle")
	entrant.buy()
	entrant.see(".card", "You are in the raffle.")
	entrant.open("about:blank")
	newcomers := []*wooCustomer{w.newCustomer(t), w.newCustomer(t), w.newCustomer(t)}
	for _, c := range newcomers {
		c.enter(t, w.saleID)
	}
	newcomers[1].change(t, `"locale": "de_AT"`)
	wantText(t, w.editPage(product).Body, "Buyers in line: 4")
	w.Kill()
	customer.raffleMails(t) // the job meets an outage
	w.serve()

	awaitText(t, "raffle.won", func() string { return w.admin(http.MethodGet, "/api/sales/"+w.saleID+"/raffle/events", "").Body })
	if mails := customer.raffleMails(t); len(mails) > 0 {
		t.Fatal("the shop's mail is not down")
	}
	w.setOptions(t, `"fixture_mail_down": false`)
	var mail string
	for range 2 {
		w.probe(t, "rewind", `"sale": "`+w.saleID+`"`)
		mail = customer.awaitRaffleMail(t, "You have won the raffle for Rock & roll boot")
	}
	tomorrow, _ := time.Parse("2006-01-02T15:04:05", shopTime(t, 24*time.Hour))
	wantText(t, mail, "Rock &amp; roll boot × 1", "Pay by "+tomorrow.Format("January 2, 2006"))

	w.newDevice().awaitCached(t, "/") // the link has the path of the home page
	link := inPage(t, answer{Body: mail}, `href="([^"]*flashgate_pay[^"]*)"`)
	wantText(t, errorIn(t, newcomers[0].open(link)), "You have no reservation of Rock")
	elsewhere := w.newBrowser(t)
	elsewhere.open(link)
	elsewhere.signIn(customer)
	elsewhere.placeOrder()
	w.wantStatus(t, elsewhere.placedOrder(), "processing")
	w.awaitAdmin(t, "variants.0.paid", "1")

	if mails := newcomers[0].raffleMails(t); len(mails) > 0 {
		t.Errorf("one who is on the list is told %q", mails[0].Get("subject"))
	}
	w.press(t, product, "end")
	wantText(t, newcomers[0].awaitRaffleMail(t, "The raffle for Rock & roll boot is over"), "has not won")
	wantText(t, newcomers[1].awaitRaffleMail(t, "Die Verlosung für Rock & roll boot ist beendet"), "hat nicht gewonnen")
	newcomers[2].awaitRaffleMail(t, "The raffle for Rock & roll boot is over")
	customer.awaitRaffleMail(t, "You have won the raffle for Rock & roll boot")
	w.wantSold(t, 1)
	wantText(t, w.staff.open("/wp-admin/admin.php?page=wc-settings&tab=email").Body, "Raffle won", "Raffle lost")
}

func (w *wooCommerce) testRaffleCalledOff(t *testing.T) {
	product, c := w.addProduct(t, `"name": "Poster", "manage_stock": true, "stock_quantity": 1`), w.newCustomer(t)
	w.saleID = fieldValue(t, w.saveDrop(t, product, time.Hour, "flashgate[entries_open]", shopTime(t, -time.Minute)), `flashgate\[editing\]`)
	c.enter(t, w.saleID)
	w.change(t, product, `"stock_quantity": 2, "regular_price": "20"`)
	w.terms().has(t, "[terms.stock,terms.price]", `[2,"20.00"]`)
	wantText(t, w.press(t, product, "end").Body, "Ended.")
	c.awaitRaffleMail(t, "The raffle for Poster is over")
	w.terms().has(t, "[raffle_status.won,raffle_status.lost]", "[0,1]")
}

func (w *wooCommerce) testRaffleOfDeletedProduct(t *testing.T) {
	product, c := w.addProduct(t, `"name": "Mütze 帽子", "manage_stock": true, "stock_quantity": 1`), w.newCustomer(t)
	w.saleID = fieldValue(t, w.saveDrop(t, product, time.Hour, "flashgate[entries_open]", shopTime(t, -time.Minute)), `flashgate\[editing\]`)
	c.enter(t, w.saleID)
	w.setOptions(t, `"WPLANG": "de_DE"`)
	t.Cleanup(func() { w.setOptions(t, `"WPLANG": ""`) })
	wantText(t, w.editPage(product).Body, "Neue Konten zuletzt")
	wantText(t, errorIn(t, c.open("/shop/?add-to-cart="+product)), "Sie haben keine Reservierung für Mütze")
	w.rest(t, http.MethodDelete, "/wc/v3/products/"+product+"?force=true", "")
	c.awaitRaffleMail(t, "Die Verlosung für Mütze 帽子 ist beendet")
}
