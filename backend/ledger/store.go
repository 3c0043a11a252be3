package ledger

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/shopspring/decimal"

	"flashgate/internal/sale"
)

// ErrFenced refuses orders of an epoch that the sale has left.
var ErrFenced = errors.New("the orders belong to another epoch of the sale")

const liveStates = "('queued', 'confirmed', 'paid')"

// Intake is a batch of orders that Redis accepted.
type Intake struct {
	SaleID        string
	Epoch         int64
	HighestNumber int64
	Orders        []sale.Order
	// Announce keeps the orders queued until the shop's webhook accepts them.
	Announce bool
	// Late marks orders that Redis had forgotten. It is no fault of Redis's present counts if they do not fit.
	Late bool
}

// Stored is the result of an Intake.
type Stored struct {
	Orders     []sale.Order // all of the batch, as the database now has them
	New        int
	Overbooked int
	Stopped    sale.Cause // unless empty, the batch has stopped the sale
}

// Store writes the orders that it does not have yet, and lowers the stock in the same transaction.
// An order past the stock or its buyer's allowance is stored as failed, and stops the sale unless it is late.
func (l *Ledger) Store(ctx context.Context, intake Intake) (stored Stored, err error) {
	err = l.withSale(ctx, intake.SaleID, func(tx session, locked *Sale) error {
		if locked.Epoch != intake.Epoch {
			return ErrFenced
		}
		known, fresh, err := tx.sortOut(ctx, intake.Orders)
		if err != nil {
			return err
		}
		if err := l.admit(ctx, tx, locked, fresh, intake.Announce && locked.Terms.UsesWebhook()); err != nil {
			return err
		}
		if err := l.decideEntries(ctx, tx, locked, fresh, onBeingFound, intake.Announce); err != nil {
			return err
		}
		stored = Stored{Orders: append(known, fresh...), New: len(fresh)}
		for _, order := range fresh {
			if order.Overbooked {
				stored.Overbooked++
			}
		}
		locked.HighestNumber, locked.OrderCount = max(locked.HighestNumber, intake.HighestNumber), locked.OrderCount+int64(len(fresh))
		if stored.Overbooked > 0 {
			if locked.Overbooked += int64(stored.Overbooked); !intake.Late && locked.Stop(sale.Overbooked, l.now()) {
				stored.Stopped = locked.Stopped
			}
			if err := tx.save(ctx, locked); err != nil {
				return err
			}
		}
		counting := []statement{{
			text: "UPDATE flashgate_sales SET highest_number = ?, order_count = ? WHERE id = ?", args: []any{locked.HighestNumber, locked.OrderCount, locked.ID},
		}}
		if len(fresh) > 0 {
			counting = append(counting, l.nextVersion(locked)...)
		}
		return tx.pipeline(ctx, counting...)
	})
	return stored, err
}

// sortOut splits a batch into the orders that are stored already, in their stored form, and the others.
func (s session) sortOut(ctx context.Context, orders []sale.Order) (known, fresh []sale.Order, err error) {
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
	}
	rows, err := s.orders(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	met := make(map[string]bool, len(orders))
	for _, order := range orders {
		switch {
		case met[order.ID]:
		case rows[order.ID] != nil:
			known = append(known, rows[order.ID].Order)
		default:
			fresh = append(fresh, order)
		}
		met[order.ID] = true
	}
	return known, fresh, nil
}

