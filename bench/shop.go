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
	productPage = page{"/product.html", strings.Repeat("<li>Sneaker, 199 CNY</li>", 80)}   // 2,000 bytes
	largePage   = page{"/catalog.html", strings.Repeat("<li>Sneaker, 199 CNY</li>", 4000)} // 100,000 bytes
)

func (p page) requestLine() string { return "GET " + p.Path + " HTTP/1.1\r\n" }

// startShop starts an nginx that serves the pages, and returns its address.
func (l *lab) startShop() string { return l.startShopServer().address }

func (l *lab) startShopServer() *server {
	prefix := l.TempDir()
	for _, p := range []page{productPage, largePage} {
		l.must(os.WriteFile(filepath.Join(prefix, p.Path), []byte(p.Body), 0o644))
	}
	return l.listening(l.start("shop", l.loadCore, "shop.conf", settings{}, "nginx", "-p", prefix, "-c"))
}

// SmallPage lets the config files name the page.
func (settings) SmallPage() page { return smallPage }
