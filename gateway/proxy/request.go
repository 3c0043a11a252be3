package proxy

import (
	"net/http"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
	"flashgate/rules"
)

// describe decides how the request is sent, given the part of its body that has been read.
func (x *exchange) describe(bodyStart []byte) {
	req := x.request
	x.bodyStart = bodyStart
	x.streamed = !req.BodyEnded() || len(bodyStart) > request.BodyAhead
	x.user = user{link: req.Link(), visitor: true, network: rules.IPKey(req.IP()), upload: x.streamed}
	if x.hasBody = req.Length() != 0; x.hasBody {
		return
	}
	switch string(req.Method()) {
	case http.MethodGet:
		// A tunnel for any other protocol, such as h2c, would carry requests past the rules.
		x.webSocket = req.Head().Upgrade && !req.HTTP10() && http1.EqualFold(req.Head().First(http1.Upgrade), "websocket")
		x.repeatable = true
	case http.MethodHead, http.MethodOptions:
		x.repeatable = true
	}
}

// appendRequest writes the head for the shop, and the body unless that is streamed.
func (x *exchange) appendRequest(out []byte) []byte {
	req := x.request
	out = append(append(out, req.Method()...), ' ')
	out = append(append(out, req.Target()...), " HTTP/1.1\r\n"...)
	if len(req.Host()) > 0 {
		out = http1.AppendField(out, "Host", req.Host())
	} else {
		out = http1.AppendField(out, "Host", x.conn.pool.host)
	}
	fields := req.Head().Fields
	for i := range fields {
		if kind := fields[i].Kind; kind == http1.Ordinary && !IsForged(fields[i].Name, req) || kind == http1.ContentLength {
			out = fields[i].Append(out)
		}
	}
	out = appendForwarding(out, req)
	chunked := req.Length() == http1.Chunked
	if chunked {
		out = append(out, chunkedField...)
	}
	if x.webSocket {
		out = appendUpgrade(out, req.Head())
	} else if x.hasBody && !x.bodyKeepsOpen {
		out = append(out, "Connection: close\r\n"...) // so that the shop looks for no request in an unread body
	}
	out = append(out, '\r', '\n')
	if x.streamed {
		return out
	}
	if out = http1.AppendPiece(out, x.bodyStart, chunked); chunked {
		out = append(out, http1.LastChunk...)
	}
	return out
}

// IsForged reports whether a field says what only a trusted proxy may say. Such a proxy overwrites just the usual spelling.
func IsForged(name []byte, req *request.Request) bool {
	claim, plain := http1.IsProxyClaim(name)
	return claim && (!plain || !req.PeerTrusted())
}

const chunkedField = "Transfer-Encoding: chunked\r\n"

func appendUpgrade(out []byte, head *http1.Head) []byte {
	return http1.AppendField(append(out, "Connection: Upgrade\r\n"...), "Upgrade", head.First(http1.Upgrade))
}

// appendForwarding tells the shop who asked. What the peer said of that counts only if it is a trusted proxy.
func appendForwarding(out []byte, req *request.Request) []byte {
	var proto, host []byte
	out = append(out, "X-Forwarded-For: "...)
	if head := req.Head(); req.PeerTrusted() {
		for i := range head.Fields {
			if field := &head.Fields[i]; field.Kind == http1.ForwardedFor && len(field.Value) > 0 {
				out = append(append(out, field.Value...), ',', ' ')
			}
		}
		proto, host = head.First(http1.ForwardedProto), head.First(http1.ForwardedHost)
	}
	out = append(req.Peer().AppendTo(out), '\r', '\n')

	switch {
	case len(proto) > 0:
		out = http1.AppendField(out, "X-Forwarded-Proto", proto)
	case req.Link().TLS:
		out = append(out, "X-Forwarded-Proto: https\r\n"...)
	default:
		out = append(out, "X-Forwarded-Proto: http\r\n"...)
	}
	if len(host) == 0 {
		host = req.Host()
	}
	if len(host) > 0 {
		out = http1.AppendField(out, "X-Forwarded-Host", host)
	}
	return http1.AppendField(out, "X-Request-Id", req.RequestID())
}