// admit gives each fresh order its first state, and writes it.
func (l *Ledger) admit(ctx context.Context, tx session, locked *Sale, fresh []sale.Order, announce bool) error {
	if len(fresh) == 0 {
		return nil
	}
	remaining, err := tx.Remaining(ctx, locked.ID)
	if err != nil {
		return err
	}
	buyers, err := l.readIntakeBuyers(ctx, tx, locked, fresh)
	if err != nil {
		return err
	}
	held, err := buyers.holdings(ctx, tx, locked.ID, fresh)
	if err != nil {
		return err
	}

	now, taken := l.now(), map[string]int64{}
	var rows, events []any
	var erased []sale.Order
	for i := range fresh {
		order, person, failure := &fresh[i], buyers.person(fresh[i].Buyer), ""
		switch {
		case !order.State.Live() && !order.Overbooked:
			// Salvaged for the record alone; its units went back before the database lost it.
		case order.Quantity > remaining[order.Variant]-taken[order.Variant]:
			failure = "past the stock"
		case order.Quantity+held[person] > locked.Terms.PerBuyer:
			failure = "past the buyer's allowance"
		case order.Overbooked:
			failure = "past the stock or the buyer's allowance" // as Redis counts them, with the orders that are not stored yet
		case order.State != sale.Queued:
			// Salvaged from Redis after the database lost it; the shop has had it.
		case announce:
			events = appendEvent(events, locked.ID, order, toWebhook, OrderCreated, now)
		default:
			confirm(order, &locked.Terms, now)
			order.PaymentURL = locked.Terms.CheckoutLink(order)
		}
		if failure != "" {
			order.State, order.Overbooked = sale.Failed, true
		} else if order.State.Live() {
			taken[order.Variant] += order.Quantity
			held[person] += order.Quantity
		}
		if buyers.disguise(order) {
			erased = append(erased, *order)
		}
		rows = appendOrder(rows, order, &locked.Terms, failure, now)
	}

	if err := tx.insert(ctx, "flashgate_orders", orderColumns, rows); err != nil {
		return err
	}
	if err := tx.markLostClaims(ctx, &locked.Terms, fresh, now); err != nil {
		return err
	}
	for variant, units := range taken {
		if err := tx.shelve(ctx, locked.ID, variant, -units); err != nil {
			return err
		}
	}
	if err := tx.insert(ctx, "flashgate_outbox", eventColumns, events); err != nil || len(erased) == 0 {
		return err
	}
	if err := tx.oweScrub(ctx, atOnce); err != nil {
		return err
	}
	return l.erase(ctx, tx, locked, buyers.key, erased, StragglerErased)
}

// holdings sums the live units of buyers.
func (s session) holdings(ctx context.Context, saleID string, buyers []string) (map[string]int64, error) {
	args := append([]any{saleID}, arguments(buyers)...)
	// With sale_id in the WHERE clause, a planner whose statistics predate the rush reads the whole sale for
	// every batch. Here it can only go by buyer.
	return s.sums(ctx, `SELECT buyer_id, SUM(CASE WHEN sale_id = ? AND state IN `+liveStates+` THEN quantity - refunded ELSE 0 END)
		FROM flashgate_orders WHERE buyer_id IN `+placeholders(len(buyers))+` GROUP BY buyer_id`, args...)
}

// shelve adds units, or with a negative count takes them.
func (s session) shelve(ctx context.Context, saleID, variant string, units int64) error {
	return s.exec(ctx, `UPDATE flashgate_stock SET remaining = remaining + ? WHERE sale_id = ? AND variant = ?`, units, saleID, variant)
}

// confirm keeps a later deadline, which a shop may have asked for while it was answering the webhook.
func confirm(order *sale.Order, terms *sale.Terms, now time.Time) {
	order.State = sale.Confirmed
	if payBy := now.Add(terms.PayWithin).Truncate(time.Millisecond); terms.PayWithin > 0 && payBy.After(order.PayBy) {
		order.PayBy = payBy
	}
}

// appendOrder adds the values of orderColumns.
func appendOrder(values []any, order *sale.Order, terms *sale.Terms, failure string, now time.Time) []any {
	sku, title := terms.SKU, terms.Title
	if index := terms.VariantIndex(order.Variant); index >= 0 {
		variant := terms.Variants[index]
		sku = terms.SKUOf(variant)
		if variant.Title != "" {
			title += " (" + variant.Title + ")"
		}
	}
	price := cmp.Or(order.UnitPrice, terms.BasePrice())
	places := -decimal.RequireFromString(price).Exponent()
	return append(values, order.ID, terms.ID, order.Variant, sku, title, order.Buyer, order.Quantity,
		price, sale.Total(price, order.Quantity), terms.Currency, string(order.State),
		order.CreatedAt, now, order.PayBy, order.PaymentURL, places, order.Overbooked, failure)
}
