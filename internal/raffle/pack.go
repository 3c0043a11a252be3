package raffle

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
)

// Pack is the draw as both stores keep it: its JSON, gzipped.
func (d *Draw) Pack() ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := json.NewEncoder(zipper).Encode(d); err != nil {
		return nil, err
	}
	err := zipper.Close()
	return packed.Bytes(), err
}

// Unpack gives the JSON back.
func Unpack(packed []byte) ([]byte, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(unzipper, MaxDrawSize))
}

// ParseDraw reads a draw's JSON, and checks it.
func ParseDraw(text []byte) (*Draw, error) {
	d := new(Draw)
	if err := json.Unmarshal(text, d); err != nil {
		return nil, err
	}
	return d, d.Check()
}
