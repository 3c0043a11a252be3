package sale

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
)

// Bounds of a checkout.
const (
	MaxPaymentURL = 2048 // bytes
	MaxClaimItems = 1000
	// MaxClaimOrders is how many of a buyer's open orders of one SKU a claim chooses from, the oldest first.
	MaxClaimOrders = 100
	MaxMarks       = 8 // of one claim
	// MaxPerHousehold also bounds the orders that a claim reads to find its household.
	MaxPerHousehold = 1000
)

// Checkout names one order of the shop.
type Checkout struct {
	Reference string
	// SaleID narrows the checkout to its orders in one sale. Empty means the whole cart.
	SaleID string
	// Shop, unless empty, keeps the checkout out of the sales of other shops.
	Shop string
}

// Claim is a shop's request for a buyer's reservations.
type Claim struct {
	Buyer string // empty for a guest
	// Units must be reserved, and Others only if some sale has them. Both are by SKU.
	Units, Others map[string]int64
	// Uncounted are the SKUs of those other lines whose quantity is no number of units, such as a weight.
	Uncounted []string
	Replaces  string // another reference, or empty
	// Marks are sorted, each once. If they are nil, the claim keeps those that it has.
	Marks  []string
	DryRun bool
}

// Refund gives back some units of a paid checkout.
type Refund struct {
	ID        string
	Units     map[string]int64 // by SKU
	Uncounted []string         // as in a Claim
}

// ValidReference reports whether text may be a shop's order number, which every database can store as it can a buyer's id.
func ValidReference(text string) bool { return ValidBuyer(text) }

// ValidMark reports whether text may be one of a claim's marks.
func ValidMark(text string) bool { return ValidBuyer(text) }

// Reserves reports whether the sale's orders are paid in the shop's own checkout. Then each variant has a link to it.
func (t *Terms) Reserves() bool { return t.CheckoutURL != "" || t.Variants[0].CheckoutURL != "" }

// UsesWebhook reports whether a webhook, if there is one, is told of the sale's orders.
func (t *Terms) UsesWebhook() bool { return !t.Rehearsal && !t.Reserves() }

// CheckoutLink is the payment_url of a reservation, or empty in a sale that makes none.
func (t *Terms) CheckoutLink(order *Order) string {
	if !t.Reserves() {
		return ""
	}
	var variant Variant
	if index := t.VariantIndex(order.Variant); index >= 0 {
		variant = t.Variants[index]
	}
	// A plus sign means a space only in a query, and the SKU may stand in a path.
	sku := strings.ReplaceAll(url.QueryEscape(t.SKUOf(variant)), "+", "%20")
	return strings.NewReplacer("{quantity}", strconv.FormatInt(order.Quantity, 10), "{sku}", sku, "{order}", order.ID).
		Replace(cmp.Or(variant.CheckoutURL, t.CheckoutURL))
}
