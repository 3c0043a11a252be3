package request

import (
	"net/netip"
	"sync/atomic"

	"flashgate/gateway/http1"
)

// Link is a visitor's connection, which carries one request after another.
type Link struct {
	*http1.Conn
	Peer     netip.Addr
	TLS      bool
	Draining *atomic.Bool // set when the server wants no further request

	shop    atomic.Pointer[http1.Conn]
	severed atomic.Bool
}

// Sever ends the connection from outside, and with it the shop's connection that a request is waiting on.
func (l *Link) Sever() {
	l.severed.Store(true)
	l.Socket.Reset()
	if shop := l.shop.Swap(nil); shop != nil {
		shop.Abort()
	}
}

// Severed reports whether Sever was called.
func (l *Link) Severed() bool { return l.severed.Load() }

// Write resets the connection when it fails, which frees what the kernel holds for a visitor who does not read.
func (l *Link) Write(p []byte) (int, error) {
	n, err := l.Conn.Write(p)
	if err != nil {
		l.Socket.Reset()
	}
	return n, err
}

// Tie makes Sever end shop too.
func (l *Link) Tie(shop *http1.Conn) {
	l.shop.Store(shop)
	if l.Severed() {
		l.Sever()
	}
}

// Untie undoes Tie, and reports whether the shop's connection was spared.
func (l *Link) Untie() bool { return l.shop.Swap(nil) != nil }

// Link is the request's connection. It is nil for a request made by New.
func (r *Request) Link() *Link { return r.link }

// Left reports whether the visitor has closed the connection, or its own half of it.
func (r *Request) Left() bool { return r.link != nil && r.link.Socket.PeerClosed() }

// BeginRelay says that the reply is written by Send, not from Ctx.Response, which only records the status.
// It reports whether the connection stays open afterwards, which it cannot if the reply ends by closing.
func (r *Request) BeginRelay(status int, endsByClosing bool) (keepAlive bool) {
	r.Ctx.SetStatusCode(status)
	r.relayed = true
	r.closing = endsByClosing || !r.BodyEnded() || !r.wantsMore()
	return !r.closing
}

// Send writes part of a relayed reply.
func (r *Request) Send(p []byte) error {
	n, err := r.link.Write(p)
	r.sent += int64(n)
	return err
}

// CutOff says that the relayed reply will stay incomplete.
func (r *Request) CutOff() { r.cutOff = true }

// Relayed reports whether the shop's reply has begun to go out, after which no other can.
func (r *Request) Relayed() bool { return r.relayed }

// Sent counts the bytes of the relayed reply, its head included.
func (r *Request) Sent() int64 { return r.sent }

// Ending is what becomes of a connection after a request.
type Ending uint8

// The endings.
const (
	KeepOpen Ending = iota
	Close
	Linger // close, though the visitor may still be sending
	Reset  // a plain close would pass for the end of the reply
)

// Ending is asked when the handler has returned.
func (r *Request) Ending() Ending {
	switch {
	case r.cutOff && r.http10:
		return Reset
	case r.relayed && !r.cutOff && !r.closing:
		return KeepOpen
	case !r.relayed && r.wantsMore() && r.bodySkippable() && !r.Ctx.Response.ConnectionClose():
		return KeepOpen
	case r.BodyEnded() && r.link.Buffered() == 0:
		return Close
	}
	return Linger
}

func (r *Request) wantsMore() bool { return r.head.Persists(r.http10) && !r.link.Draining.Load() }
