package listen

import (
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/internal/metrics"
	"flashgate/internal/reply"
)

const (
	// lingerLimit is how long a refused visitor may go on sending before the connection is closed under it.
	lingerLimit   = 5 * time.Second
	turnAwayLimit = time.Second
)

var (
	headTooLarge = reply.New(reply.HeadersTooLarge,
		"The request's line and headers pass 64 KiB, or 1000 lines. Clearing this site's cookies may help.")
	headTooSlow = reply.New(reply.RequestTimeout, "The request's headers took too long to arrive. Send the request again.")
	plainHTTP   = reply.New(reply.BadRequest, "This port speaks HTTPS. Use an https:// address.")
	tooMany     = reply.New(reply.Busy, "The gateway has too many connections. Try again shortly.")
)

func headProblem(err error) *reply.Problem {
	switch {
	case errors.Is(err, http1.ErrHeadTooLarge):
		return headTooLarge
	case http1.IsTimeout(err):
		return headTooSlow
	}
	return reply.Newf(reply.BadRequest, "The request is malformed: %v.", err)
}

func (s *Server) write(problem *reply.Problem, response *fasthttp.Response) {
	s.refusals.Count(metrics.Refused(problem.Code))
	problem.Write(response, 0)
}

// refuseMalformed answers a head that fasthttp does not take. Its error names the cause and may then quote the
// request, whose cookies must not be shown to a page's script.
func (s *Server) refuseMalformed(ctx *fasthttp.RequestCtx, err error) {
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		err = inner
	}
	cause, _, _ := strings.Cut(err.Error(), `"`)
	s.refuseHead(ctx, errors.New(strings.TrimPrefix(strings.TrimRight(cause, " :"), "fasthttp: ")))
}

func (s *Server) refuseHead(ctx *fasthttp.RequestCtx, err error) {
	request.DropHeader(ctx)
	request.ResetOwnReply(&ctx.Response)
	s.write(headProblem(err), &ctx.Response)
	ctx.SetConnectionClose()
	ctx.Conn().(*connection).refused = true
}

// refuse gives the connection its last reply, outside fasthttp's loop.
func (c *connection) refuse(problem *reply.Problem) { c.refuseOn(&c.link, problem) }

func (c *connection) refuseOn(to io.Writer, problem *reply.Problem) {
	response := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseResponse(response)
	c.server.write(problem, response)
	response.SetConnectionClose()
	_, _ = response.WriteTo(to)
	c.refused = true
}

func (c *connection) refusePlainHTTP(err error) {
	var notTLS tls.RecordHeaderError
	if errors.As(err, &notTLS) && notTLS.Conn != nil {
		c.refuseOn(notTLS.Conn, plainHTTP)
	}
}

// turnAway waits for the request before it refuses, since clients discard a reply that comes unasked.
func (c *connection) turnAway() {
	defer c.server.turnedAway.Add(-1)
	defer c.end()
	c.link.Socket.ReadBy(http1.Now() + turnAwayLimit)
	if err := c.link.Fill(); err == nil || !c.link.TLS {
		c.refuse(tooMany)
	}
}
