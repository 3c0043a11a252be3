package config

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"flashgate/internal/sale"
)

var placeholder = regexp.MustCompile(`\{(quantity|sku|order)\}`)

// guestCheckout says why a sale with checkout_url cannot go with guest buyers.
const guestCheckout = "needs buyers whom the shop knows, since it claims a reservation by its own customer's id; " +
	"set buyer.jwt, buyer.lookup or buyer.header in place of buyer.guest"

func (v *value) checkoutURL() string {
	text, ok := v.scalar()
	if !ok {
		return ""
	}
	filled := placeholder.ReplaceAllString(text, "1")
	if strings.ContainsAny(filled, "{}") {
		v.failf("is %s; the only names in braces are {quantity}, {sku} and {order}", v.quoted())
	} else {
		v.checkLink(filled, "/checkout-link/?products=10:{quantity}")
	}
	return text
}

// link is an address that a shopper's browser loads or follows.
func (v *value) link(example string) string {
	text, ok := v.scalar()
	if ok && len(text) > sale.MaxLinkLength {
		v.failf("is longer than %d bytes; shorten it", sale.MaxLinkLength)
	} else if ok {
		v.checkLink(text, example)
	}
	return text
}

func (v *value) checkLink(link, example string) {
	parsed, err := url.Parse(link)
	switch {
	case strings.ContainsFunc(link, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\\' }):
		v.failf("has a space, a line break or a backslash; percent-encode it, as in %%20")
	case err != nil || !isPath(link) && (parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == ""):
		v.failf("is %s; it must be a path such as %s, or an http or https URL", v.quoted(), example)
	}
}

func isPath(link string) bool { return strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "//") }

// readPerHousehold refuses a limit that nothing would enforce.
func readPerHousehold(v *value, terms *sale.Terms) int64 {
	limit := v.whole(0, 1, sale.MaxPerHousehold)
	if limit > 0 && len(terms.Variants) > 0 && !terms.Reserves() {
		v.failf("needs checkout_url, since only the shop's claim says which buyers are one household; add that, or remove this")
	}
	return limit
}

// checkReservations demands of a sale with a checkout_url what its claims need. It returns the first such key, or nil.
func checkReservations(s section, variants []section, terms *sale.Terms) (link *value) {
	for _, holder := range append([]section{s}, variants...) {
		if link == nil && holder.get("checkout_url").given() {
			link = holder.get("checkout_url")
		}
	}
	if link == nil || !link.usable() {
		return nil
	}
	if !s.get("pay_within").given() {
		link.failf("needs pay_within, after which a reservation that nobody has claimed goes back on sale; add `pay_within: 10m` to the sale")
	}
	if !s.get("variants").given() {
		variants = []section{s}
	}
	skus := map[string]bool{}
	for i, holder := range variants {
		sku := terms.SKUOf(terms.Variants[i])
		if sku == "" || skus[sku] && !holder.get("sku").given() {
			holder.need("sku", "SNK-42")
		} else if skus[sku] {
			holder.get("sku").failf("is %s, as is another variant's; the shop's claim tells variants apart by it", quote(sku))
		}
		skus[sku] = true
		if !s.get("checkout_url").given() {
			holder.need("checkout_url", `"/checkout-link/?products=10:{quantity}"`)
		}
		longest := sale.Order{ID: sale.OrderID{}.String(), Variant: terms.Variants[i].ID, Quantity: terms.PerBuyer}
		if len(terms.CheckoutLink(&longest)) > sale.MaxPaymentURL {
			link.failf("makes links of more than %d bytes; shorten it", sale.MaxPaymentURL)
		}
	}
	return link
}
