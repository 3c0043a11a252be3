package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// startWithParkedOrders has the sales "drop" and "other". Each order is by buyer-N, in that order, and is parked
// because the shop is down.
func startWithParkedOrders(t *testing.T, orders int) (_ *node, shopIsUp *atomic.Bool) {
	shopIsUp = new(atomic.Bool)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !shopIsUp.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(hook.Close)
	s := newSite(t)
	s.Sales = []string{saleYAML("drop", orders), saleYAML("other", 1)}
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%s, attempts: 1}", hook.URL, base64.StdEncoding.EncodeToString([]byte(secret)))
	n := s.start()
	n.awaitState("drop", "open")
	for i := range orders {
		if i == orders-1 { // so that no other order has its millisecond
			n.awaitAdmin("drop", "parked", strconv.Itoa(i))
		}
		n.buy("drop", fmt.Sprint("buyer-", i)).is(t, http.StatusAccepted, "")
	}
	n.awaitAdmin("drop", "parked", strconv.Itoa(orders))
	return n, shopIsUp
}

func TestOrdersAreFoundByBuyerAndByWhatThePageShows(t *testing.T) {
	t.Parallel()
	n, _ := startWithParkedOrders(t, 12)
	find := func(query string) answer { return n.admin(http.MethodGet, "/api/sales/drop/orders?"+query, "") }
	id := find("buyer=buyer-1").is(t, http.StatusOK, "").get("orders.0.id")
	for _, query := range []string{
		"buyer=buyer-1", "buyer=buyer-1&state=parked&sort=newest", "id=" + id[:9], "id=" + url.QueryEscape("Order "+strings.ToUpper(id[:12])+"…"),
		"id=" + url.QueryEscape("It's yours!\nSneaker × 1\n订单号"+id+"\nFind my order"),
	} {
		if got := find(query); got.get("orders.#.buyer_id") != `["buyer-1"]` {
			t.Errorf("%s finds %s", query, got)
		}
	}
	for _, query := range []string{"id=sneakers", "buyer=%00", "buyer=%ff", "sort=up"} {
		find(query).is(t, http.StatusBadRequest, "bad_request")
	}
	if got := n.admin(http.MethodGet, "/api/sales/other/orders?id="+id, ""); got.get("orders.#") != "0" {
		t.Errorf("another sale has %s", got)
	}
	for flags, want := range map[string]string{"--buyer buyer-3": "buyer-3", "--newest --limit 1": "buyer-11", "--id " + id[:9]: "buyer-1 "} {
		out, _, _ := run(t, append([]string{"orders", "list", "drop", "-c", n.ConfigPath}, strings.Fields(flags)...)...)
		if strings.Count(out, "buyer-") != 1 || !strings.Contains(out, want) {
			t.Errorf("%s prints %s", flags, out)
		}
	}
	fromCommand, _, _ := run(t, "orders", "export", "drop", "--bom", "--newest", "-c", n.ConfigPath)
	if got := n.admin(http.MethodGet, "/api/sales/drop/export?sort=newest", ""); got.Body != fromCommand || strings.Count(got.Body, "\n") != 13 {
		t.Errorf("the API exports %s\nand the command %s", got, fromCommand)
	}
}

func TestAllParkedOrdersAreRetriedOrCancelledAtOnce(t *testing.T) {
	t.Parallel()
	const orders = 120
	n, shopIsUp := startWithParkedOrders(t, orders)
	command := func(want string, arguments ...string) {
		t.Helper()
		if out, errOut, _ := run(t, append(arguments, "-c", n.ConfigPath)...); !strings.Contains(out+errOut, want) {
			t.Fatalf("%s prints %s%s", arguments, out, errOut)
		}
	}
	command("sent again: 120.", "orders", "retry", "drop", "--all")
	n.awaitAdmin("drop", "parked", "120")

	paid := n.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.0.id")
	command("is paid", "orders", "paid", "drop", paid)
	command("name the sale and no order", "orders", "cancel", "drop", paid, "--parked")
	send(http.MethodPost, "http://"+n.AdminAddress+"/api/sales/drop/cancel-parked", "", "Authorization", "Bearer "+paymentToken).is(t, http.StatusForbidden, "denied")
	shopIsUp.Store(true)
	command("cancelled: 119. Left alone, since they are paid or closed: 1.", "orders", "cancel", "drop", "--parked")
	n.awaitAdmin("drop", "remaining", "119")
	n.awaitAdmin("drop", "parked", "1")
	if got := n.admin(http.MethodPost, "/api/sales/drop/retry", ""); got.get("retried") != "1" {
		t.Errorf("got %s", got)
	}
	n.awaitAdmin("drop", "parked", "0")
	n.admin(http.MethodPost, "/api/sales/nothing/retry", "").is(t, http.StatusNotFound, "unknown_sale")
}
