package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	// datesPause is the time between two looks at a series that nobody changes.
	datesPause = time.Minute
	// datesRetry is the time after which a pass that has not finished is begun again, by any worker.
	datesRetry = 5 * time.Second
)

// datesPlan is what a series has yet to do. Each list is in the order of time.
type datesPlan struct {
	seed, remove []string
	edit, add    []sale.Terms
}

// MakeDates makes, edits and deletes the dates of a series until they are those that it wants. Any number of calls can run
// at once, and each can be cut short. One that finds that the series has changed under it begins again, and so undoes
// whatever it did for the earlier terms.
func (c *Control) MakeDates(ctx context.Context, seriesID string) error {
	for {
		series, err := c.Ledger.Series(ctx, seriesID)
		if errors.Is(err, ledger.ErrUnknownSeries) {
			return nil
		} else if err != nil {
			return err
		}
		if err := c.passOver(ctx, &series); !errors.Is(err, ledger.ErrSeriesChanged) {
			return err
		}
	}
}

func (c *Control) passOver(ctx context.Context, series *ledger.Series) error {
	if err := c.Ledger.PostponeSeries(ctx, series, datesRetry); err != nil {
		return err
	}
	plan, failed := c.planDates(ctx, series)
	if failed != nil {
		return failed
	}
	// A date that fails does not hold up the others.
	for id, step := range c.stepsOf(ctx, series, &plan) {
		if err := c.Ledger.CheckSeries(ctx, series); err != nil {
			return err
		}
		// Another pass, or an operator, may have deleted the date. One that has opened meanwhile is left alone.
		if err := step(); failed == nil && err != nil && !errors.Is(err, sale.RefuseUnknownSale) && !errors.Is(err, stock.ErrOpened) {
			failed = fmt.Errorf("%s: %w", id, err)
		}
	}
	switch {
	case failed != nil:
		return cmp.Or(c.Ledger.CheckSeries(ctx, series), failed)
	case series.Withdrawn:
		return c.Ledger.DropSeries(ctx, series)
	default:
		return c.Ledger.PostponeSeries(ctx, series, datesPause)
	}
}

func (c *Control) planDates(ctx context.Context, series *ledger.Series) (plan datesPlan, err error) {
	stored, err := c.Ledger.DatesOf(ctx, series.ID)
	if err != nil {
		return plan, err
	}
	now := c.Now()
	var scheduled []sale.Terms
	if !series.Withdrawn {
		// An operator may have put a past date off. And a worker whose clock is ahead may have made the next one.
		if scheduled, err = series.Terms.Dates(now.Add(-sale.LongestDate), now.Add(sale.Lead+datesPause)); err != nil {
			return plan, err
		}
	}
	isScheduled := make(map[string]bool, len(scheduled))
	for i := range scheduled {
		isScheduled[scheduled[i].ID] = true
	}
	var lastEnd time.Time          // of the dates that have opened
	hasOpened := map[string]bool{} // of each date that stays
	for _, date := range stored.Sales {
		if !date.Seeded && date.Stopped == "" {
			plan.seed = append(plan.seed, date.ID)
		}
		switch {
		case date.Unsupported != nil:
			return plan, date.Unsupported
		case !now.Before(date.Terms.StartsAt):
			if hasOpened[date.ID] = true; date.Terms.EndsAt.After(lastEnd) {
				lastEnd = date.Terms.EndsAt
			}
		// Only a deletion that was cut short archives a date before its start.
		case !isScheduled[date.ID] || c.Archived(date.Head):
			plan.remove = append(plan.remove, date.ID)
		default:
			hasOpened[date.ID] = false
		}
	}
	for _, date := range scheduled {
		declared, wasMade := stored.Declared[date.ID]
		// Moving the hours of a date that is on must not put its stock on sale a second time.
		doubles := lastEnd.After(date.StartsAt)
		switch opened, exists := hasOpened[date.ID]; {
		case exists && !opened && declared != digestOf(date):
			plan.edit = append(plan.edit, date)
		case !date.EndsAt.After(now):
		case !exists && !wasMade && !doubles && !date.StartsAt.After(now.Add(sale.Lead)):
			plan.add = append(plan.add, date)
		}
	}
	return plan, nil
}

// stepsOf gives each step of a plan with the id of its date.
func (c *Control) stepsOf(ctx context.Context, series *ledger.Series, plan *datesPlan) iter.Seq2[string, func() error] {
	return func(yield func(string, func() error) bool) {
		goesOn := true
		for _, id := range plan.seed {
			goesOn = goesOn && yield(id, func() error { return refusal(c.seed(ctx, id)) })
		}
		for _, id := range plan.remove {
			goesOn = goesOn && yield(id, func() error { return c.removeDate(ctx, id) })
		}
		for _, date := range plan.edit {
			goesOn = goesOn && yield(date.ID, func() error { return c.editDate(ctx, date) })
		}
		for _, date := range plan.add {
			goesOn = goesOn && yield(date.ID, func() error { return c.addDate(ctx, series, date) })
		}
	}
}

func (c *Control) addDate(ctx context.Context, series *ledger.Series, date sale.Terms) error {
	if err := c.refuseIfFull(ctx); err != nil {
		return err
	}
	made, err := c.Ledger.RegisterDate(ctx, series, date, digestOf(date))
	if err != nil {
		return err
	} else if made {
		c.Log.Info("a series has a new date", zap.String("sale", date.ID), zap.Time("starts_at", date.StartsAt))
	}
	return refusal(c.seed(ctx, date.ID))
}

func (c *Control) editDate(ctx context.Context, date sale.Terms) error {
	return c.revise(ctx, date.ID, func(s *ledger.Sale) (sequence, error) {
		terms := edited(s, date)
		if !c.Now().Before(date.StartsAt) { // it has been put off, and must not open by an edit
			terms.StartsAt, terms.EndsAt = s.Terms.StartsAt, s.Terms.EndsAt
		}
		s.SeriesStep = ledger.SeriesEdits
		return redeclare(s, &date, terms), nil
	})
}

func (c *Control) removeDate(ctx context.Context, id string) error {
	err := c.discard(ctx, id, func(s *ledger.Sale) error {
		switch {
		case c.Archived(s.Head):
			return nil // whoever began to delete it has decided whether it may come back
		case !c.Now().Before(s.Terms.StartsAt):
			return stock.ErrOpened
		}
		s.SeriesStep = ledger.SeriesRemoves
		return c.closeUnused(ctx, s)
	})
	if errors.Is(err, refuseDeletingOpen) {
		return stock.ErrOpened
	}
	return err
}
