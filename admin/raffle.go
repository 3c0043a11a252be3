package admin

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"flashgate/admin/client"
	"flashgate/backend/ledger"
	"flashgate/backend/webhook"
	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// raffleTerms reads the terms of the call's sale, which must have a raffle.
func (c *call) raffleTerms(ctx context.Context) (*sale.Terms, error) {
	stored, err := c.Sale(ctx, c.saleID)
	switch {
	case err != nil:
		return nil, err
	case stored.Unsupported != nil:
		return nil, stored.Unsupported
	case stored.Terms.Raffle == nil:
		return nil, sale.RefuseNoRaffle
	}
	return &stored.Terms, nil
}

// showDraw needs only the database, and so also answers for an archived sale.
func showDraw(ctx context.Context, c *call) (result, error) {
	if _, err := c.raffleTerms(ctx); err != nil {
		return result{}, err
	}
	packed, err := c.Ledger.Draw(ctx, c.saleID)
	if err != nil {
		return result{}, err
	} else if packed == nil {
		return result{}, sale.RefuseNotDrawn
	}
	text, err := raffle.Unpack(packed)
	return result{status: http.StatusOK, body: text}, err
}

func listRaffleEvents(ctx context.Context, c *call) (result, error) {
	after, err := strconv.ParseInt(cmp.Or(c.query.Get("after"), "0"), 10, 64)
	if err != nil || after < 0 {
		return result{}, reply.New(reply.BadRequest, "after must be 0, or the `after` of an earlier reply.")
	}
	terms, err := c.raffleTerms(ctx)
	if err != nil {
		return result{}, err
	}
	outcomes, done, err := c.Ledger.Outcomes(ctx, terms, after, client.MaxRaffleEvents)
	if err != nil {
		return result{}, err
	}
	page := client.RaffleEvents{Events: []webhook.RaffleEvent{}, After: after, More: len(outcomes) == client.MaxRaffleEvents, Done: done}
	for i := range outcomes {
		page.Events, page.After = append(page.Events, webhook.RaffleEventOf(&outcomes[i])), outcomes[i].Event
	}
	return document(http.StatusOK, page)
}

func (v *viewer) raffleStatus(ctx context.Context, stored *ledger.Sale) (*client.RaffleStatus, error) {
	if stored.Terms.Raffle == nil {
		return nil, nil
	}
	row, err := v.Ledger.Raffle(ctx, stored.ID)
	status := &client.RaffleStatus{
		State: stored.Terms.RaffleState(row.Phase, v.Now()), Entries: row.Standing, Won: row.Won, Lost: row.Lost, Waiting: row.Standing - row.Won - row.Lost,
	}
	if row.Phase != "" {
		status.SeedHash = new(raffle.HashOf(row.Seed))
	}
	if row.Phase != "" && row.Phase != sale.Entering {
		status.Seed = &row.Seed
	}
	return status, err
}
