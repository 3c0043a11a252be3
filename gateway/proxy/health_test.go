package proxy_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flashgate/internal/reply"
	"flashgate/internal/testkit"
)

func TestAnAddressThatNeverAnswersIsSkippedUntilItDoes(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*call){
		"stays silent": func(c *call) { c.awaitClose() },
		"hangs up":     func(c *call) { _ = c.conn.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			broken := startShop(t, func(c *call) {
				if mended.Load() {
					c.say(ok("mended"))
				} else {
					fail(c)
				}
			})
			cfg := inFrontOf(broken.address, startShop(t, echoBody).address)
			cfg.Proxy.Timeout = time.Second
			client := dial(t, startGateway(t, cfg).Address)
			failures := 0
			for range 20 {
				if client.Send(get("/")).Receive().StatusCode != http.StatusOK {
					failures++
				}
			}
			if failures != 1 {
				t.Errorf("%d of 20 requests failed, want only the one that finds the fault", failures)
			}
			mended.Store(true)
			testkit.Eventually(t, "the address is used again", func() bool { return client.Send(get("/")).Receive().Text == "mended" })
		})
	}
}

func TestASilentAddressIsSkippedLongBeforeItsRequestsTimeOut(t *testing.T) {
	t.Parallel()
	probed := make(chan struct{}, 1)
	silent := startShop(t, func(c *call) {
		if c.Method == http.MethodHead && len(probed) == 0 {
			probed <- struct{}{}
		}
		c.awaitClose()
	})
	healthy := startShop(t, echoBody)
	g := startGateway(t, inFrontOf(silent.address, healthy.address))
	testkit.Eventually(t, "the gateway asks whether the address is alive", func() bool {
		arrived := silent.requests.Load() + healthy.requests.Load()
		dial(t, g.Address).Send(get("/"))
		testkit.Eventually(t, "the request arrives", func() bool { return silent.requests.Load()+healthy.requests.Load() > arrived })
		return len(probed) > 0
	})
	client := dial(t, g.Address)
	for range 10 {
		client.Send(get("/")).Expect("")
	}
}

func TestASlowPageTakesNoAddressOut(t *testing.T) {
	t.Parallel()
	var served [2]atomic.Int64
	shopNumber := func(number int) string {
		return startShop(t, func(c *call) {
			switch {
			case c.RequestURI == "/slow":
				c.awaitClose()
			case strings.HasPrefix(c.RequestURI, "/fast"):
				served[number].Add(1)
				fallthrough
			default:
				echoBody(c)
			}
		}).address
	}
	cfg := inFrontOf(shopNumber(0), shopNumber(1))
	cfg.Proxy.Timeout = time.Second
	client := dial(t, startGateway(t, cfg).Address)
	for range 3 {
		client.Send(get("/slow")).ExpectRefusal(reply.ShopTimeout)
		client.Send(get("/other")).Expect("")
	}
	const count = 400
	for range count {
		client.Send(get("/fast")).Expect("")
	}
	if a, b := served[0].Load(), served[1].Load(); min(a, b) < count/4 {
		t.Errorf("the addresses served %d and %d", a, b)
	}
}

func TestAFullShopIsBusyAlsoWhileItsAddressesAreSkipped(t *testing.T) {
	t.Parallel()
	var probes atomic.Int64
	slow := func(c *call) {
		if c.Method == http.MethodHead {
			probes.Add(1)
		}
		c.awaitClose()
	}
	first, second := startShop(t, slow), startShop(t, slow)
	cfg := inFrontOf(first.address, second.address)
	cfg.Proxy = cfg.Proxy.Sized(1)
	g := startGateway(t, cfg)
	dial(t, g.Address).Send(get("/"))
	dial(t, g.Address).Send(get("/"))
	testkit.Eventually(t, "both addresses are full", func() bool { return first.requests.Load()+second.requests.Load() == 2 })
	client := dial(t, g.Address)
	testkit.Eventually(t, "both addresses are suspect", func() bool {
		client.Send(get("/")).ExpectRefusal(reply.Busy)
		return probes.Load() == 2
	})
}

// A name is resolved only for a new connection, so a connection that never rests must still end.
func TestABusyConnectionHasAGreatestAge(t *testing.T) {
	shop := startShop(t, echoTarget)
	cfg := shop.config()
	cfg.Proxy.MaxConnectionAge = 50 * time.Millisecond
	client := dial(t, startGateway(t, cfg).Address)
	testkit.Eventually(t, "the connection has been replaced twice", func() bool {
		client.Send(get("/")).Expect("/")
		return shop.accepted.Load() > 2 && shop.closed.Load() >= 2
	})
}
