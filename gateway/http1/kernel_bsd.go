//go:build unix && !linux

package http1

import "golang.org/x/sys/unix"

const peerClosed = unix.POLLHUP

// Unacknowledged is zero, since only Linux says how much of what was written the peer has confirmed.
func (*kernel) Unacknowledged() int { return 0 }
