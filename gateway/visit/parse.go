package visit

import (
	"bytes"
	"errors"
	"net/netip"
	"sync"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/wire"
	"flashgate/internal/reply"
)

// Policy is the part of the config that says how requests are read.
type Policy struct {
	Trusted []netip.Prefix
	MaxBody int64
}

// maxKept is the largest buffer that a pooled visit keeps.
const maxKept = 128 << 10

var visits = sync.Pool{New: func() any { return new(Visit) }}

var (
	errBareLF      = errors.New("lines must end with CR LF")
	errControl     = errors.New("the head holds a control character")
	errRequestLine = errors.New("the first line must be METHOD TARGET HTTP/1.1, or HTTP/1.0")
	errTarget      = errors.New("the target must be a path or an http URL, with no fragment")
	errHost        = errors.New("the request needs exactly one valid Host header")
	errFramedTwice = errors.New("the Content-Length header is repeated, or stands beside Transfer-Encoding")
	errOldChunks   = errors.New("HTTP/1.0 has no Transfer-Encoding")
)

// Parse starts the visit whose head was just taken from link. The caller releases it.
func Parse(link *Link, head []byte, policy *Policy) (*Visit, error) {
	v := visits.Get().(*Visit)
	v.link, v.policy = link, policy
	v.raw = append(v.raw, head...)
	if err := v.parse(); err != nil {
		v.Release()
		return nil, err
	}
	v.setPeer(link.Peer)
	v.unread = wire.NewBody(link.Conn, v.Length())
	if v.unread.Ended() {
		v.bodyEnded.Store(true)
	} else {
		v.owesContinue = !v.http10 && wire.EqualFold(v.head.First(wire.Expect), "100-continue")
	}
	return v, nil
}

// Release ends the visit.
func (v *Visit) Release() {
	kept := storage{raw: v.raw[:0], head: wire.Head{Fields: v.head.Fields[:0]}, values: v.values[:0]}
	if cap(v.body) <= maxKept {
		kept.body = v.body[:0]
	}
	*v = Visit{storage: kept}
	visits.Put(v)
}

// New makes a visit of a request that was built in memory. It has no connection, and cannot be forwarded.
func New(ctx *fasthttp.RequestCtx, peer netip.Addr, trusted []netip.Prefix) *Visit {
	header := &ctx.Request.Header
	v := &Visit{Ctx: ctx, policy: &Policy{Trusted: trusted}, method: header.Method(), host: header.Host()}
	lines := header.RawHeaders()
	if len(lines) == 0 {
		header.SetNoDefaultContentType(true)
		_, lines = wire.Cut(header.AppendBytes(nil), '\n')
	}
	for line := range bytes.Lines(lines) {
		if name, value, found := bytes.Cut(line, []byte(":")); found {
			v.head.Fields = append(v.head.Fields, wire.Field{Name: name, Value: bytes.TrimSpace(value), Kind: wire.KindOf(name)})
		}
	}
	v.target = header.RequestURI()
	v.splitAbsoluteTarget()
	v.setPeer(peer)
	v.body = ctx.Request.Body()
	v.head.Length = int64(len(v.body))
	v.bodyEnded.Store(true)
	return v
}

func (v *Visit) parse() error {
	if err := v.head.Parse(v.raw); err != nil {
		return err
	}
	var version []byte
	v.method, version = wire.Cut(v.head.Line, ' ')
	v.target, version = wire.Cut(version, ' ')
	v.http10 = string(version) == "HTTP/1.0"
	hosts := 0
	for i := range v.head.Fields {
		if field := &v.head.Fields[i]; field.Kind == wire.Host {
			v.host = field.Value
			hosts++
		}
	}
	v.splitAbsoluteTarget()
	switch {
	case v.head.BareLF:
		return errBareLF
	case v.head.FramedTwice:
		return errFramedTwice
	case wire.HasControl(v.raw):
		return errControl
	case !wire.IsToken(v.method) || !v.http10 && string(version) != "HTTP/1.1":
		return errRequestLine
	case !v.validTarget():
		return errTarget
	case hosts > 1 || len(v.host) == 0 && !v.http10 || !validHost(v.host):
		return errHost
	case v.http10 && v.head.Length == wire.Chunked:
		return errOldChunks
	}
	return nil
}

// validTarget refuses a fragment because shops disagree on whether it is part of the path, so no rule could match it.
func (v *Visit) validTarget() bool {
	if string(v.target) == "*" {
		return string(v.method) == "OPTIONS"
	}
	return len(v.target) > 0 && v.target[0] == '/' && wire.IsVisible(v.target) &&
		bytes.IndexByte(v.target, '#') < 0 && string(v.method) != "CONNECT"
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
func (v *Visit) splitAbsoluteTarget() {
	if len(v.target) == 0 || v.target[0] == '/' {
		return
	}
	scheme, rest, found := bytes.Cut(v.target, []byte("://"))
	if !found || !wire.EqualFold(scheme, "http") && !wire.EqualFold(scheme, "https") {
		return
	}
	end := bytes.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	v.host, v.target = rest[:end], rest[end:]
	if !bytes.HasPrefix(v.target, []byte("/")) {
		v.target = append([]byte("/"), v.target...)
	}
}

// AppendOutline writes a head for fasthttp, which so need not parse the whole one again. It keeps what shapes a
// reply, and what fasthttp checks beyond Parse: the host, an absolute target, Content-Type and Trailer.
func (v *Visit) AppendOutline(out []byte) []byte {
	if line := v.head.Line; line[len(v.method)+1] == '/' {
		out = append(append(append(out, v.method...), " /"...), line[len(line)-len(" HTTP/1.1"):]...)
	} else {
		out = append(out, line...)
	}
	out = append(out, '\r', '\n')
	for i := range v.head.Fields {
		field := &v.head.Fields[i]
		if field.Kind == wire.Host || field.Kind == wire.Connection ||
			wire.EqualFold(field.Name, "content-type") || wire.EqualFold(field.Name, "trailer") {
			out = field.Append(out)
		}
	}
	return append(out, '\r', '\n')
}

// Oversized refuses a request that announces a body above max_body.
func (v *Visit) Oversized() *reply.Problem {
	if v.head.Length > v.policy.MaxBody {
		v.bodyProblem = tooLarge(v.policy.MaxBody)
	}
	return v.bodyProblem
}
