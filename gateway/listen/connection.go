package listen

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

// crowd is the number of connections above which an idle one gives its buffers back. Below it, keeping them is cheaper.
const crowd = 256

// busyWithin is the longest time between two replies on a busy connection, such as a load balancer's.
const busyWithin = 10 * time.Millisecond

// The states of a connection, as a shutdown sees them.
const (
	active int32 = iota
	idle
	stillIdle
	closed
)

// connection is a visitor's connection, and the net.Conn that fasthttp serves.
type connection struct {
	net.Conn
	server *Server
	link   request.Link
	state  atomic.Int32
	named  atomic.Bool // link.Peer no longer changes
	// unusedSince is when the connection began to wait for a head or for its end. It is zero during a request.
	unusedSince atomic.Int64

	lastReply time.Duration
	replies   uint8

	phase    phase
	head     []byte // has arrived whole, and fasthttp has yet to read it
	lastHead []byte // the same, until fasthttp has parsed it
	paused   bool   // fasthttp was told of an end only to make it give its buffers back

	class, headClass uint8 // of the fasthttp server that has the connection, and of the one that head needs

	request *request.Request // from its head until its reply is written
	refused bool             // the last reply refused a head, and the visitor may still be sending
	left    bool             // the visitor closed it between requests
}

func newConnection(s *Server, conn net.Conn, settings *settings) *connection {
	socket := http1.NewSocket(conn, settings.StallTimeout)
	var stream net.Conn = socket
	if s.tls != nil {
		stream = tls.Server(socket, s.tls)
	}
	c := &connection{Conn: conn, server: s}
	c.link.Conn, c.link.TLS, c.link.Draining = http1.NewConn(socket, stream), s.tls != nil, &s.draining
	c.link.Peer, c.link.Account.Budget, c.link.OnCut, socket.Owner = peerOf(conn), s.memory, s.onCut, c
	now := http1.Now()
	c.markUnused(now)
	socket.ReadBy(now + settings.HeaderTimeout)
	return c
}

func peerOf(conn net.Conn) netip.Addr {
	if address, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		return address.AddrPort().Addr()
	}
	return netip.Addr{}
}

// open begins with the connection's first request.
func (c *connection) open() {
	if !c.readProxyHeader() {
		c.close()
		return
	}
	c.named.Store(true)
	if c.link.TLS {
		c.state.Store(idle)
		_ = growStack()
		c.link.Handshake()
	}
	c.await(true)
}

// await waits for a head outside fasthttp, whose buffers would be held for each visitor who is idle or slow.
// It has a goroutine of its own, whose stack stays small.
func (c *connection) await(first bool) {
	if c.awaitHead(first) {
		c.server.workers.run(c)
	} else {
		c.close()
	}
}

// serve lets fasthttp answer requests, until the connection ends or falls idle in a crowd.
func (c *connection) serve() {
	c.paused, c.class = false, c.headClass
	// Other errors are the visitor's, and may quote the request.
	if cause, ok := errors.AsType[*fasthttp.ErrBodyStreamWritePanic](c.server.http[c.class].ServeConn(c)); ok {
		c.server.notePanic(cause.Error())
	}
	if !c.paused {
		c.close()
		return
	}
	if c.head != nil {
		go c.server.workers.run(c) // it needs a server of another class
		return
	}
	c.link.Shrink()
	go c.await(false)
}

func (c *connection) close() {
	c.end()
	c.server.open.Add(-1)
}

// awaitHead reports whether a request's head has arrived.
func (c *connection) awaitHead(first bool) bool {
	head, err := c.readHead(first)
	c.link.Socket.ReadBy(0)
	switch {
	case (head != nil || err != nil) && !c.markUsed():
	case err != nil:
		c.refuseUnread(err)
	case head != nil && !outerLinesEndInCRLF(head):
		c.refuse(headProblem(request.ErrBareLF), head)
	default:
		class, charge := classify(head)
		if c.link.HoldSent(charge); !c.link.Severed() {
			c.head, c.lastHead, c.headClass = head, head, class
		}
	}
	return c.head != nil
}

// outerLinesEndInCRLF checks the first and the last line, which fasthttp does not keep as they were sent.
func outerLinesEndInCRLF(head []byte) bool {
	return head[bytes.IndexByte(head, '\n')-1] == '\r' && head[len(head)-2] == '\r'
}

// readHead returns neither head nor error when the visitor left, or stayed silent for too long.
func (c *connection) readHead(first bool) ([]byte, error) {
	settings := c.server.settings.Load()
	if !first {
		now := http1.Now()
		c.markUnused(now)
		c.link.Socket.ReadBy(now + settings.IdleTimeout)
		c.yieldIfBusy(now)
	}
	for timed := first; ; {
		if head, err := c.link.TakeHead(); head != nil || err != nil {
			return head, err
		}
		if c.link.Buffered() == 0 {
			if !c.awaitBytes() {
				return nil, nil
			}
			continue
		}
		if !timed {
			timed = true
			c.link.Socket.ReadBy(http1.Now() + settings.HeaderTimeout)
		}
		if err := c.link.FillOwed(); http1.IsTimeout(err) {
			return nil, err
		} else if err != nil {
			return nil, nil
		}
	}
}

// yieldIfBusy lets the other connections run before a busy one reads. By then its next request has often arrived,
// which saves a read that finds nothing. Every fourth time it does not, because Go looks for new arrivals, such as
// other visitors, only when all are waiting.
func (c *connection) yieldIfBusy(now time.Duration) {
	c.link.Busy = now-c.lastReply < busyWithin
	if c.lastReply, c.replies = now, c.replies+1; c.link.Busy && c.replies%4 != 0 {
		runtime.Gosched()
	}
}

func (c *connection) awaitBytes() bool {
	c.state.Store(idle)
	err := c.link.Fill()
	if c.state.Swap(active) == closed {
		return false
	}
	if err != nil && c.link.TLS {
		c.refusePlainHTTP(err)
	}
	c.left = err != nil && !c.refused && !http1.IsTimeout(err)
	return err == nil
}

func (c *connection) closeIfStillIdle() {
	if c.state.CompareAndSwap(stillIdle, closed) {
		c.link.Socket.Interrupt()
	}
	c.state.CompareAndSwap(idle, stillIdle)
}

func (c *connection) end() {
	ending := request.Close
	if c.request != nil {
		ending = c.request.Ending()
		c.request.Release()
	} else if c.refused {
		ending = request.Linger
	}
	c.request, c.lastHead = nil, nil
	c.markUnused(http1.Now())
	switch ending {
	case request.Linger:
		c.link.Linger(lingerLimit)
	case request.Reset:
		c.link.Socket.Reset()
	}
	if c.left {
		c.link.Abort() // nobody would read the farewell of TLS
	} else {
		c.link.Close()
	}
	c.link.Shrink()
	c.link.Account.Close()
	c.server.forget(c)
}
