package listen

import (
	"crypto/tls"
	"math/rand/v2"
	"net"
	"sync/atomic"

	"flashgate/gateway/visit"
	"flashgate/gateway/wire"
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
	link   visit.Link
	state  atomic.Int32

	visit  *visit.Visit // from its head until its reply is written
	ending visit.Ending
}

func newConnection(s *Server, conn net.Conn, settings *settings) *connection {
	socket := wire.NewSocket(conn, settings.StallTimeout)
	var stream net.Conn = socket
	if s.tls != nil {
		stream = tls.Server(socket, s.tls)
	}
	c := &connection{Conn: conn, server: s, desks: &s.desks[rand.N(len(s.desks))]}
	c.link.Conn, c.link.TLS, c.link.Draining = wire.NewConn(socket, stream), s.tls != nil, &s.draining
	if address, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		c.link.Peer = address.AddrPort().Addr()
	}
	socket.ReadBy(wire.Now() + settings.HeaderTimeout)
	return c
}

func (c *connection) serve() {
	defer c.server.open.Add(-1)
	defer c.end()
	for first := true; c.nextVisit(first); first = false {
		desk := c.desks.take(c.server.http)
		desk.serve(c)
		c.desks.put(desk)
		if !c.finishVisit() {
			return
		}
		if c.server.open.Load() > crowd {
			c.link.Shrink()
		}
	}
}

// endAfterVisit is for when fasthttp has given the connection up.
func (c *connection) endAfterVisit() {
	if c.ending == visit.KeepOpen {
		c.ending = visit.Close
	}
}

// nextVisit waits for a request, and reports whether there is one to serve.
func (c *connection) nextVisit(first bool) bool {
	head, err := c.readHead(first)
	if head != nil {
		c.visit, err = visit.Parse(&c.link, head, &c.server.settings.Load().policy)
	}
	if err != nil {
		c.refuse(headProblem(err))
	}
	c.link.Socket.ReadBy(0)
	return c.visit != nil
}

// readHead returns neither head nor error when the visitor left, or stayed silent for too long.
func (c *connection) readHead(first bool) ([]byte, error) {
	settings := c.server.settings.Load()
	if !first {
		c.link.Socket.ReadBy(wire.Now() + settings.IdleTimeout)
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
			c.link.Socket.ReadBy(wire.Now() + settings.HeaderTimeout)
		}
		if err := c.link.Fill(); wire.IsTimeout(err) {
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

// finishVisit reports whether another request may follow.
func (c *connection) finishVisit() bool {
	if c.ending != visit.KeepOpen {
		return false
	}
	if !c.visit.BodyEnded() {
		c.link.Socket.ReadBy(wire.Now() + c.server.settings.Load().HeaderTimeout)
		if !c.visit.SkipBody() {
			return false
		}
	}
	c.visit.Release()
	c.visit = nil
	return true
}

func (c *connection) end() {
	if c.visit != nil {
		c.visit.Release()
	}
	switch c.ending {
	case visit.Linger:
		c.link.Linger(lingerLimit)
	case visit.Reset:
		c.link.Socket.Reset()
	}
	c.link.Close()
	c.link.Shrink()
	c.server.forget(c)
}
