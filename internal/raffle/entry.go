// Package raffle defines a raffle's entries, its draw, and the list from which winners are served. It knows neither store.
package raffle

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"

	"flashgate/internal/sale"
	"flashgate/tier"
)

// Wish is what an entry asks for, and with what chances. A quantity of 0 withdraws the entry.
type Wish struct {
	Variant  string       `json:"variant"`
	Quantity int64        `json:"quantity"`
	Chances  tier.Chances `json:"chances"`
}

// Withdrawal is the wish that withdraws an entry.
var Withdrawal = Wish{Chances: tier.One}

// Entry is one buyer's, as both stores keep it. A buyer who withdraws keeps the number, so that entering again fills no list.
type Entry struct {
	Wish
	Number int64
	Buyer  string
	// OrderID is that of the order which the entry gets if it wins. Since it is fixed, no entry can win twice.
	OrderID string
	// Revision counts the changes of all the raffle's entries, up to this entry's last.
	Revision int64
}

// numberSize is how many bytes of an order's id are its entry's number. The others are random.
const numberSize = 4

// NewOrderPrefix is the random start of an entry's OrderID. entry.lua adds the number.
func NewOrderPrefix() string {
	var random [len(sale.OrderID{}) - numberSize]byte
	_, _ = rand.Read(random[:]) // documented never to fail
	return hex.EncodeToString(random[:])
}

// NumberOf tells which entry may have an order.
func NumberOf(orderID string) int64 {
	id, _ := sale.ParseOrderID(orderID)
	return int64(binary.BigEndian.Uint32(id[len(id)-numberSize:]))
}

// State is what an entrant is told.
type State string

// The states of an entry.
const (
	Entered    State = "entered"
	Won        State = "won"
	Waitlisted State = "waitlisted"
	Lost       State = "lost"
)

// Receipt is an entry as its buyer sees it.
type Receipt struct {
	SaleID   string        `json:"sale_id"`
	Number   int64         `json:"number"`
	Variant  string        `json:"variant"`
	Quantity int64         `json:"quantity"`
	State    State         `json:"state"`
	Order    *sale.Receipt `json:"order"`
}

// AppendJSON appends the receipt's JSON.
func (r *Receipt) AppendJSON(out []byte) []byte {
	text, _ := json.Marshal(r)
	return append(out, text...)
}

// Receipt shows the entry with its order, which may be nil. An order that the shop has refused is no win.
func (e *Entry) Receipt(saleID string, phase sale.Phase, order *sale.Receipt) Receipt {
	receipt := Receipt{SaleID: saleID, Number: e.Number, Variant: e.Variant, Quantity: e.Quantity, State: Entered}
	switch {
	case order != nil && order.State != sale.Failed:
		receipt.State, receipt.Order = Won, order
	case order != nil || phase == sale.Closed:
		receipt.State = Lost
	case phase == sale.Waiting:
		receipt.State = Waitlisted
	}
	return receipt
}
