package proxy

import (
	"net/http"

	"flashgate/gateway/visit"
	"flashgate/gateway/wire"
	"flashgate/rules"
)

// describe decides how the visit is sent, given the part of its body that has been read.
func (x *exchange) describe(bodyStart []byte) {
	v := x.visit
	x.bodyStart = bodyStart
	x.streamed = !v.BodyEnded() || len(bodyStart) > visit.BodyAhead
	x.user = user{visitor: true, network: rules.IPKey(v.IP()), upload: x.streamed}
	if x.hasBody = v.Length() != 0; x.hasBody {
		return
	}
	switch string(v.Method()) {
	case http.MethodGet:
		// A tunnel for any other protocol, such as h2c, would carry requests past the rules.
		x.webSocket = v.Head().Upgrade && !v.HTTP10() && wire.EqualFold(v.Head().First(wire.Upgrade), "websocket")
		x.repeatable = true
	case http.MethodHead, http.MethodOptions:
		x.repeatable = true
	}
}

// appendRequest writes the head for the shop, and the body unless that is streamed.
func (x *exchange) appendRequest(out []byte) []byte {
	v := x.visit
	out = append(append(out, v.Method()...), ' ')
	out = append(append(out, v.Target()...), " HTTP/1.1\r\n"...)
	if len(v.Host()) > 0 {
		out = wire.AppendField(out, "Host", v.Host())
	} else {
		out = wire.AppendField(out, "Host", x.conn.pool.host)
	}
	fields := v.Head().Fields
	for i := range fields {
		if kind := fields[i].Kind; kind == wire.Ordinary || kind == wire.ContentLength {
			out = fields[i].Append(out)
		}
	}
	out = appendForwarding(out, v)
	chunked := v.Length() == wire.Chunked
	if chunked {
		out = append(out, chunkedField...)
	}
	if x.webSocket {
		out = appendUpgrade(out, v.Head())
	} else if x.hasBody {
		out = append(out, "Connection: close\r\n"...) // so that the shop looks for no request in an unread body
	}
	out = append(out, '\r', '\n')
	if x.streamed {
		return out
	}
	if out = wire.AppendPiece(out, x.bodyStart, chunked); chunked {
		out = append(out, wire.LastChunk...)
	}
	return out
}

const chunkedField = "Transfer-Encoding: chunked\r\n"

func appendUpgrade(out []byte, head *wire.Head) []byte {
	return wire.AppendField(append(out, "Connection: Upgrade\r\n"...), "Upgrade", head.First(wire.Upgrade))
}

// appendForwarding tells the shop who asked. What the peer said of that counts only if it is a trusted proxy.
func appendForwarding(out []byte, v *visit.Visit) []byte {
	var proto, host []byte
	out = append(out, "X-Forwarded-For: "...)
	if head := v.Head(); v.PeerTrusted() {
		for i := range head.Fields {
			if field := &head.Fields[i]; field.Kind == wire.ForwardedFor && len(field.Value) > 0 {
				out = append(append(out, field.Value...), ',', ' ')
			}
		}
		proto, host = head.First(wire.ForwardedProto), head.First(wire.ForwardedHost)
	}
	out = append(v.Peer().AppendTo(out), '\r', '\n')

	switch {
	case len(proto) > 0:
		out = wire.AppendField(out, "X-Forwarded-Proto", proto)
	case v.Link().TLS:
		out = append(out, "X-Forwarded-Proto: https\r\n"...)
	default:
		out = append(out, "X-Forwarded-Proto: http\r\n"...)
	}
	if len(host) == 0 {
		host = v.Host()
	}
	if len(host) > 0 {
		out = wire.AppendField(out, "X-Forwarded-Host", host)
	}
	return wire.AppendField(out, "X-Request-Id", v.RequestID())
}
