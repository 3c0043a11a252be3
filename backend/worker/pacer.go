package worker

import (
	"context"
	"sync/atomic"

	"flashgate/internal/stock"
)

// pacer hands out one stage's turns under orders.rate. Work that was counted may turn out to be another
// worker's; its turns are kept for the next time, or a slow rate would be spent on nothing.
type pacer struct {
	pace   *stock.Pace
	spare  atomic.Int64
	lifted atomic.Bool
}

func (p *pacer) take(ctx context.Context, wanted int64) int64 {
	if p.lifted.Load() {
		return wanted
	}
	turns := p.spare.Swap(0)
	turns += p.pace.Take(ctx, max(0, wanted-turns))
	p.putBack(max(0, turns-wanted))
	return min(turns, wanted)
}

func (p *pacer) putBack(turns int64) { p.spare.Add(turns) }
