//go:build !race

package http1

import (
	"io"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// direct makes a socket's reads and writes without telling Go's scheduler, since they never block.
//
// A call that does tell it wakes the runtime's monitor thread whenever the process was idle. In a slow crowd that is
// before each request, and costs a quarter of the CPU.
type direct struct{ reading transfer }

// transfer is the state of one read. Its callbacks are bound once, because a closure for each call would be allocated.
type transfer struct {
	untilDone func(fd uintptr) (done bool)
	once      func(fd uintptr)
	into      []byte
	moved     int
	errno     unix.Errno
}

func (s *Socket) read(p []byte) (int, error) {
	if s.raw == nil || len(p) == 0 {
		return s.Conn.Read(p)
	}
	t := &s.reading
	if t.into = p; t.untilDone == nil {
		t.untilDone = t.receive
	}
	return t.result(s.raw.Read(t.untilDone))
}

// readArrived does not wait.
func (s *Socket) readArrived(p []byte) (int, error) {
	if s.raw == nil || len(p) == 0 {
		return s.readIfReadable(p)
	}
	t := &s.reading
	if t.into = p; t.once == nil {
		t.once = func(fd uintptr) { t.receive(fd) }
	}
	return t.result(s.raw.Control(t.once))
}

func (t *transfer) receive(fd uintptr) (done bool) {
	t.moved, t.errno = call(unix.SYS_RECVFROM, fd, t.into, 0)
	return t.errno != unix.EAGAIN
}

func (t *transfer) result(err error) (int, error) {
	switch t.into = nil; {
	case err != nil:
		return 0, err
	case t.errno == unix.EAGAIN:
		return 0, errNothingYet
	case t.errno != 0:
		return 0, os.NewSyscallError("read", t.errno)
	case t.moved == 0:
		return 0, io.EOF
	}
	return t.moved, nil
}

// send writes as much of the two pieces as the kernel takes, in one call.
func send(fd uintptr, pieces *[2][]byte) int {
	if len(pieces[1]) == 0 {
		n, _ := call(unix.SYS_SENDTO, fd, pieces[0], unix.MSG_NOSIGNAL)
		return n
	}
	var vector [len(pieces)]unix.Iovec
	for i, piece := range pieces {
		vector[i].Base = unsafe.SliceData(piece)
		vector[i].SetLen(len(piece))
	}
	keepMonitorNear()
	n, _, errno := unix.RawSyscall(unix.SYS_WRITEV, fd, uintptr(unsafe.Pointer(&vector)), uintptr(len(vector)))
	if errno != 0 {
		return 0
	}
	return int(n)
}

// call receives or sends, which skips the checks that read and write make for files.
func call(number, fd uintptr, p []byte, flags uintptr) (int, unix.Errno) {
	keepMonitorNear()
	for {
		n, _, errno := unix.RawSyscall6(number, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
		if errno == 0 {
			return int(n), 0
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// monitorNap is the longest that the monitor sleeps while requests are served.
const monitorNap = 20 * time.Millisecond

var monitorIsNear atomic.Bool

// keepMonitorNear makes sure that a long computation is still preempted. The monitor sleeps until the next timer that
// it knows of, so this sets one, and wakes it with an ordinary system call to look.
func keepMonitorNear() {
	if !monitorIsNear.Load() && !monitorIsNear.Swap(true) {
		monitorAlarm.Reset(monitorNap)
		_, _, _ = unix.Syscall(unix.SYS_GETPID, 0, 0, 0)
	}
}

var monitorAlarm = time.AfterFunc(0, func() { monitorIsNear.Store(false) })
