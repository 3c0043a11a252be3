package control

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Step is what declaring one sale or series would do. Several are applied together.
type Step struct {
	// Before is nil for a new sale or series.
	Before *sale.Terms
	// Declared are the terms as they were given. Wanted are the same with any restock or extension that they merely
	// predate, and After is as much of that as the sale can take.
	Declared, Wanted, After *sale.Terms
	Opened, Archived        bool

	sale   *ledger.Sale
	series *ledger.Series
}

// PlanNew is the step that creates a sale or a series.
func PlanNew(terms sale.Terms) Step { return Step{Declared: &terms, Wanted: &terms, After: &terms} }

// PlanSeriesEdit is the step that gives a series new terms.
func PlanSeriesEdit(stored *ledger.Series, terms sale.Terms) Step {
	step := PlanNew(terms)
	step.Before, step.series = &stored.Terms, stored
	return step
}

// PlanEdit is the step that gives a sale new terms, as far as Declare would.
func (c *Control) PlanEdit(stored *ledger.Sale, terms sale.Terms) Step {
	terms.Rehearsal = stored.Terms.Rehearsal
	step := Step{Before: &stored.Terms, Declared: &terms, Wanted: new(edited(stored, terms)), sale: stored}
	step.Opened, step.Archived = !c.Now().Before(stored.Terms.StartsAt), c.Archived(stored.Head)
	switch {
	case step.Archived:
		step.After = step.Before
	case step.Opened:
		step.After = new(following(stored.Terms, step.Wanted))
	default:
		step.After = step.Wanted
	}
	return step
}

// AsDeclared is a sale's terms without its restocks and extensions. Declaring them changes nothing.
func AsDeclared(stored *ledger.Sale) sale.Terms {
	if stored.DeclaredTerms == nil {
		return stored.Terms
	}
	return withStockAndEnd(stored.Terms, stored.DeclaredTerms)
}

// DigestOfSteps is the same for two plans only if they lead from the same terms to the same terms.
func DigestOfSteps(steps []Step) string {
	sum := sha256.New()
	for _, step := range steps {
		if step.Before != nil {
			fmt.Fprint(sum, digestOf(*step.Before))
		}
		fmt.Fprintln(sum, digestOf(*step.After))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// RefuseIfTooMany refuses steps that would make more sales live than flashgate keeps.
func (c *Control) RefuseIfTooMany(ctx context.Context, steps []Step) error {
	more := moreLive(steps)
	if more <= 0 {
		return nil
	}
	live, err := c.Ledger.CountLive(ctx)
	if err == nil && live+more > sale.MaxSales {
		return reply.Newf(reply.Conflict, "This adds %d sales to the %d that are live, and flashgate keeps %d. "+
			"Leave the latest out for now: a sale makes room three days after it ends.", more, live, sale.MaxSales)
	}
	return err
}

func moreLive(steps []Step) (more int) {
	live := func(terms *sale.Terms) int {
		switch {
		case terms == nil:
			return 0
		case terms.Repeat != nil:
			return terms.Repeat.LiveDates()
		default:
			return 1
		}
	}
	for _, step := range steps {
		more += live(step.After) - live(step.Before)
	}
	return more
}

// Apply takes all steps in one transaction, or none. It fails with ledger.ErrStale if a sale is no longer as its step found it.
//
// Redis gets no new terms before the commit, or a sale could sell by terms that the database never has. Yet a sale must not
// open between the commit and its new terms. So each unopened sale is first held: paused in Redis alone, under its old terms.
// After a crash at any point, a worker's comparison gives Redis what the database has, which ends the hold.
func (c *Control) Apply(ctx context.Context, steps []Step) error {
	batch, edits := ledger.Batch{MoreLive: moreLive(steps)}, map[string]*Step{}
	var added []string
	for i := range steps {
		step := &steps[i]
		declared := ledger.Declared{Terms: *step.Declared, Digest: digestOf(*step.Declared)}
		switch {
		case step.sale != nil:
			batch.Edited, edits[step.sale.ID] = append(batch.Edited, step.sale.ID), step
		case step.After.Repeat != nil:
			batch.Series = append(batch.Series, ledger.DeclaredSeries{Declared: declared, Over: step.series})
		default:
			batch.Added, added = append(batch.Added, declared), append(added, step.After.ID)
		}
	}
	var held bool
	batch.Edit = func(locked []ledger.Sale) error {
		for i := range locked {
			if was := edits[locked[i].ID].sale; locked[i].Epoch != was.Epoch || locked[i].Declared != was.Declared ||
				c.Archived(locked[i].Head) || digestOf(locked[i].Terms) != digestOf(was.Terms) {
				return ledger.ErrStale
			}
		}
		held = true
		return ledger.InParallel(ctx, locked, func(ctx context.Context, s *ledger.Sale) error { return c.take(ctx, s, edits[s.ID]) })
	}
	revised, err := c.Ledger.Apply(ctx, batch)
	if err != nil {
		if held {
			c.endHolds(ctx, batch.Edited)
		}
		return err
	}
	if err := errors.Join(c.pushAll(ctx, revised), c.SeedAll(ctx, added)); err != nil {
		return reply.Newf(reply.Unavailable, "All changes are saved in the database, and take effect when Redis has them too: %v.", err)
	}
	return nil
}

// take gives a locked sale the terms of its step.
func (c *Control) take(ctx context.Context, s *ledger.Sale, step *Step) error {
	if !step.Opened {
		if err := refuseHarmToEntries(s, &s.Terms, step.After); err != nil {
			return err
		}
		if err := c.hold(ctx, s); err != nil {
			return err
		}
		redeclare(s, step.Declared, *step.After)
	} else {
		s.Terms = *step.After
	}
	c.advance(s, s.Revision)
	return nil
}

func (c *Control) hold(ctx context.Context, s *ledger.Sale) error {
	if !s.Seeded && s.Stopped == "" {
		return nil
	}
	if err := c.refuseIfInDoubt(ctx, s); err != nil {
		if problem, refused := errors.AsType[*reply.Problem](err); refused {
			return reply.Newf(problem.Code, "Nothing was changed, because of sale %s. %s", s.ID, problem.Detail)
		}
		return err
	}
	c.advance(s, s.Revision)
	paused := *s
	paused.Paused = true
	if err := c.push(ctx, &paused, true); !errors.Is(err, stock.ErrOpened) {
		return err
	}
	return ledger.ErrStale
}

// endHolds does at once what a worker's comparison would do within seconds, so its failure is no loss.
func (c *Control) endHolds(ctx context.Context, ids []string) {
	revised, err := c.Ledger.UpdateAll(ctx, ids, func(locked []ledger.Sale) error {
		stamps, err := c.Stock.Stamps(ctx, ids)
		for i := range locked {
			if s, stamp := &locked[i], stamps[locked[i].ID]; stamp.Epoch == s.Epoch && stamp.Revision > s.Revision {
				c.advance(s, stamp.Revision)
			}
		}
		return err
	})
	if err == nil {
		_ = c.pushAll(ctx, revised)
	}
}

// pushAll gives Redis the committed terms of those sales that it may sell.
func (c *Control) pushAll(ctx context.Context, sales []ledger.Sale) error {
	return ledger.InParallel(ctx, sales, func(ctx context.Context, s *ledger.Sale) error {
		if !s.Seeded || s.Stopped != "" || !s.ExpiresAt.IsZero() {
			return nil
		}
		return c.push(ctx, s, false)
	})
}
