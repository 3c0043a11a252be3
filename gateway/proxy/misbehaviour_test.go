package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/reply"
)

const (
	shopTimeout = 250 * time.Millisecond
	// replyLimit leaves a loaded machine time to notice that shopTimeout has passed.
	replyLimit = 10 * time.Second
)

// misbehaviour is one kind of request with what the shop does to it. Its reply names the request's target.
type misbehaviour struct {
	method, body string
	answer       func(c *call)
	// caught says that the gateway sees the stray bytes, after which it reuses no connection for a while.
	caught bool
}

func signed(c *call, status int, framing string) string {
	return fmt.Sprintf("HTTP/1.1 %d Words\r\nX-For: %s\r\n%s\r\n", status, c.RequestURI, framing)
}

func lengthOf(c *call) string { return fmt.Sprintf("Content-Length: %d\r\n", len(c.RequestURI)) }

func ownReply(c *call) string { return signed(c, http.StatusOK, lengthOf(c)) + c.RequestURI }

func chunksOf(c *call) string {
	return fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(c.RequestURI), c.RequestURI)
}

// thenStray replies, and sends another reply when the connection is next used.
func thenStray(text func(*call) string) func(*call) {
	return func(c *call) {
		c.body()
		c.say(text(c))
		c.unsent = stray
	}
}

func after(delay time.Duration) func(*call) {
	return func(c *call) {
		time.Sleep(delay)
		c.say(ownReply(c))
	}
}

func cutAt(share float64, linger int) func(*call) {
	return func(c *call) {
		text := ownReply(c)
		c.say(text[:int(share*float64(len(text)))])
		_ = c.conn.SetLinger(linger)
		_ = c.conn.Close()
	}
}

var misbehaviours = []misbehaviour{
	{method: "GET", answer: after(0)}, // every trial has this one
	{method: "GET", answer: after(3 * time.Millisecond)},
	{method: "GET", answer: after(shopTimeout + 20*time.Millisecond)},
	{method: "DELETE", answer: after(0)},
	{method: "GET", answer: func(c *call) {
		c.say(signed(c, http.StatusOK, "Transfer-Encoding: chunked\r\n") + chunksOf(c))
	}},
	{method: "GET", answer: func(c *call) {
		c.say(ownReply(c))
		_ = c.conn.CloseWrite()
		c.awaitClose()
	}},
	{method: "GET", answer: cutAt(0, -1)},
	{method: "GET", answer: cutAt(0.3, 0)},
	{method: "GET", answer: cutAt(0.95, -1)},
	{method: "GET", answer: cutAt(1, -1)},
	{method: "GET", body: get("/0/smuggled"), answer: after(0)},
	{method: "POST", body: get("/1/smuggled"), answer: after(0)},
	{method: "PUT", body: strings.Repeat(get("/0/smuggled"), 2000), answer: after(0)},
	{method: "POST", body: "order", answer: thenStray(ownReply)},
	{method: "HEAD", answer: thenStray(func(c *call) string { return signed(c, http.StatusOK, lengthOf(c)) })},
	{method: "GET", answer: thenStray(func(c *call) string { return signed(c, http.StatusNoContent, "") })},
	{method: "GET", answer: thenStray(func(c *call) string { return signed(c, http.StatusNotModified, "") })},
	{method: "GET", answer: thenStray(func(c *call) string {
		return signed(c, http.StatusOK, lengthOf(c)+lengthOf(c)) + c.RequestURI
	})},
	{method: "GET", answer: thenStray(func(c *call) string {
		return signed(c, http.StatusOK, lengthOf(c)+"Transfer-Encoding: chunked\r\n") + chunksOf(c)
	})},
	{method: "GET", caught: true, answer: func(c *call) { _, _ = c.conn.Write(c.packed(ownReply(c), stray)) }},
}

// trial is a new gateway with a crowd, and a shop that has some of the misbehaviours.
type trial struct {
	*testing.T
	address   string
	kinds     []int
	own, all  atomic.Int64
	mu        sync.Mutex
	shopConns map[*shopConn]bool // true while the shop is answering on it
}

