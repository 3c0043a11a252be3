package proxy

import "flashgate/gateway/http1"

// relay passes the reply on as it arrives. What came in one read, such as a head and a small body, leaves in one write.
func (x *exchange) relay() error {
	v, length := x.request, x.replyLength()
	if x.upload != nil {
		x.upload.answered.Store(true)
	}
	chunked := length < 0 && !v.HTTP10()
	keepAlive := v.BeginRelay(x.status, length < 0 && !chunked)
	x.startReply()
	if chunked {
		x.out = append(x.out, chunkedField...)
	}
	if !keepAlive {
		x.out = append(x.out, "Connection: close\r\n"...)
	} else if v.HTTP10() {
		x.out = append(x.out, "Connection: keep-alive\r\n"...)
	}
	x.out = append(x.out, '\r', '\n')

	for body := http1.NewBody(x.conn.Conn, length); !body.Ended(); {
		piece, err := body.Take()
		x.out = http1.AppendPiece(x.out, piece, chunked)
		if len(piece) > 0 || body.Ended() {
			continue
		}
		if err := x.flush(); err != nil {
			return err
		}
		if err == nil {
			err = body.Fill()
		}
		if err != nil {
			x.complain("the shop's reply was cut off", err)
			return err
		}
	}
	if chunked {
		x.out = append(x.out, http1.LastChunk...)
	}
	x.replyEnded()
	x.finish()
	return v.Send(x.out)
}

func (x *exchange) flush() error {
	if len(x.out) == 0 {
		return nil
	}
	err := x.request.Send(x.out)
	x.out = x.out[:0]
	return err
}

// relayInterim passes on a reply such as 103 Early Hints. If the visitor is gone, the final reply finds that out.
func (x *exchange) relayInterim() {
	if !x.request.HTTP10() {
		x.out = append(x.appendHead(x.out[:0]), '\r', '\n')
		_ = x.flush()
	}
}

// appendHead writes the status line and the fields that go from end to end.
func (x *exchange) appendHead(out []byte) []byte {
	const version = "HTTP/1.1"
	out = append(append(out, version...), x.head.Line[len(version):]...)
	out = append(out, '\r', '\n')
	for i := range x.head.Fields {
		switch field := &x.head.Fields[i]; field.Kind {
		case http1.TransferEncoding, http1.Connection, http1.Upgrade, http1.HopByHop:
		default:
			out = field.Append(out)
		}
	}
	return out
}

// startReply writes the head, unfinished, with the fields that the gateway set before it forwarded.
// It takes them from fasthttp's rendering, because iterating over a header allocates.
func (x *exchange) startReply() {
	x.out = x.appendHead(x.out[:0])
	_, lines := http1.Cut(x.request.Ctx.Response.Header.Header(), '\n')
	for len(lines) > len("\r\n") {
		var line []byte
		line, lines = http1.Cut(lines, '\n')
		name, _ := http1.Cut(line, ':')
		if kind := http1.KindOf(name); kind == http1.RequestID || kind == http1.Ordinary && string(name) != "Date" {
			x.out = append(append(x.out, line...), '\n')
		}
	}
}
