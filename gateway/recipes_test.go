package gateway_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// recipe starts a gateway with the config that the manual has under a heading.
func recipe(t *testing.T, heading string) *front {
	manual, err := os.ReadFile("../docs/cache.md")
	must(t, err)
	_, section, found := strings.Cut(string(manual), "# "+heading+"\n")
	if !found {
		t.Fatalf("the manual has no %q", heading)
	}
	_, section, _ = strings.Cut(section, "```yaml\n")
	settings, _, _ := strings.Cut(section, "```")
	f := newFront(t, settings, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/product/boots/" {
			w.Header().Set("Set-Cookie", "woocommerce_recently_viewed=7")
		}
		echoTarget(w, r)
	})
	if warnings := f.parse(settings).Warnings(time.Now()); len(warnings) > 0 {
		t.Errorf("check warns: %q", warnings)
	}
	return f
}

// exhaust repeats a request until it is refused.
func (f *front) exhaust(request string) {
	f.t.Helper()
	f.await(request, "429")
}

func TestTheFirstExampleOfTheCache(t *testing.T) {
	recipe(t, "The page cache").expect("GET /product/1 => first, then stored", "GET /product/1 => hit", "GET /product/1|Cookie: session=1 => detail=cookie")
}

func TestTheRecipeForADrop(t *testing.T) {
	f := recipe(t, "A drop's product page")
	f.expect("GET /product/limited-sneaker?utm_source=mail => first, then stored", "GET /product/limited-sneaker|Cookie: session=1 => hit",
		"GET /product/limited-sneaker.json|User-Agent: Python-urllib/3 => 403", "GET /product/limited-sneaker?size=42 => 200 detail=query")
	if got := f.ask("GET /drops/sneaker|Accept: text/html"); got.StatusCode != http.StatusSeeOther ||
		got.Header.Get("Location") != "/_flash/sales/sneaker/page" || got.Text != "" {
		t.Errorf("got %d %v %q", got.StatusCode, got.Header, got.Text)
	}
	f.exhaust("GET /product/limited-sneaker")
	f.expect(slices.Repeat([]string{"GET /assets/site.css => 200", "POST /payment/callback => 200"}, 20)...)
}

func TestTheRecipeForWordPress(t *testing.T) {
	f := recipe(t, "A WordPress site")
	f.expect("GET / => first, then stored", "GET /|Cookie: wordpress_test_cookie=1 => hit", "GET /?p=7 => first, then stored", "GET /shop/?orderby=price => first, then stored",
		"GET /|Cookie: wordpress_logged_in_ab12=ann => detail=cookie", "GET /|Cookie: woocommerce_items_in_cart=1 => detail=cookie",
		"GET /product/boots/?srsltid=1 => first, then stored",
		"GET /?add-to-cart=7 => detail=query", "GET /?wc-api=pay => detail=query", "GET /?s=shoes => detail=query",
		"GET /wp-includes/js/a.js?ver=6 => first, then stored", "GET /wp-includes/js/a.js?ver=6|Cookie: wordpress_logged_in_ab12=ann => hit")
	for _, path := range []string{"/cart/", "/checkout/order-pay/7/", "/wp-admin/", "/wp-json/wc/store/v1/cart", "/wp-login.php", "/wp-cron.php", "/wp-content/uploads/woocommerce_uploads/a.pdf"} {
		if got := f.ask("GET " + path); got.Header.Get("Cache-Status") != "" {
			t.Errorf("%s got %s", path, describe(got))
		}
	}
	f.expect(slices.Repeat([]string{"POST /wp-login.php => 200"}, 10)...)
	f.expect("POST /xmlrpc.php/x => 429")
}

func TestTheRecipeForAHeadlessStorefront(t *testing.T) {
	const from = "|Origin: https://www.shop.example"
	f := recipe(t, "A headless storefront with its API")
	f.expect("GET /api/products?page=2&filter[size]=m"+from+" => first, then stored", "GET /api/products?page=2&filter[size]=m"+from+" => hit",
		"GET /api/products?page=2&filter[size]=m"+from+"|X-App-Version: 7|Traceparent: 1 => hit",
		"GET /api/products?page=2&filter[size]=m"+from+"|X-Currency: CHF => stored, then hit", "GET /api/products|X-Region: eu => detail=header",
		"GET /api/products|Authorization: Bearer x => detail=authorization")
	if got := f.ask("GET /api/products" + from); got.Header.Get("Access-Control-Allow-Origin") != "" || got.Header.Get("Vary") != "" {
		t.Errorf("the shop's reply has gained %v", got.Header)
	}
	f.expect(slices.Repeat([]string{"POST /api/cart.json|>items[0][id]=7 => 200"}, 5)...)
	f.expect("POST /api/cart|>items[3][id]=8 => 200")
	for origin, want := range map[string]string{from: "https://www.shop.example", "|Origin: https://other.example": ""} {
		got := f.ask("POST /api/cart" + origin + "|>items[][id]=7")
		if exposed := got.Header.Get("Access-Control-Expose-Headers"); got.StatusCode != http.StatusTooManyRequests ||
			got.Header.Get("Access-Control-Allow-Origin") != want || strings.Contains(exposed, "Retry-After, RateLimit") != (want != "") {
			t.Errorf("%s got %d %v", origin, got.StatusCode, got.Header)
		}
	}
	f.exhaust("GET /api/search")
	f.expect(slices.Repeat([]string{"OPTIONS /api/cart => 200", "POST /api/payments/webhook => 200"}, 10)...)
	if got := f.ask("OPTIONS /_flash/me" + from); !strings.HasSuffix(got.Header.Get("Access-Control-Allow-Headers"), "Flash-Token, X-Currency, X-App-Version, traceparent") {
		t.Errorf("a preflight gets %v", got.Header)
	}
}
