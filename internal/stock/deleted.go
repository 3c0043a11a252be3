package stock

import (
	"context"

	"github.com/redis/go-redis/v9"

	"flashgate/internal/sale"
)

// Delete is Discard for a sale that somebody has withdrawn. It leaves a note by which gateways tell that from a loss.
func (s *Stock) Delete(ctx context.Context, id string, epoch int64) error {
	noteCtx, cancel := s.Redis.Within(ctx)
	defer cancel()
	// A Redis that is full refuses the note, and a deletion must still make room in it.
	if err := s.Redis.Client.Set(noteCtx, s.Redis.Keys.Sale(id).Deleted, epoch, sale.Retention).Err(); err != nil && !redis.IsOOMError(err) {
		return err
	}
	if err := s.Discard(ctx, id); err != nil {
		return err
	}
	_ = s.Redis.Client.Publish(noteCtx, s.Redis.Keys.Changes(), id).Err() // gateways also poll
	return nil
}

// DeletedEpochs reads those notes. It leaves out a sale that has none, or whose node did not answer.
func (s *Stock) DeletedEpochs(ctx context.Context, ids []string) map[string]int64 {
	epochs, _ := forEachSale(ctx, s, ids,
		func(ctx context.Context, pipe redis.Pipeliner, of *Sale) *redis.StringCmd {
			return pipe.Get(ctx, of.keys.Deleted)
		},
		func(answer *redis.StringCmd) int64 {
			epoch, _ := answer.Int64()
			return epoch
		})
	return epochs
}
