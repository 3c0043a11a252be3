package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

const manualsShop = `
import assert from "node:assert/strict";
const orderOf = (number, customerId, ...lines) => ({number, customerId, lines});
const socks = {sku: "SOCKS", quantity: 3}, sneakers = (quantity) => ({sku: "SNK", quantity});

const guests = orderOf(1, undefined, socks);
await claim(guests);
assert.equal(await paid(guests), true);
await assert.rejects(claim(orderOf(2, "cat", socks, sneakers(1))), /only with a reservation/);

const first = orderOf("#3/a", "ann", sneakers(2)), second = {...orderOf(4, "ann", socks, sneakers(2)), earlierNumber: "#3/a"};
await claim(first);
await claim(second);
assert.equal(await paid(first), false);
await cancel(first);
assert.equal(await paid(second), true);
await refund(second, 1, [socks, sneakers(1)]);

const unpaid = orderOf(5, "bob", sneakers(1));
await claim(unpaid);
await cancel(unpaid);
assert.equal(await paid(unpaid), false);
`

func TestTheManualsIntegration(t *testing.T) {
	t.Parallel()
	integration := codeBlocks(t, "../docs/checkout.md", "js", 1)[0]
	if lines := strings.Count(integration, "\n"); lines >= 30 {
		t.Errorf("the integration has %d lines", lines)
	}
	n, store, _ := startWithShops(newEmbeddedSite(t))
	n.purchase("drop", n.token("drop", "ann", ""), `{"quantity": 2}`).is(t, http.StatusAccepted, "")
	n.orderOf("bob")

	shop := exec.Command(testkit.Program(t, "nodejs", "node"), "--input-type=module", "--eval", integration+manualsShop)
	shop.Env = append(os.Environ(), "FLASHGATE_ADMIN_URL=http://"+n.AdminAddress, "FLASHGATE_SHOP_TOKEN="+storeToken)
	if output, err := shop.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	store(http.MethodPost, "/api/checkouts/4/paid", "").has(t, "orders.#.[state,refunded]", `[["paid",1]]`)
	n.admin(http.MethodGet, "/api/sales/drop", "").has(t, "remaining", "2")
}
