// Package testkit starts the real servers that tests run against, each on a free loopback port.
package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Timeout is how long a test waits for a condition. It is only ever used up by a test that fails.
const Timeout = 60 * time.Second

// Program finds an installed program by name or path pattern. Without it the test is skipped, or, under
// ./scripts/test, fails.
func Program(t testing.TB, debianPackage string, candidates ...string) string {
	t.Helper()
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
		if paths, _ := filepath.Glob(candidate); len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	Skip(t, candidates[0]+" is not installed (Debian package "+debianPackage+")")
	return ""
}

// Skip is the only way in which tests skip, so that ./scripts/test can forbid it.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("FLASHGATE_TEST_NO_SKIP") != "" {
		t.Fatal(why)
	}
	if _, said := skipsAnnounced.LoadOrStore(why, true); !said {
		announce(why)
	}
	t.Skip(why)
}

var skipsAnnounced sync.Map

// announce writes past `go test`, which shows nothing that a passing package prints.
func announce(why string) {
	out, err := os.OpenFile(parentOutput(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer out.Close()
	fmt.Fprintf(out, "SKIP\t%s: some tests, because %s\n", filepath.Base(os.Args[0]), why)
}

// Eventually waits until holds reports true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 25*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Ports are handed out from below the range that the kernel uses for outgoing connections, so that a server
// can be restarted on its port. Each test process claims whole blocks, by listening on a block's first port.
const (
	firstPort = 12000
	lastPort  = 32000
	blockSize = 50
)

var ports struct {
	sync.Mutex
	next, end int
	claims    []net.Listener
}

// FreePort returns a loopback port that no other test will be given.
func FreePort(t testing.TB) int {
	t.Helper()
	ports.Lock()
	defer ports.Unlock()
	// A process that is being started would share the probe's socket, and so hold the port for a moment after its close.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for {
		if ports.next == ports.end {
			claimBlock(t)
		}
		port := ports.next
		ports.next++
		if probe, err := net.Listen("tcp", Address(port)); err == nil {
			_ = probe.Close()
			return port
		}
	}
}

func claimBlock(t testing.TB) {
	t.Helper()
	for first := firstPort; first < lastPort; first += blockSize {
		if claim, err := net.Listen("tcp", Address(first)); err == nil {
			ports.claims = append(ports.claims, claim)
			ports.next, ports.end = first+1, first+blockSize
			return
		}
	}
	t.Fatal("no free block of loopback ports")
}

// Address is port on loopback.
func Address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// FreeAddress is a FreePort on loopback.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return Address(FreePort(t))
}

// AwaitListener waits until address accepts a connection.
func AwaitListener(t testing.TB, address string) {
	t.Helper()
	Eventually(t, address+" listens", func() bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	})
}
