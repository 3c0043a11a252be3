package budget

import "sync/atomic"

// Account is one connection's part of a budget. Any goroutine may use it.
type Account struct {
	*Budget
	own    atomic.Int64
	pinned atomic.Pointer[pin]
}

// pin is a body that several connections may be sending. It is charged once.
type pin struct {
	start   *byte
	size    int64
	readers atomic.Int64
}

// Charge counts more bytes, or fewer if the number is negative.
func (a *Account) Charge(bytes int64) {
	a.own.Add(bytes)
	a.charge(bytes)
}

// Held is what the account is charged, with its share of a pinned body.
func (a *Account) Held() int64 {
	if p := a.pinned.Load(); p != nil {
		return a.own.Load() + p.size/max(p.readers.Load(), 1)
	}
	return a.own.Load()
}

// Pin charges for a body that others may hold too, until Unpin. An account pins one body at a time.
func (a *Account) Pin(body []byte) {
	start := &body[0]
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.pins[start]
	if p == nil {
		p = &pin{start: start, size: int64(cap(body))}
		a.pins[start] = p
		a.charge(p.size)
	}
	p.readers.Add(1)
	a.pinned.Store(p)
}

// Unpin undoes Pin, if that was called.
func (a *Account) Unpin() {
	p := a.pinned.Swap(nil)
	if p == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.readers.Add(-1) == 0 {
		delete(a.pins, p.start)
		a.charge(-p.size)
	}
}

// Close gives back all that the account still holds.
func (a *Account) Close() {
	a.Unpin()
	if own := a.own.Swap(0); own != 0 {
		a.charge(-own)
	}
}
