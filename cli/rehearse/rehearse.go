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
	"flashgate/tier"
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
	Admin        *client.Client
	Gateways     []string // as in Crowd
	TLS          *tls.Config
	Socket, Host string // as in Crowd
	Secrets      []string
	// TrustsCrowd says that the gateways believe an X-Forwarded-For from this machine.
	TrustsCrowd bool
}

// Plan is the size of a rehearsal.
type Plan struct {
	Buyers, Concurrency int
	Stock               int64
	Progress            func(done int) // as in Crowd

	// With a Room, or with Scripts, Buyers is the number of people, who come on top of the other groups.
	Room    bool
	Scripts int
	// Leavers close their tabs in a room. The draw waits a whole grace for them.
	Leavers int
	// Grace is the room's, or 0 for the default.
	Grace time.Duration
	// Scalper is a number of new accounts, which come to a draw with tiers and get NewChances there.
	Scalper    int
	NewChances tier.Chances
	// Announce, unless nil, is told what a rehearsal with a room is waiting for.
	Announce func(phase string)
}

// HasGroups reports whether the crowd is people and scripts, who are all there at once.
func (p Plan) HasGroups() bool { return p.Room || p.Scripts > 0 || p.Scalper > 0 }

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
	Scripts  int                     `json:"scripts,omitempty"`
	Groups   []Share                 `json:"groups,omitempty"`
	Room     *RoomReport             `json:"room,omitempty"`
	Scalper  int                     `json:"scalper,omitempty"`
	Tiers    []TierShare             `json:"tiers,omitempty"`
}

// Steps lists the report's steps in their order.
func (r *Report) Steps() []Step {
	if r.Room != nil || r.Tiers != nil {
		return roomSteps
	}
	return plainSteps
}

func (r *Report) add(checks []Check) {
	r.Checks = append(r.Checks, checks...)
	r.OK = !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Breaches > 0 })
}

// Run creates a throwaway sale, sends a crowd at it, judges the result and deletes the sale, also when ctx ends.
// If only the deletion fails, it returns both a report and an error.
func Run(ctx context.Context, stage Stage, plan Plan) (report *Report, err error) {
	id := "rehearsal-" + randomName()
	now := time.Now().UTC()
	terms := client.Terms{
		Title: "Rehearsal", Price: "1.00", Currency: "XTS", Stock: &plan.Stock, PerBuyer: perBuyer, Rehearsal: true,
		StartsAt: now.Add(-lifetime), EndsAt: now.Add(lifetime),
		RatePerIP: "off", // the whole crowd has one address
	}
	if plan.HasGroups() {
		terms.StartsAt = now.Add(lifetime / 2) // brought forward once the crowd is ready
	}
	if plan.Room || plan.Scalper > 0 {
		terms.Room = plan.roomTerms(stage.TrustsCrowd)
	}
	if plan.Scalper > 0 {
		terms.Tiers, terms.Room.Capacity = plan.tiers(), 0
	}
	// Creation is not interrupted, or the deletion could overtake it.
	creating, cancel := uninterrupted(ctx)
	defer cancel()
	created, err := stage.Admin.Declare(creating, id, terms)
	if err != nil {
		if client.Refused(err, reply.Unavailable) {
			_ = stage.discard(ctx, id) // it may exist in part
		}
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.discard(ctx, id)) }()

	signer := token.NewSigner(stage.Secrets)
	crowd := Crowd{
		Gateways: stage.Gateways, TLS: stage.TLS, Socket: stage.Socket, Host: stage.Host, SaleID: id, Name: "rehearsal",
		Buyers: plan.Buyers, Concurrency: plan.Concurrency, Progress: plan.Progress,
		Identify: func(header http.Header, buyer string) {
			credential, _ := signer.Issue(nil, token.RehearsalScope(id), token.Grant{Buyer: buyer, ExpiresAt: created.Terms.EndsAt})
			header.Set(token.RehearsalHeader, string(credential))
		},
	}
	if plan.Scalper > 0 {
		return stage.rehearseTiers(ctx, plan, crowd, created)
	}
	if plan.Room {
		return stage.rehearseRoom(ctx, plan, crowd, created)
	}
	if plan.Scripts > 0 {
		return stage.rehearseRace(ctx, plan, crowd, created)
	}
	record, err := Send(ctx, crowd)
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

// startIn moves a sale's start, and returns it by this machine's clock. The sale's own times are by Redis's.
func (s Stage) startIn(ctx context.Context, sale client.Sale, wait time.Duration) (time.Time, error) {
	shown, err := s.Admin.Sale(ctx, sale.ID)
	if err != nil {
		return time.Time{}, err
	}
	sale.Terms.StartsAt = shown.Now.Add(wait)
	// An edit is not interrupted, or it could overtake the deletion and make the sale again.
	editing, cancel := uninterrupted(ctx)
	defer cancel()
	if shown, err = s.Admin.Declare(editing, sale.ID, sale.Terms); err != nil {
		return time.Time{}, err
	}
	return time.Now().Add(shown.Terms.StartsAt.Sub(shown.Now)), nil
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
		Latency: map[Step]Latency{}, Stored: len(kept.orders),
	}
	for step := range record.Outcomes {
		report.Latency[step] = record.Latency(step)
	}
	report.add(judge(record, kept))
	return report
}
