package main

import (
	"os"
	"path/filepath"
	"strings"
)

const shopHost = "shop.example"

// page is one of the shop's two pages.
type page struct{ Path, Body string }

var (
	smallPage = page{"/products/42", "<!doctype html><title>Sneaker</title><h1>Sneaker</h1><p>199.00 CNY. On sale from ten o'clock.</p>\n"}
	largePage = page{"/catalog.html", strings.Repeat("<li>Sneaker, 199 CNY</li>", 4000)} // 100,000 bytes
)

func (p page) requestLine() string { return "GET " + p.Path + " HTTP/1.1\r\n" }

// startShop starts an nginx that serves the two pages, and returns its address.
func (l *lab) startShop() string {
	prefix := l.TempDir()
	l.must(os.WriteFile(filepath.Join(prefix, largePage.Path), []byte(largePage.Body), 0o644))
	return l.listening(l.start("shop", l.loadCore, "shop.conf", settings{}, "nginx", "-p", prefix, "-c")).address
}

// SmallPage and LargePage let the config files name the pages.
func (settings) SmallPage() page { return smallPage }
func (settings) LargePage() page { return largePage }
