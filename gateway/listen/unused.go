package listen

import (
	"time"

	"flashgate/gateway/http1"
	"flashgate/internal/metrics"
)

// evicted is the unusedSince of a connection that was closed for the sake of others.
const evicted = -1

// markUnused notes that the connection carries no request from now on.
func (c *connection) markUnused(now time.Duration) { c.unusedSince.CompareAndSwap(0, int64(now)) }

// markUsed reports whether the connection may carry the request that has arrived.
func (c *connection) markUsed() bool {
	since := c.unusedSince.Load()
	return since != evicted && c.unusedSince.CompareAndSwap(since, 0)
}

func (c *connection) unusedForLong(since int64) bool {
	return http1.Now()-time.Duration(since) >= c.server.patience
}

// closeIfUnused reports whether it closed the connection. It sends no reset, so the kernel still delivers the last reply.
func (c *connection) closeIfUnused(reason metrics.CutReason) bool {
	since := c.unusedSince.Load()
	if since <= 0 || !c.unusedSince.CompareAndSwap(since, evicted) {
		return false
	}
	c.server.noteCut(&c.link, reason)
	c.link.Abort()
	return true
}

// giveWay ends the connection as gently as its state allows.
func (c *connection) giveWay(reason metrics.CutReason) {
	if !c.closeIfUnused(reason) {
		c.link.Cut(reason)
	}
}

// leaving reports whether the connection was closed from outside, and its goroutine has yet to end.
func (c *connection) leaving() bool { return c.link.Severed() || c.unusedSince.Load() == evicted }
