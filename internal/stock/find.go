package stock

import (
	"cmp"
	"errors"
	"strings"

	"flashgate/internal/sale"
)

var findScript = script("find")

// ErrInDoubt means that Redis has lost data of this sale, so finding nothing there proves nothing.
var ErrInDoubt = errors.New("the sale is stopped, and Redis may lack the order")

type query struct {
	text     string
	receipts []sale.Receipt
	unstored bool
	err      error
}

// FindOrder returns the order with this id, or nothing.
func (s *Sale) FindOrder(id sale.OrderID) ([]sale.Receipt, error) { return s.find("o" + id.String()) }

// FindOrdersOf returns a buyer's newest orders, at most lua.MaxListedOrders of them, oldest first.
func (s *Sale) FindOrdersOf(buyer string) ([]sale.Receipt, error) { return s.find("b" + buyer) }

func (s *Sale) find(text string) ([]sale.Receipt, error) {
	q := query{text: text, receipts: []sale.Receipt{}}
	if err := s.querying.Do(&q); err != nil {
		return nil, err
	}
	return q.receipts, q.err
}

func (s *Sale) findAll(queries []*query) error {
	defer s.stock.journal.Expect()()
	seenEpoch, seenWon := s.seen.read()
	args := make([]any, len(queries))
	for i, q := range queries {
		args[i] = q.text
	}
	values, err := s.runForBuyers("find", masterOnly, findScript, args)
	if err != nil {
		return err
	}
	if problem := sale.RefuseNeeds(strings.Fields(text(values[5]))); problem != nil {
		return problem
	}
	epoch, won, stopped := number(values[0]), number(values[1]), sale.Cause(text(values[2]))
	behind := epoch < seenEpoch || epoch == seenEpoch && won < seenWon

	var entries []Entry
	for i, q := range queries {
		found, _ := values[6+i].([]any)
		// A buyer's list may lack an order that is about to come back. Only a stop that lasts shows it all the same.
		if len(found) == 0 && (behind || stopped != "") || q.text[0] == 'b' && (behind || stopped.MendsItself()) {
			q.err = ErrInDoubt
			continue
		}
		for ; len(found) >= 2; found = found[2:] {
			record, err := parseRecord(text(found[0]), text(found[1]))
			if err != nil {
				q.err = err
				break
			}
			if record.Unstored {
				q.unstored, entries = true, append(entries, Entry{Epoch: epoch, Order: record.Order})
			}
			q.receipts = append(q.receipts, record.Receipt(s.id, text(values[3]), text(values[4])))
		}
	}
	err = s.keep(entries)
	for _, q := range queries {
		if q.unstored {
			q.err = cmp.Or(q.err, err)
		}
	}
	return nil
}
