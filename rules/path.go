package rules

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// segments is a path in the one spelling that rules match. Its buffers are reused.
type segments struct {
	decoded []byte
	text    []byte // the segments, end to end
	ends    []int
	climbed bool // it had a .. segment
}

func (s *segments) count() int { return len(s.ends) }

func (s *segments) at(i int) []byte { return s.text[s.start(i):s.ends[i]] }

func (s *segments) start(i int) int {
	if i == 0 {
		return 0
	}
	return s.ends[i-1]
}

// read decodes first and splits after, as nginx does, so that an encoded slash or dot hides nothing.
func (s *segments) read(raw []byte) {
	s.text, s.ends, s.climbed = s.text[:0], s.ends[:0], false
	if bytes.IndexByte(raw, '%') >= 0 {
		s.decoded = appendDecoded(s.decoded[:0], raw, '+')
		raw = s.decoded
	}
	start := 0
	for i, c := range raw {
		if c == '/' || c == '\\' {
			s.push(raw[start:i])
			start = i + 1
		}
	}
	s.push(raw[start:])
}

func (s *segments) push(segment []byte) {
	if parameters := bytes.IndexByte(segment, ';'); parameters >= 0 {
		segment = segment[:parameters]
	}
	switch string(segment) {
	case "", ".":
	case "..":
		s.climbed = true
		if last := len(s.ends) - 1; last >= 0 {
			s.text, s.ends = s.text[:s.start(last)], s.ends[:last]
		}
	default:
		s.text = appendLower(s.text, segment)
		s.ends = append(s.ends, len(s.text))
	}
}

// appendDecoded undoes percent-encoding, and turns + into plus. A broken escape stays as it is, as in most
// shops; net/url would reject the whole value, and allocate.
func appendDecoded(to, text []byte, plus byte) []byte {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '+' {
			c = plus
		} else if c == '%' && i+2 < len(text) {
			if high, low := hexValue(text[i+1]), hexValue(text[i+2]); high|low < 16 {
				c = high<<4 | low
				i += 2
			}
		}
		to = append(to, c)
	}
	return to
}

func hexValue(c byte) byte {
	switch {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return c | 0x20 - 'a' + 10
	}
	return 16
}

// appendLower keeps bytes that are not UTF-8, so that names in other encodings stay apart.
func appendLower(to, text []byte) []byte {
	for i := 0; i < len(text); {
		c, size := text[i], 1
		switch {
		case 'A' <= c && c <= 'Z':
			to = append(to, c|0x20)
		case c < utf8.RuneSelf:
			to = append(to, c)
		default:
			var r rune
			if r, size = utf8.DecodeRune(text[i:]); size == 1 {
				to = append(to, c)
			} else {
				to = utf8.AppendRune(to, unicode.ToLower(r))
			}
		}
		i += size
	}
	return to
}

// CleanPath spells a raw path as rules see it.
func CleanPath(raw string) string {
	var path segments
	path.read([]byte(raw))
	var clean []byte
	for i := range path.count() {
		clean = append(append(clean, '/'), path.at(i)...)
	}
	if clean == nil {
		return "/"
	}
	return string(clean)
}
