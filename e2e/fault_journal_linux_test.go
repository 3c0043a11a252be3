package e2e

import (
	"net/http"
	"testing"

	"golang.org/x/sys/unix"
)

// limitFiles makes each write past that many bytes of a file fail, as on a full disk.
func (n *node) limitFiles(bytes uint64) {
	n.site.t.Helper()
	if err := unix.Prlimit(n.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
		n.site.t.Fatal(err)
	}
}

func TestAFullDiskShowsNoOrderAndTheTokenFindsItLater(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	seller, worker := s.sellerWithoutWorker(5)
	earlier, ann, bob := seller.token("drop", "eve", ""), seller.askToken("drop", "ann", ""), seller.token("drop", "bob", "")
	seller.purchase("drop", earlier, "").is(t, http.StatusAccepted, "")

	seller.limitFiles(1)
	for range 2 {
		seller.purchase("drop", ann.get("token"), "").is(t, http.StatusServiceUnavailable, "unavailable")
		seller.request(http.MethodGet, ann.get("order_url"), "").is(t, http.StatusServiceUnavailable, "unavailable")
		seller.request(http.MethodGet, "/_flash/sales/drop/orders", "", buyerHeader, "ann").is(t, http.StatusServiceUnavailable, "unavailable")
	}
	seller.purchase("drop", earlier, "").is(t, http.StatusOK, "")
	seller.awaitLog("the journal cannot take the order", 1)
	seller.awaitMetric("flashgate_journal_failures_total", 6)

	seller.limitFiles(unix.RLIM_INFINITY)
	seller.purchase("drop", ann.get("token"), "").is(t, http.StatusOK, "")

	// An order that is stored needs no journal, so the disk need not come back for it.
	seller.limitFiles(1)
	seller.purchase("drop", bob, "").is(t, http.StatusServiceUnavailable, "unavailable")
	worker.start().awaitAdmin("drop", "[backlog,orders.confirmed]", "[0,3]")
	seller.purchase("drop", bob, "").is(t, http.StatusOK, "")
}
