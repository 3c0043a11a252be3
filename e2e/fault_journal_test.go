package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"flashgate/internal/testkit"
)

const journalOrders = "flashgate_journal_orders"

func (n *node) awaitMetric(series string, want float64) {
	n.site.t.Helper()
	testkit.Eventually(n.site.t, fmt.Sprint(series, " is ", want), func() bool { return n.metric(series) == want })
}

func (n *node) journalFiles() []string {
	files, _ := filepath.Glob(filepath.Join(n.dataDir(), "journal-*.db"))
	return files
}

// startAs runs a node with some of the roles.
func (s *site) startAs(roles string) *node {
	s.t.Helper()
	n := s.newNode()
	n.Roles = roles
	return n.start()
}

// sellerWithoutWorker opens the sale "drop", and returns a node that sells it and the worker, which is stopped.
func (s *site) sellerWithoutWorker(stock int) (seller, worker *node) {
	s.t.Helper()
	s.Sales = []string{saleYAML("drop", stock)}
	seller, worker = s.startAs("gateway,backend"), s.startAs("worker")
	seller.awaitState("drop", "open")
	db := s.sqlite()
	testkit.Eventually(s.t, "the journal is listed", func() bool { return count(s.t, db, "SELECT COUNT(*) FROM flashgate_journals") == 1 })
	worker.stop()
	return seller, worker
}

func TestWhicheverBackendShowsAnOrderKeepsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	maker, worker := s.sellerWithoutWorker(5)
	repeated := maker.token("drop", "ann", "")
	maker.purchase("drop", repeated, "").is(t, http.StatusAccepted, "")
	lookedUp := maker.orderOf("bob")
	maker.orderOf("cat")
	maker.orderOf("never shown by the other")

	other := s.startAs("gateway,backend")
	other.awaitState("drop", "open")
	for range 3 {
		other.purchase("drop", repeated, "").is(t, http.StatusOK, "")
		other.request(http.MethodGet, "/_flash/sales/drop/orders/"+lookedUp, "").has(t, "state", "queued")
		other.request(http.MethodGet, "/_flash/sales/drop/orders", "", buyerHeader, "cat").has(t, "orders.#", "1")
	}
	other.awaitMetric(journalOrders, 3)
	if writes := other.metric("flashgate_journal_seconds_count"); writes != 3 {
		t.Errorf("three orders were written %v times", writes)
	}

	// The maker's disk is gone, and an operator has said so.
	maker.Kill()
	if _, err := s.sqlite().Exec("DELETE FROM flashgate_journals"); err != nil {
		t.Fatal(err)
	}
	s.redis.Do(t, "flushall")
	worker.start().awaitAdmin("drop", "[state,remaining,recovery.salvaged]", `["open",2,3]`)
	other.awaitMetric(journalOrders, 0)
}

func TestAPlannedStopLeavesNoJournalOrSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Extra = "shutdown: {timeout: 1s}"
	seller, worker := s.sellerWithoutWorker(5)
	seller.orderOf("ann")
	seller.Signal(syscall.SIGTERM)
	if code := seller.ExitCode(t); code != 1 || !strings.Contains(seller.Output(), "1 accepted orders are not known to be stored; keep "+seller.dataDir()) {
		t.Fatalf("with an order left, the node exited with %d", code)
	}

	// The next stop waits for a worker that comes late.
	s.Extra = ""
	seller.start().awaitState("drop", "open")
	seller.orderOf("bob")
	seller.Signal(syscall.SIGTERM)
	seller.awaitLog(`"stopping"`, 1)
	worker.start()
	db := s.sqlite()
	if code := seller.ExitCode(t); code != 0 || count(t, db, "SELECT COUNT(*) FROM flashgate_orders") != 2 {
		t.Fatalf("the node exited with %d before both orders were stored", code)
	}
	if listed := count(t, db, "SELECT COUNT(*) FROM flashgate_journals WHERE retired_at IS NULL"); listed > 0 || len(seller.journalFiles()) > 0 {
		t.Errorf("%d journals are still listed, and the folder has %v", listed, seller.journalFiles())
	}
	s.redis.Do(t, "flushall")
	worker.awaitAdmin("drop", "[epoch,state,remaining,recovery.silent]", `[2,"open",3]`)
}

func TestProcessesShareAFolderAndAdoptWhatOneLeaves(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first, worker := s.sellerWithoutWorker(5)
	second := s.newNode()
	second.Roles, second.Extra = "gateway,backend", fmt.Sprintf("data_dir: %q", first.dataDir())
	second.start().awaitState("drop", "open")
	first.orderOf("ann")
	first.orderOf("bob")
	second.orderOf("cat")
	first.awaitMetric(journalOrders, 2)
	second.awaitMetric(journalOrders, 1)

	first.Kill()
	s.redis.Restart(t)
	second.awaitMetric(journalOrders, 3)
	worker.start().awaitAdmin("drop", "[state,remaining,recovery.salvaged,recovery.silent]", `["open",2,3]`)
	testkit.Eventually(t, "the adopted journal is deleted", func() bool { return len(first.journalFiles()) == 1 })
}

func TestARehearsalsOrdersLeaveTheJournalAndJoinNoRealSale(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Orders = ", rate: 1/1h"
	seller, worker := s.startAs("gateway,backend"), s.startAs("worker")
	declareDrop(worker, 3, `"rehearsal": true,`)
	seller.awaitState("drop", "open")
	for _, buyer := range []string{"ann", "bob", "cat"} {
		seller.purchase("drop", seller.rehearsalToken(buyer), "").is(t, http.StatusAccepted, "")
	}
	seller.Kill()
	worker.admin(http.MethodDelete, "/api/sales/drop", "").is(t, http.StatusNoContent, "")
	declareDrop(worker, 3, "")

	seller.start().awaitLog("handed them in", 1)
	testkit.Eventually(t, "the old journal is deleted", func() bool { return len(seller.journalFiles()) == 1 })
	worker.admin(http.MethodGet, "/api/sales/drop", "").has(t, "[state,epoch,remaining]", `["open",2,3]`)
}
