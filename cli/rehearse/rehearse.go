package rehearse

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"flashgate/admin/client"
	"flashgate/internal/reply"
	"flashgate/internal/token"
)

const (
	// lifetime ends a rehearsal's sale, which a worker then deletes even if the command was killed.
	lifetime = time.Hour
	// adminTimeout is for one change, and for a backlog that does not move.
	adminTimeout = time.Minute
	perBuyer     = 1
)

// Stage is the deployment that a rehearsal runs on.
type Stage struct {
	Admin    *client.Client
	Gateways []string // as in Crowd
	TLS      *tls.Config
	Secrets  []string
}

// Plan is the size of a rehearsal.
type Plan struct {
	Buyers, Concurrency int
	Stock               int64
	Progress            func(done int) // as in Crowd
}

// Report is the outcome of a rehearsal that ran to its end.
type Report struct {
	SaleID   string                  `json:"sale_id"`
	OK       bool                    `json:"ok"`
	Buyers   int                     `json:"buyers"`
	Stock    int64                   `json:"stock"`
	Took     time.Duration           `json:"took_ns"`
	Visitors map[Kind]int            `json:"visitors"`
	Outcomes map[Step]map[string]int `json:"outcomes"`
	Latency  map[Step]Latency        `json:"latency"`
	Stored   int                     `json:"orders_stored"`
	Checks   []Check                 `json:"checks"`
}

// Run creates a throwaway sale, sends a crowd at it, judges the result and deletes the sale, also when ctx ends.
// If only the deletion fails, it returns both a report and an error.
func Run(ctx context.Context, stage Stage, plan Plan) (report *Report, err error) {
	id := "rehearsal-" + randomName()
	now := time.Now().UTC()
	// Creation is not interrupted, or the deletion could overtake it.
	creating, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := stage.Admin.Declare(creating, id, client.Terms{
		Title: "Rehearsal", Price: "1.00", Currency: "XTS", Stock: &plan.Stock, PerBuyer: perBuyer, Rehearsal: true,
		StartsAt: now.Add(-lifetime), EndsAt: now.Add(lifetime),
		RatePerIP: "off", // the whole crowd has one address
	})
	if err != nil {
		if client.Refused(err, reply.Unavailable) {
			_ = stage.discard(ctx, id) // it may exist in part
		}
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.discard(ctx, id)) }()

	signer := token.NewSigner(stage.Secrets)
	record, err := Send(ctx, Crowd{
		Gateways: stage.Gateways, TLS: stage.TLS, SaleID: id, Name: "rehearsal",
		Buyers: plan.Buyers, Concurrency: plan.Concurrency, Progress: plan.Progress,
		Identify: func(header http.Header, buyer string) {
			pass, _ := signer.Issue(nil, token.RehearsalScope(id), token.Grant{Buyer: buyer, ExpiresAt: created.Terms.EndsAt})
			header.Set(token.RehearsalHeader, string(pass))
		},
	})
	if err != nil {
		return nil, err
	}
	kept, err := stage.readBooks(ctx, id, plan.Stock)
	if err != nil {
		return nil, err
	}
	return newReport(id, plan, record, kept), nil
}

func randomName() string { return strings.ToLower(rand.Text()[:10]) }

func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), adminTimeout)
}

// LeftBehindError means that a rehearsal could not clean up after itself.
type LeftBehindError struct{ message string }

func (e LeftBehindError) Error() string { return e.message }

func (s Stage) discard(ctx context.Context, id string) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err := s.Admin.Discard(ctx, id); err != nil && !client.Refused(err, reply.UnknownSale) {
		return LeftBehindError{fmt.Sprintf("the sale %s could not be deleted; a worker deletes it when it ends, within the hour: %v", id, err)}
	}
	return nil
}

func (s Stage) readBooks(ctx context.Context, id string, stock int64) (kept books, err error) {
	kept = books{stock: stock, perBuyer: perBuyer, orders: map[string]client.Order{}}
	if err := s.awaitStored(ctx, id); err != nil {
		return kept, err
	}
	if kept.audit, err = s.Admin.Audit(ctx, id); err != nil {
		return kept, err
	}
	return kept, s.Admin.EachPage(ctx, id, client.Query{}, func(orders []client.Order) error {
		for _, order := range orders {
			kept.orders[order.ID] = order
		}
		return nil
	})
}

// awaitStored waits for as long as the backlog shrinks, since orders.rate may pace it.
func (s Stage) awaitStored(ctx context.Context, id string) error {
	least, movedAt := int64(math.MaxInt64), time.Now()
	for {
		shown, err := s.Admin.Sale(ctx, id)
		switch {
		case err != nil:
			return err
		case shown.State == client.Stopped, shown.Backlog != nil && *shown.Backlog == 0:
			return nil
		case shown.Backlog != nil && *shown.Backlog < least:
			least, movedAt = *shown.Backlog, time.Now()
		case time.Since(movedAt) > adminTimeout:
			return fmt.Errorf("no order of the rehearsal has reached the database for %s; the worker's log says why", adminTimeout)
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func newReport(id string, plan Plan, record *Record, kept books) *Report {
	report := &Report{
		SaleID: id, Buyers: plan.Buyers, Stock: plan.Stock, Took: record.Took, Visitors: record.Visitors, Outcomes: record.Outcomes,
		Latency: map[Step]Latency{}, Stored: len(kept.orders), Checks: judge(record, kept),
	}
	for _, step := range Steps {
		report.Latency[step] = record.Latency(step)
	}
	report.OK = !slices.ContainsFunc(report.Checks, func(c Check) bool { return c.Breaches > 0 })
	return report
}
