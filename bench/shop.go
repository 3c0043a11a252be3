package main

import (
	"os"
	"path/filepath"
	"strings"
)

const shopHost = "shop.example"

// page is one of the shop's pages.
type page struct{ Path, Body string }

var (
	smallPage   = page{"/products/42", "<!doctype html><title>Sneaker</title><h1>Sneaker</h1><p>199.00 CNY. On sale from ten o'clock.</p>\n"}
	graphReply  = page{"/graphql", `{"data":{"product":{"id":"42","name":"Sneaker","variants":[{"id":"7","priceWithTax":19900}]}}}`}
	realPage    = page{"/sneakers.html", makeRealPage()}
	productPage = page{"/product.html", strings.Repeat("<li>Sneaker, 199 CNY</li>", 80)}   // 2,000 bytes
	largePage   = page{"/catalog.html", strings.Repeat("<li>Sneaker, 199 CNY</li>", 4000)} // 100,000 bytes
)

func (p page) requestLine() string { return "GET " + p.Path + " HTTP/1.1\r\n" }

// startShop starts an nginx that serves the pages, and returns its address.
func (l *lab) startShop() string { return l.startShopServer(nil).address }

func (l *lab) startShopServer(secure *certificate) *server {
	prefix := l.TempDir()
	for _, p := range []page{productPage, largePage, realPage} {
		l.must(os.WriteFile(filepath.Join(prefix, p.Path), []byte(p.Body), 0o644))
	}
	return l.listening(l.start("shop", l.loadCore, "shop.conf", settings{TLS: secure}, "nginx", "-p", prefix, "-c"))
}

// SmallPage and GraphReply let the config files name the pages.
func (settings) SmallPage() page  { return smallPage }
func (settings) GraphReply() page { return graphReply }
