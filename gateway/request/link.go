package request

import (
	"errors"
	"io"
	"net/netip"
	"sync"
	"sync/atomic"

	"flashgate/gateway/budget"
	"flashgate/gateway/http1"
	"flashgate/internal/metrics"
)

// Link is a visitor's connection, which carries one request after another.
type Link struct {
	*http1.Conn
	Peer netip.Addr
	// Unnamed says that a proxy passes on the bytes of somebody whom it has not named, so no header is believed.
	Unnamed  bool
	TLS      bool
	Busy     bool         // its requests follow each other closely
	Draining *atomic.Bool // set when the server wants no further request
	Account  budget.Account
	OnCut    func(*Link, metrics.CutReason)

	bodyLeft int64 // bytes of the current body that fasthttp has not got, or http1.Chunked
	stalled  bool  // a read of the body timed out
	afterCR  bool  // the last byte given out was a CR
	// Since the last read of the body began: how many pieces were given out, and whether a line lacked its CR.
	pieces int
	bareLF bool

	held []byte // unless nil, writes are added to it instead of being sent

	forRequest atomic.Int64 // the part of the account that ends with the request
	replyMu    sync.Mutex
	reply      *replyStream // while it is being written, and not while it is being read

	shop    atomic.Pointer[http1.Conn]
	parked  atomic.Pointer[chan struct{}]
	severed atomic.Bool
}

// maxPieces bounds the trailers, all of which fasthttp parses again after each piece that it gets.
const maxPieces = 100

var errTrailers = errors.New("too many trailers")

func (l *Link) beginBody(length int64) { l.bodyLeft = length }

// ReadBody gives fasthttp bytes of the current request's body, and never a byte of what follows it. Where a chunked
// body ends only fasthttp knows, but it ends with a line, so that is given out a line at a time.
func (l *Link) ReadBody(p []byte) (n int, err error) {
	if l.bodyLeft == 0 {
		return 0, io.EOF
	}
	if l.bodyLeft == http1.Chunked {
		return l.readLine(p)
	}
	p = p[:min(int64(len(p)), l.bodyLeft)]
	if l.Buffered() > 0 {
		n = copy(p, l.Take(int64(len(p))))
	} else {
		n, err = l.ReadOwed(p)
		l.stalled = http1.IsTimeout(err)
	}
	l.bodyLeft -= int64(n)
	return n, err
}

func (l *Link) readLine(p []byte) (int, error) {
	if l.Buffered() == 0 {
		if err := l.FillOwed(); err != nil {
			l.stalled = http1.IsTimeout(err)
			return 0, err
		}
	}
	if l.pieces++; l.pieces > maxPieces {
		return 0, errTrailers
	}
	line := l.TakeLine(int64(len(p)))
	for _, c := range line[max(0, len(line)-2):] {
		l.bareLF, l.afterCR = l.bareLF || c == '\n' && !l.afterCR, c == '\r'
	}
	return copy(p, line), nil
}

// Sever ends the connection from outside, and with it the shop's connection that a request is waiting on.
func (l *Link) Sever() {
	l.severed.Store(true)
	l.Socket.Reset()
	if shop := l.shop.Swap(nil); shop != nil {
		shop.Abort()
	}
	l.Unpark()
}

// Park says that the request waits for another's work, and has done nothing that a repeat could not. So it may be cut
// for the sake of others, which closes the channel. The caller calls Unpark.
func (l *Link) Park() <-chan struct{} {
	ended := make(chan struct{})
	if l.parked.Store(&ended); l.Severed() {
		l.Unpark()
	}
	return ended
}

// Unpark undoes Park.
func (l *Link) Unpark() {
	if ended := l.parked.Swap(nil); ended != nil {
		close(*ended)
	}
}

// Parked reports whether the request is between Park and Unpark.
func (l *Link) Parked() bool { return l.parked.Load() != nil }

// Severed reports whether Sever was called.
func (l *Link) Severed() bool { return l.severed.Load() }

// Write resets the connection when it fails, which frees what the kernel holds for a visitor who does not read.
func (l *Link) Write(p []byte) (int, error) {
	if l.held != nil {
		l.held = append(l.held, p...)
		return len(p), nil
	}
	n, err := l.Conn.Write(p)
	if err != nil {
		l.Socket.Reset()
	}
	return n, err
}

// writeAfterHeld sends what has been held, and then p.
func (l *Link) writeAfterHeld(p []byte) error {
	head := l.held
	l.held = nil
	err := l.WriteBoth(head, p)
	if err != nil {
		l.Socket.Reset()
	}
	return err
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
