package pagecache

import (
	"fmt"
	"testing"
)

func TestOneAddressCannotFlushWhatOthersAskedFor(t *testing.T) {
	const pages = 1000
	s, flooder := newSeen(), address{0xff}
	hashOf := func(kind string, number int) uint64 { return s.hash(fmt.Append(nil, kind, number), asked) }
	flood := func(kind string) {
		for number := range 2 * seenRows * marksInRow {
			s.note(hashOf(kind, number), flooder)
		}
	}
	flood("/before/")
	for page := range pages {
		s.note(hashOf("/page/", page), address{1, byte(page)})
	}
	flood("/after/")
	kept := 0
	for page := range pages {
		if s.has(hashOf("/page/", page)) {
			kept++
		}
	}
	// An address shares the flooder's group once in 4,096 times, and each has four of the pages.
	if kept < pages*97/100 {
		t.Errorf("only %d of %d pages are still known", kept, pages)
	}
}
