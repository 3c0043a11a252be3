package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

const (
	storeToken  = "the-token-of-the-store"
	outletToken = "the-token-of-the-outlet"
)

type shopCall func(method, path, body string) answer

// startWithShops has the file's sale "drop", and two shops with tokens of their own.
func startWithShops(s *site) (n *node, store, outlet shopCall) {
	s.Admin = fmt.Sprintf(", tokens: [{name: store, token: %s, role: shop}, {name: outlet, token: %s, role: shop}]", storeToken, outletToken)
	s.Extra = "rooms: [{id: lobby, capacity: 1}]\nrules: [{name: lobby, match: {path: /lobby}, room: lobby}]"
	s.Sales = []string{reservingSale(3, "per_buyer", "2")}
	n = s.start()
	n.awaitState("drop", "open")
	with := func(token string) shopCall {
		return func(method, path, body string) answer {
			return send(method, "http://"+n.AdminAddress+path, body, "Authorization", "Bearer "+token)
		}
	}
	return n, with(storeToken), with(outletToken)
}

// bootsJSON is a sale with two prices. more is further fields, each with a comma before it.
func bootsJSON(starts time.Time, title, largePrice, more string) string {
	return fmt.Sprintf(`{"title": %q, "currency": "EUR", "per_buyer": 2, "pay_within": "10m", "checkout_url": "/cart?add={sku}", "rate_per_ip": "off",
		"variants": [{"id": "s", "sku": "B-S", "price": "80.00", "stock": 2}, {"id": "xl", "sku": "B-XL", "price": %q, "stock": 4}],
		"starts_at": %s, "ends_at": %s%s}`, title, largePrice, timeYAML(starts), timeYAML(testsBegan.Add(6*time.Hour)), more)
}

func TestAShopRunsItsOwnSalesAndNoOthers(t *testing.T) {
	t.Parallel()
	n, store, outlet := startWithShops(newSite(t))
	const boots = "/api/sales/boots"
	opened := testsBegan.Add(-time.Hour)
	store(http.MethodGet, "/api/ping", "").has(t, "[token,role]", `["store","shop"]`)
	store(http.MethodGet, boots, "").is(t, http.StatusNotFound, "unknown_sale")
	store(http.MethodPut, boots, bootsJSON(opened, "Boots", "95.00", "")).is(t, http.StatusCreated, "")
	store(http.MethodGet, "/api/sales", "").has(t, "sales.#.[id,owner]", `[["boots","store"]]`)
	outlet(http.MethodGet, "/api/sales", "").has(t, "sales", "[]")
	n.operate(0, "the shop with the token store", "sale", "show", "boots")
	n.operate(0, "80.00 for s, 95.00 for xl", "sale", "show", "boots")
	for _, call := range [][3]string{
		{http.MethodGet, "", ""}, {http.MethodPut, "", bootsJSON(opened, "Stolen", "1", "")}, {http.MethodDelete, "", ""},
		{http.MethodPost, "/pause", ""}, {http.MethodPost, "/restock", `{"total": 9}`}, {http.MethodPost, "/extend", `{"ends_at": "now"}`},
	} {
		outlet(call[0], boots+call[1], call[2]).is(t, http.StatusForbidden, "denied")
		store(call[0], "/api/sales/drop"+call[1], call[2]).is(t, http.StatusForbidden, "denied")
	}
	store(http.MethodPut, "/api/sales/lobby", bootsJSON(opened, "Boots", "95", "")).is(t, http.StatusForbidden, "denied")
	challenge := `, "room": {"challenge": {"provider": "turnstile", "site_key": "key", "secret": "secret", "script_url": "https://shop.example/x.js"}}`
	wantDetail(t, store(http.MethodPut, "/api/sales/scripted", bootsJSON(opened, "Boots", "95", challenge)).is(t, http.StatusForbidden, "denied"), "script_url")
	outlet(http.MethodPost, boots+"/checkouts/1/cancel", "").is(t, http.StatusForbidden, "denied")

	n.awaitState("boots", "open")
	buy := func(buyer string) answer {
		return n.purchase("boots", n.token("boots", buyer, "xl"), `{"quantity": 2}`)
	}
	first := buy("17").has(t, "total", "190.00").get("id")
	store(http.MethodPut, boots, bootsJSON(opened, "Winter boots", "120.00", `, "image": "/boots.jpg", "url": "https://shop.example/boots"`)).
		has(t, "terms.[title,image,url]", `["Winter boots","/boots.jpg","https://shop.example/boots"]`)
	buy("18").has(t, "total", "240.00")
	n.request(http.MethodGet, "/_flash/sales/boots/orders/"+first, "").has(t, "total", "190.00")
	store(http.MethodPost, boots+"/restock", `{"total": 1, "variant": "xl"}`).is(t, http.StatusConflict, "conflict").has(t, "least", "4")

	// The cart has the shop's own sale, the file's, and lines that no sale could have.
	sneaker := n.orderOf("17")
	const lines = `{"sku": "B-XL", "quantity": "2.000"}, {"sku": "SNK", "quantity": 1}, {"sku": "cheese", "quantity": 0.25}, {"sku": null, "quantity": 1}`
	cart := func(more string) string { return `{"buyer_id": 17, "items": [` + lines + `]` + more + `}` }
	want := fmt.Sprintf(`[[%q,"95.00"],[%q,"199.00"]]`, first, sneaker)
	store(http.MethodPut, "/api/checkouts/1001", cart(`, "dry_run": true`)).has(t, "orders.#.[id,unit_price]", want)
	store(http.MethodPost, "/api/checkouts/1001/paid", "").is(t, http.StatusNotFound, "unknown_checkout")
	wantDetail(t, store(http.MethodPut, "/api/checkouts/1001", cart(`, "dry_run": "true"`)).is(t, http.StatusBadRequest, "bad_request"), "dry_run")
	store(http.MethodPut, "/api/checkouts/1001", cart("")).has(t, "orders.#.[id,unit_price]", want)
	store(http.MethodGet, boots, "").has(t, "variants.1.[claimed,paid]", "[2,0]")
	store(http.MethodPut, "/api/checkouts/1002", `{"items": [{"sku": "cheese", "quantity": 1}]}`).has(t, "orders", "[]")
	store(http.MethodPut, "/api/checkouts/1002", `{"buyer_id": 19, "items": [{"sku": "cheese", "quantity": 1, "guarded": true}]}`).
		is(t, http.StatusConflict, "not_reserved").has(t, "sku", "cheese")
	store(http.MethodPost, "/api/checkouts/1001/paid", "").has(t, "orders.#.state", `["paid","paid"]`)
	for range 2 {
		store(http.MethodPost, "/api/checkouts/1001/refund", `{"id": 7, "items": [{"sku": "B-XL", "quantity": 1}, {"sku": "", "quantity": 0.5}]}`).
			has(t, "orders.#.refunded", "[1,0]")
	}
	store(http.MethodGet, boots, "").has(t, "variants.1.[claimed,paid,remaining]", "[0,1,1]")
	n.operate(0, "1 refunded", "orders", "list", "boots")

	n.operate(0, "ended", "sale", "extend", "boots", "--ends-at", "now")
	n.awaitState("boots", "ended")
	end := store(http.MethodGet, boots, "").get("terms.ends_at")
	store(http.MethodPost, boots+"/extend", `{"ends_at": "now"}`).has(t, "terms.ends_at", end)
	wantDetail(t, store(http.MethodDelete, boots, "").is(t, http.StatusConflict, "conflict"), "has orders")
	n.operate(0, "", "sale", "audit", "boots")
}

