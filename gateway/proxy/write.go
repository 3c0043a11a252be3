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
	r.writeHead(req)
	switch x := r.upgraded; {
	case x != nil:
		x.releaseSlots()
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

func (r *Reply) writeHead(req *request.Request) {
	header := &req.Ctx.Response.Header
	// The gateway's own fields are taken from fasthttp's rendering, because iterating over a header allocates.
	var space [512]byte
	_, ownLines := http1.Cut(append(space[:0], header.Header()...), '\n')

	req.ResetRelayedReply(r.date())
	header.SetStatusCode(r.Status)
	header.SetStatusMessage(r.Reason)
	for i := range r.Fields {
		addField(header, r.Fields[i].Name, r.Fields[i].Value)
	}
	for len(ownLines) > len("\r\n") {
		var line []byte
		line, ownLines = http1.Cut(ownLines, '\n')
		name, value := http1.Cut(line[:len(line)-1], ':')
		addField(header, name, http1.Trim(value))
	}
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
