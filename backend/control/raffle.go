package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"flashgate/backend/ledger"
	"flashgate/internal/raffle"
	"flashgate/internal/sale"
	"flashgate/internal/stock"
)

// A raffler's pauses: none while there is more to do, a short one while it waits for its rate or the other loops, and else a long one.
const (
	goOn       time.Duration = 0
	shortPause               = 50 * time.Millisecond
	longPause                = 500 * time.Millisecond
)

// Raffler is one worker's part in a sale's raffle. Of all workers, the one with the lease does the work. All that it keeps in
// memory follows from the two stores, so another can take over at any point.
type Raffler struct {
	*Control
	id      string
	inRedis *stock.Raffle
	stalled *time.Timer
	serving serving
	// calmUntil is by Redis's clock. Before it, a raffle that takes entries needs nothing but to have them stored.
	calmUntil time.Time
}

// Raffler makes no call to either store.
func (c *Control) Raffler(id string) *Raffler {
	return &Raffler{Control: c, id: id, inRedis: c.Stock.Sale(id).Raffle()}
}

// Step does what is due, and says how long the next one can wait.
func (r *Raffler) Step(ctx context.Context) (pause time.Duration, err error) {
	look, err := r.inRedis.Look(ctx, pageSize)
	if err != nil || !look.Kept || !look.Whole {
		r.serving, r.calmUntil = serving{}, time.Time{}
	}
	if err == nil && len(look.Changes) == 0 && look.Now.Before(r.calmUntil) {
		return min(longPause, r.calmUntil.Sub(look.Now)), nil
	} else if err == nil {
		pause, err = r.stepUnderLease(ctx, look)
	}
	if slices.ContainsFunc([]error{stock.ErrFenced, stock.ErrMissing, ledger.ErrStale, ledger.ErrUnknownSale}, func(overtaken error) bool { return errors.Is(err, overtaken) }) {
		return longPause, nil
	} else if err != nil {
		return longPause, err
	}
	return pause, nil
}

// Resign lets another worker take over at once.
func (r *Raffler) Resign(ctx context.Context) { _ = r.inRedis.Resign(ctx) } // or else the lease runs out

// stepUnderLease renews the lease for as long as the work makes progress, so that a database that hangs is noticed.
func (r *Raffler) stepUnderLease(ctx context.Context, look stock.RaffleLook) (time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.stalled = time.AfterFunc(stalledAfter, cancel)
	defer r.stalled.Stop()
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				_ = r.inRedis.Renew(ctx) // the step's next call meets the same trouble
			case <-ctx.Done():
				return
			}
		}
	}()
	return r.step(ctx, look)
}

func (r *Raffler) step(ctx context.Context, look stock.RaffleLook) (time.Duration, error) {
	if look.Whole && len(look.Changes) > 0 {
		if err := r.store(ctx, look); !errors.Is(err, ledger.ErrOutOfStep) {
			return goOn, err
		}
		look.Whole = false
	}
	status, err := r.Stock.Sale(r.id).Status(ctx)
	if err != nil || !status.Selling() || status.Terms.Raffle == nil {
		return longPause, err
	}
	stored, err := r.Ledger.Raffle(ctx, r.id)
	if err != nil {
		return 0, err
	}
	switch {
	case !look.Whole || stored.Generation != look.Generation || stored.Revision != look.Revision:
		return goOn, r.refill(ctx, look)
	case stored.Phase == sale.Entering && !look.Now.Before(status.Terms.StartsAt):
		// The look found no change waiting, and Redis has taken none since the start.
		return goOn, r.draw(ctx, &status.Terms, stored)
	case stored.Phase == sale.Entering:
		pause := min(longPause, status.Terms.StartsAt.Sub(look.Now))
		r.calmUntil = look.Now.Add(pause)
		return pause, r.show(ctx, status, stored, func(string) bool { return true })
	case status.Ended && (stored.Phase == sale.Waiting || stored.Phase == sale.Serving && status.Paused):
		return goOn, r.Ledger.CloseRaffle(ctx, r.id, status.Stamp)
	case stored.Phase != sale.Closed:
		return r.serve(ctx, status, stored)
	}
	r.serving = serving{}
	if err := r.show(ctx, status, stored, func(string) bool { return false }); err != nil || stored.Over() {
		return 2 * longPause, err
	}
	return goOn, r.Ledger.TellLosers(ctx, r.id, r.Announce)
}

