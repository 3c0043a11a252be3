package visit

import (
	"net/netip"
	"sync/atomic"

	"flashgate/gateway/wire"
)

// Link is a visitor's connection, which carries one visit after another.
type Link struct {
	*wire.Conn
	Peer     netip.Addr
	TLS      bool
	Draining *atomic.Bool // set when the server wants no further request

	shop    atomic.Pointer[wire.Conn]
	severed atomic.Bool
}

// Sever ends the connection from outside, and with it the shop's connection that a visit is waiting on.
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
func (l *Link) Tie(shop *wire.Conn) {
	l.shop.Store(shop)
	if l.Severed() {
		l.Sever()
	}
}

// Untie undoes Tie, and reports whether the shop's connection was spared.
func (l *Link) Untie() bool { return l.shop.Swap(nil) != nil }

// Link is the visit's connection. It is nil for a visit made by New.
func (v *Visit) Link() *Link { return v.link }

// Left reports whether the visitor has closed the connection, or its own half of it.
func (v *Visit) Left() bool { return v.link != nil && v.link.Socket.PeerClosed() }

// BeginRelay says that the reply is written by Send, not from Ctx.Response, which only records the status.
// It reports whether the connection stays open afterwards, which it cannot if the reply ends by closing.
func (v *Visit) BeginRelay(status int, endsByClosing bool) (keepAlive bool) {
	v.Ctx.SetStatusCode(status)
	v.relayed = true
	v.closing = endsByClosing || !v.BodyEnded() || !v.wantsMore()
	return !v.closing
}

// Send writes part of a relayed reply.
func (v *Visit) Send(p []byte) error {
	n, err := v.link.Write(p)
	v.sent += int64(n)
	return err
}

// CutOff says that the relayed reply will stay incomplete.
func (v *Visit) CutOff() { v.cutOff = true }

// Relayed reports whether the shop's reply has begun to go out, after which no other can.
func (v *Visit) Relayed() bool { return v.relayed }

// Sent counts the bytes of the relayed reply, its head included.
func (v *Visit) Sent() int64 { return v.sent }

// Ending is what becomes of a connection after a visit.
type Ending uint8

// The endings.
const (
	KeepOpen Ending = iota
	Close
	Linger // close, though the visitor may still be sending
	Reset  // a plain close would pass for the end of the reply
)

// Ending is asked when the handler has returned.
func (v *Visit) Ending() Ending {
	switch {
	case v.cutOff && v.http10:
		return Reset
	case v.relayed && !v.cutOff && !v.closing:
		return KeepOpen
	case !v.relayed && v.wantsMore() && v.bodySkippable() && !v.Ctx.Response.ConnectionClose():
		return KeepOpen
	case v.BodyEnded() && v.link.Buffered() == 0:
		return Close
	}
	return Linger
}

func (v *Visit) wantsMore() bool { return v.head.Persists(v.http10) && !v.link.Draining.Load() }
