package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

func TestASecondAccountOfAHouseholdIsRefusedAndItsUnitGoesOn(t *testing.T) {
	t.Parallel()
	const address, phone = "mark-of-the-address", "mark-of-the-phone"
	s := newSite(t)
	s.Sales = []string{reservingSale(2, "per_household", "1", "pay_within", "3s")}
	n := s.start()
	n.awaitState("drop", "open")
	claim := func(buyer, marks string) answer {
		return n.asShop(http.MethodPut, "/api/checkouts/"+buyer, fmt.Sprintf(`{"buyer_id": %q, "items": [{"sku": "SNK", "quantity": 1}], "marks": %s}`, buyer, marks))
	}
	both := fmt.Sprintf("[%q, %q, %[1]q]", phone, address)
	n.orderOf("ann")
	claim("ann", both).is(t, http.StatusOK, "")
	refused := n.orderOf("bob")
	claim("bob", `["`+address+`"]`).is(t, http.StatusConflict, "household_limit_reached").has(t, "[sku,reference]", `["SNK"]`)
	claim("ann", "null").is(t, http.StatusOK, "")
	n.asShop(http.MethodPost, "/api/checkouts/ann/paid", "").is(t, http.StatusOK, "")
	n.awaitOrder("drop", refused, "expired")

	n.awaitState("drop", "open")
	n.orderOf("cy")
	claim("cy", `["`+phone+`"]`).is(t, http.StatusConflict, "household_limit_reached")
	claim("cy", `["another"]`).is(t, http.StatusOK, "")
	n.operate(0, "1 per buyer and 1 per household", "sale", "show", "drop")
	n.operate(0, "", "sale", "audit", "drop")

	if len(testkit.FilesWith(t, address, s.folder)) == 0 {
		t.Fatal("the search does not find the mark")
	}
	n.operate(0, "Orders erased: 1.", "buyers", "erase", "ann")
	if left := append(testkit.FilesWith(t, address, s.folder, n.dataDir()), s.redis.KeysWith(t, address)...); len(left) > 0 || strings.Contains(n.Output(), address) {
		t.Errorf("after the erasure the mark is in %v, or in the log", left)
	}
}

func TestPerHouseholdIsAKeyOfFlagsAndImportsUntilTheOpening(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Sales = []string{reservingSale(2, "per_household", "1", "per_buyer", "2")}
	n := s.start()
	n.awaitLog("lower its per_buyer to 1", 1)
	n.operate(0, "is created", "sale", "create", "later", "--from", "drop", "--per-household", "3",
		"--starts-at", "2198-01-01T10:00:00Z", "--ends-at", "2198-01-01T12:00:00Z")
	n.wantSale("later", "terms.per_household", "3")

	sheet := filepath.Join(t.TempDir(), "sales.csv")
	if err := os.WriteFile(sheet, []byte("id,Per household\nlater,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	n.operate(0, "per_household", "sale", "import", sheet, "--yes")
	n.wantSale("later", "terms.per_household", "4")

	s.Sales = []string{reservingSale(2, "per_buyer", "2")}
	n.reload()
	n.awaitLog("the stored terms win", 1)
	n.wantSale("drop", "terms.per_household", "1")
}
