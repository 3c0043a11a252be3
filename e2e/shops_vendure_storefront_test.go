//go:build shops

package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const starterCookie = "vendure-auth-token"

// starter is a storefront with the habits of Vendure's Next.js starter. Only its server calls the API, it keeps the session's
// token in a cookie of its own, it shows an error's message, and after the sign-in it returns only to a path.
type starter struct{ api string }

// startStarter returns the storefront's origin. It forwards the two paths that the manual names, as a rewrite of Next.js does.
func startStarter(t *testing.T, v *vendure) string {
	s, routes := starter{v.origin + "/shop-api"}, http.NewServeMux()
	gateway := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: v.Address})
		r.SetXForwarded()
	}}
	routes.Handle("/_flash/", gateway)
	routes.Handle("/flashgate/", gateway)
	routes.HandleFunc("GET /sign-in", func(w http.ResponseWriter, _ *http.Request) {
		writeStarterPage(w, `<form method="post"><input name="email"></form>`)
	})
	routes.HandleFunc("POST /sign-in", s.signIn)
	routes.HandleFunc("GET /product/{slug}", s.product)
	routes.HandleFunc("POST /product/{slug}", s.addToCart)
	routes.HandleFunc("GET /checkout", s.checkout)
	routes.HandleFunc("POST /checkout", s.placeOrder)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "www.shop.test", 1)
}

func (s starter) ask(w http.ResponseWriter, r *http.Request, query string, values ...any) gjson.Result {
	// Node closes an idle connection, and the client would not repeat a POST that met one.
	headers := []string{"Content-Type", "application/json", "Connection", "close"}
	if cookie, err := r.Cookie(starterCookie); err == nil {
		headers = append(headers, "Authorization", "Bearer "+cookie.Value)
	}
	got := send(http.MethodPost, s.api, fmt.Sprintf(`{"query": %q}`, fmt.Sprintf(query, values...)), headers...)
	if token := got.Header.Get(starterCookie); token != "" {
		http.SetCookie(w, &http.Cookie{Name: starterCookie, Value: token, Path: "/"})
	}
	return gjson.Get(got.Body, "data.*")
}

func writeStarterPage(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = fmt.Fprint(w, "<!doctype html><main>"+body+"</main>")
}

func (s starter) signIn(w http.ResponseWriter, r *http.Request) {
	s.ask(w, r, `mutation { login(username: %q, password: %q) { __typename } }`, r.FormValue("email"), customerPassword)
	back := r.FormValue("redirectTo")
	if !strings.HasPrefix(back, "/") || strings.HasPrefix(back, "//") {
		back = "/"
	}
	http.Redirect(w, r, back, http.StatusSeeOther)
}

func (s starter) product(w http.ResponseWriter, r *http.Request) {
	form := `<form method="post">`
	for _, variant := range s.ask(w, r, `{ product(slug: %q) { variants { id } } }`, r.PathValue("slug")).Get("variants.#.id").Array() {
		form += fmt.Sprintf(`<button name="variant" value="%s">Add to cart</button>`, variant)
	}
	writeStarterPage(w, form+"</form>")
}

func (s starter) addToCart(w http.ResponseWriter, r *http.Request) {
	got := s.ask(w, r, `mutation { addItemToOrder(productVariantId: %q, quantity: 1) { ... on Order { totalQuantity } ... on ErrorResult { message } } }`, r.FormValue("variant"))
	if refusal := got.Get("message"); refusal.Exists() {
		writeStarterPage(w, html.EscapeString(refusal.String()))
	} else {
		writeStarterPage(w, "In the cart: "+got.Get("totalQuantity").String())
	}
}

func (s starter) checkout(w http.ResponseWriter, r *http.Request) {
	page := ""
	for _, line := range s.ask(w, r, `{ activeOrder { lines { linePriceWithTax productVariant { name } } } }`).Get("lines").Array() {
		page += fmt.Sprintf("<p>%s: %.2f</p>", html.EscapeString(line.Get("productVariant.name").String()), line.Get("linePriceWithTax").Float()/100)
	}
	writeStarterPage(w, page+`<form method="post"><button id="place">Place order</button></form>`)
}

func (s starter) placeOrder(w http.ResponseWriter, r *http.Request) {
	s.ask(w, r, `mutation { setOrderShippingAddress(input: {streetLine1: "Hauptstraße 1", countryCode: "DE"}) { __typename } }`)
	s.ask(w, r, `mutation { setOrderShippingMethod(shippingMethodId: ["1"]) { __typename } }`)
	s.ask(w, r, `mutation { transitionOrderToState(state: "ArrangingPayment") { __typename } }`)
	order := s.ask(w, r, `mutation { addPaymentToOrder(input: {method: "card", metadata: {}}) { ... on Order { code state } } }`)
	writeStarterPage(w, fmt.Sprintf(`%s <span id="code">%s</span>`, order.Get("state"), order.Get("code")))
}
