package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/raffle"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// The events that have Redis follow an erasure. The shop is told of neither.
const (
	orderErased Event = "order.erased"
	// StragglerErased is for an order that was erased as it was stored.
	StragglerErased Event = "order.stored_erased"
)

const (
	// erasedAtOnce is how many orders one statement names.
	erasedAtOnce = 500
	// maxUnpaidListed bounds the orders in a refusal, and maxUnpaidSpelled those that its words name.
	maxUnpaidListed, maxUnpaidSpelled = 100, 5
)

func (l *Ledger) makeErasureKey(ctx context.Context) error {
	return l.exec(ctx, `INSERT INTO flashgate_meta (name, value) VALUES ('erasure_key', ?) `+fmt.Sprintf(l.dialect.skipDuplicate, "name"), rand.Text())
}

// ErasureKey is the same for the life of the database.
func (s session) ErasureKey(ctx context.Context) (key sale.ErasureKey, err error) {
	err = s.row(ctx, `SELECT value FROM flashgate_meta WHERE name = 'erasure_key'`).Scan(&key)
	return key, err
}

// Erasure asks to replace a buyer's id in all of that buyer's orders.
type Erasure struct {
	Buyer string
	// Asked is when the caller began to store the buyer's backlog. An older order that turns up later is erased as it is stored.
	Asked  time.Time
	DryRun bool
}

// Erased is what an erasure did, or would do.
type Erased struct {
	Alias   string
	Orders  map[string][]sale.Order   // by sale
	Entries map[string][]raffle.Entry // the same
	Earlier int                       // the orders that had the alias already
}

// Erase erases all of the buyer's orders and entries in one transaction, or none. A refusal is a *reply.Problem.
func (l *Ledger) Erase(ctx context.Context, asked Erasure) (done Erased, err error) {
	var commits []Commit
	err = l.transact(ctx, func(tx session) error {
		key, err := tx.ErasureKey(ctx)
		if err != nil {
			return err
		}
		done, commits = Erased{Alias: key.Alias(asked.Buyer), Orders: map[string][]sale.Order{}}, nil
		// Any sale may be storing a late order of the buyer. That is either read below, or else it meets this erasure's row.
		if tx.dialect.rowLocks && !asked.DryRun {
			if _, err := collect(ctx, tx, scanText, "SELECT id FROM flashgate_sales ORDER BY id FOR UPDATE"); err != nil {
				return err
			}
		}
		if err := tx.row(ctx, "SELECT COUNT(*) FROM flashgate_orders WHERE buyer_id = ?", done.Alias).Scan(&done.Earlier); err != nil {
			return err
		}
		sales, err := l.readForErasure(ctx, tx, asked.Buyer, done.Orders)
		if err == nil {
			done.Entries, err = tx.readEntriesForErasure(ctx, asked.Buyer)
		}
		if err != nil || asked.DryRun {
			return err
		}
		for saleID, its := range done.Entries {
			locked, err := tx.sale(ctx, saleID, "")
			if err == nil {
				err = l.eraseEntries(ctx, tx, &locked, key, its)
			}
			if err != nil {
				return err
			}
		}
		var entries []Entry
		for _, locked := range sales {
			after, orders := locked.Version, done.Orders[locked.ID]
			if err := l.erase(ctx, tx, locked, key, orders, orderErased); err != nil {
				return err
			}
			commits = append(commits, Commit{SaleID: locked.ID, After: after, Version: locked.Version})
			entries = append(entries, erasureEntry(locked.ID, len(orders)))
		}
		if len(entries) == 0 {
			entries = append(entries, erasureEntry("", 0))
		}
		// Orders that were erased by age may still be waiting for their scrub.
		if len(sales)+len(done.Entries)+done.Earlier > 0 {
			if err := tx.oweScrub(ctx, atOnce); err != nil {
				return err
			}
		}
		if err := tx.awaitStragglers(ctx, done.Alias, asked.Asked); err != nil {
			return err
		}
		return l.record(ctx, tx, entries...)
	})
	if err == nil {
		l.announceAll(ctx, commits)
	}
	return done, err
}

func erasureEntry(saleID string, orders int) Entry {
	return Entry{Subject: saleID, After: Snapshot{Facts: Facts{"erased_orders": strconv.Itoa(orders)}}}
}

// readForErasure fills bySale with the buyer's orders, and returns their sales. It refuses if any order must keep its buyer.
func (l *Ledger) readForErasure(ctx context.Context, tx session, buyer string, bySale map[string][]sale.Order) ([]*Sale, error) {
	orders, err := collect(ctx, tx, scanOrder, selectOrders+"WHERE buyer_id = ?", buyer)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(orders, byAge)
	sales := map[string]*Sale{}
	var unpaid []Order
	for _, order := range orders {
		if sales[order.SaleID] == nil {
			found, err := tx.sale(ctx, order.SaleID, "")
			switch {
			case err != nil:
				return nil, err
			case found.Unsupported != nil:
				return nil, found.Unsupported
			case found.Stopped.NeedsOperator() && !found.HasLeftRedis(l.now()):
				return nil, RefuseErasureIn(found.ID)
			}
			sales[order.SaleID] = &found
		}
		if order.awaitsPayment(&sales[order.SaleID].Terms, l.now()) {
			unpaid = append(unpaid, order)
		}
		bySale[order.SaleID] = append(bySale[order.SaleID], order.Order)
	}
	if len(unpaid) > 0 {
		return nil, refuseUnpaid(unpaid)
	}
	return slices.Collect(maps.Values(sales)), nil
}

