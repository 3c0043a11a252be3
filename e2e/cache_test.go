package e2e

import (
	"net/http"
	"strings"
	"testing"

	"flashgate/internal/testkit"
)

const cachedProducts = "rules: [{name: products, match: {path: /product/**}, unless: {path: /**/edit}, cache: {for: 1h, skip_cookies: [session]}}]"

func (n *node) isCached(path string) bool {
	return strings.Contains(n.request(http.MethodGet, path, "").Header.Get("Cache-Status"), "; hit")
}

func TestAPurgeReachesEveryGatewayAlsoOneThatWasCutOff(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Extra = cachedProducts
	asked := s.start()
	line := testkit.StartRelay(t, s.redis.Port)
	s.Redis = redisYAML("redis://"+testkit.Address(line.Port), "")
	other := s.start()
	fill := func() {
		for _, n := range []*node{asked, other} {
			testkit.Eventually(t, "both pages are cached", func() bool { return n.isCached("/product/1") && n.isCached("/product/2") })
		}
	}

	fill()
	if out, errOut, _ := run(t, "cache", "purge", "/product/1", "-c", asked.ConfigPath); !strings.Contains(out, "this process: 1.") || asked.isCached("/product/1") {
		t.Fatalf("the command prints %s%s", out, errOut)
	}
	testkit.Eventually(t, "the other gateway follows", func() bool { return !other.isCached("/product/1") })
	if !other.isCached("/product/2") || !asked.isCached("/product/2") {
		t.Error("another page was purged too")
	}

	fill()
	line.Hold()
	asked.admin(http.MethodPost, "/api/cache/purge", "").is(t, http.StatusOK, "")
	if !other.isCached("/product/2") {
		t.Fatal("the gateway was not cut off")
	}
	line.Release()
	testkit.Eventually(t, "the other gateway follows", func() bool { return !other.isCached("/product/2") })

	for _, body := range []string{`{"path": "https://shop.example/product/1"}`, `{"path": 7}`, `{"path": ""}`, `{"paths": "/"}`} {
		asked.admin(http.MethodPost, "/api/cache/purge", body).is(t, http.StatusBadRequest, "bad_request")
	}
	if hits, fetches := other.metric(`flashgate_cache_requests_total{result="hit",rule="products"}`), other.metric(`flashgate_cache_fetches_total{rule="products"}`); hits < 6 || fetches != 4 {
		t.Errorf("the metrics count %v hits and %v fetches", hits, fetches)
	}
}

func TestCheckAndExplainShowTheCache(t *testing.T) {
	t.Parallel()
	s := newEmbeddedSite(t)
	s.Extra = cachedProducts
	n := s.newNode()
	n.write()
	for command, want := range map[string]string{
		"check": "products: cache for 1h, stale for 30s more, with exemptions",
		"explain GET https://shop.example/product/1?utm_source=x": "key https://shop.example/product/1, and what the page's Vary names\n\nresult   goes on to the cache",
		"explain GET /product/1 -H Cookie:session=1":              "not from the cache, because of the cookie session\n\nresult   goes on to the shop",
		"explain GET /product/1?add-to-cart=1":                    "because of the query parameter add-to-cart",
		"explain GET /product/1 -H X-Currency:CHF":                "because of the header X-Currency, unless the page's Vary names it",
		"explain GET /product/1/edit":                             "exempt by unless",
	} {
		if out, errOut, _ := run(t, append(strings.Fields(command), "-c", n.ConfigPath)...); !strings.Contains(out, want) {
			t.Errorf("%s prints\n%s%s", command, out, errOut)
		}
	}
}