func (tr *trial) answer(c *call) {
	mark := func(answering bool) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.shopConns[c.shopConn] = answering
	}
	mark(true)
	defer mark(false)
	var kind int
	_, _ = fmt.Sscanf(c.RequestURI, "/%d/", &kind)
	misbehaviours[kind].answer(c)
}

// strayOnIdleConnections is called while no request is under way, so the bytes arrive before any reuse.
func (tr *trial) strayOnIdleConnections() {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for conn, answering := range tr.shopConns {
		if !answering {
			conn.say(stray)
		}
	}
}

// visit sends requests on one connection, until an error ends that.
func (tr *trial) visit(name string, random *rand.Rand) {
	conn, err := net.Dial("tcp", tr.address)
	if err != nil {
		tr.Error(err)
		return
	}
	defer conn.Close()
	reader := bufio.NewReader(conn)
	for i := range 3 {
		kind := tr.kinds[random.IntN(len(tr.kinds))]
		target, m := fmt.Sprintf("/%d/%s-%d", kind, name, i), misbehaviours[kind]
		_ = conn.SetDeadline(time.Now().Add(replyLimit))
		if _, err := io.WriteString(conn, requestText(m.method+" "+target, m.body)); err != nil {
			tr.Errorf("sending %s: %v", target, err)
			return
		}
		if !tr.check(reader, m.method, target) {
			return
		}
	}
}

// check reads a reply, and reports whether the connection can carry another request.
func (tr *trial) check(reader *bufio.Reader, method, target string) bool {
	tr.all.Add(1)
	response, err := http.ReadResponse(reader, &http.Request{Method: method})
	if err != nil {
		tr.Errorf("%s got no reply: %v", target, err)
		return false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	whole := err == nil
	switch {
	case err != nil && strings.Contains(err.Error(), "timeout"):
		tr.Errorf("%s hangs: %v", target, err)
	case response.Header.Get("Content-Type") == reply.ProblemType:
		if response.StatusCode != http.StatusBadGateway && response.StatusCode != http.StatusGatewayTimeout {
			tr.Errorf("%s was refused with %d", target, response.StatusCode)
		}
	case response.Header.Get("X-For") != target || !strings.HasPrefix(target, string(body)):
		tr.Errorf("%s got the reply for %q, with the body %q", target, response.Header.Get("X-For"), body)
	case whole && method != http.MethodHead && response.StatusCode == http.StatusOK && string(body) != target:
		tr.Errorf("%s got %q as a whole reply", target, body)
	case whole:
		tr.own.Add(1)
	}
	return whole && !response.Close
}

func runTrial(t *testing.T, seed uint64, start func(func(*call)) *shop) (own, all int64) {
	const waves, visitors = 3, 12
	random := rand.New(rand.NewPCG(seed, 0))
	tr := &trial{T: t, kinds: []int{0, 0}, shopConns: map[*shopConn]bool{}}
	for kind, m := range misbehaviours {
		if random.IntN(3) == 0 && (!m.caught || seed%4 == 0) {
			tr.kinds = append(tr.kinds, kind)
		}
	}
	cfg := start(tr.answer).config()
	cfg.Proxy.Timeout = shopTimeout
	tr.address = startGateway(t, cfg).Address
	for wave := range waves {
		var crowd sync.WaitGroup
		for visitor := range visitors {
			own := rand.New(rand.NewPCG(seed, random.Uint64()))
			crowd.Go(func() { tr.visit(fmt.Sprint(wave, "-", visitor), own) })
		}
		crowd.Wait()
		if seed%2 == 0 {
			tr.strayOnIdleConnections()
		}
	}
	if t.Failed() {
		t.Fatalf("seed %d, with the misbehaviours %v", seed, slices.Compact(tr.kinds))
	}
	return tr.own.Load(), tr.all.Load()
}

func TestEachVisitorGetsItsOwnReplyOrAnError(t *testing.T) {
	t.Parallel()
	overBothSchemes(t, func(t *testing.T, start func(func(*call)) *shop) {
		t.Parallel()
		var own, all int64
		for seed := range uint64(16) {
			trialOwn, trialAll := runTrial(t, seed, start)
			own, all = own+trialOwn, all+trialAll
		}
		if t.Logf("%d of %d requests got the shop's reply", own, all); own < all/2 {
			t.Error("a gateway that refuses nearly everything proves nothing")
		}
	})
}
