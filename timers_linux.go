package main

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	kernelSlack = 50 * time.Microsecond
	timerSlack  = time.Millisecond
	// relaxedMark keeps the program from starting itself again and again where an exec resets the slack.
	relaxedMark = "FLASHGATE_TIMERS_RELAXED"
)

// relaxTimers lets the kernel fire this process's timers up to timerSlack late. After each sync of the journal, and each
// pause between requests, Go's monitor thread sleeps fifty times for 20 µs, and those wakings cost more CPU than the sync.
//
// A thread inherits its slack, and the monitor starts before main does. So the program executes itself once more, under
// the same process id. It goes on as it is if that fails, or if the operator has chosen a slack.
func relaxTimers() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	self, err := os.Executable()
	if err != nil || time.Duration(slack) != kernelSlack || os.Getenv(relaxedMark) != "" {
		return
	}
	if unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0) == nil {
		_ = unix.Exec(self, os.Args, append(os.Environ(), relaxedMark+"=1"))
	}
}
