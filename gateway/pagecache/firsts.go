package pagecache

import (
	"context"
	"sync"
)

// firsts knows which resources were asked for before, and has the first requests that the shop has yet to answer. Each
// of those holds a visitor's connection, which bounds their number.
type firsts struct {
	mu       sync.Mutex
	underWay map[uint64]*first
	seen     *seen
}

type first struct {
	asked, failed, refused uint64 // the resource's marks in seen
	who                    address
	over                   context.Context
	release                context.CancelFunc
}

func newFirsts(seen *seen) *firsts { return &firsts{underWay: map[uint64]*first{}, seen: seen} }

// arrive makes a request the first for its resource if it counts, and there was none before. A later request waits
// for the first one's reply, so that no fetch overtakes it. It stops waiting when the shop counts as slow.
func (all *firsts) arrive(resource []byte, who address, counts bool) (own *first, askedBefore bool) {
	mark := all.seen.hash(resource, asked)
	all.mu.Lock()
	ahead := all.underWay[mark]
	if askedBefore = all.seen.has(mark) || ahead != nil && counts; !askedBefore && counts {
		own = &first{asked: mark, failed: all.seen.hash(resource, failedFirst), refused: all.seen.hash(resource, refusedFirst), who: who}
		own.over, own.release = context.WithTimeout(context.Background(), patience)
		all.underWay[mark] = own
	}
	all.mu.Unlock()
	if ahead != nil && askedBefore {
		<-ahead.over.Done()
	}
	return own, askedBefore
}

// answered forgives one failure of the shop, after which a visitor will try its link again. If it forgave all, every
// request to a failing shop would be a first one.
func (all *firsts) answered(f *first, failed bool) {
	if !failed || all.seen.note(f.failed, f.who) > 1 {
		all.seen.note(f.asked, f.who)
	}
	all.end(f)
}

// foundPoolFull forgives more refusals than one visitor's clicks make. Beyond those there is a crowd, which needs the fetch.
func (all *firsts) foundPoolFull(f *first) {
	const clicks = 10
	if all.seen.note(f.refused, f.who) > clicks {
		all.seen.note(f.asked, f.who)
	}
	all.end(f)
}

// end may be called twice.
func (all *firsts) end(f *first) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if f.release(); all.underWay[f.asked] == f {
		delete(all.underWay, f.asked)
	}
}
