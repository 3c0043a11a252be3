package control_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"flashgate/backend/backendtest"
	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
	"flashgate/internal/testkit"
)

const saleID = backendtest.SaleID

var ctx = context.Background()

type rig struct{ *backendtest.Rig }

func eachDatabase(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	testkit.EachDatabase(t, func(t *testing.T, database *testkit.Database) { test(t, rig{backendtest.New(t, database)}) })
}

func (r rig) relay() {
	r.T.Helper()
	for more := true; more; {
		var err error
		more, err = r.Relay(ctx)
		r.Must(err)
	}
}

func (r rig) stored() ledger.Sale {
	r.T.Helper()
	found, err := r.Sale(ctx, saleID)
	r.Must(err)
	return found
}

// reconcile is one round of a worker's comparison.
func (r rig) reconcile() {
	r.T.Helper()
	stamp, err := r.Stock.Sale(saleID).Stamp(ctx)
	r.Must(err)
	_, err = r.Reconcile(ctx, r.stored().Head, stamp)
	r.Must(err)
}

// mend is a worker's pass over the sale, after a comparison.
func (r rig) mend() {
	r.T.Helper()
	r.reconcile()
	call, err := r.CallJournals(ctx, []string{saleID})
	r.Must(err)
	r.Must(r.Mend(ctx, saleID, call))
}

func (r rig) expectStopped(want sale.Cause) {
	r.T.Helper()
	if got := r.stored().Stopped; got != want {
		r.T.Fatalf("the sale is stopped for %q, want %q", got, want)
	}
}

func (r rig) redis(command ...any) {
	r.T.Helper()
	r.Must(r.Redis.Client.Do(ctx, command...).Err())
}

func (r rig) expectOutcome(buyer string, want stock.Outcome) {
	r.T.Helper()
	if _, got, err := r.Try(buyer, "", 1); err != nil || got != want {
		r.T.Fatalf("%q met outcome %d and error %v, want outcome %d", buyer, got, err, want)
	}
}

func (r rig) expectRefusal(err error, code reply.Code, words string) {
	r.T.Helper()
	if problem, ok := errors.AsType[*reply.Problem](err); !ok || problem.Code != code || !strings.Contains(problem.Detail, words) {
		r.T.Fatalf("got %v, want %s with %q", err, code, words)
	}
}
