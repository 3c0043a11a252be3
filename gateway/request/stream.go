package request

import (
	"errors"
	"io"
	"net"
	"sync"
)

// ReplyWithStream makes body the reply's body, which is sent as it can be read. A negative length is an unknown one.
// If reading fails, the visitor sees a reply that is cut off.
//
// ready says that the first read will not wait, so that the head can leave with it.
func (r *Request) ReplyWithStream(body io.Reader, length int64, ready bool) {
	r.stream = replyStream{request: r, body: body, chunked: length < 0}
	if length < 0 && r.http10 {
		// HTTP/1.0 has no chunks, and fasthttp knows no other way to send a body of unknown length.
		r.Ctx.SetConnectionClose()
		if r.TakeOver() == nil {
			_, _ = r.stream.WriteTo(r.link)
		}
		r.stream.body = nil
		return
	}
	r.Ctx.Response.SetBodyStream(&r.stream, int(max(length, -1)))
	r.Ctx.Response.ImmediateHeaderFlush = !ready || length >= 0 // only then does fasthttp call the connection's ReadFrom
}

// TakeOver sends the head of Ctx.Response at once, and leaves the link to the handler. The connection ends when the
// handler returns.
func (r *Request) TakeOver() error {
	r.takenOver = true
	r.Ctx.HijackSetNoResponse(true)
	r.Ctx.Hijack(func(net.Conn) {})
	_, err := r.link.Write(r.Ctx.Response.Header.Header())
	return err
}

// DiscardReply forgets the reply that was being made, and reports whether another can take its place.
func (r *Request) DiscardReply() bool {
	if r.takenOver {
		r.cutOff, r.stream.body = true, nil
		return false
	}
	r.Ctx.Response.ResetBody()
	ResetOwnReply(&r.Ctx.Response)
	return true
}

// replyStream is a reply's body in the form that fasthttp takes.
type replyStream struct {
	request *Request
	body    io.Reader // nil if the reply is no stream
	chunked bool
}

func (s *replyStream) Read(p []byte) (int, error) {
	n, err := s.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.request.cutOff = true
	}
	return n, err
}

type chunkBuffer [16 << 10]byte

var chunkBuffers = sync.Pool{New: func() any { return new(chunkBuffer) }}

// SupportsBodyWriteTo has fasthttp call WriteTo for a chunked body, which it would otherwise send in 4 KiB pieces.
func (s *replyStream) SupportsBodyWriteTo() bool { return s.chunked }

func (s *replyStream) WriteTo(w io.Writer) (int64, error) {
	buffer := chunkBuffers.Get().(*chunkBuffer)
	defer chunkBuffers.Put(buffer)
	return io.CopyBuffer(w, struct{ io.Reader }{s}, buffer[:]) // the struct hides this method from CopyBuffer
}

// Close is called by fasthttp when the body was sent or given up.
func (s *replyStream) Close() error {
	s.body = nil
	s.request.end()
	return nil
}
