package salecache

import (
	"context"
	"time"

	"flashgate/internal/sale"
)

// With many sales, polling each would cost a good part of a core. So a sale that no request has asked for lately
// rests: it is read only in a sweep, when it is announced, and before the next request for it is answered.
const (
	// alwaysPolled is the number of sales up to which none rests.
	alwaysPolled = 200
	restAfter    = 30 * time.Second
	// A sweep of all sales is due after this long for each of them.
	sweepPerSale = 4 * time.Millisecond
	// maxWake is how long a request waits for a resting sale to be read. After that it gets the last view.
	maxWake = 100 * time.Millisecond
	// maxSought bounds the unknown ids that one poll looks for, while Redis's list of sales cannot be read.
	maxSought = 100
)

// Ask is Find for a request, which must not be answered from an old view. A sale that was deleted is unknown to it.
func (c *Cache) Ask(id []byte) *Sale {
	s := c.Find(id)
	if s == nil {
		if c.listFails.Load() && sale.ValidID(string(id)) {
			c.sought.post(string(id))
		}
		return nil
	}
	return c.wake(s)
}

// wake returns the sale, or nil if that turns out to be deleted.
func (c *Cache) wake(s *Sale) *Sale {
	if !s.wanted.Load() {
		s.wanted.Store(true)
	}
	if s.resting.Load() {
		select {
		case <-c.news.post(s.ID):
		case <-time.After(maxWake):
		}
	}
	if s.View().deleted {
		return nil
	}
	return s
}

// pollDue polls the sales that do not rest, or all if it is time for a sweep.
func (c *Cache) pollDue(ctx context.Context) {
	sales, now := *c.sales.Load(), time.Now()
	var awake []string
	for id, s := range sales {
		if s.wanted.Swap(false) {
			s.restsFrom = now.Add(restAfter)
		}
		rests := len(sales) > alwaysPolled && now.After(s.restsFrom)
		if s.resting.Store(rests); !rests {
			awake = append(awake, id)
		}
	}
	if len(sales) <= alwaysPolled || c.sweepDue(ctx, len(sales)) {
		c.Poll(ctx)
		return
	}
	c.polling.Lock()
	defer c.polling.Unlock()
	c.complain(ctx, "", c.stock.Redis.SyncClock(ctx))
	c.refreshAll(ctx, awake)
}

// sweepDue is also true when there may be a new sale.
func (c *Cache) sweepDue(ctx context.Context, sales int) bool {
	last := c.lastSweep.Load()
	if last == nil || time.Since(last.at) >= time.Duration(sales)*sweepPerSale {
		return true
	}
	count, err := c.stock.Count(ctx)
	if c.listFails.Store(err != nil); err != nil {
		return !c.sought.empty()
	}
	return count != last.listed
}

type sweep struct {
	at     time.Time
	listed int64
}

// findSought returns those of the ids that were asked for or announced which Redis has. On a cluster, the node that
// holds the list of sales can be down while theirs are up.
func (c *Cache) findSought(ctx context.Context) (found []string) {
	ids, _ := c.sought.take()
	stamps, _ := c.stock.Stamps(ctx, ids)
	for id, stamp := range stamps {
		if stamp.Ready() {
			found = append(found, id)
		}
	}
	return found
}
