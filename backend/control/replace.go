package control

import (
	"context"
	"errors"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// Tag names the terms of a sale or a series as they stand.
func Tag(terms *sale.Terms) string { return digestOf(*terms)[:32] }

// Tagged holds while the terms have the tag, or are already the wanted ones.
func Tagged(tag string, wanted *sale.Terms) Condition {
	return func(stored *sale.Terms) error {
		shown := *stored
		shown.OpeningPrice, shown.HasErased = "", false // which no caller sends
		if Tag(stored) != tag && Tag(&shown) != Tag(wanted) {
			return RefuseChanged("Somebody has changed the terms of %s since you read them.", stored.ID)
		}
		return nil
	}
}

// Replace gives a sale exactly these terms, or changes nothing. Declare takes what it can of terms that may predate a
// restock; Replace is for a caller who has just read the sale, as its condition shows.
func (c *Control) Replace(ctx context.Context, terms sale.Terms, asRead Condition) error {
	err := c.revise(ctx, terms.ID, func(s *ledger.Sale) (sequence, error) {
		if terms.Rehearsal = s.Terms.Rehearsal; c.Now().Before(s.Terms.StartsAt) {
			return redeclare(s, &terms, terms), nil
		}
		if !terms.StartsAt.Equal(s.Terms.StartsAt) {
			return 0, stock.ErrOpened
		} else if advice := differences(&s.Terms, &terms); advice != "" {
			return 0, reply.New(reply.Conflict, "Nothing was changed, since the sale has opened. "+advice)
		}
		s.Terms = following(s.Terms, &terms)
		return databaseFirst, nil
	}, asRead)
	if errors.Is(err, stock.ErrOpened) {
		return RefuseChanged("Sale %s has opened, and so keeps its start, its stock and its variants.", terms.ID)
	}
	return err
}

// ReplaceSeries is DeclareSeries for a series that exists, and meets a condition.
func (c *Control) ReplaceSeries(ctx context.Context, terms sale.Terms, source ledger.Source, asRead Condition) error {
	if err := c.refuseIfDatesDoNotFit(ctx, &terms); err != nil {
		return err
	}
	switch err := c.Ledger.ReplaceSeries(ctx, terms, digestOf(terms), source, asRead); {
	case errors.Is(err, ledger.ErrUnknownSeries):
		return sale.RefuseUnknownSale
	case errors.Is(err, ledger.ErrOthersSeries):
		return ErrNotOwner
	default:
		return err
	}
}