func (r *Raffler) store(ctx context.Context, look stock.RaffleLook) error {
	if err := r.Ledger.StoreEntries(ctx, r.id, look.Generation, look.Changes); err != nil {
		return err
	}
	return r.inRedis.Acknowledge(ctx, look.Generation, look.Changes[len(look.Changes)-1].Revision)
}

// show brings up to date what gateways know, and releases the variants for which nobody waits.
func (r *Raffler) show(ctx context.Context, status *sale.Status, stored ledger.Raffle, wanted func(variant string) bool) error {
	var released []string
	for i, variant := range status.Terms.Variants {
		if status.EntrantsOnly(i) && !wanted(variant.ID) {
			released = append(released, variant.ID)
		}
	}
	seedHash := raffle.HashOf(stored.Seed)
	if status.Phase == stored.Phase && status.SeedHash == seedHash && len(released) == 0 {
		return nil
	}
	return r.inRedis.Show(ctx, stored.Generation, status.Epoch, stored.Phase, seedHash, released)
}

func (r *Raffler) draw(ctx context.Context, terms *sale.Terms, stored ledger.Raffle) error {
	draw := raffle.NewDraw(terms, stored.Seed)
	if err := r.eachEntry(ctx, func(entries []raffle.Entry) error {
		for i := range entries {
			draw.Add(entries[i].Number, entries[i].Wish)
		}
		return nil
	}); err != nil {
		return err
	}
	packed, err := draw.Pack()
	if err == nil {
		err = r.Ledger.RecordDraw(ctx, r.id, stored, packed)
	}
	if err == nil {
		r.Log.Info("a raffle is drawn", zap.String("sale", r.id), zap.Int64("entries", stored.Standing))
	}
	return err
}

func (r *Raffler) eachEntry(ctx context.Context, visit func([]raffle.Entry) error) error {
	return r.Ledger.EachEntry(ctx, r.id, func(entries []raffle.Entry) error {
		r.stalled.Reset(stalledAfter)
		return visit(entries)
	})
}

// refill makes the two stores agree, whichever has lost something. It also sets a new raffle up. Each entry that a buyer has
// been shown was in both, so it is still in one.
func (r *Raffler) refill(ctx context.Context, look stock.RaffleLook) error {
	r.serving = serving{}
	if err := errors.Join(r.inRedis.Freeze(ctx), r.Ledger.SetUpRaffle(ctx, r.id, cmp.Or(look.Seed, raffle.NewSeed()))); err != nil {
		return err
	}
	revision, err := r.salvage(ctx, look)
	if err != nil {
		return err
	}
	stored, err := r.Ledger.NextGeneration(ctx, r.id, look.Generation, revision)
	if err != nil {
		return err
	}
	if err := r.inRedis.Begin(ctx, stored.Generation, stored.Seed); err != nil {
		return err
	}
	if err := r.eachEntry(ctx, func(entries []raffle.Entry) error { return r.inRedis.Fill(ctx, stored.Generation, entries) }); err != nil {
		return err
	}
	if _, err := r.publish(ctx, stored); err != nil {
		return err
	}
	if stored.Highest > 0 {
		r.Log.Info("Redis has been given a raffle's entries again", zap.String("sale", r.id), zap.Int64("entries", stored.Standing))
	}
	return r.inRedis.Open(ctx, stored.Generation, stored.Revision, stored.Highest, stored.Phase)
}

// salvage stores the entries that only Redis has, and returns their latest revision. What Redis holds of an older
// generation was given up when that ended.
func (r *Raffler) salvage(ctx context.Context, look stock.RaffleLook) (revision int64, _ error) {
	stored, err := r.Ledger.Raffle(ctx, r.id)
	if err != nil || stored.Phase != sale.Entering || look.Generation < stored.Generation || look.Revision <= stored.Revision {
		return 0, err
	}
	err = r.inRedis.EachEntry(ctx, pageSize, func(entries []raffle.Entry) error {
		r.stalled.Reset(stalledAfter)
		if entries = slices.DeleteFunc(entries, func(e raffle.Entry) bool { return e.Revision <= stored.Revision }); len(entries) == 0 {
			return nil
		}
		for i := range entries {
			revision = max(revision, entries[i].Revision)
		}
		return r.Ledger.SalvageEntries(ctx, r.id, stored.Generation, entries, r.Announce)
	})
	return revision, err
}

// publish gives gateways the draw, if it has been held.
func (r *Raffler) publish(ctx context.Context, stored ledger.Raffle) (packed []byte, err error) {
	if packed, err = r.Ledger.Draw(ctx, r.id); err != nil || packed == nil {
		return nil, err
	}
	return packed, r.inRedis.Publish(ctx, stored.Generation, packed)
}
