package testkit

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Relay stands in for the network between clients and one server on loopback, and can be made to misbehave.
// It looks for texts within one read, which on loopback holds all of a small write.
type Relay struct {
	Port int

	target atomic.Int64
	delay  atomic.Int64
	held   atomic.Bool

	mu          sync.Mutex
	connections map[net.Conn]bool
	refusing    bool
	old, new    []byte
	marker      []byte
	toDrop      int
	toHold      *heldRequest
}

type heldRequest struct {
	marker                      []byte
	arrived, released, answered chan struct{}
}

// StartRelay passes connections on to a port, faithfully at first.
func StartRelay(t testing.TB, target int) *Relay {
	t.Helper()
	r := &Relay{Port: FreePort(t), connections: map[net.Conn]bool{}}
	r.target.Store(int64(target))
	listener, err := net.Listen("tcp", Address(r.Port))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = listener.Close()
		r.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client)
		}
	}()
	return r
}

// Delay makes each of the server's writes that much late.
func (r *Relay) Delay(by time.Duration) { r.delay.Store(int64(by)) }

// Hold keeps back what the server sends, until Release or Cut.
func (r *Relay) Hold() { r.held.Store(true) }

// Release delivers what was held.
func (r *Relay) Release() { r.held.Store(false) }

// Cut ends the present connections. What was held is lost.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.connections {
		_ = conn.Close()
	}
	clear(r.connections)
	r.Release()
}

// Redirect cuts the connections, and passes new ones on to another port.
func (r *Relay) Redirect(target int) {
	r.target.Store(int64(target))
	r.Cut()
}

// Refuse cuts the connections and ends each new one at once, until it is called with false. Unlike with Hold, nothing
// reaches the server.
func (r *Relay) Refuse(refusing bool) {
	r.mu.Lock()
	r.refusing = refusing
	r.mu.Unlock()
	if refusing {
		r.Cut()
	}
}

// Rewrite replaces a text in both directions. The replacement is padded with spaces, so that lengths stay true.
func (r *Relay) Rewrite(old, replacement string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.old, r.new = []byte(old), append([]byte(replacement), bytes.Repeat([]byte(" "), len(old)-len(replacement))...)
}

// DropReplies lets the next count requests that contain marker reach the server, and ends their connections when
// it answers.
func (r *Relay) DropReplies(marker string, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.marker, r.toDrop = []byte(marker), count
}

// HoldRequest keeps back the next request that contains marker, also if its client leaves. arrived then holds a value.
// deliver passes the request on, and returns when the server has answered it.
func (r *Relay) HoldRequest(marker string) (arrived <-chan struct{}, deliver func()) {
	held := &heldRequest{[]byte(marker), make(chan struct{}, 1), make(chan struct{}), make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.toHold = held
	return held.arrived, func() {
		close(held.released)
		<-held.answered
	}
}

func (r *Relay) holds(request []byte) (held *heldRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.toHold != nil && bytes.Contains(request, r.toHold.marker) {
		held, r.toHold = r.toHold, nil
	}
	return held
}

func (r *Relay) accepts(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.refusing {
		r.connections[client] = true
	}
	return !r.refusing
}

func (r *Relay) serve(client net.Conn) {
	if !r.accepts(client) {
		_ = client.Close()
		return
	}
	server, err := net.Dial("tcp", Address(int(r.target.Load())))
	if err != nil {
		_ = client.Close()
		return
	}

	var doomed atomic.Bool
	var awaited atomic.Pointer[heldRequest]
	go r.pipe(client, lingering{server, &awaited}, func(request []byte) bool {
		if r.dooms(request) {
			doomed.Store(true)
		}
		if held := r.holds(request); held != nil {
			held.arrived <- struct{}{}
			<-held.released
			awaited.Store(held)
		}
		return true
	})
	r.pipe(server, client, func([]byte) bool {
		if held := awaited.Swap(nil); held != nil {
			close(held.answered)
		}
		time.Sleep(time.Duration(r.delay.Load()))
		for r.held.Load() {
			time.Sleep(time.Millisecond)
		}
		return !doomed.Load()
	})
}

// lingering closes only when a request that was held has been answered. Its client may be long gone.
type lingering struct {
	net.Conn
	awaited *atomic.Pointer[heldRequest]
}

func (l lingering) Close() error {
	if held := l.awaited.Load(); held != nil {
		<-held.answered
	}
	return l.Conn.Close()
}

func (r *Relay) dooms(request []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.toDrop == 0 || !bytes.Contains(request, r.marker) {
		return false
	}
	r.toDrop--
	return true
}

func (r *Relay) pipe(from, to net.Conn, passes func([]byte) bool) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		size, err := from.Read(buffer)
		for more := 0; err == nil && size < len(buffer) && r.isCutShort(buffer[:size]); size += more {
			more, err = from.Read(buffer[size:])
		}
		if err != nil || !passes(buffer[:size]) {
			return
		}
		if _, err := to.Write(r.rewritten(buffer[:size])); err != nil {
			return
		}
	}
}

// isCutShort keeps a text that is to be rewritten in one piece. go-redis sends a long script 32 KiB at a time, and only
// the last part ends a line.
func (r *Relay) isCutShort(data []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.old != nil && len(data) >= 32<<10 && !bytes.HasSuffix(data, []byte("\r\n"))
}

func (r *Relay) rewritten(data []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.old == nil {
		return data
	}
	return bytes.ReplaceAll(data, r.old, r.new)
}
