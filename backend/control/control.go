// Package control makes every change that spans the database and Redis. The worker's loops and the admin API
// are its two callers.
//
// A refusal that an operator can act on is a *reply.Problem. Any other error means that a store failed.
package control

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/datadir"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// pageSize is how many orders one statement or script handles: enough to be cheap, too few to stall Redis.
const pageSize = 500

// Control joins one database to one Redis.
type Control struct {
	Ledger *ledger.Ledger
	Stock  *stock.Stock
	// Announce is true when the shop has a webhook.
	Announce bool
	// Versions is what data_dir remembers of the database.
	Versions *datadir.Versions
	Log      *zap.Logger

	// listed is the database's list of journals as it was last read.
	listed atomic.Pointer[map[string]string]
	// seeding is held while many sales are seeded at once.
	seeding sync.Mutex
}

// New joins the stores, and has the database's changes witnessed.
func New(books *ledger.Ledger, sales *stock.Stock, versions *datadir.Versions, log *zap.Logger) *Control {
	c := &Control{Ledger: books, Stock: sales, Versions: versions, Log: log}
	c.listed.Store(&map[string]string{})
	books.Committed = c.committed
	return c
}

// Now is Redis's time.
func (c *Control) Now() time.Time { return c.Stock.Redis.Clock.Now() }

// Horizon is the time against which a sale's expiry is judged. It lies a little ahead, so that keys which
// expire on time are never taken for keys that Redis forgot.
func (c *Control) Horizon() time.Time { return c.Now().Add(3 * time.Second) }

// Archived reports whether a sale is finished and left only in the database.
func (c *Control) Archived(head ledger.Head) bool { return head.HasLeftRedis(c.Horizon()) }

// Sale reads a sale from the database.
func (c *Control) Sale(ctx context.Context, id string) (ledger.Sale, error) {
	if !sale.ValidID(id) {
		return ledger.Sale{}, sale.RefuseUnknownSale
	}
	found, err := c.Ledger.Sale(ctx, id)
	return found, refusal(err)
}

// refusal words the errors that are the caller's to mend.
func refusal(err error) error {
	var sold stock.SoldError
	switch {
	case errors.Is(err, ledger.ErrUnknownSale):
		return sale.RefuseUnknownSale
	case errors.Is(err, ledger.ErrUnknownOrder):
		return sale.RefuseUnknownOrder
	case errors.As(err, &sold):
		return reply.With(reply.Newf(reply.Conflict, "The total cannot be less than what is set aside or already sold: %d.", sold.Units), "least", sold.Units)
	default:
		return err
	}
}
