// Package request shows the gateway one request, without changing the bytes that the shop will get. Only the two methods
// in edit.go take anything away.
package request

import (
	"encoding/binary"
	"encoding/hex"
	"io"
	"math/rand/v2"
	"net/netip"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/internal/reply"
)

const (
	maxRequestID = 200
	valuesBlock  = 64
)

// Request is one request. It is reused: neither it nor any slice that it returned may be kept after its end, and
// none of those may be changed.
type Request struct {
	// Ctx.Response takes the reply. Do not read Ctx.Request: fasthttp rewrites the query and the cookies when they
	// are read, and the shop must get them as they were sent.
	Ctx *fasthttp.RequestCtx
	// Privacy says which caches may store the shop's reply.
	Privacy Privacy

	storage
	link   *Link
	policy *Policy

	method, target, host []byte
	http10, unusualHead  bool
	peer, ip             netip.Addr
	peerTrusted          bool
	assumedSecure        bool
	requestID            []byte
	madeID               [32]byte

	unread       io.Reader // the rest of the body
	bodySize     int64     // so far
	bodyEnded    atomic.Bool
	bodyProblem  *reply.Problem
	owesContinue bool

	stream            replyStream
	takenOver, cutOff bool
}

// Privacy overrides what the shop says of caching.
type Privacy uint8

// The privacies, from least to most.
const (
	Shareable  Privacy = iota // as the shop says
	Private                   // only the visitor's own browser
	Unstorable                // none
)

// storage is the memory that one request hands on to the next.
type storage struct {
	head     http1.Head
	values   [][]byte
	body     []byte
	heldHead []byte // for the head of a reply that leaves with its body
	deferred []Finisher
}

// Method is the request's method.
func (r *Request) Method() []byte { return r.method }

// Host is the Host header as sent, with its port, or the host of an absolute target.
func (r *Request) Host() []byte { return r.host }

// Target is the path and query as sent.
func (r *Request) Target() []byte { return r.target }

// Path is the target up to the question mark, not decoded.
func (r *Request) Path() []byte {
	path, _ := http1.Cut(r.target, '?')
	return path
}

// Query is the target after the question mark, not decoded.
func (r *Request) Query() []byte {
	_, query := http1.Cut(r.target, '?')
	return query
}

// HTTP10 reports whether the visitor speaks HTTP/1.0.
func (r *Request) HTTP10() bool { return r.http10 }

// Head has the header fields as they were sent.
func (r *Request) Head() *http1.Head { return &r.head }

// Header returns the value of each line that has the name, in any case.
func (r *Request) Header(name string) [][]byte {
	from := r.startValues()
	for i := range r.head.Fields {
		if field := &r.head.Fields[i]; http1.EqualFold(field.Name, name) {
			r.values = append(r.values, field.Value)
		}
	}
	return r.valuesSince(from)
}

// Cookie returns the value of each cookie that has exactly the name, without quotes around it and not decoded.
func (r *Request) Cookie(name string) [][]byte {
	from := r.startValues()
	for i := range r.head.Fields {
		field := &r.head.Fields[i]
		if !http1.EqualFold(field.Name, "cookie") {
			continue
		}
		for rest := field.Value; len(rest) > 0; {
			var pair []byte
			pair, rest = http1.Cut(rest, ';')
			if key, value := http1.Cut(pair, '='); string(http1.Trim(key)) == name {
				r.values = append(r.values, unquote(http1.Trim(value)))
			}
		}
	}
	return r.valuesSince(from)
}

func unquote(value []byte) []byte {
	if last := len(value) - 1; last > 0 && value[0] == '"' && value[last] == '"' {
		return value[1:last]
	}
	return value
}

// startValues never overwrites an earlier result, which the caller may still hold.
func (r *Request) startValues() int {
	if len(r.values) >= valuesBlock {
		r.values = make([][]byte, 0, valuesBlock)
	}
	return len(r.values)
}

func (r *Request) valuesSince(from int) [][]byte {
	if from == len(r.values) {
		return nil
	}
	return r.values[from:len(r.values):len(r.values)]
}

// RequestID is the visitor's X-Request-Id, or a random one if that is missing, overlong or has spaces.
func (r *Request) RequestID() []byte {
	if r.requestID != nil {
		return r.requestID
	}
	id := r.head.First(http1.RequestID)
	if len(id) == 0 || len(id) > maxRequestID || !http1.IsVisible(id) {
		var random [16]byte
		binary.LittleEndian.PutUint64(random[:], rand.Uint64())
		binary.LittleEndian.PutUint64(random[8:], rand.Uint64())
		id = hex.AppendEncode(r.madeID[:0], random[:])
	}
	r.requestID = id
	return id
}
