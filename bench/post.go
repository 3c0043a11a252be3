package main

import (
	"fmt"
	"net/http"
)

const graphQuery = `{"operationName":"Product","variables":{"slug":"sneaker"},` +
	`"query":"query Product($slug: String!) { product(slug: $slug) { id name variants { id sku priceWithTax stockLevel } } }"}`

func postToHTTP(l *lab) { l.comparePosting("JSON POST to an http shop", nil) }

func postToHTTPS(l *lab) { l.comparePosting("JSON POST to an https shop", l.newCertificate()) }

// comparePosting leaves out the baseline, which would use up the machine's ports.
func (l *lab) comparePosting(work string, ofShop *certificate) {
	with := settings{Shop: l.startShopServer(ofShop).address, ShopTLS: ofShop, PerMinute: neverReached}
	head := fmt.Sprintf("POST %s HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", graphReply.Path, len(graphQuery))
	posts := l.writeWithBody(addresses, func(int) string { return head }, graphQuery)
	posts.page = graphReply.Body
	sides := l.alternateRepeating(posts, http.StatusOK, l.startFlashgate(with), l.startNginx(with), l.startHAProxy(with))
	l.expectCounting(sides)
	l.compare(work, postTarget, sides...)
}
