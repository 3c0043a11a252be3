//go:build unix && (!linux || race)

package http1

import "golang.org/x/sys/unix"

// send writes the first piece, and leaves the second to another call.
func send(fd uintptr, pieces *[2][]byte) int {
	n, _ := unix.Write(int(fd), pieces[0])
	return max(n, 0)
}
