package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"flashgate/gateway/http1"
)

const maxFetched = 1 << 20

var (
	errFetchRequest = errors.New("the path or a header cannot be sent to the shop")
	errFetchSize    = errors.New("the shop's reply is larger than 1 MiB")
)

// Fetch makes a GET of the gateway's own to the shop, over the same connections as requests. It follows no redirect
// and takes a body of at most 1 MiB. A Host entry in header sets the host. Connecting is bounded by the connect
// time-out, and all else also by ctx.
func (p *Proxy) Fetch(ctx context.Context, path string, header http.Header) (status int, body []byte, err error) {
	if !strings.HasPrefix(path, "/") || !http1.IsVisible([]byte(path)) || strings.ContainsAny(header.Get("Host"), "\r\n\x00") {
		return 0, nil, errFetchRequest
	}
	fields, err := fetchFields(header)
	if err != nil {
		return 0, nil, err
	}
	x := newExchange(p, nil, nil)
	defer x.Finish()
	x.repeatable = true
	for need := anyConn; ctx.Err() == nil; need = newConn {
		if err := x.connect(need); err != nil {
			return 0, nil, err
		}
		x.out = fmt.Appendf(x.out[:0], "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", path, cmp.Or(header.Get("Host"), x.conn.pool.host), fields)
		spare := context.AfterFunc(ctx, x.conn.Abort)
		body, err = x.fetch()
		switch {
		case !spare():
			x.reusable = false
		case err == nil:
			return x.status, body, nil
		case !x.maySendAgain(err):
			return 0, nil, err
		}
		x.disconnect()
	}
	return 0, nil, ctx.Err()
}

func fetchFields(header http.Header) ([]byte, error) {
	var fields []byte
	for name, values := range header {
		switch http1.KindOf([]byte(name)) {
		case http1.Ordinary, http1.ForwardedFor, http1.ForwardedProto, http1.ForwardedHost, http1.RequestID:
			for _, value := range values {
				if !http1.IsToken([]byte(name)) || strings.ContainsAny(value, "\r\n\x00") {
					return nil, errFetchRequest
				}
				fields = http1.AppendField(fields, name, value)
			}
		}
	}
	return fields, nil
}

func (x *exchange) fetch() ([]byte, error) {
	if err := x.send(); err != nil {
		return nil, err
	}
	x.body = http1.NewBody(x.conn.Conn, x.replyLength())
	whole, err := io.ReadAll(io.LimitReader(&x.body, maxFetched+1))
	if err != nil {
		return nil, err
	}
	if len(whole) > maxFetched {
		return nil, errFetchSize
	}
	x.replyEnded()
	return whole, nil
}
