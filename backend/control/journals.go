package control

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

const (
	// announcing is the time that a running backend needs to list its journal in a Redis that has lost the list.
	announcing = time.Second
	// patience is how long a recovery waits for a journal that is listed and does not answer.
	patience = 30 * time.Second
	// goneAfter is when a silent journal leaves the list although no recovery has waited for it.
	goneAfter   = 24 * time.Hour
	listenEvery = 50 * time.Millisecond
)

// CopyJournals brings the database's list of journals up to Redis's, and returns Redis's.
func (c *Control) CopyJournals(ctx context.Context) (stock.Roll, error) {
	listed, err := c.Ledger.Journals(ctx)
	if err != nil {
		return stock.Roll{}, err
	}
	roll, err := c.Stock.Roll(ctx)
	for id, line := range roll.Journals {
		var gone bool
		var copyErr error
		switch _, known := listed[id]; {
		case line.Retired:
			gone, copyErr = true, c.Ledger.RetireJournal(ctx, id)
		case roll.At.Sub(line.Heard) > goneAfter:
			gone, copyErr = true, c.Ledger.ForgetJournal(ctx, id)
		case !known && !c.Stock.Redis.Embedded:
			listed[id] = line.Node
			gone, copyErr = c.Ledger.ListJournal(ctx, id, line.Node)
		}
		if gone && copyErr == nil {
			delete(listed, id)
			copyErr = c.Stock.Strike(ctx, id)
		}
		err = errors.Join(err, copyErr)
	}
	// Only its own process's journals can reach the embedded store, and they announce themselves before the worker starts.
	if !c.Stock.Redis.Embedded {
		c.listed.Store(&listed)
	}
	return roll, err
}

// RollCall is the result of asking all journals for the orders of some stopped sales.
type RollCall struct {
	names  map[string]string // of each sale's call, by the sale's id
	silent map[string]string // the node of each journal that gave no answer, by the journal's id
}

// Sales lists those that Redis could be asked for.
func (r RollCall) Sales() []string { return slices.Sorted(maps.Keys(r.names)) }

// Has reports whether a sale is among those.
func (r RollCall) Has(saleID string) bool { return r.names[saleID] != "" }

// CallJournals waits until each journal has compared itself with Redis and handed in what Redis lacks of these sales,
// which must be stopped or missing.
func (c *Control) CallJournals(ctx context.Context, ids []string) (call RollCall, err error) {
	// A store that fails here leaves the list as it was last read.
	copyCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
	_, _ = c.CopyJournals(copyCtx)
	cancel()

	call.names = map[string]string{}
	for _, id := range ids {
		if name, callErr := c.Stock.Sale(id).RollCall(ctx); callErr == nil {
			call.names[id] = name
		} else {
			err = callErr
		}
	}
	if ids = call.Sales(); len(ids) == 0 {
		return call, err
	}
	least := announcing
	if c.Stock.Redis.Embedded {
		least = 0
	}
	var since time.Time
	for began := time.Now(); ; {
		roll, err := c.Stock.Roll(ctx)
		if err != nil {
			// On a cluster, the list's master can be down alone. Then the journals are silent.
			if _, err := c.Stock.Sale(ids[0]).RollCall(ctx); err != nil {
				return call, err
			}
		} else if since.IsZero() {
			since = roll.At
		}
		call.silent = c.unanswered(roll, since, call)
		if waited := time.Since(began); len(call.silent) == 0 && waited >= least || waited >= least+patience {
			return call, nil
		}
		select {
		case <-time.After(listenEvery):
		case <-ctx.Done():
			return call, ctx.Err()
		}
	}
}

func (c *Control) unanswered(roll stock.Roll, since time.Time, call RollCall) map[string]string {
	silent := maps.Clone(*c.listed.Load())
	for id, line := range roll.Journals {
		// The embedded store cannot lose what a journal has seen there, so any finished comparison is an answer.
		current := line.Compared.After(since) || c.Stock.Redis.Embedded && !line.Compared.IsZero()
		if line.Retired || current && !slices.ContainsFunc(line.Unreached, call.Has) {
			delete(silent, id)
		} else {
			silent[id] = line.Node
		}
	}
	return silent
}

// GiveUpSilent takes the journals that did not answer off the list, so that the next recovery does not wait for them.
func (c *Control) GiveUpSilent(ctx context.Context, call RollCall) error {
	if len(call.silent) == 0 {
		return nil
	}
	// A recovery that must begin again, because Redis has changed meanwhile, is still to wait for them.
	stamps, err := c.Stock.Stamps(ctx, call.Sales())
	if err != nil || !slices.ContainsFunc(slices.Collect(maps.Values(stamps)), sale.Stamp.Selling) {
		return err
	}
	for id, node := range call.silent {
		c.Log.Error("a journal did not answer, so a recovery went on without its orders; they are taken in if it comes back",
			zap.String("journal", id), zap.String("node", node))
		err = errors.Join(err, c.Stock.Strike(ctx, id), c.Ledger.ForgetJournal(ctx, id))
	}
	return err
}