func TestOnlyASaleThatIsNotOpenAndHasNoOrderIsDeleted(t *testing.T) {
	t.Parallel()
	n, store, _ := startWithShops(newEmbeddedSite(t))
	const boots = "/api/sales/boots"
	gone := func() {
		t.Helper()
		store(http.MethodGet, boots, "").is(t, http.StatusNotFound, "unknown_sale")
		n.awaitState("boots", "")
	}
	store(http.MethodPut, boots, bootsJSON(time.Now().Add(time.Hour), "Boots", "95", `, "room": true`)).is(t, http.StatusCreated, "")
	n.awaitState("boots", "upcoming")
	n.request(http.MethodPost, "/_flash/rooms/boots/place", `{"variant": "s"}`, buyerHeader, "bob").has(t, "state", "before_draw")
	n.operate(1, "sale delete boots", "sale", "extend", "boots", "--ends-at", "now")
	n.operate(0, "is deleted", "sale", "delete", "boots")
	gone()

	store(http.MethodPut, boots, bootsJSON(time.Now().Add(time.Second), "Boots", "95", `, "room": true`)).is(t, http.StatusCreated, "")
	n.awaitState("boots", "open")
	wantDetail(t, store(http.MethodDelete, boots, "").is(t, http.StatusConflict, "conflict"), "is open")
	store(http.MethodPost, boots+"/extend", `{"ends_at": "now"}`).is(t, http.StatusOK, "")
	store(http.MethodDelete, boots, "").is(t, http.StatusNoContent, "")
	gone()

	// Gateways still know that draw and its pass.
	again := store(http.MethodPut, boots, bootsJSON(time.Now().Add(time.Hour), "Boots", "95", `, "room": true`))
	wantDetail(t, again.is(t, http.StatusConflict, "conflict"), "draw has been held")
}
