package proxy

import (
	"bytes"
	"slices"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

// Write makes r the reply to req, together with the fields that Ctx.Response had. For a 101 it returns when the
// tunnel has closed.
func (r *Reply) Write(req *request.Request) {
	replaceHead(req, r.describe)
	switch x := r.upgraded; {
	case x != nil:
		x.releaseSlots()
		req.Link().Hold(request.StreamBuffers)
		req.Ctx.Response.Header.Set(fasthttp.HeaderConnection, "Upgrade")
		if req.TakeOver() == nil {
			tunnel(req.Link().Conn, x.conn.Conn)
		}
	case r.Stream != nil:
		req.ReplyWithStream(r.Stream, r.Length, r.streamReady)
	default:
		req.Ctx.Response.SetBody(r.Body)
	}
}

// replaceHead has describe write the response's header, and adds the gateway's own fields again.
func replaceHead(req *request.Request, describe func(*fasthttp.ResponseHeader)) {
	header := &req.Ctx.Response.Header
	// The gateway's own fields are taken from fasthttp's rendering, because iterating over a header allocates.
	var space [512]byte
	_, ownLines := http1.Cut(append(space[:0], header.Header()...), '\n')
	describe(header)
	if req.Privacy != request.Shareable {
		MakePrivate(header, req.Privacy)
	}
	for len(ownLines) > len("\r\n") {
		var line []byte
		line, ownLines = http1.Cut(ownLines, '\n')
		name, value := http1.Cut(line[:len(line)-1], ':')
		addField(header, name, http1.Trim(value))
	}
}

func (r *Reply) describe(header *fasthttp.ResponseHeader) {
	request.ResetRelayedReply(header, r.date())
	header.SetStatusCode(r.Status)
	header.SetStatusMessage(r.Reason)
	for i := range r.Fields {
		addField(header, r.Fields[i].Name, r.Fields[i].Value)
	}
}

// Stored is a whole reply that is ready to be written again and again, by any number of goroutines.
type Stored struct {
	header fasthttp.ResponseHeader
	body   []byte
}

// Store copies the head. It keeps Body, which must not change afterwards.
func (r *Reply) Store() *Stored {
	var described fasthttp.ResponseHeader
	r.describe(&described)
	stored := &Stored{body: r.Body}
	described.CopyTo(&stored.header) // which leaves the scratch buffers behind
	return stored
}

// Write makes s the reply to req, together with the fields that Ctx.Response had.
func (s *Stored) Write(req *request.Request) { s.WritePart(req, 0, len(s.body)) }

// WritePart is Write with only a range of the body.
func (s *Stored) WritePart(req *request.Request, from, to int) {
	replaceHead(req, s.header.CopyTo)
	req.ReplyWithBytes(s.body, from, to)
}

func (r *Reply) date() []byte {
	for i := range r.Fields {
		if http1.EqualFold(r.Fields[i].Name, fasthttp.HeaderDate) {
			return r.Fields[i].Value
		}
	}
	return nil
}

// addField joins the repeats of a field of which fasthttp would keep only the last. It ignores a Date.
func addField(header *fasthttp.ResponseHeader, name, value []byte) {
	var earlier []byte
	switch {
	case http1.EqualFold(name, fasthttp.HeaderContentEncoding):
		earlier = header.ContentEncoding()
	case http1.EqualFold(name, fasthttp.HeaderServer):
		earlier = header.Server()
	case http1.EqualFold(name, fasthttp.HeaderContentType):
		if earlier = header.ContentType(); bytes.Equal(earlier, value) {
			return
		}
	}
	if len(earlier) > 0 {
		value = slices.Concat(earlier, []byte(", "), value)
	}
	header.AddBytesKV(name, value)
}
