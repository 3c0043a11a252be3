package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
)

const widgetTags = `<flash-sale sale="drop"></flash-sale><script src="/_flash/widget.js" defer></script>`

// signedJWT differs with each call.
func signedJWT(buyer string) string {
	claims := jwt.MapClaims{"sub": buyer, "exp": time.Now().Add(time.Hour).Unix(), "jti": rand.Text()}
	signed, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret + "-jwt"))
	return signed
}

func writePage(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Shop</title>
		<link rel="icon" href="data:,"><main><h1>Shop</h1>%s</main>`, body)
}

// storefront is a shop with accounts and the sale "drop", behind a gateway and a bad line. /as/NAME signs in, /as/
// signs out, and any other path shows the card.
type storefront struct {
	*node
	*badLine
	t *testing.T
}

// newStorefront lets change alter the site before its gateway starts.
func newStorefront(t *testing.T, sale string, change ...func(*site)) storefront {
	shop := http.NewServeMux()
	shop.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { writePage(w, widgetTags) })
	shop.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) { writePage(w, `<p id="login">Sign in</p>`) })
	shop.HandleFunc("/as/{buyer...}", func(w http.ResponseWriter, r *http.Request) {
		cookie := &http.Cookie{Name: "session", Value: signedJWT(r.PathValue("buyer")), Path: "/"}
		if r.PathValue("buyer") == "" {
			cookie.MaxAge = -1
		}
		http.SetCookie(w, cookie)
		writePage(w, "")
	})
	shop.HandleFunc("POST /hook", func(w http.ResponseWriter, r *http.Request) {
		event, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"payment_url": "/pay/" + gjson.GetBytes(event, "data.id").String()})
	})
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)

	s := newSite(t)
	s.Shop, s.Sales = server.URL, []string{cmp.Or(sale, saleYAML("drop", 5))}
	s.Buyer = `{jwt: {secret: ` + secret + `-jwt, cookie: session}, login_url: "/login?next={return}"}`
	s.Orders = fmt.Sprintf(", webhook: {url: %q, secret: whsec_%s}", server.URL+"/hook", base64.StdEncoding.EncodeToString([]byte(secret)))
	for _, apply := range change {
		apply(s)
	}
	n := s.start()
	n.awaitState("drop", "open")
	return storefront{n, newBadLine(t, "http://"+n.Address), t}
}

// visit opens the card as a buyer, or signed out for "".
func (s storefront) visit(b *browser, buyer string) *browser {
	s.t.Helper()
	b.open(s.URL + "/as/" + buyer)
	b.open(s.URL + "/product")
	return b
}

func (s storefront) browser(buyer string) *browser {
	s.t.Helper()
	return s.visit(newBrowser(s.t, "en"), buyer)
}

func (s storefront) wantBuyers(want string) {
	s.t.Helper()
	s.awaitAdmin("drop", "backlog", "0")
	if got := s.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.#.buyer_id"); got != want {
		s.t.Errorf("the orders are by %s, want %s", got, want)
	}
}

// changeOrder pays or cancels the newest order.
func (s storefront) changeOrder(action string) {
	s.t.Helper()
	id := s.admin(http.MethodGet, "/api/sales/drop/orders", "").get("orders.@reverse.0.id")
	s.admin(http.MethodPost, "/api/sales/drop/orders/"+id+"/"+action, "").is(s.t, http.StatusOK, "")
}

// buyElsewhere makes an order as another device would.
func (s storefront) buyElsewhere(buyer, body string) {
	s.t.Helper()
	issued := s.request(http.MethodPost, "/_flash/sales/drop/tokens", body, "Cookie", "session="+signedJWT(buyer))
	s.purchase("drop", issued.get("token"), "").is(s.t, http.StatusAccepted, "")
}

func (b *browser) setBearer(expression string) {
	b.t.Helper()
	b.eval(`document.querySelector("flash-sale").bearer = ` + expression)
}

func bearerOf(buyer string) string { return strconv.Quote(signedJWT(buyer)) }

// noNotice waits until the card says nothing.
func (b *browser) noNotice() {
	b.t.Helper()
	b.await(`"<" + `+shown(".notice")+`.innerText + ">"`, "<>")
}
