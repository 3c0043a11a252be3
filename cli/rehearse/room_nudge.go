package rehearse

import "sync"

// nudger has everybody who waits poll at once, as if they reloaded the page. The back of a line polls only every 20 s,
// which a rehearsal would otherwise wait for at each of its steps.
type nudger struct {
	mu   sync.Mutex
	next chan struct{}
}

// upcoming is closed by the next nudge.
func (n *nudger) upcoming() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next == nil {
		n.next = make(chan struct{})
	}
	return n.next
}

func (n *nudger) nudge() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next != nil {
		close(n.next)
		n.next = nil
	}
}
