package ledger

import (
	"context"
	"time"

	"flashgate/internal/sale"
)

// Verdict is what came of sending an event.
type Verdict int

// The verdicts.
const (
	Delivered Verdict = iota
	Refused           // the shop will not have the order
	TryAgain
	Park
)

// Attempt is the result of sending a leased event.
type Attempt struct {
	Message    Message
	Verdict    Verdict
	PaymentURL string        // with Delivered
	Error      string        // with the others
	RetryIn    time.Duration // with TryAgain
}

// Record writes the results of attempts for one sale in one transaction.
func (l *Ledger) Record(ctx context.Context, saleID string, attempts []Attempt) error {
	return l.withSale(ctx, saleID, func(tx session, locked *Sale) error {
		var done []Message
		var changes []Change
		for _, attempt := range attempts {
			message := attempt.Message
			if attempt.Verdict == TryAgain || attempt.Verdict == Park {
				if err := tx.recordFailure(ctx, attempt, l.now()); err != nil {
					return err
				}
				continue
			}
			done = append(done, message)
			if message.Event == OrderCreated {
				change := Change{OrderID: message.Order.ID, To: sale.Confirmed, PaymentURL: attempt.PaymentURL}
				if attempt.Verdict == Refused {
					change = Change{OrderID: message.Order.ID, To: sale.Failed, Failure: attempt.Error}
				}
				changes = append(changes, change)
			}
		}
		if _, err := l.change(ctx, tx, locked, changes, true); err != nil {
			return err
		}
		return tx.drop(ctx, done)
	})
}

func (s session) recordFailure(ctx context.Context, attempt Attempt, now time.Time) error {
	message := attempt.Message
	// The order may have been cancelled while the shop was being asked.
	if err := s.row(ctx, `SELECT COALESCE(MAX(state), '') FROM flashgate_orders WHERE id = ?`, message.Order.ID).Scan(&message.Order.State); err != nil {
		return err
	}
	if message.Moot() {
		return s.drop(ctx, []Message{message})
	}
	var due time.Time
	if attempt.Verdict == TryAgain {
		due = now.Add(attempt.RetryIn)
	}
	// If the count differs, an operator asked for a retry meanwhile, and that stands.
	if err := s.exec(ctx, `UPDATE flashgate_outbox SET due_at = ?, attempts = attempts + 1 WHERE id = ? AND attempts = ?`,
		due, message.ID, message.Attempts); err != nil {
		return err
	}
	return s.exec(ctx, `UPDATE flashgate_outbox SET leased_until = NULL, last_error = ? WHERE id = ?`, attempt.Error, message.ID)
}
