package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const realPageSize = 100_000

// makeRealPage writes a shop's page that compresses as real ones do: gzip leaves a WooCommerce page 18% of its size.
// Markup repeats, while names, prices, links and hashes do not.
func makeRealPage() string {
	random := rand.New(rand.NewPCG(1, 1))
	vocabulary := make([]string, 2000)
	for i := range vocabulary {
		for range 2 + random.IntN(3) {
			vocabulary[i] += string([]byte{"bcdfghklmnprstvw"[random.IntN(16)], "aeiou"[random.IntN(5)]})
		}
	}
	frequent := rand.NewZipf(random, 1.05, 8, uint64(len(vocabulary)-1))
	words := func(count int, separator string) string {
		chosen := make([]string, count)
		for i := range chosen {
			chosen[i] = vocabulary[frequent.Uint64()]
		}
		return strings.Join(chosen, separator)
	}

	var html strings.Builder
	html.WriteString("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>Sneakers</title><style>\n")
	for html.Len() < realPageSize/4 {
		fmt.Fprintf(&html, ".block-%s{margin-block-start:%dpx;color:var(--preset--color--%s);background-color:#%06x;display:flex}\n",
			words(2, "-"), 4*random.IntN(9), words(1, ""), random.IntN(1<<24))
	}
	html.WriteString("</style></head><body><ul class=\"products\">\n")
	for html.Len() < realPageSize-1000 {
		id, slug := random.IntN(100_000), words(3, "-")
		fmt.Fprintf(&html, `<li class="product type-product post-%d status-publish instock has-post-thumbnail shipping-taxable purchasable">
<a href="https://shop.example/product/%s/" class="product-link"><img width="300" height="300" loading="lazy" decoding="async"
 src="https://shop.example/uploads/%x/%[2]s-300x300.jpg" class="attachment-thumbnail size-thumbnail" alt=""></a>
<h2 class="product-title">%[4]s</h2><p class="summary">%s.</p><span class="price"><bdi>%d.00&nbsp;CNY</bdi></span>
<a href="?add-to-cart=%[1]d" data-quantity="1" data-product_id="%[1]d" class="button add_to_cart_button" rel="nofollow">Add to cart</a></li>
`, id, slug, random.Uint32(), words(3, " "), words(26, " "), 50+random.IntN(900))
	}
	return html.String() + "</ul></body></html>\n"
}
