package salecache

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// forgottenGrace is how long a sale that vanished from Redis is called unavailable rather than unknown. A worker
// lists it again long before. A sale that was deleted gets no grace.
const forgottenGrace = 10 * time.Minute

// workerGrace is how long a gateway that finds Redis empty waits for a worker to list the sales.
const workerGrace = 30 * time.Second

// Poll brings every sale up to date. Its cost depends on the number of sales, never on the traffic.
func (c *Cache) Poll(ctx context.Context) {
	c.polling.Lock()
	defer c.polling.Unlock()

	var listed []string
	err := c.stock.Redis.SyncClock(ctx)
	if err == nil {
		if listed, err = c.stock.IDs(ctx); err != nil {
			listed = c.findSought(ctx)
		}
	}
	c.complain(ctx, "", err)
	c.listFails.Store(err != nil)
	c.lastSweep.Store(&sweep{at: time.Now(), listed: int64(len(listed))})
	c.refreshAll(ctx, c.updateList(listed, err == nil))
	if err == nil {
		c.listed.Store(c.listed.Load() || len(listed) > 0 || c.trustsEmptyList(ctx))
		c.sought.take()
	}
}

// trustsEmptyList waits for a worker, since an empty Redis may have lost its sales. A deployment may have none that works.
func (c *Cache) trustsEmptyList(ctx context.Context) bool {
	if c.emptySince.IsZero() {
		c.emptySince = time.Now()
	}
	claimed, _ := c.stock.Claimed(ctx)
	return claimed || time.Since(c.emptySince) > workerGrace
}

// updateList watches the sales that Redis lists or the file declares, and returns their ids.
func (c *Cache) updateList(listed []string, complete bool) []string {
	now, old := c.stock.Redis.Clock.Now(), *c.sales.Load()
	for id, terms := range *c.declared.Load() {
		if now.Before(terms.EndsAt.Add(sale.Retention)) {
			listed = append(listed, id)
		}
	}
	next := make(map[string]*Sale, len(old))
	for _, id := range listed {
		s := old[id]
		if s == nil && sale.ValidID(id) {
			s = &Sale{ID: id, Tally: c.stock.Redis.Metrics.Sales.For(id)}
			s.view.Store(c.newView(id, nil, nil))
		}
		if s != nil {
			next[id] = s
			s.keepFrom(now, s.View().Status)
		}
	}
	for id, s := range old {
		if s.keepUntil.IsZero() {
			s.keepFrom(now, s.LastKnown()) // it was first read after the last list
		}
		switch {
		case next[id] != nil:
		case !complete || now.Before(s.keepUntil) && !s.View().deleted:
			next[id] = s
		default:
			c.cache.remove(s)
			c.stock.Redis.Metrics.Sales.Forget(id)
		}
	}
	c.sales.Store(&next)
	c.dates.Store(new(datesBySeries(next)))
	return slices.Collect(maps.Keys(next))
}

// keepFrom begins the grace of a sale that has been read.
func (s *Sale) keepFrom(now time.Time, status *sale.Status) {
	switch {
	case status == nil:
	// A worker unlists a sale some seconds before its keys expire.
	case status.Terms.Rehearsal || status.ExpiresAt != 0 && time.UnixMilli(status.ExpiresAt).Before(now.Add(time.Minute)):
		s.keepUntil = now
	default:
		s.keepUntil = now.Add(forgottenGrace)
	}
}

func (c *Cache) refreshAll(ctx context.Context, ids []string) {
	stamps, err := c.stock.Stamps(ctx, ids)
	c.complain(ctx, "", err)
	var missing []string
	for id, stamp := range stamps {
		if stamp.Epoch == 0 {
			missing = append(missing, id)
		}
	}
	deletedIn := c.stock.DeletedEpochs(ctx, missing)
	for _, id := range ids {
		if s := c.Find([]byte(id)); s != nil {
			stamp, answered := stamps[id]
			c.refresh(ctx, s, stamp, answered, deletedIn[id])
		}
	}
}

// wasDeletedIn is false for the note of an earlier sale with the same id, and for epoch 0, which stands for no note.
func (s *Sale) wasDeletedIn(epoch int64) bool {
	known := s.LastKnown()
	return epoch > 0 && (known == nil || known.Epoch <= epoch)
}

