package request

import (
	"bufio"
	"bytes"
	"sync"

	"github.com/valyala/fasthttp"
)

// The gateway dates its own replies, and a relayed reply has the shop's Date or none. fasthttp offers only a switch
// for the whole server, and ignores a Date that is set. But Reset turns dating on for one reply, CopyTo copies the
// switch, and Read takes a Date like any other field.

// undated is an empty header from a server that has NoDefaultDate.
var (
	undated     fasthttp.ResponseHeader
	copyUndated sync.Once
)

// ResetOwnReply readies the header of a response for a reply of the gateway's own. The listener calls it first.
func ResetOwnReply(response *fasthttp.Response) {
	copyUndated.Do(func() { response.Header.CopyTo(&undated) })
	response.Header.Reset()
	response.Header.SetNoDefaultContentType(true)
}

// maxDate is far above the length of any date.
const maxDate = 256

type dateReader struct {
	head   []byte
	source bytes.Reader
	lines  *bufio.Reader
}

var dateReaders = sync.Pool{New: func() any { return &dateReader{lines: bufio.NewReaderSize(nil, 2*maxDate)} }}

// ResetRelayedReply empties a response's header, so that it will have only the fields that are added to it, with
// their names as given. Unless date is empty, it is the first of them.
func ResetRelayedReply(header *fasthttp.ResponseHeader, date []byte) {
	undated.CopyTo(header)
	header.DisableNormalizing()
	if len(date) == 0 || len(date) > maxDate {
		return
	}
	d := dateReaders.Get().(*dateReader)
	defer dateReaders.Put(d)
	d.head = append(append(append(d.head[:0], "HTTP/1.1 204 \r\nDate: "...), date...), "\r\n\r\n"...)
	d.source.Reset(d.head)
	d.lines.Reset(&d.source)
	_ = header.Read(d.lines) // it fails only on control characters, and then the reply goes without the Date
}
