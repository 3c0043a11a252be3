package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"flashgate/internal/testkit"
)

// oneTimeLink is a shop that gives a voucher to the first GET only.
func oneTimeLink() http.HandlerFunc {
	var spent atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && !spent.Swap(true) {
			fmt.Fprintf(w, "voucher[%s]", r.Header.Get("Cookie"))
		} else {
			fmt.Fprint(w, "used")
		}
	}
}

func TestALinkThatWorksOnceWorksForItsVisitor(t *testing.T) {
	f := newFront(t, cacheAll("for: 1h"), oneTimeLink())
	f.expect("HEAD /confirm/7 => 200 first, then first", "GET /confirm/7|Cookie: a=ann => detail=first voucher[a=ann], then stored used, then hit used")
	f.expectInShop(1, 3)
}

func TestALinkOutlivesAFailureOfTheShop(t *testing.T) {
	var failed atomic.Bool
	link := oneTimeLink()
	f := newFront(t, cacheAll("for: 1h"), func(w http.ResponseWriter, r *http.Request) {
		if !failed.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		link(w, r)
	})
	f.expect("GET /confirm/7|Cookie: a=ann => 503, then voucher[a=ann], then used")
}

func TestNoFetchOvertakesTheFirstRequest(t *testing.T) {
	const others = 50
	slow, link := newGate(t), oneTimeLink()
	f := newFront(t, cacheAll("for: 1h"), func(w http.ResponseWriter, r *http.Request) {
		if !isFetch(r) {
			slow.wait()
		}
		link(w, r)
	})
	first := f.send("GET /confirm/7|Cookie: a=ann")
	testkit.Eventually(t, "the first request is in the shop", func() bool { return f.forwarded.Load() == 1 })
	crowd := f.startCrowd(others, "GET /confirm/7")
	f.awaitArrivals(1 + others)
	slow.open()
	first.Expect("voucher[a=ann]")
	for _, visitor := range crowd {
		visitor.Expect("used")
	}
	f.expectInShop(1, 1)
}

func TestAFirstRequestThatHangsHoldsUpTheCrowdOnlyBriefly(t *testing.T) {
	t.Parallel()
	never := newGate(t)
	f := newFront(t, cacheAll("for: 1h"), func(_ http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Cookie"), "slow") {
			never.wait()
		}
	})
	f.send("GET /|Cookie: slow=1")
	testkit.Eventually(t, "the first request is in the shop", func() bool { return f.forwarded.Load() == 1 })
	f.expect("GET / => 200 stored")
}
