package proxy_test

import (
	"net"
	"sync"
	"testing"

	"flashgate/gateway/proxy"
)

// This shop ignores the request to close, so only the gateway keeps an unread body from the next request.
func TestAPostOfTheGatewaysOwnSharesItsConnectionWithNoOtherRequest(t *testing.T) {
	var lock sync.Mutex
	methods := map[net.Conn][]string{}
	shop := startShop(t, func(c *call) {
		lock.Lock()
		methods[c.conn] = append(methods[c.conn], c.Method)
		lock.Unlock()
		c.say(ok(c.Method))
	})
	p := startGateway(t, inFrontOf(shop.address)).proxy
	post := proxy.Question{Path: "/", Post: true, Body: `{"query":"{ me }"}`}
	for _, question := range []proxy.Question{{Path: "/"}, post, post, {Path: "/"}} {
		if got, err := p.Fetch(t.Context(), question); err != nil || (string(got.Body) == "POST") != question.Post {
			t.Fatalf("%+v got %q, %v", question, got.Body, err)
		}
	}
	lock.Lock()
	defer lock.Unlock()
	if len(methods) != 4 {
		t.Errorf("the connections carried %v, want one request each", methods)
	}
}
