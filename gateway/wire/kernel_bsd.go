//go:build unix && !linux

package wire

// Unacknowledged is zero, since only Linux says how much of what was written the peer has confirmed.
func (*kernel) Unacknowledged() int { return 0 }
