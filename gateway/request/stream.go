package request

import (
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
)

// ReplyWithStream makes body the reply's body, which is sent as it can be read. A negative length is an unknown one.
// If reading fails, the visitor sees a reply that is cut off.
//
// ready says that the first read will not wait, so that the head can leave with it.
func (r *Request) ReplyWithStream(body io.Reader, length int64, ready bool) {
	r.stream = replyStream{request: r, open: true, body: body, sized: length >= 0, length: length}
	if length < 0 {
		r.link.Hold(StreamBuffers)
	}
	r.link.setReply(&r.stream)
	if length < 0 && r.http10 {
		// HTTP/1.0 has no chunks, and fasthttp knows no other way to send a body of unknown length.
		r.Ctx.SetConnectionClose()
		if r.TakeOver() == nil {
			_, _ = r.stream.WriteTo(r.link)
		}
		r.stream.letGo()
		return
	}
	r.Ctx.Response.SetBodyStream(&r.stream, int(max(length, -1)))
	r.Ctx.Response.ImmediateHeaderFlush = !ready || r.stream.sized
	if ready && r.stream.sized {
		r.stream.takeBuffer()
	}
}

// StreamBuffers is what a stream of events or a tunnel holds for as long as it lasts.
const StreamBuffers = 32 << 10

// smallBody fits into fasthttp's write buffer together with a usual head.
const smallBody = 16 << 10

// ReplyWithBytes makes all[from:to] the reply's body. fasthttp would send a large one in two writes, so that goes as
// a stream, in one write with the head. It is not copied, so a slow visitor keeps all of it in memory.
func (r *Request) ReplyWithBytes(all []byte, from, to int) {
	body := all[from:to]
	switch {
	case len(all) <= smallBody || string(r.method) == "HEAD":
		r.Ctx.Response.SetBodyRaw(body)
		return
	case len(body) <= smallBody:
		r.Ctx.Response.SetBody(body)
		return
	}
	r.stream = replyStream{request: r, open: true, body: http.NoBody, whole: body, pinned: all}
	r.link.setReply(&r.stream)
	r.Ctx.Response.SetBodyStream(&r.stream, len(body))
	r.Ctx.Response.ImmediateHeaderFlush = true
	if r.heldHead == nil {
		r.heldHead = make([]byte, 0, 1<<10)
	}
	r.link.held = r.heldHead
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
		r.cutOff = true
		r.stream.letGo()
		return false
	}
	r.Ctx.Response.ResetBody()
	ResetOwnReply(&r.Ctx.Response)
	return true
}

// replyStream is a reply's body in the form that fasthttp takes.
type replyStream struct {
	request *Request
	open    bool // false if the reply is no stream
	body    io.Reader
	sized   bool
	whole   []byte          // the body, if it is all in memory
	pinned  []byte          // what whole is a part of
	buffer  *downloadBuffer // for a sized body

	length, read int64      // of the body, and how much of it has been read
	charged      bool       // for what a blocked write holds
	ahead        *readAhead // unless nil, it has taken the place of body
}

// blocked is called when a write must wait for the visitor.
func (s *replyStream) blocked() {
	link := s.request.link
	switch {
	case s.charged:
	case s.whole != nil:
		link.Account.Pin(s.pinned)
	case s.sized:
		link.Hold(len(downloadBuffer{}))
	}
	s.charged = true
	if s.whole == nil && s.ahead == nil && s.read != s.length && max(s.length, s.read) <= pageSized && link.Account.HasRoom() {
		s.ahead = startReadAhead(link, s.body, pageSized-s.read)
		s.body = s.ahead
	}
}

// letGo ends all use of the body.
func (s *replyStream) letGo() {
	if !s.open {
		return
	}
	s.request.link.setReply(nil)
	if s.ahead != nil {
		s.ahead.stop()
	}
	if s.charged {
		s.request.link.Account.Unpin()
	}
	s.open, s.body, s.whole, s.pinned, s.ahead = false, nil, nil, nil, nil
}

func (s *replyStream) Read(p []byte) (int, error) {
	s.request.link.setReply(nil)
	n, err := s.body.Read(p)
	if s.read += int64(n); errors.Is(err, io.EOF) {
		s.length = s.read
	} else if err != nil {
		s.request.cutOff = true
		return n, err
	}
	s.request.link.setReply(s)
	return n, err
}

// A chunked body may be a stream of events that lasts for hours, so its buffer is small. That of a sized body is large
// enough for most pages to pass in one piece.
type (
	chunkBuffer    [16 << 10]byte
	downloadBuffer [128 << 10]byte
)

var (
	chunkBuffers    = sync.Pool{New: func() any { return new(chunkBuffer) }}
	downloadBuffers = sync.Pool{New: func() any { return new(downloadBuffer) }}
)

// SupportsBodyWriteTo has fasthttp call WriteTo. Its own copying is in pieces of 4 KiB, and waits for a full buffer.
func (s *replyStream) SupportsBodyWriteTo() bool { return true }

func (s *replyStream) WriteTo(w io.Writer) (int64, error) {
	if link := s.request.link; s.whole != nil {
		return int64(len(s.whole)), link.writeAfterHeld(s.whole)
	}
	if s.sized {
		return s.writeSized()
	}
	buffer := chunkBuffers.Get().(*chunkBuffer)
	defer chunkBuffers.Put(buffer)
	return io.CopyBuffer(w, struct{ io.Reader }{s}, buffer[:]) // the struct hides this method from CopyBuffer
}

// takeBuffer has the link hold what is written from now on, in the buffer through which the body will pass.
func (s *replyStream) takeBuffer() {
	s.buffer = downloadBuffers.Get().(*downloadBuffer)
	s.request.link.held = s.buffer[:0]
}

// writeSized goes past fasthttp's buffer, which is empty. If the link has held the head back, that leaves with the
// first piece.
func (s *replyStream) writeSized() (written int64, _ error) {
	link := s.request.link
	if s.buffer == nil {
		s.takeBuffer()
	}
	out := link.held
	for link.held = nil; ; out = out[:0] {
		n, readErr := s.Read(out[len(out):cap(out)])
		if _, err := link.Write(out[:len(out)+n]); err != nil {
			return written, err
		}
		if written += int64(n); errors.Is(readErr, io.EOF) {
			return written, nil
		} else if readErr != nil {
			return written, readErr
		}
	}
}

// Close is called by fasthttp when the body was sent or given up.
func (s *replyStream) Close() error {
	if s.buffer != nil {
		downloadBuffers.Put(s.buffer)
	}
	s.letGo()
	s.buffer, s.request.link.held = nil, nil
	s.request.end()
	return nil
}
