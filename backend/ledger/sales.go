package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/sale"
)

// Head is a sale's row without its terms, cheap enough to read for all sales every second.
type Head struct {
	ID    string
	Epoch int64
	// Revision grows with every change that Redis must follow. A Redis that is behind it is the sale's outbox.
	Revision int64
	// Seeded is set once Redis has begun the sale. From then on, a Redis without it has forgotten it.
	Seeded  bool
	Paused  bool
	Stopped sale.Cause
	// Version is that of the last change. Any up to Vouched counts as one that the database has.
	Version, Vouched int64
	// HighestNumber is the highest number that Redis gave to a stored order of this epoch.
	HighestNumber int64
	// OrderCount is how many orders are stored. Redis has each of them, so it cannot have made fewer.
	OrderCount int64
	// Relayed is the number of this epoch's last relay.
	Relayed int64
	// ExpiresAt is when Redis lets go of the finished sale; zero until it is finished.
	ExpiresAt time.Time
}

// Sale is a registered sale.
type Sale struct {
	Head
	Terms sale.Terms
	// Owner is the name of the shop's token that declared the sale, or empty.
	Owner string
	// Declared is a digest of the terms as they were last written down, which tells an edited file from one that
	// merely predates a restock.
	Declared string
	// DeclaredTerms are those terms. They are nil for a sale that was last declared under SQL schema 3 or earlier.
	DeclaredTerms *sale.Terms
	Recovery      Recovery
	// Overbooked counts the orders that were stored as failed because their units or allowance were gone.
	Overbooked int64
	// Unsupported, unless nil, says which features of the sale this build lacks.
	Unsupported *reply.Problem
	// Raffle is read only for a change, which cannot alter it.
	Raffle Raffle
	// SeriesStep is for a change to set. It is zero in a sale that has been read.
	SeriesStep SeriesStep
}

const (
	headColumns = "id, epoch, revision, seeded, paused, stopped, version, vouched, highest_number, order_count, relayed, expires_at"
	selectSales = "SELECT " + headColumns + ", owner, declared, overbooked, terms, declared_terms, recovery FROM flashgate_sales "
	selectSale  = selectSales + "WHERE id = ?"
)

func (h *Head) targets() []any {
	return []any{
		&h.ID, &h.Epoch, &h.Revision, &h.Seeded, &h.Paused, &h.Stopped, &h.Version, &h.Vouched,
		&h.HighestNumber, &h.OrderCount, &h.Relayed, timeColumn{&h.ExpiresAt},
	}
}

func scanSale(row scanner, s *Sale) error {
	var terms, declared, recovery []byte
	if err := row.Scan(append(s.targets(), &s.Owner, &s.Declared, &s.Overbooked, &terms, &declared, &recovery)...); err != nil {
		return err
	}
	stored := sale.StoredTerms{Terms: &s.Terms}
	err := json.Unmarshal(terms, &stored)
	if s.Unsupported = sale.RefuseNeeds(stored.Needs); s.Unsupported != nil {
		return nil
	}
	if declared != nil {
		err = errors.Join(err, json.Unmarshal(declared, &s.DeclaredTerms))
	}
	if recovery != nil {
		err = errors.Join(err, json.Unmarshal(recovery, &s.Recovery))
	}
	return err
}

func (s session) sale(ctx context.Context, id, lock string) (found Sale, err error) {
	err = scanSale(s.row(ctx, selectSale+lock, id), &found)
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrUnknownSale
	}
	return found, err
}

// Sale reads one sale.
func (l *Ledger) Sale(ctx context.Context, id string) (Sale, error) { return l.sale(ctx, id, "") }

// SaleFilter chooses among sales. Its empty fields choose all.
type SaleFilter struct {
	Owner    string
	IDPrefix string
	LiveAt   time.Time // only those that Redis should still have then
	After    string    // only those whose ids sort after it
	Limit    int
}

// FindSales reads a page of sales, in the order of their ids.
func (l *Ledger) FindSales(ctx context.Context, filter SaleFilter) ([]Sale, error) {
	where, args := "WHERE id > ?", []any{filter.After}
	if filter.Owner != "" {
		where, args = where+" AND owner = ?", append(args, filter.Owner)
	}
	if filter.IDPrefix != "" {
		where, args = where+" AND id >= ? AND id < ?", append(args, filter.IDPrefix, filter.IDPrefix+"~")
	}
	if !filter.LiveAt.IsZero() {
		where, args = where+" AND (expires_at IS NULL OR expires_at > ?)", append(args, filter.LiveAt)
	}
	return collect(ctx, l.session, scanSale, selectSales+where+" ORDER BY id LIMIT ?", append(args, filter.Limit)...)
}

const selectLiveHeads = "SELECT " + headColumns + " FROM flashgate_sales WHERE (expires_at IS NULL OR expires_at > ?)"

func scanHead(row scanner, h *Head) error { return row.Scan(h.targets()...) }

// Heads lists the sales that Redis should still have at the given time.
func (l *Ledger) Heads(ctx context.Context, at time.Time) ([]Head, error) {
	return collect(ctx, l.session, scanHead, selectLiveHeads, at)
}

// HeadsOf is Heads for up to a few thousand named sales.
func (l *Ledger) HeadsOf(ctx context.Context, at time.Time, ids []string) ([]Head, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return collect(ctx, l.session, scanHead, selectLiveHeads+" AND id IN "+placeholders(len(ids)), append([]any{at}, arguments(ids)...)...)
}