func (c *Cache) refresh(ctx context.Context, s *Sale, stamp sale.Stamp, answered bool, deletedIn int64) {
	view := s.View()
	status, unsupported, deleted := view.Status, view.unsupported, view.deleted
	if answered {
		unsupported, deleted = stamp.Unsupported(), stamp.Epoch == 0 && (deleted || s.wasDeletedIn(deletedIn))
	}
	switch {
	case !answered:
	case unsupported != nil:
		status = nil
		c.log.Error("a sale is unavailable on this node", zap.String("sale", s.ID), zap.String("why", unsupported.Detail))
	case !stamp.Ready():
		status = nil
	case status == nil || status.Stamp != stamp || c.endUnconfirmed(status):
		fresh, err := c.stock.Sale(s.ID).Status(ctx)
		if answered = err == nil || errors.Is(err, stock.ErrMissing); answered {
			status = fresh
		} else {
			c.complain(ctx, s.ID, err)
		}
	}
	if status != view.Status || view.Stale == answered || unsupported != view.unsupported || deleted != view.deleted || c.ratesOf(s.ID, status) != view.rates {
		view = c.newView(s.ID, status, view)
		view.Stale, view.unsupported, view.deleted = !answered, unsupported, deleted
	}
	if answered {
		// First, so that whoever is told "sold out" finds the gateway ready to refuse tokens too.
		c.settle(ctx, s, view)
	}
	if status != nil {
		s.known.Store(status)
	}
	s.view.Store(view)
}

// endUnconfirmed is true when the end has passed and Redis has yet to say so, which reading the status makes it do.
func (c *Cache) endUnconfirmed(status *sale.Status) bool {
	return !status.Ended && !c.stock.Redis.Clock.Now().Before(status.Terms.EndsAt)
}

func (c *Cache) ratesOf(id string, status *sale.Status) sale.Rates {
	if terms, declared := (*c.declared.Load())[id]; declared {
		return terms.Rates
	}
	if status != nil {
		return status.Terms.Rates
	}
	return sale.DefaultRates
}

func (c *Cache) newView(id string, status *sale.Status, previous *View) *View {
	view := &View{Status: status, rates: c.ratesOf(id, status)}
	if previous != nil && previous.rates == view.rates {
		view.PerIP, view.PerProduct = previous.PerIP, previous.PerProduct
	} else {
		view.PerIP, view.PerProduct = c.limits(id, view.rates)
	}
	if status != nil {
		view.variants = make(map[string]int, len(status.Terms.Variants))
		for index, variant := range status.Terms.Variants {
			view.variants[variant.ID] = index
		}
	}
	return view
}

// settle brings the sale's verdicts up to view. A long list of winners is read in the background, and tokens
// go to the backend meanwhile.
func (c *Cache) settle(ctx context.Context, s *Sale, view *View) {
	asked := s.asked.Swap(false)
	if asked {
		c.cache.touch(s)
	}
	earlier := s.verdicts.Load()
	if earlier != nil && earlier.view.Status == view.Status {
		return
	}
	if !view.Selling() || !view.Status.AnyRoundClosed() {
		// After a failover, a round that Redis had reported closed can be open again.
		c.cache.remove(s)
		return
	}
	if view.Status.Won > cachedWinners || s.evicted.Load() && !asked {
		return
	}
	unread := view.Status.Won
	if earlier != nil && earlier.holdFor(view) {
		unread -= earlier.view.Status.Won
	} else {
		earlier = nil
	}
	if !s.loading.CompareAndSwap(false, true) {
		return
	}
	load := func() {
		defer s.loading.Store(false)
		known, err := readVerdicts(ctx, c.stock.Sale(s.ID), view, earlier)
		if c.complain(ctx, s.ID, err); err == nil {
			c.cache.put(s, known)
		}
	}
	// Waiting for replicas can take a while too, and must not hold up the other sales.
	if unread > winnersPage || c.stock.Redis.Settings.WaitReplicas > 0 {
		c.loaders.Go(load)
	} else {
		load()
	}
}

func (c *Cache) complain(ctx context.Context, saleID string, err error) {
	if err != nil && ctx.Err() == nil {
		c.log.Warn("cannot read the state of sales from Redis", zap.String("sale", saleID), zap.Error(err))
	}
}
