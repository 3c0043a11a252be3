package proxy

import (
	"bytes"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/http1"
	"flashgate/gateway/request"
)

// MakePrivate keeps shared caches from storing a reply. The browser keeps the shop's own instructions, unless no cache
// at all may store it.
func MakePrivate(header *fasthttp.ResponseHeader, privacy request.Privacy) {
	var space [256]byte
	directives := append(space[:0], "private"...)
	// The names are taken from fasthttp's rendering, because it deletes a field only by its exact spelling.
	_, lines := http1.Cut(header.Header(), '\n')
	for len(lines) > 0 {
		var line []byte
		line, lines = http1.Cut(lines, '\n')
		name, value := http1.Cut(bytes.TrimSuffix(line, []byte("\r")), ':')
		if http1.EqualFold(name, fasthttp.HeaderCacheControl) {
			directives = appendForBrowsers(directives, value)
		} else if !InstructsCDN(name) {
			continue
		}
		header.DelBytes(name)
	}
	if privacy == request.Unstorable {
		directives = append(space[:0], "private, no-store"...)
	}
	header.AddBytesV(fasthttp.HeaderCacheControl, directives)
}

// InstructsCDN knows the fields that override Cache-Control: those of RFC 9213, and three older ones.
func InstructsCDN(name []byte) bool {
	const targeted = "-cache-control"
	return len(name) > len(targeted) && http1.EqualFold(name[len(name)-len(targeted):], targeted) ||
		http1.EqualFold(name, "surrogate-control") || http1.EqualFold(name, "edge-control") || http1.EqualFold(name, "x-accel-expires")
}

var browserDirectives = []string{"max-age", "no-cache", "no-store", "no-transform", "must-revalidate", "immutable", "stale-while-revalidate", "stale-if-error"}

func appendForBrowsers(out, directives []byte) []byte {
	for len(directives) > 0 {
		var directive []byte
		directive, directives = http1.Cut(directives, ',')
		name, argument := http1.Cut(http1.Trim(directive), '=')
		for _, known := range browserDirectives {
			if !http1.EqualFold(name, known) {
				continue
			}
			// A quoted list of field names may have been cut at its commas. Without it, no-cache covers the whole reply.
			if out = append(append(out, ", "...), known...); http1.IsToken(argument) {
				out = append(append(out, '='), argument...)
			}
		}
	}
	return out
}