// IDs names the sales.
func IDs(heads []Head) []string {
	ids := make([]string, len(heads))
	for i := range heads {
		ids[i] = heads[i].ID
	}
	return ids
}

// Ending lists the sales that have ended but are not yet known to be finished.
func (l *Ledger) Ending(ctx context.Context) ([]string, error) {
	return l.saleIDs(ctx, "expires_at IS NULL AND ends_at <= ?")
}

// SellingFromFile lists the sales that a file registered and that are neither over nor paused.
func (l *Ledger) SellingFromFile(ctx context.Context) ([]string, error) {
	return l.saleIDs(ctx, "from_file AND NOT paused AND ends_at > ?")
}

// saleIDs takes a condition whose one placeholder is the present time.
func (l *Ledger) saleIDs(ctx context.Context, condition string) ([]string, error) {
	return collect(ctx, l.session, scanText, "SELECT id FROM flashgate_sales WHERE "+condition, l.now())
}

// DeletedEpoch is the last epoch of the deleted sale that had this id, or 0.
func (s session) DeletedEpoch(ctx context.Context, id string) (epoch int64, err error) {
	err = s.row(ctx, "SELECT COALESCE(MAX(epoch), 0) FROM flashgate_deleted_sales WHERE id = ?", id).Scan(&epoch)
	return epoch, err
}

// IfDeleted calls work if the sale of this id and epoch has been deleted, and no other has the id. None can take it meanwhile.
func (l *Ledger) IfDeleted(ctx context.Context, id string, epoch int64, work func() error) error {
	return l.withIDs(ctx, func(tx session) error {
		if _, err := tx.sale(ctx, id, ""); !errors.Is(err, ErrUnknownSale) {
			return err
		}
		if last, err := tx.DeletedEpoch(ctx, id); err != nil || last < epoch {
			return err
		}
		return work()
	})
}

// Source says who declares a sale. Its zero value is an operator, through the admin API.
type Source struct {
	File bool
	Shop string // the name of a shop's token
}

// Register adds a sale with its stock, and reports false if another sale has the id.
func (l *Ledger) Register(ctx context.Context, terms sale.Terms, declared string, source Source) (bool, error) {
	err := l.withIDs(ctx, func(tx session) error {
		if err := tx.refuseTakenIDs(ctx, terms.ID); err != nil {
			return err
		}
		return l.register(ctx, tx, source, Declared{terms, declared})
	})
	if err == nil {
		return true, nil
	}
	// Each database words a duplicate key in its own way; the row says it plainly.
	if _, findErr := l.Sale(ctx, terms.ID); findErr == nil {
		return false, nil
	}
	return false, err
}

// Update lets change edit a sale under its lock, and writes the result back, stock included. While change runs,
// no order of the sale is stored or changed.
func (l *Ledger) Update(ctx context.Context, id string, change func(*Sale) error) (updated Sale, err error) {
	err = l.withSale(ctx, id, func(tx session, locked *Sale) error {
		if err := tx.attachRaffle(ctx, locked); err != nil {
			return err
		}
		before := locked.snapshot()
		if err := change(locked); err != nil {
			return err
		}
		var w saleWrites
		if err := l.update(&w, &before, locked); err != nil {
			return err
		}
		updated = *locked
		if err := tx.saveDate(ctx, locked); err != nil {
			return err
		}
		return l.flush(ctx, tx, &w)
	})
	return updated, err
}

// ErrHasOrders refuses to delete a sale that is no rehearsal.
var ErrHasOrders = reply.New(reply.Conflict, "The sale has orders, so it cannot be deleted. To end it, run `flashgate sale extend ID --ends-at now`.")

// Delete removes a sale that has been given an expiry, with all its rows, and keeps only its id, its epoch and its history.
func (l *Ledger) Delete(ctx context.Context, id string) error {
	return l.withSale(ctx, id, func(tx session, locked *Sale) error {
		if locked.ExpiresAt.IsZero() {
			return nil // another call has deleted it, and this is a new sale under its id
		} else if locked.OrderCount > 0 && !locked.Terms.Rehearsal {
			return ErrHasOrders
		}
		for _, rows := range []string{
			"flashgate_outbox WHERE sale_id", "flashgate_relays WHERE sale_id", "flashgate_versions WHERE sale_id", "flashgate_orders WHERE sale_id",
			"flashgate_refunds WHERE sale_id", "flashgate_marks WHERE sale_id", "flashgate_skus WHERE sale_id", "flashgate_stock WHERE sale_id",
			"flashgate_reports WHERE sale_id", "flashgate_restocks WHERE sale_id", "flashgate_refunded_units WHERE sale_id",
			"flashgate_entries WHERE sale_id", "flashgate_draws WHERE sale_id", "flashgate_raffles WHERE sale_id",
			"flashgate_sales WHERE id", "flashgate_deleted_sales WHERE id",
		} {
			if err := tx.exec(ctx, "DELETE FROM "+rows+" = ?", id); err != nil {
				return err
			}
		}
		if err := l.record(ctx, tx, saleEntry(&locked.Terms, nil)); err != nil {
			return err
		}
		drawn := locked.Terms.Room != nil && !locked.Terms.Rehearsal && !l.now().Before(locked.Terms.StartsAt)
		return tx.insert(ctx, "flashgate_deleted_sales", "id, epoch, drawn", []any{id, locked.Epoch, drawn})
	})
}
