package page

import (
	"bytes"
	"net/http"

	"github.com/valyala/fasthttp"

	"flashgate/gateway/request"
)

var (
	scriptType     = []byte("text/javascript; charset=utf-8")
	acceptEncoding = []byte("Accept-Encoding")
)

// script is a file kept both plain and compressed.
type script struct{ plain, gzipped, etag []byte }

func newScript(source string) *script {
	plain := []byte(source)
	return &script{plain, fasthttp.AppendGzipBytesLevel(nil, plain, fasthttp.CompressBestCompression), etag(source)}
}

func (s *script) serve(req *request.Request) {
	response := &req.Ctx.Response
	response.Header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	switch {
	case stillCached(req, scriptType, s.etag, acceptEncoding):
	case accepts(req, "accept-encoding", "gzip"):
		response.Header.SetContentEncoding("gzip")
		response.SetBodyRaw(s.gzipped)
	default:
		response.SetBodyRaw(s.plain)
	}
}

// etag is weak, because it stands for every encoding of the content.
func etag(content string) []byte { return []byte(`W/"` + digest(content)[:22] + `"`) }

// stillCached writes the headers of a file, and answers 304 if the visitor has it. Browsers ask each time, so a
// reload of the config reaches them at once.
func stillCached(req *request.Request, contentType, etag, vary []byte) bool {
	header := &req.Ctx.Response.Header
	header.SetContentTypeBytes(contentType)
	header.SetBytesV("Etag", etag)
	header.AddBytesV("Vary", vary)
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Content-Type-Options", "nosniff")
	cached := firstChoice(req, "if-none-match", func(theirs []byte) bool { return bytes.HasSuffix(theirs, etag[len("W/"):]) })
	if cached {
		header.SetStatusCode(http.StatusNotModified)
	}
	return cached
}
