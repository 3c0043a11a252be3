package sale

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"
)

// OrderState is where an order stands.
type OrderState string

// The states of an order.
const (
	Queued    OrderState = "queued"
	Confirmed OrderState = "confirmed"
	Paid      OrderState = "paid"
	Failed    OrderState = "failed"
	Expired   OrderState = "expired"
	Cancelled OrderState = "cancelled"
)

// OrderStates lists every state.
var OrderStates = []OrderState{Queued, Confirmed, Paid, Failed, Expired, Cancelled}

// Live reports whether an order in this state holds its units.
func (s OrderState) Live() bool { return s == Queued || s == Confirmed || s == Paid }

// CanBecome is the table of allowed changes.
func (s OrderState) CanBecome(next OrderState) bool {
	switch next {
	case Confirmed, Failed:
		return s == Queued
	case Paid:
		return s == Queued || s == Confirmed
	case Expired:
		return s == Confirmed
	case Cancelled:
		return s.Live()
	default:
		return false
	}
}

// Rank grows with every allowed change, so that of two copies of an order the later one is known.
func (s OrderState) Rank() int {
	switch s {
	case Queued:
		return 1
	case Confirmed:
		return 2
	case Paid:
		return 3
	default:
		return 4
	}
}

// OrderID is the random part of a token, and the id of the order that the token makes.
type OrderID [16]byte

// String is 32 letters and digits.
func (id OrderID) String() string { return hex.EncodeToString(id[:]) }

// ParseOrderID reads what String wrote, and no other spelling.
func ParseOrderID(text string) (id OrderID, ok bool) {
	if len(text) != hex.EncodedLen(len(id)) {
		return id, false
	}
	_, err := hex.Decode(id[:], []byte(text))
	return id, err == nil && id.String() == text
}

// Order is what both stores know about an order.
type Order struct {
	ID       string
	Variant  string
	Buyer    string
	Quantity int64
	// Refunded counts the units of Quantity that refunds gave back. A record in Redis has a lower Quantity instead.
	Refunded int64
	// UnitPrice is the price at which the order was made. Empty means the sale's base price.
	UnitPrice  string
	State      OrderState
	CreatedAt  time.Time
	PayBy      time.Time // zero: no deadline
	PaymentURL string
	// DeadlineChanges tells the later of two copies of an order in one state. Redis's records leave it out.
	DeadlineChanges int64
	// Overbooked marks an order whose units or allowance were gone when it came to be stored. It is failed, and frees no unit.
	Overbooked bool
}

// Kept is the number of units that the order holds while it is live.
func (o *Order) Kept() int64 { return o.Quantity - o.Refunded }

// Receipt is an order as its buyer sees it.
type Receipt struct {
	ID         string     `json:"id"`
	SaleID     string     `json:"sale_id"`
	Variant    string     `json:"variant"`
	Quantity   int64      `json:"quantity"`
	Total      string     `json:"total"`
	Currency   string     `json:"currency"`
	State      OrderState `json:"state"`
	PaymentURL *string    `json:"payment_url"`
	PayBy      *time.Time `json:"pay_by"`
}

// Receipts is the reply that lists a buyer's orders.
type Receipts struct {
	Orders []Receipt `json:"orders"`
}

// Receipt prices the order.
func (o *Order) Receipt(saleID, basePrice, currency string) Receipt {
	receipt := Receipt{
		ID: o.ID, SaleID: saleID, Variant: o.Variant, Quantity: o.Quantity,
		Total: Total(cmp.Or(o.UnitPrice, basePrice), o.Quantity), Currency: currency, State: o.State,
	}
	if o.PaymentURL != "" {
		receipt.PaymentURL = new(o.PaymentURL)
	}
	if !o.PayBy.IsZero() {
		receipt.PayBy = new(o.PayBy)
	}
	return receipt
}

// AppendJSON is json.Marshal, with a short cut for a fresh order: it is on the path of every purchase, and
// none of its values can need escaping.
func (r *Receipt) AppendJSON(out []byte) []byte {
	if r.PaymentURL != nil || r.PayBy != nil {
		text, _ := json.Marshal(*r)
		return append(out, text...)
	}
	for _, part := range [...]string{`{"id":"`, r.ID, `","sale_id":"`, r.SaleID, `","variant":"`, r.Variant, `","quantity":`} {
		out = append(out, part...)
	}
	out = strconv.AppendInt(out, r.Quantity, 10)
	for _, part := range [...]string{`,"total":"`, r.Total, `","currency":"`, r.Currency, `","state":"`, string(r.State)} {
		out = append(out, part...)
	}
	return append(out, `","payment_url":null,"pay_by":null}`...)
}
