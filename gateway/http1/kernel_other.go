//go:build !unix

package http1

import "net"

// kernel knows nothing of a socket on this system, so each answer is the cautious one.
type kernel struct{}

func (*kernel) attach(net.Conn) {}

func (*kernel) writeNow(_, _ []byte) int { return 0 }

// CanProbe says whether this system tells the state of a socket.
const CanProbe = false

// Readable reports whether a read may return at once.
func (*kernel) Readable() bool { return true }

// Unacknowledged counts the written bytes that the peer is known not to have confirmed.
func (*kernel) Unacknowledged() int { return 0 }

// PeerClosed reports whether the peer is known to have ended its sending.
func (*kernel) PeerClosed() bool { return false }
