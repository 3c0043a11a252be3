package call

import (
	"net/http"
	"strings"

	"flashgate/gateway/exchange"
	"flashgate/internal/config"
	"flashgate/internal/reply"
	"flashgate/internal/sale"
	"flashgate/room"
)

// CORS lets the pages of other origins use the sale routes, and read the gateway's refusals on the shop's.
type CORS struct {
	origins map[string]bool
	headers string // that a preflight allows
}

// NewCORS reads a config's cors section.
func NewCORS(cfg *config.Config) CORS {
	c := CORS{map[string]bool{}, strings.Join(append([]string{"Authorization", "Content-Type", room.TicketHeader, sale.TokenHeader}, cfg.CORSHeaders...), ", ")}
	for _, origin := range cfg.CORSOrigins {
		c.origins[origin] = true
	}
	return c
}

// Lists reports whether cors.origins has the page that made the request.
func (c CORS) Lists(req *exchange.Request) bool {
	if len(c.origins) == 0 {
		return false
	}
	origins := req.Header("Origin")
	return len(origins) == 1 && c.origins[string(origins[0])]
}

// Consent answers a listed origin's preflight for a route in a room, with whatever it asks for. A preflight carries no
// ticket, so the shop would otherwise get those of all who wait, and would not allow the ticket's header.
func (c CORS) Consent(req *exchange.Request) (answered bool) {
	if !c.Lists(req) {
		return false
	}
	c.Allow(req)
	out := &req.Reply
	out.Status = http.StatusNoContent
	out.SetBytes("Access-Control-Allow-Methods", req.Header("Access-Control-Request-Method")[0])
	for _, names := range req.Header("Access-Control-Request-Headers") {
		out.Set("Access-Control-Allow-Headers", c.headers+", "+string(names))
	}
	return true
}

// Allow adds the headers that let a listed origin read the reply, whatever it turns out to be.
func (c CORS) Allow(req *exchange.Request) (listed bool) {
	if len(c.origins) == 0 {
		return false
	}
	out := &req.Reply
	out.Add("Vary", "Origin")
	if !c.Lists(req) {
		return false
	}
	out.SetBytes("Access-Control-Allow-Origin", req.Header("Origin")[0])
	out.Set("Access-Control-Allow-Credentials", "true")
	if string(req.Method()) != http.MethodOptions {
		out.Set("Access-Control-Expose-Headers", "Location, Retry-After, RateLimit, RateLimit-Policy, "+room.TicketHeader)
		return true
	}
	out.Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
	out.Set("Access-Control-Allow-Headers", c.headers)
	out.Set("Access-Control-Max-Age", "7200")
	return true
}

// allowRefusal is Allow for a refusal on a shop route. A browser shows a script nothing of a refused preflight, so unless
// a rule denies it, that is turned into a consent for one request, which then gets the refusal. It reports whether it has.
func (c CORS) allowRefusal(req *exchange.Request, code reply.Code) (wasPreflight bool) {
	if !c.Allow(req) || string(req.Method()) != http.MethodOptions || code == reply.Denied {
		return false
	}
	methods := req.Header("Access-Control-Request-Method")
	if len(methods) != 1 {
		return false
	}
	out := &req.Reply
	out.Status = http.StatusNoContent
	out.ResetBody()
	out.SetBytes("Access-Control-Allow-Methods", methods[0])
	out.Set("Access-Control-Max-Age", "0")
	return true
}
