package listen

import (
	"crypto/tls"
	"math/rand/v2"
	"net"
	"sync/atomic"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

// crowd is the number of connections above which an idle one gives a grown buffer back.
const crowd = 256

// The states of a connection, as a shutdown sees them.
const (
	active int32 = iota
	idle
	stillIdle
	closed
)

// connection reads a visitor's requests, and takes each to a desk once its head is whole and checked.
type connection struct {
	net.Conn
	server *Server
	desks  *desks
	link   request.Link
	state  atomic.Int32

	request *request.Request // from its head until its reply is written
	ending  request.Ending
}

func newConnection(s *Server, conn net.Conn, settings *settings) *connection {
	socket := http1.NewSocket(conn, settings.StallTimeout)
	var stream net.Conn = socket
	if s.tls != nil {
		stream = tls.Server(socket, s.tls)
	}
	c := &connection{Conn: conn, server: s, desks: &s.desks[rand.N(len(s.desks))]}
	c.link.Conn, c.link.TLS, c.link.Draining = http1.NewConn(socket, stream), s.tls != nil, &s.draining
	if address, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.link.Peer = address.AddrPort().Addr()
	}
	socket.ReadBy(http1.Now() + settings.HeaderTimeout)
	return c
}

func (c *connection) serve() {
	defer c.server.open.Add(-1)
	defer c.end()
	for first := true; c.nextRequest(first); first = false {
		desk := c.desks.take(c.server.http)
		desk.serve(c)
		c.desks.put(desk)
		if !c.finishRequest() {
			return
		}
		if c.server.open.Load() > crowd {
			c.link.Shrink()
		}
	}
}

// endAfterRequest is for when fasthttp has given the connection up.
func (c *connection) endAfterRequest() {
	if c.ending == request.KeepOpen {
		c.ending = request.Close
	}
}

// nextRequest waits for a request, and reports whether there is one to serve.
func (c *connection) nextRequest(first bool) bool {
	head, err := c.readHead(first)
	if head != nil {
		c.request, err = request.Parse(&c.link, head, &c.server.settings.Load().policy)
	}
	if err != nil {
		c.refuse(headProblem(err))
	}
	c.link.Socket.ReadBy(0)
	return c.request != nil
}

// readHead returns neither head nor error when the visitor left, or stayed silent for too long.
func (c *connection) readHead(first bool) ([]byte, error) {
	settings := c.server.settings.Load()
	if !first {
		c.link.Socket.ReadBy(http1.Now() + settings.IdleTimeout)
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
		if err := c.link.Fill(); http1.IsTimeout(err) {
			return nil, err
		} else if err != nil {
			return nil, nil
		}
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
	return err == nil
}

func (c *connection) closeIfStillIdle() {
	if c.state.CompareAndSwap(stillIdle, closed) {
		c.link.Socket.Interrupt()
	}
	c.state.CompareAndSwap(idle, stillIdle)
}

// finishRequest reports whether another request may follow.
func (c *connection) finishRequest() bool {
	if c.ending != request.KeepOpen {
		return false
	}
	if !c.request.BodyEnded() {
		c.link.Socket.ReadBy(http1.Now() + c.server.settings.Load().HeaderTimeout)
		if !c.request.SkipBody() {
			return false
		}
	}
	c.request.Release()
	c.request = nil
	return true
}

func (c *connection) end() {
	if c.request != nil {
		c.request.Release()
	}
	switch c.ending {
	case request.Linger:
		c.link.Linger(lingerLimit)
	case request.Reset:
		c.link.Socket.Reset()
	}
	c.link.Close()
	c.link.Shrink()
	c.server.forget(c)
}
