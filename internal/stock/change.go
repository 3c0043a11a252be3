package stock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"flashgate/internal/sale"
)

var (
	beginScript   = script("begin")
	restoreScript = script("restore")
	termsScript   = script("terms")
	settleScript  = script("settle")
	stopScript    = script("stop")
	retireScript  = script("retire")
	witnessScript = script("witness")
)

// ErrOpened refuses an edit that is allowed only before the sale opens.
var ErrOpened = errors.New("the sale has opened")

// SoldError refuses a total below the units that are already taken.
type SoldError struct{ Units int64 }

func (e SoldError) Error() string { return fmt.Sprintf("%d units are already sold", e.Units) }

// Begin empties the sale and starts an epoch, unless that epoch or a later one has begun.
func (s *Sale) Begin(ctx context.Context, epoch int64) error {
	_, err := s.run(ctx, replicated, beginScript, epoch)
	return err
}

// Restore adds one or more orders to an epoch that has begun but has no terms yet.
func (s *Sale) Restore(ctx context.Context, epoch int64, orders []sale.Order) error {
	args := []any{epoch}
	for i := range orders {
		args = append(args, orders[i].ID, appendRecord(nil, string(orders[i].State), &orders[i]))
	}
	return s.change(ctx, masterOnly, restoreScript, args...)
}

// Revision is a sale as the database wants it.
type Revision struct {
	Epoch  int64
	Number int64
	Terms  sale.Terms
	Paused bool
	// BeforeOpening makes Revise fail with ErrOpened if buyers may already have acted on the old terms.
	BeforeOpening bool
}

// Revise applies a revision, unless Redis has that one or a later one. The first opens the sale to buyers.
func (s *Sale) Revise(ctx context.Context, r Revision) error {
	terms, termsErr := r.Terms.Stored()
	pads, padsErr := s.stock.padsIf(r.Terms.HasErased)
	if err := errors.Join(termsErr, padsErr); err != nil {
		return err
	}
	var entriesOpenAt string
	if r.Terms.Raffle != nil {
		entriesOpenAt = strconv.FormatInt(r.Terms.Raffle.OpensAt.UnixMilli(), 10)
	}
	args := []any{
		s.conn.Keys.Changes(), s.id, r.Epoch, r.Number, r.BeforeOpening, r.Paused, r.Terms.StartsAt.UnixMilli(),
		r.Terms.EndsAt.UnixMilli(), r.Terms.PerBuyer, r.Terms.MaxQueued, r.Terms.BasePrice(), r.Terms.Currency, terms, r.Terms.Room != nil,
		strings.Join(r.Terms.Needs(), " "), pads, entriesOpenAt,
	}
	for _, variant := range r.Terms.Variants {
		args = append(args, variant.ID, variant.Stock, r.Terms.OwnPrice(variant))
	}
	if r.Terms.Room != nil {
		_ = s.stock.ListRooms(ctx, s.id) // the list may be on a node that is down, and the worker keeps it too
	}
	return s.change(ctx, masterOnly, termsScript, args...)
}

// Settle copies the states of orders from the database.
func (s *Sale) Settle(ctx context.Context, orders []sale.Order) error {
	return s.Acknowledge(ctx, Batch{}, orders)
}

// Relay is Settle for changes that the database numbers, so that it can tell which of them Redis forgets. It fails
// with ErrFenced unless the sale is in this epoch, and its last relay is the one numbered after.
func (s *Sale) Relay(ctx context.Context, epoch, after, number int64, orders []sale.Order) error {
	return s.settle(ctx, masterOnly, Batch{Epoch: epoch}, after, number, orders)
}

// Acknowledge removes a stored batch from the stream, and copies the states of its orders in the same step.
func (s *Sale) Acknowledge(ctx context.Context, stored Batch, orders []sale.Order) error {
	return s.settle(ctx, replicated, stored, 0, 0, orders)
}

func (s *Sale) settle(ctx context.Context, need durability, stored Batch, lastRelay, relay int64, orders []sale.Order) error {
	pads, err := s.stock.padsIf(slices.ContainsFunc(orders, func(order sale.Order) bool { return sale.IsAlias(order.Buyer) }))
	if err != nil {
		return err
	}
	args := []any{s.conn.Keys.Changes(), s.id, stored.Epoch, stored.HighestNumber, group, lastRelay, relay, pads, len(stored.entries)}
	for _, entry := range stored.entries {
		args = append(args, entry)
	}
	return s.change(ctx, need, settleScript, appendStates(args, orders)...)
}

func appendStates(args []any, orders []sale.Order) []any {
	// The script reads all records before it writes any, so it must not meet an order twice.
	listed := make(map[string]bool, len(orders))
	for _, order := range orders {
		if listed[order.ID] {
			continue
		}
		listed[order.ID] = true
		var overbooked, kept int64
		if order.Overbooked {
			overbooked = 1
		}
		if order.Refunded > 0 {
			kept = order.Kept()
		}
		var alias string
		if sale.IsAlias(order.Buyer) {
			alias = order.Buyer
		}
		args = append(args, fmt.Sprintf("%s %s %d %d %d %d %s %s",
			order.ID, order.State, overbooked, toMillis(order.PayBy), order.DeadlineChanges, kept, order.PaymentURL, alias))
	}
	return args
}

// Stop makes the sale refuse new orders until an epoch after this one begins. A sale that is stopped keeps its cause,
// unless that is Moved or Deposed, or the new one needs an operator.
func (s *Sale) Stop(ctx context.Context, epoch int64, cause sale.Cause) error {
	return s.change(ctx, masterOnly, stopScript, s.conn.Keys.Changes(), s.id, epoch, string(cause), cause.NeedsOperator())
}

// Witness notes a version that the database has committed, if Redis has the one named after. It returns the version that
// Redis had. It does not wait for a Redis that is known to be away.
func (s *Sale) Witness(ctx context.Context, after, version int64) (int64, error) {
	result, err := s.runGuarded(ctx, masterOnly, witnessScript, after, version)
	if err != nil {
		return 0, err
	}
	return result.Int64()
}

// Retire lets the sale's keys expire, provided that it is still at this revision.
func (s *Sale) Retire(ctx context.Context, revision int64, at time.Time) error {
	return s.change(ctx, masterOnly, retireScript, revision, at.UnixMilli())
}
