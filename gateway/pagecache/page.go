package pagecache

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"flashgate/gateway/http1"
	"flashgate/gateway/proxy"
	"flashgate/gateway/request"
)

// maxVary bounds the headers that one page may vary by.
const maxVary = 16

// unstorable is why a page is not stored.
type unstorable string

const (
	otherStatus unstorable = "status"
	setsCookie  unstorable = "set-cookie"
	forbidden   unstorable = "cache-control"
	varies      unstorable = "vary"
	tooLarge    unstorable = "too-large"
	unframed    unstorable = "no-length"
)

var storedStatuses = []int{http.StatusOK, http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusGone}

// judge decides by a reply's head whether it may be stored, and lists the headers that it varies by.
func judge(reply *proxy.Reply, p *Policy) (vary []string, why unstorable) {
	if !slices.Contains(storedStatuses, reply.Status) {
		return nil, otherStatus
	}
	for _, field := range reply.Fields {
		switch name, value := strings.ToLower(string(field.Name)), strings.ToLower(string(field.Value)); {
		case name == "set-cookie" && !p.DropCookies.Matches(cookieName(field.Value)):
			return nil, setsCookie
		case name == "cache-control" && slices.ContainsFunc(entries(value), forbidsStoring):
			return nil, forbidden
		case name == "content-type" && strings.HasPrefix(value, "text/event-stream"), reply.Length > p.maxPage:
			return nil, tooLarge
		case name == "content-encoding":
			vary = append(vary, acceptEncoding) // not every shop says so
		case name == "vary":
			vary = append(vary, entries(value)...)
		}
	}
	return keyedHeaders(vary)
}

func entries(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' || r == ';' })
}

func forbidsStoring(directive string) bool {
	name, _, _ := strings.Cut(directive, "=")
	return name == "private" || name == "no-store" || name == "no-cache"
}

// keyedHeaders leaves out the names that a fetch never takes from a visitor.
func keyedHeaders(vary []string) (keyed []string, why unstorable) {
	for _, name := range vary {
		kind := http1.KindOf([]byte(name))
		switch name = http.CanonicalHeaderKey(name); {
		case name == "*" || kind == http1.ForwardedFor || kind == http1.RequestID || !http1.IsToken([]byte(name)):
			return nil, varies
		case kind == http1.Ordinary && name != "Cookie" && name != "Authorization" && name != "Range" && !strings.HasPrefix(name, "If-"):
			keyed = append(keyed, name)
		}
	}
	slices.Sort(keyed)
	if keyed = slices.Compact(keyed); len(keyed) > maxVary {
		return nil, varies
	}
	return keyed, ""
}

// page is a whole reply of the shop. It never changes.
type page struct {
	whole, notModified *proxy.Stored // the second is nil unless the status is 200
	etag, lastModified []byte
	born               time.Duration // when its Age was zero
	size               int64
}

// readPage fails if the body is cut off.
func readPage(reply *proxy.Reply, maxPage int64) (*page, unstorable, error) {
	body, err := io.ReadAll(io.LimitReader(reply.Stream, maxPage+1))
	switch {
	case err != nil:
		return nil, "", err
	case int64(len(body)) > maxPage:
		return nil, tooLarge, nil
	case reply.Length == http1.Unstated && !endsWhole(body, reply.Status):
		return nil, unframed, nil
	}
	return newPage(reply, bytes.Clone(body)), "", nil
}

// fieldOverhead is what fasthttp keeps for a field beside its text.
const fieldOverhead = 128

func newPage(reply *proxy.Reply, body []byte) *page {
	p := &page{born: http1.Now(), size: int64(cap(body) + 2*int(unsafe.Sizeof(proxy.Stored{})) + len(reply.Reason))}
	whole := proxy.Reply{Status: reply.Status, Reason: reply.Reason, Body: body}
	notModified := proxy.Reply{Status: http.StatusNotModified}
	for _, field := range reply.Fields {
		name := strings.ToLower(string(field.Name))
		if p.note(name, field.Value); name == "age" || name == "set-cookie" || field.Kind == http1.ContentLength {
			continue
		}
		size := int64(fieldOverhead + (len(field.Name)+len(field.Value))*9/8)
		whole.Fields, p.size = append(whole.Fields, field), p.size+size
		if slices.Contains(notModifiedFields, name) || strings.HasPrefix(name, "access-control-") {
			notModified.Fields, p.size = append(notModified.Fields, field), p.size+size
		}
	}
	if p.whole = whole.Store(); reply.Status == http.StatusOK {
		p.notModified = notModified.Store()
	}
	return p
}

// notModifiedFields are those that a 304 repeats (RFC 9110). So it does those that let another origin read it.
var notModifiedFields = []string{"etag", "cache-control", "expires", "vary", "date", "content-location"}

// endsWhole is for a body that ends with its connection, as it also does when the shop dies. Only the content can tell.
func endsWhole(body []byte, status int) bool {
	const tail = 1 << 10 // comments may follow the last tag
	isRedirect := status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
	isJSON := bytes.IndexAny(body, "{[") == 0 && json.Valid(body)
	return isRedirect || isJSON || bytes.Contains(bytes.ToLower(body[max(0, len(body)-tail):]), []byte("</html>"))
}

// note keeps what the cache itself needs of a field.
func (p *page) note(name string, value []byte) {
	switch name {
	case "age":
		seconds, _ := strconv.ParseUint(string(value), 10, 31)
		p.born = http1.Now() - time.Duration(seconds)*time.Second
	case "etag":
		p.etag, p.size = bytes.Clone(value), p.size+int64(len(value))
	case "last-modified":
		p.lastModified, p.size = bytes.Clone(value), p.size+int64(len(value))
	}
}

var ageName = []byte("Age")

// write leaves the shop's own Cache-Status first, as RFC 9211 orders them.
func (p *page) write(req *request.Request, status []byte) {
	if p.notModified != nil && p.isHeldBy(req) {
		p.notModified.Write(req)
	} else {
		p.whole.Write(req)
	}
	var digits [20]byte
	header := &req.Ctx.Response.Header
	header.AddBytesKV(ageName, strconv.AppendInt(digits[:0], int64((http1.Now()-p.born)/time.Second), 10))
	header.AddBytesKV(cacheStatus, status)
}

// isHeldBy reports whether the visitor has this very page already.
func (p *page) isHeldBy(req *request.Request) bool {
	lists := req.Header("If-None-Match")
	for _, rest := range lists {
		for len(rest) > 0 {
			var tag []byte
			tag, rest = http1.Cut(rest, ',')
			if tag = http1.Trim(tag); string(tag) == "*" || len(p.etag) > 0 && bytes.Equal(opaque(tag), opaque(p.etag)) {
				return true
			}
		}
	}
	if len(lists) > 0 || len(p.lastModified) == 0 {
		return false
	}
	since := req.Header("If-Modified-Since")
	return len(since) == 1 && bytes.Equal(since[0], p.lastModified)
}

func opaque(etag []byte) []byte { return bytes.TrimPrefix(etag, []byte("W/")) }
