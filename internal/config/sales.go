package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"flashgate/internal/sale"
)

var saleKeys = []string{"id", "title", "image", "url", "sku", "price", "currency", "stock", "variants", "per_buyer", "starts_at", "ends_at", "repeat",
	"rate_per_ip", "rate_per_product", "max_queued", "pay_within", "checkout_url", "per_household", "listed", "room", "raffle", "tiers", "page"}

var (
	plainDecimal = regexp.MustCompile(`^0*(\d+)(\.\d+)?$`)
	currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)
)

const idRule = "1 to 64 letters, digits, - and _"

func readSales(v *value, ids uniqueIDs, zone zoneSetting, hasAdmin bool, buyer Buyer) (sales, series []sale.Terms) {
	dates := 0
	for _, item := range v.list() {
		s := item.section(saleKeys...)
		terms, checkoutURL := readTerms(s, ids.read(s.need("id", "sneaker-drop")), zone, buyer)
		if checkoutURL != nil && buyer.Guest {
			checkoutURL.failf("%s", guestCheckout)
		}
		if terms.PayWithin > 0 && !hasAdmin {
			s.get("pay_within").failf("needs the admin listener, where the shop reports payments; add an admin section")
		}
		if terms.Repeat == nil {
			sales = append(sales, terms)
		} else {
			series, dates = append(series, terms), dates+terms.Repeat.LiveDates()
		}
	}
	if len(sales) > sale.MaxSales {
		v.failf("lists more than %d sales; remove those that have ended", sale.MaxSales)
	} else if len(sales)+dates > sale.MaxSales {
		v.failf("come to %d at once with the dates of those that repeat, and flashgate keeps %d; remove some, or give repeat fewer times",
			len(sales)+dates, sale.MaxSales)
	}
	return sales, series
}

// readTerms also returns the sale's first checkout_url, or nil.
func readTerms(s section, id string, zone zoneSetting, buyer Buyer) (_ sale.Terms, checkoutURL *value) {
	var variants []section
	claimsFrom := buyer
	if s.get("rehearsal").boolean(false) {
		claimsFrom = Buyer{} // its crowd brings its own
	}
	terms := sale.Terms{
		ID:       id,
		Title:    s.need("title", "Limited sneaker").label(),
		SKU:      s.get("sku").label(),
		Image:    s.get("image").link("/images/sneaker.jpg"),
		URL:      s.get("url").link("/products/sneaker"),
		Price:    s.get("price").price(),
		Currency: strings.ToUpper(s.need("currency", "USD").matching("", currencyCode, "a three-letter code such as USD, EUR or CNY")),
		Variants: readVariants(s, &variants),
		PerBuyer: s.get("per_buyer").whole(1, 1, sale.MaxPerBuyer),
		Rates: sale.Rates{
			PerIP:      s.get("rate_per_ip").rate(sale.DefaultRates.PerIP),
			PerProduct: s.get("rate_per_product").rate(sale.DefaultRates.PerProduct),
		},
		MaxQueued:   s.get("max_queued").whole(sale.DefaultMaxQueued, 1, sale.MaxQueued),
		PayWithin:   s.get("pay_within").period("0s", "1ms", "31d"),
		CheckoutURL: s.get("checkout_url").checkoutURL(),
		Unlisted:    !s.get("listed").boolean(true),
		Room:        readSaleRoom(s.get("room"), buyer.Guest),
		Tiers:       readTiers(s.get("tiers"), zone, claimsFrom),
		Page:        readPage(s.get("page")),
	}
	if len(variants) == 0 || slices.ContainsFunc(variants, func(variant section) bool { return !variant.get("price").given() }) {
		s.need("price", `"199.00"`)
	} else if terms.Price == "" {
		terms.Price = terms.Variants[0].Price
	}
	terms.PerHousehold = readPerHousehold(s.get("per_household"), &terms)
	readWhen(s, &terms, zone)
	terms.Raffle = readRaffle(s, &terms, zone, buyer.Guest)
	return terms, checkReservations(s, variants, &terms)
}

// readVariants adds the section of each variant to sections.
func readVariants(s section, sections *[]section) []sale.Variant {
	s.exactlyOne("stock", "variants")
	list := s.get("variants")
	if !list.given() {
		return []sale.Variant{{Stock: s.get("stock").whole(0, 0, sale.MaxStock)}}
	}
	var variants []sale.Variant
	ids := uniqueIDs{}
	for _, item := range list.filledList() {
		variant := item.section("id", "title", "sku", "price", "stock", "checkout_url")
		*sections = append(*sections, variant)
		variants = append(variants, sale.Variant{
			ID:          ids.read(variant.need("id", `"42"`)),
			Title:       variant.get("title").label(),
			SKU:         variant.get("sku").label(),
			Price:       variant.get("price").price(),
			Stock:       variant.need("stock", "70").whole(0, 0, sale.MaxStock),
			CheckoutURL: variant.get("checkout_url").checkoutURL(),
		})
	}
	if len(variants) > sale.MaxVariants {
		list.failf("lists more than %d variants; split the sale", sale.MaxVariants)
	}
	return variants
}

// uniqueIDs maps the ids of one list to the settings that first used them.
type uniqueIDs map[string]string

func (ids uniqueIDs) read(v *value) string {
	id, ok := v.scalar()
	switch {
	case !ok:
	case !sale.ValidPlainID(id):
		v.failf("is %s; it must be %s", v.quoted(), idRule)
	case ids[id] != "":
		v.failf("is %s, the same as %s; give each its own id", v.quoted(), ids[id])
	default:
		ids[id] = v.name
	}
	return id
}

// label is a title or an SKU: one line that every database can store.
func (v *value) label() string {
	text := v.text("")
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		v.failf("has a line break, tab or other control character; write it as one line of text")
	case utf8.RuneCountInString(text) > sale.MaxTextLength:
		v.failf("is longer than %d characters; shorten it", sale.MaxTextLength)
	}
	return text
}

// price keeps the decimal places as written, since totals are shown with as many.
func (v *value) price() string {
	text, ok := v.scalar()
	if !ok {
		return ""
	}
	parts := plainDecimal.FindStringSubmatch(text)
	switch {
	case parts == nil:
		v.failf("is %s; write digits with a point before the decimals, and no comma, sign or currency, as in 1299.00", v.quoted())
	case len(parts[1]) > sale.MaxPriceDigits || len(parts[2]) > 1+sale.MaxPricePlaces:
		v.failf("is %s; it may have %d digits before the point and %d after", v.quoted(), sale.MaxPriceDigits, sale.MaxPricePlaces)
	default:
		return parts[1] + parts[2]
	}
	return ""
}
