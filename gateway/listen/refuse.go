package listen

import (
	"bytes"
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

	// The bounds on reading on in an overlong head, and the longest line of it that is kept.
	skimTime  = 250 * time.Millisecond
	skimBytes = 4 << 20
	shortLine = 1 << 10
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

func (s *Server) write(problem *reply.Problem, req *request.Request) {
	s.refusals.Count(metrics.Refused(problem.Code))
	problem.Write(&req.Ctx.Response, 0)
	if s.Refused != nil {
		s.Refused(req, problem)
	}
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
	c := ctx.Conn().(*connection)
	request.DropHeader(ctx)
	request.ResetOwnReply(&ctx.Response)
	s.write(headProblem(err), request.Unparsed(ctx, c.link.Peer, c.lastHead))
	ctx.SetConnectionClose()
	c.refused = true
}

// refuse gives the connection its last reply, outside fasthttp's loop. head is as much as has been seen of it.
func (c *connection) refuse(problem *reply.Problem, head []byte) { c.refuseOn(&c.link, problem, head) }

func (c *connection) refuseOn(to io.Writer, problem *reply.Problem, head []byte) {
	ctx := new(fasthttp.RequestCtx)
	c.server.write(problem, request.Unparsed(ctx, c.link.Peer, head))
	ctx.SetConnectionClose()
	_, _ = ctx.Response.WriteTo(to)
	c.refused = true
}

// refuseUnread answers a head that did not arrive whole within its bounds.
func (c *connection) refuseUnread(err error) {
	if errors.Is(err, http1.ErrHeadTooLarge) {
		c.refuse(headTooLarge, c.skimHead())
	} else {
		c.refuse(headProblem(err), c.link.Take(http1.MaxHead))
	}
}

// skimHead reads on in an overlong head, and keeps its short lines. Those that tell a browser from a program can come
// after the long address or the cookies.
func (c *connection) skimHead() (short []byte) {
	c.link.Socket.ReadBy(http1.Now() + skimTime)
	for read, atLineStart := 0, true; read < skimBytes && len(short) < http1.MaxHead; {
		line := c.link.TakeLine(skimBytes)
		whole := bytes.HasSuffix(line, []byte("\n"))
		if len(line) > 0 && len(line) <= shortLine {
			short = append(short, line...)
		} else if whole {
			short = append(short, '\n')
		}
		if atLineStart && whole && len(line) <= len("\r\n") || len(line) == 0 && c.link.Fill() != nil {
			break
		}
		if read += len(line); len(line) > 0 {
			atLineStart = whole
		}
	}
	return short
}

func (c *connection) refusePlainHTTP(err error) {
	var notTLS tls.RecordHeaderError
	if errors.As(err, &notTLS) && notTLS.Conn != nil {
		c.refuseOn(notTLS.Conn, plainHTTP, nil)
	}
}

// turnAway waits for the request before it refuses, since clients discard a reply that comes unasked.
func (c *connection) turnAway() {
	defer c.server.turnedAway.Add(-1)
	defer c.end()
	c.link.Socket.ReadBy(http1.Now() + turnAwayLimit)
	if !c.readProxyHeader() {
		return
	}
	if err := c.link.Fill(); err == nil || !c.link.TLS {
		c.refuse(tooMany, c.link.Take(http1.MaxHead))
	}
}
