//go:build unix && !aix

package redisconn

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// recordWait bounds the reading of TLS records that have already arrived.
const recordWait = time.Millisecond

var errNotIdle = errors.New("the server has closed the connection, or sent something unasked")

// SyscallConn is how go-redis's pool asks whether a connection is alive; an error has it dial another. The pool
// must not peek at the socket itself, because it would take a TLS session ticket for the start of a reply, and
// wait for the rest with no deadline.
func (c *tlsConn) SyscallConn() (syscall.RawConn, error) {
	socket, err := c.NetConn().(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	if silent(socket) || c.holdsNoData() && silent(socket) {
		return checkedSocket{socket}, nil
	}
	return nil, errNotIdle
}

// holdsNoData reads the records that wait, and reports whether they were all TLS's own.
func (c *tlsConn) holdsNoData() bool {
	_ = c.SetReadDeadline(time.Now().Add(recordWait))
	_, err := c.reader.Peek(1)
	_ = c.SetReadDeadline(time.Time{})
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// silent reports, without waiting, whether a socket is open and has nothing to read.
func silent(socket syscall.RawConn) bool {
	var peeked error
	err := socket.Control(func(descriptor uintptr) {
		var first [1]byte
		_, _, peeked = syscall.Recvfrom(int(descriptor), first[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}

// checkedSocket skips the pool's own peek.
type checkedSocket struct{ syscall.RawConn }

func (checkedSocket) Read(func(uintptr) bool) error { return nil }
