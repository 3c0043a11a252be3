package http1

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
)

// LastChunk ends a chunked body.
const LastChunk = "0\r\n\r\n"

const (
	maxChunkLine = 4 << 10
	// maxOverhead bounds the extensions and trailers that data has not paid for. They are dropped, so no limit on
	// the body's size counts them.
	maxOverhead  = MaxHead
	freeOverhead = 128 // for each chunk
)

var errChunk = errors.New("the chunked encoding is malformed")

type bodyState uint8

const (
	ended bodyState = iota
	inData
	atChunkSize
	atChunkEnd
	inTrailers
)

// Body takes a message's body out of its framing. The zero Body is empty.
type Body struct {
	conn     *Conn
	state    bodyState
	length   int64
	left     int64 // of the body, or of the chunk
	overhead int
}

// NewBody starts on the body that comes next on conn. An Unstated length runs until the peer closes.
func NewBody(conn *Conn, length int64) Body {
	switch length {
	case 0:
		return Body{}
	case Chunked:
		return Body{conn: conn, length: length, state: atChunkSize}
	case Unstated:
		return Body{conn: conn, length: length, state: inData, left: math.MaxInt64}
	}
	return Body{conn: conn, length: length, state: inData, left: length}
}

// Ended reports whether the whole body was taken.
func (b *Body) Ended() bool { return b.state == ended }

// EndsWithin reports whether at most size bytes are known to remain.
func (b *Body) EndsWithin(size int64) bool { return b.Ended() || b.length > 0 && b.left <= size }

// Next waits for the next piece, valid until the following call. It is empty only at the end.
func (b *Body) Next() ([]byte, error) {
	for {
		piece, err := b.Take()
		if len(piece) > 0 || err != nil || b.Ended() {
			return piece, err
		}
		if err := b.Fill(); err != nil {
			return nil, err
		}
	}
}

// Fill waits until Take may have more.
func (b *Body) Fill() error {
	err := b.conn.Fill()
	if !errors.Is(err, io.EOF) {
		return err
	}
	if b.length != Unstated {
		return io.ErrUnexpectedEOF
	}
	b.state = ended
	return nil
}

// Take returns the next piece that has already arrived, or nothing.
func (b *Body) Take() ([]byte, error) {
	for b.state != ended && b.state != inData {
		unread := b.conn.buffer[b.conn.start:min(b.conn.end, b.conn.start+maxChunkLine)]
		length := bytes.IndexByte(unread, '\n') + 1
		if length == 0 && len(unread) < maxChunkLine {
			return nil, nil
		}
		if length < 2 || bytes.IndexByte(unread, '\r') != length-2 || !b.advance(unread[:length-2]) {
			return nil, errChunk
		}
		b.conn.start += length
	}
	if b.state == ended {
		return nil, nil
	}
	piece := b.conn.Take(b.left)
	if b.left -= int64(len(piece)); b.left == 0 {
		b.state = ended
		if b.length == Chunked {
			b.state = atChunkEnd
		}
	}
	return piece, nil
}

// advance reads one line of chunk framing.
func (b *Body) advance(line []byte) (ok bool) {
	if b.overhead += len(line); b.overhead > maxOverhead {
		return false
	}
	switch b.state {
	case atChunkEnd:
		b.state, b.overhead = atChunkSize, max(0, b.overhead-freeOverhead)
		return len(line) == 0
	case atChunkSize:
		digits, _ := Cut(line, ';')
		if b.left, ok = parseNumber(bytes.TrimRight(digits, " \t"), 16); b.left > 0 {
			b.state = inData
		} else if ok {
			b.state = inTrailers
		}
		return ok
	}
	if len(line) == 0 {
		b.state = ended
		return true
	}
	name, _ := Cut(line, ':')
	return len(name) < len(line) && IsToken(name)
}

// AppendPiece writes a piece of a body, as a chunk or as it is.
func AppendPiece(out, piece []byte, chunked bool) []byte {
	if !chunked || len(piece) == 0 {
		return append(out, piece...)
	}
	out = append(strconv.AppendInt(out, int64(len(piece)), 16), '\r', '\n')
	return append(append(out, piece...), '\r', '\n')
}