// HasLeftRedis reports whether the sale is archived. One that was stopped at that time can never be recovered.
func (h *Head) HasLeftRedis(now time.Time) bool {
	return !h.ExpiresAt.IsZero() && !h.ExpiresAt.After(now)
}

// awaitsPayment reports whether the shop may still need to know whose the order is. Nothing tells an order without a
// deadline that will be paid from one in a sale with no payment step, so such an order waits until its sale has ended.
func (o *Order) awaitsPayment(terms *sale.Terms, now time.Time) bool {
	return o.State == sale.Queued || o.State == sale.Confirmed && (!o.PayBy.IsZero() || o.Reference != "" || now.Before(terms.EndsAt))
}

// RefuseErasureIn is the answer for a buyer who has an order in a sale that waits for an operator.
func RefuseErasureIn(saleID string) *reply.Problem {
	return reply.Newf(reply.Conflict, "Nothing was erased, since the buyer has an order in sale %s, which is stopped. Run `flashgate sale recover %[1]s` first.", saleID)
}

func refuseUnpaid(orders []Order) *reply.Problem {
	type place struct {
		SaleID string `json:"sale_id"`
		ID     string `json:"id"`
	}
	var listed []place
	var spelled []string
	for i, order := range orders[:min(len(orders), maxUnpaidListed)] {
		if listed = append(listed, place{order.SaleID, order.ID}); i < maxUnpaidSpelled {
			spelled = append(spelled, order.ID+" in sale "+order.SaleID)
		}
	}
	if more := len(orders) - len(spelled); more > 0 {
		spelled = append(spelled, fmt.Sprintf("and %d more", more))
	}
	return reply.With(reply.Newf(reply.Conflict, "Nothing was erased, since the buyer has orders that are live and not paid: %s. "+
		"Mark them paid, cancel them, or wait. An order with no deadline waits until its sale ends.", strings.Join(spelled, ", ")), "orders", listed)
}

// erase gives stored orders of a locked sale their buyers' aliases, here and in the slice. The shop's own words about an
// order go too, since they may name the buyer, and so do its marks. The caller owes a scrub.
func (l *Ledger) erase(ctx context.Context, tx session, locked *Sale, key sale.ErasureKey, orders []sale.Order, event Event) error {
	now := l.now()
	inRedis := !locked.HasLeftRedis(now)
	var writes []statement
	var events []any
	for i := range orders {
		order := &orders[i]
		if order.PaymentURL = ""; !sale.IsAlias(order.Buyer) {
			order.Buyer = key.Alias(order.Buyer)
		}
		writes = append(writes, statement{
			text: "UPDATE flashgate_orders SET buyer_id = ?, erased = true, payment_url = '', failure = CASE WHEN overbooked THEN failure ELSE '' END WHERE id = ?",
			args: []any{order.Buyer, order.ID},
		})
		if inRedis {
			events = appendEvent(events, locked.ID, order, toRedis, event, now)
		}
	}
	for some := range slices.Chunk(orders, erasedAtOnce) {
		ids := make([]string, len(some))
		for i := range some {
			ids[i] = some[i].ID
		}
		writes = append(writes, statement{text: "UPDATE flashgate_outbox SET last_error = '' WHERE order_id IN " + placeholders(len(ids)), args: arguments(ids)})
		writes = append(writes, locked.freeMarks(ids)...)
	}
	if inRedis {
		writes = append(writes, l.nextVersion(locked)...)
	}
	if err := tx.pipeline(ctx, writes...); err != nil {
		return err
	}
	if err := tx.insert(ctx, "flashgate_outbox", eventColumns, events); err != nil || locked.Terms.HasErased {
		return err
	}
	locked.Terms.HasErased, locked.Revision = true, max(locked.Revision+1, now.UnixMilli())
	return tx.save(ctx, locked)
}

// recognise puts a buyer's id back on those of the orders that have its alias, in memory only.
func (s session) recognise(ctx context.Context, orders []Order, buyer string) error {
	if !slices.ContainsFunc(orders, func(o Order) bool { return sale.IsAlias(o.Buyer) }) {
		return nil
	}
	key, err := s.ErasureKey(ctx)
	alias := key.Alias(buyer)
	for i := range orders {
		if orders[i].Buyer == alias {
			orders[i].Buyer = buyer
		}
	}
	return err
}
