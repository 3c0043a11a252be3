package admin

import (
	"context"
	"errors"
	"net"

	"flashgate/admin/client"
	"flashgate/backend/control"
	"flashgate/backend/ledger"
	"flashgate/internal/config"
	"flashgate/internal/sale"
)

// viewSales joins what the two stores know. Only the database has to answer.
func (c *call) viewSales(ctx context.Context, countOrders bool, stored ...ledger.Sale) ([]client.Sale, error) {
	undelivered, err := c.Ledger.Undelivered(ctx)
	if err != nil {
		return nil, err
	}
	oldClaims, err := c.Ledger.OldClaims(ctx, client.OldClaim)
	if err != nil {
		return nil, err
	}
	viewer := viewer{Control: c.Control, countOrders: countOrders}
	views := make([]client.Sale, len(stored))
	for i := range stored {
		if views[i], err = viewer.view(ctx, &stored[i]); err != nil {
			return nil, err
		}
		views[i].Source, views[i].OldClaims = c.sourceOf(stored[i].ID, stored[i].Owner), oldClaims[stored[i].ID]
		events := undelivered[stored[i].ID]
		if views[i].Parked, views[i].WaitingEvents = events.Parked, events.Waiting; events.Waiting > 0 {
			views[i].OldestEventAt = &events.Oldest
		}
	}
	return views, nil
}

type viewer struct {
	*control.Control
	countOrders bool // which reads them all
	// redisDown spares a list one time-out for each of its sales. The nodes of a cluster fail alone, and have breakers.
	redisDown error
}

func (v *viewer) view(ctx context.Context, stored *ledger.Sale) (view client.Sale, err error) {
	view = client.Sale{ID: stored.ID, Owner: stored.Owner, Terms: client.TermsOf(&stored.Terms), Now: v.Now().UTC(), Epoch: stored.Epoch}
	view.Series = sale.SeriesOf(stored.ID)
	view.Tag = control.Tag(&stored.Terms)
	if view.RaffleStatus, err = v.raffleStatus(ctx, stored); err != nil {
		return view, err
	}
	archived := v.Archived(stored.Head)
	var status *sale.Status
	if archived {
		view.Backlog = new(int64(0))
	} else if status, err = v.inRedis(ctx, stored.ID); err != nil {
		view.RedisError = err.Error()
	} else {
		view.Backlog, view.Unreadable = new(status.Backlog), status.Unreadable
	}
	cause := stored.Stopped
	if status != nil && status.Stopped.Outranks(cause) {
		cause = status.Stopped
	}
	view.StoppedReason, view.Overbooked, view.Recovery = cause.Describe(), stored.Overbooked, recoveryOf(&stored.Recovery)
	// Redis's figures for a stopped sale are the ones in doubt.
	if status == nil || view.StoppedReason != "" {
		if status, err = v.inDatabase(ctx, stored); err != nil {
			return view, err
		}
	}
	for i, variantStock := range status.Stocks {
		view.Variants = append(view.Variants, client.VariantStock{ID: status.Terms.Variants[i].ID, Total: variantStock.Total, Remaining: variantStock.Remaining})
		view.Total += variantStock.Total
		view.Remaining += variantStock.Remaining
	}
	switch {
	case archived:
		view.State = client.Archived
	case cause.NeedsOperator():
		view.State = client.Stopped
	case cause != "":
		view.State = client.Recovering
	default:
		view.State = status.State(view.Now)
	}
	// Counted after the backlog was read: with a backlog of none, the counts include every earlier order.
	if v.countOrders {
		err = v.count(ctx, &view)
	}
	return view, err
}

func (v *viewer) count(ctx context.Context, view *client.Sale) error {
	counts, err := v.Ledger.CountOrders(ctx, view.ID)
	view.Orders = counts.Orders
	for i, variant := range view.Variants {
		view.Variants[i].Paid, view.Variants[i].Claimed = new(counts.Paid[variant.ID]), new(counts.Claimed[variant.ID])
	}
	return err
}

// recoveryOf leaves out a start on the embedded store that had nothing to bring back.
func recoveryOf(last *ledger.Recovery) *client.Recovery {
	if last.EndedAt.IsZero() || last.Cause == sale.Restarted && last.Salvaged == 0 {
		return nil
	}
	reason := last.Cause.Describe()
	if last.Cause == sale.Rebuilding || last.Cause.NeedsOperator() {
		reason = "an operator asked for it"
	}
	return &client.Recovery{Reason: reason, StoppedAt: last.StoppedAt, EndedAt: last.EndedAt, Salvaged: last.Salvaged, Silent: last.Silent}
}

func (v *viewer) inRedis(ctx context.Context, id string) (*sale.Status, error) {
	if v.redisDown != nil {
		return nil, v.redisDown
	}
	status, err := v.Stock.Sale(id).Status(ctx)
	if _, noAnswer := errors.AsType[net.Error](err); noAnswer && v.Stock.Redis.Settings.Mode != config.Cluster {
		v.redisDown = err
	}
	return status, err
}

func (v *viewer) inDatabase(ctx context.Context, stored *ledger.Sale) (*sale.Status, error) {
	remaining, err := v.Ledger.Remaining(ctx, stored.ID)
	status := &sale.Status{Terms: stored.Terms, Paused: stored.Paused}
	for _, variant := range stored.Terms.Variants {
		status.Stocks = append(status.Stocks, sale.VariantStock{Total: variant.Stock, Remaining: remaining[variant.ID]})
	}
	return status, err
}
