package gateway

import (
	"net/http"

	"flashgate/gateway/request"
	"flashgate/internal/sale"
)

// cors holds the origins whose pages may use the sale routes.
type cors map[string]bool

func newCORS(origins []string) cors {
	allowed := cors{}
	for _, origin := range origins {
		allowed[origin] = true
	}
	return allowed
}

// allow adds the headers that let a listed origin read the reply, whatever it turns out to be.
func (c cors) allow(req *request.Request) {
	if len(c) == 0 {
		return
	}
	header := &req.Ctx.Response.Header
	header.Add("Vary", "Origin")
	origins := req.Header("Origin")
	if len(origins) != 1 || !c[string(origins[0])] {
		return
	}
	header.SetBytesV("Access-Control-Allow-Origin", origins[0])
	header.Set("Access-Control-Allow-Credentials", "true")
	if string(req.Method()) != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", "Location, Retry-After, RateLimit, RateLimit-Policy")
		return
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, "+sale.TokenHeader)
	header.Set("Access-Control-Max-Age", "7200")
}
