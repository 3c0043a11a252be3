//go:build unix

package node

import (
	"math"
	"syscall"
)

// openFileLimit is the soft limit, which Go has already raised as far as it may.
func openFileLimit() int {
	limit := syscall.Rlimit{Cur: math.MaxInt32}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, math.MaxInt32))
}
