package pagecache

import (
	"sync/atomic"
	"time"

	"flashgate/internal/reply"
)

// itemOverhead covers an item's structs, and its places in a list and a map.
const itemOverhead = 768

// item is one of four things: a page, a note that a page cannot be stored, a failure of the shop, or an index. An
// index lists the headers that a resource varies by.
type item struct {
	key, path  string
	page       *page
	unstorable unstorable
	vary       []string

	// failures counts the fetches that have failed in a row. A failure has the shop's error page, or else a problem.
	failures int
	problem  *reply.Problem

	freshUntil, usableUntil time.Duration
	retryAt                 atomic.Int64 // zero unless a refresh has had a setback

	size int64
	hits int
}

// withoutPage is what is stored of an item whose page does not fit.
func (i *item) withoutPage() *item {
	note := &item{key: i.key, path: i.path, unstorable: tooLarge, failures: i.failures, freshUntil: i.freshUntil, usableUntil: i.freshUntil}
	if i.failures > 0 {
		note.problem = shopFails
	}
	return note
}

func (i *item) measure() int64 {
	size := itemOverhead + int64(2*len(i.key)+len(i.path))
	for _, name := range i.vary {
		size += int64(2 * (len(name) + 16))
	}
	if i.page != nil {
		size += i.page.size()
	}
	return size
}
