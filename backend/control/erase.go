package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/reply"
	"flashgate/internal/stock"
)

const (
	// scrubPatience is how long an erasure waits for the journals to clear their files.
	scrubPatience = 10 * time.Second
	// downAfter is the silence after which it does not wait for a journal at all.
	downAfter = 5 * time.Second
)

// Erasure is what erasing a buyer did, or would do.
type Erasure struct {
	Orders   int    `json:"orders"`
	Sales    int    `json:"sales"`
	Entries  int    `json:"entries"` // in raffles
	ErasedAs string `json:"erased_as"`
	// ErasedBefore counts the buyer's orders that had the alias already.
	ErasedBefore int `json:"erased_before"`
	// PendingNodes have a journal that has yet to confirm that its file is cleared.
	PendingNodes []string `json:"pending_nodes"`
	// Note, unless empty, is what the operator should know besides.
	Note string `json:"note,omitempty"`
}

const noteUnknownBuyer = "No order has or had this buyer. Check the id: it is compared byte for byte, so case and spaces count."

// EraseBuyer replaces a buyer's id by its alias in both stores, and has the files cleared of it. The database decides. Once
// it has committed, workers do whatever this call leaves undone.
func (c *Control) EraseBuyer(ctx context.Context, buyer string, dryRun bool) (Erasure, error) {
	asked := ledger.Erasure{Buyer: buyer, Asked: c.Now(), DryRun: dryRun}
	if err := c.storeAllOf(ctx, buyer); err != nil {
		return Erasure{}, err
	}
	erased, err := c.Ledger.Erase(ctx, asked)
	if err != nil {
		return Erasure{}, err
	}
	done := Erasure{Sales: len(erased.Orders), ErasedAs: erased.Alias, ErasedBefore: erased.Earlier, PendingNodes: []string{}}
	for _, orders := range erased.Orders {
		done.Orders += len(orders)
	}
	for _, entries := range erased.Entries {
		done.Entries += len(entries)
	}
	if done.Orders+done.Entries+done.ErasedBefore == 0 {
		done.Note = noteUnknownBuyer
	}
	if dryRun {
		return done, nil
	}
	if done.PendingNodes, err = c.followErasure(ctx, erased); err != nil {
		return done, reply.Newf(reply.Unavailable, "The buyer is erased in the database's rows, and a worker will do the rest when it can: %v.", err)
	}
	return done, nil
}

// storeAllOf moves a buyer's orders from all backlogs to the database, so that it can judge them all.
func (c *Control) storeAllOf(ctx context.Context, buyer string) error {
	heads, err := c.Ledger.Heads(ctx, c.Horizon())
	if err != nil {
		return err
	}
	stamps, stampsErr := c.Stock.Stamps(ctx, ledger.IDs(heads))
	knowing, knowingErr := c.Stock.Knowing(ctx, ledger.IDs(heads), buyer)
	if err := cmp.Or(stampsErr, knowingErr); err != nil {
		return err
	}
	for _, head := range heads {
		stamp := stamps[head.ID]
		switch cause := cmp.Or(head.Stopped, stamp.Stopped); {
		case cause.NeedsOperator() && knowing[head.ID]:
			return ledger.RefuseErasureIn(head.ID)
		case cause.NeedsOperator():
			// That can last for days. An order that its recovery brings back is erased as it is stored.
		case cause != "" || head.Seeded && stamp.Epoch == 0:
			return reply.Newf(reply.Unavailable, "Sale %s is being recovered, which may bring back an order of the buyer. Try again shortly.", head.ID)
		case knowing[head.ID]:
			if err := errors.Join(c.storeEntriesOf(ctx, head.ID, buyer), c.storeBacklogOf(ctx, head.ID, buyer)); err != nil {
				return err
			}
		}
	}
	return nil
}

// storeEntriesOf also removes the entries of orders that were stored out of turn before, since an entry cannot be edited.
func (c *Control) storeEntriesOf(ctx context.Context, saleID, buyer string) error {
	inRedis := c.Stock.Sale(saleID)
	return inRedis.EachEntry(ctx, pageSize, func(batch stock.Batch) error {
		if batch = batch.Of(buyer); batch.Empty() {
			return nil
		}
		// The database must not hold an order that a failover could take from Redis.
		if _, err := inRedis.ReplicatedStamp(ctx); err != nil {
			return err
		}
		orders, err := c.Store(ctx, saleID, batch)
		if err != nil {
			return err
		}
		return inRedis.Acknowledge(ctx, batch, orders)
	})
}

// followErasure does at once what workers would do within seconds, so that the caller's answer means that it is done.
func (c *Control) followErasure(ctx context.Context, erased ledger.Erased) (pendingNodes []string, _ error) {
	for saleID, entries := range erased.Entries {
		if err := c.Stock.Sale(saleID).EraseEntries(ctx, entries); err != nil && !errors.Is(err, stock.ErrMissing) {
			return nil, err
		}
	}
	for saleID, orders := range erased.Orders {
		for page := range slices.Chunk(orders, pageSize) {
			// A sale that Redis lacks is archived, or will be rebuilt from the database.
			if err := c.Stock.Sale(saleID).Settle(ctx, page); err != nil && !errors.Is(err, stock.ErrMissing) {
				return nil, err
			}
		}
	}
	if _, err := c.Scrub(ctx); err != nil {
		return nil, err
	}
	return c.awaitScrubs(ctx)
}

// Scrub has the database's file and the journals cleared of erased ids, if any have been erased since the last time.
func (c *Control) Scrub(ctx context.Context) (heldUp time.Duration, _ error) {
	return c.Ledger.Scrub(ctx, c.Stock.AskForScrub)
}

// awaitScrubs returns the nodes whose journals have not answered the latest request for a scrub.
func (c *Control) awaitScrubs(ctx context.Context) ([]string, error) {
	// A request that comes while this call waits is as good as its own.
	requests := map[string]bool{}
	for began := time.Now(); ; time.Sleep(listenEvery) {
		asked, askedErr := c.Stock.AskedScrub(ctx)
		roll, rollErr := c.Stock.Roll(ctx)
		if err := cmp.Or(askedErr, rollErr); err != nil {
			return nil, err
		}
		requests[asked] = true
		pending, mayAnswer := []string{}, false
		for _, line := range roll.Journals {
			if !requests[line.Scrubbed] {
				pending, mayAnswer = append(pending, line.Node), mayAnswer || roll.At.Sub(line.Heard) < downAfter
			}
		}
		if !mayAnswer || time.Since(began) > scrubPatience {
			slices.Sort(pending)
			return slices.Compact(pending), nil
		}
	}
}
