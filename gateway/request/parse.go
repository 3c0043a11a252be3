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

// maxKept is the largest buffer that a pooled request keeps.
const maxKept = 128 << 10

var requests = sync.Pool{New: func() any { return new(Request) }}

var (
	errBareLF      = errors.New("lines must end with CR LF")
	errControl     = errors.New("the head holds a control character")
	errRequestLine = errors.New("the first line must be METHOD TARGET HTTP/1.1, or HTTP/1.0")
	errTarget      = errors.New("the target must be a path or an http URL, with no fragment")
	errHost        = errors.New("the request needs exactly one valid Host header")
	errFramedTwice = errors.New("the Content-Length header is repeated, or stands beside Transfer-Encoding")
	errOldChunks   = errors.New("HTTP/1.0 has no Transfer-Encoding")
)

// Parse starts the request whose head was just taken from link. The caller releases it.
func Parse(link *Link, head []byte, policy *Policy) (*Request, error) {
	r := requests.Get().(*Request)
	r.link, r.policy = link, policy
	r.raw = append(r.raw, head...)
	if err := r.parse(); err != nil {
		r.Release()
		return nil, err
	}
	r.setPeer(link.Peer)
	r.unread = http1.NewBody(link.Conn, r.Length())
	if r.unread.Ended() {
		r.bodyEnded.Store(true)
	} else {
		r.owesContinue = !r.http10 && http1.EqualFold(r.head.First(http1.Expect), "100-continue")
	}
	return r, nil
}

// Release ends the request.
func (r *Request) Release() {
	kept := storage{raw: r.raw[:0], head: http1.Head{Fields: r.head.Fields[:0]}, values: r.values[:0]}
	if cap(r.body) <= maxKept {
		kept.body = r.body[:0]
	}
	*r = Request{storage: kept}
	requests.Put(r)
}

// New makes a request of a request that was built in memory. It has no connection, and cannot be forwarded.
func New(ctx *fasthttp.RequestCtx, peer netip.Addr, trusted []netip.Prefix) *Request {
	header := &ctx.Request.Header
	r := &Request{Ctx: ctx, policy: &Policy{Trusted: trusted}, method: header.Method(), host: header.Host()}
	lines := header.RawHeaders()
	if len(lines) == 0 {
		header.SetNoDefaultContentType(true)
		_, lines = http1.Cut(header.AppendBytes(nil), '\n')
	}
	for line := range bytes.Lines(lines) {
		if name, value, found := bytes.Cut(line, []byte(":")); found {
			r.head.Fields = append(r.head.Fields, http1.Field{Name: name, Value: bytes.TrimSpace(value), Kind: http1.KindOf(name)})
		}
	}
	r.target = header.RequestURI()
	r.splitAbsoluteTarget()
	r.setPeer(peer)
	r.body = ctx.Request.Body()
	r.head.Length = int64(len(r.body))
	r.bodyEnded.Store(true)
	return r
}

func (r *Request) parse() error {
	if err := r.head.Parse(r.raw); err != nil {
		return err
	}
	var version []byte
	r.method, version = http1.Cut(r.head.Line, ' ')
	r.target, version = http1.Cut(version, ' ')
	r.http10 = string(version) == "HTTP/1.0"
	hosts := 0
	for i := range r.head.Fields {
		if field := &r.head.Fields[i]; field.Kind == http1.Host {
			r.host = field.Value
			hosts++
		}
	}
	r.splitAbsoluteTarget()
	switch {
	case r.head.BareLF:
		return errBareLF
	case r.head.FramedTwice:
		return errFramedTwice
	case http1.HasControl(r.raw):
		return errControl
	case !http1.IsToken(r.method) || !r.http10 && string(version) != "HTTP/1.1":
		return errRequestLine
	case !r.validTarget():
		return errTarget
	case hosts > 1 || len(r.host) == 0 && !r.http10 || !validHost(r.host):
		return errHost
	case r.http10 && r.head.Length == http1.Chunked:
		return errOldChunks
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

// AppendOutline writes a head for fasthttp, which so need not parse the whole one again. It keeps what shapes a
// reply, and what fasthttp checks beyond Parse: the host, an absolute target, Content-Type and Trailer.
func (r *Request) AppendOutline(out []byte) []byte {
	if line := r.head.Line; line[len(r.method)+1] == '/' {
		out = append(append(append(out, r.method...), " /"...), line[len(line)-len(" HTTP/1.1"):]...)
	} else {
		out = append(out, line...)
	}
	out = append(out, '\r', '\n')
	for i := range r.head.Fields {
		field := &r.head.Fields[i]
		if field.Kind == http1.Host || field.Kind == http1.Connection ||
			http1.EqualFold(field.Name, "content-type") || http1.EqualFold(field.Name, "trailer") {
			out = field.Append(out)
		}
	}
	return append(out, '\r', '\n')
}

// Oversized refuses a request that announces a body above max_body.
func (r *Request) Oversized() *reply.Problem {
	if r.head.Length > r.policy.MaxBody {
		r.bodyProblem = tooLarge(r.policy.MaxBody)
	}
	return r.bodyProblem
}
