package http1

import (
	"bytes"
	"encoding/binary"
	"net"
	"testing"

	"flashgate/internal/testkit"
)

type textConn struct {
	net.Conn
	text *bytes.Reader
}

func (c textConn) Read(p []byte) (int, error) { return c.text.Read(p) }

// However the bytes are split into reads, the counter knows whether they end with a whole record.
func FuzzRecordEnds(f *testing.F) {
	for i, text := range testkit.Mutants(300, "\x17\x03\x03\x00\x02ab\x17\x03\x03\x00\x00\x15\x03\x03\x00\x01c") {
		f.Add([]byte(text), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text []byte, step uint8) {
		ends := map[int]bool{}
		for at := 0; at+recordHeader <= len(text); {
			at += recordHeader + int(binary.BigEndian.Uint16(text[at+3:]))
			ends[at] = true
		}
		records := recordCounter{Conn: textConn{text: bytes.NewReader(text)}}
		for read := 0; read < len(text); {
			n, _ := records.Read(make([]byte, 1+step%9))
			if read += n; records.whole() != ends[read] {
				t.Fatalf("after %d bytes, whole is %v", read, records.whole())
			}
		}
	})
}
