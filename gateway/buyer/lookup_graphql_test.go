package buyer

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"go.uber.org/zap"

	"flashgate/gateway/proxy"
	"flashgate/internal/config"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
)

func TestLookupPostsItsBodyAndEndsTheConnection(t *testing.T) {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen := fmt.Sprintf("%s|%s|%s|%s|%t", r.Method, r.Header.Get("Content-Type"), body, r.Header.Get("Cookie"), r.Close)
		fmt.Fprintf(w, `{"data":{"id":%q}}`, seen)
	}))
	defer shop.Close()
	toShop := must(proxy.New(must(config.Parse("shop.yaml", []byte("listen: :0\nshop: "+shop.URL))), metrics.New(), zap.NewNop()))
	defer toShop.Close()
	for keys, want := range map[string]string{
		`body: {query: "{ me { id } }", variables: {n: 1, s: "1", b: [true, 007]}}`: `POST|application/json|{"query":"{ me { id } }","variables":{"b":[true,"007"],"n":1,"s":"1"}}|s=1|true`,
		`method: POST, body: '{"query": "{ größe }"}'`:                              `POST|application/json|{"query": "{ größe }"}|s=1|true`,
		`method: post, body: "action=me&full=1"`:                                    `POST|application/x-www-form-urlencoded|action=me&full=1|s=1|true`,
		`method: POST`:                                                              `POST|||s=1|true`,
		`method: GET`:                                                               `GET|||s=1|false`,
	} {
		i := identifier(t, "buyer: {lookup: {path: /me, field: data.id, "+keys+"}}", toShop.Fetch)
		wantBuyer(t, i, newRequest("Cookie: s=1"), want)
	}
}

func TestGraphQLErrorsAreNeitherABuyerNorHidden(t *testing.T) {
	const settings = `buyer: {lookup: {path: /graphql, body: {query: "{ me { id } }"}, field: data.me.id}}`
	for _, body := range []string{`{"data":{"me":{"id":7}}}`, `{"data":{"me":{"id":7}},"errors":[]}`, `{"data":{"me":{"id":7}},"errors":null}`} {
		wantBuyer(t, identifier(t, settings, answering(200, body)), newRequest("Cookie: s=1"), "7")
	}
	const forbidden = `{"extensions":{"code":"FORBIDDEN"}}`
	for body, code := range map[string]reply.Code{
		`{"data":{"me":null}}`:                                             reply.Unauthenticated,
		`{"data":null,"errors":[` + forbidden + `]}`:                       reply.Unauthenticated,
		`{"data":{"me":{"id":7}},"errors":[` + forbidden + `]}`:            reply.Unauthenticated,
		`{"errors":[{"extensions":{"category":"graphql-authorization"}}]}`: reply.Unauthenticated,
		`{"data":{"me":null},"errors":[{"message":"database is down"}]}`:   reply.Unavailable,
		`{"data":{"me":{"id":7}},"errors":[{"message":"timeout"}]}`:        reply.Unavailable,
		`{"errors":[` + forbidden + `,{"message":"timeout"}]}`:             reply.Unavailable,
		`{"data":{"me":null},"errors":"timeout"}`:                          reply.Unavailable,
		`{"data":null}`:         reply.Unavailable,
		`{"data":{"me":{"id":7`: reply.Unavailable,
		`<html>`:                reply.Unavailable,
	} {
		t.Run(body, func(t *testing.T) {
			wantRefusal(t, identifier(t, settings, answering(200, body)), newRequest("Cookie: s=1"), code, "")
		})
	}
}

func TestErrorsMeanNothingOutsideGraphQL(t *testing.T) {
	i := identifier(t, lookupSettings, answering(200, `{"errors":["not signed in"]}`))
	wantRefusal(t, i, newRequest("Cookie: s=1"), reply.Unauthenticated, "no buyer")
}
