package control

import (
	"context"
	"strings"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// sequence says which store takes a change first.
type sequence int

const (
	// databaseFirst is the rule: a unit is free in the database before anyone can buy it.
	databaseFirst sequence = iota
	// redisFirst is for a change that takes something away, which only Redis can tell is still there.
	redisFirst
	// redisFirstBeforeOpening also fails if the sale has opened.
	redisFirstBeforeOpening
)

// Condition refuses a change of a sale that is no longer as its caller saw it. It is checked under the sale's lock.
type Condition func(*sale.Terms) error

// RefuseChanged is the answer to a caller whose expectation no longer holds. The text says how things stand now.
func RefuseChanged(format string, args ...any) *reply.Problem {
	return reply.With(reply.Newf(reply.Conflict, "Nothing was changed. "+format, args...), "changed", true)
}

// revise changes a sale in both stores. After a crash between the two, Reconcile finishes or undoes it.
func (c *Control) revise(ctx context.Context, id string, change func(*ledger.Sale) (sequence, error), conditions ...Condition) error {
	if !sale.ValidID(id) {
		return sale.RefuseUnknownSale
	}
	var order sequence
	revised, err := c.Ledger.Update(ctx, id, func(s *ledger.Sale) (err error) {
		if c.Archived(s.Head) {
			return reply.Newf(reply.Conflict, "Sale %s is finished and archived. Start a new sale under a new id.", id)
		}
		for _, holds := range conditions {
			if err := holds(&s.Terms); err != nil {
				return err
			}
		}
		before := s.Terms
		if order, err = change(s); err != nil {
			return err
		}
		if err := refuseHarmToEntries(s, &before, &s.Terms); err != nil {
			return err
		}
		c.advance(s, s.Revision)
		if order == databaseFirst {
			return nil
		}
		if s.Stopped.NeedsOperator() {
			return reply.Newf(reply.Conflict, "Sale %s is stopped. Run `flashgate sale recover %[1]s` first.", id)
		}
		if err := c.refuseIfInDoubt(ctx, s); err != nil {
			return err
		}
		return c.push(ctx, s, order == redisFirstBeforeOpening)
	})
	if err != nil {
		return refusal(err)
	}
	if order != databaseFirst || revised.Stopped != "" {
		return nil
	}
	if err := c.push(ctx, &revised, false); err != nil {
		return reply.Newf(reply.Unavailable, "The change is saved in the database, and takes effect when Redis has it too: %v.", err)
	}
	return nil
}

// advance gives the sale a revision later than after. Revisions are times rather than counts, so that one
// which reached Redis and was then rolled back is never issued again.
func (c *Control) advance(s *ledger.Sale, after int64) {
	s.Revision = max(after+1, c.Now().UnixMilli())
	s.ExpiresAt = time.Time{}
}

func (c *Control) push(ctx context.Context, s *ledger.Sale, beforeOpening bool) error {
	return c.Stock.Sale(s.ID).Revise(ctx, stock.Revision{
		Epoch: s.Epoch, Number: s.Revision, Terms: s.Terms, Paused: s.Paused, BeforeOpening: beforeOpening,
	})
}

// SetPaused pauses or resumes a sale.
func (c *Control) SetPaused(ctx context.Context, id string, paused bool) error {
	return c.revise(ctx, id, func(s *ledger.Sale) (sequence, error) {
		s.Paused = paused
		return databaseFirst, nil
	})
}

// Restock sets the total of one variant, sold units included. The variant is "" for a sale without any.
func (c *Control) Restock(ctx context.Context, id, variant string, total int64, conditions ...Condition) error {
	if total < 0 || total > sale.MaxStock {
		return reply.Newf(reply.BadRequest, "total must be from 0 to %d.", sale.MaxStock)
	}
	return c.revise(ctx, id, func(s *ledger.Sale) (sequence, error) {
		index := s.Terms.VariantIndex(variant)
		if index < 0 {
			return 0, noSuchVariant(&s.Terms)
		}
		lowered := total < s.Terms.Variants[index].Stock
		s.Terms.Variants[index].Stock = total
		if lowered {
			return redisFirst, nil
		}
		return databaseFirst, nil
	}, conditions...)
}

func noSuchVariant(terms *sale.Terms) error {
	if !terms.HasVariants() {
		return reply.Newf(reply.BadRequest, "Sale %s has no variants; leave the variant out.", terms.ID)
	}
	ids := make([]string, len(terms.Variants))
	for i, variant := range terms.Variants {
		ids[i] = variant.ID
	}
	return reply.Newf(reply.BadRequest, "Name one of the variants of sale %s: %.300s.", terms.ID, strings.Join(ids, ", "))
}

// Extend sets the end of a sale, later or earlier. A later end reopens a sale that has ended.
func (c *Control) Extend(ctx context.Context, id string, endsAt time.Time, conditions ...Condition) error {
	return c.revise(ctx, id, func(s *ledger.Sale) (sequence, error) {
		if !endsAt.After(s.Terms.StartsAt) {
			return 0, reply.Newf(reply.BadRequest, "ends_at must be after the sale's start, %s.", s.Terms.StartsAt.Format(time.RFC3339))
		}
		s.Terms.EndsAt = endsAt.UTC().Truncate(time.Millisecond)
		return databaseFirst, nil
	}, conditions...)
}

// End ends a sale now. One that has ended keeps its end.
func (c *Control) End(ctx context.Context, id string, conditions ...Condition) error {
	if stored, err := c.Sale(ctx, id); err != nil || c.Archived(stored.Head) {
		return err
	}
	return c.revise(ctx, id, func(s *ledger.Sale) (sequence, error) {
		now := c.Now().UTC().Truncate(time.Millisecond)
		if !now.After(s.Terms.StartsAt) {
			return 0, reply.Newf(reply.Conflict, "Sale %s has not started, so it cannot end now. To call it off, run `flashgate sale delete %[1]s`.", id)
		}
		if now.Before(s.Terms.EndsAt) {
			s.Terms.EndsAt = now
			// The pause calls off a raffle that is still serving its winners, which would otherwise wait for an operator.
			s.Paused = s.Paused || s.Raffle.Phase == sale.Entering || s.Raffle.Phase == sale.Serving
		}
		return databaseFirst, nil
	}, conditions...)
}
