package stock

import (
	"context"
	"fmt"
)

// Records reads orders by id. One that Redis lacks, or that is malformed, is left out.
func (s *Sale) Records(ctx context.Context, ids []string) (map[string]Record, error) {
	values, err := s.readHash(ctx, s.keys.Orders, ids)
	records := make(map[string]Record, len(values))
	for i, value := range values {
		if record, err := parseRecord(ids[i], text(value)); err == nil {
			records[ids[i]] = record
		}
	}
	return records, err
}

// Holding is the allowance that a buyer has used.
type Holding struct {
	Units     int64
	ChangedAt int64 // by the sale's Stamp.Clock
}

// Holdings reads the holdings of buyers, in the order given. An unknown buyer holds nothing.
func (s *Sale) Holdings(ctx context.Context, buyers []string) ([]Holding, error) {
	values, err := s.readHash(ctx, s.keys.Buyers, buyers)
	holdings := make([]Holding, len(values))
	for i, value := range values {
		_, _ = fmt.Sscan(text(value), &holdings[i].Units, &holdings[i].ChangedAt)
	}
	return holdings, err
}

func (s *Sale) readHash(ctx context.Context, key string, fields []string) ([]any, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	ctx, cancel := s.conn.Within(ctx)
	defer cancel()
	return s.conn.Client.HMGet(ctx, key, fields...).Result()
}
