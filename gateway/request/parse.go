package request

import (
	"bytes"
	"errors"
	"net/netip"
	"sync"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/internal/reply"
)

// Policy is the part of the config that says how requests are read.
type Policy struct {
	Trusted []netip.Prefix
	MaxBody int64
}

var requests = sync.Pool{New: func() any { return new(Request) }}

var (
	// ErrBareLF refuses a line without its CR, which another server might not take for a line.
	ErrBareLF = errors.New("lines must end with CR LF")

	errRequestLine = errors.New("the first line must be METHOD TARGET HTTP/1.1, or HTTP/1.0")
	errTarget      = errors.New("the target must be a path or an http URL, with no fragment")
	errHost        = errors.New("the request needs exactly one valid Host header")
	errFramedTwice = errors.New("the Content-Length header is repeated, or stands beside Transfer-Encoding")
)

// Begin starts the request whose head fasthttp has just parsed. The caller releases it.
func Begin(ctx *fasthttp.RequestCtx, link *Link, policy *Policy) (*Request, error) {
	r := requests.Get().(*Request)
	r.Ctx, r.link, r.policy = ctx, link, policy
	err := r.readHead()
	r.unusualHead = len(ctx.Request.Header.RawHeaders()) > usualHead || len(r.head.Fields) > usualFields
	if err != nil {
		r.Release()
		return nil, err
	}
	if r.unusualHead {
		DropHeader(ctx)
		link.HoldSent((len(r.head.Fields) - usualFields) * fieldCost)
	}
	r.setPeer(link.Peer)
	link.beginBody(r.Length())
	if r.Length() == 0 {
		r.bodyEnded.Store(true)
	} else {
		r.unread = ctx.RequestBodyStream()
		r.owesContinue = !r.http10 && http1.EqualFold(r.head.First(http1.Expect), "100-continue")
	}
	return r, nil
}

// A head within these bounds leaves its buffers with fasthttp.
const usualHead, usualFields = 4 << 10, 64

// fieldCost is what the lists of fields take for each, here and in fasthttp.
const fieldCost = 160

// DropHeader takes fasthttp's buffers for the request's header out of its pool. For each place in the header it keeps
// the longest value that it has met there, which over many requests can come to 60 MiB. Slices of them stay valid.
func DropHeader(ctx *fasthttp.RequestCtx) { ctx.Request.Header = fasthttp.RequestHeader{} }

// Release frees the request, after its reply was written.
func (r *Request) Release() {
	kept := storage{head: http1.Head{Fields: r.head.Fields[:0]}, values: r.values[:0], deferred: r.deferred[:0], heldHead: r.heldHead}
	if cap(r.body) <= bodyStep {
		kept.body = r.body[:0]
	}
	if r.unusualHead {
		kept.head, kept.values = http1.Head{}, nil // they would keep the whole head alive
	}
	r.link.endHold()
	*r = Request{storage: kept}
	requests.Put(r)
}

// New wraps a request that was built in memory. It has no connection, and cannot be forwarded.
func New(ctx *fasthttp.RequestCtx, peer netip.Addr, trusted []netip.Prefix) *Request {
	header := &ctx.Request.Header
	r := &Request{Ctx: ctx, policy: &Policy{Trusted: trusted}, method: header.Method(), host: header.Host()}
	lines := header.RawHeaders()
	if len(lines) == 0 {
		header.SetNoDefaultContentType(true)
		_, lines = http1.Cut(header.AppendBytes(nil), '\n')
	}
	r.takeFields(lines)
	r.target = header.RequestURI()
	r.splitAbsoluteTarget()
	r.setPeer(peer)
	r.body = ctx.Request.Body()
	r.head.Length = int64(len(r.body))
	r.bodyEnded.Store(true)
	return r
}

// Unparsed stands for a request whose head was refused. It has only the fields that can be made out in the head.
func Unparsed(ctx *fasthttp.RequestCtx, peer netip.Addr, head []byte) *Request {
	r := &Request{Ctx: ctx, policy: &Policy{}}
	r.takeFields(head)
	r.setPeer(peer)
	return r
}

// takeFields checks nothing, and skips the lines that are no fields.
func (r *Request) takeFields(lines []byte) {
	for line := range bytes.Lines(lines) {
		if name, value, found := bytes.Cut(line, []byte(":")); found && len(r.head.Fields) < http1.MaxFields {
			r.head.Fields = append(r.head.Fields, http1.Field{Name: name, Value: bytes.TrimSpace(value), Kind: http1.KindOf(name)})
		}
	}
}

// readHead refuses what fasthttp accepts although two servers could read it differently. It takes the fields from
// the raw headers, because fasthttp's own list of them is reordered, merged and respelled.
func (r *Request) readHead() error {
	header := &r.Ctx.Request.Header
	if err := r.head.ParseFields(header.RawHeaders()); err != nil {
		return err
	}
	r.method, r.target, r.host = header.Method(), header.RequestURI(), r.head.First(http1.Host)
	r.http10 = string(header.Protocol()) == "HTTP/1.0"
	r.splitAbsoluteTarget()
	switch {
	case r.head.BareLF:
		return ErrBareLF
	case r.head.FramedTwice:
		return errFramedTwice
	case !r.http10 && !header.IsHTTP11():
		return errRequestLine
	case !r.validTarget():
		return errTarget
	case len(r.host) == 0 && !r.http10 || !validHost(r.host):
		return errHost
	}
	return nil
}

// validTarget refuses a fragment because shops disagree on whether it is part of the path, so no rule could match it.
func (r *Request) validTarget() bool {
	if string(r.target) == "*" {
		return string(r.method) == "OPTIONS"
	}
	return len(r.target) > 0 && r.target[0] == '/' && http1.IsVisible(r.target) &&
		bytes.IndexByte(r.target, '#') < 0 && string(r.method) != "CONNECT"
}

func validHost(host []byte) bool {
	for _, c := range host {
		if c <= ' ' || c == '/' || c == '\\' || c == '@' || c == '?' || c == '#' || c == ',' {
			return false
		}
	}
	return true
}

// splitAbsoluteTarget turns http://host/path into a host and a path, so that rules and shop see the same ones.
func (r *Request) splitAbsoluteTarget() {
	if len(r.target) == 0 || r.target[0] == '/' {
		return
	}
	scheme, rest, found := bytes.Cut(r.target, []byte("://"))
	if !found || !http1.EqualFold(scheme, "http") && !http1.EqualFold(scheme, "https") {
		return
	}
	end := bytes.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	r.host, r.target = rest[:end], rest[end:]
	if !bytes.HasPrefix(r.target, []byte("/")) {
		r.target = append([]byte("/"), r.target...)
	}
}

// Oversized refuses a request that announces a body above max_body.
func (r *Request) Oversized() *reply.Problem {
	if r.head.Length > r.policy.MaxBody {
		r.bodyProblem = tooLarge(r.policy.MaxBody)
	}
	return r.bodyProblem
}
