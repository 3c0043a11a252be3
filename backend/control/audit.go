package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const maxMismatches = 50

// Audit is the result of checking a sale in both stores.
type Audit struct {
	SaleID   string         `json:"sale_id"`
	OK       bool           `json:"ok"`
	Variants []VariantAudit `json:"variants"`
	// InFlight counts the orders that Redis had and the database did not have yet.
	InFlight   int64    `json:"in_flight"`
	Mismatches []string `json:"mismatches"` // the first 50
	Notes      []string `json:"notes"`

	erasureKey sale.ErasureKey
}

// VariantAudit sets one variant's two balances side by side. Redis is nil when Redis does not have the sale.
type VariantAudit struct {
	ID       string   `json:"id"`
	Database Balance  `json:"database"`
	Redis    *Balance `json:"redis"`
}

// Balance is right when total = remaining + live.
type Balance struct {
	Total     int64 `json:"total"`
	Remaining int64 `json:"remaining"`
	Live      int64 `json:"live"`
}

func (a *Audit) mismatch(format string, args ...any) {
	a.OK = false
	if len(a.Mismatches) < maxMismatches {
		a.Mismatches = append(a.Mismatches, fmt.Sprintf(format, args...))
	}
}

func (a *Audit) checkBalance(store, variant string, b Balance) {
	if b.Total != b.Remaining+b.Live || b.Remaining < 0 {
		a.mismatch("%s%s: total %d is not remaining %d + %d units in live orders", store, ofVariant(variant), b.Total, b.Remaining, b.Live)
	}
}

func ofVariant(id string) string {
	if id == "" {
		return ""
	}
	return ", variant " + id
}

// Audit checks a sale without holding it up. Each store is checked as of one moment, and the two are compared
// order by order in a way that orders in flight cannot upset.
func (c *Control) Audit(ctx context.Context, id string) (*Audit, error) {
	before, err := c.Sale(ctx, id)
	if err != nil {
		return nil, err
	}
	audit := &Audit{SaleID: id, OK: true, Variants: []VariantAudit{}, Mismatches: []string{}, Notes: []string{}}
	if audit.erasureKey, err = c.Ledger.ErasureKey(ctx); err != nil {
		return nil, err
	}
	if err := c.auditDatabase(ctx, audit, &before); err != nil {
		return nil, err
	}
	if c.Archived(before.Head) {
		audit.Notes = append(audit.Notes, "The sale is archived, so only the database was checked.")
		return audit, nil
	}
	status, err := c.Stock.Sale(id).Status(ctx)
	if errors.Is(err, stock.ErrMissing) {
		audit.mismatch("Redis does not have the sale; `flashgate sale show %s` says whether a worker is recovering it", id)
		return audit, nil
	} else if err != nil {
		return nil, err
	}
	if err := errors.Join(c.auditRedis(ctx, audit, status), c.auditRowsInRedis(ctx, audit)); err != nil {
		return nil, err
	}

	after, err := c.Sale(ctx, id)
	if err != nil {
		return nil, err
	}
	if after.Epoch != before.Epoch {
		return nil, reply.New(reply.Conflict, "The sale was recovered during the audit. Run the audit again.")
	}
	if cause := cmp.Or(after.Stopped, status.Stopped); cause.NeedsOperator() {
		audit.mismatch("the sale is stopped: %s; run `flashgate sale recover %s`", cause.Describe(), id)
	} else if cause != "" {
		audit.mismatch("the sale is being recovered: %s", cause.Describe())
	}
	if before.Revision != after.Revision || status.Revision != after.Revision {
		audit.Notes = append(audit.Notes, "The sale's terms were changing, so the two totals were not compared.")
		return audit, nil
	}
	audit.compareTotals(&after)
	return audit, nil
}

func (c *Control) auditDatabase(ctx context.Context, audit *Audit, stored *ledger.Sale) error {
	balances, err := c.Ledger.Balances(ctx, stored.ID)
	if err != nil {
		return err
	}
	byVariant := map[string]Balance{}
	for _, b := range balances {
		byVariant[b.Variant] = Balance{Total: b.Total, Remaining: b.Remaining, Live: b.Live}
	}
	for _, variant := range stored.Terms.Variants {
		audit.Variants = append(audit.Variants, VariantAudit{ID: variant.ID, Database: byVariant[variant.ID]})
		audit.checkBalance("database", variant.ID, byVariant[variant.ID])
	}
	over, err := c.Ledger.BuyersOver(ctx, stored.ID, stored.Terms.PerBuyer, maxMismatches)
	for buyer, units := range over {
		audit.mismatch("database: buyer %q holds %d units, and the allowance is %d", buyer, units, stored.Terms.PerBuyer)
	}
	households, householdsErr := c.Ledger.HouseholdsOver(ctx, &stored.Terms)
	for order, units := range households {
		audit.mismatch("database: the household of order %s holds %d units, and per_household is %d", order, units, stored.Terms.PerHousehold)
	}
	return errors.Join(err, householdsErr)
}

func (a *Audit) compareTotals(stored *ledger.Sale) {
	for i, variant := range a.Variants {
		total := stored.Terms.Variants[i].Stock
		if variant.Database.Total != total {
			a.mismatch("database%s: the total is %d, and the sale's terms say %d", ofVariant(variant.ID), variant.Database.Total, total)
		}
		if variant.Redis == nil || variant.Redis.Total != total {
			a.mismatch("Redis%s: the total is not the %d that the sale's terms say", ofVariant(variant.ID), total)
		}
	}
}
