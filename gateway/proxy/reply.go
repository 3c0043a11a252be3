package proxy

import (
	"errors"
	"io"
	"slices"

	"flashgate/gateway/http1"
)

// Reply is a reply of the shop. Write makes it the reply to a request.
type Reply struct {
	Status int
	Reason []byte
	Fields []http1.Field // those that go from end to end

	// Body is the whole body if Stream is nil, which it is when the body came together with the head.
	Body   []byte
	Stream io.Reader
	Length int64 // of Stream; negative if it is unknown

	streamReady bool      // part of Stream has arrived
	upgraded    *exchange // set for a 101, after which its connection is a tunnel
}

// takeReply describes the reply whose head has just been read.
func (x *exchange) takeReply() *Reply {
	if x.upload != nil {
		x.upload.answered.Store(true)
	}
	x.reply = Reply{Status: x.status, Reason: x.reason(), Fields: x.endToEndFields()}
	switch length := x.replyLength(); {
	case x.status == switchingProtocols:
		x.reply.upgraded = x
	case length >= 0 && length <= int64(x.conn.Buffered()):
		x.reply.Body = x.conn.Take(length)
		x.replyEnded()
	default:
		x.body = http1.NewBody(x.conn.Conn, length)
		x.reply.Stream, x.reply.Length, x.reply.streamReady = x, length, x.body.Ready()
	}
	return &x.reply
}

func (x *exchange) reason() []byte {
	_, status := http1.Cut(x.head.Line, ' ')
	_, reason := http1.Cut(status, ' ')
	return reason
}

// endToEndFields takes the others out of the head. A 101 keeps its Upgrade.
func (x *exchange) endToEndFields() []http1.Field {
	x.head.Fields = slices.DeleteFunc(x.head.Fields, func(field http1.Field) bool {
		return field.Kind == http1.TransferEncoding || field.Kind == http1.Connection || field.Kind == http1.HopByHop ||
			field.Kind == http1.Upgrade && x.status != switchingProtocols
	})
	return x.head.Fields
}

// Read reads the reply's body. It lets go of the shop before it returns the last bytes, which a slow visitor may
// take long to accept.
func (x *exchange) Read(p []byte) (int, error) {
	n, err := x.body.Read(p)
	switch {
	case err == nil || x.conn == nil:
	case errors.Is(err, io.EOF):
		x.replyEnded()
		x.leaveShop()
	default:
		x.complain("the shop's reply was cut off", err)
	}
	return n, err
}

// relayInterim passes on a reply such as 103 Early Hints, for which fasthttp has no means. If the visitor is gone,
// the final reply finds that out.
func (x *exchange) relayInterim() {
	if x.request.HTTP10() {
		return
	}
	const version = "HTTP/1.1"
	head := slices.Concat([]byte(version), x.head.Line[len(version):], []byte("\r\n"))
	for _, field := range x.endToEndFields() {
		head = field.Append(head)
	}
	_, _ = x.request.Link().Write(append(head, '\r', '\n'))
}
