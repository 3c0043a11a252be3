package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestAShopThatAnswersOnlyGraphQLSignsInAndReturnsToAPath(t *testing.T) {
	t.Parallel()
	var isDown atomic.Bool
	shop := http.NewServeMux()
	shop.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("sid"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "anonymous", Path: "/"})
		}
		writePage(w, widgetTags)
	})
	shop.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "alice", Path: "/"})
		http.Redirect(w, r, "http://"+r.Host+r.FormValue("next"), http.StatusSeeOther)
	})
	shop.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Query string }
		switch session, _ := r.Cookie("sid"); {
		case r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&asked) != nil || asked.Query != "{ me { id } }":
			w.WriteHeader(http.StatusBadRequest)
		case isDown.Load():
			fmt.Fprint(w, `{"data": {"me": null}, "errors": [{"message": "no database"}]}`)
		case session.Value == "anonymous":
			fmt.Fprint(w, `{"data": {"me": null}}`)
		default:
			fmt.Fprintf(w, `{"data": {"me": {"id": %q}}}`, session.Value)
		}
	})
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)
	s := newStorefront(t, "", func(s *site) {
		s.Shop = server.URL
		s.Buyer = `{lookup: {path: /graphql, method: POST, body: {query: "{ me { id } }"}, field: data.me.id}, login_url: "/login?next={return_path}"}`
	})

	b, address := newBrowser(t, "en"), "http://"+s.Address+"/product?a=1&b=%26"
	b.open(address)
	b.click(".sign-in")
	b.buy()
	b.see(".order", "It's yours!")
	b.await(`location.href + ">"`, address+">")
	s.wantBuyers(`["alice"]`)

	isDown.Store(true)
	s.request(http.MethodGet, "/_flash/me", "", "Cookie", "sid=bob").is(t, http.StatusServiceUnavailable, "unavailable")
	s.awaitLog("GraphQL errors", 1)
}
