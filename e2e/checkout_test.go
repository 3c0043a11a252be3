package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"flashgate/internal/testkit"
)

const checkouts = "/api/sales/drop/checkouts/"

func reservingSale(stock int, overrides ...string) string {
	return saleYAML("drop", stock, append([]string{"sku", "SNK", "pay_within", "10m", "checkout_url", `"/checkout-link/?products=10:{quantity}"`}, overrides...)...)
}

// asShop goes to the node's admin listener, with the payment token.
func (n *node) asShop(method, path, body string) answer {
	return send(method, "http://"+n.AdminAddress+path, body, "Authorization", "Bearer "+paymentToken, "Content-Type", "application/json")
}

func claimBody(buyer string, quantity int, replaces string) string {
	return fmt.Sprintf(`{"buyer_id": %q, "items": [{"sku": "SNK", "quantity": %d}], "replaces": %q}`, buyer, quantity, replaces)
}

func TestAShopSellsReservationsThroughItsOwnCheckout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Sales = []string{reservingSale(3, "per_buyer", "2")}
	n := s.start()
	n.awaitState("drop", "open")
	n.operate(0, "/checkout-link/?products=10:1\n", "check")
	n.asShop(http.MethodGet, "/api/ping", "").has(t, "token", "admin.payment_token")
	order := n.purchase("drop", n.token("drop", "17", ""), `{"quantity": 2}`).is(t, http.StatusAccepted, "").get("id")
	n.awaitOrder("drop", order, "confirmed")
	receipt := func() answer { return n.request(http.MethodGet, "/_flash/sales/drop/orders/"+order, "") }
	payBy := receipt().has(t, "payment_url", "/checkout-link/?products=10:2").get("pay_by")

	// A PHP shop has numbers for ids, and this cart has the product on two lines.
	const cart, number = `{"buyer_id": 17, "items": [{"sku": "SNK", "quantity": 1}, {"sku": "SNK", "quantity": "1"}], "replaces": null}`, "=2026%2F%E5%8D%95"
	n.asShop(http.MethodPut, checkouts+number, cart).has(t, "orders.#.[id,reference,pay_by]", `[["`+order+`","=2026/单",null]]`)
	receipt().has(t, "pay_by", "")
	n.asShop(http.MethodPut, checkouts+"1002", cart).is(t, http.StatusConflict, "already_claimed").has(t, "[reference,sku]", `["=2026/单","SNK"]`)
	n.operate(0, "confirmed, as =2026/单", "orders", "list", "drop", "--state", "claimed")
	n.operate(0, ",'=2026/单,0\n", "orders", "export", "drop", "--reference", "=2026/单")
	n.operate(0, "no such orders", "orders", "list", "drop", "--reference", "1002")

	n.asShop(http.MethodDelete, checkouts+number, "").is(t, http.StatusNoContent, "")
	receipt().has(t, "pay_by", payBy)
	n.operate(0, "no such orders", "orders", "list", "drop", "--state", "claimed")
	tomorrow := time.Now().Add(24 * time.Hour).Truncate(time.Second)
	n.asShop(http.MethodPost, "/api/sales/drop/orders/"+order+"/extend", `{"pay_by": `+timeYAML(tomorrow)+`}`).is(t, http.StatusOK, "")
	if got := receipt(); !got.moment("pay_by").Equal(tomorrow) {
		t.Errorf("after an extension until %v, the buyer sees %s", tomorrow, got)
	}

	n.asShop(http.MethodPut, checkouts+"1002", cart).is(t, http.StatusOK, "")
	n.asShop(http.MethodPost, checkouts+number+"/paid", "").is(t, http.StatusNotFound, "unknown_checkout")
	n.asShop(http.MethodPost, checkouts+"1002/paid", "").has(t, "orders.0.state", "paid")
	receipt().has(t, "state", "paid")
	if rows := count(t, s.sqlite(), "SELECT COUNT(*) FROM flashgate_orders WHERE reference = '1002' AND state = 'paid'"); rows != 1 {
		t.Errorf("%d rows have the reference", rows)
	}
	n.operate(0, "", "sale", "audit", "drop")
}

func TestABadClaimNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Sales = []string{reservingSale(1)}
	n := s.start()
	n.awaitState("drop", "open")
	order := n.orderOf("ann")
	before := n.asShop(http.MethodPut, checkouts+"1", claimBody("ann", 1, "")).is(t, http.StatusOK, "").get("orders.0")

	const item = `{"sku": "SNK", "quantity": 1}`
	withItems := func(items string) string { return `{"buyer_id": "ann", "replaces": "1", "items": ` + items + `}` }
	withMarks := func(marks string) string { return withItems("[" + item + `], "marks": ` + marks) }
	for body, field := range map[string]string{
		"":                          "buyer_id",
		`{"items": [` + item + `]}`: "buyer_id",
		`{"buyer_id": "ann", "items": [` + item + `], "buyer": "bob"}`:  `"buyer"`,
		`{"buyer_id": "ann", "items": [` + item + `], "replaces": [1]}`: "replaces",
		`{"buyer_id": "ann", "items": [` + item:                         "JSON",
		claimBody(strings.Repeat("a", 256), 1, ""):                      "buyer_id",
		claimBody("ann\n", 1, ""):                                       "buyer_id",
		claimBody("ann", 1, strings.Repeat("1", 256)):                   "replaces",
		claimBody("ann", 0, "1"):                                        "items[0].quantity",
		claimBody("ann", 1_000_001, "1"):                                "items[0].quantity",
		withMarks(`"a"`):                                                "marks must",
		withMarks(`["1", "2", "3", "4", "5", "6", "7", "8", "9"]`):      "marks must",
		withMarks(`["a", ""]`):                                          "marks[1]",
		withMarks(`[null]`):                                             "marks[0]",
		withMarks(`[7]`):                                                "marks[0]",
		withMarks(`["a\u0000"]`):                                        "marks[0]",
		withMarks(`["` + strings.Repeat("a", 256) + `"]`):               "marks[0]",
		withItems("[]"):                                                 "items must",
		withItems(item):                                                 "items must",
		withItems("[" + strings.Repeat(item+",", 1000) + item + "]"):    "items must",
		withItems("[" + item + ", 5]"):                                  "items[1] must",
		withItems(`[{"sku": "SNK", "qty": 1}]`):                         "items[0] must",
		withItems(`[{"sku": "SNK", "quantity": 1.5}]`):                  "items[0].quantity",
		withItems(`[{"quantity": 1}]`):                                  "items[0].sku",
		withItems(`[{"sku": "` + strings.Repeat("S", 1<<20) + `"}]`):    "items[0].sku",
	} {
		wantDetail(t, n.asShop(http.MethodPut, checkouts+"2", body).is(t, http.StatusBadRequest, "bad_request"), field)
	}
	for _, reference := range []string{"a%00b", "%FF", strings.Repeat("1", 256)} {
		wantDetail(t, n.asShop(http.MethodPut, checkouts+reference, claimBody("ann", 1, "1")).is(t, http.StatusBadRequest, "bad_request"), "reference")
	}
	for _, body := range []string{"", `{"pay_by": 5}`, `{"pay_by": "tomorrow"}`, `{"pay_by": "2030-01-01 10:00"}`, `{"pay_by": "2199-01-01T00:00:00Z"}`} {
		wantDetail(t, n.asShop(http.MethodPost, "/api/sales/drop/orders/"+order+"/extend", body).is(t, http.StatusBadRequest, "bad_request"), "pay_by")
	}
	n.asShop(http.MethodPut, "/api/sales/other/checkouts/2", claimBody("ann", 1, "1")).is(t, http.StatusNotFound, "unknown_sale")
	if after := n.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.0"); after != before {
		t.Errorf("the order was %s, and is %s", before, after)
	}
}

func TestGuestsCannotBeGivenReservationsThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Buyer = "{guest: true}"
	got := s.start().admin(http.MethodPut, "/api/sales/drop", `{"title": "A", "sku": "A", "price": "1", "currency": "EUR", "stock": 1, "pay_within": "10m",
		"checkout_url": "/cart", "starts_at": "2020-01-01T00:00:00Z", "ends_at": "2120-01-01T00:00:00Z"}`)
	wantDetail(t, got.is(t, http.StatusBadRequest, "bad_request"), "buyer.guest")
}

func TestTheAdminListenerServesTLSAndFollowsARenewal(t *testing.T) {
	t.Parallel()
	const name = "flashgate.shop.example"
	first, firstRoots := testkit.CertificateFor(t, name)
	s := newEmbeddedSite(t)
	s.Admin = fmt.Sprintf(", tls: {cert_file: %q, key_file: %q}", first.CertFile, first.KeyFile)
	n := s.start()
	provesItselfTo := func(roots *x509.CertPool) bool {
		conn, err := tls.Dial("tcp", n.AdminAddress, &tls.Config{RootCAs: roots, ServerName: name})
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	}
	if plain := n.asShop(http.MethodGet, "/api/ping", ""); !provesItselfTo(firstRoots) || plain.Status == http.StatusOK {
		t.Errorf("the listener lacks its certificate, or answers plain HTTP: %s", plain)
	}
	testkit.Eventually(t, "a command gets through", func() bool {
		_, _, code := run(t, "sale", "list", "-c", n.ConfigPath)
		return code == 0
	})

	// A command whose file has another certificate does not give the listener its token.
	second, secondRoots := testkit.CertificateFor(t, name)
	stranger := *n
	stranger.ConfigPath += ".other"
	stranger.writeText(t, strings.NewReplacer(first.CertFile, second.CertFile, first.KeyFile, second.KeyFile).Replace(n.yaml()))
	stranger.operate(1, "x509", "sale", "list")

	copyFile(t, second.CertFile, first.CertFile)
	copyFile(t, second.KeyFile, first.KeyFile)
	testkit.Eventually(t, "the renewed certificate is used", func() bool { return provesItselfTo(secondRoots) })
	stranger.operate(0, "", "sale", "list")

	s.Admin = ""
	n.reload()
	n.awaitLog("admin.tls", 1)
	if !provesItselfTo(secondRoots) {
		t.Error("a reload took TLS off a running listener")
	}
}
