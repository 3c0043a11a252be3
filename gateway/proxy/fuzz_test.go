package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"flashgate/internal/reply"
	"flashgate/internal/testkit"
)

// finalReply reads past the interim replies. A reply that is cut off counts as an error.
func finalReply(source *bufio.Reader) (response *http.Response, body []byte, err error) {
	for response == nil || response.StatusCode < http.StatusOK {
		if response, err = http.ReadResponse(source, nil); err != nil {
			return nil, nil, err
		}
		body, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	return response, body, err
}

// Whatever the shop sends, the visitor gets a 502, a reply that is cut off, or what net/http reads from the shop.
func FuzzReplies(f *testing.F) {
	for _, text := range testkit.Mutants(1000,
		"HTTP/1.1 200 OK\r\nDate: now\r\nSet-Cookie: a=b\r\nContent-Length: 4\r\n\r\npage"+stray,
		"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 304 Not Modified\r\nContent-Length: 4\r\n\r\n",
		chunkedHead+"A;x=y\r\n0123456789\r\n1 \r\n\n\r\n00\r\nT: v\r\n\r\n",
		"HTTP/1.0 404\nConnection: a,,b\nA: b\n\nuntil the end",
	) {
		f.Add(text)
	}
	var next atomic.Pointer[string]
	shop := startShop(f, func(c *call) {
		c.say(*next.Load())
		_ = c.conn.Close()
	})
	g := startGateway(f, inFrontOf(shop.address))
	f.Fuzz(func(t *testing.T, text string) {
		next.Store(&text)
		got, body, err := finalReply(dial(t, g.Address).Send(post("/", "so that no connection is reused")).Reader) //nolint:bodyclose // finalReply closes it
		if logged := g.Logs.TakeAll(); len(logged) > 0 {
			t.Fatalf("logged %v", logged)
		}
		if got == nil {
			t.Fatalf("the visitor got no valid head: %v", err)
		}
		if err != nil || got.Header.Get("Content-Type") == reply.ProblemType {
			return
		}
		want, wantBody, err := finalReply(bufio.NewReader(strings.NewReader(text))) //nolint:bodyclose // finalReply closes it
		// net/http ignores chunking in HTTP/1.0, which the gateway honours as browsers do.
		if err == nil && want.ProtoMinor == 1 && (got.StatusCode != want.StatusCode || string(body) != string(wantBody)) {
			t.Fatalf("got %d %q, where net/http reads %d %q", got.StatusCode, body, want.StatusCode, wantBody)
		}
	})
}
