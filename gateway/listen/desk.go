package listen

import (
	"io"
	"iter"
	"net"
	"sync"

	"github.com/valyala/fasthttp"
)

// spareDesks is about the most desks that are kept between requests, over all shards.
const spareDesks = 256

// desk is one of fasthttp's loops, run as a coroutine and lent to a connection for one request. So a connection
// that waits holds none of fasthttp's buffers, and those in use are few enough to stay in the processor's cache.
//
// To fasthttp a desk is a connection that brings the outline of one checked head at a time, and never a body.
// So no byte of a body can be taken for a request.
type desk struct {
	net.Conn
	guest  *connection
	unsent bool // fasthttp has not got the guest's head yet

	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	stop    func()
	stopped bool
}

func newDesk(server *fasthttp.Server) *desk {
	d := &desk{}
	d.resume, d.stop = iter.Pull(func(yield func(struct{}) bool) {
		for d.yield = yield; !d.stopped; {
			_ = server.ServeConn(d) // its errors are the visitor's, and quote the request
			if !d.stopped {
				d.guest.endAfterRequest()
				d.awaitGuest()
			}
		}
	})
	return d
}

// serve returns when the connection's request has its reply.
func (d *desk) serve(c *connection) {
	d.Conn, d.guest, d.unsent = c.Conn, c, true
	d.resume()
	d.Conn, d.guest = nil, nil
}

func (d *desk) awaitGuest() { d.stopped = !d.yield(struct{}{}) }

// Read gives fasthttp the next head. Its buffer is empty by then, and holds any head.
func (d *desk) Read(p []byte) (int, error) {
	if !d.unsent {
		if d.awaitGuest(); d.stopped {
			return 0, io.EOF
		}
	}
	d.unsent = false
	return copy(p, d.guest.request.AppendOutline(p[:0])), nil
}

// Write takes fasthttp's reply, which is dropped if the shop's went out instead.
func (d *desk) Write(p []byte) (int, error) {
	if d.guest.request.Relayed() {
		return len(p), nil
	}
	return d.guest.link.Write(p)
}

// Close leaves the closing to the connection.
func (d *desk) Close() error { return nil }

// desks are one shard of the spare desks. There is a shard for each core, so that requests share no one lock.
type desks struct {
	mu    sync.Mutex
	spare []*desk
	limit int
	_     [24]byte // fills the cache line
}

func (ds *desks) take(server *fasthttp.Server) *desk {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	last := len(ds.spare) - 1
	if last < 0 {
		return newDesk(server)
	}
	d := ds.spare[last]
	ds.spare[last], ds.spare = nil, ds.spare[:last]
	return d
}

func (ds *desks) put(d *desk) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if len(ds.spare) < ds.limit {
		ds.spare = append(ds.spare, d)
	} else {
		d.stop()
	}
}

// close stops the spare desks, and the others as they come back.
func (ds *desks) close() {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for _, d := range ds.spare {
		d.stop()
	}
	ds.spare, ds.limit = nil, 0
}
