package page

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/request"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/testkit"
)

func TestTheReturnPathStaysOnTheSiteAndAllocatesNothing(t *testing.T) {
	withLogin := New(&config.Config{Buyer: config.Buyer{LoginURL: "/login?next={return_path}"}})
	for target, want := range map[string]string{
		`/p?q="<&r=//x`: `/p?q="<&r=//x`, "/gr%C3%B6%C3%9Fe": "/gr%C3%B6%C3%9Fe",
		"//other.example/p": "/", `/\other.example`: "/", "/.//other.example": "/", `/./\other.example`: "/",
		"/%2Fother.example": "/", "/%5cother.example": "/", "/%09/other.example": "/",
	} {
		ctx := &fasthttp.RequestCtx{}
		ctx.Request.SetRequestURI(target)
		ctx.Request.Header.SetHost("shop.example")
		ctx.Request.Header.Set("Accept", browserAccept)
		req := request.New(ctx, netip.MustParseAddr("192.0.2.1"), nil)
		allocations := testing.AllocsPerRun(10, func() { withLogin.Refusal(req, reply.Unauthenticated) })
		_, link, _ := strings.Cut(string(ctx.Response.Body()), `<a href="/login?next=`)
		if link, _, _ = strings.Cut(link, `"`); link != url.QueryEscape(want) || allocations > 0 && !testkit.HasRaceDetector() {
			t.Errorf("%s returns to %s with %v allocations, want %s", target, link, allocations, want)
		}
	}
}
