package sale

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/shopspring/decimal"
)

var pricePattern = regexp.MustCompile(fmt.Sprintf(`^\d{1,%d}(\.\d{1,%d})?$`, MaxPriceDigits, MaxPricePlaces))

// ValidPrice reports whether text is a plain decimal that every database can store.
func ValidPrice(text string) bool { return pricePattern.MatchString(text) }

// PriceOf is what one unit of a variant costs now.
func (t *Terms) PriceOf(variant Variant) string { return cmp.Or(variant.Price, t.Price) }

// BasePrice is the unit price of each order that names none of its own. It never changes once the sale has opened, so
// that the records of most sales need hold no price.
func (t *Terms) BasePrice() string { return cmp.Or(t.OpeningPrice, t.Price) }

// OwnPrice is the price that a new order of a variant must name, or "" if that is the base price.
func (t *Terms) OwnPrice(variant Variant) string {
	if price := t.PriceOf(variant); price != t.BasePrice() {
		return price
	}
	return ""
}

// Total is price times quantity, exact and with the price's decimal places.
func Total(price string, quantity int64) string {
	if quantity == 1 {
		return price
	}
	unit := decimal.RequireFromString(price)
	return unit.Mul(decimal.NewFromInt(quantity)).StringFixed(-unit.Exponent())
}
