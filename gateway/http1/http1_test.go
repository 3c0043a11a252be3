package http1_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"runtime"
	"testing"

	"flashgate/gateway/http1"
	"flashgate/internal/testkit"
)

// dribble delivers its text a few bytes at a time.
type dribble struct {
	net.Conn
	text *bytes.Reader
	step int
}

func (d dribble) Read(p []byte) (int, error) { return d.text.Read(p[:min(len(p), d.step)]) }

// frame returns the body of the first reply in text, and how many bytes follow the reply.
func frame(text []byte, step int) (body []byte, left int, ok bool) {
	source := dribble{text: bytes.NewReader(text), step: step}
	conn := http1.NewConn(new(http1.Socket), source)
	raw, err := conn.TakeHead()
	for ; raw == nil; raw, err = conn.TakeHead() {
		if err != nil || conn.Fill() != nil {
			return nil, 0, false
		}
	}
	var head http1.Head
	if head.Parse(raw) != nil || !bytes.HasPrefix(head.Line, []byte("HTTP/1.1 200 ")) {
		return nil, 0, false
	}
	reader := http1.NewBody(conn, head.Length)
	if body, err = io.ReadAll(&reader); err != nil {
		return nil, 0, false
	}
	return body, conn.Buffered() + source.text.Len(), true
}

// Where a reply ends depends neither on how it arrives nor on who parses it.
func FuzzFraming(f *testing.F) {
	const start = "HTTP/1.1 200 OK\r\n"
	for _, text := range testkit.Mutants(3000,
		start+"\r\nuntil the end", start+"Content-Length: 2\r\n\r\nabnext", start+"A: b\n\n", start+"Connection: a,,b\r\n\r\n",
		start+"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
		start+"Transfer-Encoding: Chunked\r\n\r\nA;x=y\r\n0123456789\r\n1 \r\n\n\r\n00\r\nT: v\r\n\r\nnext",
	) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		body, left, ok := frame(text, 1<<20)
		if slowBody, slowLeft, slowOK := frame(text, 1); slowOK != ok || slowLeft != left || !bytes.Equal(slowBody, body) {
			t.Fatalf("at once: %q, %d left, %v; byte by byte: %q, %d left, %v", body, left, ok, slowBody, slowLeft, slowOK)
		}
		reader := bufio.NewReader(bytes.NewReader(text))
		response, err := http.ReadResponse(reader, nil)
		if !ok || err != nil {
			return
		}
		defer response.Body.Close()
		otherBody, err := io.ReadAll(response.Body)
		if rest, _ := io.ReadAll(reader); err == nil && (len(rest) != left || !bytes.Equal(otherBody, body)) {
			t.Fatalf("got %q with %d left; net/http gets %q with %d left", body, left, otherBody, len(rest))
		}
	})
}

// The proxy sends a POST again on the strength of this difference.
func TestACloseAcknowledgesOnlyWhatCameBeforeIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		testkit.Skip(t, "only Linux reports unacknowledged bytes")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	question := []byte("question")
	for _, unread := range []int{0, len(question)} {
		near, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		far, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		socket := http1.NewSocket(near, testkit.Timeout)
		conn := http1.NewConn(socket, socket)
		testkit.Eventually(t, "the new connection is quiet", func() bool { return conn.Probe() == http1.Silent })
		go func() {
			_, _ = io.CopyN(io.Discard, far, int64(len(question)-unread))
			_ = far.Close()
		}()
		if unread > 0 {
			testkit.Eventually(t, "the close shows", socket.Readable)
		}
		_, _ = conn.Write(question)
		if err := conn.Fill(); err != io.EOF || socket.Unacknowledged() != unread { //nolint:errorlint // never wrapped
			t.Errorf("got %v with %d bytes unacknowledged, want EOF with %d", err, socket.Unacknowledged(), unread)
		}
		conn.Close()
	}
}
