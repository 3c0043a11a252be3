package webhook

import (
	"strings"
	"time"

	"flashgate/backend/ledger"
	"flashgate/internal/sale"
)

// RaffleEvent tells the shop what has become of an entry. The webhook and the admin API give the same.
type RaffleEvent struct {
	// ID stays the same if the event comes again.
	ID       string       `json:"id"`
	Type     ledger.Event `json:"type"`
	SaleID   string       `json:"sale_id"`
	Number   int64        `json:"number"`
	BuyerID  string       `json:"buyer_id"`
	Variant  string       `json:"variant"`
	SKU      string       `json:"sku"`
	Quantity int64        `json:"quantity"`
	Order    *WonOrder    `json:"order"`
}

// WonOrder is a winner's order as it is now.
type WonOrder struct {
	ID         string          `json:"id"`
	State      sale.OrderState `json:"state"`
	PaymentURL *string         `json:"payment_url"`
	PayBy      *time.Time      `json:"pay_by"`
}

// RaffleEventOf picks an outcome's public columns.
func RaffleEventOf(o *ledger.Outcome) RaffleEvent {
	kind := ledger.Event("raffle." + o.Outcome)
	event := RaffleEvent{
		ID: messageID(o.OrderID, kind), Type: kind, SaleID: o.SaleID, Number: o.Number, BuyerID: o.Buyer, Variant: o.Variant, SKU: o.SKU, Quantity: o.Quantity,
	}
	if o.Order != nil {
		receipt := o.Order.Receipt(o.SaleID, o.Order.UnitPrice, o.Order.Currency)
		event.Order = &WonOrder{ID: receipt.ID, State: receipt.State, PaymentURL: receipt.PaymentURL, PayBy: receipt.PayBy}
	}
	return event
}

// messageID has no dot, because dots separate the signed parts.
func messageID(orderID string, event ledger.Event) string {
	_, name, _ := strings.Cut(string(event), ".")
	return "msg_" + orderID + "_" + name
}
