package stock

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"flashgate/internal/sale"
)

// ErrNotJournaled means that an order exists and may not be shown yet, since only Redis has it.
var ErrNotJournaled = errors.New("the journal cannot take the order")

// Journal keeps each order that a reply is about to show, until the database has it.
type Journal interface {
	// Expect is called before Redis is asked for orders, and done after they are kept.
	Expect() (done func())
	// Keep returns once the entries would outlive the process.
	Keep(saleID string, entries []Entry) error
}

// Entry is an order that is not stored yet, as a journal has it: "epoch order_id record".
type Entry struct {
	Epoch int64
	Order sale.Order
}

// Append adds the entry's text, which has no line break.
func (e *Entry) Append(out []byte) []byte {
	out = append(append(strconv.AppendInt(out, e.Epoch, 10), ' '), e.Order.ID...)
	return appendRecord(append(out, ' '), unstored, &e.Order)
}

// ParseEntry reads what Append wrote.
func ParseEntry(text string) (Entry, error) {
	epochText, rest, _ := strings.Cut(text, " ")
	id, recordText, _ := strings.Cut(rest, " ")
	record, err := parseRecord(id, recordText)
	if err != nil {
		return Entry{}, err
	}
	epoch, err := strconv.ParseInt(epochText, 10, 64)
	return Entry{Epoch: epoch, Order: record.Order}, err
}

// SetJournal must be called before the first purchase or lookup.
func (s *Stock) SetJournal(journal Journal) { s.journal = journal }

func (s *Sale) keep(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := s.stock.journal.Keep(s.id, entries); err != nil {
		return fmt.Errorf("%w: %w", ErrNotJournaled, err)
	}
	return nil
}

// noJournal is for a process without the backend role, which shows buyers no orders.
type noJournal struct{}

func (noJournal) Expect() func()             { return func() {} }
func (noJournal) Keep(string, []Entry) error { return nil }
